//! Finds the command lines in a comment, and parses them. What they do is for the rules to say.

mod grammar;
mod mail;
mod markup;
mod prose;
mod review;
mod spelling;
#[cfg(test)]
mod tests;

use std::fmt;

pub use grammar::{Meaning, Syntax, Takes, parse};
use markup::Markup;
pub use prose::{is_courtesy, without_courtesy};
pub use review::ReviewCommand;

/// How many commands of one comment are acted on.
pub const MAX_COMMANDS: usize = 100;
/// Markdown's own limit: one more space makes a line code.
const MAX_INDENT: usize = 3;
const SLASHES: [char; 2] = ['/', '／'];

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
    /// `text` is what follows the slash.
    fn new(line: u32, text: &str) -> Self {
        let is_gap = |c: char| c.is_whitespace() || prose::is_invisible(c);
        let (name, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let name = name.chars().filter(|c| !prose::is_invisible(*c)).map(prose::narrow);
        let name = name.collect::<String>().to_ascii_lowercase();
        Self { line, name, rest: rest.trim_matches(is_gap).to_owned() }
    }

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
            let shown = markup.without_comments(slash..start + written.len());
            Some(CommandLine::new(line, shown.strip_prefix(SLASHES)?))
        });
    commands.collect()
}

/// The text with blanks in place of its code, HTML comments and tags.
pub fn prose_of(body: &str) -> String {
    let text = body.replace("\r\n", "\n").replace('\r', "\n");
    let markup = Markup::of(&text);
    let shown = |(at, c)| if c != '\n' && markup.is_set_apart(at) { ' ' } else { c };
    text.char_indices().map(shown).collect()
}

fn slash_column(line: &str) -> Option<usize> {
    let unindented = line.trim_start_matches(' ');
    // Markdown counts only plain spaces as an indent.
    let from_slash = unindented
        .trim_start_matches(|c: char| prose::is_invisible(c) || c.is_whitespace() && c != '\t');
    let name = from_slash.strip_prefix(SLASHES)?.trim_start_matches(prose::is_invisible);
    let is_command =
        name.starts_with(char::is_alphanumeric) && line.len() - unindented.len() <= MAX_INDENT;
    is_command.then_some(line.len() - from_slash.len())
}

fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split('\n').scan(0, |next, line| {
        let start = *next;
        *next += line.len() + 1;
        Some((start, line))
    })
}
