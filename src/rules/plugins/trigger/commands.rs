//! `/test`, `/retest` and `/ok-to-test`.

use std::collections::BTreeSet;

use super::trust;
use crate::command::CommandLine;
use crate::config::Presubmit;
use crate::domain::{Action, CheckState, Message, RunId, RunStart, WorkflowRun};
use crate::rules::cue::{Command, Cue, Said};
use crate::rules::jobs;
use crate::rules::turn::{Turn, Wish};

#[derive(Default)]
struct Selection<'a> {
    jobs: Vec<&'a Presubmit>,
    runs: Vec<(WorkflowRun, RunStart)>,
    /// Workflows that cannot be started as they are.
    busy: Vec<WorkflowRun>,
    unknown: Vec<String>,
}

pub fn obey(turn: &mut Turn, Command { line, cue }: &Command, said: &Said) {
    let options = &turn.input.config.trigger;
    let (is_vouching, saw_head) = (line.name == "ok-to-test", trust::saw_head(turn, said.comment));
    let is_trusted = || turn.trusts(&said.comment.author);
    if is_vouching && options.ignore_ok_to_test {
        return turn.refuse(cue, Message::new("ok_to_test_off"));
    }
    let why = match trust::is_cancel(line) {
        true if is_trusted() => {
            turn.accept(cue, "the commenter is trusted");
            trust::withdraw(turn);
            return trust::swap_labels(turn, cue, false);
        }
        true => {
            return turn.refuse(cue, trust::who_is_trusted(turn, "ok_to_test_cancel_untrusted"));
        }
        // "/ok-to-test is what this needs" vouches for nothing.
        false if is_vouching && !line.rest.is_empty() => {
            return turn.refuse(cue, Message::new("alone_on_its_line").with("name", &line.name));
        }
        false if !is_vouching && turn.is_ok_to_test() => "the pull request is ok to test",
        false if is_trusted() => "the commenter is trusted",
        false if turn.trusts_pull() => "the pull request is trusted",
        false => return turn.refuse(cue, trust::who_is_trusted(turn, "test_untrusted")),
    };
    // A plain `/ok-to-test` outlasts later pushes anyway. Anything else is about one head.
    let outlasts_pushes = is_vouching && !options.ok_to_test_per_commit;
    if !saw_head && !outlasts_pushes && !turn.trusts_pull() {
        return turn.refuse(cue, Message::new("before_push"));
    }
    // Without `/ok-to-test`, a trusted person's `/test` is the only way to let a held run go.
    let releases = options.ignore_ok_to_test && saw_head && is_trusted();
    if is_vouching {
        let has_authority = is_trusted() || turn.trusts(turn.author());
        if saw_head && is_trusted() {
            trust::vouch(turn);
        }
        if has_authority {
            trust::swap_labels(turn, cue, true);
        }
    }
    match select(turn, line, cue, releases) {
        Some(selection) if selection.is_empty() && !selection.unknown.is_empty() => {
            list_jobs(turn, cue, said, selection.unknown)
        }
        Some(selection) => run(turn, cue, line, selection, why),
        None => list_jobs(turn, cue, said, Vec::new()),
    }
}

