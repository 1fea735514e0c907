//! Presubmits and workflow runs, and what their results are.

use jiff::{SignedDuration, Timestamp};

use super::ledger::{Lifetime, OnBaseMove};
use super::view::Present;
use super::{repo_jobs, verdict};
use crate::config::{Presubmit, RepoConfig, Tide};
use crate::domain::{
    CheckState, CommitStatus, GrantKind, Granted, JobRun, Journal, Pull, RunId, Sha, WorkflowRun,
};

/// Prow's markers in a status's description.
const BASE_MARKERS: [&str; 2] = [" BaseSHA:", " Basesha:"];
pub const ANY_BASE_MARKER: &str = "[prow:skip-retest]";
/// The description of a status that `/skip` has passed.
pub const SKIPPED: &str = "Skipped.";
/// Prow sets a status within seconds of being asked for a run, if it is going to.
pub const TIME_FOR_PROW: SignedDuration = SignedDuration::from_mins(10);

pub struct JobResult {
    pub state: CheckState,
    pub url: Option<String>,
    pub at: Timestamp,
    /// It is known to be about the base as it is now.
    pub is_fresh: bool,
}

pub fn of_branch<'a>(
    config: &'a RepoConfig,
    pull: &'a Pull,
) -> impl Iterator<Item = &'a Presubmit> {
    config.presubmits.iter().filter(|job| job.runs_on(&pull.base_branch))
}

/// Those of the open pull request's base branch.
pub fn presubmits<'a>(now: &Present<'a>) -> Vec<&'a Presubmit> {
    now.open_pull().into_iter().flat_map(|pull| of_branch(now.input.config, pull)).collect()
}

pub fn automatic<'a>(now: &Present<'a>) -> Vec<&'a Presubmit> {
    let paths = now.changed_paths();
    presubmits(now).into_iter().filter(|job| job.is_automatic(&paths)).collect()
}

/// As a sentence, if its jobs keep it out of every batch.
pub fn why_no_batch(now: &Present, pull: &Pull, tide: &Tide) -> Option<String> {
    if repo_jobs::are_changed(now) {
        return Some("It changes the repository's own jobs.".to_owned());
    }
    // A batch runs every job that any member needs, on the code of all.
    if !presubmits(now).into_iter().all(|job| repo_jobs::may_start(now, job)) {
        return Some("The repository's own jobs may not run on it without /ok-to-test.".to_owned());
    }
    let required = verdict::required_jobs(now, &tide.contexts(&pull.base_branch));
    let job = required.into_iter().find(|job| job.is_left_to_prow())?;
    Some(format!("Prow cannot be asked to run {} on a batch.", job.context))
}

pub fn workflow_runs(now: &Present) -> Vec<WorkflowRun> {
    let checks = now.checks().filter(|_| now.config.runs_workflows);
    checks.map(|checks| checks.runs.clone()).unwrap_or_default()
}

/// A workflow's name as one word.
pub fn word_for(run: &WorkflowRun) -> String {
    as_word(&run.name)
}

pub fn as_word(name: &str) -> String {
    name.replace(',', " ").split_whitespace().collect::<Vec<_>>().join("-")
}

pub fn with_base(text: &str, base: &Sha) -> String {
    format!("{text}{}{base}", BASE_MARKERS[0])
}

pub fn base_in(description: &str) -> Option<&str> {
    BASE_MARKERS
        .iter()
        .find_map(|marker| description.rsplit_once(marker))
        .map(|(_, base)| base.trim())
}

pub fn record<'a>(now: &Present<'a>, job: &Presubmit) -> Option<&'a JobRun> {
    now.journal.ci.jobs.iter().find(|run| run.name == job.name)
}

/// A pull request names its own workflows' jobs, so their word is no presubmit's result.
pub fn is_the_pulls_own(now: &Present, run: Option<RunId>) -> bool {
    now.checks().iter().flat_map(|checks| &checks.runs).any(|it| Some(it.id) == run && it.of_pull)
}

/// What counts as the job's result: a standing override, or else what it has reported.
pub fn result(now: &Present, job: &Presubmit) -> Option<JobResult> {
    overridden(now, job).or_else(|| reported(now, job))
}

pub fn overridden(now: &Present, job: &Presubmit) -> Option<JobResult> {
    let grant = now.standing(GrantKind::Override).on(&job.context)?;
    let tip = &now.open_pull()?.base_tip;
    let is_fresh = Lifetime::of(&grant.what).base_move == OnBaseMove::Stands
        || matches!(&grant.what, Granted::Override { base: Some(base), .. } if base == tip);
    Some(JobResult { state: CheckState::Passed, url: None, at: grant.position.at, is_fresh })
}

/// A sticky override says so, or the status does, in Prow's way.
pub fn has_passed_on_any_base(now: &Present, job: &Presubmit) -> bool {
    match now.standing(GrantKind::Override).on(&job.context) {
        Some(grant) => Lifetime::of(&grant.what).base_move == OnBaseMove::Stands,
        None => (now.checks().and_then(|checks| checks.status(&job.context)))
            .is_some_and(|status| status.description.contains(ANY_BASE_MARKER)),
    }
}

/// Nothing if the job has not been started or heard from on this head.
pub fn reported(now: &Present, job: &Presubmit) -> Option<JobResult> {
    let (pull, record) = (now.open_pull()?, record(now, job));
    let contexts = now.checks()?.contexts();
    // Statuses come first, and a check run's result is copied to the status.
    let shown =
        contexts.iter().find(|it| it.is_named(&job.context) && !is_the_pulls_own(now, it.run));
    let shown = shown.filter(|shown| {
        shown.state.is_awaited()
            || record
                .is_none_or(|run| shown.at >= run.started_at && Some(shown.at) > run.supersedes)
    });
    let Some(shown) = shown else {
        let started = record.filter(|_| !job.skip_report)?;
        let is_unanswered =
            job.is_left_to_prow() && now.snapshot.read_at >= started.started_at + TIME_FOR_PROW;
        return Some(JobResult {
            state: if is_unanswered { CheckState::Failed } else { CheckState::Pending },
            url: None,
            at: started.started_at,
            is_fresh: started.base == pull.base_tip,
        });
    };
    let description = shown.description.unwrap_or_default();
    let base = base_in(description).or(record.map(|run| run.base.0.as_str()));
    Some(JobResult {
        state: shown.state,
        url: shown.url.map(String::from),
        at: shown.at,
        is_fresh: base == Some(&pull.base_tip.0) || description.contains(ANY_BASE_MARKER),
    })
}

/// Whether the status can only be the result of the one run that was started on `tip`.
pub fn is_result_on(
    tip: &Sha,
    status: &CommitStatus,
    journal: &Journal,
    config: &RepoConfig,
) -> bool {
    let mut jobs =
        config.presubmits.iter().filter(|job| job.context.eq_ignore_ascii_case(&status.context));
    let run = jobs.find_map(|job| journal.ci.jobs.iter().find(|run| run.name == job.name));
    let named = BASE_MARKERS.iter().find_map(|marker| status.description.rsplit_once(marker));
    named.is_none_or(|(_, base)| base.trim() == tip.0)
        && run.is_some_and(|run| {
            run.owed == std::slice::from_ref(tip)
                && status.at >= run.started_at
                && Some(status.at) > run.supersedes
        })
}
