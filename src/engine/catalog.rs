//! The part of a sweep that only the dashboard needs.

use jiff::{SignedDuration, Timestamp};

use super::{Engine, Result};
use crate::domain::{Catalog, ThreadKey};
use crate::store::{Change, Job, KnownRepository, Priority};

/// One that does not fit in the sweep's request costs requests of its own.
const KEEP_A_LONG_CATALOG: SignedDuration = SignedDuration::from_hours(6);

impl Engine {
    /// `shown` is what the sweep's request brought.
    pub(super) async fn keep_catalog(
        &self,
        known: &KnownRepository,
        shown: Option<Catalog>,
    ) -> Result<()> {
        let (repo, now) = (&known.repo, self.clock.now());
        let stored = self.store.catalog(repo.id).await?.filter(|_| known.swept_to.is_some());
        let catalog = match (shown, &stored) {
            (Some(shown), Some((kept, _))) if shown == *kept => return Ok(()),
            (Some(shown), _) => shown,
            (None, Some((_, read_at))) if now < *read_at + KEEP_A_LONG_CATALOG => return Ok(()),
            (None, _) => self.app.installation(repo.installation).catalog(repo).await?,
        };
        if stored.is_none() {
            self.find_backlog(known, &catalog).await?;
        }
        Ok(self.store.set_catalog(repo.id, &catalog, now).await?)
    }

    /// An issue that has lain still since before the takeover is read for no other reason.
    async fn find_backlog(&self, known: &KnownRepository, catalog: &Catalog) -> Result<()> {
        let labels = Vec::from_iter(catalog.labels.iter().filter(|it| it.asks_for_triage()));
        if labels.is_empty() {
            return Ok(());
        }
        let repo = &known.repo;
        let issues = self.app.installation(repo.installation).open_issues(repo, &labels).await?;
        let unread = self.unread(known, issues, Timestamp::UNIX_EPOCH).await?;
        let wakes = unread.into_iter().map(|number| {
            Change::Wake(Job::Thread(ThreadKey { repo: repo.id, number }), Priority::Backfill)
        });
        Ok(self.store.change(&Vec::from_iter(wakes), self.clock.now()).await?)
    }
}
