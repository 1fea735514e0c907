//! `/help` and `/good-first-issue`.

use crate::config::RepoConfig;
use crate::domain::{Label, Message};
use crate::rules::effects::Effects;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::text::{Command, Text};
use crate::rules::view::{Moment, Present};

pub struct HelpWanted;

const HELP: &str = "help wanted";
const FIRST: &str = "good first issue";
/// Of several in one comment, the first in this list counts.
const COMMANDS: &[CommandSpec] = &[
    command("remove-help", "removes both labels", ANYONE),
    command("good-first-issue", "adds both labels", ANYONE),
    command("remove-good-first-issue", "removes `good first issue`", ANYONE),
    command("help", "adds `help wanted`", ANYONE).verbatim(),
];

impl Plugin for HelpWanted {
    fn name(&self) -> &'static str {
        "help"
    }

    fn about(&self) -> &'static str {
        "Marks open issues as `help wanted` or `good first issue`, with a comment of what that promises."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::ISSUES
    }

    fn on_command(&self, _: &Moment, Command { line, cause, .. }: &Command, effects: &mut Effects) {
        match line.name.as_str() {
            _ if line.rest.is_empty() => {}
            "help" => effects.ignore(cause, "with words after it, it is not the command"),
            name => effects.refuse(cause, Message::new("alone_on_its_line").with("name", name)),
        }
    }

    fn after_text(&self, moment: &Moment, text: &Text, effects: &mut Effects) {
        // With words after it, `/help` is a cry for help and not this command.
        let said_alone = |spec: &CommandSpec| {
            text.commands().find(|it| it.line.name == spec.syntax.name && it.line.rest.is_empty())
        };
        let Some(Command { line, cause, .. }) = &COMMANDS.iter().find_map(said_alone) else {
            return;
        };
        if moment.is_pull || !moment.is_open() {
            return effects.ignore(cause, "it works on open issues only");
        }
        let on = !line.name.starts_with("remove-");
        let labels: &[&str] = match line.name.as_str() {
            "help" => &[HELP],
            "remove-good-first-issue" => &[FIRST],
            _ => &[FIRST, HELP],
        };
        if on && !moment.has_label(&Label::new(labels[0])) {
            let options = &moment.config.help;
            let comment = Message::new("help_wanted")
                .with("first_issue", labels[0] == FIRST)
                .with("url", &options.guidelines_url)
                .with("summary", &options.guidelines_summary);
            effects.post_standing(labels[0], comment);
        }
        effects.accept(cause, "anyone may say it");
        labels.iter().for_each(|label| effects.switch_label(cause, Label::new(label), on));
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, remove_comments)]
    }
}

fn remove_comments(now: &Present, effects: &mut Effects) {
    for label in [HELP, FIRST] {
        if !now.has_label(&Label::new(label)) {
            effects.remove_standing(label);
        }
    }
}