/// Nothing if the line asks for the list of jobs, or makes no sense.
fn select<'a>(
    turn: &Turn<'a>,
    line: &CommandLine,
    cue: &Cue,
    releases: bool,
) -> Option<Selection<'a>> {
    let (all, automatic) = (jobs::presubmits(turn), jobs::automatic(turn));
    let text = line.to_string();
    let mut selection = Selection {
        jobs: all.iter().copied().filter(|job| job.is_triggered_by(&text)).collect(),
        ..Selection::default()
    };
    let is_automatic = |job: &Presubmit| automatic.iter().any(|it| it.name == job.name);
    // A command found late is not about a failure that came after it.
    let needs_retest = |job: &Presubmit| match jobs::result(turn, job) {
        Some(result) => result.state == CheckState::Failed && result.at <= cue.at,
        None => is_automatic(job),
    };
    let mut failed_runs = jobs::workflow_runs(turn);
    failed_runs.retain(|run| run.state == CheckState::Failed && run.updated_at <= cue.at);
    match (line.name.as_str(), line.rest.as_str()) {
        ("ok-to-test", _) => selection.jobs.extend(automatic),
        ("retest" | "retest-required", "") => {
            let with_optional = line.name == "retest";
            selection.jobs.extend(
                all.into_iter().filter(|job| (with_optional || !job.optional) && needs_retest(job)),
            );
            failed_runs.retain(|run| with_optional || super::report::is_required(turn, run));
            selection.runs.extend(failed_runs.into_iter().map(|run| (run, RunStart::FailedJobs)));
        }
        ("test-manual-required", "") => {
            selection.jobs.extend(all.into_iter().filter(|job| job.is_manual() && !job.optional))
        }
        ("test", rest) if !["", "?"].contains(&rest) => {
            let claimed = std::mem::take(&mut selection.jobs);
            // A workflow's name may have blanks in it.
            let whole = jobs::as_word(rest.trim_matches('"'));
            if !selection.add_workflow(turn, &whole) || line.names().count() < 2 {
                for name in line.names() {
                    if name.eq_ignore_ascii_case("all") {
                        selection.jobs.extend(&automatic);
                        selection
                            .runs
                            .extend(failed_runs.drain(..).map(|run| (run, RunStart::FailedJobs)));
                        selection.busy.extend(
                            jobs::workflow_runs(turn)
                                .into_iter()
                                .filter(|run| releases && run.state == CheckState::Unreleased),
                        );
                    } else if !selection.add_job(&all, name) && !selection.add_workflow(turn, name)
                    {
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
    let held = selection.busy.extract_if(.., |run| releases && run.state == CheckState::Unreleased);
    selection.runs.extend(held.map(|run| (run, RunStart::Release)));
    Some(selection)
}

impl<'a> Selection<'a> {
    fn is_empty(&self) -> bool {
        self.jobs.is_empty() && self.runs.is_empty() && self.busy.is_empty()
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

    fn add_workflow(&mut self, turn: &Turn, word: &str) -> bool {
        let mut runs = jobs::workflow_runs(turn);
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

fn run(turn: &mut Turn, cue: &Cue, line: &CommandLine, mut selection: Selection, why: &str) {
    selection.runs.sort_by_key(|(run, _)| run.id);
    selection.runs.dedup_by_key(|(run, _)| run.id);
    let jobs = selection.jobs.iter().map(|job| job.name.as_str());
    let names: BTreeSet<_> =
        jobs.chain(selection.runs.iter().map(|(run, _)| run.name.as_str())).collect();
    if !names.is_empty() {
        turn.accept(
            cue,
            format!("running {}, as {why}", Vec::from_iter(names.iter().copied()).join(", ")),
        );
        let stale = std::mem::take(&mut turn.journal.ci.help_replies);
        turn.outbox.extend(stale.into_iter().map(|key| Action::Retract { key }));
    }
    selection.jobs.iter().for_each(|job| turn.wish(Wish::Job(job.name.clone()), cue));
    selection.runs.iter().for_each(|(run, start)| jobs::start_run(turn, cue, run, *start));

    // Commands in one comment combine, so what an earlier line started is no obstacle.
    let started = started_by(turn, cue);
    let busy = |state| -> BTreeSet<_> {
        let runs =
            selection.busy.iter().filter(|run| run.state == state && !started.contains(&run.id));
        runs.map(|run| &run.name).collect()
    };
    let (running, unreleased) = (busy(CheckState::Pending), busy(CheckState::Unreleased));
    if !running.is_empty() || !unreleased.is_empty() {
        let message = Message::new("workflow_busy").with("running", running);
        turn.refuse(cue, message.with("unreleased", unreleased));
    }
    let reruns = line.name.starts_with("retest")
        || line.rest.eq_ignore_ascii_case("all") && !jobs::workflow_runs(turn).is_empty();
    match line.name.as_str() {
        _ if !selection.unknown.is_empty() => turn.refuse(cue, job_list(turn, selection.unknown)),
        _ if !names.is_empty() || !selection.busy.is_empty() => {}
        "ok-to-test" => turn.accept(cue, why),
        _ if reruns && !started.is_empty() => turn.ignore(cue, "an earlier line has rerun it all"),
        _ if reruns => turn.refuse(cue, nothing_failed(turn, cue)),
        _ => turn.refuse(cue, job_list(turn, Vec::new())),
    }
}

/// The runs that the cue's comment has asked for so far.
fn started_by(turn: &Turn, cue: &Cue) -> Vec<RunId> {
    let key = cue.reply_to.as_ref().map(|to| &to.key);
    let run_of = |action: &Action| match action {
        Action::Workflow { run, asker: Some(asker), .. } if Some(&asker.key) == key => Some(*run),
        _ => None,
    };
    turn.outbox.iter().filter_map(run_of).collect()
}

fn nothing_failed(turn: &Turn, cue: &Cue) -> Message {
    let presubmits = jobs::presubmits(turn).into_iter();
    let presubmits = presubmits
        .filter_map(|job| jobs::result(turn, job).map(|it| (job.name.clone(), it.state, it.at)));
    let runs =
        jobs::workflow_runs(turn).into_iter().map(|run| (run.name, run.state, run.updated_at));
    let all: Vec<_> = presubmits.chain(runs).collect();
    let named = |state| {
        all.iter()
            .filter(|it| it.1 == state && (state != CheckState::Failed || it.2 > cue.at))
            .map(|it| &it.0)
            .collect::<Vec<_>>()
    };
    Message::new("retest_nothing_failed")
        .with("running", named(CheckState::Pending))
        .with("unreleased", named(CheckState::Unreleased))
        .with("failed_since", named(CheckState::Failed))
}

fn list_jobs(turn: &mut Turn, cue: &Cue, said: &Said, unknown: Vec<String>) {
    turn.refuse(cue, job_list(turn, unknown));
    if crate::command::scan(said.body).len() == 1 {
        turn.journal.ci.help_replies.extend(cue.reply_to.as_ref().map(|to| to.key.clone()));
    }
}

fn job_list(turn: &Turn, unknown: Vec<String>) -> Message {
    let all = jobs::presubmits(turn);
    let commands = |optional| {
        all.iter()
            .filter(|job| job.optional == optional)
            .map(|job| job.rerun_command())
            .collect::<Vec<_>>()
    };
    let workflows: BTreeSet<_> = jobs::workflow_runs(turn)
        .iter()
        .map(|run| format!("/test {}", jobs::word_for(run)))
        .collect();
    Message::new("job_list")
        .with("unknown", unknown)
        .with("required", commands(false))
        .with("optional", commands(true))
        .with("workflows", workflows)
        .with("automatic", jobs::automatic(turn).iter().map(|job| &job.name).collect::<Vec<_>>())
}
