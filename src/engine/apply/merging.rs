//! The merge itself, and GitHub's merge queue.

use jiff::SignedDuration;

use super::{Applier, Result};
use crate::domain::{
    Action, Announcement, BackgroundMerge, Landmark, MergeRefusal, MergeStep, Message, Outcome,
    Pull, Sha, Topic,
};
use crate::github::{self, MergeProgress};
use crate::store::Change;

const FAILURES_IN_TURN: u32 = 4;
/// In seconds. The pull request keeps its turn meanwhile.
const BRANCH_WAITS: [i64; 6] = [4, 8, 16, 32, 60, 60];
/// How often GitHub is asked about a merge that it carries out in the background.
const BACKGROUND_POLLS: (SignedDuration, SignedDuration) =
    (SignedDuration::from_secs(2), SignedDuration::from_secs(60));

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
        let Some(pull) = &self.snapshot.pull else { return Ok(()) };
        if let Some(started) = self.plan.journal.merge.in_background.clone() {
            return self.await_background_merge(pull, *started).await;
        }
        let Some(step) = self.plan.merge_step.clone() else { return Ok(()) };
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
        let reason = match self.request(&step, pull).await {
            Ok(Some(progress)) => {
                return self.follow(pull, progress, &pull.head, &pull.base_tip).await;
            }
            Ok(None) => return Ok(()),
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
        self.refused(reason);
        Ok(())
    }

    /// Nothing for an update of the branch, which a push will show.
    async fn request(
        &self,
        step: &MergeStep,
        pull: &Pull,
    ) -> github::Result<Option<MergeProgress>> {
        if pull.is_in_githubs_stack() && !matches!(step, MergeStep::UpdateBranch) {
            return self.writer.start_merge(step, &pull.head).await.map(Some);
        }
        self.writer.take_merge_step(step, &self.snapshot.opening.node, &pull.head).await
    }

    /// The pull request keeps its turn meanwhile, whatever else has become of it.
    async fn await_background_merge(
        &mut self,
        pull: &Pull,
        started: BackgroundMerge,
    ) -> Result<()> {
        let progress = self.writer.merge_progress(&started.uuid).await?;
        let waited = self.snapshot.read_at.duration_since(started.at);
        self.looks_again = true;
        let is_pending = matches!(progress, Some(MergeProgress::Pending { .. }));
        if is_pending && started.is_awaited(self.snapshot.read_at) {
            self.pause = waited.clamp(BACKGROUND_POLLS.0, BACKGROUND_POLLS.1);
            return Ok(());
        }
        (self.plan.journal.merge.in_background, self.changed_plan) = (None, true);
        match progress {
            _ if is_pending => self.refused("it did not finish the merge".to_owned()),
            Some(progress) => self.follow(pull, progress, &started.head, &started.onto).await?,
            None => {}
        }
        Ok(())
    }

    /// `head` was to merge onto the tip `onto`.
    async fn follow(
        &mut self,
        pull: &Pull,
        progress: MergeProgress,
        head: &Sha,
        onto: &Sha,
    ) -> Result<()> {
        let (head, onto, short) = (head.clone(), onto.clone(), head.short());
        match progress {
            MergeProgress::Pending { uuid } => {
                let started =
                    Box::new(BackgroundMerge { uuid, head, onto, at: self.snapshot.read_at });
                (self.plan.journal.merge.in_background, self.changed_plan) = (Some(started), true);
                (self.looks_again, self.pause) = (true, BACKGROUND_POLLS.0);
            }
            MergeProgress::Failed { message } => {
                if !(has_moved(&message) && self.wait_for_branches()) {
                    self.refused(message);
                }
            }
            MergeProgress::Enqueued {} => {
                self.plan.journal.merge.enqueued = Some(head);
                self.took(format!("put {short} in the merge queue"));
            }
            MergeProgress::Merged { sha } => {
                self.took(format!("merged {short} into {}", pull.base_branch));
                // The next in the pool must not take the old tip for the present one.
                let landmark = Landmark::Tip { before: onto, after: sha };
                let topic = Topic::Branch(pull.base_branch.clone());
                let change = Change::Announce(
                    self.snapshot.key.repo,
                    Announcement { topic, landmark, rank: 0 },
                );
                self.engine.store.change(&[change], self.engine.clock.now()).await?;
            }
        }
        Ok(())
    }

    fn refused(&mut self, reason: String) {
        self.report(None, Message::new("github_refused").with("reason", &reason));
        self.step_aside(reason);
        (self.plan.journal.merge.updating, self.looks_again) = (None, true);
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

    fn took(&mut self, what: String) {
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
