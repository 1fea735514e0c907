//! A base branch's merge pool, where it makes batches: its journal and its decision. No I/O.
//!
//! The pool lines its members up, and knows the tree that the base would have after each. A
//! candidate is the front of that line, as one commit. The pool never merges: it tells a member's
//! own thread to, which judges itself once more first.

mod journal;
mod landing;
mod line;
mod outlook;
mod policy;
mod refs;
mod results;
mod steps;
#[cfg(test)]
mod tests;
mod workflows;

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

pub use self::journal::{Pool, Rules, Tip};
pub use self::refs::{Rulesets, hindrance, is_branch, scratch_branch, test_branch};
pub use self::steps::{Merged, Recipe, Step};
pub use self::workflows::awaited_workflows;
use crate::config::{Batch, ContextPolicy, Presubmit};
use crate::domain::{Checks, MergeMethod, Number, PoolEntry, Sha};

/// In case a result's webhook is lost. It also bounds how late a timeout is noticed.
const POLL: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Debug)]
pub struct Member {
    pub number: Number,
    pub head: Sha,
    pub method: MergeMethod,
    pub tier: usize,
    pub entry: PoolEntry,
}

pub struct Input<'a> {
    pub branch: &'a str,
    pub config: &'a Batch,
    /// Those of this branch.
    pub presubmits: &'a [&'a Presubmit],
    pub contexts: &'a ContextPolicy,
    pub members: &'a [Member],
    /// Those of [`Pool::thrown_out`] that are no longer open.
    pub closed: &'a [Number],
    /// [`Pool::turn_holder`], if it has merged. Its own thread may not know that yet.
    pub merged: Option<Number>,
    /// GitHub has taken on that one's merge, and has yet to carry it out.
    pub is_merge_pending: bool,
    /// Absent if the branch is gone.
    pub tip: Option<&'a Tip>,
    /// For [`Pool::watched_commits`].
    pub checks: &'a BTreeMap<Sha, Checks>,
    /// GitHub's clock when it told of the merge, the tip and the checks.
    pub read_at: Timestamp,
    pub now: Timestamp,
}

pub enum Next {
    /// Save the journal, take the step, record its outcome, and decide again.
    Take(Step),
    /// Until then, or until something happens.
    Rest(Option<Timestamp>),
}

/// Brings the journal up to date with `input`, and says what to do.
pub fn decide(pool: &mut Pool, input: &Input) -> Next {
    let mut deciding = Deciding { pool, input, wake_at: None };
    deciding.take_results();
    if deciding.follow_turn() {
        deciding.follow_base();
        deciding.follow_members();
        deciding.land();
    }
    deciding.list_waiting();
    if deciding.pool.turn.is_none() && deciding.pool.landing.is_none() {
        deciding.blame();
        deciding.search();
        let rules = deciding.pool.rules.as_ref();
        let are_old = rules.is_none_or(|rules| rules.are_old(input.now));
        let may_be_lifted = rules.is_some_and(|it| it.hindrance.is_some());
        if are_old && may_be_lifted && !input.members.is_empty() {
            return Next::Take(Step::ReadRules);
        }
        if !deciding.send_one_alone() && deciding.wants_more() {
            if are_old {
                return Next::Take(Step::ReadRules);
            }
            deciding.admit();
        }
        deciding.cover();
    }
    if !deciding.pool.line.is_empty() || deciding.pool.turn.is_some() {
        deciding.wake_in(POLL);
    }
    deciding.next_step().map_or(Next::Rest(deciding.wake_at), Next::Take)
}

struct Deciding<'a> {
    pool: &'a mut Pool,
    input: &'a Input<'a>,
    wake_at: Option<Timestamp>,
}

impl<'a> Deciding<'a> {
    fn member(&self, number: Number) -> Option<&'a Member> {
        self.input.members.iter().find(|member| member.number == number)
    }

    fn wake_in(&mut self, time: SignedDuration) {
        self.waits_until(self.input.now + time);
    }

    /// Whether that is still to come. If so, the pool decides again then.
    fn waits_until(&mut self, at: Timestamp) -> bool {
        if at > self.input.now {
            self.wake_at = Some(self.wake_at.map_or(at, |earlier| earlier.min(at)));
        }
        at > self.input.now
    }
}
