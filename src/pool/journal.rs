//! All that a pool remembers. It is stored as JSON, so a new field needs a default.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::domain::{
    BatchId, Ejection, FailedCheck, MergeMethod, Number, PoolStanding, PoolWord, Sha,
    StoppedLanding,
};

const HISTORY_LENGTH: usize = 50;
const RULES_LIFETIME: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pool {
    /// What the line is built on.
    pub(super) tip: Option<Tip>,
    /// Each with when it was replaced. A read that shows one of them has gone back in time.
    pub(super) former_tips: Vec<(Sha, Timestamp)>,
    pub(super) line: Vec<Link>,
    pub(super) candidates: Vec<Candidate>,
    /// The members that are not in line, best first.
    pub(super) waiting: Vec<Waiter>,
    pub(super) landing: Option<Landing>,
    pub(super) turn: Option<Turn>,
    /// How often each head has failed on top of nothing but what had passed.
    pub(super) strikes: BTreeMap<Sha, u32>,
    pub(super) ejections: Vec<Ejection>,
    /// Refs to delete. Each ref is in the journal before it is on GitHub, so a crash leaves none.
    pub(super) litter: Vec<Litter>,
    pub(super) rules: Option<Rules>,
    pub(super) last_batch: BatchId,
    pub(super) admitted_at: Option<Timestamp>,
    /// How long each of the last few candidates took to pass. Nothing for one that failed.
    pub(super) recent_runs: Vec<Option<SignedDuration>>,
    /// Oldest first.
    pub(super) history: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tip {
    pub commit: Sha,
    pub tree: Sha,
}

/// A member in line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub number: Number,
    pub head: Sha,
    pub method: MergeMethod,
    pub jobs: BTreeSet<String>,
    pub workflows: BTreeSet<String>,
    /// The base's tree once this member and those ahead have merged. Absent until it is built.
    pub tree: Option<Sha>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub id: BatchId,
    /// It holds this many from the front of the line.
    pub length: usize,
    /// Until it has its result.
    pub reference: Option<String>,
    /// Absent until it has a commit.
    pub run: Option<Run>,
    pub result: Option<Outcome>,
}

/// A commit is tested once. Another try gets another commit, so results cannot be mixed up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub commit: Sha,
    pub base: Sha,
    pub started_at: Timestamp,
    /// Its ref points to it.
    pub is_published: bool,
    /// Whether each presubmit has been started.
    pub jobs: BTreeMap<String, bool>,
    /// By name, which two may share.
    pub workflows: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed { check: FailedCheck, is_blamed: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiter {
    pub number: Number,
    /// Absent if it has been in line before.
    pub arrived_at: Option<Timestamp>,
    /// It conflicted with the line up to this member.
    pub clashes_behind: Option<Number>,
    /// Why a batch with it could not be built or tested.
    pub untestable: Option<String>,
    /// Why it goes alone: that, or what it or the branch's rules say.
    pub alone: Option<String>,
}

/// A candidate that has passed, on its way into the base.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Landing {
    pub batch: BatchId,
    pub landed: Vec<Number>,
}

/// One member's leave to merge: the first in line during a landing, or else one that goes alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub number: Number,
    /// From then on the leave is withdrawn, and the pool waits to learn whether it was used.
    pub ended_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Litter {
    pub reference: String,
    /// Whose workflow runs may still be going.
    pub commit: Option<Sha>,
    pub due_at: Timestamp,
}

/// What GitHub's rules mean for the pool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// Why there can be no batches, as a sentence of plain text.
    pub hindrance: Option<String>,
    pub required_checks: BTreeSet<String>,
    pub read_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub at: Timestamp,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Happening {
    /// Without a batch, it went alone.
    Landed {
        batch: Option<BatchId>,
        landed: Vec<Number>,
    },
    Stopped(StoppedLanding),
    ThrownOut {
        culprit: Ejection,
    },
}

impl Rules {
    pub(super) fn are_old(&self, now: Timestamp) -> bool {
        self.read_at + RULES_LIFETIME < now
    }
}

impl Candidate {
    pub(super) fn is_running(&self) -> bool {
        self.result.is_none()
    }

    pub(super) fn has_failed(&self) -> bool {
        matches!(self.result, Some(Outcome::Failed { .. }))
    }
}

impl Pool {
    /// With no members either, there is nothing to decide.
    pub fn is_at_rest(&self) -> bool {
        self.placed().next().is_none() && self.turn.is_none() && self.litter.is_empty()
    }

