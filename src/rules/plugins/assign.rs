//! `/assign` and `/cc`. GitHub decides who qualifies, and its refusals are passed on.

use crate::config::RepoConfig;
use crate::domain::{Login, Message, Subject};
use crate::rules::cue::{Command, Said};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::Plugin;
use crate::rules::turn::Turn;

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
    fn plugin(&self) -> &'static str {
        "assign"
    }

    fn about(&self) -> &'static str {
        "Assigns people and requests reviews. GitHub decides who qualifies, and its refusals are passed on."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let mut named = 0;
        for command in &said.commands {
            let mut names: Vec<Login> = command.line.names().map(Login::new).collect();
            if names.is_empty() {
                names.push(said.comment.author.login.clone());
            }
            named += names.len();
            if named > MAX_NAMES_PER_COMMENT {
                turn.refuse(
                    &command.cue,
                    Message::new("too_many_names").with("limit", MAX_NAMES_PER_COMMENT),
                );
            } else {
                obey(turn, command, names);
            }
        }
    }
}

fn obey(turn: &mut Turn, Command { line, cue }: &Command, names: Vec<Login>) {
    let on = !line.name.starts_with("un");
    let for_review = line.name.ends_with("cc");
    if for_review && !turn.is_pull() {
        return turn.ignore(cue, "an issue has no reviews to request");
    }
    let is_own_team =
        |name: &Login| name.team().is_some_and(|(org, _)| org.eq_ignore_ascii_case(turn.org()));
    let (usable, unusable): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| {
        name.is_well_formed() && (name.team().is_none() || for_review && is_own_team(name))
    });
    if !usable.is_empty() {
        turn.accept(cue, "anyone may ask; GitHub decides who qualifies");
    }
    for name in usable {
        let subject = if for_review { Subject::Reviewer(name) } else { Subject::Assignee(name) };
        turn.switch(cue, subject, on);
    }
    if !unusable.is_empty() {
        turn.refuse(
            cue,
            Message::new("not_a_login").with("names", unusable).with("teams", for_review),
        );
    }
}
