//! The one place that turns bytes into values.
//!
//! Text becomes a tree of [`Node`]s, which keep their line and their spelling, and serde reads
//! from the tree. That order is what lets merge keys, limits and exact error lines work together.

mod compose;
mod deserializer;
mod events;
mod json;
mod located;
mod node;
mod spelling;
#[cfg(test)]
mod tests;

use std::fmt;

use encoding_rs::{DecoderResult, Encoding, UTF_8};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::domain::Broken;
pub(crate) use deserializer::read;
pub use located::{Located, read_apart, read_twice};
pub(crate) use node::{Entry, Node, Value};
pub use spelling::near_miss;

/// How many lists and mappings may enclose one another, through aliases too.
const MAX_DEPTH: usize = 64;
/// How much all the aliases in one text may stand for.
const MAX_ALIAS_EXPANSION_BYTES: usize = 16 << 20;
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

    fn too_deep(line: usize) -> Self {
        Self::at(line, format!("nested more than {MAX_DEPTH} levels deep"))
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
    let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(room.unwrap_or_default());
    match decoder.decode_to_string_without_replacement(&bytes[mark_length..], &mut text, true) {
        (DecoderResult::InputEmpty, _) => Ok(text),
        _ => {
            let cause = format!("not valid {}; save the file as UTF-8", encoding.name());
            Err(Problem::at(last_line(&text), cause))
        }
    }
}

/// Reads the only document. A text with none gives the default.
pub fn parse<T: DeserializeOwned + Default>(text: &str) -> Result<T, Problem> {
    document(text)?.map_or_else(|| Ok(T::default()), |node| read(&node))
}

/// Reads every document that is not empty: YAML, JSON or JSON Lines.
/// Each comes with its tree, which knows the lines.
pub(crate) fn parse_all<T: DeserializeOwned>(text: &str) -> Result<Vec<(T, Node)>, Problem> {
    documents(text)?.into_iter().map(|node| Ok((read(&node)?, node))).collect()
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
    let mut documents = documents(text)?.into_iter();
    match (documents.next(), documents.next()) {
        (_, Some(second)) => {
            Err(Problem::at(second.line, "a second document starts here; only one is allowed"))
        }
        (first, None) => Ok(first),
    }
}

/// Every value of a text that must be JSON or JSON Lines.
pub(crate) fn json_documents(text: &str) -> Result<Vec<Node>, Problem> {
    json::documents(text.trim_start_matches('\u{feff}'))
}

fn documents(text: &str) -> Result<Vec<Node>, Problem> {
    let text = text.trim_start_matches('\u{feff}');
    let mut documents = match json::is_likely(text).then(|| json::documents(text)) {
        Some(Ok(documents)) => documents,
        as_json => compose::documents(text).map_err(|as_yaml| match as_json {
            Some(Err(as_json)) if was_meant_as_json(text, &as_json, &as_yaml) => as_json,
            _ => with_hint(as_yaml, text),
        })?,
    };
    documents.retain(|node| !node.is_null());
    Ok(documents)
}

/// The reader that got further knows better what the author meant, unless the text is JSON Lines:
/// YAML forgives most mistakes in a record, and then stumbles over the next one.
fn was_meant_as_json(text: &str, as_json: &Problem, as_yaml: &Problem) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_json_lines = lines.clone().nth(1).is_some() && lines.all(|line| line.starts_with('{'));
    is_json_lines || (as_json.line > as_yaml.line && text.trim_start().starts_with('{'))
}

/// After a no-break space that stands for syntax, the parser may stumble many lines later.
fn with_hint(problem: Problem, text: &str) -> Problem {
    let is_suspect = |line: &str| {
        line.split_once(NO_BREAK_SPACE).is_some_and(|(before, _)| {
            let key = before.trim_start_matches([' ', '-']);
            key.is_empty() || (key.ends_with(':') && !key.contains([' ', '#']))
        })
    };
    match text.lines().take(problem.line.unwrap_or_default()).position(is_suspect) {
        Some(index) => {
            let cause = format!("{}; on line {}, {NO_BREAK_HINT}", problem.cause, index + 1);
            Problem { cause, ..problem }
        }
        None => problem,
    }
}

/// The number of the line on which `text` ends, whichever line ends it uses.
fn last_line(text: &str) -> usize {
    1 + text.matches(['\n', '\r']).count() - text.matches("\r\n").count()
}
