//! The parts of the journal that single plugins keep.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Addressee, CommentId, CommentKey, Position, RunId, Sha};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CiRecord {
    /// The latest start of each presubmit on this head.
    pub jobs: Vec<JobRun>,
    /// How many starts there have been on the thread, which gives each its id.
    pub starts: u32,
    /// How many of them came before trust was last taken back.
    pub called_off: u32,
    /// The attempts on this head that we have released.
    pub released: Vec<(RunId, u32)>,
    /// Every context seen on this head. One that vanishes is being run again.
    pub seen: BTreeSet<String>,
    /// The failures in the failed-tests comment, and how often it has been posted anew.
    pub reported: BTreeSet<(String, Timestamp)>,
    pub reports: u32,
    /// Replies that only list the jobs.
    pub help_replies: Vec<CommentKey>,
    /// What the author has been told of batches.
    pub told: BTreeSet<CommentKey>,
    /// What `tide.retest` has run again on this head, oldest first.
    pub reruns: Vec<Rerun>,
    pub deferred_retests: Vec<DeferredRetest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rerun {
    /// Of a presubmit or a workflow.
    pub name: String,
    /// Of the failure.
    pub url: Option<String>,
}

/// A command to rerun a failed job, which GitHub takes only once the job's workflow has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeferredRetest {
    pub run: RunId,
    pub attempt: u32,
    pub position: Position,
    pub asker: Option<Addressee>,
    /// They are trusted, and asked with this head in sight.
    pub vouches_for_head: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobRun {
    pub name: String,
    /// What the present result is taken to be about, if it names no base.
    pub base: Sha,
    /// The base of each start whose result is still to come, oldest first.
    pub owed: Vec<Sha>,
    /// The time of the last result that was matched with a start.
    pub matched: Option<Timestamp>,
    /// The next result to show is our own copy of one that has been matched.
    pub copied: bool,
    pub started_at: Timestamp,
    /// The time of the result that stood when it started.
    pub supersedes: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MergeRecord {
    pub refusal: Option<MergeRefusal>,
    /// Refusals in a row on this head.
    pub refusals: u32,
    /// How often a merge has waited because GitHub said that a branch had just moved.
    pub branch_waits: usize,
    /// A merge got no clear answer, and the thread has not been read since.
    pub is_unclear: bool,
    /// A merge that GitHub has taken on, and whose outcome we have yet to hear.
    pub in_background: Option<Box<BackgroundMerge>>,
    /// The head that we put in GitHub's merge queue.
    pub enqueued: Option<Sha>,
    /// How often we took this head out of the queue only because a check had started.
    pub requeues: u32,
    /// The head that we asked GitHub to bring up to date, and when.
    pub updating: Option<(Sha, Timestamp)>,
    /// The commits that those updates made.
    pub own_merges: Vec<Sha>,
    /// GitHub's last word on this head.
    pub conflicts: Option<bool>,
    /// Reads in a row in which GitHub had not worked out whether there is a conflict.
    pub unknown_reads: u32,
    /// GitHub's last word on whether this head must be brought up to date.
    pub must_catch_up: bool,
    /// Its last word on whether the branch's rules block the merge.
    pub is_blocked: bool,
    /// The last `/retest` that put it back in a pool that had thrown it out.
    pub retested_at: Option<Timestamp>,
    /// For an issue: its title, while it blocks merging.
    pub blocks_as: Option<String>,
}

impl MergeRecord {
    pub fn may_be_under_way(&self) -> bool {
        self.is_unclear || self.in_background.is_some()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BackgroundMerge {
    /// GitHub's name for the request.
    pub uuid: String,
    pub head: Sha,
    /// The base's tip at the time.
    pub onto: Sha,
    pub at: Timestamp,
}

impl BackgroundMerge {
    /// After half an hour, it is taken to have failed.
    pub fn is_awaited(&self, now: Timestamp) -> bool {
        now < self.at + SignedDuration::from_mins(30)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MergeRefusal {
    pub reason: String,
    pub at: Timestamp,
    /// Whether time alone earns another try. Something new on the thread always does.
    pub expires: bool,
}

/// The previous bot's notifier. It stands until there is something new to say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OldNotifier {
    pub id: CommentId,
    pub approved: bool,
    pub outdated: bool,
}

/// Since when a changed path has been as it is. Both are indexes into the revisions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PathRecord {
    pub added_in: usize,
    pub changed_in: usize,
    pub content: Option<String>,
}
