//! `/override`: somebody in charge passes a check by hand, for one head.

use std::collections::BTreeSet;

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{
    Action, Actor, CheckState, Context, Message, Pull, Status, StatusOrder, StatusState,
};
use crate::rules::cue::{Command, Said};
use crate::rules::help::{CommandSpec, command};
use crate::rules::jobs;
use crate::rules::plugin::{Intent, Plugin, Reads};
use crate::rules::turn::Turn;

pub struct Override;

const WHO: &str = "Admins, and whoever `override` in the config names";
const COMMANDS: &[CommandSpec] = &[
    command(
        "override",
        "passes checks on the latest commit; a presubmit is run again if the base moves",
        WHO,
    )
    .taking("NAME...", &["unit \"Build and test\""]),
    command("override-sticky", "does the same, whatever the base does", WHO)
        .taking("NAME...", &["e2e"]),
    command("override-cancel", "fails the overridden checks named, or all of them", WHO)
        .taking("[NAME...]", &["", "e2e"]),
];
pub const OVERRIDDEN_BY: &str = "Overridden by";

impl Plugin for Override {
    fn plugin(&self) -> &'static str {
        "override"
    }

    fn about(&self) -> &'static str {
        "Passes a status or check run by hand. One unknown name refuses the whole command."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, line: &CommandLine, _: &RepoConfig) -> Intent {
        if cancels(line) { Intent::Blocks } else { Intent::Grants }
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::CHECKS
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let (comment, options) = (said.comment, &turn.input.config.overrides);
        for command @ Command { line, cue } in &said.commands {
            let saw_head = turn
                .revision()
                .is_some_and(|it| it.was_seen_by(comment.at, comment.commit.as_ref()));
            match turn.open_pull() {
                None if cancels(line)
                    && turn.is_pull()
                    && turn.input.snapshot.status == Status::Closed =>
                {
                    turn.refuse(cue, Message::new("override_cancel_closed"))
                }
                None => turn.ignore(cue, "only an open pull request has checks"),
                Some(pull) if !may_override(turn, pull, &comment.author) => {
                    let refusal = Message::new("override_not_allowed")
                        .with("owners", options.allow_top_level_owners);
                    turn.refuse(cue, refusal.with("teams", &options.allowed_teams));
                }
                Some(_) if !saw_head && !cancels(line) => {
                    turn.refuse(cue, Message::new("before_push"))
                }
                Some(pull) => obey(turn, pull, command, &comment.author),
            }
        }
    }
}

fn cancels(line: &CommandLine) -> bool {
    line.name == "override-cancel"
}

pub fn is_queued(turn: &Turn, context: &str) -> bool {
    turn.outbox.iter().any(|action| {
        matches!(action, Action::SetStatus { status, .. } if status.context.eq_ignore_ascii_case(context) && turn.is_head(&status.commit) && status.description.starts_with(OVERRIDDEN_BY))
    })
}

fn may_override(turn: &Turn, pull: &Pull, actor: &Actor) -> bool {
    let options = &turn.input.config.overrides;
    turn.is_admin(actor)
        || options
            .allowed_teams
            .iter()
            .any(|team| turn.input.facts.is_in_team(turn.org(), team, actor))
        || options.allow_top_level_owners
            && actor.is_person()
            && turn.root_approvers(&pull.base_tip).contains(&actor.login)
}

fn names(text: &str) -> Vec<&str> {
    let parts = text.split('"').enumerate().flat_map(|(index, part)| match index % 2 {
        0 => part.split([' ', '\t', ',']).collect(),
        _ => vec![part],
    });
    parts.filter(|name| !name.is_empty()).collect()
}

