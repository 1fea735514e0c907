//! `/retitle`.

use super::invalid_commit_msg::closes_an_issue;
use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Edit, Message};
use crate::rules::cue::{Command, Said};
use crate::rules::help::{CommandSpec, command};
use crate::rules::plugin::{Intent, Plugin};
use crate::rules::turn::Turn;

pub struct Retitle;

const COMMANDS: &[CommandSpec] =
    &[command("retitle", "changes the title", "Trusted people")
        .taking("TITLE", &["Fix the cache"])];
/// GitHub's limit.
const MAX_TITLE_CHARS: usize = 256;

impl Plugin for Retitle {
    fn plugin(&self) -> &'static str {
        "retitle"
    }

    fn about(&self) -> &'static str {
        "Lets trusted people change a title without write access."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::Grants
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let Some(Command { line, cue }) = said.commands.first() else { return };
        if !turn.open && !turn.input.config.retitle.allow_closed_issues {
            turn.ignore(cue, "it is closed");
        } else if !turn.trusts(&said.comment.author) {
            turn.refuse(cue, super::trigger::who_is_trusted(turn, "retitle_untrusted"));
        } else if line.rest.is_empty() || line.rest.chars().count() > MAX_TITLE_CHARS {
            turn.refuse(cue, Message::new("retitle_length").with("limit", MAX_TITLE_CHARS));
        } else if closes_an_issue(&line.rest) {
            turn.refuse(cue, Message::new("retitle_closes_issue"));
        } else {
            turn.accept(cue, "the commenter is trusted");
            turn.edit(cue, Edit::Title(line.rest.clone()));
        }
    }
}