    /// The commits whose results are awaited.
    pub fn watched_commits(&self) -> Vec<&Sha> {
        let running = self.candidates.iter().filter(|it| it.is_running());
        running.filter_map(|it| Some(&it.run.as_ref()?.commit)).collect()
    }

    pub fn thrown_out(&self) -> impl Iterator<Item = Number> {
        self.ejections.iter().map(|it| it.number)
    }

    pub fn turn_holder(&self) -> Option<Number> {
        self.turn.as_ref().map(|it| it.number)
    }

    pub(super) fn has_landed(&self, number: Number) -> bool {
        let earlier = self.history.iter().filter_map(|event| match &event.what {
            Happening::Landed { landed, .. }
            | Happening::Stopped(StoppedLanding { landed, .. }) => Some(landed),
            Happening::ThrownOut { .. } => None,
        });
        earlier.chain(self.landing.iter().map(|it| &it.landed)).any(|it| it.contains(&number))
    }

    /// Those to whom the pool says something else than it did `before`.
    pub fn told_anew(&self, before: &Self) -> BTreeSet<Number> {
        let stopped_at = self.history.iter().filter_map(Event::stop).map(|(number, _)| number);
        let known = self.placed().chain(before.placed()).chain(self.thrown_out());
        let mut known: BTreeSet<_> = known.chain(stopped_at).collect();
        known.retain(|number| self.word_for(*number) != before.word_for(*number));
        known
    }

    pub fn history_since(&self, before: &Self) -> impl Iterator<Item = &Happening> {
        let known = self.history.iter().rposition(|event| Some(event) == before.history.last());
        self.history[known.map_or(0, |last| last + 1)..].iter().map(|event| &event.what)
    }

    pub fn word_for(&self, number: Number) -> PoolWord {
        let stop = self.history.iter().filter_map(Event::stop).rfind(|(at, _)| *at == number);
        PoolWord {
            standing: self.standing(number),
            ejection: self.ejections.iter().find(|it| it.number == number).cloned(),
            stop: stop.map(|(_, stop)| stop.clone()),
        }
    }

    /// Every member, in the order in which they are to merge.
    pub(super) fn placed(&self) -> impl Iterator<Item = Number> {
        self.line.iter().map(|it| it.number).chain(self.waiting.iter().map(|it| it.number))
    }

    pub(super) fn standing(&self, number: Number) -> PoolStanding {
        let has_turn =
            self.turn.as_ref().is_some_and(|it| it.number == number && it.ended_at.is_none());
        let Some(place) = self.line.iter().position(|link| link.number == number) else {
            return match self.waiting.iter().find(|it| it.number == number) {
                Some(waiter) if has_turn => PoolStanding::Alone(waiter.alone.clone()),
                Some(Waiter { alone: Some(why), .. }) => PoolStanding::WaitingAlone(why.clone()),
                Some(Waiter { clashes_behind: Some(_), .. }) => PoolStanding::Clashing,
                _ => PoolStanding::Waiting,
            };
        };
        let holding = || self.candidates.iter().filter(|it| it.length > place);
        let landing = self.landing.as_ref().filter(|it| holding().any(|held| held.id == it.batch));
        match (landing, &self.tip) {
            (Some(&Landing { batch, .. }), Some(tip)) if has_turn => PoolStanding::Landing {
                batch,
                head: self.line[place].head.clone(),
                method: self.line[place].method,
                onto: tip.commit.clone(),
                jobs: self.line[place].jobs.clone(),
            },
            (Some(landing), _) => PoolStanding::Passed(landing.batch),
            _ if holding().any(Candidate::has_failed) => PoolStanding::Searching,
            _ => (holding().min_by_key(|it| it.length))
                .map_or(PoolStanding::Waiting, |it| PoolStanding::Testing(it.id)),
        }
    }

    pub(super) fn candidate(&self, id: BatchId) -> Option<&Candidate> {
        self.candidates.iter().find(|it| it.id == id)
    }

    pub(super) fn record(&mut self, at: Timestamp, what: Happening) {
        self.history.push(Event { at, what });
        self.history.drain(..self.history.len().saturating_sub(HISTORY_LENGTH));
    }

    /// The median time that a pass has taken of late.
    pub(super) fn run_time(&self) -> Option<SignedDuration> {
        let mut times: Vec<_> = self.recent_runs.iter().flatten().collect();
        times.sort();
        times.get(times.len() / 2).map(|time| **time)
    }
}

impl Event {
    /// A landing that left the base on a tree that had not passed, and the last to merge in it.
    fn stop(&self) -> Option<(Number, &StoppedLanding)> {
        let Happening::Stopped(stop) = &self.what else { return None };
        Some((*stop.landed.last()?, stop))
    }
}