/// The contexts that the command may name.
fn eligible(turn: &Turn, pull: &Pull, cancelling: bool) -> BTreeSet<String> {
    let Some(checks) = &turn.checks else { return BTreeSet::new() };
    let contexts = checks.contexts();
    let is_overridden = |context: &Context| match context.description {
        Some(text) => text.starts_with(OVERRIDDEN_BY),
        None => checks.check_runs.iter().any(|check| check.ours && context.is_named(&check.name)),
    };
    let shown = contexts.iter().filter(|context| match context.state {
        CheckState::Passed => cancelling && is_overridden(context),
        _ => !cancelling,
    });
    let mut eligible: BTreeSet<_> = shown.map(|context| context.name.to_owned()).collect();
    if !cancelling {
        let protected = turn
            .input
            .facts
            .branch(&pull.base_branch)
            .into_iter()
            .flat_map(|it| it.required_checks.clone());
        let configured = turn
            .input
            .config
            .tide
            .iter()
            .flat_map(|tide| tide.contexts(&pull.base_branch).required);
        let automatic = jobs::presubmits(turn)
            .into_iter()
            .filter(|job| job.always_runs() && !job.skip_report)
            .map(|job| job.context.clone());
        let is_running = |name: &&String| checks.runs.iter().any(|run| run.name == **name);
        let vanished = turn.journal.ci.seen.iter().filter(|name| !is_running(name)).cloned();
        let required = protected.chain(configured).chain(automatic).chain(vanished);
        eligible.extend(required.filter(|name| !contexts.iter().any(|it| it.is_named(name))));
    }
    // The verdict is not a check, and would be written again at once.
    eligible.retain(|name| {
        turn.input
            .config
            .tide
            .as_ref()
            .is_none_or(|tide| !tide.status_context.eq_ignore_ascii_case(name))
    });
    eligible
}

fn obey(turn: &mut Turn, pull: &Pull, Command { line, cue }: &Command, actor: &Actor) {
    let valid = eligible(turn, pull, cancels(line));
    let presubmits = jobs::presubmits(turn);
    let context_of = |name: &str| {
        let job = presubmits
            .iter()
            .find(|job| job.name.eq_ignore_ascii_case(name))
            .map(|job| job.context.as_str());
        let find = |name: &str| valid.iter().find(|it| it.eq_ignore_ascii_case(name));
        find(name).or_else(|| find(job?)).cloned()
    };
    let named =
        if context_of(&line.rest).is_some() { vec![line.rest.as_str()] } else { names(&line.rest) };
    let unknown: Vec<_> = named.iter().filter(|name| context_of(name).is_none()).collect();
    let chosen: BTreeSet<_> = match named.is_empty() && cancels(line) {
        true => valid.clone(),
        false => named.iter().filter_map(|name| context_of(name)).collect(),
    };
    if chosen.is_empty() || !unknown.is_empty() {
        return turn.refuse(
            cue,
            Message::new("override_unknown")
                .with("unknown", unknown)
                .with("valid", &valid)
                .with("cancelling", cancels(line)),
        );
    }
    let (state, text) = match line.name.as_str() {
        "override-cancel" => {
            (StatusState::Failure, format!("Override cancelled by {}.", actor.login))
        }
        "override-sticky" => (
            StatusState::Success,
            format!("{OVERRIDDEN_BY} {}. {}", actor.login, jobs::ANY_BASE_MARKER),
        ),
        _ => (StatusState::Success, format!("{OVERRIDDEN_BY} {}.", actor.login)),
    };
    for name in &chosen {
        let contexts = turn.checks.as_ref().map(|checks| checks.contexts()).unwrap_or_default();
        let shown = |is_status| {
            contexts.iter().find(|it| it.is_named(name) && it.description.is_some() == is_status)
        };
        let job = presubmits.iter().find(|job| job.context.eq_ignore_ascii_case(name));
        let (is_check, url) =
            (shown(false).is_some(), shown(true).map(|it| it.url.map(String::from)));
        if url.is_some() || job.is_some() || !is_check {
            let status =
                StatusOrder::new(&pull.head, name, state, &jobs::with_base(&text, &pull.base_tip));
            turn.set_status(status.linking(url.flatten().as_deref()));
        }
        if is_check {
            let passed = state == StatusState::Success;
            turn.expect_check(&pull.head, name, passed);
            turn.outbox.retain(
                |it| !matches!(it, Action::SetCheck { name: queued, .. } if queued == name),
            );
            turn.outbox.push(Action::SetCheck {
                head: pull.head.clone(),
                name: name.clone(),
                passed,
                summary: text.clone(),
            });
        }
        job.inspect(|job| jobs::stand_in(turn, job));
    }
    turn.accept(cue, text);
    turn.tell(
        cue,
        Message::new("overridden").with("names", chosen).with("cancelled", cancels(line)),
    );
}
