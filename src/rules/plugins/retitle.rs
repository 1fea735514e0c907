//! `/retitle`.

use super::invalid_commit_msg::closes_an_issue;
use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Edit, Message};
use crate::rules::effects::Effects;
use crate::rules::help::{CommandSpec, command};
use crate::rules::plugin::{Intent, Plugin};
use crate::rules::text::Command;
use crate::rules::view::Moment;

pub struct Retitle;

const COMMANDS: &[CommandSpec] = &[command("retitle", "changes the title", "Trusted people")
    .taking("TITLE", &["Fix the cache"])
    .verbatim()];
/// GitHub's limit.
const MAX_TITLE_CHARS: usize = 256;

impl Plugin for Retitle {
    fn name(&self) -> &'static str {
        "retitle"
    }

    fn about(&self) -> &'static str {
        "Lets trusted people change a title without write access."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::UsesAuthority
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { line, cause, actor, .. } = command;
        if !command.is_first_of(&["retitle"]) {
            return;
        }
        if !moment.is_open() && !moment.config.retitle.allow_closed_issues {
            effects.ignore(cause, "it is closed");
        } else if !moment.trusts(actor) {
            effects.refuse(cause, super::trigger::who_is_trusted(moment, "retitle_untrusted"));
        } else if line.rest.is_empty() || line.rest.chars().count() > MAX_TITLE_CHARS {
            effects.refuse(cause, Message::new("retitle_length").with("limit", MAX_TITLE_CHARS));
        } else if closes_an_issue(&line.rest) {
            effects.refuse(cause, Message::new("retitle_closes_issue"));
        } else {
            effects.accept(cause, "the commenter is trusted");
            effects.edit(cause, Edit::Title(line.rest.clone()));
        }
    }
}
