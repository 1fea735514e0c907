//! Which candidates to test, and whom to blame. The figures in docs/performance.md rest on this.

use jiff::SignedDuration;

use super::journal::{Candidate, Happening, Link, Outcome};
use super::{Deciding, Member, refs};
use crate::domain::Ejection;

/// Pull requests often become ready together, as when one person reviews several.
const TIME_TO_GATHER: SignedDuration = SignedDuration::from_secs(20);
/// One failure is more often a flake than a culprit. This many are worth acting on.
const CONVINCING_FAILURES: usize = 2;
/// So many passes in a row make one long candidate a better bet than several shorter ones.
pub(super) const CALM_RUNS: usize = 8;

/// `count` lengths above `from`, evenly spaced, of which the last is `to`.
fn spread(from: usize, to: usize, count: usize) -> Vec<usize> {
    let mut lengths: Vec<_> =
        (1..=count).map(|nth| from + ((to - from) * nth).div_ceil(count)).collect();
    lengths.dedup();
    lengths
}

impl<'a> Deciding<'a> {
    fn lengths(&self, of: fn(&Candidate) -> bool) -> Vec<usize> {
        self.pool.candidates.iter().filter(|it| of(it)).map(|it| it.length).collect()
    }

    fn free_slots(&self) -> usize {
        self.input.config.parallel.saturating_sub(self.lengths(Candidate::is_running).len())
    }

    fn has_room(&self) -> bool {
        self.free_slots() > 0 && self.lengths(Candidate::has_failed).len() < CONVINCING_FAILURES
    }

    /// The most members in which one more round of candidates can find the culprit.
    fn searchable(&self) -> usize {
        self.input.config.parallel + 1
    }

    fn covered(&self) -> usize {
        self.lengths(|_| true).into_iter().max().unwrap_or(0)
    }

    fn plan(&mut self, length: usize) {
        self.pool.last_batch.0 += 1;
        let id = self.pool.last_batch;
        let reference = Some(refs::of_candidate(self.input.branch, id, self.input.config));
        self.pool.candidates.push(Candidate { id, length, reference, run: None, result: None });
    }

    /// Only the first in line can be blamed: all that it was tested on has passed, and merged.
    pub(super) fn blame(&mut self) {
        let pool = &mut *self.pool;
        let (Some(first), Some(tip)) = (pool.line.first(), &pool.tip) else { return };
        let mut ejection = None;
        for candidate in pool.candidates.iter_mut().filter(|it| it.length == 1) {
            if let (Some(Outcome::Failed { check, is_blamed }), Some(run)) =
                (&mut candidate.result, &candidate.run)
                && !std::mem::replace(is_blamed, true)
            {
                let failures = pool.strikes.entry(first.head.clone()).or_default();
                *failures += 1;
                ejection = (*failures > self.input.config.retries).then(|| Ejection {
                    number: first.number,
                    head: first.head.clone(),
                    at: self.input.read_at,
                    batch: candidate.id,
                    commit: run.commit.clone(),
                    tested_on: tip.commit.clone(),
                    check: check.clone(),
                    failures: *failures,
                });
            }
        }
        let failed = self.lengths(Candidate::has_failed);
        // The others need not wait for its retries, which it gets at the back of the line.
        let steps_back = failed.contains(&1)
            && failed.len() >= CONVINCING_FAILURES
            && self.pool.line.len() > 1
            && !self.lengths(Candidate::is_running).contains(&1);
        if let Some(culprit) = ejection {
            self.pool.strikes.remove(&culprit.head);
            self.pool.ejections.push(culprit.clone());
            self.pool.record(self.input.now, Happening::ThrownOut { culprit });
        } else if !steps_back {
            return;
        }
        self.pool.cut(0);
        self.list_waiting();
    }

