//! Finds what changed in a repository without our hearing of it.

use jiff::{SignedDuration, Timestamp};

use super::pool::members;
use super::{Engine, Result, bases};
use crate::config::RepoFile;
use crate::domain::{Checks, Landmark, Number, ThreadKey};
use crate::github::Listed;
use crate::rules::{self, Reads};
use crate::store::{Change, Ending, Job, KnownRepository, Priority};

/// GitHub's lists can trail its clock.
pub const OVERLAP: SignedDuration = SignedDuration::from_mins(2);
const HEADS_PER_SWEEP: i64 = 24;

impl Engine {
    pub(super) async fn sweep(&self, known: &KnownRepository) -> Result<Ending> {
        let (repo, now) = (&known.repo, self.clock.now());
        let config = self.config_for(&repo.name);
        if !rules::is_served(&config) {
            // Its webhooks are only forwarded. A plugin enabled later must not replay them all.
            self.store.postpone_takeover(repo.id, now).await?;
            self.store.change(&[Change::WakeParked(repo.id)], now).await?;
            return Ok(Ending::Done);
        }
        let github = self.app.installation(repo.installation);
        let wake = |number: Number, priority| {
            Change::Wake(Job::Thread(ThreadKey { repo: repo.id, number }), priority)
        };
        let mut wakes = vec![Change::WakeParked(repo.id)];
        if known.swept_to.is_none() {
            let open =
                self.unread(known, github.open_pulls(repo).await?, Timestamp::UNIX_EPOCH).await?;
            wakes.extend(open.into_iter().map(|number| wake(number, Priority::Backfill)));
        }

        let bases = self.bases_that_matter(known).await?;
        let sample = match rules::reads(&config).has(Reads::CHECKS) {
            true => self.store.sample_for_checks(repo.id, HEADS_PER_SWEEP).await?,
            false => Vec::new(),
        };
        let sample: Vec<_> =
            sample.iter().filter_map(|state| Some((state.number, state.pull.as_ref()?))).collect();
        let heads: Vec<_> = sample.iter().map(|(_, pull)| &pull.head).collect();
        let since = known
            .swept_to
            .map_or(known.taken_over_at, |swept_to| (swept_to - OVERLAP).max(known.taken_over_at));
        let config_path = config.repo_file_allowed.then_some(RepoFile::PATH);
        let activity = github
            .activity(repo, Some(since), &bases::branches(&bases), &heads, config_path)
            .await?;
        if config.repo_file_allowed {
            self.follow_own_config(known, activity.config_file).await?;
        }

        let mut changed = self.unread(known, activity.threads, since).await?;
        for (number, pull) in sample {
            let key = ThreadKey { repo: repo.id, number };
            if let Some(shown) = activity.checks.get(&pull.head)
                && !self.knows_checks(key, pull.checks.as_ref(), shown).await?
            {
                changed.push(number);
            }
        }
        wakes.extend(changed.into_iter().map(|number| wake(number, Priority::Routine)));
        if bases.iter().any(|base| activity.tips.get(&base.branch) != Some(&base.tip)) {
            wakes.push(Change::Wake(Job::Bases(repo.id), Priority::Routine));
        }
        wakes.extend(members::after_sweep(repo.id, &config));
        wakes.extend(self.after_sweep_of_pushes(repo.id, &config, activity.pushed_at).await?);
        // From then on it sets its own times.
        if config.ageing.is_some() && !self.store.is_due(Job::Ageing(repo.id)).await? {
            wakes.push(Change::Wake(Job::Ageing(repo.id), Priority::Backfill));
        }
        self.store.change(&wakes, now).await?;
        self.store.mark_swept(known, activity.read_at).await?;
        self.store.advance_pools(repo.id, now).await?;
        self.keep_catalog(known, activity.catalog).await?;
        Ok(Ending::Done)
    }

    /// From the thread's state, or from webhooks that are about to be taken in.
    async fn knows_checks(
        &self,
        key: ThreadKey,
        stored: Option<&Checks>,
        shown: &Checks,
    ) -> Result<bool> {
        let Some(mut checks) = stored.cloned() else { return Ok(false) };
        if !checks.look_alike(shown) && self.store.is_due(Job::Thread(key)).await? {
            for known in self.store.results_since_read(key).await? {
                match known.landmark {
                    Landmark::Check { report, .. } if !report.is_shown_by(&checks) => {
                        checks.take_in(report)
                    }
                    _ => {}
                }
            }
        }
        Ok(checks.look_alike(shown))
    }

    /// Those of `threads`, all updated from `since` on, that have a change we may not have read.
    pub(super) async fn unread(
        &self,
        known: &KnownRepository,
        threads: Vec<Listed>,
        since: Timestamp,
    ) -> Result<Vec<Number>> {
        let checked = self.store.checked_since(known.repo.id, since).await?;
        let unread = threads
            .into_iter()
            .filter(|thread| checked.get(&thread.number).is_none_or(|to| thread.updated_at >= *to));
        Ok(unread.map(|thread| thread.number).collect())
    }
}
