//! What `/test`, `/retest` and `/ok-to-test` run.

use std::collections::BTreeSet;

use super::trust;
use crate::command::CommandLine;
use crate::config::Presubmit;
use crate::domain::{
    Action, CheckState, CommentKey, DeferredRetest, GrantKind, Message, RunId, RunStart, Source,
    WorkflowRun,
};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effects, Record, Tester};
use crate::rules::view::Present;
use crate::rules::{jobs, verdict};

#[derive(Default)]
struct Selection<'a> {
    jobs: Vec<&'a Presubmit>,
    runs: Vec<(WorkflowRun, RunStart)>,
    /// Workflows that cannot be started as they are.
    busy: Vec<WorkflowRun>,
    /// Workflows that are still running, though a job of theirs has failed.
    failing: Vec<WorkflowRun>,
    unknown: Vec<String>,
}

/// What the requests of one decision have asked for so far.
pub struct Starts<'a> {
    pub jobs: Vec<(Cause, &'a Presubmit)>,
    runs: Vec<(Source, RunId)>,
    /// The replies that only list the jobs, which go with the next command that runs one.
    pub help_replies: Vec<CommentKey>,
    pub deferred: Vec<DeferredRetest>,
}

impl Starts<'_> {
    pub fn new(now: &Present) -> Self {
        Self {
            jobs: Vec::new(),
            runs: Vec::new(),
            help_replies: now.journal.ci.help_replies.clone(),
            deferred: now.journal.ci.deferred_retests.clone(),
        }
    }
}

/// Reruns the failed jobs of each workflow that has ended since somebody asked for that.
pub fn carry_out_deferred(now: &Present, effects: &mut Effects, mut deferred: Vec<DeferredRetest>) {
    let runs = jobs::workflow_runs(now);
    deferred.retain(|retest| {
        let Some(run) = runs.iter().find(|it| it.id == retest.run) else {
            return now.checks().is_some_and(|checks| checks.has_gaps);
        };
        if run.attempt != retest.attempt {
            // Somebody else has rerun it, or this read is an old one.
            return run.attempt < retest.attempt;
        }
        let cause = Cause {
            reply_to: retest.asker.clone(),
            ..now.own_cause(format!("workflow {}", run.name))
        };
        let asked = Cause { position: retest.position, ..cause.clone() };
        if !trust::is_still_allowed(now, &asked, retest.vouches_for_head) {
            effects.ignore(&cause, "not rerun, as it is not ok to test any more");
            return false;
        }
        if run.state == CheckState::Failed {
            effects.accept(&cause, "rerunning its failed jobs, as was asked for while it ran");
            effects.start_run(&cause, run, RunStart::FailedJobs);
        }
        run.state.is_awaited()
    });
    effects.keep(Record::DeferredRetests(deferred));
}

pub fn obey<'a>(
    now: &Present<'a>,
    effects: &mut Effects,
    starts: &mut Starts<'a>,
    cause: &Cause,
    line: &CommandLine,
    asker: Tester,
) {
    let is_vouching = line.name == "ok-to-test";
    if !trust::is_still_allowed(now, cause, asker.vouches_for_head && !is_vouching) {
        return effects.ignore(cause, "nothing is run, as it is not ok to test any more");
    }
    // Without `/ok-to-test`, a trusted person's `/test` is the only way to let a held run go.
    let releases = now.config.trigger.ignore_ok_to_test && asker.vouches_for_head;
    let unknown = match select(now, line, cause, releases) {
        Some(selection) if selection.is_empty() && !selection.unknown.is_empty() => {
            selection.unknown
        }
        Some(selection) => {
            return run(now, effects, starts, (cause, line), selection, asker);
        }
        None => Vec::new(),
    };
    effects.refuse(cause, job_list(now, unknown));
    let reply = cause.reply_to.as_ref().filter(|_| asker.said_nothing_else);
    starts.help_replies.extend(reply.map(|to| to.key.clone()));
}

