//! Presubmits and workflow runs: what their results are, and starting them.

use jiff::Timestamp;

use super::cue::Cue;
use super::turn::{Turn, Wish};
use crate::config::Presubmit;
use crate::domain::{
    Action, CheckState, JobOrder, JobRun, Pull, RunId, RunStart, Sha, StatusOrder, StatusState,
    WorkflowRun,
};

/// Prow's markers in a status's description.
const BASE_MARKERS: [&str; 2] = [" BaseSHA:", " Basesha:"];
pub const ANY_BASE_MARKER: &str = "[prow:skip-retest]";

/// Each repeat that never happened costs one more run once the base has moved.
const MAX_REPEATS_OWED: usize = 4;

pub struct JobResult {
    pub state: CheckState,
    pub url: Option<String>,
    pub at: Timestamp,
    /// It is known to be about the base as it is now.
    pub is_fresh: bool,
}

/// Those of the open pull request's base branch.
pub fn presubmits<'a>(turn: &Turn<'a>) -> Vec<&'a Presubmit> {
    let Some(pull) = turn.open_pull() else { return Vec::new() };
    turn.input.config.presubmits.iter().filter(|job| job.runs_on(&pull.base_branch)).collect()
}

pub fn automatic<'a>(turn: &Turn<'a>) -> Vec<&'a Presubmit> {
    let paths = turn.changed_paths();
    presubmits(turn).into_iter().filter(|job| job.is_automatic(&paths)).collect()
}

pub fn workflow_runs(turn: &Turn) -> Vec<WorkflowRun> {
    let checks = turn.checks.as_ref().filter(|_| turn.input.config.runs_workflows);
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

fn record<'a>(turn: &'a Turn, job: &Presubmit) -> Option<&'a JobRun> {
    turn.journal.ci.jobs.iter().find(|run| run.name == job.name)
}

/// A pull request names its own workflows' jobs, so their word is no presubmit's result.
fn is_the_pulls_own(turn: &Turn, run: Option<RunId>) -> bool {
    turn.checks.iter().flat_map(|checks| &checks.runs).any(|it| Some(it.id) == run && it.of_pull)
}

/// Nothing if the job has not been started or heard from on this head.
pub fn result(turn: &Turn, job: &Presubmit) -> Option<JobResult> {
    let (pull, record) = (turn.open_pull()?, record(turn, job));
    let contexts = turn.checks.as_ref()?.contexts();
    // Statuses come first, and a check run's result is copied to the status.
    let shown =
        contexts.iter().find(|it| it.is_named(&job.context) && !is_the_pulls_own(turn, it.run));
    let shown = shown.filter(|shown| {
        shown.state.is_awaited()
            || record
                .is_none_or(|run| shown.at >= run.started_at && Some(shown.at) > run.supersedes)
    });
    let Some(shown) = shown else {
        let started = record.filter(|_| !job.skip_report)?;
        return Some(JobResult {
            state: CheckState::Pending,
            url: None,
            at: started.started_at,
            is_fresh: started.base == pull.base_tip,
        });
    };
    let description = shown.description.unwrap_or_default();
    let named = BASE_MARKERS.iter().find_map(|marker| description.rsplit_once(marker));
    let base = named.map(|(_, base)| base.trim()).or(record.map(|run| run.base.0.as_str()));
    Some(JobResult {
        state: shown.state,
        url: shown.url.map(String::from),
        at: shown.at,
        is_fresh: base == Some(&pull.base_tip.0) || description.contains(ANY_BASE_MARKER),
    })
}

pub fn is_starting(turn: &Turn, job: &Presubmit) -> bool {
    turn.outbox.iter().any(
        |action| matches!(action, Action::StartJob { job: queued, .. } if queued.name == job.name),
    )
}

/// Against the base's present tip.
pub fn start(turn: &mut Turn, cue: &Cue, job: &Presubmit) {
    let Some(pull) = turn.open_pull().filter(|_| !is_starting(turn, job)) else { return };
    let (snapshot, before) = (turn.input.snapshot, result(turn, job));
    let earlier = record(turn, job);
    let owed: Vec<_> =
        earlier.iter().flat_map(|run| &run.owed).chain([&pull.base_tip]).cloned().collect();
    let run = JobRun {
        name: job.name.clone(),
        base: owed[0].clone(),
        owed,
        matched: None,
        copied: false,
        started_at: snapshot.read_at,
        supersedes: before.filter(|it| !it.state.is_awaited()).map(|it| it.at),
    };
    forget(turn, job);
    turn.journal.ci.jobs.push(run);
    turn.journal.ci.starts += 1;

    if !job.skip_report {
        turn.waits(snapshot.read_at, job.timeout);
    }

    let description = with_base("Started.", &pull.base_tip);
    let pending = (!job.skip_report)
        .then(|| StatusOrder::new(&pull.head, &job.context, StatusState::Pending, &description));
    pending.iter().for_each(|status| turn.expect_status(status));
    turn.outbox.retain(|action| !matches!(action, Action::SetStatus { status, .. } if status.context == job.context));
    let order = JobOrder {
        id: format!(
            "{}-{}-{}-{}",
            snapshot.key.repo,
            snapshot.key.number,
            pull.head.short(),
            turn.journal.ci.starts
        ),
        name: job.name.clone(),
        head: pull.head.clone(),
        base_branch: pull.base_branch.clone(),
        base: pull.base_tip.clone(),
        pending,
        started_at: snapshot.read_at,
    };
    turn.outbox.push(Action::StartJob { job: order, asker: cue.reply_to.clone() });
}

