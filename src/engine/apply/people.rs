//! Assignees and review requests, where GitHub has the last word on who qualifies.

use std::collections::BTreeMap;

use super::{Applier, Result};
use crate::domain::{Action, Addressee, CommentKey, Login, Message, Subject};

const ASSIGNEES_PER_REQUEST: usize = 10;
const UNPROCESSABLE: &[u16] = &[422];

type Role = fn(&Subject) -> Option<&Login>;

impl Applier<'_> {
    pub(super) async fn assignees(&mut self) -> Result<()> {
        // Removals first, to make room.
        for on in [false, true] {
            for logins in self.queued(Subject::assignee, on).chunks(ASSIGNEES_PER_REQUEST) {
                let assigned = match self.writer.set_assignees(logins, on).await {
                    Err(error) if on && error.is_refusal(UNPROCESSABLE) => Some(Vec::new()),
                    other => self.tolerate(other)?,
                };
                if let Some(assigned) = assigned {
                    let refused: Vec<_> = logins
                        .iter()
                        .filter(|login| on && !assigned.contains(login))
                        .cloned()
                        .collect();
                    self.settle(Subject::assignee, logins, &refused, "assign_refused");
                    self.plan.state.assignees.retain(|login| !refused.contains(login));
                }
            }
        }
        Ok(())
    }

    pub(super) async fn reviewers(&mut self) -> Result<()> {
        for on in [false, true] {
            let names = self.queued(Subject::reviewer, on);
            let mut batches = vec![names.as_slice()];
            let (mut tried, mut refused) = (Vec::new(), Vec::new());
            while let Some(batch) = batches.pop().filter(|batch| !batch.is_empty()) {
                if on && !self.may_create_content().await? {
                    break;
                }
                match self.writer.set_reviewers(batch, on).await {
                    // GitHub does not say which name it minded.
                    Err(error) if error.is_refusal(UNPROCESSABLE) && batch.len() > 1 => {
                        batches.extend(batch.chunks(1).rev())
                    }
                    Err(error) if error.is_refusal(UNPROCESSABLE) => {
                        tried.extend_from_slice(batch);
                        refused.extend_from_slice(if on { batch } else { &[] });
                    }
                    other => {
                        tried.extend(self.tolerate(other)?.iter().flat_map(|()| batch).cloned())
                    }
                }
            }
            self.settle(Subject::reviewer, &tried, &refused, "review_request_refused");
            if let Some(pull) = &mut self.plan.state.pull {
                pull.reviewers.retain(|login| !refused.contains(login));
            }
        }
        Ok(())
    }

    fn switches(&self, role: Role) -> impl Iterator<Item = (&Login, bool, Option<&Addressee>)> {
        self.plan.outbox.iter().filter_map(move |action| match action {
            Action::Switch { subject, on, asker } => Some((role(subject)?, *on, asker.as_ref())),
            _ => None,
        })
    }

    fn queued(&self, role: Role, on: bool) -> Vec<Login> {
        self.switches(role)
            .filter(|(_, wanted, _)| *wanted == on)
            .map(|(login, ..)| login.clone())
            .collect()
    }

    /// Takes `tried` from the outbox, and tells each asker which of their names were refused.
    fn settle(&mut self, role: Role, tried: &[Login], refused: &[Login], template: &str) {
        let mut by_asker: BTreeMap<CommentKey, (Addressee, Vec<Login>)> = BTreeMap::new();
        for (login, _, asker) in self.switches(role).filter(|(login, ..)| refused.contains(login)) {
            let Some(asker) = asker else { continue };
            by_asker
                .entry(asker.key.clone())
                .or_insert_with(|| (asker.clone(), Vec::new()))
                .1
                .push(login.clone());
        }
        for (asker, names) in by_asker.into_values() {
            self.report(Some(&asker), Message::new(template).with("names", names));
        }
        self.finish(|action| matches!(action, Action::Switch { subject, .. } if role(subject).is_some_and(|login| tried.contains(login))));
    }
}
