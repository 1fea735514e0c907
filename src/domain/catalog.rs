use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Label;

/// What a command can name in a repository, as of its last sweep. No decision rests on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Catalog {
    pub labels: BTreeSet<Label>,
    /// The titles of those that are open.
    pub milestones: Vec<String>,
}

impl Label {
    /// It puts an issue or a pull request in the triage backlog.
    pub fn asks_for_triage(&self) -> bool {
        self.has_prefix("needs-")
    }
}
