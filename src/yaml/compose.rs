//! Builds trees from libyaml's events.
//!
//! Limits are checked as events arrive: libyaml takes quadratic time on deep flow nesting, so it
//! must be stopped before it has read to the end.

use std::collections::{HashMap, HashSet};

use super::events::{Event, Parser, SyntaxError};
use super::{Entry, MAX_ALIAS_EXPANSION_BYTES, MAX_DEPTH, Node, Problem, Value, last_line};

/// What a node counts for besides its text, so that empty ones are not free.
const NODE_BYTES: usize = 16;

/// A node, with the size it would have if its aliases were written out.
#[derive(Clone)]
struct Measured {
    node: Node,
    bytes: usize,
    depth: usize,
}

struct OpenCollection {
    line: usize,
    anchor: Option<String>,
    children: Vec<Measured>,
}

#[derive(Default)]
struct Composer {
    documents: Vec<Node>,
    open: Vec<OpenCollection>,
    anchors: HashMap<String, Measured>,
    expanded_bytes: usize,
}

pub(super) fn documents(text: &str) -> Result<Vec<Node>, Problem> {
    refuse_control_characters(text)?;
    let mut parser = Parser::new(text);
    let mut composer = Composer::default();
    loop {
        match parser.next_event().map_err(|error| syntax_problem(error, text))? {
            (Event::End, _) => return Ok(composer.documents),
            (event, line) => composer.take(event, line)?,
        }
    }
}

impl Composer {
    fn take(&mut self, event: Event, line: usize) -> Result<(), Problem> {
        match event {
            Event::Scalar { anchor, text, is_plain } => {
                let bytes = NODE_BYTES + text.len();
                let value =
                    if is_plain { Value::Plain(text.into()) } else { Value::Quoted(text.into()) };
                self.place(anchor, Measured { node: Node { line, value }, bytes, depth: 0 });
            }
            Event::Alias { anchor } => {
                let copy = self.expand(&anchor, line)?;
                self.place(None, copy);
            }
            Event::CollectionStart { anchor } => {
                if self.open.len() == MAX_DEPTH {
                    return Err(Problem::too_deep(line));
                }
                self.open.push(OpenCollection { line, anchor, children: Vec::new() });
            }
            Event::ListEnd => self.close(|items| Ok(Value::List(items.into())))?,
            Event::MapEnd => self.close(mapping)?,
            Event::DocumentBoundary | Event::End => self.anchors.clear(),
        }
        Ok(())
    }

    fn expand(&mut self, anchor: &str, line: usize) -> Result<Measured, Problem> {
        let Some(target) = self.anchors.get(anchor) else {
            let cause = format!("`*{anchor}` refers to no earlier anchor; quote it if it is text");
            return Err(Problem::at(line, cause));
        };
        if self.open.len() + target.depth > MAX_DEPTH {
            return Err(Problem::too_deep(line));
        }
        self.expanded_bytes += target.bytes;
        if self.expanded_bytes > MAX_ALIAS_EXPANSION_BYTES {
            let limit = MAX_ALIAS_EXPANSION_BYTES >> 20;
            return Err(Problem::at(line, format!("aliases expand to more than {limit} MiB")));
        }
        Ok(target.clone())
    }

    fn close(&mut self, build: fn(Vec<Node>) -> Result<Value, Problem>) -> Result<(), Problem> {
        if let Some(OpenCollection { line, anchor, children }) = self.open.pop() {
            let bytes = NODE_BYTES + children.iter().map(|child| child.bytes).sum::<usize>();
            let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
            let value = build(children.into_iter().map(|child| child.node).collect())?;
            self.place(anchor, Measured { node: Node { line, value }, bytes, depth });
        }
        Ok(())
    }

    fn place(&mut self, anchor: Option<String>, measured: Measured) {
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, measured.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(measured),
            None => self.documents.push(measured.node),
        }
    }
}

/// A mapping's own keys win over merged ones, and an earlier merge wins over a later one.
fn mapping(keys_and_values: Vec<Node>) -> Result<Value, Problem> {
    let mut entries = Vec::new();
    let mut merged = Vec::new();
    let mut nodes = keys_and_values.into_iter();
    while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
        if key.text().is_none() {
            return Err(Problem::at(key.line, "a key must be text; quote it"));
        }
        match (key.plain(), &value.value) {
            (Some("<<"), Value::List(sources)) => merged.extend_from_slice(sources),
            (Some("<<"), _) => merged.push(value),
            _ => entries.push(Entry { key, value }),
        }
    }
    let mut taken = HashSet::new();
    let mut recorded = 0;
    for source in merged {
        let Value::Map(offered) = &source.value else {
            return Err(Problem::at(source.line, "`<<` takes a mapping or a list of mappings"));
        };
        taken.extend(entries[recorded..].iter().map(|entry| entry.name().to_owned()));
        recorded = entries.len();
        entries.extend(offered.iter().filter(|entry| !taken.contains(entry.name())).cloned());
    }
    Ok(Value::Map(entries.into()))
}

/// libyaml refuses these as well, but without a line.
fn refuse_control_characters(text: &str) -> Result<(), Problem> {
    let is_forbidden = |c: char| match c {
        '\t' | '\n' | '\r' | '\u{85}' => false,
        _ => c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
    };
    match text.char_indices().find(|&(_, c)| is_forbidden(c)) {
        Some((offset, c)) => Err(Problem::at(
            last_line(&text[..offset]),
            format!("control character U+{:04X} is not allowed; save as UTF-8 text", u32::from(c)),
        )),
        None => Ok(()),
    }
}

fn syntax_problem(error: SyntaxError, text: &str) -> Problem {
    let SyntaxError { problem: mut cause, mut line, column, context } = error;
    let culprit = text.lines().nth(line - 1).and_then(|written| written.chars().nth(column));
    let final_line = last_line(text.trim_end());
    if let Some((context, began)) = context {
        cause = format!("{cause} {context}");
        // What was left unfinished is only noticed further on.
        if line > final_line || context.ends_with("simple key") {
            line = began;
        } else if began != line {
            cause = format!("{cause} that starts on line {began}");
        }
    }
    match culprit {
        Some('\t') => cause.push_str("; indent with spaces, not tabs"),
        Some('`') => cause.push_str("; remove the Markdown backticks, or quote them"),
        Some('@') => cause.push_str("; quote a name that starts with @"),
        _ => {}
    }
    Problem::at(line.min(final_line), cause)
}
