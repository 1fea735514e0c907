//! Finds the threads that have been idle for too long, a few at a time. Each then judges itself.

use jiff::SignedDuration;

use super::{Engine, Result};
use crate::domain::{Evidence, ThreadKey, UserId};
use crate::store::{Change, Ending, Job, KnownRepository, Priority, Rate};

/// While threads are left waiting, and otherwise.
const BUSY_ROUND: SignedDuration = SignedDuration::from_hours(1);
const QUIET_ROUND: SignedDuration = SignedDuration::from_hours(6);
/// No account has this id, so its allowance is ageing's own.
const BUCKET: UserId = UserId(-1);

impl Engine {
    pub(super) async fn find_idle_threads(&self, known: &KnownRepository) -> Result<Ending> {
        let (repo, config) = (&known.repo, self.config_for(&known.repo.name));
        let Some(options) = &config.ageing else { return Ok(Ending::Done) };
        let (github, now) = (self.app.installation(repo.installation), self.clock.now());
        let rate = Rate { per_hour: options.per_hour, burst: options.per_hour.get() };
        let mut wait = QUIET_ROUND;
        for thread in github.open_threads(repo, None, now - options.shortest_wait()).await? {
            let idle_for = now.duration_since(thread.updated_at);
            let Some(age) = options.step(&thread.outline, idle_for) else { continue };
            if options.dry_run || config.shadow {
                let (thread, idle_days) =
                    (format!("{}#{}", repo.name, thread.number), idle_for.as_hours() / 24);
                tracing::info!(thread, idle_days, would_be = age.name(), "ageing, in a dry run");
                continue;
            }
            if self.store.take_token(repo.installation, Some(BUCKET), rate, now).await?.is_err() {
                wait = BUSY_ROUND;
                break;
            }
            let key = ThreadKey { repo: repo.id, number: thread.number };
            let changes = [
                Change::Evidence(key, Evidence::FoundIdle),
                Change::Wake(Job::Thread(key), Priority::Backfill),
            ];
            self.store.change(&changes, now).await?;
        }
        Ok(Ending::Again { at: now + wait, priority: Priority::Backfill })
    }
}
