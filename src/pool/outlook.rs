//! The pool as people are shown it.

use jiff::Timestamp;
use serde::Serialize;

use super::journal::{Candidate, Event, Outcome, Pool};
use crate::domain::{BatchId, FailedCheck, Number, PoolStanding, Sha};

#[derive(Serialize)]
pub struct Outlook<'a> {
    /// In the order in which they are to merge.
    #[serde(skip)]
    pub members: Vec<Place>,
    /// Shortest first.
    candidates: Vec<Tested<'a>>,
    /// Those among whom the culprit must be, unless the failure was a flake.
    suspects: Vec<Number>,
    /// Why there can be no batches.
    hindrance: Option<&'a str>,
    /// Newest first.
    history: Vec<&'a Event>,
}

pub struct Place {
    pub number: Number,
    pub standing: PoolStanding,
    /// If nothing more fails. Absent until some batch has passed, and once it is overdue.
    pub expected_at: Option<Timestamp>,
}

#[derive(Serialize)]
struct Tested<'a> {
    batch: BatchId,
    state: &'static str,
    pulls: Vec<Number>,
    commit: Option<&'a Sha>,
    started_at: Option<Timestamp>,
    failed_check: Option<&'a FailedCheck>,
}

impl Pool {
    pub fn outlook(&self, now: Timestamp) -> Outlook<'_> {
        let front = |length| self.line.iter().take(length).map(|link| link.number).collect();
        let mut candidates: Vec<_> = self.candidates.iter().collect();
        candidates.sort_by_key(|it| (it.length, it.id));
        let suspects = candidates.iter().find(|it| it.has_failed()).map_or(0, |it| it.length);
        let tested = candidates.into_iter().map(|candidate| {
            let (state, failed_check) = match &candidate.result {
                None => ("testing", None),
                Some(Outcome::Passed) => ("passed", None),
                Some(Outcome::Failed { check, .. }) => ("failed", Some(check)),
            };
            Tested {
                batch: candidate.id,
                state,
                pulls: front(candidate.length),
                commit: candidate.run.as_ref().map(|run| &run.commit),
                started_at: candidate.run.as_ref().map(|run| run.started_at),
                failed_check,
            }
        });
        Outlook {
            members: self.places(now),
            candidates: tested.collect(),
            suspects: front(suspects),
            hindrance: self.rules.as_ref().and_then(|rules| rules.hindrance.as_deref()),
            history: self.history.iter().rev().collect(),
        }
    }

    fn places(&self, now: Timestamp) -> Vec<Place> {
        let run_time = self.run_time();
        let end_of = |candidate: &Candidate| match &candidate.result {
            None => Some(candidate.run.as_ref().map_or(now, |run| run.started_at) + run_time?),
            Some(Outcome::Passed) => Some(now),
            Some(Outcome::Failed { .. }) => None,
        };
        let line_ends_at = self.candidates.iter().filter_map(end_of).fold(now, Timestamp::max);
        let next_batch = run_time.map(|time| line_ends_at + time);
        let mut last = next_batch.filter(|_| self.waiting.iter().any(|it| it.alone.is_none()));
        let mut expected = |(place, standing): (usize, &PoolStanding)| {
            let holding = self.candidates.iter().filter(|it| it.length > place);
            match standing {
                PoolStanding::Alone(_) | PoolStanding::Clashing => None,
                PoolStanding::WaitingAlone(_) => {
                    last = run_time.map(|time| last.unwrap_or(line_ends_at) + time);
                    last
                }
                _ => holding.filter_map(end_of).min().or(next_batch),
            }
        };
        let place = |(place, number)| {
            let standing = self.standing(number);
            let expected_at = expected((place, &standing)).filter(|at| *at >= now);
            Place { number, standing, expected_at }
        };
        self.placed().enumerate().map(place).collect()
    }
}
