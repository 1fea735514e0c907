//! CI: who may run it, what starts by itself, and the commands.

mod commands;
mod report;
mod trust;

pub use self::trust::{awaits_ok_to_test, who_is_trusted};
use crate::command::{CommandLine, ReviewCommand};
use crate::config::{Presubmit, RepoConfig};
use crate::domain::{GrantKind, Label, Message, Pull};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effects, Record, Request};
use crate::rules::help::{CommandSpec, command};
use crate::rules::plugin::{Intent, LabelChange, Plugin, Reads, Settle, Stage};
use crate::rules::text::Command;
use crate::rules::view::{Moment, Present};
use crate::rules::{jobs, repo_jobs};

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
    fn name(&self) -> &'static str {
        "trigger"
    }

    fn about(&self) -> &'static str {
        "Runs the jobs of the config, called presubmits, and GitHub Actions workflows for trusted pull requests, and keeps the comment that lists failed tests."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn claims(&self, line: &CommandLine, config: &RepoConfig) -> bool {
        let line = line.to_string();
        // A webhook does not show which commands the pull request's own jobs have.
        config.has_unread_jobs() || config.presubmits.iter().any(|job| job.is_triggered_by(&line))
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::UsesAuthority
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::CHECKS | Reads::FILES
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let may_return = moment.is_pull && !moment.is_merged();
        match command.review {
            // A closed one may be reopened, and would run on the trust that was taken back.
            Some(ReviewCommand::CancelOkToTest) if may_return => {
                trust::obey(moment, effects, command)
            }
            None if !moment.live => {}
            _ if !may_return || !moment.is_open() => {
                effects.ignore(&command.cause, "only an open pull request has jobs")
            }
            Some(_) => trust::obey(moment, effects, command),
            None => trust::ask_to_test(moment, effects, command),
        }
    }

    fn on_label(&self, moment: &Moment, change: &LabelChange, effects: &mut Effects) {
        trust::follow_label(moment, change, effects);
        // Without the lgtm plugin there is no grant to go by, only the label.
        let is_lgtm = *change.label == Label::lgtm() && !moment.config.plugins.contains("lgtm");
        if is_lgtm && change.on && moment.revision().value().is_some() {
            effects.request(&change.cause.unanswered(), Request::JobsForLgtm);
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[
            (Stage::Grants, trust::keep_labels),
            (Stage::Checks, start_jobs),
            (Stage::Merge, report::keep),
        ]
    }
}

fn start_jobs(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return };
    let mut starts = commands::Starts::new(now);
    for (cause, request) in now.requests {
        match request {
            Request::Test { line, asker } => {
                commands::obey(now, effects, &mut starts, cause, line, *asker)
            }
            Request::AutomaticJobs(why) if trust::is_still_allowed(now, cause, false) => {
                starts.jobs.extend(automatic_jobs(now, effects, pull, cause, why));
            }
            _ => {}
        }
    }
    let cause = now.cause_for_author("automatic jobs", "jobs");
    if (now.news.pushed || now.news.readied) && now.trusts_pull() {
        starts.jobs.extend(automatic_jobs(
            now,
            effects,
            pull,
            &cause,
            "the pull request is trusted",
        ));
        if now.news.opened && pull.draft && !jobs::automatic(now).is_empty() {
            effects.post_standing("draft", Message::new("draft_waits"));
        }
    } else if has_gained_lgtm(now) && !now.trusts_pull() {
        starts.jobs.extend(automatic_jobs(
            now,
            effects,
            pull,
            &cause,
            "a reviewer gave lgtm to this commit",
        ));
    }
    if !pull.draft {
        effects.remove_standing("draft");
    }
    repo_jobs::point_out_mistake(now, effects);
    starts.jobs.retain(|(_, job)| !job.is_left_to_prow());
    let withheld = starts.jobs.extract_if(.., |(_, job)| !repo_jobs::may_start(now, job)).last();
    if let Some((cause, _)) = withheld {
        effects.refuse(&cause, Message::new("repo_jobs_untrusted"));
    }
    match starts.jobs.last() {
        Some((cause, _)) if pull.conflicts == Some(true) => {
            effects.refuse(cause, Message::new("jobs_conflict").with("branch", pull.own_base().0));
        }
        _ => {
            for job in jobs::presubmits(now) {
                let asked = starts.jobs.iter().rfind(|(_, it)| it.name == job.name);
                asked.inspect(|(cause, _)| effects.start_job(cause, job));
            }
        }
    }
    effects.keep(Record::HelpReplies(starts.help_replies));
    commands::carry_out_deferred(now, effects, starts.deferred);
    trust::release_runs(now, effects, pull);
}

fn has_gained_lgtm(now: &Present) -> bool {
    let is_given = |at| at >= now.input.live_from;
    let standing = now.standing(GrantKind::Lgtm);
    let has_new_grant = standing.grants.iter().any(|it| now.is_new(it) && is_given(it.position.at));
    let is_first = now.findings.gained_labels.contains(&Label::lgtm()) || now.news.pushed;
    now.has_label(&Label::lgtm())
        && (has_new_grant && is_first
            || now.requested(|it| matches!(it, Request::JobsForLgtm)).is_some())
}

/// For an event. Only a command starts jobs on a draft.
fn automatic_jobs<'a>(
    now: &Present<'a>,
    effects: &mut Effects,
    pull: &Pull,
    cause: &Cause,
    why: &str,
) -> Vec<(Cause, &'a Presubmit)> {
    let mut automatic = not_overridden(now);
    automatic.retain(|job| !pull.draft && !job.is_left_to_prow() && repo_jobs::may_start(now, job));
    if !automatic.is_empty() {
        let names: Vec<_> = automatic.iter().map(|job| job.name.as_str()).collect();
        effects.accept(cause, format!("starting {}, as {why}", names.join(", ")));
    }
    automatic.into_iter().map(|job| (cause.clone(), job)).collect()
}

/// The automatic jobs, less those that are overridden on this head and base.
fn not_overridden<'a>(now: &Present<'a>) -> Vec<&'a Presubmit> {
    let mut automatic = jobs::automatic(now);
    automatic.retain(|job| jobs::overridden(now, job).is_none_or(|result| !result.is_fresh));
    automatic
}