    /// Splits the shortest failure. A longer candidate that is still running may yet forgive it.
    pub(super) fn search(&mut self) {
        let (failed, running) =
            (self.lengths(Candidate::has_failed), self.lengths(Candidate::is_running));
        let Some(&shortest) = failed.iter().min() else { return };
        if running.iter().any(|length| *length <= shortest)
            || !running.is_empty() && failed.len() < CONVINCING_FAILURES
        {
            return;
        }
        let mut lengths = spread(0, shortest, self.free_slots() + 1);
        lengths.retain(|length| *length < shortest || shortest == 1);
        lengths.into_iter().take(self.free_slots()).for_each(|length| self.plan(length));
    }

    /// Those that can join the line now, in order.
    fn joiners(&self) -> Vec<&'a Member> {
        let waiting = self.pool.waiting.iter().filter(|it| it.clashes_behind.is_none());
        let waiting = waiting.filter_map(|it| Some((it.alone.is_some(), self.member(it.number)?)));
        let (mut joiners, mut lowest_tier) = (Vec::new(), usize::MAX);
        for (goes_alone, member) in waiting {
            match goes_alone {
                // The line must run out, for it to get its turn.
                true if joiners.is_empty() => break,
                true => lowest_tier = lowest_tier.min(member.tier),
                false => joiners.extend((member.tier <= lowest_tier).then_some(member)),
            }
        }
        joiners.truncate(self.input.config.size_limit.saturating_sub(self.pool.line.len()));
        joiners
    }

    fn is_suspect(&self, member: &Member) -> bool {
        self.pool.strikes.contains_key(&member.head)
    }

    /// Whether it is time to lengthen the line.
    pub(super) fn wants_more(&mut self) -> bool {
        let joiners = self.joiners();
        if joiners.is_empty() || !self.has_room() || !self.is_built() {
            return false;
        }
        // Others join a candidate that is about to start in any case. A suspect follows it at once.
        let is_starting = self.covered() < self.pool.line.len();
        let are_suspects = joiners.iter().all(|it| self.is_suspect(it));
        if is_starting || are_suspects {
            return is_starting != are_suspects;
        }
        let waiting = self.pool.waiting.iter();
        let waiting = waiting.filter(|it| joiners.iter().any(|joiner| joiner.number == it.number));
        let gathered =
            waiting.map(|it| it.arrived_at).min().flatten().map(|at| at + TIME_TO_GATHER);
        // A steady stream fills only half of the slots, which saves runs and leaves room to search.
        let slots = self.input.config.parallel as i64;
        let is_busy = self.free_slots() < self.input.config.parallel;
        let spaced = (self.pool.admitted_at.zip(self.pool.run_time()))
            .filter(|_| is_busy && joiners.len() < self.searchable())
            // In whole seconds, since the store cuts a timer's fractions and would fire it early.
            .map(|(at, run)| at + SignedDuration::from_secs(run.as_secs() * 2 / slots));
        !gathered.max(spaced).is_some_and(|at| self.waits_until(at))
    }

    /// A suspect joins by itself, so that the candidate before its own is free of it.
    pub(super) fn admit(&mut self) {
        let mut joiners = self.joiners();
        let innocent = joiners.iter().take_while(|it| !self.is_suspect(it)).count();
        joiners.truncate(innocent.max(1));
        self.pool.waiting.retain(|it| joiners.iter().all(|joiner| joiner.number != it.number));
        self.pool.line.extend(joiners.into_iter().map(Link::of));
        self.pool.admitted_at = Some(self.input.now);
    }

    fn is_built(&self) -> bool {
        self.pool.line.iter().all(|link| link.tree.is_some())
    }

    /// Tests all of the line. Unless failures are rare, shorter candidates run beside that one.
    pub(super) fn cover(&mut self) {
        let (covered, length) = (self.covered(), self.pool.line.len());
        if covered == length || !self.has_room() || !self.is_built() {
            return;
        }
        let runs = &self.pool.recent_runs;
        let is_calm = runs.len() >= CALM_RUNS && runs.iter().all(Option::is_some);
        let wanted = if is_calm { 1 } else { (length - covered).div_ceil(self.searchable()) };
        for length in spread(covered, length, wanted.min(self.free_slots())) {
            self.plan(length);
        }
    }
}
