//! The APPROVALNOTIFIER comment.

use super::{Applier, Result};
use crate::domain::{Approval, CommentKey, Posted};

impl Applier<'_> {
    pub(super) async fn notifier(&mut self) -> Result<()> {
        let approval = self.plan.state.pull.as_ref().and_then(|pull| pull.approval.as_ref());
        let old = self.plan.journal.old_notifier.clone();
        let Some(approval) = approval.filter(|_| old.as_ref().is_none_or(|old| old.outdated))
        else {
            return Ok(());
        };
        let thread = format!("{}/{}", self.snapshot.repo.name, self.snapshot.key.number);
        let approval = Approval { command_help_link: self.help_link(), ..approval.clone() };
        let body = self.engine.templates.notifier(&approval, &thread)?;
        let key = CommentKey::notifier();
        let mut posted = self.plan.journal.posted_as(&key).next().cloned();
        if let Some(Posted { id, node, .. }) = &posted
            && self.snapshot.text_of(node) != Some(&body)
        {
            // A read can miss it, so only an edit that fails shows that it has been deleted.
            let edited = self.writer.edit_comment(*id, &body).await;
            if self.tolerate(edited)? == Some(false) {
                self.plan.journal.posted.retain(|it| it.id != *id);
                (posted, self.changed_plan) = (None, true);
            }
        }
        if posted.is_none() && !self.post(key, &body).await? {
            return Ok(());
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
