//! Whether a pull request may merge, and everything that stands in its way.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Login, PoolEntry, StatusState};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MergeMethod {
    #[default]
    Merge,
    Squash,
    Rebase,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MergeVerdict {
    /// A `tide` query covers the repository. Otherwise the verdict is advice, and nothing merges.
    pub governed: bool,
    /// Most telling first.
    pub blockers: Vec<Blocker>,
    pub place: Option<PoolPlace>,
    /// A lower tier merges first, and within a tier a lower number.
    pub tier: usize,
    pub method: MergeMethod,
    /// Its own part in the commit status, which it shares with any other on the same head.
    pub status: Option<(StatusState, String)>,
    /// Present while it is a member of a pool that makes batches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<Box<PoolEntry>>,
    /// Its base has moved since its running tests began, so it will have to be tested again.
    #[serde(default)]
    pub is_overtaken: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queued: Option<Queued>,
}

/// When it joined GitHub's merge queue, and whether at the front.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queued {
    pub at: Timestamp,
    pub jumped: bool,
}

/// Where a pull request that lacks no review stands in its base branch's pool. The order is the
/// order in which the pool attends to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PoolPlace {
    /// Merges when its turn comes.
    Ready = 0,
    Testing = 1,
    /// Passed on an older base, and is tested again when its turn comes.
    Stale = 2,
    /// Left to a person, or to GitHub's merge queue.
    HandedOver = 3,
    /// Waits for the word of a pool that makes batches.
    Batched = 4,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocker {
    pub kind: BlockerKind,
    /// The label, check, issue or branch in question.
    pub subject: String,
    /// A sentence of plain text. It may quote users' text.
    pub reason: String,
    /// Who or what can clear it, as a sentence of plain text.
    pub remedy: String,
    /// The comment that clears it.
    pub command: Option<String>,
    /// Those who are being waited for, where they are known by name.
    pub people: Vec<Login>,
}

/// In the order they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockerKind {
    Conflict,
    Method,
    /// By GitHub.
    Refused,
    /// The repository's own file cannot be read.
    Config,
    BlockerIssue,
    Draft,
    Branch,
    Author,
    Milestone,
    Hold,
    CheckFailed,
    Lgtm,
    Approval,
    MissingLabel,
    ForbiddenLabel,
    Review,
    /// The branch's rules want every conversation resolved.
    Conversation,
    /// They want the base's latest commits in the branch, and the bot does not put them there.
    OutOfDate,
    /// It rests on another pull request, or on the branch of one that has merged.
    Stack,
    Dependency,
    CheckUnreleased,
    CheckMissing,
    CheckPending,
    NoChecks,
    /// A presubmit has not passed on the base's present tip.
    StaleBase,
    /// Workflows ran without the base's latest commits.
    Behind,
}

impl BlockerKind {
    /// Waiting will not clear it, so the status shows an error.
    pub fn is_error(self) -> bool {
        self <= Self::BlockerIssue
    }
}

impl Blocker {
    pub fn new(kind: BlockerKind, subject: impl ToString, reason: String, remedy: &str) -> Self {
        let (subject, remedy) = (subject.to_string(), remedy.to_owned());
        Self { kind, subject, reason, remedy, command: None, people: Vec::new() }
    }

    pub fn cleared_by(self, command: impl Into<String>) -> Self {
        Self { command: Some(command.into()), ..self }
    }

    pub fn awaiting(self, people: impl IntoIterator<Item = Login>) -> Self {
        Self { people: people.into_iter().collect(), ..self }
    }
}
