//! `/kind`, `/sig`, `/label` and the rest.

use std::collections::BTreeSet;

use super::{cherry_pick_approved, hold};
use crate::command::CommandLine;
use crate::config::{RepoConfig, RestrictedLabel};
use crate::domain::{Actor, Comment, Label, Message, Subject};
use crate::rules::cue::{Command, Said};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Intent, Plugin};
use crate::rules::turn::Turn;

pub struct Labels;

macro_rules! label_commands {
    ($($prefix:literal $example:literal),*) => {&[
        command("label", "adds one of the labels that the config lists", ANYONE).taking("LABEL", &["api-review"]),
        command("remove-label", "removes one of the labels that the config lists", ANYONE).taking("LABEL", &["api-review"]),
        $(
            command($prefix, concat!("adds ", $prefix, " labels"), ANYONE).taking("NAME...", &[$example]),
            command(concat!("remove-", $prefix), concat!("removes ", $prefix, " labels"), ANYONE).taking("NAME...", &[$example]),
        )*
    ]};
}

const COMMANDS: &[CommandSpec] = label_commands!(
    "area" "cli", "committee" "steering", "kind" "bug", "language" "de", "priority" "backlog",
    "sig" "node", "triage" "accepted", "wg" "batch"
);

/// Removing the last label of one of these families adds `needs-` and its name.
const REQUIRED_FAMILIES: [&str; 4] = ["kind", "priority", "sig", "triage"];
const MEMBERS_ONLY: &str = "triage/accepted";

impl Plugin for Labels {
    fn plugin(&self) -> &'static str {
        "label"
    }

    fn about(&self) -> &'static str {
        "Adds and removes labels that the repository has. Only members may add `triage/accepted`, and `restricted_labels` guards others."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, line: &CommandLine, config: &RepoConfig) -> Intent {
        let needs_authority = |label: &Label| {
            family(line) == "label"
                || *label == Label::new(MEMBERS_ONLY)
                || restrictions(config, label).next().is_some()
        };
        if named_labels(line).iter().any(needs_authority) {
            Intent::Grants
        } else {
            Intent::Neutral
        }
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        if said.commands.is_empty() {
            return;
        }
        // Adds run before removals, and both are judged against the labels before the comment.
        let before: BTreeSet<Label> = turn.labels().cloned().collect();
        let (removals, adds): (Vec<&Command>, _) =
            said.commands.iter().partition(|c| removes(&c.line));
        for command in adds.iter().chain(&removals) {
            obey(turn, command, said.comment, &before);
        }
        for command in removals {
            ask_for_replacement(turn, command, &before);
        }
    }

    fn settle(&self, turn: &mut Turn) {
        if turn.input.snapshot.open_pull().is_none() {
            return;
        }
        for rule in &turn.input.config.restricted_labels {
            let Some(cause) = rule.assign_on.iter().find(|on| turn.gained.contains(&on.label))
            else {
                continue;
            };
            let cue = turn.own_cue(format!("label {}", cause.label));
            turn.accept(&cue, format!("assigning those who may set {}", rule.label));
            for login in &rule.allowed_users {
                turn.switch(&cue, Subject::Assignee(login.clone()), true);
            }
        }
    }
}

fn removes(line: &CommandLine) -> bool {
    line.name.starts_with("remove-")
}

fn family(line: &CommandLine) -> &str {
    line.name.trim_start_matches("remove-")
}

fn named_labels(line: &CommandLine) -> Vec<Label> {
    match family(line) {
        "label" => line.words().map(Label::new).collect(),
        family => {
            line.names().map(|name| format!("{family}/{}", name.to_lowercase()).into()).collect()
        }
    }
}

fn restrictions<'a>(
    config: &'a RepoConfig,
    label: &Label,
) -> impl Iterator<Item = &'a RestrictedLabel> {
    config.restricted_labels.iter().filter(move |rule| rule.label == *label)
}

