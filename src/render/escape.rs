//! Keeps users' text as text inside a Markdown comment.

use std::io::{self, Write};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// Invisible, but it ends a mention, a reference or a marker.
const BREAK: char = '\u{200b}';
const MAX_CODE_CHARS: usize = 300;
const NOT_IN_LINK: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'(')
    .add(b')')
    .add(b'<')
    .add(b'>')
    .add(b'"')
    .add(b'\\')
    .add(b'`')
    .add(b'|')
    .add(b'[')
    .add(b']');

/// Line breaks, and controls that reorder what a reader sees.
fn flatten(c: char) -> char {
    let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if c.is_control() || reorders { ' ' } else { c }
}

/// For the text of a link, where GitHub makes no mentions. Tools read paths from the notifier's
/// links, so this adds nothing but backslashes.
pub fn link_text(text: &str) -> String {
    let chars: Vec<char> = text.chars().map(flatten).collect();
    let inside_word = |index: usize| {
        let is_word = |index: Option<usize>| {
            index.and_then(|index| chars.get(index)).is_some_and(char::is_ascii_alphanumeric)
        };
        is_word(index.checked_sub(1)) && is_word(Some(index + 1))
    };
    let mut escaped = String::with_capacity(text.len());
    for (index, &c) in chars.iter().enumerate() {
        if "\\`*[]()<>&~|!#$".contains(c) || c == '_' && !inside_word(index) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// What every value gets unless its template asks for something else.
pub fn text(text: &str, out: &mut dyn Write) -> io::Result<()> {
    let escaped =
        link_text(text).replace('@', &format!("@{BREAK}")).replace('#', &format!("#{BREAK}"));
    let escaped = escaped.replace("://", &format!(":{BREAK}//"));
    if escaped.trim_start().starts_with(['/', '-', '+', '=']) {
        write!(out, "{BREAK}")?;
    }
    out.write_all(escaped.as_bytes())
}

pub fn code(text: &str) -> String {
    let mut shown: String = text.chars().take(MAX_CODE_CHARS).map(flatten).collect();
    if text.chars().nth(MAX_CODE_CHARS).is_some() {
        shown.push('…');
    }
    // Markers are searched for in the raw text, where a code span hides nothing.
    let shown = shown.replace("<!--", &format!("<{BREAK}!--"));
    let longest_run = shown.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let pad = if longest_run > 0 || shown.is_empty() { " " } else { "" };
    format!("{fence}{pad}{shown}{pad}{fence}")
}

/// A code span in a table, where a bar would end the cell.
pub fn cell(text: &str) -> String {
    code(text).replace('|', "\\|")
}

/// For the inside of a fenced block, which it must not be able to end.
pub fn fenced(text: &str) -> String {
    text.replace("```", &format!("`{BREAK}`{BREAK}`")).replace("<!--", &format!("<{BREAK}!--"))
}

pub fn url(url: &str) -> String {
    match url.starts_with("https://") || url.starts_with("http://") {
        true => utf8_percent_encode(url, NOT_IN_LINK).to_string(),
        false => "#".to_owned(),
    }
}
