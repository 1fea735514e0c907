//! Claims work, and shares the workers among the installations.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::Engine;
use crate::domain::InstallationId;
use crate::github::{self, Fence};
use crate::store::{self, Claim, Lease, Priority};

const WORKERS: usize = 32;
/// So that an installation whose requests hang cannot occupy every worker.
const WORKERS_PER_INSTALLATION: usize = 12;
/// So that a command need not wait for a worker.
const WORKERS_FOR_ROUTINE: usize = 10;
/// GitHub also limits the time that it spends on us, and reaching that would stop live commands.
const WORKERS_FOR_BACKFILL: usize = 2;
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// The jobs in hand.
#[derive(Default)]
struct Crew {
    running: JoinSet<Option<InstallationId>>,
    load: BTreeMap<InstallationId, usize>,
}

impl Crew {
    fn having(&self, jobs: usize) -> Vec<InstallationId> {
        self.load.iter().filter(|(_, load)| **load >= jobs).map(|(id, _)| *id).collect()
    }

    /// How many more jobs may start, even if all are for the fullest installation that takes any.
    fn room(&self) -> usize {
        let room = |load: &usize| match WORKERS_FOR_ROUTINE.saturating_sub(*load) {
            0 => WORKERS_PER_INSTALLATION - load,
            room => room,
        };
        let open = self.load.values().filter(|load| **load < WORKERS_PER_INSTALLATION);
        open.map(room).fold(WORKERS_FOR_ROUTINE, usize::min).min(WORKERS - self.running.len())
    }

    fn start(&mut self, engine: &Arc<Engine>, lease: Lease, fence: Fence) {
        let (engine, installation) = (Arc::clone(engine), lease.installation);
        installation.inspect(|id| *self.load.entry(*id).or_default() += 1);
        self.running.spawn(async move {
            engine.run(lease, fence).await;
            installation
        });
    }

    fn end(&mut self, installation: Option<InstallationId>) {
        if let Some(jobs) = installation.and_then(|id| self.load.get_mut(&id)) {
            *jobs -= 1;
        }
    }
}

impl Engine {
    /// Works until `stop`, then finishes the jobs in hand. What is left waits in the database.
    pub async fn work(self: Arc<Self>, stop: CancellationToken) {
        let mut crew = Crew::default();
        let mut database_is_up = true;
        // Whether the last claim was filled without backfill, which is taken one at a time.
        let mut has_backlog = false;
        // Passing over an installation's work takes as long as its backlog is, so a search that
        // found nothing else is not repeated at once.
        let mut fruitless: Option<(_, Instant)> = None;
        while !stop.is_cancelled() {
            while let Some(ended) = crew.running.try_join_next() {
                crew.end(ended.ok().flatten());
            }
            let passed_over = [WORKERS_PER_INSTALLATION, WORKERS_FOR_ROUTINE, WORKERS_FOR_BACKFILL]
                .map(|n| crew.having(n));
            let rests_until = fruitless
                .as_ref()
                .filter(|(those, until)| *those == passed_over && Instant::now() < *until)
                .map(|it| it.1);
            let most = crew.room().min(if has_backlog { WORKERS } else { 1 });
            if most > 0 && rests_until.is_none() {
                let (started, [.., active]) = (Instant::now(), &passed_over);
                let claimed = self.claim(most, &passed_over).await;
                if let (Err(error), true) = (&claimed, database_is_up) {
                    tracing::error!(%error, "cannot claim work; trying again until the database answers");
                }
                database_is_up = claimed.is_ok();
                let claimed = claimed.unwrap_or_default();
                let is_live = |(lease, _): &&(Lease, _)| lease.priority < Priority::Backfill;
                has_backlog = claimed.iter().filter(is_live).count() == most;
                if !claimed.is_empty() {
                    claimed.into_iter().for_each(|(lease, fence)| crew.start(&self, lease, fence));
                    continue;
                }
                if !active.is_empty() {
                    let rest = (started.elapsed() * 30).min(POLL_INTERVAL);
                    fruitless = Some((passed_over, Instant::now() + rest));
                }
            }
            tokio::select! {
                Some(ended) = crew.running.join_next() => crew.end(ended.ok().flatten()),
                () = self.work_arrived.notified() => {}
                () = tokio::time::sleep_until(rests_until.unwrap_or(Instant::now() + POLL_INTERVAL).into()) => {}
                () = stop.cancelled() => {}
            }
        }
        while crew.running.join_next().await.is_some() {}
    }

    /// Runs one job, if any is due. For replay and tests, which need a fixed order.
    pub async fn work_once(&self) -> store::Result<bool> {
        let Some((lease, fence)) = self.claim(1, &Default::default()).await?.pop() else {
            return Ok(false);
        };
        self.run(lease, fence).await;
        Ok(true)
    }

    async fn claim(
        &self,
        most: usize,
        [busy, crowded, active]: &[Vec<InstallationId>; 3],
    ) -> store::Result<Vec<(Lease, Fence)>> {
        let lease = self.settings.lease;
        // Counted from before the claim, so that it never outlasts the database's own record.
        let ends = Instant::now() + lease;
        let fenced = |held| (held, Fence::new((lease / 2).min(github::READ_TIMEOUT), ends));
        let (now, comments) = (self.clock.now(), self.settings.comment_rate());
        let claim = Claim { now, lease, busy, crowded, active, most, comments };
        Ok(self.store.claim(&claim).await?.into_iter().map(fenced).collect())
    }
}