/// Nothing if the line asks for the list of jobs, or makes no sense.
fn select<'a>(
    now: &Present<'a>,
    line: &CommandLine,
    cause: &Cause,
    releases: bool,
) -> Option<Selection<'a>> {
    let (all, automatic) = (jobs::presubmits(now), jobs::automatic(now));
    let text = line.to_string();
    let mut selection = Selection {
        jobs: all.iter().copied().filter(|job| job.is_triggered_by(&text)).collect(),
        ..Selection::default()
    };
    let is_automatic = |job: &Presubmit| automatic.iter().any(|it| it.name == job.name);
    // A command found late is not about a failure that came after it.
    let needs_retest = |job: &Presubmit| match jobs::result(now, job) {
        Some(result) => result.state == CheckState::Failed && result.at <= cause.at(),
        None => is_automatic(job),
    };
    let mut failed_runs = jobs::workflow_runs(now);
    failed_runs.retain(|run| had_failed(now, run, cause));
    match (line.name.as_str(), line.rest.as_str()) {
        ("ok-to-test", _) => selection.jobs.extend(super::not_overridden(now)),
        ("retest" | "retest-required", "") => {
            let with_optional = line.name == "retest";
            selection.jobs.extend(
                all.into_iter().filter(|job| (with_optional || !job.optional) && needs_retest(job)),
            );
            failed_runs.retain(|run| with_optional || super::report::is_required(now, run));
            selection.runs.extend(failed_runs.into_iter().map(|run| (run, RunStart::FailedJobs)));
        }
        ("test-manual-required", "") => {
            selection.jobs.extend(all.into_iter().filter(|job| job.is_manual() && !job.optional))
        }
        ("test", rest) if !["", "?"].contains(&rest) => {
            let claimed = std::mem::take(&mut selection.jobs);
            // A workflow's name may have blanks in it.
            let whole = jobs::as_word(rest.trim_matches('"'));
            if !selection.add_workflow(now, &whole) || line.names().count() < 2 {
                for name in line.names() {
                    if name.eq_ignore_ascii_case("all") {
                        selection.jobs.extend(&automatic);
                        selection
                            .runs
                            .extend(failed_runs.drain(..).map(|run| (run, RunStart::FailedJobs)));
                        selection.busy.extend(
                            jobs::workflow_runs(now)
                                .into_iter()
                                .filter(|run| releases && run.state == CheckState::Unreleased),
                        );
                    } else if !selection.add_job(&all, name) && !selection.add_workflow(now, name) {
                        selection.unknown.push(name.to_owned());
                    }
                }
            }
            // A custom trigger may be several words, of which none is a name.
            if claimed.iter().any(|job| selection.jobs.iter().all(|named| named.name != job.name)) {
                selection.unknown.clear();
            }
            selection.jobs.extend(claimed);
        }
        _ if !selection.jobs.is_empty() => {}
        _ => return None,
    }
    let failing = selection.runs.extract_if(.., |(run, _)| run.state == CheckState::Pending);
    selection.failing = failing.map(|(run, _)| run).collect();
    let held = selection.busy.extract_if(.., |run| releases && run.state == CheckState::Unreleased);
    selection.runs.extend(held.map(|run| (run, RunStart::Release)));
    Some(selection)
}

/// Whether the run, or one of its jobs, had failed when the command was given.
fn had_failed(now: &Present, run: &WorkflowRun, cause: &Cause) -> bool {
    let mut jobs = now.checks().into_iter().flat_map(|checks| &checks.check_runs);
    let has_failed_job = jobs.any(|job| {
        job.run == Some(run.id) && job.state == CheckState::Failed && job.at <= cause.at()
    });
    match run.state {
        CheckState::Failed => has_failed_job || run.updated_at <= cause.at(),
        CheckState::Pending => has_failed_job,
        CheckState::Passed | CheckState::Unreleased => false,
    }
}

impl<'a> Selection<'a> {
    fn is_empty(&self) -> bool {
        self.jobs.is_empty()
            && self.runs.is_empty()
            && self.busy.is_empty()
            && self.failing.is_empty()
    }

