//! One pool, once: read, then decide and take steps until none is left.

pub(super) mod members;
mod steps;

use jiff::SignedDuration;

use self::steps::Builder;
use super::{Engine, Result};
use crate::config::Batch;
use crate::domain::{BackgroundMerge, Number, PoolKey, ThreadKey};
use crate::github::{Fence, Writer};
use crate::pool::{self, Input, Next};
use crate::rules;
use crate::store::{Change, Ending, Job, KnownRepository, Lease, Priority};

/// A read that follows a result's webhook may not show the result yet.
const SECOND_LOOK: SignedDuration = SignedDuration::from_secs(15);

impl Engine {
    pub(super) async fn run_pool(
        &self,
        known: &KnownRepository,
        key: PoolKey,
        lease: &Lease,
        fence: &Fence,
    ) -> Result<Ending> {
        let (repo, config) = (&known.repo, self.config_for(&known.repo.name));
        let Some(mut stored) = self.store.pool(key).await?.filter(|_| !config.shadow) else {
            return Ok(Ending::Done);
        };
        let branch = stored.branch.clone();
        let closed = self.store.closed_among(repo.id, stored.pool.thrown_out()).await?;
        let mut members = self.store.pool_members(repo.id, &branch).await?;
        // Once batches have been turned off, what is left of them is only cleared away.
        let batch = config.tide.as_ref().and_then(|tide| tide.batch.as_ref());
        let exposure = batch.map(|batch| (batch.test_branch, batch.forks));
        // One that was judged under other settings may be a fork's, which these keep off a branch.
        let outdated =
            members.extract_if(.., |it| exposure != Some((it.entry.test_branch, it.entry.forks)));
        // A replica that still had the old config may have used up the reload's wake-up.
        let thread = |number| ThreadKey { repo: repo.id, number };
        let wakes = outdated.map(|it| Change::Wake(Job::Thread(thread(it.number)), Priority::Live));
        let wakes = Vec::from_iter(wakes);
        if batch.is_some() && !wakes.is_empty() {
            self.store.change(&wakes, self.clock.now()).await?;
        }
        if members.is_empty() && stored.pool.is_at_rest() {
            return Ok(Ending::Done);
        }
        let github = self.app.installation(repo.installation);
        let holder = stored.pool.turn_holder();
        let pending_merge = match holder {
            Some(number) => self.background_merge(thread(number)).await?,
            None => None,
        };
        let mut view =
            github.pool_view(repo, &branch, &stored.pool.watched_commits(), holder).await?;
        members.retain(|_| view.tip.is_some());
        // Those are about a pull request that somebody has opened from the batch's commit.
        for checks in view.checks.values_mut() {
            checks.statuses.retain(|status| !rules::is_own_status(&status.context, &config));
        }

        // A pull request that changes the repository's own jobs goes alone.
        let with_jobs = match &view.tip {
            Some(tip) => Some(self.with_jobs_at(repo, &config, &tip.commit).await?),
            None => None,
        };
        let (off, presubmits) = (Batch::default(), with_jobs.iter().flat_map(|it| &it.presubmits));
        let input = Input {
            branch: &branch,
            config: batch.unwrap_or(&off),
            presubmits: &Vec::from_iter(presubmits.filter(|job| job.runs_on(&branch))),
            contexts: &config.tide.as_ref().map(|tide| tide.contexts(&branch)).unwrap_or_default(),
            members: &members,
            closed: &closed,
            merged: holder.filter(|_| view.has_merged),
            is_merge_pending: pending_merge.is_some_and(|it| it.is_awaited(view.read_at)),
            tip: view.tip.as_ref(),
            checks: &view.checks,
            read_at: view.read_at,
            now: self.clock.now(),
        };
        // None of a pool's writes is to a thread.
        let writer = Writer { installation: &github, repo: &repo.name, number: Number(0), fence };
        let default_branch = view.default_branch.as_deref();
        let mut builder = Builder::new(self, repo, writer, &input, default_branch, lease.attempts);
        let mut saved = stored.pool.clone();
        let wake_at = loop {
            let now = self.clock.now();
            let next = pool::decide(&mut stored.pool, &Input { now, ..input });
            if stored.pool != saved {
                self.store.save_pool(lease, key, &stored, &saved, now).await?;
                for happening in stored.pool.history_since(&saved) {
                    tracing::info!(
                        branch,
                        happening = serde_json::json!(happening).to_string(),
                        "pool"
                    );
                }
                saved = stored.pool.clone();
            }
            match next {
                Next::Take(step) => builder.take(step, &mut stored.pool).await?,
                Next::Rest(until) => break until,
            }
        };
        let was_told = lease.priority == Priority::Live && !view.checks.is_empty();
        let second_look = was_told.then(|| self.clock.now() + SECOND_LOOK);
        let at = wake_at.into_iter().chain(second_look).min();
        Ok(at.map_or(Ending::Done, |at| Ending::Again { at, priority: Priority::Routine }))
    }

    async fn background_merge(&self, key: ThreadKey) -> Result<Option<Box<BackgroundMerge>>> {
        Ok(self.store.thread(key).await?.journal.and_then(|journal| journal.merge.in_background))
    }
}
