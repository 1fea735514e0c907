//! Values that remember their line, for what is reported after reading.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Asked for a newtype of this name, the reader gives a node's line and then the node, repeatedly.
pub(super) const LINE_AND_NODE: &str = "$line_and_node";
/// Asked for a struct of this name, the reader gives a mapping's line, then the entries whose keys
/// resemble the struct's fields, then the other entries.
pub(super) const LINE_AND_PARTS: &str = "$line_and_parts";

#[derive(Clone, Debug, Default)]
pub struct Located<T> {
    pub line: usize,
    pub value: T,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Located { line, value: (value, IgnoredAny) } = read_twice(deserializer)?;
        Ok(Self { line, value })
    }
}

/// Reads one node as two types.
pub fn read_twice<'de, D, A, B>(deserializer: D) -> Result<Located<(A, B)>, D::Error>
where
    D: Deserializer<'de>,
    A: Deserialize<'de>,
    B: Deserialize<'de>,
{
    deserializer.deserialize_newtype_struct(LINE_AND_NODE, Twice(PhantomData))
}

/// Reads the entries of a mapping that have these keys as one type, and the rest as another.
pub fn read_apart<'de, D, A, B>(
    deserializer: D,
    keys: &'static [&'static str],
) -> Result<Located<(A, B)>, D::Error>
where
    D: Deserializer<'de>,
    A: Deserialize<'de>,
    B: Deserialize<'de>,
{
    deserializer.deserialize_struct(LINE_AND_PARTS, keys, Twice(PhantomData))
}

struct Twice<A, B>(PhantomData<(A, B)>);

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>> Visitor<'de> for Twice<A, B> {
    type Value = Located<(A, B)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a node from the YAML reader")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut parts: S) -> Result<Self::Value, S::Error> {
        match (parts.next_element()?, parts.next_element()?, parts.next_element()?) {
            (Some(line), Some(first), Some(second)) => Ok(Located { line, value: (first, second) }),
            _ => Err(S::Error::invalid_length(0, &self)),
        }
    }
}
