//! Mirrors the EasyCLA status of the head.

use crate::config::RepoConfig;
use crate::domain::{CheckState, Label};
use crate::rules::effects::Effects;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;

pub struct Cla;

pub const CONTEXT: &str = crate::config::CLA_STATUS;
const COMMANDS: &[CommandSpec] = &[command("check-cla", "reads the CLA status again", ANYONE)];

impl Plugin for Cla {
    fn name(&self) -> &'static str {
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

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Checks, keep_labels)]
    }
}

fn keep_labels(now: &Present, effects: &mut Effects) {
    let Some(checks) = now.open_pull().and(now.checks()) else { return };
    let state = checks.status(CONTEXT).map(|status| CheckState::from(status.state));
    effects.flag(
        Label::new("cncf-cla: yes"),
        (state == Some(CheckState::Passed)).then_some("EasyCLA passed"),
    );
    if state.is_some_and(|state| !state.is_awaited()) {
        effects.flag(
            Label::new("cncf-cla: no"),
            (state == Some(CheckState::Failed)).then_some("EasyCLA failed"),
        );
    }
}
