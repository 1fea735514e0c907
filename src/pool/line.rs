//! Keeps the line true to the base and to its members, and lists those who wait.

use jiff::{SignedDuration, Timestamp};

use super::journal::{Candidate, Happening, Link, Litter, Pool, Tip, Waiter};
use super::{Deciding, Member, refs};
use crate::domain::{Number, StoppedLanding};

/// How far back in time one of GitHub's reads is taken to go.
const LONGEST_LAG: SignedDuration = SignedDuration::from_mins(2);
/// A push's workflow runs cannot be cancelled before they have appeared.
const TIME_TO_APPEAR: SignedDuration = SignedDuration::from_mins(1);

impl Link {
    pub(super) fn of(member: &Member) -> Self {
        Self {
            number: member.number,
            head: member.head.clone(),
            method: member.method,
            jobs: member.entry.jobs.clone(),
            workflows: member.entry.workflows.clone(),
            tree: None,
        }
    }
}

impl Waiter {
    fn new(number: Number, arrived_at: Option<Timestamp>) -> Self {
        Self { number, arrived_at, clashes_behind: None, untestable: None, alone: None }
    }
}

impl Candidate {
    /// Gives up its ref, and whatever still runs on it.
    pub(super) fn retire(&mut self, litter: &mut Vec<Litter>) {
        let Some((reference, run)) = self.reference.take().zip(self.run.as_ref()) else { return };
        let commit = refs::is_branch(&reference).then(|| run.commit.clone());
        let wait = if commit.is_some() { TIME_TO_APPEAR } else { SignedDuration::ZERO };
        litter.push(Litter { reference, commit, due_at: run.started_at + wait });
    }
}

impl Pool {
    pub(super) fn abandon(&mut self, is_moot: impl Fn(&Candidate) -> bool) {
        for mut candidate in self.candidates.extract_if(.., |it| is_moot(it)) {
            candidate.retire(&mut self.litter);
        }
    }

    /// Sends those from `place` on back to wait. What does not rest on them is kept.
    pub(super) fn cut(&mut self, place: usize) {
        self.abandon(|candidate| candidate.length > place);
        let behind = self.line.drain(place..);
        self.waiting.extend(behind.map(|link| Waiter::new(link.number, None)));
    }

    /// Each of the members at `places` goes alone from now on.
    pub(super) fn give_up_on(&mut self, places: std::ops::Range<usize>, why: &str) {
        let first = self.waiting.len();
        self.cut(places.start);
        for waiter in self.waiting.iter_mut().skip(first).take(places.len()) {
            waiter.untestable = Some(why.to_owned());
        }
    }
}

impl<'a> Deciding<'a> {
    /// The base's tip, if it is news.
    pub(super) fn moved_tip(&mut self) -> Option<&'a Tip> {
        let (now, read) = (self.input.now, self.input.tip?);
        self.pool.former_tips.retain(|(_, replaced_at)| *replaced_at + LONGEST_LAG > now);
        if let Some((_, at)) = self.pool.former_tips.iter().find(|(tip, _)| *tip == read.commit) {
            // Unless it has been pushed back there, which time will show.
            self.waits_until(*at + LONGEST_LAG);
            return None;
        }
        Some(read).filter(|read| self.pool.tip.as_ref() != Some(read))
    }

    pub(super) fn adopt(&mut self, tip: &Tip) {
        let former = self.pool.tip.replace(tip.clone());
        self.pool.former_tips.extend(former.map(|tip| (tip.commit, self.input.now)));
    }

    pub(super) fn follow_base(&mut self) {
        if let Some(tip) = self.moved_tip() {
            self.cut_because(0, format!("Somebody else moved {}.", self.input.branch));
            self.adopt(tip);
        }
    }

    pub(super) fn follow_members(&mut self) {
        if let Some((place, why)) = self.first_to_leave() {
            self.cut_because(place, why);
        }
    }

    fn forget_culprits(&mut self) {
        let (members, closed) = (self.input.members, self.input.closed);
        self.pool.strikes.retain(|head, _| members.iter().any(|member| member.head == *head));
        self.pool.ejections.retain(|out| {
            let member = members.iter().find(|member| member.number == out.number);
            !closed.contains(&out.number)
                && member.is_none_or(|it| out.binds(&it.head, it.entry.retested_at))
        });
    }

    /// The first place in line whose member is no longer what was built, and what became of it.
    pub(super) fn first_to_leave(&self) -> Option<(usize, String)> {
        self.pool.line.iter().enumerate().find_map(|(place, link)| {
            let what = match self.member(link.number) {
                None => "is no longer ready to merge",
                Some(member) if member.head != link.head => "was pushed to",
                Some(member) if member.entry.alone.is_some() => "has to go alone",
                Some(member) if (Link { tree: link.tree.clone(), ..Link::of(member) }) != *link => {
                    "now has another merge method or other checks"
                }
                Some(_) => return None,
            };
            Some((place, format!("#{} {what}.", link.number)))
        })
    }

    /// Also ends a landing that this cuts into, and records why.
    pub(super) fn cut_because(&mut self, place: usize, reason: String) {
        let pool = &mut *self.pool;
        let left =
            pool.landing.as_ref().map(|it| pool.candidate(it.batch).map_or(0, |it| it.length));
        if let Some(left) = left.filter(|left| place == 0 || place < *left)
            && let Some(landing) = pool.landing.take()
        {
            let left = pool.line[..left].iter().map(|link| link.number).collect();
            let stop =
                StoppedLanding { batch: landing.batch, landed: landing.landed, left, reason };
            pool.record(self.input.now, Happening::Stopped(stop));
        }
        pool.cut(place);
    }

    pub(super) fn list_waiting(&mut self) {
        self.forget_culprits();
        let pool = &mut *self.pool;
        let is_in_line = |number| pool.line.iter().any(|link| link.number == number);
        let mut members: Vec<_> = self.input.members.iter().collect();
        members.retain(|member| {
            let is_out = pool.thrown_out().any(|number| number == member.number);
            !(is_in_line(member.number) || is_out || pool.has_landed(member.number))
        });
        // One that has failed before goes last, where it spoils nobody else's run.
        members.sort_by_key(|it| {
            let has_turn = pool.turn.as_ref().is_some_and(|turn| turn.number == it.number);
            (!has_turn, pool.strikes.contains_key(&it.head), it.tier, it.number)
        });
        let hindrance = pool.rules.as_ref().and_then(|rules| rules.hindrance.as_ref());
        let waiter = |member: &Member| {
            let known = pool.waiting.iter().find(|it| it.number == member.number).cloned();
            let mut waiter = known.unwrap_or(Waiter::new(member.number, Some(self.input.now)));
            waiter.clashes_behind.take_if(|ahead| !is_in_line(*ahead));
            waiter.alone =
                member.entry.alone.as_ref().or(hindrance).or(waiter.untestable.as_ref()).cloned();
            waiter
        };
        pool.waiting = members.into_iter().map(waiter).collect();
    }
}
