//! `/retest`: reruns the failed jobs of the head's GitHub Actions runs.

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Action, Actor, CheckState, Label, Message, WorkflowRun};
use crate::rules::cue::{Command, Said};
use crate::rules::feature::{CommandSpec, Feature, Reads, Sway};
use crate::rules::turn::Turn;

pub struct Trigger;

const COMMANDS: &[CommandSpec] = &[CommandSpec {
    name: "retest",
    keywords: &[],
    summary: "reruns the failed jobs of the latest commit",
}];

impl Feature for Trigger {
    fn plugin(&self) -> &'static str {
        "trigger"
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn sway(&self, _: &CommandLine, _: &RepoConfig) -> Sway {
        Sway::Grants
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads { checks: true, ..Reads::default() }
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let checks = turn.input.snapshot.open_pull().and_then(|pull| pull.checks.as_ref());
        for command in &said.commands {
            let Some(checks) = checks.filter(|_| turn.open) else {
                turn.ignore(&command.cue, "only an open pull request has jobs to rerun");
                continue;
            };
            match why_trusted(turn, &said.comment.author) {
                None => turn.refuse(&command.cue, untrusted(turn)),
                Some(_) if !command.line.rest.is_empty() => {
                    turn.refuse(&command.cue, Message::new("retest_takes_no_names"));
                }
                Some(_) if !turn.input.config.runs_workflows => {
                    turn.refuse(&command.cue, Message::new("retest_workflows_off"));
                }
                Some(trust) => retest(turn, command, &checks.runs, trust),
            }
        }
    }
}

fn why_trusted(turn: &Turn, commenter: &Actor) -> Option<&'static str> {
    if is_trusted(turn, commenter) {
        Some("the commenter is trusted")
    } else if !turn.input.config.trigger.ignore_ok_to_test
        && turn.has_label(&Label::new("ok-to-test"))
    {
        Some("the pull request is labelled ok-to-test")
    } else {
        is_trusted(turn, turn.author()).then_some("the author is trusted")
    }
}

fn is_trusted(turn: &Turn, actor: &Actor) -> bool {
    let (options, facts) = (&turn.input.config.trigger, turn.input.facts);
    actor.is_app(turn.input.app_slug)
        || options.trusted_apps.iter().any(|slug| actor.is_app(slug))
        || !options.only_org_members && facts.access(actor).is_some()
        || facts.is_member(turn.org(), actor)
        || options.trusted_org.as_ref().is_some_and(|org| facts.is_member(org, actor))
}

fn untrusted(turn: &Turn) -> Message {
    let options = &turn.input.config.trigger;
    Message::new("retest_untrusted")
        .with("org", turn.org())
        .with("collaborators_trusted", !options.only_org_members)
        .with("label_grants_trust", !options.ignore_ok_to_test)
        .with("join_org_url", &options.join_org_url)
}

fn retest(turn: &mut Turn, Command { cue, .. }: &Command, runs: &[WorkflowRun], trust: &str) {
    // A command found late is not about a failure that came after it.
    let failed =
        runs.iter().filter(|run| run.state == CheckState::Failed && run.updated_at <= cue.at);
    let failed: Vec<_> = failed.collect();
    let (Some(asker), false) = (&cue.reply_to, failed.is_empty()) else {
        let named = |state| {
            runs.iter().filter(|run| run.state == state).map(|run| &run.name).collect::<Vec<_>>()
        };
        let message = Message::new("retest_nothing_failed")
            .with("running", named(CheckState::Pending))
            .with("unreleased", named(CheckState::Unreleased))
            .with("failed_since", named(CheckState::Failed));
        return turn.refuse(cue, message);
    };
    for run in &failed {
        if !turn.outbox.iter().any(|action| matches!(action, Action::Rerun { run: queued, attempt, .. } if (*queued, *attempt) == (run.id, run.attempt))) {
            let (name, asker) = (run.name.clone(), asker.clone());
            turn.outbox.push(Action::Rerun { run: run.id, attempt: run.attempt, name, asker });
        }
    }
    let names: Vec<_> = failed.iter().map(|run| run.name.as_str()).collect();
    turn.accept(cue, format!("rerunning {}, as {trust}", names.join(", ")));
}
