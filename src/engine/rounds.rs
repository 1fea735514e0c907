//! Spreads an installation's sweeps over their interval, and spares idle repositories most of them.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::sweep::OVERLAP;
use super::{Engine, Result, bases};
use crate::config::RepoFile;
use crate::domain::{InstallationId, RepoId};
use crate::github::{Glimpse, REPOSITORIES_PER_GLANCE};
use crate::store::{BaseInUse, Change, Ending, Job, KnownRepository, Priority};

/// By then the checks of a repository's last change have ended.
const IDLE_AFTER: SignedDuration = SignedDuration::from_hours(2);
/// A glance shows no checks, so each round also sweeps those that have waited longest.
const IDLE_SWEEPS_PER_ROUND: usize = 8;

impl Engine {
    /// A round that is called for starts all at once.
    pub(super) async fn start_round(
        &self,
        installation: InstallationId,
        repos: &[RepoId],
        is_called_for: bool,
    ) -> Result<()> {
        let now = self.clock.now();
        let (mut idle, mut span) = (Vec::new(), SignedDuration::ZERO);
        if let Some(interval) = self.settings.sweep_interval {
            if !is_called_for {
                if !self.can_afford_round(installation, interval, now) {
                    return Ok(());
                }
                span = interval;
            }
            idle = self.store.idle_repositories(installation, now - IDLE_AFTER).await?;
        }
        let firsts = idle.chunks(REPOSITORIES_PER_GLANCE).map(|some| Job::Glance(some[0].repo.id));
        let glances = Vec::from_iter(firsts.filter(|_| idle.len() > IDLE_SWEEPS_PER_ROUND));
        idle.sort_by_key(|known| known.swept_to);
        let spared: BTreeSet<_> =
            idle.iter().skip(IDLE_SWEEPS_PER_ROUND).map(|it| it.repo.id).collect();
        let sweeps = repos.iter().filter(|id| !spared.contains(id)).map(|id| Job::Sweep(*id));
        let jobs = Vec::from_iter(sweeps.chain(glances));
        let start = |index: usize| now + span.mul_f64(index as f64 / jobs.len() as f64);
        let wakes = jobs.iter().enumerate().map(|(index, job)| Change::WakeAt(*job, start(index)));
        Ok(self.store.change(&wakes.collect::<Vec<_>>(), now).await?)
    }

    /// As the budget falls, only every second round is made, and then every fourth.
    fn can_afford_round(
        &self,
        installation: InstallationId,
        interval: SignedDuration,
        now: Timestamp,
    ) -> bool {
        let budgets = self.app.installation(installation).budgets();
        let every = match budgets.values().map(|budget| budget.percent_left()).min() {
            Some(..33) => 4,
            Some(..50) => 2,
            _ => 1,
        };
        let round = i128::from(now.as_millisecond()) / interval.as_millis().max(1);
        round % every == 0
    }

    pub(super) async fn glance(&self, first: &KnownRepository) -> Result<Ending> {
        let (installation, now) = (first.repo.installation, self.clock.now());
        let idle = self.store.idle_repositories(installation, now - IDLE_AFTER).await?;
        let mut repos = Vec::new();
        for known in
            idle.iter().filter(|it| it.repo.id >= first.repo.id).take(REPOSITORIES_PER_GLANCE)
        {
            self.adopt_own_config(known);
            repos.push((known, self.bases_that_matter(known).await?));
        }
        let asked =
            Vec::from_iter(repos.iter().map(|(known, used)| (&known.repo, bases::branches(used))));
        let glimpses = self.app.installation(installation).glance(&asked, RepoFile::PATH).await?;
        let moved = repos.iter().zip(glimpses).filter(|((known, bases), glimpse)| {
            !glimpse.as_ref().is_some_and(|glimpse| self.is_unchanged(known, bases, glimpse))
        });
        let wakes =
            moved.map(|((known, _), _)| Change::Wake(Job::Sweep(known.repo.id), Priority::Routine));
        self.store.change(&wakes.collect::<Vec<_>>(), now).await?;
        Ok(Ending::Done)
    }

    fn is_unchanged(
        &self,
        known: &KnownRepository,
        bases: &[BaseInUse],
        glimpse: &Glimpse,
    ) -> bool {
        let config = self.config_for(&known.repo.name);
        let read_to = known.swept_to.map(|swept_to| swept_to - OVERLAP);
        let has_same_config = !config.repo_file_allowed
            || known.own_config.as_ref().is_some_and(|own| own.blob == glimpse.config_file);
        has_same_config
            && glimpse.updated_at < read_to
            && (!config.follows_pushes || glimpse.pushed_at < read_to)
            && bases.iter().all(|base| glimpse.tips.get(&base.branch) == Some(&base.tip))
    }
}
