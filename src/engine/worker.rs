//! Claims work, keeps its lease alive, and decides what a failure means.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use jiff::SignedDuration;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{Engine, Failure, Result};
use crate::domain::InstallationId;
use crate::github::{self, Fence};
use crate::store::{self, Change, Claim, Ending, Job, Lease, Priority};

const WORKERS: usize = 32;
/// So that an installation whose requests hang cannot occupy every worker.
const WORKERS_PER_INSTALLATION: usize = 12;
const POLL_INTERVAL: Duration = Duration::from_millis(250);
const ATTEMPTS_BEFORE_PARKING: u32 = 10;
const LONGEST_BACK_OFF: SignedDuration = SignedDuration::from_mins(5);
/// After a write with no clear answer, time for GitHub to finish it before we look.
const SETTLING_TIME: SignedDuration = SignedDuration::from_secs(2);

impl Engine {
    /// Works until `stop`, then finishes the jobs in hand. What is left waits in the database.
    pub async fn work(self: Arc<Self>, stop: CancellationToken) {
        let mut running: JoinSet<Option<InstallationId>> = JoinSet::new();
        let mut load: BTreeMap<InstallationId, usize> = BTreeMap::new();
        let mut database_is_up = true;
        // Passing over a busy installation's work takes as long as its backlog is, so a search that
        // found nothing else is not repeated at once.
        let mut fruitless: Option<(Vec<InstallationId>, Instant)> = None;
        while !stop.is_cancelled() {
            let busy = load.iter().filter(|(_, jobs)| **jobs >= WORKERS_PER_INSTALLATION);
            let busy: Vec<_> = busy.map(|(id, _)| *id).collect();
            let rests_until = fruitless
                .as_ref()
                .filter(|(those, until)| *those == busy && Instant::now() < *until)
                .map(|it| it.1);
            if running.len() < WORKERS && rests_until.is_none() {
                let started = Instant::now();
                let claimed = self.claim(&busy).await;
                if let (Err(error), true) = (&claimed, database_is_up) {
                    tracing::error!(%error, "cannot claim work; trying again until the database answers");
                }
                database_is_up = claimed.is_ok();
                if matches!(claimed, Ok(None)) && !busy.is_empty() {
                    fruitless =
                        Some((busy, Instant::now() + (started.elapsed() * 30).min(POLL_INTERVAL)));
                }
                if let Ok(Some((lease, fence))) = claimed {
                    let (engine, installation) = (Arc::clone(&self), lease.installation);
                    installation.inspect(|id| *load.entry(*id).or_default() += 1);
                    running.spawn(async move {
                        engine.run(lease, fence).await;
                        installation
                    });
                    continue;
                }
            }
            tokio::select! {
                Some(ended) = running.join_next() => {
                    if let Ok(Some(id)) = ended {
                        load.entry(id).and_modify(|jobs| *jobs -= 1);
                    }
                }
                () = self.work_arrived.notified() => {}
                () = tokio::time::sleep_until(rests_until.unwrap_or(Instant::now() + POLL_INTERVAL).into()) => {}
                () = stop.cancelled() => {}
            }
        }
        while running.join_next().await.is_some() {}
    }

    /// Runs one job, if any is due. For replay and tests, which need a fixed order.
    pub async fn work_once(&self) -> store::Result<bool> {
        let Some((lease, fence)) = self.claim(&[]).await? else { return Ok(false) };
        self.run(lease, fence).await;
        Ok(true)
    }

    async fn claim(&self, busy: &[InstallationId]) -> store::Result<Option<(Lease, Fence)>> {
        let duration = self.settings.lease;
        // Counted from before the claim, so that it never outlasts the database's own record.
        let fence = Fence::new((duration / 2).min(github::READ_TIMEOUT), Instant::now() + duration);
        let claim = Claim {
            now: self.clock.now(),
            lease: duration,
            busy,
            comments: self.settings.comment_rate(),
        };
        Ok(self.store.claim(&claim).await?.map(|lease| (lease, fence)))
    }

    async fn run(&self, lease: Lease, fence: Fence) {
        let span = tracing::info_span!(
            "job",
            kind = lease.job.kind(),
            delivery = lease.delivery,
            thread = tracing::field::Empty
        );
        let run = async {
            let started = Instant::now();
            let job = AssertUnwindSafe(self.dispatch(&lease, &fence)).catch_unwind();
            let result = tokio::select! {
                result = job => result.unwrap_or_else(|_| Err(anyhow::anyhow!("internal error; see the log").into())),
                lost = self.keep_leased(&lease, &fence) => Err(lost.into()),
            };
            self.metrics.job_seconds.observe(started.elapsed().as_secs_f64());
            if let Err(error) = self.end(&lease, result).await {
                tracing::warn!(%error, "cannot record the job's end; it will run again");
            }
        };
        run.instrument(span).await;
    }

