//! Milestones: set by their maintainers, or by the base branch.

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Actor, Edit, Label, Message};
use crate::rules::cue::{Command, Cue, Said};
use crate::rules::help::{CommandSpec, command};
use crate::rules::plugin::{Intent, Plugin};
use crate::rules::turn::Turn;

pub struct Milestone;
pub struct MilestoneStatus;
pub struct MilestoneApplier;

const MAINTAINERS: &str = "The team in `repo_milestone`";
const STATUSES: &[&str] = &["approved-for-milestone", "in-progress", "in-review"];
const MILESTONE: &[CommandSpec] =
    &[command("milestone", "sets or clears the milestone", MAINTAINERS)
        .taking("TITLE|clear", &["v1.2", "clear"])];
const STATUS: &[CommandSpec] = &[command("status", "adds a status label", MAINTAINERS)
    .taking("approved-for-milestone|in-progress|in-review", &["in-review"])
    .keywords(STATUSES)];

impl Plugin for Milestone {
    fn plugin(&self) -> &'static str {
        "milestone"
    }

    fn about(&self) -> &'static str {
        "Lets the milestone maintainers set a milestone without write access."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        MILESTONE
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::Grants
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let Some(Command { line, cue }) = said.commands.first() else { return };
        if !is_maintainer(turn, cue, &said.comment.author) {
            return;
        }
        let open = turn.input.facts.milestones();
        let named = open.iter().find(|milestone| milestone.title == line.rest);
        if named.is_none() && !line.rest.eq_ignore_ascii_case("clear") {
            let titles: Vec<_> = open.iter().map(|milestone| &milestone.title).collect();
            return turn.refuse(cue, Message::new("milestone_unknown").with("titles", titles));
        }
        turn.accept(cue, "the commenter maintains milestones");
        turn.edit(cue, Edit::Milestone(named.cloned()));
    }
}

impl Plugin for MilestoneStatus {
    fn plugin(&self) -> &'static str {
        "milestonestatus"
    }

    fn about(&self) -> &'static str {
        "Lets the milestone maintainers add `status/` labels."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        STATUS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::Grants
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        for Command { line, cue } in &said.commands {
            let status = line.rest.to_ascii_lowercase();
            if !STATUSES.contains(&status.as_str()) {
                turn.refuse(cue, Message::new("choose_one").with("choices", STATUSES));
            } else if is_maintainer(turn, cue, &said.comment.author) {
                turn.accept(cue, "the commenter maintains milestones");
                turn.switch_label(cue, Label::new(&format!("status/{status}")), true);
            }
        }
    }
}

impl Plugin for MilestoneApplier {
    fn plugin(&self) -> &'static str {
        "milestoneapplier"
    }

    fn about(&self) -> &'static str {
        "Sets the base branch's milestone from `milestone_applier`: on merging, and on opening unless the base is the default branch."
    }

    fn revised(&self, turn: &mut Turn) {
        let snapshot = turn.input.snapshot;
        // Before the conversation, so that a `/milestone` in it has the last word.
        if turn.opened
            && turn.open_pull().is_some_and(|pull| !snapshot.is_default_branch(&pull.base_branch))
        {
            apply(turn);
        }
    }

    fn settle(&self, turn: &mut Turn) {
        if turn.merged {
            apply(turn);
        }
    }
}

fn apply(turn: &mut Turn) {
    let pull = turn.input.snapshot.pull.as_ref();
    let wanted = pull.and_then(|pull| turn.input.config.milestone_applier.get(&pull.base_branch));
    let Some(title) = wanted.filter(|title| turn.milestone.as_ref() != Some(title)) else { return };
    let cue = turn.own_cue(format!("milestone {title}"));
    match turn.input.facts.milestones().iter().find(|milestone| milestone.title == *title) {
        Some(milestone) => {
            turn.accept(&cue, "set, as the config gives it to this base branch");
            turn.edit(&cue, Edit::Milestone(Some(milestone.clone())));
        }
        None => turn.ignore(&cue, "the config names it, but no open milestone has that title"),
    }
}

/// Refuses the cue if not.
fn is_maintainer(turn: &mut Turn, cue: &Cue, actor: &Actor) -> bool {
    let team = turn.input.config.milestone_team.as_ref();
    let is_in = team.is_some_and(|team| turn.input.facts.is_in_team(turn.org(), &team.slug, actor));
    if !is_in {
        let message = Message::new("milestone_not_allowed")
            .with("team", team.map(|team| format!("{}/{}", turn.org(), team.slug)))
            .with("name", team.and_then(|team| team.friendly_name.as_ref()));
        turn.refuse(cue, message);
    }
    is_in
}
