//! The notifier and replies.

use std::collections::BTreeSet;

use super::{Applier, Result};
use crate::domain::{Action, Addressee, CommentKey, Posted};
use crate::engine::settings::REPLIES_PER_USER;

impl Applier<'_> {
    pub(super) async fn notifier(&mut self) -> Result<()> {
        let Some(approval) = self.plan.state.pull.as_ref().and_then(|pull| pull.approval.as_ref())
        else {
            return Ok(());
        };
        let body = self.engine.templates.notifier(approval)?;
        let key = CommentKey::notifier();
        let Some(posted) = self.plan.journal.posted_as(&key).next().cloned() else {
            return self.post(key, &body).await.map(drop);
        };
        if self.snapshot.text_of(&posted.node) != Some(&body) {
            // If it has just been deleted, that deletion wakes the thread, or the sweep does.
            let edited = self.writer.edit_comment(posted.id, &body).await;
            self.tolerate(edited)?;
        }
        Ok(())
    }

    pub(super) async fn replies(&mut self) -> Result<()> {
        for action in self.plan.outbox.clone() {
            let Action::Reply { to, remarks } = action else { continue };
            let is_posted = self.plan.journal.posted_as(&to.key).next().is_some();
            let is_over = match is_posted {
                true => true,
                // Waiting for a token, or for GitHub's word on a name, so that one reply says it all.
                false if self.paced_until.is_some() => false,
                false if !self.is_within_allowance(&to).await? => true,
                false => {
                    self.post(to.key.clone(), &self.engine.templates.reply(&to, &remarks)?).await?
                }
            };
            self.finish(|action| {
                is_over
                    && matches!(action, Action::Reply { to: queued, .. } if queued.key == to.key)
            });
        }
        Ok(())
    }

    async fn is_within_allowance(&self, to: &Addressee) -> Result<bool> {
        if self.engine.settings.comment_rate().is_none() {
            return Ok(true);
        }
        let (installation, now) = (self.snapshot.repo.installation, self.engine.clock.now());
        let token = self
            .engine
            .store
            .take_token(installation, Some(to.actor.id), REPLIES_PER_USER, now)
            .await?;
        if token.is_err() {
            tracing::warn!(user = %to.actor.login, "too many replies to one user; this one is only in the journal");
        }
        Ok(token.is_ok())
    }

    async fn post(&mut self, key: CommentKey, body: &str) -> Result<bool> {
        if !self.may_create_content().await? {
            return Ok(false);
        }
        let created = self.writer.post_comment(body).await;
        let Some((id, node)) = self.tolerate(created)? else { return Ok(false) };
        self.plan.journal.posted.push(Posted { key, id, node });
        self.changed_plan = true;
        Ok(true)
    }

    /// A request that GitHub finished long after it failed can leave two comments with one key.
    pub(super) async fn delete_duplicates(&mut self) -> Result<()> {
        let mut keys = BTreeSet::new();
        let duplicates = self.plan.journal.posted.iter().filter(|posted| !keys.insert(&posted.key));
        for id in duplicates.map(|posted| posted.id).collect::<Vec<_>>() {
            let deleted = self.writer.delete_comment(id).await;
            if self.tolerate(deleted)?.is_some() {
                self.plan.journal.posted.retain(|posted| posted.id != id);
                self.changed_plan = true;
            }
        }
        Ok(())
    }
}