    async fn dispatch(&self, lease: &Lease, fence: &Fence) -> Result<Ending> {
        let Some(id) = lease.job.repo() else { return self.discover().await };
        let Some(known) = self.store.repository(id).await? else {
            // Retired since the claim. The work waits in case the repository comes back.
            return Ok(Ending::Again { at: self.clock.now(), priority: lease.priority });
        };
        let number = lease.job.number().map(|number| format!("#{number}")).unwrap_or_default();
        tracing::Span::current().record("thread", format!("{}{number}", known.repo.name));
        self.adopt_own_config(&known);
        if self.config_for(&known.repo.name).shadow {
            fence.shut();
        }
        match lease.job {
            Job::Thread(key) => self.reconcile(&known, key, lease, fence).await,
            Job::Timer(key) => {
                self.store
                    .change(&[Change::Wake(Job::Thread(key), Priority::Live)], self.clock.now())
                    .await?;
                Ok(Ending::Done)
            }
            Job::Forward(_, plugin) => self.forward(&known, plugin).await,
            Job::Bases(_) => self.check_bases(&known).await,
            _ => self.sweep(&known, lease.attempts).await,
        }
    }

    /// Returns only when the lease is lost.
    async fn keep_leased(&self, lease: &Lease, fence: &Fence) -> store::Error {
        let duration = self.settings.lease;
        loop {
            tokio::time::sleep(duration / 6).await;
            let asked_at = Instant::now();
            match self.store.renew(lease, duration).await {
                Ok(()) => fence.extend(asked_at + duration),
                Err(lost @ store::Error::LeaseLost) => return lost,
                Err(error) => tracing::warn!(%error, "cannot renew the lease"),
            }
        }
    }

    async fn end(&self, lease: &Lease, result: Result<Ending>) -> store::Result<()> {
        let now = self.clock.now();
        if let Some(id) = lease.installation
            && let Some(until) = self.app.installation(id).take_low_budget()
        {
            self.store.pause_backfill(id, until).await?;
        }
        let ending = match result {
            Ok(ending) => {
                self.metrics.jobs.count("done");
                ending
            }
            Err(Failure::GitHub(github::Error::Limited { until })) => {
                self.metrics.jobs.count("limited");
                tracing::warn!(%until, "waiting out GitHub's rate limit");
                if let Some(installation) = lease.installation {
                    self.store.pause(installation, until).await?;
                }
                Ending::Again { at: until, priority: lease.priority }
            }
            Err(failure) => {
                self.metrics.jobs.count("failed");
                if matches!(failure, Failure::GitHub(github::Error::Unreachable { .. }))
                    && lease.attempts == 0
                    && lease.job != Job::Discovery
                {
                    self.store.change(&[Change::Wake(Job::Discovery, Priority::Live)], now).await?;
                }
                self.after_failure(lease, &failure)
            }
        };
        match self.store.release(lease, &ending).await {
            // Our last write may have landed after the new holder's read, so it must look again.
            Err(store::Error::LeaseLost) => {
                self.store.change(&[Change::Wake(lease.job, lease.priority)], now).await?;
            }
            other => other?,
        }
        // After the release, as a pool waits for work that is due. A sweep makes up for a crash here.
        match lease.job {
            Job::Thread(key) if self.merges_anywhere() => {
                self.store.advance_pools(key.repo, now).await
            }
            _ => Ok(()),
        }
    }

    fn after_failure(&self, lease: &Lease, failure: &Failure) -> Ending {
        let now = self.clock.now();
        let attempts = lease.attempts.saturating_add(1);
        // The sweeps are what revives parked work, so they never park.
        let parks = attempts >= ATTEMPTS_BEFORE_PARKING
            && matches!(lease.job, Job::Thread(_) | Job::Bases(_) | Job::Forward(..));
        let back_off = SignedDuration::from_secs(1 << lease.attempts.min(16)).min(LONGEST_BACK_OFF);
        // Jitter keeps the work of one outage from all coming back in the same instant.
        let retry_at = (!parks).then(|| now + back_off.mul_f64(0.75 + fastrand::f64() / 4.0));
        let error = failure.to_string();
        tracing::warn!(error, attempts, parked = parks, "the job failed");
        let unclear = matches!(failure, Failure::GitHub(github::Error::Unclear { .. }));
        Ending::Failed {
            error,
            retry_at,
            not_before: if unclear { now + SETTLING_TIME } else { now },
        }
    }
}
