//! Everything that one decision is told.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::config::RepoConfig;
use crate::domain::{
    Action, ChangedFile, Facts, Journal, Login, Number, PoolPlace, PoolWord, ReceivedEvidence, Sha,
    Snapshot, StatusState,
};
use crate::owners::Owners;

pub struct Changes {
    pub files: Arc<Vec<ChangedFile>>,
    pub merge_base: Sha,
    /// As of the base branch's tip. Empty unless an enabled plugin reads them.
    pub owners: Owners,
    /// By path, equal for equal changes. Absent unless an enabled plugin reads them.
    pub contents: Option<Arc<BTreeMap<String, String>>>,
}

/// Another open pull request with the same head, as last decided.
pub struct Sibling {
    pub number: Number,
    pub status: (StatusState, String),
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub snapshot: &'a Snapshot,
    /// It shows every change that the engine knows of by a webhook or a merge.
    pub is_current: bool,
    pub journal: &'a Journal,
    pub evidence: &'a [ReceivedEvidence],
    /// Left from earlier runs. Each may or may not have reached GitHub.
    pub outbox: &'a [Action],
    /// Present for an open pull request, if an enabled plugin reads it.
    pub changes: Option<&'a Changes>,
    pub facts: &'a Facts,
    pub config: &'a RepoConfig,
    pub app_slug: &'a str,
    pub previous_bots: &'a [Login],
    pub siblings: &'a [Sibling],
    /// The place for which the pool has given this pull request its turn. While it has the turn,
    /// the bot merges nothing else into its base.
    pub turn_for: Option<PoolPlace>,
    /// From a pool that makes batches.
    pub pool: &'a PoolWord,
    /// Where people reach the dashboard.
    pub public_url: Option<&'a str>,
    /// One-off commands older than this never run.
    pub live_from: Timestamp,
    pub now: Timestamp,
}
