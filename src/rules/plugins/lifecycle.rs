//! Closing, reopening, and the `lifecycle/` labels.

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Actor, Edit, Label, Message};
use crate::rules::cause::Cause;
use crate::rules::effects::Effects;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Intent, Plugin};
use crate::rules::text::Command;
use crate::rules::view::Moment;

pub struct Lifecycle;

const STAGES: &[&str] = &["active", "frozen", "stale", "rotten"];
const COMMANDS: &[CommandSpec] = &[
    command(
        "close",
        "closes it",
        "The author and collaborators; anyone once it is stale or rotten",
    )
    .taking("[not-planned]", &["", "not-planned"])
    .keywords(&["not-planned"]),
    command("reopen", "reopens it", "The author and collaborators"),
    command("lifecycle", "sets the lifecycle label", ANYONE)
        .taking("active|frozen|stale|rotten", &["stale"])
        .keywords(STAGES),
    command("remove-lifecycle", "removes a lifecycle label", ANYONE)
        .taking("active|frozen|stale|rotten", &["stale"])
        .keywords(STAGES),
];

impl Plugin for Lifecycle {
    fn name(&self) -> &'static str {
        "lifecycle"
    }

    fn about(&self) -> &'static str {
        "Closes and reopens, and keeps at most one `lifecycle/` label. Threads age by themselves only where `ageing` is on."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, line: &CommandLine, _: &RepoConfig) -> Intent {
        if line.name.ends_with("lifecycle") { Intent::Neutral } else { Intent::UsesAuthority }
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        // Judged before this comment's labels, or a stranger could mark it stale and close it.
        let is_abandoned =
            ["stale", "rotten"].iter().any(|it| command.text.labels_before.contains(&label(it)));
        let Command { line, cause, actor, .. } = command;
        let word = line.rest.to_ascii_lowercase();
        match (line.name.as_str(), word.as_str()) {
            ("close", "" | "not-planned") => {
                close(moment, effects, cause, actor, !word.is_empty(), is_abandoned)
            }
            ("reopen", "") => reopen(moment, effects, cause, actor),
            ("close" | "reopen", _) => {
                effects.refuse(cause, Message::new("alone_on_its_line").with("name", &line.name))
            }
            (_, stage) if !STAGES.contains(&stage) => {
                effects.refuse(cause, Message::new("choose_one").with("choices", STAGES))
            }
            ("remove-lifecycle", stage) => {
                effects.accept(cause, "anyone may remove it");
                effects.switch_label(cause, label(stage), false);
            }
            (_, "frozen") if moment.is_pull => effects.refuse(cause, Message::new("frozen_pull")),
            (_, stage) => {
                effects.accept(cause, "anyone may add it");
                STAGES
                    .iter()
                    .for_each(|other| effects.switch_label(cause, label(other), *other == stage));
            }
        }
    }
}

fn label(stage: &str) -> Label {
    Label::new(&format!("lifecycle/{stage}"))
}

fn is_in_charge(moment: &Moment, actor: &Actor) -> bool {
    actor == moment.author || moment.facts.access(actor).is_some()
}

fn close(
    moment: &Moment,
    effects: &mut Effects,
    cause: &Cause,
    actor: &Actor,
    not_planned: bool,
    is_abandoned: bool,
) {
    if !moment.is_open() {
        effects.accept_in_vain(cause, "it is closed already");
    } else if !is_abandoned && !is_in_charge(moment, actor) {
        effects.refuse(cause, Message::new("close_not_allowed"));
    } else if not_planned && moment.is_pull {
        effects.refuse(cause, Message::new("only_on_issues"));
    } else {
        effects.accept(
            cause,
            if is_abandoned {
                "anyone may close what is stale"
            } else {
                "the author or a collaborator may close it"
            },
        );
        effects.edit(cause, Edit::Close { not_planned });
        effects.tell(cause, Message::new("closed"));
    }
}

fn reopen(moment: &Moment, effects: &mut Effects, cause: &Cause, actor: &Actor) {
    if moment.is_open() {
        effects.accept_in_vain(cause, "it is open already");
    } else if !is_in_charge(moment, actor) {
        effects.refuse(cause, Message::new("reopen_not_allowed"));
    } else if moment.is_merged() {
        effects.refuse(cause, Message::new("reopen_merged"));
    } else {
        effects.accept(cause, "the author or a collaborator may reopen it");
        effects.edit(cause, Edit::Reopen);
        effects.tell(cause, Message::new("reopened"));
    }
}
