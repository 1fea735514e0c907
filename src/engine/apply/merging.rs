//! The merge itself, and GitHub's merge queue.

use jiff::SignedDuration;

use super::{Applier, Result};
use crate::domain::{
    Action, Announcement, Landmark, MergeRefusal, MergeStep, Message, Outcome, Pull, Sha, Topic,
};
use crate::github;
use crate::store::Change;

const FAILURES_IN_TURN: u32 = 4;
/// In seconds. The pull request keeps its turn meanwhile.
const BRANCH_WAITS: [i64; 6] = [4, 8, 16, 32, 60, 60];

impl Applier<'_> {
    pub(super) async fn leave_queue(&mut self) -> Result<()> {
        if let (Some(step @ MergeStep::Dequeue), Some(pull)) =
            (&self.plan.merge_step, &self.snapshot.pull)
        {
            let left =
                self.writer.take_merge_step(step, &self.snapshot.opening.node, &pull.head).await;
            self.tolerate(left)?;
        }
        Ok(())
    }

    pub(super) async fn merge(&mut self) -> Result<()> {
        let (Some(step), Some(pull)) = (self.plan.merge_step.clone(), &self.snapshot.pull) else {
            return Ok(());
        };
        if matches!(step, MergeStep::Dequeue) || self.first_refusal.is_some() {
            return Ok(());
        }
        // Whatever has been announced since the snapshot may be a hold.
        let rests_on_unwritten = self
            .plan
            .outbox
            .iter()
            .any(|it| matches!(it, Action::SetStatus { .. } | Action::SetCheck { .. }));
        let is_final = !matches!(step, MergeStep::UpdateBranch);
        if is_final
            && (self.looks_again
                || rests_on_unwritten
                || self.engine.store.was_woken(self.lease).await?)
        {
            self.looks_again = true;
            return Ok(());
        }
        // GitHub counts a merge as new content. It is paid for, but does not wait behind comments.
        self.may_create_content().await?;
        let reason =
            match self.writer.take_merge_step(&step, &self.snapshot.opening.node, &pull.head).await
            {
                Ok(new_tip) => {
                    self.took(&step);
                    return self.announce(pull, new_tip).await;
                }
                Err(github::Error::Refused { status, message, .. })
                    if status == 409 || has_moved(&message) =>
                {
                    self.plan.journal.merge.updating = None;
                    if self.wait_for_branches() {
                        return Ok(());
                    }
                    message
                }
                Err(github::Error::Refused { message, .. }) => message,
                Err(unclear @ github::Error::Unclear { .. }) => {
                    (self.plan.journal.merge.is_unclear, self.changed_plan) = (true, true);
                    // The next look is then only a look, after which the pool moves on.
                    if self.lease.attempts >= FAILURES_IN_TURN {
                        self.step_aside("it gave no clear answer".to_owned());
                    }
                    return Err(unclear.into());
                }
                Err(other) => return Err(other.into()),
            };
        self.report(None, Message::new("github_refused").with("reason", &reason));
        self.step_aside(reason);
        (self.plan.journal.merge.updating, self.looks_again) = (None, true);
        Ok(())
    }

    /// The next in the pool must not take the old tip for the present one.
    async fn announce(&self, pull: &Pull, new_tip: Option<Sha>) -> Result<()> {
        let change = new_tip.map(|after| {
            let landmark = Landmark::Tip { before: pull.base_tip.clone(), after };
            let topic = Topic::Branch(pull.base_branch.clone());
            Change::Announce(self.snapshot.key.repo, Announcement { topic, landmark, rank: 0 })
        });
        Ok(self.engine.store.change(change.as_slice(), self.engine.clock.now()).await?)
    }

    /// GitHub says that a branch has moved for a while after each merge. False once that has gone
    /// on for so long that it only sounds like this.
    fn wait_for_branches(&mut self) -> bool {
        let waits = &mut self.plan.journal.merge.branch_waits;
        let Some(&seconds) = BRANCH_WAITS.get(*waits) else {
            *waits = 0;
            return false;
        };
        *waits += 1;
        (self.looks_again, self.pause) = (true, SignedDuration::from_secs(seconds));
        self.record(
            "merge".to_owned(),
            Outcome::Ignored("a branch moved just before it".to_owned()),
        );
        true
    }

    fn step_aside(&mut self, reason: String) {
        let record = &mut self.plan.journal.merge;
        record.refusal = Some(MergeRefusal { reason, at: self.snapshot.read_at, expires: true });
        record.refusals = record.refusals.saturating_add(1);
    }

    fn took(&mut self, step: &MergeStep) {
        let Some(pull) = &self.snapshot.pull else { return };
        let what = match step {
            MergeStep::Merge { .. } => {
                format!("merged {} into {}", pull.head.short(), pull.base_branch)
            }
            MergeStep::Enqueue => format!("put {} in the merge queue", pull.head.short()),
            MergeStep::Dequeue | MergeStep::UpdateBranch => return,
        };
        if matches!(step, MergeStep::Enqueue) {
            self.plan.journal.merge.enqueued = Some(pull.head.clone());
        }
        self.record(
            "merge".to_owned(),
            Outcome::Accepted(format!("{what}, as nothing blocked it")),
        );
        self.looks_again = true;
    }
}

fn has_moved(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    message.contains("branch was modified") || message.contains("expected head")
}
