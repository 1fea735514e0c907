//! Writes a tree as YAML that reads back the same.

use std::fmt::Write;

use serde_json::Value as Json;

use crate::terminal::steers_terminal;
use crate::yaml::{Entry, Node, Value};

const WIDTH: usize = 100;
/// The order in which a step reads best. Other keys follow.
const FIRST_KEYS: [&str; 11] = [
    "name", "author", "user", "of", "path", "message", "context", "state", "title", "base", "body",
];

fn node(value: Value) -> Node {
    Node { line: 0, value }
}

pub fn text(text: &str) -> Node {
    node(Value::Quoted(text.into()))
}

pub fn list(items: impl IntoIterator<Item = Node>) -> Node {
    node(Value::List(items.into_iter().collect()))
}

pub fn map<K: AsRef<str>>(entries: impl IntoIterator<Item = (K, Node)>) -> Node {
    let entry = |(key, value): (K, Node)| Entry { key: text(key.as_ref()), value };
    node(Value::Map(entries.into_iter().map(entry).collect()))
}

pub fn entries(node: &Node) -> &[Entry] {
    if let Value::Map(entries) = &node.value { entries } else { &[] }
}

pub fn from_json(json: &Json) -> Node {
    match json {
        Json::String(string) => text(string),
        Json::Array(items) => list(items.iter().map(from_json)),
        Json::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            let rank = |key: &str| FIRST_KEYS.iter().position(|first| *first == key);
            fields.sort_by_key(|(key, _)| rank(key).unwrap_or(usize::MAX));
            map(fields.into_iter().map(|(key, value)| (key, from_json(value))))
        }
        other => node(Value::Plain(other.to_string().into())),
    }
}

pub fn write(root: &Node) -> String {
    let mut out = String::new();
    match &root.value {
        Value::Map(entries) if !entries.is_empty() => block(&mut out, root, 0, false),
        _ => out += &(flow(root) + "\n"),
    }
    out
}

/// With `continues`, the first line has been started already.
fn block(out: &mut String, node: &Node, indent: usize, continues: bool) {
    let pad = |index| " ".repeat(if index == 0 && continues { 0 } else { indent });
    for (index, entry) in entries(node).iter().enumerate() {
        let key = flow(&entry.key);
        // YAML allows no longer key without a mark.
        let head = match key.len() {
            0..1000 => format!("{}{key}:", pad(index)),
            _ => format!("{}? {key}\n{:indent$}:", pad(index), ""),
        };
        *out += &head;
        let is_list = matches!(entry.value.value, Value::List(_));
        if !on_this_line(out, &entry.value, indent, key.len()) {
            out.push('\n');
            block(out, &entry.value, indent + if is_list { 0 } else { 2 }, false);
        }
    }
    for (index, item) in node.items().iter().enumerate() {
        *out += &(pad(index) + "-");
        let is_step = indent == 0 && !entries(item).is_empty();
        if is_step || !on_this_line(out, item, indent, 1) {
            out.push(' ');
            block(out, item, indent + 2, true);
        }
    }
}

/// Finishes the line with the value, unless that is better written as a block.
fn on_this_line(out: &mut String, value: &Node, indent: usize, used: usize) -> bool {
    match value.text() {
        Some("") if value.is_null() => out.push('\n'),
        Some(text) if fits_a_literal(text) => {
            *out += if text.ends_with('\n') { " |\n" } else { " |-\n" };
            for line in text.lines() {
                let pad = if line.is_empty() { 0 } else { indent + 2 };
                _ = writeln!(out, "{:pad$}{line}", "");
            }
        }
        scalar => {
            let (line, count) = (flow(value), entries(value).len() + value.items().len());
            let is_short = indent + used + line.len() + 2 <= WIDTH && !line.contains("\\n");
            let is_outline = indent == 0 && !entries(value).is_empty();
            if scalar.is_none() && count > 0 && (is_outline || !is_short || has_blank(value)) {
                return false;
            }
            _ = writeln!(out, " {line}");
        }
    }
    true
}

/// A key without a value means "" to some readers and null to others, so it is kept as it is.
fn has_blank(node: &Node) -> bool {
    (node.is_null() && node.text() == Some(""))
        || entries(node).iter().map(|entry| &entry.value).chain(node.items()).any(has_blank)
}

fn needs_escape(c: char) -> bool {
    steers_terminal(c) || matches!(c, '\u{a0}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn fits_a_literal(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && !text.lines().any(|line| line.ends_with(' '))
        && !text.chars().any(|c| c != '\n' && needs_escape(c))
}

fn flow(node: &Node) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    let is_word = |text: &str, extra: &str| {
        text.chars().all(|c| c.is_ascii_alphanumeric() || "_./-".contains(c) || extra.contains(c))
    };
    match &node.value {
        Value::List(items) => format!("[{}]", joined(items.iter().map(flow).collect())),
        Value::Map(entries) => {
            let entry = |entry: &Entry| format!("{}: {}", flow(&entry.key), flow(&entry.value));
            format!("{{{}}}", joined(entries.iter().map(entry).collect()))
        }
        Value::Plain(text) if is_word(text, "+~") && !text.trim_matches(['-', '.']).is_empty() => {
            text.to_string()
        }
        Value::Plain(text) | Value::Quoted(text) => {
            let bare = self::node(Value::Plain(text.clone()));
            let is_safe = text.starts_with(|c: char| c.is_ascii_alphabetic())
                && is_word(text, "")
                && !bare.is_null()
                && bare.boolean().is_none()
                && text.parse::<f64>().is_err();
            if is_safe { text.to_string() } else { quoted(text) }
        }
    }
}

fn quoted(text: &str) -> String {
    let json = Json::from(text).to_string();
    let escape = |c| if needs_escape(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    json.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::yaml;

    proptest! {
        #[test]
        fn any_text_reads_back_the_same(
            text in prop_oneof![any::<String>(), "([-a1:#|'\"&* \n\r\t\u{85}\u{2028}]|no|null|---){0,12}"],
        ) {
            let tree = json!({"steps": [{"a": {"body": text, "more": [text, [text]]}}], &text: text});
            prop_assert_eq!(yaml::parse::<Json>(&write(&from_json(&tree))).unwrap(), tree);
        }
    }
}
