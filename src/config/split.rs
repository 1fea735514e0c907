//! Mappings that say both where they apply and what they set.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::section::field_names;
use crate::yaml::{Located, read_apart};

/// One mapping as two types: `own` takes the keys that are its fields, and `rest` the others.
/// Unlike serde's `flatten`, this keeps the lines of errors and refuses unknown keys.
#[derive(Clone, Debug, Default)]
pub struct Split<A, B> {
    pub own: A,
    pub rest: B,
    pub line: usize,
}

impl<'de, A: DeserializeOwned, B: Deserialize<'de>> Deserialize<'de> for Split<A, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Located { line, value: (own, rest) } = read_apart(deserializer, field_names::<A>())?;
        Ok(Self { own, rest, line })
    }
}

/// One value for everything, or a mapping that tells cases apart.
#[derive(Clone, Debug)]
pub enum OneOr<T, M> {
    One(T),
    Each(M),
}

impl<'de, T: Deserialize<'de>, M: Deserialize<'de>> Deserialize<'de> for OneOr<T, M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either(PhantomData))
    }
}

struct Either<T, M>(PhantomData<(T, M)>);

impl<'de, T: Deserialize<'de>, M: Deserialize<'de>> Visitor<'de> for Either<T, M> {
    type Value = OneOr<T, M>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name or a mapping")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        T::deserialize(text.into_deserializer()).map(OneOr::One)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(OneOr::One)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
        T::deserialize(number.into_deserializer()).map(OneOr::One)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        M::deserialize(MapAccessDeserializer::new(map)).map(OneOr::Each)
    }
}
