//! Starts jobs, and matches their results with their starts.

use jiff::SignedDuration;

use super::Draft;
use crate::config::Presubmit;
use crate::domain::{
    Action, CheckState, CommitStatus, GrantKind, Granted, JobOrder, JobRun, Message, Outcome, Pull,
    StatusOrder, StatusState,
};
use crate::rules::cause::Cause;
use crate::rules::effects::JobEffect;
use crate::rules::jobs::{self, with_base};
use crate::rules::{ledger, repo_jobs};

/// Each repeat that never happened costs one more run once the base has moved.
const MAX_REPEATS_OWED: usize = 4;
const PROW_SILENT: &str = "prow-silent";

impl<'a> Draft<'a> {
    pub(super) fn apply_to_jobs(&mut self, effect: JobEffect) {
        let Some(pull) = self.input.snapshot.open_pull() else { return };
        let mut presubmits = jobs::of_branch(self.input.config, pull);
        match effect {
            JobEffect::Start(cause, name) => {
                presubmits
                    .find(|job| job.name == name)
                    .inspect(|job| self.start_job(pull, &cause, job));
            }
            JobEffect::StandIn(name) => {
                presubmits.find(|job| job.name == name).inspect(|job| self.stand_in(job));
            }
            JobEffect::StartRun(cause, run, start) => {
                let is_queued = |it: &Action| matches!(it, Action::Workflow { run: queued, .. } if *queued == run.id);
                if !self.writes.outbox.iter().any(is_queued) {
                    self.expected.start_run(run.id, start);
                    let (attempt, name, asker) = (run.attempt, run.name, cause.reply_to);
                    self.writes.outbox.push(Action::Workflow {
                        run: run.id,
                        attempt,
                        name,
                        start,
                        asker,
                    });
                }
            }
            JobEffect::CallOffAll(why) => self.call_off_all(pull, why),
        }
    }

    fn is_starting(&self, job: &Presubmit) -> bool {
        self.writes.outbox.iter().any(|action| starts(action, job))
    }

    fn start_job(&mut self, pull: &Pull, cause: &Cause, job: &Presubmit) {
        if self.is_starting(job) || !repo_jobs::may_start(&self.present(), job) {
            return;
        }
        let (snapshot, now) = (self.input.snapshot, self.present());
        // Under Prow a run replaces those before it, which then never report.
        let earlier = jobs::record(&now, job).filter(|_| !job.runner.is_prow());
        let earlier = earlier.into_iter().flat_map(|run| &run.owed);
        let owed: Vec<_> = earlier.chain([&pull.base_tip]).cloned().collect();
        let run = JobRun {
            name: job.name.clone(),
            base: owed[0].clone(),
            owed,
            matched: None,
            copied: false,
            started_at: snapshot.read_at,
            supersedes: jobs::reported(&now, job)
                .filter(|it| !it.state.is_awaited())
                .map(|it| it.at),
        };
        let overridden = now.standing(GrantKind::Override).on(&job.context);
        let is_sticky =
            overridden.is_some_and(|it| matches!(it.what, Granted::Override { sticky: true, .. }));
        self.forget_job(job);
        self.journal.ci.jobs.push(run);
        self.journal.ci.starts += 1;

        let description = with_base("Started.", &pull.base_tip);
        let pending = (!job.skip_report && !is_sticky && !job.is_left_to_prow()).then(|| {
            StatusOrder::new(&pull.head, &job.context, StatusState::Pending, &description)
        });
        if let Some(pending) = &pending {
            self.forget_status(pending);
            self.expected.set_status(pending);
            ledger::end_override(&mut self.journal, &job.context);
            self.wake_in(job.timeout.try_into().unwrap_or_default());
        }
        if job.is_left_to_prow() {
            self.wake_in(jobs::TIME_FOR_PROW);
        }
        let (key, head) = (snapshot.key, pull.head.short());
        let order = JobOrder {
            id: format!("{}-{}-{head}-{}", key.repo, key.number, self.journal.ci.starts),
            sequence: self.journal.ci.starts,
            name: job.name.clone(),
            head: pull.head.clone(),
            base_branch: pull.base_branch.clone(),
            base: pull.base_tip.clone(),
            pending,
            started_at: snapshot.read_at,
        };
        self.writes.outbox.push(Action::StartJob { job: order, asker: cause.reply_to.clone() });
    }

    /// The runner may have got the order before, and would then report twice.
    pub(super) fn expect_repeat(&mut self, order: &JobOrder) {
        let mut runs = self.journal.ci.jobs.iter_mut();
        if let Some(run) =
            runs.find(|run| run.name == order.name && run.owed.len() < MAX_REPEATS_OWED)
        {
            run.owed.push(order.base.clone());
        }
    }

    fn call_off_all(&mut self, pull: &'a Pull, why: &str) {
        self.journal.ci.called_off = self.journal.ci.starts;
        for job in jobs::of_branch(self.input.config, pull) {
            if self.is_starting(job) && job.is_left_to_prow() {
                self.forget_job(job);
            } else if self.is_starting(job) && !job.skip_report {
                self.give_up(pull, job, why, None);
            }
        }
        let is_start =
            |it: &mut Action| matches!(it, Action::StartJob { .. } | Action::Workflow { .. });
        for action in self.writes.outbox.extract_if(.., is_start).collect::<Vec<_>>() {
            if let Action::Workflow { run, .. } = action {
                self.journal.ci.released.retain(|(released, _)| *released != run);
                // This decision has already taken the run for started.
                self.wake_in(SignedDuration::from_secs(1));
            }
        }
    }

