//! Lets serde read a tree. An error gains its line and key path on the way out.

use std::collections::HashMap;
use std::{fmt, iter, slice};

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Unexpected, Visitor};

use super::located::{LINE_AND_NODE, LINE_AND_PARTS};
use super::{Entry, NO_BREAK_HINT, NO_BREAK_SPACE, Node, Problem, Value, near_miss};

pub(crate) fn read<T: DeserializeOwned>(node: &Node) -> Result<T, Problem> {
    read_or_locate(node).map_err(|(problem, _)| problem)
}

/// A problem comes with the way to it from `node`.
pub(super) fn read_or_locate<T: DeserializeOwned>(node: &Node) -> Result<T, (Problem, Vec<Step>)> {
    T::deserialize(Reader(node))
        .map_err(|error| (Problem::at(error.line.unwrap_or(node.line), error.cause()), error.steps))
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    Item(usize),
    Key { name: String, line: usize },
}

#[derive(Debug, thiserror::Error)]
struct Error {
    line: Option<usize>,
    path: String,
    steps: Vec<Step>,
    message: String,
}

impl Error {
    fn within(mut self, node: &Node, shown: &str, step: Step) -> Self {
        self.line.get_or_insert(node.line);
        self.path.insert_str(0, shown);
        self.steps.insert(0, step);
        self
    }

    fn at_key(self, entry: &Entry) -> Self {
        self.within(&entry.key, "", Step::of(entry))
    }

    fn cause(&self) -> String {
        match self.path.strip_prefix('.').unwrap_or(&self.path) {
            "" => self.message.clone(),
            path => format!("{path}: {}", self.message),
        }
    }
}

impl Step {
    fn of(entry: &Entry) -> Self {
        Self::Key { name: entry.name().to_owned(), line: entry.key.line }
    }
}

/// `{:#}` adds the place, for a reader that keeps the error instead of passing it on.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line.filter(|_| f.alternate()) {
            Some(line) => Problem::at(line, self.cause()).fmt(f),
            None => f.write_str(&self.message),
        }
    }
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { line: None, path: String::new(), steps: Vec::new(), message: message.to_string() }
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        match near_miss(field, known.iter().copied()) {
            Some(meant) => {
                Self::custom(format!("unknown field `{field}`; did you mean `{meant}`?"))
            }
            None => Self::custom(de::value::Error::unknown_field(field, known)),
        }
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        match near_miss(name, known.iter().copied()) {
            Some(meant) => {
                Self::custom(format!("unknown variant `{name}`; did you mean `{meant}`?"))
            }
            None => Self::custom(de::value::Error::unknown_variant(name, known)),
        }
    }
}

#[derive(Clone, Copy)]
struct Reader<'a>(&'a Node);

impl<'a> Reader<'a> {
    fn entries(self) -> Result<&'a [Entry], Error> {
        match &self.0.value {
            Value::Map(entries) => Ok(entries),
            _ if self.0.is_null() => Ok(&[]),
            _ => Err(self.mismatch(&"a mapping")),
        }
    }

    fn mismatch(self, expected: &dyn de::Expected) -> Error {
        let found = match &self.0.value {
            _ if self.0.is_null() => Unexpected::Other("no value"),
            Value::Plain(text) if text.parse::<f64>().is_ok() => Unexpected::Other(text),
            Value::Plain(text) | Value::Quoted(text) => Unexpected::Str(text),
            Value::List(_) => Unexpected::Other("a list"),
            Value::Map(_) => Unexpected::Other("a mapping"),
        };
        let cause = format!("expected {expected}, found {found}");
        match self.0.plain().filter(|text| text.contains(NO_BREAK_SPACE)) {
            Some(_) => de::Error::custom(format_args!("{cause}; {NO_BREAK_HINT}")),
            None => de::Error::custom(cause),
        }
    }
}

/// For a reader with no type in mind. A number must print as it was written, or `007` and `1.10`
/// would be changed on their way to a string.
fn visit_plain<'de, V: Visitor<'de>>(text: &str, visitor: V) -> Result<V::Value, Error> {
    fn exactly<N: std::str::FromStr + fmt::Debug>(text: &str) -> Option<N> {
        text.parse().ok().filter(|number| format!("{number:?}") == text)
    }
    if let Some(number) = exactly(text) {
        visitor.visit_u64(number)
    } else if let Some(number) = exactly(text) {
        visitor.visit_i64(number)
    } else if let Some(number) = exactly(text).filter(|number: &f64| number.is_finite()) {
        visitor.visit_f64(number)
    } else if let Ok(flag) = text.to_ascii_lowercase().parse() {
        visitor.visit_bool(flag)
    } else {
        visitor.visit_str(text)
    }
}

