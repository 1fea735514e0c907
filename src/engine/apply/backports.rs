//! Opens backports, and says how each went.

use super::{Applier, Result};
use crate::domain::{Action, BackportOrder, Message, Number, Outcome, ThreadKey};
use crate::engine::Failure;
use crate::github::{self, Picked, Writer};
use crate::store::{Change, Job, Priority};

impl Applier<'_> {
    pub(super) async fn backports(&mut self) -> Result<()> {
        for action in self.plan.outbox.clone() {
            let Action::Backport { order, asker } = action else { continue };
            if !self.may_create_content().await? {
                break;
            }
            let message = match self.backport(&order).await {
                Err(Failure::GitHub(github::Error::Refused { message, .. })) => {
                    Message::new("github_refused").with("reason", message)
                }
                other => other?.with("target", &order.target),
            };
            let outcome = match message.variables.get("number") {
                Some(number) => Outcome::Accepted(format!("it is #{number}")),
                None => Outcome::Refused(message.clone()),
            };
            self.record(format!("backport to {}", order.target), outcome);
            self.tell(&asker, message);
            self.finish(|it| matches!(it, Action::Backport { asker: queued, .. } if queued.key == asker.key));
        }
        Ok(())
    }

    async fn backport(&self, order: &BackportOrder) -> Result<Message> {
        let number = match self.writer.cherry_pick(&self.snapshot.repo, order).await? {
            Picked::Pushed => {
                self.writer.open_pull(order, &self.engine.templates.message(&order.body)?).await?
            }
            Picked::AlreadyOpen(number) => number,
            Picked::NoSuchTarget => return Ok(Message::new("backport_no_branch")),
            Picked::Empty => return Ok(Message::new("backport_empty")),
            Picked::BranchTaken => {
                return Ok(Message::new("backport_branch_taken").with("branch", &order.branch));
            }
            Picked::Untraceable => return Ok(Message::new("backport_untraceable")),
            Picked::Conflicts => {
                return Ok(Message::new("backport_conflicts")
                    .with("issue", self.track_conflict(order).await?));
            }
        };
        self.hand_over(number, order).await?;
        Ok(Message::new("backport_opened").with("number", number))
    }

    async fn track_conflict(&self, order: &BackportOrder) -> Result<Option<Number>> {
        if !order.issue_on_conflict {
            return Ok(None);
        }
        let body = Message::new("backport_issue")
            .with("number", self.snapshot.key.number)
            .with("target", &order.target);
        let number = self
            .writer
            .open_issue_once(
                &self.snapshot.repo,
                &order.title,
                &self.engine.templates.message(&body)?,
            )
            .await?;
        self.hand_over(number, order).await?;
        Ok(Some(number))
    }

    async fn hand_over(&self, number: Number, order: &BackportOrder) -> Result<()> {
        let writer = Writer { number, ..self.writer };
        if !order.labels.is_empty() {
            writer.add_labels(&order.labels).await?;
        }
        if let Some(login) = &order.assignee {
            writer.set_assignees(std::slice::from_ref(login), true).await?;
        }
        // The echoes of these writes wake nothing.
        let wake =
            Change::Wake(Job::Thread(ThreadKey { number, ..self.snapshot.key }), Priority::Live);
        Ok(self.engine.store.change(&[wake], self.engine.clock.now()).await?)
    }
}
