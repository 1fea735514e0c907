//! Statuses, check runs, and starting jobs.

use super::{Applier, Failure, Result};
use crate::config::{Occasion, Presubmit, RepoConfig, Runner, Tested, TestedPull};
use crate::domain::{
    Action, Addressee, CommentKey, JobOrder, Message, Purpose, RunId, RunStart, StatusOrder,
    StatusState,
};
use crate::engine::runners::JobStart;
use crate::github;

impl Applier<'_> {
    pub(super) async fn statuses(&mut self) -> Result<()> {
        for action in self.plan.outbox.clone() {
            match &action {
                Action::SetStatus { status, .. } => {
                    let written = self.writer.set_status(status).await;
                    if self.tolerate(written)?.is_some() {
                        self.finish(|it| matches!(it, Action::SetStatus { status: queued, .. } if queued == status));
                    }
                }
                Action::SetCheck { head, name, passed, summary } => {
                    let written = self.writer.set_check(head, name, *passed, summary).await;
                    if self.tolerate(written)?.is_some() {
                        self.finish(|it| matches!(it, Action::SetCheck { name: queued, .. } if queued == name));
                    }
                }
                _ => {}
            }
        }
        for status in self.plan.derived_statuses.clone() {
            // Success may be what lets a merge through, so all that it rests on must be in place.
            if status.state != StatusState::Success || self.first_refusal.is_none() {
                let written = self.writer.set_status(&status).await;
                self.tolerate(written)?;
            }
        }
        Ok(())
    }

    pub(super) async fn start_jobs(&mut self) -> Result<()> {
        for action in self.plan.outbox.clone() {
            match action {
                Action::Workflow { run, name, start, asker, .. } => {
                    if let Some(reason) = self.start_run(run, start).await? {
                        self.report(
                            asker.as_ref(),
                            Message::new("start_refused").with("name", name).with("reason", reason),
                        );
                        self.looks_again = true;
                    }
                    self.finish(
                        |it| matches!(it, Action::Workflow { run: queued, .. } if *queued == run),
                    );
                }
                Action::StartJob { job, asker } => self.start_job(job, asker.as_ref()).await?,
                _ => {}
            }
        }
        Ok(())
    }

    /// GitHub's reason, if it refuses.
    async fn start_run(&self, run: RunId, start: RunStart) -> Result<Option<String>> {
        let refusal = Self::refusal_of(self.writer.start_run(run, start).await)?;
        let is_own_branch = self.snapshot.pull.as_ref().is_some_and(|pull| !pull.from_fork);
        // Only a fork's run can be approved. One that is held for a bot's branch starts as a rerun.
        if refusal.is_some() && is_own_branch && matches!(start, RunStart::Release) {
            return Self::refusal_of(self.writer.start_run(run, RunStart::Whole).await);
        }
        Ok(refusal)
    }

    /// The status comes first, or it could overwrite a quick job's result.
    async fn start_job(&mut self, order: JobOrder, asker: Option<&Addressee>) -> Result<()> {
        let is_this =
            |action: &Action| matches!(action, Action::StartJob { job, .. } if job.id == order.id);
        let Some(job) = job_of(self.config, &order) else {
            self.finish(is_this);
            return Ok(());
        };
        if job.is_left_to_prow() {
            return self.ask_prow(&order).await;
        }
        if let Some(pending) = &order.pending {
            let written = self.writer.set_status(pending).await;
            if self.tolerate(written)?.is_none() {
                return Ok(());
            }
            for action in &mut self.plan.outbox {
                if let Action::StartJob { job, .. } = action
                    && job.id == order.id
                {
                    (job.pending, self.changed_plan) = (None, true);
                }
            }
        }
        let refusal = match self.call_runner(job, &order).await {
            // A runner that is down fails the run, so that it is retried, but holds up no other write.
            Err(Failure::GitHub(error @ github::Error::Unclear { .. }))
                if matches!(job.runner, Runner::Http { .. }) =>
            {
                self.first_refusal.get_or_insert(error);
                return Ok(());
            }
            other => other?,
        };
        self.finish(is_this);
        if let Some(reason) = refusal {
            if !job.skip_report {
                let status = StatusOrder::new(
                    &order.head,
                    &job.context,
                    StatusState::Error,
                    &format!("Could not be started: {reason}"),
                );
                self.plan
                    .outbox
                    .push(Action::SetStatus { status, decided_at: jiff::Timestamp::MAX });
            }
            self.report(
                asker,
                Message::new("start_refused").with("name", &job.name).with("reason", reason),
            );
            self.looks_again = true;
        }
        Ok(())
    }

    /// One comment asks for all that one decision has started. Its marker shows that it was posted.
    async fn ask_prow(&mut self, first: &JobOrder) -> Result<()> {
        let config = self.config;
        let command = |action: &Action| match action {
            Action::StartJob { job: order, .. } if order.started_at == first.started_at => {
                let job = job_of(config, order).filter(|job| job.is_left_to_prow())?;
                Some(job.rerun_command().lines().next()?.to_owned())
            }
            _ => None,
        };
        let commands: Vec<_> = self.plan.outbox.iter().filter_map(command).collect();
        let occasion = format!("{}-{}", first.base.short(), first.started_at.as_second());
        let key = CommentKey::about("rerun", occasion);
        let why = Message::new("prow_rerun").with("branch", &first.base_branch);
        let why = self.engine.templates.message(&why)?;
        let body = format!("{}\n\n{why}\n{}", commands.join("\n"), key.marker());
        let is_posted = self.plan.journal.posted_as(&key).next().is_some();
        if commands.is_empty() || is_posted || self.post(key, &body).await? || self.is_locked {
            self.finish(|action| command(action).is_some());
        }
        Ok(())
    }

    /// The reason, if it is refused.
    async fn call_runner(&self, job: &Presubmit, order: &JobOrder) -> Result<Option<String>> {
        let (snapshot, number) = (self.snapshot, self.snapshot.key.number);
        let pull = TestedPull {
            number,
            head: order.head.clone(),
            head_branch: snapshot.pull.as_ref().map(|pull| pull.head_branch.clone()),
            author: snapshot.opening.author.login.clone(),
            title: snapshot.title.clone(),
        };
        let start = JobStart {
            id: &order.id,
            era: order.started_at.to_string(),
            job,
            purpose: Purpose::Pull { number, sequence: order.sequence },
            tested: Tested {
                repo: &snapshot.repo.name,
                repo_url: &snapshot.repo_url,
                base_ref: &order.base_branch,
                base: &order.base,
                occasion: Occasion::Presubmit(&pull),
            },
            head: &order.head,
            default_branch: snapshot.default_branch.as_ref().map(|(name, _)| name.as_str()),
        };
        self.engine.call_runner((snapshot.repo.id, self.writer), start).await
    }
}

fn job_of<'a>(config: &'a RepoConfig, order: &JobOrder) -> Option<&'a Presubmit> {
    config.presubmits.iter().find(|job| job.name == order.name && job.runs_on(&order.base_branch))
}
