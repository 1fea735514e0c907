//! CI: who may run it, what starts by itself, and the commands.

mod commands;
mod report;
mod trust;

pub use self::trust::who_is_trusted;
use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{EventKind, Label, Message, Pull, Status, Subject};
use crate::rules::cue::{Cue, Said};
use crate::rules::help::{CommandSpec, command};
use crate::rules::jobs;
use crate::rules::plugin::{Intent, Plugin, Reads};
use crate::rules::turn::{Turn, Wish};

pub struct Trigger;

const TESTERS: &str = "Trusted people; anyone on a trusted pull request";
const COMMANDS: &[CommandSpec] = &[
    command(
        "ok-to-test",
        "vouches for the pull request, and runs its automatic jobs",
        "Trusted people",
    )
    .taking("[cancel]", &["", "cancel"])
    .keywords(&["cancel"]),
    command(
        "test",
        "runs the jobs or workflows named, or every automatic job, or lists them",
        TESTERS,
    )
    .taking("NAME...|all|?", &["unit e2e", "all", "?"]),
    command("retest", "reruns what failed on the latest commit, and runs what is missing", TESTERS),
    command("retest-required", "does the same, without optional jobs", TESTERS),
    command(
        "test-manual-required",
        "runs the required jobs that never start by themselves",
        TESTERS,
    ),
];

impl Plugin for Trigger {
    fn plugin(&self) -> &'static str {
        "trigger"
    }

    fn about(&self) -> &'static str {
        "Runs presubmits and GitHub Actions workflows for trusted pull requests, and keeps the comment that lists failed tests."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn claims(&self, line: &CommandLine, config: &RepoConfig) -> bool {
        let line = line.to_string();
        config.presubmits.iter().any(|job| job.is_triggered_by(&line))
    }

    fn intent(&self, line: &CommandLine, _: &RepoConfig) -> Intent {
        if trust::is_cancel(line) { Intent::Blocks } else { Intent::Grants }
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::CHECKS | Reads::FILES
    }

    fn revised(&self, turn: &mut Turn) {
        if turn.pushed && turn.input.snapshot.status != Status::Merged {
            trust::gate(turn);
        }
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        for command in &said.commands {
            // A closed one may be reopened, and would run on the trust that was taken back.
            let may_return = turn.is_pull() && turn.input.snapshot.status != Status::Merged;
            match turn.open && turn.open_pull().is_some()
                || may_return && trust::is_cancel(&command.line)
            {
                true => commands::obey(turn, command, said),
                false => turn.ignore(&command.cue, "only an open pull request has jobs"),
            }
        }
    }

    fn notice(&self, turn: &mut Turn, what: &EventKind, cue: &Cue) {
        let EventKind::Switched { subject: Subject::Label(label), on } = what else { return };
        let saw_head = turn.revision().is_some_and(|it| it.was_seen_by(cue.at, None));
        match on {
            _ if !turn.is_pull() => {}
            // One from before the latest push vouches for nothing.
            true if *label == Label::lgtm() && !saw_head => drop(turn.gained.remove(label)),
            _ if *label != Label::ok_to_test() => {}
            true if trust::label_added(turn, cue) => {
                let cue = Cue { reply_to: None, ..cue.clone() };
                wish_for_automatic_jobs(turn, &cue, "the ok-to-test label was added");
            }
            false if !turn.is_ok_to_test() => trust::withdraw(turn),
            _ => {}
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let Some(pull) = turn.open_pull() else { return };
        trust::gate_reopened(turn);
        let cue = turn.cue_for_author("automatic jobs", "jobs");
        if (turn.pushed || turn.readied) && turn.trusts_pull() {
            if turn.is_ok_to_test() {
                turn.switch_quietly(&cue, Subject::Label(Label::needs_ok_to_test()), false);
            }
            wish_for_automatic_jobs(turn, &cue, "the pull request is trusted");
            if turn.opened && pull.draft && !jobs::automatic(turn).is_empty() {
                turn.post_notice("draft", Message::new("draft_waits"));
            }
        } else if turn.gained.contains(&Label::lgtm())
            && turn.has_label(&Label::lgtm())
            && turn.stirred_by.is_some()
            && !turn.trusts_pull()
        {
            wish_for_automatic_jobs(turn, &cue, "a reviewer gave lgtm to this commit");
        }
        if !pull.draft {
            turn.remove_notice("draft");
        }
        start_wished_jobs(turn, pull);
        trust::release_runs(turn, pull);
        report::keep(turn, pull);
    }
}

/// For an event. Only a command starts jobs on a draft.
fn wish_for_automatic_jobs(turn: &mut Turn, cue: &Cue, why: &str) {
    let mut automatic = jobs::automatic(turn);
    // An override that is read together with the push came after it.
    automatic.retain(|job| !super::overrides::is_queued(turn, &job.context));
    if !automatic.is_empty() && turn.open_pull().is_some_and(|pull| !pull.draft) {
        let names: Vec<_> = automatic.iter().map(|job| job.name.as_str()).collect();
        turn.accept(cue, format!("starting {}, as {why}", names.join(", ")));
        automatic.iter().for_each(|job| turn.wish(Wish::Job(job.name.clone()), cue));
    }
}

fn start_wished_jobs(turn: &mut Turn, pull: &Pull) {
    let mut refused = None;
    for job in jobs::presubmits(turn) {
        match turn.wished(&Wish::Job(job.name.clone())) {
            Some(cue) if pull.conflicts == Some(true) => refused = Some(cue),
            Some(cue) => jobs::start(turn, &cue, job),
            None => {}
        }
    }
    if let Some(cue) = refused {
        turn.refuse(&cue, Message::new("jobs_conflict").with("branch", &pull.base_branch));
    }
}
