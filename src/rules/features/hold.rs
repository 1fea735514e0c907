//! `/hold`: anyone can keep a pull request from merging.

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Label, Subject};
use crate::rules::cue::Said;
use crate::rules::feature::{CommandSpec, Feature, Sway, cancels};
use crate::rules::turn::Turn;

pub struct Hold;

const COMMANDS: &[CommandSpec] = &[
    CommandSpec {
        name: "hold",
        keywords: &["cancel"],
        summary: "keeps a pull request from merging",
    },
    CommandSpec { name: "unhold", keywords: &[], summary: "lifts a hold" },
    CommandSpec { name: "remove-hold", keywords: &[], summary: "lifts a hold" },
];

fn lifts(line: &CommandLine) -> bool {
    line.name == "unhold" || cancels(line)
}

impl Feature for Hold {
    fn plugin(&self) -> &'static str {
        "hold"
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn sway(&self, line: &CommandLine, _: &RepoConfig) -> Sway {
        if lifts(line) { Sway::Grants } else { Sway::Blocks }
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        for command in &said.commands {
            let held = !lifts(&command.line);
            if !turn.is_pull() {
                turn.ignore(&command.cue, "only pull requests can be held");
            } else if command.cue.live || turn.input.snapshot.is_open() {
                turn.switch(&command.cue, Subject::Label(Label::hold()), held);
                let why =
                    if held { "anyone may hold a pull request" } else { "anyone may lift a hold" };
                turn.accept(&command.cue, why);
            }
        }
    }
}
