use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A check that failed and then passed on one commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored")]
pub struct Flake {
    pub name: String,
    /// When it passed. The first release kept only the name.
    pub at: Option<Timestamp>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    Name(String),
    Dated { name: String, at: Option<Timestamp> },
}

impl From<Stored> for Flake {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Name(name) => Self { name, at: None },
            Stored::Dated { name, at } => Self { name, at },
        }
    }
}
