use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Login, Sha};

/// One head on one base branch.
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
    /// Equal for two heads with the same content, in a stack or where the config asks to know that.
    pub content: Option<String>,
    /// When `content` was first read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measured_at: Option<Timestamp>,
    #[serde(default)]
    pub follows: Follows,
    /// The bot itself made this head, by bringing the one before it up to date.
    #[serde(default)]
    pub is_own_update: bool,
    /// Its own base, where it is a layer of a stack. `base_branch` is then the stack's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stacked_on: Option<String>,
    /// What the ledger has with a lower sequence was read before this revision was there.
    #[serde(default)]
    pub first_sequence: usize,
    /// Only a webhook or a force push tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pusher: Option<Login>,
}

/// Whether any other revision came and went between the one before and this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Follows {
    #[default]
    Directly,
    /// A webhook that is still on its way may tell.
    Unknown,
    AfterOthers,
}

impl Revision {
    /// The base that GitHub showed for it.
    pub fn own_base(&self) -> &str {
        self.stacked_on.as_deref().unwrap_or(&self.base_branch)
    }

    pub fn has_content_of(&self, other: &Self) -> bool {
        self.content.is_some() && self.content == other.content
    }

    /// Whether a push lies between the two, if only one that was undone.
    pub fn was_pushed_after(&self, earlier: &Self) -> bool {
        self.head != earlier.head || self.not_before > Some(earlier.pushed_by)
    }

    /// Whether something written at `at`, naming `commit` or none, surely came after this push.
    pub fn had_head_at(&self, at: Timestamp, commit: Option<&Sha>) -> bool {
        match commit {
            Some(commit) => *commit == self.head && self.not_before.is_none_or(|floor| at >= floor),
            None => at > self.pushed_by,
        }
    }

    pub fn had_base_at(&self, at: Timestamp) -> bool {
        self.retargeted_at.is_none_or(|moved| at > moved)
    }

    pub fn was_there_at(&self, at: Timestamp, commit: Option<&Sha>) -> bool {
        self.had_head_at(at, commit) && self.had_base_at(at)
    }
}