    /// A run that is under way may still report, and must not pass for a later one.
    fn stand_in(&mut self, job: &Presubmit) {
        self.writes.outbox.retain(|action| !starts(action, job));
        match self.journal.ci.jobs.iter_mut().find(|run| run.name == job.name) {
            Some(run) if !run.owed.is_empty() => {
                run.owed.truncate(MAX_REPEATS_OWED);
                run.copied = true;
            }
            _ => self.forget_job(job),
        }
    }

    fn give_up(&mut self, pull: &Pull, job: &Presubmit, why: &str, url: Option<&str>) {
        let text = with_base(
            why,
            jobs::record(&self.present(), job).map_or(&pull.base_tip, |run| &run.base),
        );
        self.set_status(
            StatusOrder::new(&pull.head, &job.context, StatusState::Error, &text).linking(url),
        );
        self.stand_in(job);
    }

    fn forget_job(&mut self, job: &Presubmit) {
        self.journal.ci.jobs.retain(|run| run.name != job.name);
    }

    /// Copies results that came as check runs to the job's status, and gives up on silent jobs.
    pub(super) fn watch_jobs(&mut self, pull: &'a Pull) {
        let reporting = jobs::of_branch(self.input.config, pull).filter(|job| !job.skip_report);
        let (prows, ours): (Vec<_>, Vec<_>) = reporting.partition(|job| job.is_left_to_prow());
        ours.into_iter().for_each(|job| self.watch_job(pull, job));
        self.watch_prow(&prows);
    }

    /// Its statuses are left as they are, so a comment says when it has not answered.
    fn watch_prow(&mut self, its_jobs: &[&Presubmit]) {
        let now = self.present();
        let unanswered = its_jobs.iter().filter_map(|job| {
            let run = jobs::record(&now, job)?;
            let is_answer = |it: &CommitStatus| {
                it.state == StatusState::Pending
                    || it.at >= run.started_at && Some(it.at) > run.supersedes
            };
            let time_left =
                jobs::TIME_FOR_PROW - now.snapshot.read_at.duration_since(run.started_at);
            let is_answered = now.checks()?.status(&job.context).is_some_and(is_answer);
            (!is_answered).then(|| (job.rerun_command(), time_left))
        });
        let (awaited, overdue): (Vec<_>, Vec<_>) = unanswered.partition(|it| it.1.is_positive());
        awaited.into_iter().for_each(|(_, time_left)| self.wake_in(time_left));
        let commands = Vec::from_iter(overdue.into_iter().map(|(command, _)| command));
        if commands.is_empty() {
            self.journal.standing_comments.remove(PROW_SILENT);
        } else {
            let message = Message::new("prow_silent").with("commands", commands);
            self.post_standing(PROW_SILENT.to_owned(), 0, message);
        }
    }

    fn watch_job(&mut self, pull: &Pull, job: &Presubmit) {
        let now = self.present();
        let Some((mut run, shown)) =
            jobs::record(&now, job).cloned().zip(jobs::reported(&now, job))
        else {
            return;
        };
        let mut check_runs = now.checks().into_iter().flat_map(|checks| &checks.check_runs);
        let finished = check_runs.find(|check| {
            let is_news =
                shown.state.is_awaited() || check.at > shown.at && check.state != shown.state;
            let is_result = !check.ours && !check.state.is_awaited() && check.at >= run.started_at;
            check.name.eq_ignore_ascii_case(&job.context)
                && !jobs::is_the_pulls_own(&now, check.run)
                && is_result
                && is_news
                && Some(check.at) > run.supersedes
        });
        let finished = finished.map(|check| (check.state, check.url.clone()));
        let is_new_result = !shown.state.is_awaited() && Some(shown.at) > run.matched;
        let is_our_copy = is_new_result && std::mem::take(&mut run.copied);
        // Results are taken to come in the order of their starts.
        if (finished.is_some() || is_new_result && !is_our_copy) && !run.owed.is_empty() {
            run.base = run.owed.remove(0);
        }
        run.matched = if is_new_result { Some(shown.at) } else { run.matched };
        run.copied |= finished.is_some();
        let is_silent = finished.is_none() && shown.state.is_awaited();
        if let Some((state, url)) = finished {
            let (state, text) = match state {
                CheckState::Passed => (StatusState::Success, "Passed."),
                _ => (StatusState::Failure, "Failed."),
            };
            let status =
                StatusOrder::new(&pull.head, &job.context, state, &with_base(text, &run.base));
            self.set_status(status.linking(url.as_deref()));
        }
        let timeout = SignedDuration::try_from(job.timeout).unwrap_or_default();
        let time_left = timeout - self.input.snapshot.read_at.duration_since(run.started_at);
        self.forget_job(job);
        self.journal.ci.jobs.push(run);
        if is_silent && time_left.is_positive() {
            self.wake_in(time_left);
        } else if is_silent {
            let cause = self.present().own_cause(format!("job {}", job.name));
            let why = "marked as an error, as it did not report in time".to_owned();
            self.judge(&cause, Outcome::Accepted(why));
            self.give_up(pull, job, "No result came in time.", shown.url.as_deref());
        }
    }
}

fn starts(action: &Action, job: &Presubmit) -> bool {
    matches!(action, Action::StartJob { job: queued, .. } if queued.name == job.name)
}
