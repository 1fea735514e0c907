//! Changes to the thread itself, and to its branch.

use super::{Applier, Result};
use crate::domain::{Action, Addressee, Edit, Facts, Message, Question};

impl Applier<'_> {
    pub(super) async fn edits(&mut self) -> Result<()> {
        for action in self.plan.outbox.clone() {
            match action {
                Action::Edit { edit: Edit::Transfer { .. }, .. } => {}
                Action::Edit { edit, asker } => self.edit(&edit, asker.as_ref()).await?,
                Action::DeleteBranch { name } => self.delete_branch(name).await?,
                _ => {}
            }
        }
        Ok(())
    }

    /// The rules may have seen a cached tip, and a deletion loses whatever has been pushed since.
    async fn delete_branch(&mut self, name: String) -> Result<()> {
        let question = vec![Question::Branch(name.clone())];
        let mut facts = Facts::default();
        facts.learn(self.writer.installation.answer(&self.snapshot.repo, question).await?);
        let ends = facts.branch(&name).zip(self.snapshot.pull.as_ref());
        if ends.is_some_and(|(branch, pull)| branch.tip == pull.head)
            && let Some(reason) = Self::refusal_of(self.writer.delete_branch(&name).await)?
        {
            self.report(None, Message::new("github_refused").with("reason", reason));
        }
        self.finish(|action| matches!(action, Action::DeleteBranch { .. }));
        Ok(())
    }

    /// Last, because nothing can be written to the thread afterwards.
    pub(super) async fn transfer(&mut self) -> Result<()> {
        for action in self.plan.outbox.clone() {
            if let (Action::Edit { edit: edit @ Edit::Transfer { .. }, asker }, None) =
                (action, self.paced_until)
            {
                self.edit(&edit, asker.as_ref()).await?;
            }
        }
        Ok(())
    }

    async fn edit(&mut self, edit: &Edit, asker: Option<&Addressee>) -> Result<()> {
        let refusal = Self::refusal_of(self.writer.edit(&self.snapshot.opening.node, edit).await)?;
        self.finish(|action| matches!(action, Action::Edit { edit: queued, .. } if queued == edit));
        // The plan was made as if the edit had gone through, and for the state that was read.
        self.looks_again |= refusal.is_some()
            || matches!(edit, Edit::Close { .. } | Edit::Reopen | Edit::Transfer { .. });
        let Some(reason) = refusal else { return Ok(()) };
        for action in &mut self.plan.outbox {
            if let Action::Reply { remarks, .. } = action {
                remarks
                    .retain(|remark| Some(remark.message.template.as_str()) != edit.confirmation());
            }
        }
        self.finish(|action| matches!(action, Action::Reply { remarks, .. } if remarks.is_empty()));
        self.report(asker, Message::new("github_refused").with("reason", reason));
        Ok(())
    }
}
