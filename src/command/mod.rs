//! Finds the command lines in a comment. What they mean is for the rules to say.

mod mail;
mod markup;
mod spelling;
#[cfg(test)]
mod tests;

use std::fmt;

use markup::Markup;
pub use spelling::{Spelling, is_one_edit, spelling};

/// How many commands of one comment are acted on.
pub const MAX_COMMANDS: usize = 100;
/// Markdown's own limit: one more space makes a line code.
const MAX_INDENT: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    /// Counted from 1.
    pub line: u32,
    /// In lower case, without the slash.
    pub name: String,
    /// As written, less HTML comments and the blanks around it.
    pub rest: String,
}

impl CommandLine {
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.rest.split_whitespace()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.words().flat_map(|word| word.split(',')).filter(|name| !name.is_empty())
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.rest.is_empty() { "" } else { " " };
        write!(f, "/{}{gap}{}", self.name, self.rest)
    }
}

/// Every line that starts with `/word` where a reader would take it for the author's own words.
pub fn scan(body: &str) -> Vec<CommandLine> {
    let text = body.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if !text.lines().any(|line| slash_column(line).is_some()) {
        return Vec::new();
    }
    let markup = Markup::of(&text);
    let own_words = &text[..mail::history_start(&text, &markup).unwrap_or(text.len())];
    let commands =
        (1..).zip(lines_with_offsets(own_words)).filter_map(|(line, (start, written))| {
            let slash = start + slash_column(written)?;
            if !markup.is_prose(slash) {
                return None;
            }
            let shown = markup.without_comments(slash + 1..start + written.len());
            let (name, rest) = shown.split_once(char::is_whitespace).unwrap_or((&shown, ""));
            Some(CommandLine {
                line,
                name: name.to_ascii_lowercase(),
                rest: rest.trim().to_owned(),
            })
        });
    commands.collect()
}

/// The commit that a word names: bare, quoted, or at the end of a link.
pub fn commit_in(word: &str) -> Option<&str> {
    let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
    let word =
        word.rsplit_once("/commits/").or(word.rsplit_once("/commit/")).map_or(word, |it| it.1);
    // Seven letters without a digit are more likely a word, such as "defaced".
    let shortest = if word.bytes().any(|b| b.is_ascii_digit()) { 7 } else { 8 };
    let is_hex = word.bytes().all(|b| b.is_ascii_hexdigit());
    (is_hex && (shortest..=64).contains(&word.len())).then_some(word)
}

fn slash_column(line: &str) -> Option<usize> {
    let unindented = line.trim_start_matches(' ');
    let indent = line.len() - unindented.len();
    let starts_word = unindented.strip_prefix('/')?.starts_with(char::is_alphanumeric);
    (starts_word && indent <= MAX_INDENT).then_some(indent)
}

fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split('\n').scan(0, |next, line| {
        let start = *next;
        *next += line.len() + 1;
        Some((start, line))
    })
}
