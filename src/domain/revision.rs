use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Sha;

/// One head on one base branch: what an lgtm belongs to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision {
    pub head: Sha,
    pub base_branch: String,
    /// The head was there by this time, on GitHub's clock.
    pub pushed_by: Timestamp,
    /// `pushed_by` is the time of the push, not just of our first sight of it.
    pub timed: bool,
    /// The head was not there before this time.
    pub not_before: Option<Timestamp>,
    pub retargeted_at: Option<Timestamp>,
    /// Equal for two heads with the same content, where the config asks to know that.
    pub content: Option<String>,
    /// Why the lgtm of the revision before still holds, if it does.
    pub keeps_lgtm: Option<String>,
}

impl Revision {
    pub fn has_content_of(&self, other: &Self) -> bool {
        self.content.is_some() && self.content == other.content
    }

    /// Whether something written at `at`, naming `commit` or none, is surely about this revision.
    pub fn was_seen_by(&self, at: Timestamp, commit: Option<&Sha>) -> bool {
        let on_this_head = match commit {
            Some(commit) => *commit == self.head && self.not_before.is_none_or(|floor| at >= floor),
            None => at > self.pushed_by,
        };
        on_this_head && self.retargeted_at.is_none_or(|moved| at > moved)
    }
}
