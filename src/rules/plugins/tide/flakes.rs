//! `tide.retest`: runs failed checks again, where nothing else keeps a pull request from merging.

use crate::config::{Presubmit, Tide};
use crate::domain::{
    Blocker, BlockerKind as Kind, CheckState, Message, Pull, Rerun, RunStart, WorkflowRun,
};
use crate::rules::effects::{Effects, Record};
use crate::rules::view::Present;
use crate::rules::{jobs, verdict};

const TOPIC: &str = "reruns";

enum Failed<'a> {
    Job(&'a Presubmit),
    Workflow(WorkflowRun),
}

pub fn rerun(now: &Present, effects: &mut Effects) {
    let (Some(tide), Some(pull)) = (&now.config.tide, now.open_pull()) else { return };
    let mut reruns = now.journal.ci.reruns.clone();
    for (failed, rerun) in due(now, pull, tide).unwrap_or_default() {
        let cause = now.cause_for_author(format!("failure of {}", rerun.name), "jobs");
        let nth = 1 + times(&reruns, &rerun.name);
        effects.accept(
            &cause,
            format!("running it again, {nth} of {} times, as nothing else is missing", tide.retest),
        );
        match failed {
            Failed::Job(job) => effects.start_job(&cause, job),
            Failed::Workflow(run) => effects.start_run(&cause, &run, RunStart::FailedJobs),
        }
        effects.keep(Record::Rerun(rerun.clone()));
        reruns.push(rerun);
    }
    if reruns.is_empty() {
        return effects.remove_standing(TOPIC);
    }
    let message = Message::new("reruns").with("head", pull.head.short()).with("most", tide.retest);
    effects.post_standing(TOPIC, message.with("reruns", reruns));
}

fn times(reruns: &[Rerun], name: &str) -> usize {
    reruns.iter().filter(|it| it.name == name).count()
}

/// Nothing if some failure is beyond a rerun, since passing the others would then be of no use.
fn due<'a>(now: &Present<'a>, pull: &Pull, tide: &Tide) -> Option<Vec<(Failed<'a>, Rerun)>> {
    let has_failure = now.checks()?.states().any(|state| state == CheckState::Failed);
    if tide.retest == 0 || !has_failure || !verdict::may_run_tests(now) || now.lags() {
        return None;
    }
    let mut due: Vec<(Failed, Rerun)> = Vec::new();
    for blocker in verdict::assess(now, pull, tide).blockers {
        match blocker.kind {
            Kind::CheckFailed => due.push(behind(now, &blocker)?),
            Kind::CheckPending | Kind::CheckMissing | Kind::StaleBase | Kind::Behind => {}
            _ => return None,
        }
    }
    // Several jobs of a workflow are rerun together, once it has ended.
    let mut runs = Vec::new();
    due.retain(|(failed, _)| match failed {
        Failed::Workflow(run) if run.state != CheckState::Failed || runs.contains(&run.id) => false,
        Failed::Workflow(run) => {
            runs.push(run.id);
            true
        }
        Failed::Job(_) => true,
    });
    let has_tries_left =
        |(_, it): &(_, Rerun)| times(&now.journal.ci.reruns, &it.name) < tide.retest;
    due.iter().all(has_tries_left).then_some(due)
}

/// What the bot can start to clear this failure.
fn behind<'a>(now: &Present<'a>, failure: &Blocker) -> Option<(Failed<'a>, Rerun)> {
    let of_job = jobs::presubmits(now).into_iter().find_map(|job| {
        let result = jobs::result(now, job).filter(|it| it.state == CheckState::Failed)?;
        let rerun = Rerun { name: job.context.clone(), url: result.url };
        (job.context == failure.subject).then_some((Failed::Job(job), rerun))
    });
    of_job.or_else(|| {
        let mut failed =
            now.checks()?.contexts().into_iter().filter(|it| it.state == CheckState::Failed);
        let id = failed.find(|it| it.name == failure.subject && it.run.is_some())?.run;
        let run = jobs::workflow_runs(now).into_iter().find(|run| Some(run.id) == id)?;
        let rerun = Rerun { name: run.name.clone(), url: Some(run.url.clone()) };
        Some((Failed::Workflow(run), rerun))
    })
}
