//! Mirrors the EasyCLA status of the head.

use crate::config::RepoConfig;
use crate::domain::{CheckState, Label};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::turn::Turn;

pub struct Cla;

const COMMANDS: &[CommandSpec] = &[command("check-cla", "reads the CLA status again", ANYONE)];

impl Plugin for Cla {
    fn plugin(&self) -> &'static str {
        "cla"
    }

    fn about(&self) -> &'static str {
        "Keeps `cncf-cla: yes` or `cncf-cla: no`, by the latest commit's `EasyCLA` status."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::CHECKS
    }

    fn settle(&self, turn: &mut Turn) {
        let Some(checks) = turn.open_pull().and(turn.checks.as_ref()) else { return };
        let state = checks.status("EasyCLA").map(|status| CheckState::from(status.state));
        turn.flag(
            Label::new("cncf-cla: yes"),
            (state == Some(CheckState::Passed)).then_some("EasyCLA passed"),
        );
        if state.is_some_and(|state| !state.is_awaited()) {
            turn.flag(
                Label::new("cncf-cla: no"),
                (state == Some(CheckState::Failed)).then_some("EasyCLA failed"),
            );
        }
    }
}
