//! CI for the batches that the bot puts on test branches.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::Demo;
use super::ci::Ci;
use crate::sim::Test;

/// A pool waits this long at most before it starts a batch.
const TIME_TO_START: SignedDuration = SignedDuration::from_secs(30);

impl Demo {
    /// Ends the runs whose time is up, and says when the next one is.
    pub(super) fn finish_batches(&self) -> Result<Option<Timestamp>> {
        let (sim, now) = (&self.rig.sim, self.rig.clock.now());
        let end = |ci: &Ci, test: &Test| test.started_at + ci.show_time(&test.repo);
        let mut ci = self.ci();
        let tests = std::mem::take(&mut ci.batch_tests).into_iter().chain(sim.take_tests());
        let (ended, running): (Vec<_>, _) = tests.partition(|test| end(&ci, test) <= now);
        ci.batch_tests = running;
        for test in ended {
            let breaker =
                self.fleet.project(&test.repo).and_then(|it| it.broken_by.get(&test.name));
            let is_broken = breaker.map(|path| sim.has_file(&test.repo, &test.commit, path));
            sim.finish_test(&test, is_broken.transpose()? != Some(true))?;
        }
        Ok(ci.batch_tests.iter().map(|test| end(&ci, test)).min())
    }

    /// Moves the clock on, with a stop for each batch that starts or ends on the way.
    pub(super) async fn pass_time_until(&self, end: Timestamp) -> Result<()> {
        loop {
            self.finish_batches()?;
            self.rig.settle().await?;
            let now = self.rig.clock.now();
            let timer = self.rig.engine.store.next_timer(now).await?;
            let timer = timer.filter(|at| *at < now + TIME_TO_START);
            let next = self.finish_batches()?.into_iter().chain(timer).min().filter(|at| *at < end);
            self.rig.clock.advance_to(next.unwrap_or(end));
            if next.is_none() {
                return Ok(());
            }
        }
    }
}
