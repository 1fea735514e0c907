//! What the checks on a candidate's commit come to. No result is never a pass.

use std::time::Duration;

use jiff::SignedDuration;

use super::Deciding;
use super::journal::{Outcome, Run};
use super::policy::CALM_RUNS;
use crate::domain::{CheckState, Checks, Context, FailedCheck};

/// GitHub lists a push's runs as queued within seconds, however busy the runners are.
const TIME_TO_START: Duration = Duration::from_mins(15);

enum Finding {
    Awaited,
    Passed,
    Failed(FailedCheck),
    /// Which says nothing about the members.
    Untestable(String),
}

impl Deciding<'_> {
    pub(super) fn take_results(&mut self) {
        let mut untestable = None;
        for index in 0..self.pool.candidates.len() {
            let candidate = &self.pool.candidates[index];
            let Some(run) = candidate.run.as_ref().filter(|_| candidate.is_running()) else {
                continue;
            };
            let Some(checks) = self.input.checks.get(&run.commit) else { continue };
            let took = self.input.now.duration_since(run.started_at);
            let (outcome, took) = match self.judge(run, checks, took) {
                Finding::Awaited => continue,
                Finding::Passed => (Outcome::Passed, Some(took)),
                Finding::Failed(check) => (Outcome::Failed { check, is_blamed: false }, None),
                Finding::Untestable(why) => {
                    untestable = Some((candidate.id, why));
                    continue;
                }
            };
            let pool = &mut *self.pool;
            pool.candidates[index].result = Some(outcome);
            pool.candidates[index].retire(&mut pool.litter);
            pool.recent_runs.push(took);
            pool.recent_runs.drain(..pool.recent_runs.len().saturating_sub(CALM_RUNS));
        }
        if let Some((batch, why)) = untestable {
            self.pool.cannot_test(batch, &why);
        }
    }

    fn judge(&self, run: &Run, checks: &Checks, took: SignedDuration) -> Finding {
        // Anybody can open a pull request from this commit, and name its workflows' jobs.
        let is_pulls =
            |it: &Context| checks.runs.iter().any(|run| Some(run.id) == it.run && run.of_pull);
        let mut contexts = checks.contexts();
        contexts.retain(|context| !is_pulls(context));
        let is_past = |limit: Duration| took.unsigned_abs() >= limit;
        let is_late = is_past(self.input.config.workflow_timeout());
        // What GitHub has left out may be a failure.
        let mut findings = Vec::from_iter(checks.has_gaps.then(|| match is_late {
            true => Finding::Untestable("GitHub does not show all of a batch's checks.".to_owned()),
            false => Finding::Awaited,
        }));

        for (name, is_started) in &run.jobs {
            let Some(job) = self.input.presubmits.iter().find(|job| job.name == *name) else {
                return Finding::Untestable(format!("The job {name} has left the config."));
            };
            // A test branch's own workflow is not the runner.
            let is_its = |it: &&Context| {
                it.is_named(&job.context) && (it.run.is_none() || run.workflows.is_empty())
            };
            findings.push(match contexts.iter().filter(is_its).find(|it| !it.state.is_awaited()) {
                Some(context) => finding(context),
                None if !is_past(job.timeout) => Finding::Awaited,
                None if *is_started => timed_out(&job.context, None),
                None => Finding::Untestable(format!("The job {name} could not be started.")),
            });
        }

        for name in &run.workflows {
            let started: Vec<_> =
                checks.runs.iter().filter(|it| it.name == *name && !it.of_pull).collect();
            let are_missing = started.len() < run.workflows.iter().filter(|it| *it == name).count();
            // A run that is cancelled before its jobs start has none that could fail.
            let counted_on_a_head = self.pool.line.iter().any(|it| it.workflows.contains(name));
            let counts = |id| contexts.iter().any(|it| it.run == Some(id) && self.minds(it.name));
            if counted_on_a_head
                && started.iter().any(|it| !it.state.is_awaited() && !counts(it.id))
            {
                let why =
                    format!("The workflow {name} ended on a batch without a check that counts.");
                findings.push(Finding::Untestable(why));
            }
            findings.extend(match started.iter().find(|it| it.state.is_awaited()) {
                _ if are_missing && is_past(TIME_TO_START) => Some(Finding::Untestable(format!(
                    "The workflow {name} did not start on a batch."
                ))),
                Some(running) if is_late => Some(timed_out(name, Some(&running.url))),
                running => (are_missing || running.is_some()).then_some(Finding::Awaited),
            });
        }
        if !run.workflows.is_empty() {
            findings.extend(contexts.iter().filter(|it| self.minds(it.name)).map(|it| {
                match it.state.is_awaited() && is_late {
                    true => timed_out(it.name, it.url),
                    false => finding(it),
                }
            }));
        }

        let gravest = findings.into_iter().min_by_key(|finding| match finding {
            Finding::Failed(_) => 0,
            Finding::Untestable(_) => 1,
            Finding::Awaited => 2,
            Finding::Passed => 3,
        });
        gravest.unwrap_or(Finding::Untestable("No check that counts ran on a batch.".to_owned()))
    }

    /// Whether a check must pass once it has reported. Presubmits are judged by name instead.
    fn minds(&self, name: &str) -> bool {
        let mut required = self.pool.rules.iter().flat_map(|rules| &rules.required_checks);
        self.input.contexts.minds(name) || required.any(|it| it.eq_ignore_ascii_case(name))
    }
}

fn finding(context: &Context) -> Finding {
    let (name, url) = (context.name.to_owned(), context.url.map(String::from));
    match context.state {
        CheckState::Passed => Finding::Passed,
        CheckState::Failed => Finding::Failed(FailedCheck { name, url, timed_out: false }),
        CheckState::Pending | CheckState::Unreleased => Finding::Awaited,
    }
}

fn timed_out(name: &str, url: Option<&str>) -> Finding {
    Finding::Failed(FailedCheck {
        name: name.to_owned(),
        url: url.map(String::from),
        timed_out: true,
    })
}
