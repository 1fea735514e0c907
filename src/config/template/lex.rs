//! Cuts a template into text and actions, and actions into tokens.

use serde_json::Value;

use super::on_line;

const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

pub enum Piece<'a> {
    Text(&'a str),
    Action { line: usize, tokens: Vec<Token<'a>> },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword, a function, or a path such as `.A.B` or `$x.A`.
    Word(&'a str),
    Literal(Value),
    Open,
    /// With the fields that follow, as in `(index .A 0).B`.
    Close(&'a str),
    Pipe,
    Comma,
    Declare,
}

pub fn pieces(mut rest: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    let mut line = 1;
    while let Some((text, opened)) = rest.split_once("{{") {
        line += text.matches('\n').count();
        let trimming = opened.strip_prefix('-').filter(|after| after.starts_with(BLANKS));
        pieces.push(Piece::Text(if trimming.is_some() {
            text.trim_end_matches(BLANKS)
        } else {
            text
        }));
        let (tokens, after) =
            action(trimming.unwrap_or(opened)).map_err(|cause| on_line(line, &cause))?;
        pieces.extend(tokens.map(|tokens| Piece::Action { line, tokens }));
        line += opened[..opened.len() - after.len()].matches('\n').count();
        rest = after;
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

/// Reads through `}}`. A comment has no tokens.
fn action(mut rest: &str) -> Result<(Option<Vec<Token<'_>>>, &str), String> {
    if let Some(comment) = rest.trim_start_matches(BLANKS).strip_prefix("/*") {
        let after = comment.split_once("*/").and_then(|(_, after)| after_closing(after));
        return Ok((None, after.ok_or("a comment must end with `*/}}`")?));
    }
    let mut tokens = Vec::new();
    loop {
        if let Some(after) = after_closing(rest) {
            return Ok((Some(tokens), after));
        }
        let (next, after) = token(rest.trim_start_matches(BLANKS))?;
        tokens.push(next);
        rest = after;
    }
}

fn after_closing(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(BLANKS);
    let trimmed = text.strip_prefix("-}}").map(|after| after.trim_start_matches(BLANKS));
    trimmed.or_else(|| text.strip_prefix("}}"))
}

fn token(text: &str) -> Result<(Token<'_>, &str), String> {
    let mut chars = text.chars();
    let first = chars.next().ok_or("`{{` is never closed")?;
    let after = chars.as_str();
    match first {
        '(' => Ok((Token::Open, after)),
        '|' => Ok((Token::Pipe, after)),
        ',' => Ok((Token::Comma, after)),
        ':' if after.starts_with('=') => Ok((Token::Declare, &after[1..])),
        ')' => {
            let (fields, after) =
                after.split_at(if after.starts_with('.') { word_length(after) } else { 0 });
            Ok((Token::Close(fields), after))
        }
        '`' => {
            let (raw, after) = after.split_once('`').ok_or("a raw string is never closed")?;
            Ok((Token::Literal(raw.into()), after))
        }
        '"' => {
            // Go's usual escapes are JSON's.
            let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
            let string = strings.next().and_then(Result::ok);
            let string = string.ok_or("a string is never closed, or has an unsupported escape")?;
            Ok((Token::Literal(string.into()), &text[strings.byte_offset()..]))
        }
        _ if first == '-' || is_word_char(first) => {
            let (word, after) = text.split_at(first.len_utf8() + word_length(after));
            let literal = word
                .parse::<i64>()
                .map(Value::from)
                .or_else(|_| word.parse::<bool>().map(Value::from));
            Ok((literal.map_or(Token::Word(word), Token::Literal), after))
        }
        _ => Err(format!("unexpected `{first}`")),
    }
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || "_.$".contains(c)
}

fn word_length(text: &str) -> usize {
    text.find(|c| !is_word_char(c)).unwrap_or(text.len())
}
