//! Builds trees from the events of serde-saphyr's parser.
//!
//! Its `Deserializer` could fill a tree too, but writes every alias out, so a billion laughs costs
//! seconds, and in a debug build it overflows a worker's stack at the depth that we allow.

use std::collections::{HashMap, HashSet};

use serde_saphyr::granit_parser::{self, ErrorKind, Event, Parser, ScalarStyle, Span};

use super::{Entry, Node, Problem, Value, last_line, syntax};

/// How many lists and mappings may enclose one another, through aliases too.
pub(super) const MAX_DEPTH: usize = 64;
/// How much all the aliases in one text may stand for.
const MAX_ALIAS_EXPANSION_BYTES: usize = 16 << 20;
/// Room for the longest path or filter.
const MAX_KEY_CHARS: usize = 8192;
/// What a node counts for besides its text, so that empty ones are not free.
const NODE_BYTES: usize = 16;
/// The parser numbers anchors from 1.
const NO_ANCHOR: usize = 0;

/// A node, with the size it would have if its aliases were written out.
#[derive(Clone)]
struct Measured {
    node: Node,
    bytes: usize,
    depth: usize,
}

struct OpenCollection {
    line: usize,
    anchor: usize,
    children: Vec<Measured>,
}

#[derive(Default)]
struct Composer {
    documents: Vec<Node>,
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, Measured>,
    expanded_bytes: usize,
}

/// The documents that are not empty, up to `most`.
pub(super) fn documents(mut text: &str, most: usize) -> Result<Vec<Node>, Problem> {
    let options = granit_parser::options! {
        emit_anchor_events: true,
        simple_key_max_lookahead: MAX_KEY_CHARS,
        // As in Prow, a `|` block that ends the file gains no line break.
        block_scalar_eof_without_line_feed: true,
    };
    let mut parser = Parser::new_from_str_with_options(text, options.clone());
    let (mut composer, mut lines_before) = (Composer::default(), 0);
    while composer.documents.len() < most
        && let Some(parsed) = parser.next_event()
    {
        match parsed {
            Ok((event, span)) => {
                let line = lines_before + first_line(&event, span, text);
                composer.take(event, line)?;
            }
            Err(error) => {
                // JSON Lines has no `---` between its documents.
                let rest = error.marker().byte_offset().and_then(|start| text.get(start..));
                let is_unmarked = *error.kind() == ErrorKind::ExpectedDocumentStart;
                let Some(rest) = rest.filter(|rest| is_unmarked && rest.starts_with(['{', '[']))
                else {
                    return Err(syntax::problem(&error, text, lines_before));
                };
                (text, lines_before) = (rest, lines_before + error.marker().line() - 1);
                parser = Parser::new_from_str_with_options(text, options.clone());
            }
        }
    }
    Ok(composer.documents)
}

/// The parser places a `|` or `>` block at its first word, and we at its mark.
fn first_line(event: &Event<'_>, span: Span, text: &str) -> usize {
    match event.scalar() {
        Some((_, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. })) => {
            let before = span.start.byte_offset().and_then(|at| text.get(..at)).unwrap_or_default();
            span.start.line() + 1 - last_line(&before[before.trim_ascii_end().len()..])
        }
        _ => span.start.line(),
    }
}

impl Composer {
    fn take(&mut self, event: Event<'_>, line: usize) -> Result<(), Problem> {
        match event {
            // It follows the start of its list or mapping, which may be on a later line.
            Event::Anchor { anchor_id, .. } => {
                if let Some(open) = self.open.last_mut().filter(|open| open.anchor == anchor_id) {
                    open.line = line;
                }
            }
            Event::Scalar { value: text, style, anchor_id, tag, .. } => {
                let text = if style.is_omitted() { "" } else { &text };
                let bytes = NODE_BYTES + text.len();
                let is_text = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                let value = if style.is_plain() && !is_text { Value::Plain } else { Value::Quoted };
                let node = Node { line, value: value(text.into()) };
                self.place(anchor_id, Measured { node, bytes, depth: 0 });
            }
            Event::Alias { anchor_id, .. } => {
                let copy = self.expand(anchor_id, line)?;
                self.place(NO_ANCHOR, copy);
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                if self.open.len() == MAX_DEPTH {
                    return Err(Problem::at(line, syntax::too_deep()));
                }
                self.open.push(OpenCollection { line, anchor: anchor_id, children: Vec::new() });
            }
            Event::SequenceEnd { .. } => self.close(|items| Ok(Value::List(items.into())))?,
            Event::MappingEnd { .. } => self.close(mapping)?,
            _ => self.anchors.clear(),
        }
        Ok(())
    }

    fn expand(&mut self, anchor: usize, line: usize) -> Result<Measured, Problem> {
        let target =
            self.anchors.get(&anchor).ok_or_else(|| Problem::at(line, syntax::NO_SUCH_ANCHOR))?;
        if self.open.len() + target.depth > MAX_DEPTH {
            return Err(Problem::at(line, syntax::too_deep()));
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

    fn place(&mut self, anchor: usize, measured: Measured) {
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, measured.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(measured),
            None if measured.node.is_null() => {}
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
