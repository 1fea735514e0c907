//! Statuses, check runs and workflow runs. None moves a thread's `updatedAt`.

use super::{Scene, notify};
use crate::domain::Login;
use crate::sim::world::{Account, CheckRun, CommitStatus, Oid, Repo, Run, Site};
use crate::sim::{Check, SimError, Status, Workflow, WorkflowState};

pub const EXTERNAL_CI: &str = "external-ci[bot]";

pub fn post_status(site: &mut Site, repo: &mut Repo, commit: Oid, status: CommitStatus) {
    notify(site, repo, "status", &status.creator, |payloads| payloads.status(commit, &status));
    repo.checks.set_status(commit, status);
}

pub fn post_check_run(site: &mut Site, repo: &mut Repo, run: CheckRun) {
    let action = if run.conclusion().is_some() { "completed" } else { "created" };
    notify(site, repo, "check_run", &run.app, |payloads| payloads.check_run_event(action, &run));
    repo.checks.add_check_run(run);
}

/// Stores the run as it now is, and announces that.
pub fn move_run(site: &mut Site, repo: &mut Repo, actor: &Account, run: Run) {
    let run = Run { updated_at: site.now(), ..run };
    let action = match run.conclusion() {
        Some(_) => "completed",
        None if run.attempt > 1 => "in_progress",
        None => "requested",
    };
    notify(site, repo, "workflow_run", actor, |payloads| {
        payloads.workflow_run(action, &run, actor)
    });
    repo.checks.save_run(run);
}

impl Scene<'_> {
    pub(super) fn set_status(&mut self, step: &Status) -> Result<(), SimError> {
        let head = self.checked_commit(step.merge_group)?;
        let status = CommitStatus {
            id: self.site.next_id(),
            creator: self.site.account(&Login::new(EXTERNAL_CI)),
            context: step.context.clone(),
            state: step.state,
            description: step.description.clone(),
            target_url: step.target_url.clone(),
            created_at: self.site.now(),
        };
        post_status(self.site, self.repo, head, status);
        Ok(())
    }

    pub(super) fn set_check(&mut self, step: &Check) -> Result<(), SimError> {
        let (head, id) = (self.checked_commit(step.merge_group)?, self.site.next_id());
        let run = CheckRun {
            id,
            app: self.site.account(&Login::new(EXTERNAL_CI)),
            head,
            name: step.name.clone(),
            state: step.state.as_str(),
            details_url: Some(format!("https://ci.example.com/checks/{id}")),
            external_id: None,
            title: None,
            summary: None,
            at: self.site.now(),
        };
        post_check_run(self.site, self.repo, run);
        Ok(())
    }

    pub(super) fn set_workflow(&mut self, step: &Workflow) -> Result<(), SimError> {
        let (head, now) = (self.checked_commit(step.merge_group)?, self.site.now());
        let known = self.repo.checks.runs(head).find(|run| run.name == step.name).cloned();
        let mut run = known.unwrap_or_else(|| Run {
            id: self.site.next_id(),
            name: step.name.clone(),
            head,
            number: self.thread.number,
            branch: self.thread.head_branch(),
            actor: self.thread.author.clone(),
            event: if step.merge_group { "merge_group" } else { "pull_request" },
            state: WorkflowState::Queued,
            is_cancelled: false,
            failed_job: None,
            attempt: 1,
            created_at: now,
            updated_at: now,
        });
        run.failed_job = run.failed_job.or(step.failed_job.clone().map(|name| (name, now)));
        self.move_run(&self.thread.author.clone(), run, step.state);
        Ok(())
    }

    fn checked_commit(&self, of_merge_group: bool) -> Result<Oid, SimError> {
        let (head, number) = (self.thread.pull()?.head, self.thread.number);
        match of_merge_group {
            true => {
                self.repo.queue.group(number).map(|it| it.head).ok_or(SimError::NotQueued(number))
            }
            false => Ok(head),
        }
    }

    /// Leaving a finished state for an unfinished one starts a new attempt.
    pub fn move_run(&mut self, actor: &Account, old: Run, state: WorkflowState) {
        let had_finished = old.has_finished();
        let mut run = Run { state, is_cancelled: false, ..old };
        if had_finished && !run.has_finished() {
            (run.attempt, run.failed_job) = (run.attempt + 1, None);
        }
        move_run(self.site, self.repo, actor, run);
    }
}
