//! Scalars that are checked as they are read.

use std::cmp::Ordering;
use std::num::NonZeroUsize;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;
use regex::Regex;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// Keeps every deadline far inside what a timestamp can hold.
const MAX_DURATION: Duration = Duration::from_hours(24 * 365);

/// A regular expression in Go's syntax. It matches anywhere in a text unless it is anchored.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Arc<(String, Regex)>);

impl Pattern {
    /// As written in the config.
    pub fn as_str(&self) -> &str {
        &self.0.0
    }

    pub(super) fn built_in(text: &str) -> Self {
        text.to_owned().try_into().expect("a built-in pattern compiles")
    }

    /// One anchor shows that the author knew it for a pattern: `^release-` is meant as a prefix.
    pub(super) fn is_unanchored(&self) -> bool {
        let text = self.as_str();
        text != ".*" && !text.contains(['^', '$']) && !text.contains(r"\A")
    }

    pub(super) fn any_matches(patterns: &[Self], text: &str) -> bool {
        patterns.iter().any(|pattern| pattern.is_match(text))
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.is_empty() {
            return Err("an empty pattern matches everything; write `.*` if that is meant".into());
        }
        let regex = crate::owners::compile_regex(&text)?;
        Ok(Self(Arc::new((text, regex))))
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Pattern {}

impl PartialOrd for Pattern {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Pattern {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.0.1
    }
}

/// Go cannot tell an empty string from a missing one, so Prow takes `""` as not set.
pub fn unless_empty<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: TryFrom<String, Error: std::fmt::Display>,
{
    let text = Option::<String>::deserialize(deserializer)?.filter(|text| !text.is_empty());
    text.map(T::try_from).transpose().map_err(D::Error::custom)
}

/// Such as `90s`, `1.5h` or `3h0m0s`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct GoDuration(pub Duration);

impl TryFrom<String> for GoDuration {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let signed = if text == "0" { Some(SignedDuration::ZERO) } else { text.parse().ok() };
        match signed.and_then(|signed| Duration::try_from(signed).ok()) {
            Some(duration) if duration <= MAX_DURATION => Ok(Self(duration)),
            Some(_) => Err(format!("{text:?} is longer than a year")),
            None => Err(format!("{text:?} is not a duration such as `30s`, `45m` or `1h30m`")),
        }
    }
}

/// The message does not quote the address, which may hold a password.
pub fn check_http_url(key: &str, text: &str) -> Result<(), String> {
    match url::Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(()),
        Ok(_) => Err(format!("`{key}` must start with http:// or https://")),
        Err(error) => Err(format!("`{key}` is not a URL: {error}")),
    }
}

pub fn positive<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    unless_zero(deserializer)?.ok_or_else(|| D::Error::custom("must be at least 1"))
}

pub fn unless_zero<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    Ok(NonZeroUsize::new(usize::deserialize(deserializer)?).map(NonZeroUsize::get))
}

/// An address that is shown to people, and never called.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Link(pub String);

impl TryFrom<String> for Link {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        check_http_url("target_url", &text).map(|()| Self(text))
    }
}

/// A part whose mistakes stop only what needs it, and not the whole config.
#[derive(Clone, Debug)]
pub struct Lenient<T>(pub Result<T, String>);

impl<T: Default> Default for Lenient<T> {
    fn default() -> Self {
        Self(Ok(T::default()))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(T::deserialize(deserializer).map_err(|error| format!("{error:#}"))))
    }
}
