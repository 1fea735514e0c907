//! Mappings of which Bowsprit reads only a part. The other keys are kept, to be reported.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::yaml::{Located, Problem, near_miss, read_twice};

/// A struct whose fields are the keys that are acted on.
pub trait Section: DeserializeOwned {
    /// Prow's other keys here, separated by spaces.
    const UNREAD: &'static str;
    /// Whether a key that resembles no known one is reported rather than refused.
    const IS_OPEN: bool = false;
}

#[derive(Clone, Debug, Default)]
pub struct Partial<T> {
    pub read: T,
    pub line: usize,
    pub keys: Vec<Located<String>>,
}

impl<T: Section> Partial<T> {
    pub fn unread(&self) -> impl Iterator<Item = &Located<String>> {
        let fields = field_names::<T>();
        self.keys.iter().filter(move |key| !fields.contains(&key.value.as_str()))
    }

    /// Refuses what is in fact the file `name`, whose sections are `Other`: every rule would be off.
    pub fn check_is_not<Other: Section>(&self, name: &str) -> Result<(), Problem> {
        let theirs = field_names::<Other>();
        let sets_nothing = self.unread().count() == self.keys.len();
        match self.keys.iter().find(|key| sets_nothing && theirs.contains(&key.value.as_str())) {
            Some(Located { line, value }) => Err(Problem::at(
                *line,
                format!("`{value}` belongs in {name}; are --plugin-config and --config swapped?"),
            )),
            None => Ok(()),
        }
    }
}

impl<'de, T: Section> Deserialize<'de> for Partial<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Located { line, value: (keys, read) } = read_twice::<_, Keys<T>, T>(deserializer)?;
        Ok(Self { read, line, keys: keys.0 })
    }
}

struct Keys<T>(Vec<Located<String>>, PhantomData<T>);

impl<'de, T: Section> Deserialize<'de> for Keys<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("", field_names::<T>(), Self(Vec::new(), PhantomData))
    }
}

impl<'de, T: Section> Visitor<'de> for Keys<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key_seed(CheckedKey(check_spelling::<T>))? {
            map.next_value::<IgnoredAny>()?;
            self.0.push(key);
        }
        Ok(self)
    }
}

fn check_spelling<T: Section>(key: String) -> Result<String, String> {
    let fields = field_names::<T>();
    let known = || fields.iter().copied().chain(T::UNREAD.split(' '));
    if known().any(|name| name == key) {
        return Ok(key);
    }
    match near_miss(&key, known()) {
        Some(meant) => Err(format!("unknown key `{key}`; did you mean `{meant}`?")),
        None if T::IS_OPEN => Ok(key),
        None => Err(format!("unknown key `{key}`; the keys read here are {}", fields.join(", "))),
    }
}

/// Checks a key while it is being read, which gives an error the key's own line.
pub struct CheckedKey<F>(pub F);

impl<'de, K, F: FnOnce(String) -> Result<K, String>> DeserializeSeed<'de> for CheckedKey<F> {
    type Value = Located<K>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Located<K>, D::Error> {
        let Located { line, value } = Located::deserialize(deserializer)?;
        Ok(Located { line, value: self.0(value).map_err(de::Error::custom)? })
    }
}

/// Asks serde, so that no second list of fields can fall out of step with the struct.
pub fn field_names<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut names: &[&str] = &[];
    // The probe has no value to give, so this always fails.
    let _ = T::deserialize(FieldProbe(&mut names));
    names
}

struct FieldProbe<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for FieldProbe<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom(""))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
