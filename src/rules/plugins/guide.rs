//! `/why` and `/commands`: what the dashboard says, on the thread itself.

use serde_json::json;

use super::label;
use crate::config::RepoConfig;
use crate::domain::{Blocker, Message, Pull, Status};
use crate::rules::effects::{Effects, Request};
use crate::rules::help::{ANYONE, CommandSpec, command, help_in};
use crate::rules::plugin::{Plugin, Settle, Stage};
use crate::rules::text::Command;
use crate::rules::verdict;
use crate::rules::view::{Moment, Present};

pub struct Guide;

const COMMANDS: &[CommandSpec] = &[
    command(
        "why",
        "lists all that keeps a pull request from merging, and who can clear it",
        ANYONE,
    ),
    command("commands", "lists the commands that work here", ANYONE),
];
/// With these, the answer stays within GitHub's limit for a comment.
const BLOCKERS_SHOWN: usize = 60;
const PEOPLE_SHOWN: usize = 10;

impl Plugin for Guide {
    fn name(&self) -> &'static str {
        "guide"
    }

    fn about(&self) -> &'static str {
        "Answers questions about the bot itself. It is on wherever any other plugin is."
    }

    fn comes_with_any_other(&self) -> bool {
        true
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { line, cause, .. } = command;
        if line.name == "why" && !moment.is_pull {
            return effects.refuse(cause, Message::new("only_on_pulls"));
        }
        effects.accept(cause, "anyone may ask");
        match line.name.as_str() {
            _ if !command.is_first_of(&[&line.name]) => {}
            "why" => effects.request(cause, Request::Why),
            _ => effects.tell(cause, command_list(moment)),
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Answers, say_why)]
    }
}

fn command_list(moment: &Moment) -> Message {
    let mut commands: Vec<_> = help_in(moment.repo, moment.config)
        .into_iter()
        .flat_map(|plugin| plugin.commands)
        .collect();
    commands.retain(|command| label::has_labels_for(moment, command.name));
    commands.sort_by(|a, b| a.usage.cmp(&b.usage));
    commands.dedup_by(|a, b| a.usage == b.usage);
    Message::new("command_list").with("commands", commands)
}

fn say_why(now: &Present, effects: &mut Effects) {
    for (cause, _) in now.requests.iter().filter(|(_, request)| matches!(request, Request::Why)) {
        let answer = match now.open_pull() {
            Some(pull) => blockers(now, pull),
            None => {
                Message::new("why_closed").with("merged", now.snapshot.status == Status::Merged)
            }
        };
        effects.tell(cause, answer);
    }
}

fn blockers(now: &Present, pull: &Pull) -> Message {
    let verdict = now.findings.verdict.clone().unwrap_or_else(|| verdict::advise(now, pull));
    let shown = |Blocker { reason, remedy, command, people, .. }: &Blocker| {
        let people = &people[..people.len().min(PEOPLE_SHOWN)];
        json!({"reason": reason, "remedy": remedy, "command": command, "people": people})
    };
    // A pool that makes batches is waiting for something that is no blocker.
    let pool = verdict.place.and(verdict.status.as_ref()).map(|(_, text)| text);
    Message::new("why")
        .with("blockers", Vec::from_iter(verdict.blockers.iter().take(BLOCKERS_SHOWN).map(shown)))
        .with("more", verdict.blockers.len().saturating_sub(BLOCKERS_SHOWN))
        .with("status", pool)
        .with("bot_merges", now.config.tide.as_ref().is_some_and(|tide| tide.merge))
}