    fn add_job(&mut self, all: &[&'a Presubmit], name: &str) -> bool {
        let line = format!("/test {name}");
        let is_meant = |job: &&&Presubmit| {
            job.is_triggered_by(&line) || job.rerun_command().eq_ignore_ascii_case(&line)
        };
        let before = self.jobs.len();
        self.jobs.extend(all.iter().filter(is_meant));
        self.jobs.len() > before
    }

    fn add_workflow(&mut self, now: &Present, word: &str) -> bool {
        let mut runs = jobs::workflow_runs(now);
        runs.retain(|run| jobs::word_for(run).eq_ignore_ascii_case(word));
        for run in &runs {
            match run.state.is_awaited() {
                true => self.busy.push(run.clone()),
                false => self.runs.push((run.clone(), RunStart::Whole)),
            }
        }
        !runs.is_empty()
    }
}

fn run<'a>(
    now: &Present,
    effects: &mut Effects,
    starts: &mut Starts<'a>,
    (cause, line): (&Cause, &CommandLine),
    mut selection: Selection<'a>,
    Tester { why_allowed: why, vouches_for_head, .. }: Tester,
) {
    // An override that is no older than the comment has the last word.
    let overrides = now.standing(GrantKind::Override);
    selection
        .jobs
        .retain(|job| overrides.on(&job.context).is_none_or(|it| it.position.at < cause.at()));
    // Commands in one comment combine, so what an earlier line started is no obstacle.
    let started: Vec<_> =
        starts.runs.iter().filter(|it| it.0 == cause.position.source).map(|it| it.1).collect();
    selection.runs.retain(|(run, _)| !started.contains(&run.id));
    selection.runs.sort_by_key(|(run, _)| run.id);
    selection.runs.dedup_by_key(|(run, _)| run.id);
    let jobs = selection.jobs.iter().map(|job| job.name.as_str());
    let names: BTreeSet<_> =
        jobs.chain(selection.runs.iter().map(|(run, _)| run.name.as_str())).collect();
    if !names.is_empty() {
        effects.accept(
            cause,
            format!("running {}, as {why}", Vec::from_iter(names.iter().copied()).join(", ")),
        );
        starts.help_replies.drain(..).for_each(|key| effects.queue(Action::Retract { key }));
    }
    starts.jobs.extend(selection.jobs.iter().map(|job| (cause.clone(), *job)));
    for (run, start) in &selection.runs {
        starts.runs.push((cause.position.source, run.id));
        effects.start_run(cause, run, *start);
    }

    if !selection.failing.is_empty() {
        let workflows = BTreeSet::from_iter(selection.failing.iter().map(|run| run.name.as_str()));
        let listed = Vec::from_iter(workflows.iter().copied()).join(", ");
        effects.accept(cause, format!("rerunning {listed} once that has ended, as {why}"));
        effects.tell(cause, Message::new("retest_deferred").with("workflows", workflows));
    }
    for run in &selection.failing {
        let (position, asker) = (cause.position, cause.reply_to.clone());
        starts.deferred.retain(|it| it.run != run.id);
        starts.deferred.push(DeferredRetest {
            run: run.id,
            attempt: run.attempt,
            position,
            asker,
            vouches_for_head,
        });
    }

    let busy = |state| -> BTreeSet<_> {
        let runs =
            selection.busy.iter().filter(|run| run.state == state && !started.contains(&run.id));
        runs.map(|run| &run.name).collect()
    };
    let (running, unreleased) = (busy(CheckState::Pending), busy(CheckState::Unreleased));
    if !running.is_empty() || !unreleased.is_empty() {
        let message = Message::new("workflow_busy").with("running", running);
        effects.refuse(cause, message.with("unreleased", unreleased));
    }
    let rejoins = line.name.starts_with("retest")
        && verdict::ejection(now).is_some_and(|thrown_out| thrown_out.at <= cause.at());
    if rejoins {
        effects.accept(cause, format!("putting it back in the merge pool, as {why}"));
        effects.keep(Record::Retested(cause.at()));
    }
    let reruns = line.name.starts_with("retest")
        || line.rest.eq_ignore_ascii_case("all") && !jobs::workflow_runs(now).is_empty();
    match line.name.as_str() {
        _ if !selection.unknown.is_empty() => {
            effects.refuse(cause, job_list(now, selection.unknown))
        }
        _ if rejoins
            || !names.is_empty()
            || !selection.busy.is_empty()
            || !selection.failing.is_empty() => {}
        "ok-to-test" => {}
        _ if !started.is_empty() => effects.ignore(cause, "an earlier line has rerun it all"),
        _ if reruns => effects.refuse(cause, nothing_failed(now, cause)),
        _ => effects.refuse(cause, job_list(now, Vec::new())),
    }
}

fn nothing_failed(now: &Present, cause: &Cause) -> Message {
    let presubmits = jobs::presubmits(now).into_iter();
    let presubmits = presubmits
        .filter_map(|job| jobs::result(now, job).map(|it| (job.name.clone(), it.state, it.at)));
    let runs =
        jobs::workflow_runs(now).into_iter().map(|run| (run.name, run.state, run.updated_at));
    let all: Vec<_> = presubmits.chain(runs).collect();
    let named = |state| {
        all.iter()
            .filter(|it| it.1 == state && (state != CheckState::Failed || it.2 > cause.at()))
            .map(|it| &it.0)
            .collect::<Vec<_>>()
    };
    Message::new("retest_nothing_failed")
        .with("running", named(CheckState::Pending))
        .with("unreleased", named(CheckState::Unreleased))
        .with("failed_since", named(CheckState::Failed))
}

fn job_list(now: &Present, unknown: Vec<String>) -> Message {
    let all = jobs::presubmits(now);
    let commands = |optional| {
        all.iter()
            .filter(|job| job.optional == optional)
            .map(|job| job.rerun_command())
            .collect::<Vec<_>>()
    };
    let workflows: BTreeSet<_> = jobs::workflow_runs(now)
        .iter()
        .map(|run| format!("/test {}", jobs::word_for(run)))
        .collect();
    Message::new("job_list")
        .with("unknown", unknown)
        .with("required", commands(false))
        .with("optional", commands(true))
        .with("workflows", workflows)
        .with("automatic", jobs::automatic(now).iter().map(|job| &job.name).collect::<Vec<_>>())
}