fn obey(
    turn: &mut Turn,
    Command { line, cue }: &Command,
    comment: &Comment,
    before: &BTreeSet<Label>,
) {
    let (actor, labels) = (&comment.author, named_labels(line));
    if labels.is_empty() {
        return turn.refuse(cue, Message::new("label_unnamed"));
    }
    if family(line) == "label" && labels.len() > 1 {
        return turn.ignore(cue, "it takes exactly one word");
    }
    let on = !removes(line);
    for label in labels {
        match judge(turn, line, &label, actor, before) {
            // Its last holder may have lifted theirs a moment ago.
            Ok(None) if hold::is_owned_hold(turn, &label) => hold::count_label(turn, cue, &label),
            Ok(None) => turn.ignore(cue, format!("{label} is already on")),
            Ok(Some(label)) if turn.is_overruled(cue, &Subject::Label(label.clone())) => {
                turn.ignore(cue, format!("something later has decided about {label}"))
            }
            Ok(Some(label))
                if on && cherry_pick_approved::comes_too_late(turn, comment, &label) =>
            {
                turn.refuse(cue, Message::new("before_push"))
            }
            Ok(Some(label)) if !on && hold::has_holders(turn, &label) => {
                hold::lift(turn, cue, actor, false);
                if !hold::has_holders(turn, &label) {
                    turn.switch(cue, Subject::Label(label), false);
                }
            }
            Ok(Some(label)) => {
                turn.accept(cue, format!("{} {label}", if on { "adding" } else { "removing" }));
                turn.note_by_hand(&label, on);
                if on {
                    hold::count_label(turn, cue, &label);
                }
                turn.switch(cue, Subject::Label(label), on);
            }
            Err(message) => turn.refuse(cue, message.with("label", label)),
        }
    }
}

/// The label to switch, as GitHub spells it; none if there is nothing to do.
fn judge(
    turn: &Turn,
    line: &CommandLine,
    label: &Label,
    actor: &Actor,
    before: &BTreeSet<Label>,
) -> Result<Option<Label>, Message> {
    let (config, facts) = (turn.input.config, turn.input.facts);
    let rules: Vec<_> = restrictions(config, label).collect();
    if family(line) == "label" && rules.is_empty() && !config.additional_labels.contains(label) {
        let restricted = config.restricted_labels.iter().map(|rule| &rule.label);
        let allowed: BTreeSet<_> = config.additional_labels.iter().chain(restricted).collect();
        return Err(Message::new("label_not_listed").with("allowed", allowed));
    }
    let spelt = match (removes(line), before.get(label)) {
        (false, Some(_)) => return Ok(None),
        (false, None) => {
            facts.repo_label(label).ok_or_else(|| Message::new("label_not_in_repo"))?
        }
        (true, Some(present)) => present.clone(),
        (true, None) => return Err(Message::new("label_not_on")),
    };
    let users: BTreeSet<_> = rules.iter().flat_map(|rule| &rule.allowed_users).collect();
    let teams: BTreeSet<_> = rules.iter().flat_map(|rule| &rule.allowed_teams).collect();
    let allowed = || {
        users.contains(&actor.login)
            || teams.iter().any(|team| facts.is_in_team(turn.org(), team, actor))
    };
    if !rules.is_empty() && !allowed() {
        return Err(Message::new("label_restricted").with("users", &users).with("teams", &teams));
    }
    if !removes(line) && *label == Label::new(MEMBERS_ONLY) && !facts.is_member(turn.org(), actor) {
        return Err(Message::new("label_members_only").with("org", turn.org()));
    }
    Ok(Some(spelt))
}

fn ask_for_replacement(turn: &mut Turn, Command { line, cue }: &Command, before: &BTreeSet<Label>) {
    let family = family(line);
    let in_family = |label: &Label| label.has_prefix(&format!("{family}/"));
    let lost_the_last = before.iter().any(in_family) && !turn.labels().any(in_family);
    if !REQUIRED_FAMILIES.contains(&family) || !lost_the_last {
        return;
    }
    if let Some(needs) = turn.input.facts.repo_label(&format!("needs-{family}").into()) {
        turn.accept(cue, format!("adding {needs}, as that was the last {family} label"));
        turn.switch(cue, Subject::Label(needs), true);
    }
}
