use super::{Applier, Result};
use crate::domain::{Action, Label, Subject};

impl Applier<'_> {
    /// In an order that never leaves the pull request, even for a moment, looking more mergeable
    /// than it was before or will be after.
    pub(super) async fn labels(&mut self) -> Result<()> {
        let queued = self.plan.outbox.iter().filter_map(|action| match action {
            Action::Switch { subject: Subject::Label(label), on, .. } => Some((label, on)),
            _ => None,
        });
        let (mut add, mut remove, mut unblock) = (Vec::new(), Vec::new(), Vec::new());
        for (label, on) in self.plan.derived_labels.iter().chain(queued) {
            match (on, self.snapshot.subjects.contains(&Subject::Label(label.clone()))) {
                (true, false) => add.push(label.clone()),
                (false, true) if label.blocks_merging() => unblock.push(label.clone()),
                (false, true) => remove.push(label.clone()),
                _ => {}
            }
        }
        self.remove_labels(&remove).await?;
        if self.first_refusal.is_some() {
            add.retain(Label::blocks_merging);
        }
        if !add.is_empty() {
            let added = self.writer.add_labels(&add).await;
            self.tolerate(added)?.inspect(|()| self.finish_labels(&add));
        }
        if self.first_refusal.is_none() {
            self.remove_labels(&unblock).await?;
        }
        Ok(())
    }

    async fn remove_labels(&mut self, labels: &[Label]) -> Result<()> {
        for label in labels {
            let removed = self.writer.remove_label(label).await;
            self.tolerate(removed)?.inspect(|()| self.finish_labels(std::slice::from_ref(label)));
        }
        Ok(())
    }

    fn finish_labels(&mut self, labels: &[Label]) {
        self.finish(|action| matches!(action, Action::Switch { subject: Subject::Label(label), .. } if labels.contains(label)));
    }
}
