//! Paper models of other policies. They measure no product.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{Arrival, Load, Tally};

const MOST_RUNS: usize = 4;

#[derive(Clone, Copy)]
pub enum Policy {
    OneAtATime,
    /// One batch of everything beside one single run, and no search for the culprit.
    Tide,
    /// A run for each pull request, on top of those ahead. A pass merges those too, even if
    /// one of their own runs has failed at the same moment.
    Queue,
}

struct Run {
    /// Indexes of arrivals.
    pulls: Vec<usize>,
    ends_at: f64,
    passes: bool,
}

struct Model<'a> {
    load: &'a Load,
    arrivals: &'a [Arrival],
    rng: Rng,
    tally: &'a mut Tally,
    now: f64,
    coming: Vec<(f64, usize)>,
    /// In the order in which they came.
    ready: Vec<usize>,
    runs: Vec<Run>,
}

pub fn play(policy: Policy, load: &Load, arrivals: &[Arrival], rng: Rng, tally: &mut Tally) {
    let coming = arrivals.iter().map(|it| it.at).zip(0..).collect();
    let (ready, runs) = Default::default();
    let mut model = Model { load, arrivals, rng, tally, now: 0.0, coming, ready, runs };
    while let Some(next) = model.next_event() {
        model.now = next;
        model.ready.extend(model.coming.extract_if(.., |(at, _)| *at <= next).map(|it| it.1));
        match policy {
            Policy::OneAtATime => model.queue(1),
            Policy::Tide => model.tide(),
            Policy::Queue => model.queue(MOST_RUNS),
        }
    }
}

impl Model<'_> {
    fn next_event(&self) -> Option<f64> {
        let ends = self.runs.iter().map(|run| run.ends_at).filter(|at| *at > self.now);
        self.coming.iter().map(|(at, _)| *at).chain(ends).min_by(f64::total_cmp)
    }

    fn start(&mut self, pulls: Vec<usize>) {
        let is_sound = pulls.iter().all(|pull| !self.arrivals[*pull].is_culprit);
        let passes = self.rng.f64() >= self.load.flakes && is_sound;
        self.tally.runs += 1;
        self.runs.push(Run { pulls, ends_at: self.now + 1.0, passes });
    }

    fn merge(&mut self, pull: usize) {
        self.ready.retain(|it| *it != pull);
        self.tally.merges += 1;
        self.tally.waited += self.now - self.arrivals[pull].at;
    }

    /// One that a flake has thrown out comes back a round later.
    fn throw_out(&mut self, pull: usize) {
        self.ready.retain(|it| *it != pull);
        self.coming.extend((!self.arrivals[pull].is_culprit).then_some((self.now + 1.0, pull)));
    }

    fn queue(&mut self, most_runs: usize) {
        let now = self.now;
        if let Some(last) = self.runs.iter().rposition(|run| run.ends_at <= now && run.passes) {
            self.runs.drain(..=last);
            (0..=last).for_each(|_| self.merge(self.ready[0]));
        }
        if self.runs.first().is_some_and(|run| run.ends_at <= now) {
            self.throw_out(self.ready[0]);
            self.runs.clear();
        }
        while self.runs.len() < most_runs.min(self.ready.len()) {
            self.start(self.ready[..=self.runs.len()].to_vec());
        }
    }

    fn tide(&mut self) {
        let now = self.now;
        let is_batch = |run: &Run| run.pulls.len() > 1;
        let failed = self.runs.extract_if(.., |run| run.ends_at <= now && !run.passes);
        for single in Vec::from_iter(failed.filter(|run| !is_batch(run))) {
            self.throw_out(single.pulls[0]);
            self.runs.clear();
        }
        // A single pass waits for the batch. Any merge makes the other run stale.
        let decisive = self.runs.iter().max_by_key(|run| run.pulls.len());
        if let Some(passed) = decisive.filter(|run| run.ends_at <= now) {
            passed.pulls.clone().into_iter().for_each(|pull| self.merge(pull));
            self.runs.clear();
        }
        let by_number = BTreeSet::from_iter(self.ready.iter().copied());
        if by_number.len() > 1 && !self.runs.iter().any(is_batch) {
            self.start(by_number.iter().copied().collect());
        }
        if let Some(best) = by_number.first().filter(|_| self.runs.iter().all(is_batch)) {
            self.start(vec![*best]);
        }
    }
}
