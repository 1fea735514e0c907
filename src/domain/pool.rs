//! What a pull request and its merge pool tell each other, where the pool makes batches.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{MergeMethod, Number, RepoId, Sha, digest};

/// The pool of one base branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolKey {
    pub repo: RepoId,
    /// From the branch's name, since work is keyed by numbers.
    pub branch: i64,
}

impl PoolKey {
    pub fn new(repo: RepoId, branch: &str) -> Self {
        Self { repo, branch: i64::from_str_radix(&digest([branch])[..15], 16).unwrap_or_default() }
    }
}

/// Counts a pool's candidates from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BatchId(pub u32);

impl fmt::Display for BatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// From a pull request that lacks nothing but, perhaps, a test on the latest base.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PoolEntry {
    /// The presubmits that a batch with it must pass.
    pub jobs: BTreeSet<String>,
    /// The workflows that its head had to pass, where batches go on a test branch.
    pub workflows: BTreeSet<String>,
    /// The base on which it has passed all of those by itself.
    pub fresh_on: Option<Sha>,
    /// Why it cannot be in a batch, as a sentence of plain text.
    pub alone: Option<String>,
    /// It has been read again since this batch passed.
    pub reread_for: Option<BatchId>,
    pub retested_at: Option<Timestamp>,
    /// These two keys of the config as they were when it was judged.
    pub test_branch: bool,
    pub forks: bool,
}

/// From the pool to one pull request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PoolWord {
    pub standing: PoolStanding,
    pub ejection: Option<Ejection>,
    /// A batch that landed in part, and got no further than this pull request.
    pub stop: Option<StoppedLanding>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum PoolStanding {
    #[default]
    Waiting,
    /// It conflicts with something ahead of it.
    Clashing,
    /// It cannot be in a batch, for this reason, and others go first.
    WaitingAlone(String),
    /// It has the pool to itself, and goes as if there were no batches.
    Alone(Option<String>),
    Testing(BatchId),
    /// A batch with it has failed.
    Searching,
    Passed(BatchId),
    /// It is to merge now, provided that its head, its method and its base's tip are these,
    /// and that it needs no job but these.
    Landing {
        batch: BatchId,
        head: Sha,
        method: MergeMethod,
        onto: Sha,
        jobs: BTreeSet<String>,
    },
}

impl PoolStanding {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Waiting | Self::Clashing | Self::WaitingAlone(_) => "waiting",
            Self::Alone(_) => "alone",
            Self::Testing(_) => "testing",
            Self::Searching => "searching",
            Self::Passed(_) | Self::Landing { .. } => "landing",
        }
    }
}

/// Sentences of plain text, for the status and the dashboard.
impl fmt::Display for PoolStanding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting => f.write_str("It waits for the next batch."),
            Self::Clashing => {
                f.write_str("It conflicts with one ahead, and waits for the next batch.")
            }
            Self::WaitingAlone(why) | Self::Alone(Some(why)) => write!(f, "It goes alone. {why}"),
            Self::Alone(None) => f.write_str("It needs no batch."),
            Self::Testing(batch) => write!(f, "It is being tested in batch {batch}."),
            Self::Searching => {
                f.write_str("A batch with it failed, and the culprit is being sought.")
            }
            Self::Passed(batch) => write!(f, "It passed in batch {batch}, which is landing."),
            Self::Landing { batch, .. } => write!(f, "It is merging as part of batch {batch}."),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedCheck {
    pub name: String,
    pub url: Option<String>,
    pub timed_out: bool,
}

/// A pull request was thrown out of the pool as the culprit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ejection {
    pub number: Number,
    pub head: Sha,
    /// On GitHub's clock.
    pub at: Timestamp,
    /// The last batch that it failed, and that batch's commit.
    pub batch: BatchId,
    pub commit: Sha,
    /// The base's commit that holds everything else that was in that batch.
    pub tested_on: Sha,
    pub check: FailedCheck,
    pub failures: u32,
}

impl Ejection {
    /// Until a push or `/retest`.
    pub fn binds(&self, head: &Sha, retested_at: Option<Timestamp>) -> bool {
        self.head == *head && retested_at < Some(self.at)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoppedLanding {
    pub batch: BatchId,
    pub landed: Vec<Number>,
    pub left: Vec<Number>,
    /// A sentence of plain text.
    pub reason: String,
}