fn refuse_repeated_keys<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Result<(), Error> {
    let mut lines = HashMap::new();
    for entry in entries {
        if let Some(first) = lines.insert(entry.name(), entry.key.line) {
            let message = format!("duplicate key `{}`, first on line {first}", entry.name());
            return Err(<Error as de::Error>::custom(message).at_key(entry));
        }
    }
    Ok(())
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.0.value {
            _ if self.0.is_null() => visitor.visit_unit(),
            Value::Plain(text) => visit_plain(text, visitor),
            Value::Quoted(text) => visitor.visit_str(text),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.0.boolean().ok_or_else(|| self.mismatch(&"true or false"))?)
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = self.0.plain().unwrap_or_default();
        // As in Prow, where it is how a file's mode is written.
        let octal = text.strip_prefix("0o").or(text.strip_prefix('0'));
        let octal = octal.and_then(|digits| u64::from_str_radix(digits, 8).ok());
        match (octal.map_or_else(|| text.parse(), Ok), text.parse()) {
            (Ok(unsigned), _) => visitor.visit_u64(unsigned),
            (_, Ok(signed)) => visitor.visit_i64(signed),
            _ => Err(self.mismatch(&"a whole number")),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let number = self.0.plain().and_then(|text| text.parse().ok());
        let finite = number.filter(|number: &f64| number.is_finite());
        visitor.visit_f64(finite.ok_or_else(|| self.mismatch(&"a number"))?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = self.0.text().ok_or_else(|| self.mismatch(&visitor))?;
        visitor.visit_str(text)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items: &[Node] = match &self.0.value {
            Value::List(items) => items,
            _ if self.0.is_null() => &[],
            _ => return Err(self.mismatch(&"a list")),
        };
        let mut unread = Items(items.iter().enumerate());
        let value = visitor.visit_seq(&mut unread)?;
        match unread.0.next() {
            Some((read, _)) => Err(de::Error::invalid_length(items.len(), &&*read.to_string())),
            None => Ok(value),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let entries = self.entries()?;
        refuse_repeated_keys(entries)?;
        visitor.visit_map(Entries(entries.iter().peekable()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name == LINE_AND_PARTS {
            let line = self.0.line;
            // A misspelt key goes to the part that can say what was meant.
            let is_own = |entry: &Entry| near_miss(entry.name(), fields.iter().copied()).is_some();
            let parts: (Vec<_>, _) = self.entries()?.iter().cloned().partition(is_own);
            let parts = [parts.0, parts.1].map(|it| Node { line, value: Value::Map(it.into()) });
            return visitor.visit_seq(LineAndNodes { line: Some(line), nodes: parts.iter() });
        }
        let Value::Map(entries) = &self.0.value else {
            return self.deserialize_map(visitor);
        };
        // Repeating a key that nobody reads does no harm.
        refuse_repeated_keys(entries.iter().filter(|entry| fields.contains(&entry.name())))?;
        visitor.visit_map(Entries(entries.iter().peekable()))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match &self.0.value {
            Value::Plain(text) | Value::Quoted(text) => {
                visitor.visit_enum(text.into_deserializer())
            }
            Value::Map(entries) if entries.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Entries(entries.iter().peekable())))
            }
            _ => Err(self.mismatch(&"a name, or a mapping with one key")),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name == LINE_AND_NODE {
            let nodes = iter::repeat(self.0);
            return visitor.visit_seq(LineAndNodes { line: Some(self.0.line), nodes });
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward!(deserialize_i64: deserialize_i8 deserialize_i16 deserialize_i32);
    forward!(deserialize_i64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(deserialize_f64: deserialize_f32);
    forward!(deserialize_str: deserialize_string deserialize_char deserialize_identifier);
    serde::forward_to_deserialize_any!(bytes byte_buf unit unit_struct tuple tuple_struct);
}

struct LineAndNodes<I> {
    line: Option<usize>,
    nodes: I,
}

impl<'de, 'a, I: Iterator<Item = &'a Node>> de::SeqAccess<'de> for LineAndNodes<I> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        match self.line.take() {
            Some(line) => seed.deserialize(line.into_deserializer()).map(Some),
            None => self.nodes.next().map(|node| seed.deserialize(Reader(node))).transpose(),
        }
    }
}

struct Items<'a>(iter::Enumerate<slice::Iter<'a, Node>>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some((index, item)) = self.0.next() else {
            return Ok(None);
        };
        let value = seed.deserialize(Reader(item));
        value
            .map(Some)
            .map_err(|error| error.within(item, &format!("[{index}]"), Step::Item(index)))
    }
}

struct Entries<'a>(iter::Peekable<slice::Iter<'a, Entry>>);

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(entry @ Entry { key, .. }) = self.0.peek().copied() else {
            return Ok(None);
        };
        // Indented with these, a key belongs to the wrong mapping, which may ignore it.
        if key.plain().is_some_and(|text| text.contains(NO_BREAK_SPACE)) {
            return Err(<Error as de::Error>::custom(NO_BREAK_HINT).at_key(entry));
        }
        seed.deserialize(Reader(key)).map(Some).map_err(|error| error.at_key(entry))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let entry = self.0.next().ok_or_else(|| de::Error::custom("a value has no key"))?;
        // Where text is wanted, `key: null` is as empty as `key:`, and not the word.
        let line = entry.value.line;
        let blank = entry.value.is_null().then(|| Node { line, value: Value::Plain("".into()) });
        let value = seed.deserialize(Reader(blank.as_ref().unwrap_or(&entry.value)));
        value.map_err(|error| {
            error.within(&entry.value, &format!(".{}", entry.name()), Step::of(entry))
        })
    }
}
