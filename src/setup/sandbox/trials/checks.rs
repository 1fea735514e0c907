//! Statuses, check runs, and starting CI.

use anyhow::Result;
use serde_json::json;

use super::{Found, HELD, Trial, harmless, is_refused, limit_is, not_tried, writes};
use crate::config::{RepoConfig, Runner};
use crate::domain::{CheckState, Checks, Pull, RunStart, StatusOrder, StatusState, WorkflowRun};
use crate::setup::sandbox::scratch::{Scratch, TITLE};

pub const ALL: &[Trial] = &[
    Trial::new("statuses", "A status can be set, and the latest of a context counts", |it| {
        Box::pin(statuses(it))
    })
    .only_if(|config| writes(config, "statuses")),
    Trial::new("status-length", "A status's description holds up to 140 characters", |it| {
        Box::pin(status_length(it))
    })
    .only_if(|config| writes(config, "statuses")),
    Trial::new("check-runs", "A check run can be made, and the latest of a name counts", |it| {
        Box::pin(check_runs(it))
    })
    .only_if(|config| writes(config, "checks")),
    Trial::new("dispatch", "A repository_dispatch event can be sent", |it| Box::pin(dispatch(it)))
        .only_if(|config| has_runner(config, |it| matches!(it, Runner::RepositoryDispatch { .. }))),
    Trial::new("workflow-dispatch", "A workflow can be started by name", |_| {
        Box::pin(async { not_tried("it would start one of your jobs") })
    })
    .only_if(|config| has_runner(config, |it| matches!(it, Runner::Workflow { .. }))),
    Trial::new("early-rerun", "A workflow cannot be rerun while it is running", |it| {
        Box::pin(early_rerun(it))
    })
    .only_if(reruns),
    Trial::new("rerun", "A workflow that has finished can be rerun", |it| Box::pin(rerun(it)))
        .only_if(reruns),
    Trial::new("release", "A fork's workflow can be released", |_| {
        Box::pin(async { not_tried("an App cannot open a pull request from a fork") })
    })
    .only_if(reruns),
];

/// Both the name of the trials' status and check run, and the type of their event.
const NAME: &str = "bowsprit-sandbox";
const NO_WORKFLOW: &str = "no workflow of the repository ran for the pull request";

fn has_runner(config: &RepoConfig, is_it: fn(&Runner) -> bool) -> bool {
    config.presubmits.iter().any(|job| is_it(&job.runner))
}

fn reruns(config: &RepoConfig) -> bool {
    config.runs_workflows && writes(config, "actions")
}

fn has_checks(pull: &Pull, fit: impl Fn(&Checks) -> bool) -> bool {
    pull.checks.as_ref().is_some_and(fit)
}

async fn statuses(it: &Scratch<'_>) -> Result<Found> {
    let pull = it.shared().await?;
    for state in [StatusState::Pending, StatusState::Success] {
        it.on(pull.number)
            .set_status(&StatusOrder::new(&pull.head.tip, NAME, state, TITLE))
            .await?;
        let is_set = |checks: &Checks| checks.status(NAME).is_some_and(|it| it.state == state);
        it.pull_shows(pull.number, "the status", |pull| has_checks(pull, is_set)).await?;
    }
    HELD
}

async fn status_length(it: &Scratch<'_>) -> Result<Found> {
    let pull = it.shared().await?;
    limit_is(StatusOrder::MAX_DESCRIPTION_CHARS, async |length| {
        let status = StatusOrder::new(&pull.head.tip, NAME, StatusState::Success, "");
        // Two bytes each, which shows whether the limit is in characters.
        it.on(pull.number)
            .set_status(&StatusOrder { description: "é".repeat(length), ..status })
            .await
    })
    .await
}

async fn check_runs(it: &Scratch<'_>) -> Result<Found> {
    let pull = it.shared().await?;
    for state in [CheckState::Failed, CheckState::Passed] {
        let passed = state == CheckState::Passed;
        it.on(pull.number).set_check(&pull.head.tip, NAME, passed, TITLE).await?;
        let is_alone = |checks: &Checks| {
            let named = checks.check_runs.iter().filter(|check| check.name == NAME && check.ours);
            named.map(|check| check.state).eq([state])
        };
        it.pull_shows(pull.number, "the check run", |pull| has_checks(pull, is_alone)).await?;
    }
    HELD
}

async fn dispatch(it: &Scratch<'_>) -> Result<Found> {
    let pull = it.shared().await?;
    it.on(pull.number).dispatch(NAME, &json!({"head_sha": pull.head.tip})).await?;
    HELD
}

/// Those of the shared pull request, which has been open for a while.
async fn runs(it: &Scratch<'_>) -> Result<Vec<WorkflowRun>> {
    let pull = it.read(it.shared().await?.number).await?.pull;
    Ok(pull.and_then(|pull| pull.checks).unwrap_or_default().runs)
}

async fn early_rerun(it: &Scratch<'_>) -> Result<Found> {
    let runs = runs(it).await?;
    let Some(run) = runs.iter().find(|run| run.state == CheckState::Pending) else {
        return not_tried(if runs.is_empty() {
            NO_WORKFLOW
        } else {
            "every workflow had finished"
        });
    };
    let rerun = it.on(it.shared().await?.number).start_run(run.id, RunStart::Whole).await;
    match is_refused(rerun, &[403, 409, 422])? {
        true => HELD,
        false => harmless("GitHub accepted it, though the run may just have finished"),
    }
}

async fn rerun(it: &Scratch<'_>) -> Result<Found> {
    if runs(it).await?.is_empty() {
        return not_tried(NO_WORKFLOW);
    }
    let finished = async || Ok(runs(it).await?.into_iter().find(|run| !run.state.is_awaited()));
    let Some((run, _)) = it.poll(finished).await? else {
        return not_tried("no workflow finished in time");
    };
    let start =
        if run.state == CheckState::Failed { RunStart::FailedJobs } else { RunStart::Whole };
    let number = it.shared().await?.number;
    it.on(number).start_run(run.id, start).await?;
    let is_rerun = |checks: &Checks| checks.runs.iter().any(|now| now.id == run.id && *now != run);
    it.pull_shows(number, "the new attempt", |pull| has_checks(pull, is_rerun)).await?;
    HELD
}
