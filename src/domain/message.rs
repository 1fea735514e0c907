//! Texts to post, before they are rendered.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Source;

/// A template under `templates/messages/`, and its variables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub template: String,
    pub variables: Map<String, Value>,
}

impl Message {
    pub fn new(template: &str) -> Self {
        Self { template: template.to_owned(), variables: Map::new() }
    }

    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.variables.insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }
}

/// Names one of our comments. It is posted in a hidden marker, so that after an unclear failure
/// we can look before we post again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CommentKey(String);

impl CommentKey {
    pub fn notifier() -> Self {
        Self("notifier".to_owned())
    }

    /// It stands until a run on the thread gets through.
    pub fn parked() -> Self {
        Self("parked".to_owned())
    }

    pub fn reply_to(source: Source) -> Self {
        Self(format!("reply-{source}"))
    }

    /// For a comment that answers nobody. `occasion` tells it from others on the topic.
    pub fn about(topic: &str, occasion: impl fmt::Display) -> Self {
        let key = format!("{topic}-{occasion}");
        Self(key.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"))
    }

    /// For a comment that is deleted once the journal no longer lists it.
    pub fn standing(topic: &str, edition: impl fmt::Display) -> Self {
        Self::about("notice", format!("{topic}-{edition}"))
    }

    pub fn is_standing(&self) -> bool {
        self.0.starts_with("notice-")
    }

    pub fn marker(&self) -> String {
        format!("<!-- bowsprit:{} -->", self.0)
    }

    /// The key on the last line. Trust it only in a comment that we wrote.
    pub fn marked_in(body: &str) -> Option<Self> {
        let marker = body.trim_end().lines().next_back()?;
        Some(Self(marker.strip_prefix("<!-- bowsprit:")?.strip_suffix(" -->")?.to_owned()))
    }
}
