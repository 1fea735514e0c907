//! Builds trees from JSON, which libyaml only nearly reads: it refuses surrogate pairs, long keys
//! and some tabs, and folds Unicode line breaks inside strings.

use std::cell::Cell;
use std::{fmt, io};

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::{Entry, MAX_DEPTH, Node, Problem, Value};

pub(super) fn is_likely(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

pub(super) fn documents(text: &str) -> Result<Vec<Node>, Problem> {
    let cursor =
        Cursor { text, offset: Cell::new(0), line: Cell::new(1), token_line: Cell::new(1) };
    let mut reader = serde_json::Deserializer::from_reader(&cursor);
    let mut documents = Vec::new();
    while reader.end().is_err() {
        let first_line = cursor.token_line.get();
        let document = Builder { cursor: &cursor, depth: 0 }.deserialize(&mut reader);
        documents.push(document.map_err(|error| problem(&error, first_line, &cursor))?);
    }
    Ok(documents)
}

fn problem(error: &serde_json::Error, first_line: usize, cursor: &Cursor) -> Problem {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let (line, column) = (error.line(), error.column());
    // In JSON Lines, a record that is cut short is only noticed where the next one starts.
    let is_cut_short = line == first_line + 1
        && column <= 1
        && cursor.text.lines().skip(first_line - 1).take(2).all(|it| it.starts_with("{\""));
    if error.is_data() {
        Problem::at(cursor.token_line.get(), cause)
    } else if error.is_eof() || is_cut_short {
        Problem::at(first_line, "not valid JSON: the value that starts here is never closed")
    } else if column == 0 {
        Problem::at(
            line.saturating_sub(1).max(1),
            format!("not valid JSON at the line's end: {cause}"),
        )
    } else {
        Problem::at(line, format!("not valid JSON at column {column}: {cause}"))
    }
}

/// Hands out one byte at a time, since serde_json does not tell a visitor where it is.
struct Cursor<'a> {
    text: &'a str,
    offset: Cell<usize>,
    line: Cell<usize>,
    /// The line of the last byte that was not a blank.
    token_line: Cell<usize>,
}

impl io::Read for &Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let next = self.text.as_bytes().get(self.offset.get());
        let (Some(&byte), Some(slot)) = (next, buffer.first_mut()) else {
            return Ok(0);
        };
        *slot = byte;
        self.offset.update(|offset| offset + 1);
        match byte {
            b'\n' => self.line.update(|line| line + 1),
            b' ' | b'\t' | b'\r' => {}
            _ => self.token_line.set(self.line.get()),
        }
        Ok(1)
    }
}

#[derive(Clone, Copy)]
struct Builder<'a> {
    cursor: &'a Cursor<'a>,
    depth: usize,
}

impl Builder<'_> {
    fn node(self, value: Value) -> Node {
        Node { line: self.cursor.token_line.get(), value }
    }

    /// The number just read, as written. The reader is one byte past it.
    fn number(self) -> Node {
        let read = self.cursor.text.get(..self.cursor.offset.get()).unwrap_or_default();
        let is_numeric = |c: char| c.is_ascii_digit() || "+-.eE".contains(c);
        let written = read.rsplit(|c| !is_numeric(c)).find(|run| !run.is_empty());
        self.node(Value::Plain(written.unwrap_or_default().into()))
    }

    fn nested<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(Problem::too_deep(self.cursor.line.get()).cause));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Node;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(self.node(Value::Plain("null".into())))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(self.node(Value::Plain(value.to_string().into())))
    }

    fn visit_i64<E>(self, _: i64) -> Result<Node, E> {
        Ok(self.number())
    }

    fn visit_u64<E>(self, _: u64) -> Result<Node, E> {
        Ok(self.number())
    }

    fn visit_f64<E>(self, _: f64) -> Result<Node, E> {
        Ok(self.number())
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(self.node(Value::Quoted(text.into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let (line, inner) = (self.cursor.token_line.get(), self.nested()?);
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Node { line, value: Value::List(items.into()) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let (line, inner) = (self.cursor.token_line.get(), self.nested()?);
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry_seed(inner, inner)? {
            entries.push(Entry { key, value });
        }
        Ok(Node { line, value: Value::Map(entries.into()) })
    }
}
