//! Lets members merge, one at a time, and holds the base to the trees that were tested.

use jiff::SignedDuration;

use super::Deciding;
use super::journal::{Happening, Landing, Outcome, Tip, Turn};
use crate::domain::Number;

/// For a merge that was under way, and for GitHub's reads, to show how a turn has ended.
const TIME_TO_SETTLE: SignedDuration = SignedDuration::from_mins(1);
const LOOK_AGAIN: SignedDuration = SignedDuration::from_secs(5);

impl Deciding<'_> {
    /// Whether no member can be merging, so that the base's tip can be relied on.
    pub(super) fn follow_turn(&mut self) -> bool {
        let Some(Turn { number, ended_at }) = self.pool.turn.clone() else { return true };
        let moved = self.moved_tip();
        let has_merged = self.input.merged == Some(number);
        let in_batch = self.pool.landing.as_ref().and_then(|it| self.pool.candidate(it.batch));
        let is_spoilt = (in_batch.zip(self.first_to_leave()))
            .is_some_and(|(batch, (place, _))| place < batch.length);
        let is_over = has_merged || moved.is_some() || is_spoilt || self.member(number).is_none();
        let Some(ended_at) = ended_at.or(is_over.then_some(self.input.now)) else { return false };
        // A pending merge cannot be taken back, so the time to settle has not begun.
        let ended_at = if self.input.is_merge_pending { self.input.now } else { ended_at };

        if !(has_merged && moved.is_some()) && self.waits_until(ended_at + TIME_TO_SETTLE) {
            self.pool.turn = Some(Turn { number, ended_at: Some(ended_at) });
            self.wake_in(LOOK_AGAIN);
            return false;
        }
        self.pool.turn = None;
        if has_merged {
            self.count_merge(number, moved);
        }
        true
    }

    fn count_merge(&mut self, number: Number, moved: Option<&Tip>) {
        moved.inspect(|tip| self.adopt(tip));
        let (pool, now) = (&mut *self.pool, self.input.now);
        let Some(landing) = &mut pool.landing else {
            return pool.record(now, Happening::Landed { batch: None, landed: vec![number] });
        };
        landing.landed.push(number);
        let (batch, expected) = (landing.batch, pool.line.remove(0).tree);
        pool.candidates.iter_mut().for_each(|candidate| candidate.length -= 1);
        pool.abandon(|candidate| candidate.length == 0);
        if pool.tip.as_ref().map(|tip| &tip.tree) != expected.as_ref() {
            let branch = self.input.branch;
            let why = format!("After #{number} had merged, {branch} was not what had been tested.");
            self.cut_because(0, why);
        } else if pool.candidate(batch).is_none()
            && let Some(Landing { landed, .. }) = pool.landing.take()
        {
            pool.record(now, Happening::Landed { batch: Some(batch), landed });
        }
    }

    /// Lands the longest candidate that has passed, once each of its members has been read again.
    pub(super) fn land(&mut self) {
        let passed = self.pool.candidates.iter().filter(|it| it.result == Some(Outcome::Passed));
        let under_way = self.pool.landing.as_ref().and_then(|it| self.pool.candidate(it.batch));
        let Some(chosen) = under_way.or(passed.max_by_key(|it| it.length)) else { return };
        let (batch, length) = (chosen.id, chosen.length);
        // A shorter pass is kept, for in case one of the later members turns out to have left.
        self.pool.abandon(|it| it.length <= length && it.result != Some(Outcome::Passed));
        self.pool.landing.get_or_insert(Landing { batch, landed: Vec::new() });
        // The first is read again in its own turn.
        let is_reread =
            |number| self.member(number).is_some_and(|it| it.entry.reread_for == Some(batch));
        if self.pool.line[1..length].iter().all(|link| is_reread(link.number)) {
            self.pool.turn = Some(Turn { number: self.pool.line[0].number, ended_at: None });
        }
    }

    /// Gives an idle pool to its best member, if that one needs no batch or can be in none.
    pub(super) fn send_one_alone(&mut self) -> bool {
        let best = self.pool.waiting.first().filter(|_| self.pool.line.is_empty());
        let Some((waiter, member)) = best.and_then(|it| Some((it, self.member(it.number)?))) else {
            return false;
        };
        let entry = &member.entry;
        let is_fresh = entry.fresh_on.as_ref() == self.pool.tip.as_ref().map(|tip| &tip.commit);
        let goes = waiter.alone.is_some()
            || is_fresh
            || entry.jobs.is_empty() && entry.workflows.is_empty();
        self.pool.turn = goes.then_some(Turn { number: member.number, ended_at: None });
        goes
    }
}
