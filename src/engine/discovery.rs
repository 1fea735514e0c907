//! The App-wide part of a sweep: which repositories are ours, which deliveries failed, and what
//! can be forgotten.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};

use super::settings::{KEEP_CLOSED_THREADS, KEEP_DELIVERIES};
use super::{Engine, Result};
use crate::github::{self, DeliveryAttempt};
use crate::store::{Change, Ending, Job, Moment, Priority};

/// Deliveries are listed a little after they happen.
const OVERLAP: SignedDuration = SignedDuration::from_mins(2);
/// GitHub allows 180 such writes a minute.
const REDELIVERIES_PER_SWEEP: usize = 150;

impl Engine {
    pub(super) async fn discover(&self, priority: Priority) -> Result<Ending> {
        let now = self.clock.now();
        self.store.prune(now - KEEP_DELIVERIES, now - KEEP_CLOSED_THREADS).await?;
        self.learn_app_slug().await?;
        let listed = self.list_repositories(now, priority < Priority::Routine).await;
        let redelivered = if self.settings.shadow { Ok(()) } else { self.redeliver(now).await };
        listed?;
        // The sweeps find every command without it, so it is not worth sweeping again for.
        if let Err(error) = redelivered {
            tracing::warn!(%error, "cannot have failed deliveries sent again; the next sweep will try");
        }
        Ok(match self.settings.sweep_interval {
            Some(interval) => Ending::Again { at: now + interval, priority: Priority::Routine },
            None => Ending::Done,
        })
    }

    async fn list_repositories(&self, now: Timestamp, is_called_for: bool) -> Result<()> {
        let last_listed = self.store.moment(Moment::Discovered, now).await?;
        let installations = self.app.installations().await?;
        let lists = installations.iter().filter(|record| record.suspended_at.is_none()).map(
            |record| async move {
                let repos = self.app.installation(record.id).repositories().await;
                // One that is new to us was added after the last listing, and after its installation.
                (record.id, repos, last_listed.max(record.created_at))
            },
        );
        let lists: Vec<_> = lists.collect();
        let mut lists = stream::iter(lists).buffer_unordered(8);

        let (mut listed, mut unlisted) = (BTreeSet::new(), BTreeSet::new());
        while let Some((installation, repos, since)) = lists.next().await {
            match repos {
                Ok(repos) => {
                    listed.extend(repos.iter().map(|repo| repo.id));
                    let served = repos.iter().filter(|repo| self.serves(repo));
                    let served: Vec<_> = served.map(|repo| repo.id).collect();
                    let changes = repos.into_iter().map(|repo| self.record(repo, since));
                    self.store.change(&changes.collect::<Vec<_>>(), self.clock.now()).await?;
                    self.start_round(installation, &served, is_called_for).await?;
                }
                Err(error) => {
                    tracing::warn!(%installation, %error, "cannot list this installation's repositories");
                    unlisted.insert(installation);
                }
            }
        }

        let mut changes = Vec::new();
        for known in
            self.store.repositories().await?.iter().filter(|known| !listed.contains(&known.repo.id))
        {
            // One that a webhook has brought in since the listing began is not missing from it.
            match unlisted.contains(&known.repo.installation) || known.updated_at > now {
                true => changes.push(Change::Wake(Job::Sweep(known.repo.id), Priority::Routine)),
                false => changes.push(Change::Retire(known.repo.id)),
            }
        }
        self.store.change(&changes, now).await?;
        if unlisted.is_empty() {
            self.store.set_moment(Moment::Discovered, now).await?;
        }
        Ok(())
    }

    /// A redelivery brings what GitHub no longer shows: first wordings, and the times of pushes.
    async fn redeliver(&self, now: Timestamp) -> Result<()> {
        let since = self.store.moment(Moment::Redelivered, now).await?;
        let attempts = self.app.deliveries_since(since - OVERLAP).await?;
        let mut latest: BTreeMap<&str, &DeliveryAttempt> = BTreeMap::new();
        for attempt in &attempts {
            latest.entry(&attempt.guid).or_insert(attempt);
        }
        // What we refused as malformed or too large would only be refused again.
        let mut failed: Vec<_> = latest
            .into_values()
            .filter(|attempt| !matches!(attempt.status_code, 200..300 | 400 | 413))
            .collect();
        failed.sort_by_key(|attempt| attempt.delivered_at);

        let mut asked = 0;
        for attempt in failed {
            if asked == REDELIVERIES_PER_SWEEP {
                return Ok(self
                    .store
                    .set_moment(Moment::Redelivered, attempt.delivered_at)
                    .await?);
            }
            if !self.store.has_delivery(&attempt.guid).await? {
                match self.app.redeliver(attempt).await {
                    Err(error @ github::Error::Refused { .. }) => {
                        tracing::warn!(delivery = attempt.guid, %error, "no redelivery")
                    }
                    other => other?,
                }
                asked += 1;
            }
        }
        Ok(self.store.set_moment(Moment::Redelivered, now).await?)
    }
}
