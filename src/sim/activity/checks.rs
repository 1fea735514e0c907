//! Statuses and workflow runs. Neither moves a thread's `updatedAt`.

use super::{Scene, notify};
use crate::domain::Login;
use crate::sim::world::{Account, CommitStatus, Run};
use crate::sim::{SimError, Status, Workflow, WorkflowState};

impl Scene<'_> {
    pub(super) fn set_status(&mut self, step: &Status) -> Result<(), SimError> {
        let head = self.thread.pull()?.head;
        let status = CommitStatus {
            id: self.site.next_id(),
            context: step.context.clone(),
            state: step.state,
            description: step.description.clone(),
            target_url: step.target_url.clone(),
            created_at: self.site.now(),
        };
        let sender = self.site.account(&Login::new("external-ci[bot]"));
        notify(self.site, self.repo, "status", &sender, |payloads| payloads.status(head, &status));
        self.repo.checks.set_status(head, status);
        Ok(())
    }

    pub(super) fn set_workflow(&mut self, step: &Workflow) -> Result<(), SimError> {
        let (head, now) = (self.thread.pull()?.head, self.site.now());
        let known = self.repo.checks.runs(head).find(|run| run.name == step.name).cloned();
        let run = known.unwrap_or_else(|| Run {
            id: self.site.next_id(),
            name: step.name.clone(),
            head,
            number: self.thread.number,
            state: WorkflowState::Queued,
            attempt: 1,
            created_at: now,
            updated_at: now,
        });
        self.move_run(&self.thread.author.clone(), run, step.state);
        Ok(())
    }

    /// Leaving a finished state for an unfinished one starts a new attempt.
    pub fn move_run(&mut self, actor: &Account, old: Run, state: WorkflowState) {
        let had_finished = old.has_finished();
        let mut run = Run { state, updated_at: self.site.now(), ..old };
        run.attempt += u32::from(had_finished && !run.has_finished());
        let action = if run.conclusion().is_some() { "completed" } else { "requested" };
        notify(self.site, self.repo, "workflow_run", actor, |payloads| {
            payloads.workflow_run(action, self.thread, &run, actor)
        });
        self.repo.checks.save_run(run);
    }
}
