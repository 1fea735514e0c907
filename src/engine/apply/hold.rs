//! What is done even while a thread cannot be decided.

use super::{Applier, Result};
use crate::domain::{Action, Label, MergeStep, StatusOrder, StatusState, Subject};

impl Applier<'_> {
    /// Carries out the plan's hold and nothing else. The command is judged again once all can be read.
    pub async fn hold(&self) -> Result<()> {
        let (snapshot, label) = (self.snapshot, Label::hold());
        let subject = Subject::Label(label.clone());
        let is_queued = self.plan.outbox.iter().any(
            |it| matches!(it, Action::Switch { subject: queued, on: true, .. } if *queued == subject),
        );
        if !is_queued && self.plan.derived_labels.get(&label) != Some(&true) {
            return Ok(());
        }
        if !snapshot.subjects.contains(&subject) {
            self.writer.add_labels(&[label]).await?;
        }
        let Some((pull, tide)) = snapshot.open_pull().zip(self.config.tide.as_ref()) else {
            return Ok(());
        };
        // People and GitHub's own merge queue go by the status.
        let shown = pull.checks.as_ref().and_then(|checks| checks.status(&tide.status_context));
        if shown.is_some_and(|status| status.state == StatusState::Success) {
            let text = "Not mergeable. On hold.";
            let status =
                StatusOrder::new(&pull.head, &tide.status_context, StatusState::Pending, text);
            self.writer.set_status(&status).await?;
        }
        if tide.merge && pull.merging.as_ref().is_some_and(|github| github.in_queue) {
            self.writer
                .take_merge_step(&MergeStep::Dequeue, &snapshot.opening.node, &pull.head)
                .await?;
        }
        Ok(())
    }
}
