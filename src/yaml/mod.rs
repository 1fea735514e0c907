//! The one place that turns bytes into values.
//!
//! serde-saphyr parses YAML, and JSON as a part of it, into a tree of [`Node`]s that keep their
//! line and spelling. OWNERS files and the exporter use the tree, and serde reads the rest from it.

mod compose;
mod deserializer;
mod located;
mod node;
mod recover;
mod spelling;
mod syntax;
#[cfg(test)]
mod tests;

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::domain::Broken;
pub(crate) use deserializer::read;
pub use located::{Located, read_apart, read_twice};
pub(crate) use node::{Entry, Node, Value};
pub(crate) use recover::parse_past_mistakes;
pub use spelling::near_miss;

/// It looks like a blank, and comes with text copied from a web page.
const NO_BREAK_SPACE: char = '\u{a0}';
const NO_BREAK_HINT: &str = "replace the no-break space with a plain one";
/// A cause may quote its input, which can be of any length.
const MAX_CAUSE_CHARS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Problem {
    pub line: Option<usize>,
    pub cause: String,
}

impl Problem {
    pub(crate) fn at(line: usize, cause: impl Into<String>) -> Self {
        let mut cause = cause.into();
        if let Some((cut, _)) = cause.char_indices().nth(MAX_CAUSE_CHARS) {
            cause.replace_range(cut.., "…");
        }
        Self { line: Some(line), cause }
    }

    pub fn in_file(&self, file: &str) -> Broken {
        Broken { file: file.to_owned(), line: self.line, cause: self.cause.clone() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

/// Reads UTF-8, or UTF-16 that starts with a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<String, Problem> {
    let (text, problem) = decode_replacing(bytes);
    problem.map_or(Ok(text), Err)
}

/// As [`decode`], for a reader who can do with U+FFFD in place of stray bytes.
pub fn decode_replacing(bytes: &[u8]) -> (String, Option<Problem>) {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let problem = is_malformed.then(|| {
        let intact = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let cause = format!("not valid {}; save the file as UTF-8", encoding.name());
        Problem::at(last_line(intact), cause)
    });
    (text.into_owned(), problem)
}

/// Reads the only document. A text with none gives the default.
pub fn parse<T: DeserializeOwned + Default>(text: &str) -> Result<T, Problem> {
    document(text)?.map_or_else(|| Ok(T::default()), |node| read(&node))
}

/// Reads every document that is not empty: YAML, JSON or JSON Lines.
/// Each comes with its tree, which knows the lines.
pub(crate) fn parse_all<T: DeserializeOwned>(text: &str) -> Result<Vec<(T, Node)>, Problem> {
    compose::documents(text, usize::MAX)?.into_iter().map(|node| Ok((read(&node)?, node))).collect()
}

/// For `#[serde(deserialize_with)]` on a key that people leave without a value.
pub fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Default + Deserialize<'de>,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

/// The only document as a tree, for formats too lenient to describe to serde.
pub(crate) fn document(text: &str) -> Result<Option<Node>, Problem> {
    let mut documents = compose::documents(text, 2)?.into_iter();
    match (documents.next(), documents.next()) {
        (_, Some(second)) => {
            Err(Problem::at(second.line, "a second document starts here; only one is allowed"))
        }
        (first, None) => Ok(first),
    }
}

/// Every value of a text that must be JSON or JSON Lines.
pub(crate) fn json_documents(text: &str) -> Result<Vec<Node>, Problem> {
    syntax::check_json(text)?;
    compose::documents(&from_json(text), usize::MAX)
}

/// JSON is YAML, once the characters that only JSON may hold in a string are escaped.
pub fn from_json(json: &str) -> String {
    let mut yaml = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => {
                yaml += &format!("\\u{:04x}", c as u32)
            }
            _ => yaml.push(c),
        }
    }
    yaml
}

/// The number of the line on which `text` ends, whichever line ends it uses.
fn last_line(text: &str) -> usize {
    1 + text.matches(['\n', '\r']).count() - text.matches("\r\n").count()
}
