//! Work that keeps failing is parked until something wakes it.

use super::{Engine, Failure, Result};
use crate::domain::{CommentKey, Message};
use crate::github::{self, Fence, Writer};
use crate::store::{Job, Lease};

const ATTEMPTS_BEFORE_PARKING: u32 = 10;

/// If this run fails. The sweeps are what revives parked work, so they never park.
pub(super) fn would_park(lease: &Lease) -> bool {
    lease.attempts.saturating_add(1) >= ATTEMPTS_BEFORE_PARKING
        && matches!(lease.job, Job::Thread(_) | Job::Bases(_) | Job::Forward(..))
}

impl Engine {
    /// Only at the failure that first parks it. The next run that gets through deletes the comment.
    pub(super) async fn say_if_parked(
        &self,
        lease: &Lease,
        fence: &Fence,
        failure: &Failure,
    ) -> Result<()> {
        let (Job::Thread(key), true) = (lease.job, lease.attempts == ATTEMPTS_BEFORE_PARKING - 1)
        else {
            return Ok(());
        };
        if matches!(failure, Failure::GitHub(github::Error::Limited { .. })) {
            return Ok(());
        }
        let Some(known) = self.store.repository(key.repo).await? else { return Ok(()) };
        let config = self.config_for(&known.repo.name);
        if config.shadow {
            return Ok(());
        }
        // Other failures can name the operator's own servers.
        let reason = matches!(failure, Failure::GitHub(_)).then(|| failure.to_string());
        let message =
            Message::new("parked").with("attempts", ATTEMPTS_BEFORE_PARKING).with("reason", reason);
        let help = self.templates.help_link(&known.repo.name, &config);
        let body = self.templates.comment(&CommentKey::parked(), &message, help.as_deref())?;
        let installation = &self.app.installation(known.repo.installation);
        Writer { installation, repo: &known.repo.name, number: key.number, fence }
            .post_comment(&body)
            .await?;
        Ok(())
    }
}
