//! The ways in which GitHub is reported to be awkward, each off until a test turns it on.

use std::time::Duration;

use super::{Sim, SimError};
use crate::domain::{Login, RepoName};

#[derive(Clone, Default)]
pub struct Quirks {
    /// A query with a greater load fails. Each connection and each file that it names counts 1,
    /// and each hundred nodes that it could return.
    pub heaviest_query: Option<u64>,
    /// Such a query runs into the timeout, instead of being refused by name.
    pub heavy_queries_time_out: bool,
    /// The last entry of each of these connections is null, as in `checkSuites`.
    pub null_in: Vec<&'static str>,
    /// How long it takes to work out whether a pull request conflicts.
    pub mergeability_takes: Duration,
    /// Until then `CONFLICTING` stays, instead of giving way to `UNKNOWN`.
    pub stale_conflicts: bool,
    /// For this long after a merge, the next gets "Base branch was modified".
    pub base_settles_in: Duration,
    /// How much longer than usual a merge in the background takes.
    pub background_merge_takes: Duration,
    pub broken: Vec<Assumption>,
}

/// What the bot relies on, and a test can make untrue. Each comment says what happens then.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assumption {
    /// The limit is one lower.
    CommentLength,
    /// The limit is in bytes.
    StatusLength,
    /// It is refused.
    UnknownLabel,
    /// The whole request is refused.
    Unassignable,
    /// They are left out without a word.
    BadReviewer,
    /// The merge goes ahead.
    MovedHead,
}

impl Quirks {
    pub(super) fn breaks(&self, assumption: Assumption) -> bool {
        self.broken.contains(&assumption)
    }
}

impl Sim {
    pub fn set_quirks(&self, quirks: Quirks) {
        self.world().site.quirks = quirks;
    }

    /// From now on this share of reads, from 0 to 1, shows each repository as it was at some point
    /// in the last `lag`. [`super::Fault::Stale`] picks out single reads.
    pub fn set_lag(&self, lag: Duration, share: f64) {
        let past = &mut self.world().past;
        (past.lag, past.share) = (lag, share);
    }

    /// Makes the latest workflow run on the head one that `event` started.
    pub fn set_run_event(
        &self,
        repo: &RepoName,
        number: u64,
        event: &'static str,
    ) -> Result<(), SimError> {
        let mut world = self.world();
        let scene = world.scene(repo, number)?;
        if let Some(mut run) = scene.repo.checks.runs(scene.thread.pull()?.head).last().cloned() {
            run.event = event;
            scene.repo.checks.save_run(run);
        }
        Ok(())
    }

    /// Only the App with this account, such as `external-ci[bot]`, can satisfy the required check.
    pub fn tie_check(&self, repo: &RepoName, check: &str, app: &Login) -> Result<(), SimError> {
        let mut world = self.world();
        let (index, app) = (world.index_of(repo)?, world.site.account(app));
        world.projects[index].repo.protection.sources.insert(check.to_owned(), app);
        Ok(())
    }
}
