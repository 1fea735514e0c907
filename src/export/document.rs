//! Builds trees, and has serde-saphyr write them as YAML that reads back the same.

use serde::{Serialize, Serializer};
use serde_json::Value as Json;
use serde_saphyr::{DoubleQuoted, FlowMap, FlowSeq};

use crate::terminal::steers_terminal;
use crate::yaml::{Entry, Node, Value};

/// A list or mapping of no more text than this goes on one line.
const SHORT_BYTES: usize = 76;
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
    // By YAML 1.1's rules, the library would quote a `no` that was written without quotes.
    let options = serde_saphyr::ser_options! {
        yaml_12: true,
        no_lang_directive: true,
        folded_wrap_chars: usize::MAX,
    };
    let yaml = serde_saphyr::to_string_with_options(&Block(root), options)
        .expect("every key of a tree is text");
    yaml.chars().fold(String::new(), |mut out, c| {
        if is_invisible(c) {
            out.truncate(out.len() - r"\0".len());
            out += &format!("\\u{:04x}", u32::from(c));
        } else {
            out.push(c);
        }
        out
    })
}

/// The library would write these as they are. A NUL before each makes it use double quotes, even
/// for a key, and [`write`] then turns the pair into one escape.
fn is_invisible(c: char) -> bool {
    let is_escaped_anyway = c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    (steers_terminal(c) || c == '\u{a0}') && !is_escaped_anyway
}

struct Written<'a>(&'a Node);

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(node) = self;
        match &node.value {
            Value::List(_) if is_short(node) => FlowSeq(Block(node)).serialize(out),
            Value::Map(_) if is_short(node) => FlowMap(Block(node)).serialize(out),
            Value::List(_) | Value::Map(_) => Block(node).serialize(out),
            _ if node.is_null() => out.serialize_unit(),
            // A number keeps its spelling, in quotes if need be.
            Value::Plain(text) => match serde_json::from_str::<Json>(&text.to_ascii_lowercase()) {
                Ok(typed) if typed.to_string().eq_ignore_ascii_case(text) => typed.serialize(out),
                _ if node.boolean().is_some() => out.serialize_str(text),
                _ => Text(text).serialize(out),
            },
            Value::Quoted(text) => Text(text).serialize(out),
        }
    }
}

/// A list or mapping, with no say in its own layout.
struct Block<'a>(&'a Node);

impl Serialize for Block<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.0.value {
            Value::Map(entries) => {
                out.collect_map(entries.iter().map(|it| (Text(it.name()), Written(&it.value))))
            }
            _ => out.collect_seq(self.0.items().iter().map(Written)),
        }
    }
}

struct Text<'a>(&'a str);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if node(Value::Plain(self.0.into())).boolean().is_some() {
            return DoubleQuoted(self.0).serialize(out);
        }
        let marked =
            self.0.chars().flat_map(|c| is_invisible(c).then_some('\0').into_iter().chain([c]));
        out.serialize_str(&String::from_iter(marked))
    }
}

fn is_short(node: &Node) -> bool {
    let parts = node.entries().iter().flat_map(|it| [&it.key, &it.value]).chain(node.items());
    let width = |item: &Node| item.text().filter(|it| !it.contains('\n')).map(|it| it.len() + 2);
    parts.map(width).sum::<Option<usize>>().is_some_and(|sum| sum <= SHORT_BYTES)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::yaml;

    #[test]
    fn what_was_written_without_quotes_keeps_its_type_and_spelling() {
        let tree =
            yaml::document("a: [no, 'no', True, 7, '7', 007, 1.10, ~]\nb:").unwrap().unwrap();
        let expected = "a: [no, \"no\", true, 7, \"7\", \"007\", \"1.10\", null]\nb: null\n";
        assert_eq!(write(&tree), expected);
    }

    proptest! {
        #[test]
        fn any_text_reads_back_the_same(
            text in prop_oneof![any::<String>(), "([-a1:#|'\"&* \n\r\t\0\u{85}\u{a0}\u{2028}\u{202e}\u{feff},{}?]|\\\\|no|null|---){0,12}"],
        ) {
            let tree = json!({"steps": [{"a": {"body": text, "more": [text, [text]]}}], &text: text});
            let written = write(&from_json(&tree));
            prop_assert!(!written.contains(|c| !"\n\t".contains(c) && steers_terminal(c)), "{written:?}");
            prop_assert_eq!(yaml::parse::<Json>(&written).unwrap(), tree);
        }
    }
}
