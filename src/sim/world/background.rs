//! Merges that GitHub has accepted, and carries out a moment later.

use jiff::Timestamp;

use super::Oid;
use crate::sim::activity::Landing;

pub struct BackgroundMerge {
    pub uuid: String,
    pub project: usize,
    pub number: u64,
    pub head: Oid,
    pub landing: Landing,
    /// It is for the merge queue.
    pub enqueues: bool,
    pub due_at: Timestamp,
    pub progress: Progress,
}

#[derive(Clone, PartialEq)]
pub enum Progress {
    Pending,
    Merged(Oid),
    Enqueued,
    Failed(String),
}
