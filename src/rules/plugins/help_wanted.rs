//! `/help` and `/good-first-issue`.

use crate::config::RepoConfig;
use crate::domain::{Label, Message};
use crate::rules::cue::{Command, Said};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::turn::Turn;

pub struct HelpWanted;

const HELP: &str = "help wanted";
const FIRST: &str = "good first issue";
/// Of several in one comment, the first in this list counts.
const COMMANDS: &[CommandSpec] = &[
    command("remove-help", "removes both labels", ANYONE),
    command("good-first-issue", "adds both labels", ANYONE),
    command("remove-good-first-issue", "removes `good first issue`", ANYONE),
    command("help", "adds `help wanted`", ANYONE),
];

impl Plugin for HelpWanted {
    fn plugin(&self) -> &'static str {
        "help"
    }

    fn about(&self) -> &'static str {
        "Marks open issues as `help wanted` or `good first issue`, with a notice of what that promises."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::ISSUES
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        // With words after it, `/help` is a cry for help and not this command.
        let said_alone = |spec: &CommandSpec| {
            said.commands.iter().find(|it| it.line.name == spec.name && it.line.rest.is_empty())
        };
        let Some(Command { line, cue }) = COMMANDS.iter().find_map(said_alone) else { return };
        if turn.is_pull() || !turn.open {
            return turn.ignore(cue, "it works on open issues only");
        }
        let on = !line.name.starts_with("remove-");
        let labels: &[&str] = match line.name.as_str() {
            "help" => &[HELP],
            "remove-good-first-issue" => &[FIRST],
            _ => &[FIRST, HELP],
        };
        if on && !turn.has_label(&Label::new(labels[0])) {
            let options = &turn.input.config.help;
            let notice = Message::new("help_wanted")
                .with("first_issue", labels[0] == FIRST)
                .with("url", &options.guidelines_url)
                .with("summary", &options.guidelines_summary);
            turn.post_notice(labels[0], notice);
        }
        turn.accept(cue, "anyone may say it");
        labels.iter().for_each(|label| turn.switch_label(cue, Label::new(label), on));
    }

    fn settle(&self, turn: &mut Turn) {
        for label in [HELP, FIRST] {
            if !turn.has_label(&Label::new(label)) {
                turn.remove_notice(label);
            }
        }
    }
}
