//! Closing, reopening, and the `lifecycle/` labels.

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Actor, Edit, Label, Message, Status};
use crate::rules::cue::{Command, Cue, Said};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Intent, Plugin};
use crate::rules::turn::Turn;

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
    fn plugin(&self) -> &'static str {
        "lifecycle"
    }

    fn about(&self) -> &'static str {
        "Closes and reopens, and keeps at most one `lifecycle/` label. Nothing ages by itself."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, line: &CommandLine, _: &RepoConfig) -> Intent {
        if line.name.ends_with("lifecycle") { Intent::Neutral } else { Intent::Grants }
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        // Judged before this comment's labels, or a stranger could mark it stale and close it.
        let is_abandoned = ["stale", "rotten"].iter().any(|stage| turn.has_label(&label(stage)));
        for Command { line, cue } in &said.commands {
            let (actor, word) = (&said.comment.author, line.rest.to_ascii_lowercase());
            match (line.name.as_str(), word.as_str()) {
                ("close", "" | "not-planned") => {
                    close(turn, cue, actor, !word.is_empty(), is_abandoned)
                }
                ("reopen", "") => reopen(turn, cue, actor),
                ("close" | "reopen", _) => {
                    turn.refuse(cue, Message::new("alone_on_its_line").with("name", &line.name))
                }
                (_, stage) if !STAGES.contains(&stage) => {
                    turn.refuse(cue, Message::new("choose_one").with("choices", STAGES))
                }
                ("remove-lifecycle", stage) => {
                    turn.accept(cue, "anyone may remove it");
                    turn.switch_label(cue, label(stage), false);
                }
                (_, "frozen") if turn.is_pull() => turn.refuse(cue, Message::new("frozen_pull")),
                (_, stage) => {
                    turn.accept(cue, "anyone may add it");
                    STAGES
                        .iter()
                        .for_each(|other| turn.switch_label(cue, label(other), *other == stage));
                }
            }
        }
    }
}

fn label(stage: &str) -> Label {
    Label::new(&format!("lifecycle/{stage}"))
}

fn is_in_charge(turn: &Turn, actor: &Actor) -> bool {
    actor == turn.author() || turn.input.facts.access(actor).is_some()
}

fn close(turn: &mut Turn, cue: &Cue, actor: &Actor, not_planned: bool, is_abandoned: bool) {
    if !turn.open {
        turn.ignore(cue, "it is closed already");
    } else if !is_abandoned && !is_in_charge(turn, actor) {
        turn.refuse(cue, Message::new("close_not_allowed"));
    } else if not_planned && turn.is_pull() {
        turn.refuse(cue, Message::new("only_on_issues"));
    } else {
        turn.accept(
            cue,
            if is_abandoned {
                "anyone may close what is stale"
            } else {
                "the author or a collaborator may close it"
            },
        );
        turn.edit(cue, Edit::Close { not_planned });
        turn.tell(cue, Message::new("closed"));
    }
}

fn reopen(turn: &mut Turn, cue: &Cue, actor: &Actor) {
    if turn.open {
        turn.ignore(cue, "it is open already");
    } else if !is_in_charge(turn, actor) {
        turn.refuse(cue, Message::new("reopen_not_allowed"));
    } else if turn.input.snapshot.status == Status::Merged {
        turn.refuse(cue, Message::new("reopen_merged"));
    } else {
        turn.accept(cue, "the author or a collaborator may reopen it");
        turn.edit(cue, Edit::Reopen);
        turn.tell(cue, Message::new("reopened"));
    }
}
