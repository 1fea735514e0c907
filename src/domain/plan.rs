//! What the rules want done.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Action, Journal, Label, MergeMethod, PathCoverage, StatusOrder, ThreadState};

#[derive(Debug)]
pub struct Plan {
    pub journal: Journal,
    pub state: ThreadState,
    /// Empty unless it is an open pull request and approve is on.
    pub paths: Vec<PathCoverage>,
    /// Labels that follow from the journal: on or off. Never queued, always recomputed.
    pub derived_labels: BTreeMap<Label, bool>,
    /// Likewise, for those statuses that GitHub does not show as they should be.
    pub derived_statuses: Vec<StatusOrder>,
    /// Every one-off action still to do, those left from earlier runs included.
    pub outbox: Vec<Action>,
    /// Never queued either: it holds only for the snapshot that it was decided on.
    pub merge_step: Option<MergeStep>,
    /// The pull request needs a moment more of its turn in the pool.
    pub keeps_turn: bool,
    /// A blocker issue has changed, and with it every pull request's verdict.
    pub changes_verdicts: bool,
    /// When to decide again, even if nothing happens.
    pub wake_at: Option<Timestamp>,
    /// The keys of the evidence that GitHub's answer does not bear out yet. It is kept for a retry.
    pub unconfirmed_evidence: Vec<String>,
}

/// Each is about the snapshot's head, and no other.
#[derive(Clone, Debug)]
pub enum MergeStep {
    Merge { method: MergeMethod, title: Option<String>, body: Option<String> },
    Enqueue,
    Dequeue,
    UpdateBranch,
}
