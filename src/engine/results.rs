//! Most results of checks change nothing but the dashboard and a few words, and cost no read.

use super::{Engine, Result};
use crate::domain::{CheckReport, Known, Landmark, Status, ThreadKey};
use crate::github::{Fence, Writer};
use crate::rules::{self, Reads};
use crate::store::{Ending, KnownRepository, Lease};

fn report(known: &Known) -> Option<&CheckReport> {
    if let Landmark::Check { report, .. } = &known.landmark { Some(report) } else { None }
}

impl Engine {
    pub(super) async fn attend(
        &self,
        known: &KnownRepository,
        key: ThreadKey,
        lease: &Lease,
        fence: &Fence,
    ) -> Result<Ending> {
        if lease.has_only_results() && self.take_in_results(known, key, lease, fence).await? {
            return Ok(Ending::Done);
        }
        let reads_checks = rules::reads(&self.config_for(&known.repo.name)).has(Reads::CHECKS);
        match self.reconcile(known, key, lease, fence).await? {
            Ending::Done if reads_checks => self.await_missed_results(key, lease).await,
            ending => Ok(ending),
        }
    }

    /// False if the thread must be read.
    async fn take_in_results(
        &self,
        known: &KnownRepository,
        key: ThreadKey,
        lease: &Lease,
        fence: &Fence,
    ) -> Result<bool> {
        let (config, stored) = (self.config_for(&known.repo.name), self.store.thread(key).await?);
        let is_at_rest = stored.turn_on.is_none() && stored.outbox.is_empty() && !config.shadow;
        let (Some(mut state), Some(mut journal)) = (stored.state, stored.journal) else {
            return Ok(false);
        };
        let Some(pull) = state.pull.as_mut().filter(|_| is_at_rest && state.status == Status::Open)
        else {
            return Ok(false);
        };
        if !self.store.is_on_tip(key, &pull.base_tip).await?
            || !self.store.siblings(key, &pull.head).await?.is_empty()
        {
            return Ok(false);
        }
        let ends = [pull.stack_base.as_ref().map_or(&pull.base_tip, |base| &base.tip), &pull.head];
        let config = self.with_jobs_of_merge(&known.repo, &config, ends).await?;
        let reports = self.store.results_since_read(key).await?;
        let reports = reports.iter().filter_map(report).cloned().collect();
        let Ok(status) = rules::take_in_results(pull, &mut journal, &config, reports) else {
            return Ok(false);
        };
        if let Some(status) = status {
            let installation = &self.app.installation(known.repo.installation);
            Writer { installation, repo: &known.repo.name, number: key.number, fence }
                .set_status(&status)
                .await?;
        }
        self.store.save_results(lease, key, &state, &journal).await?;
        Ok(true)
    }

    /// Those that the read was too old to show, or that came before their commit was known.
    async fn await_missed_results(&self, key: ThreadKey, lease: &Lease) -> Result<Ending> {
        let (mut reports, now) = (self.store.results_since_read(key).await?, self.clock.now());
        reports.retain(|known| known.is_recent(now));
        if reports.is_empty() {
            return Ok(Ending::Done);
        }
        let state = self.store.thread(key).await?.state;
        let Some(checks) = state.and_then(|state| state.pull?.checks) else {
            return Ok(Ending::Done);
        };
        let missed =
            reports.iter().rfind(|known| report(known).is_some_and(|it| !it.is_shown_by(&checks)));
        Ok(missed.map_or(Ending::Done, |missed| Ending::Results {
            at: missed.next_look(now),
            priority: lease.priority,
        }))
    }
}