/// The runner may have got the order before, and would then report twice.
pub fn expect_repeat(turn: &mut Turn, order: &JobOrder) {
    let mut runs = turn.journal.ci.jobs.iter_mut();
    if let Some(run) = runs.find(|run| run.name == order.name && run.owed.len() < MAX_REPEATS_OWED)
    {
        run.owed.push(order.base.clone());
    }
}

/// Takes back a start that is still queued. Whether there was one.
pub fn call_off(turn: &mut Turn, job: &Presubmit) -> bool {
    let was_starting = is_starting(turn, job);
    turn.outbox.retain(
        |it| !matches!(it, Action::StartJob { job: queued, .. } if queued.name == job.name),
    );
    was_starting
}

/// For a status of our own that stands in for the result. A run that is under way may still
/// report, and must not pass for a later one.
pub fn stand_in(turn: &mut Turn, job: &Presubmit) {
    call_off(turn, job);
    turn.wishes.retain(|(wish, _)| *wish != Wish::Job(job.name.clone()));
    match turn.journal.ci.jobs.iter_mut().find(|run| run.name == job.name) {
        Some(run) if !run.owed.is_empty() => {
            run.owed.truncate(MAX_REPEATS_OWED);
            run.copied = true;
        }
        _ => forget(turn, job),
    }
}

pub fn give_up(turn: &mut Turn, job: &Presubmit, why: &str, url: Option<&str>) {
    let Some(pull) = turn.open_pull() else { return };
    let text = with_base(why, record(turn, job).map_or(&pull.base_tip, |run| &run.base));
    turn.set_status(
        StatusOrder::new(&pull.head, &job.context, StatusState::Error, &text).linking(url),
    );
    stand_in(turn, job);
}

fn forget(turn: &mut Turn, job: &Presubmit) {
    turn.journal.ci.jobs.retain(|run| run.name != job.name);
}

pub fn start_run(turn: &mut Turn, cue: &Cue, run: &WorkflowRun, start: RunStart) {
    let (name, asker) = (run.name.clone(), cue.reply_to.clone());
    turn.outbox.push(Action::Workflow { run: run.id, attempt: run.attempt, name, start, asker });
    expect_run(turn, run.id, start);
}

pub fn expect_run(turn: &mut Turn, id: RunId, start: RunStart) {
    let Some(checks) = &mut turn.checks else { return };
    for run in checks.runs.iter_mut().filter(|run| run.id == id) {
        run.state = CheckState::Pending;
        run.attempt += u32::from(start != RunStart::Release);
        run.updated_at = turn.input.snapshot.read_at;
    }
    let is_rerun = |state| start == RunStart::Whole || state == CheckState::Failed;
    checks.check_runs.retain(|check| check.run != Some(id) || !is_rerun(check.state));
}

/// Copies results that came as check runs to the job's status, and gives up on silent jobs.
pub fn watch(turn: &mut Turn, pull: &Pull) {
    for job in presubmits(turn).into_iter().filter(|job| !job.skip_report) {
        let Some((mut run, now)) = record(turn, job).cloned().zip(result(turn, job)) else {
            continue;
        };
        let mut check_runs = turn.checks.iter().flat_map(|checks| &checks.check_runs);
        let finished = check_runs.find(|check| {
            let is_news = now.state.is_awaited() || check.at > now.at && check.state != now.state;
            let is_result = !check.ours && !check.state.is_awaited() && check.at >= run.started_at;
            check.name.eq_ignore_ascii_case(&job.context)
                && !is_the_pulls_own(turn, check.run)
                && is_result
                && is_news
                && Some(check.at) > run.supersedes
        });
        let finished = finished.map(|check| (check.state, check.url.clone()));
        let is_new_result = !now.state.is_awaited() && Some(now.at) > run.matched;
        let is_our_copy = is_new_result && std::mem::take(&mut run.copied);
        // Results are taken to come in the order of their starts.
        if (finished.is_some() || is_new_result && !is_our_copy) && !run.owed.is_empty() {
            run.base = run.owed.remove(0);
        }
        run.matched = if is_new_result { Some(now.at) } else { run.matched };
        run.copied |= finished.is_some();
        let status = |state, text| {
            StatusOrder::new(&pull.head, &job.context, state, &with_base(text, &run.base))
        };
        let is_silent = finished.is_none() && now.state.is_awaited();
        match finished {
            Some((CheckState::Passed, url)) => {
                turn.set_status(status(StatusState::Success, "Passed.").linking(url.as_deref()))
            }
            Some((_, url)) => {
                turn.set_status(status(StatusState::Failure, "Failed.").linking(url.as_deref()))
            }
            None => {}
        }
        forget(turn, job);
        let started_at = run.started_at;
        turn.journal.ci.jobs.push(run);
        if is_silent && !turn.waits(started_at, job.timeout) {
            let cue = turn.own_cue(format!("job {}", job.name));
            turn.accept(&cue, "marked as an error, as it did not report in time");
            give_up(turn, job, "No result came in time.", now.url.as_deref());
        }
    }
}
