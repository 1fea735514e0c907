//! `/assign` and `/cc`. GitHub decides who qualifies, and its refusals are passed on.

use crate::config::RepoConfig;
use crate::domain::{Login, Message, Subject};
use crate::rules::effects::Effects;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::Plugin;
use crate::rules::text::Command;
use crate::rules::view::Moment;

pub struct Assign;

/// Each name can cost a request, and GitHub takes only 10 assignees and 15 reviewers.
const MAX_NAMES_PER_COMMENT: usize = 30;

const COMMANDS: &[CommandSpec] = &[
    command("assign", "assigns the people named, or you", ANYONE)
        .taking("[LOGIN...]", &["", "@ada ben"]),
    command("unassign", "unassigns the people named, or you", ANYONE)
        .taking("[LOGIN...]", &["@ada"]),
    command("cc", "requests a review from the people or teams named, or from you", ANYONE)
        .taking("[LOGIN|ORG/TEAM...]", &["@ada", "acme/docs"]),
    command("uncc", "takes back a review request", ANYONE).taking("[LOGIN|ORG/TEAM...]", &["@ada"]),
];

impl Plugin for Assign {
    fn name(&self) -> &'static str {
        "assign"
    }

    fn about(&self) -> &'static str {
        "Assigns people and requests reviews. GitHub decides who qualifies, and its refusals are passed on."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let so_far = command.text.commands().take_while(|it| !std::ptr::eq(it.line, command.line));
        let ours = so_far.filter(|it| COMMANDS.iter().any(|spec| spec.syntax.name == it.line.name));
        let (named_before, names) =
            (ours.map(|it| names_in(&it).len()).sum::<usize>(), names_in(command));
        match named_before + names.len() > MAX_NAMES_PER_COMMENT {
            true => effects.refuse(
                &command.cause,
                Message::new("too_many_names").with("limit", MAX_NAMES_PER_COMMENT),
            ),
            false => obey(moment, effects, command, names),
        }
    }
}

fn names_in(command: &Command) -> Vec<Login> {
    let names: Vec<_> = command.line.names().map(Login::new).collect();
    if names.is_empty() { vec![command.actor.login.clone()] } else { names }
}

fn obey(
    moment: &Moment,
    effects: &mut Effects,
    Command { line, cause, .. }: &Command,
    names: Vec<Login>,
) {
    let on = !line.name.starts_with("un");
    let for_review = line.name.ends_with("cc");
    if for_review && !moment.is_pull {
        return effects.ignore(cause, "an issue has no reviews to request");
    }
    let is_own_team =
        |name: &Login| name.team().is_some_and(|(org, _)| org.eq_ignore_ascii_case(moment.org()));
    let (usable, unusable): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| {
        name.is_well_formed() && (name.team().is_none() || for_review && is_own_team(name))
    });
    if !usable.is_empty() {
        effects.accept(cause, "anyone may ask; GitHub decides who qualifies");
    }
    for name in usable {
        let subject = if for_review { Subject::Reviewer(name) } else { Subject::Assignee(name) };
        effects.switch(cause, subject, on);
    }
    if !unusable.is_empty() {
        effects.refuse(
            cause,
            Message::new("not_a_login").with("names", unusable).with("teams", for_review),
        );
    }
}
