//! Runs one job, keeps its lease alive, and decides what a failure means.

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use jiff::SignedDuration;
use tracing::Instrument;

use super::parking::would_park;
use super::{Engine, Failure, Result};
use crate::github::{self, Fence};
use crate::store::{self, Change, Ending, Job, Lease, Priority};

const LONGEST_BACK_OFF: SignedDuration = SignedDuration::from_mins(5);
/// A write with no clear answer raises no floor. So GitHub gets this part of a lease, and at least
/// this long, to finish and show it before we look. After a crash, the lease's end sees to that.
const SETTLING_SHARE: u32 = 3;
const LEAST_SETTLING: Duration = Duration::from_secs(2);

impl Engine {
    pub(super) async fn run(&self, mut lease: Lease, fence: Fence) {
        let span = tracing::info_span!(
            "job",
            kind = lease.job.kind(),
            delivery = lease.delivery,
            thread = tracing::field::Empty
        );
        let run = async {
            let started = Instant::now();
            *fence.floor() = std::mem::take(&mut lease.floor);
            let job = AssertUnwindSafe(self.dispatch(&lease, &fence)).catch_unwind();
            let result = tokio::select! {
                result = job => result.unwrap_or_else(|_| Err(anyhow::anyhow!("internal error; see the log").into())),
                lost = self.keep_leased(&lease, &fence) => Err(lost.into()),
            };
            self.metrics.job_seconds.observe(started.elapsed().as_secs_f64());
            if let Err(failure) = &result
                && let Err(error) = self.say_if_parked(&lease, &fence, failure).await
            {
                tracing::warn!(%error, "cannot say on the thread that it is parked");
            }
            lease.floor = std::mem::take(&mut fence.floor());
            if let Err(error) = self.end(&lease, &fence, result).await {
                tracing::warn!(%error, "cannot record the job's end; it will run again");
            }
        };
        run.instrument(span).await;
    }

    async fn dispatch(&self, lease: &Lease, fence: &Fence) -> Result<Ending> {
        let Some(id) = lease.job.repo() else { return self.discover(lease.priority).await };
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
            Job::Thread(key) => self.attend(&known, key, lease, fence).await,
            Job::Timer(key) => {
                self.store
                    .change(&[Change::Wake(Job::Thread(key), Priority::Live)], self.clock.now())
                    .await?;
                Ok(Ending::Done)
            }
            Job::Forward(_, plugin) => self.forward(&known, plugin).await,
            Job::Pool(key) => self.run_pool(&known, key, lease, fence).await,
            Job::Runs(_) => self.carry_runs(&known, lease, fence).await,
            Job::Pushes(_) => self.find_pushes(&known, lease).await,
            Job::Ageing(_) => self.find_idle_threads(&known).await,
            Job::Bases(_) => self.check_bases(&known).await,
            Job::Glance(_) => self.glance(&known).await,
            _ => self.sweep(&known).await,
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

    async fn end(&self, lease: &Lease, fence: &Fence, result: Result<Ending>) -> store::Result<()> {
        let now = self.clock.now();
        if let Some(id) = lease.installation {
            let github = self.app.installation(id);
            let low_on_time = self.settings.comment_rate().and(github.low_on_time_until());
            if let Some(until) = github.take_low_budget().max(low_on_time) {
                self.store.pause_routine(id, until).await?;
            }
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
                self.after_failure(lease, fence, &failure)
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

    fn after_failure(&self, lease: &Lease, fence: &Fence, failure: &Failure) -> Ending {
        let now = self.clock.now();
        let attempts = lease.attempts.saturating_add(1);
        let parks = would_park(lease);
        let back_off = SignedDuration::from_secs(1 << lease.attempts.min(16)).min(LONGEST_BACK_OFF);
        // Jitter keeps the work of one outage from all coming back in the same instant.
        let retry_at = (!parks).then(|| now + back_off.mul_f64(0.75 + fastrand::f64() / 4.0));
        let error = failure.to_string();
        tracing::warn!(error, attempts, parked = parks, "the job failed");
        let may_have_written = fence.has_let_a_write_pass()
            && !matches!(failure, Failure::GitHub(github::Error::Refused { .. }));
        let settling = (self.settings.lease / SETTLING_SHARE).max(LEAST_SETTLING);
        Ending::Failed {
            error,
            retry_at,
            not_before: if may_have_written { now + settling } else { now },
        }
    }
}
