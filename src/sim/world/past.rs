//! Repositories as they were a moment ago, for reads that go back in time.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;

use super::{Project, World};
use crate::clock::Clock;

/// On a running clock, changes can come too thick to keep a version for each.
const VERSIONS_PER_LAG: u32 = 20;

pub struct Past {
    clock: Clock,
    pub lag: Duration,
    /// The share of reads that show a random one of the versions.
    pub share: f64,
    rng: Rng,
    /// By project, oldest first, each with the time when it was replaced.
    versions: BTreeMap<usize, VecDeque<(Timestamp, Project)>>,
}

impl Past {
    pub fn new(clock: Clock) -> Self {
        let (rng, versions) = (Rng::with_seed(0), BTreeMap::new());
        Self { clock, lag: Duration::ZERO, share: 0.0, rng, versions }
    }

    fn forget_old_versions(&mut self) {
        let horizon = self.clock.now() - self.lag;
        self.versions.retain(|_, versions| {
            versions.retain(|(replaced_at, _)| *replaced_at > horizon);
            !versions.is_empty()
        });
    }
}

impl World {
    /// Call it before each change to a project.
    pub fn keep_version(&mut self, index: usize) {
        let past = &mut self.past;
        if past.lag.is_zero() {
            return;
        }
        past.forget_old_versions();
        let (now, versions) = (past.clock.now(), past.versions.entry(index).or_default());
        let is_too_soon = |at: Timestamp| at < now && now < at + past.lag / VERSIONS_PER_LAG;
        if !versions.back().is_some_and(|(at, _)| is_too_soon(*at)) {
            versions.push_back((now, self.projects[index].clone()));
        }
    }

    /// Answers a read, perhaps from the past. With `oldest` it goes back as far as the lag allows.
    pub fn read<T>(&mut self, oldest: bool, answer: impl FnOnce(&mut Self) -> T) -> T {
        let past = &mut self.past;
        past.forget_old_versions();
        let is_stale = oldest || past.rng.f64() < past.share;
        let chosen: Vec<_> = (past.versions.iter().filter(|_| is_stale))
            .map(|(index, all)| (*index, if oldest { 0 } else { past.rng.usize(..all.len()) }))
            .collect();
        self.swap(&chosen);
        let answer = answer(self);
        self.swap(&chosen);
        answer
    }

    fn swap(&mut self, chosen: &[(usize, usize)]) {
        for (index, position) in chosen {
            if let Some(versions) = self.past.versions.get_mut(index) {
                std::mem::swap(&mut self.projects[*index], &mut versions[*position].1);
            }
        }
    }
}
