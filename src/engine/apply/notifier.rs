//! The APPROVALNOTIFIER comment.

use super::{Applier, Result};
use crate::domain::CommentKey;

impl Applier<'_> {
    pub(super) async fn notifier(&mut self) -> Result<()> {
        let approval = self.plan.state.pull.as_ref().and_then(|pull| pull.approval.as_ref());
        let old = self.plan.journal.old_notifier.clone();
        let Some(approval) = approval.filter(|_| old.as_ref().is_none_or(|old| old.outdated))
        else {
            return Ok(());
        };
        let thread = format!("{}/{}", self.snapshot.repo.name, self.snapshot.key.number);
        let body = self.engine.templates.notifier(approval, &thread)?;
        let key = CommentKey::notifier();
        let posted = self.plan.journal.posted_as(&key).next().cloned();
        match posted {
            None if !self.post(key, &body).await? => return Ok(()),
            Some(posted) if self.snapshot.text_of(&posted.node) != Some(&body) => {
                // If it has just been deleted, that deletion wakes the thread, or the sweep does.
                let edited = self.writer.edit_comment(posted.id, &body).await;
                self.tolerate(edited)?;
            }
            _ => {}
        }
        if let Some(old) = old {
            if let Some(reason) = Self::refusal_of(self.writer.delete_comment(old.id).await)? {
                tracing::warn!(reason, "cannot delete the previous bot's notifier");
            }
            (self.plan.journal.old_notifier, self.changed_plan) = (None, true);
        }
        Ok(())
    }
}
