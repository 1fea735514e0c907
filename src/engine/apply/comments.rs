//! Standing comments, replies and reactions.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Applier, Result};
use crate::domain::{Action, Addressee, CommentKey, Posted, UserId};
use crate::engine::settings::REPLIES_PER_USER;

impl Applier<'_> {
    pub(super) async fn standing_comments(&mut self) -> Result<()> {
        for standing in self.plan.journal.standing_comments.clone().into_values() {
            let body = self.engine.templates.comment(
                &standing.key,
                &standing.message,
                self.help_link().as_deref(),
            )?;
            let Some(index) = self.plan.journal.posted.iter().position(|it| it.key == standing.key)
            else {
                // Unlike a reply it is still wanted later, so it waits for the allowance.
                match self.take_from_allowance(standing.caused_by).await? {
                    _ if self.paced_until.is_some() => {}
                    Ok(()) => drop(self.post(standing.key, &body).await?),
                    Err(until) => self.allowance_until = Some(until),
                }
                continue;
            };
            let Posted { key, id, node, digest } = self.plan.journal.posted[index].clone();
            let wanted = Posted::new(key, id, node, &body);
            if wanted.digest != digest {
                let edited = self.writer.edit_comment(id, &body).await;
                match self.tolerate(edited)? {
                    Some(true) => self.plan.journal.posted[index] = wanted,
                    // Somebody deleted the old text, but this is news.
                    Some(false) => {
                        self.plan.journal.posted.remove(index);
                        self.looks_again = true;
                    }
                    None => continue,
                }
                self.changed_plan = true;
            }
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
                    let body =
                        self.engine.templates.reply(&to, &remarks, self.help_link().as_deref())?;
                    self.post(to.key.clone(), &body).await? || self.is_locked
                }
            };
            self.finish(|action| {
                is_over
                    && matches!(action, Action::Reply { to: queued, .. } if queued.key == to.key)
            });
        }
        Ok(())
    }

    /// One that pacing or GitHub refuses is dropped, as it would say little later.
    pub(super) async fn reactions(&mut self) -> Result<()> {
        for action in self.plan.outbox.clone() {
            let Action::React { to, comment, reaction } = action else { continue };
            if self.paced_until.is_none()
                && self.take_from_allowance(to.actor.id).await?.is_ok()
                && self.may_create_content().await?
            {
                Self::refusal_of(self.writer.react(&comment, reaction).await)?;
            }
            self.finish(
                |it| matches!(it, Action::React { to: queued, .. } if queued.key == to.key),
            );
        }
        Ok(())
    }

    pub(super) fn help_link(&self) -> Option<String> {
        self.engine.templates.help_link(&self.snapshot.repo.name, self.config)
    }

    async fn is_within_allowance(&self, to: &Addressee) -> Result<bool> {
        let token = self.take_from_allowance(to.actor.id).await?;
        if token.is_err() {
            tracing::warn!(user = %to.actor.login, "too many replies to one user; this one is only in the journal");
        }
        Ok(token.is_ok())
    }

    /// Or says when there will be a token.
    async fn take_from_allowance(
        &self,
        user: UserId,
    ) -> Result<std::result::Result<(), Timestamp>> {
        if self.engine.settings.comment_rate().is_none() || self.paced_until.is_some() {
            return Ok(Ok(()));
        }
        let (installation, now) = (self.snapshot.repo.installation, self.engine.clock.now());
        Ok(self.engine.store.take_token(installation, Some(user), REPLIES_PER_USER, now).await?)
    }

    pub(super) async fn post(&mut self, key: CommentKey, body: &str) -> Result<bool> {
        if self.is_locked || !self.may_create_content().await? {
            return Ok(false);
        }
        let created = self.writer.post_comment(body).await;
        let Some((id, node)) = self.tolerate(created)? else { return Ok(false) };
        self.plan.journal.posted.push(Posted::new(key, id, node, body));
        self.changed_plan = true;
        Ok(true)
    }

    /// Those that are no longer wanted, and duplicates: a request that GitHub finished long after it
    /// failed can leave two comments with one key.
    pub(super) async fn delete_comments(&mut self) -> Result<()> {
        let (journal, outbox) = (&self.plan.journal, &self.plan.outbox);
        let is_over = |key: &CommentKey| match key.is_standing() {
            true => !journal.standing_comments.values().any(|standing| standing.key == *key),
            false if *key == CommentKey::parked() => self.first_refusal.is_none(),
            false => outbox
                .iter()
                .any(|it| matches!(it, Action::Retract { key: queued } if queued == key)),
        };
        let mut keys = BTreeSet::new();
        let unwanted = journal.posted.iter().filter(|it| !keys.insert(&it.key) || is_over(&it.key));
        for id in unwanted.map(|posted| posted.id).collect::<Vec<_>>() {
            let deleted = self.writer.delete_comment(id).await;
            if self.tolerate(deleted)?.is_some() {
                self.plan.journal.posted.retain(|posted| posted.id != id);
                self.changed_plan = true;
            }
        }
        self.finish(|action| matches!(action, Action::Retract { .. }));
        Ok(())
    }
}
