//! CI for the batches that the bot puts on test branches.

use std::sync::PoisonError;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::Demo;

/// Long enough to look at a batch, and short enough to see it land.
const BATCH_TIME: SignedDuration = SignedDuration::from_mins(3);
/// A pool waits this long at most before it starts a batch.
const TIME_TO_START: SignedDuration = SignedDuration::from_secs(30);

impl Demo {
    /// Ends the runs whose time is up, and says when the next one is.
    pub(super) fn finish_batches(&self) -> Result<Option<Timestamp>> {
        let (sim, now) = (&self.rig.sim, self.rig.clock.now());
        let mut tests = self.batch_tests.lock().unwrap_or_else(PoisonError::into_inner);
        tests.extend(sim.take_tests());
        for test in tests.extract_if(.., |test| test.started_at + BATCH_TIME <= now) {
            let breaker =
                self.fleet.project(&test.repo).and_then(|it| it.broken_by.get(&test.name));
            let is_broken = breaker.map(|path| sim.has_file(&test.repo, &test.commit, path));
            sim.finish_test(&test, is_broken.transpose()? != Some(true))?;
        }
        Ok(tests.iter().map(|test| test.started_at + BATCH_TIME).min())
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
