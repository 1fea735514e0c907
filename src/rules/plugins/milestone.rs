//! Milestones: set by their maintainers, or by the base branch.

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Actor, Edit, Label, Message};
use crate::rules::cause::Cause;
use crate::rules::effects::Effects;
use crate::rules::help::{CommandSpec, command};
use crate::rules::plugin::{Intent, Plugin, Settle, Stage};
use crate::rules::text::Command;
use crate::rules::view::{Moment, Present, Thread};

pub struct Milestone;
pub struct MilestoneStatus;
pub struct MilestoneApplier;

const MAINTAINERS: &str = "The team in `repo_milestone`";
const STATUSES: &[&str] = &["approved-for-milestone", "in-progress", "in-review"];
const MILESTONE: &[CommandSpec] =
    &[command("milestone", "sets or clears the milestone", MAINTAINERS)
        .taking("TITLE|clear", &["v1.2", "clear"])
        .verbatim()];
const STATUS: &[CommandSpec] = &[command("status", "adds a status label", MAINTAINERS)
    .taking("approved-for-milestone|in-progress|in-review", &["in-review"])
    .keywords(STATUSES)];

impl Plugin for Milestone {
    fn name(&self) -> &'static str {
        "milestone"
    }

    fn about(&self) -> &'static str {
        "Lets the milestone maintainers set a milestone without write access."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        MILESTONE
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::UsesAuthority
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { line, cause, actor, .. } = command;
        if !command.is_first_of(&["milestone"]) || !is_maintainer(moment, effects, cause, actor) {
            return;
        }
        let open = moment.facts.milestones();
        let named = open.iter().find(|milestone| milestone.title == line.rest);
        if named.is_none() && !line.rest.eq_ignore_ascii_case("clear") {
            let titles: Vec<_> = open.iter().map(|milestone| &milestone.title).collect();
            return effects.refuse(cause, Message::new("milestone_unknown").with("titles", titles));
        }
        effects.accept(cause, "the commenter maintains milestones");
        effects.edit(cause, Edit::Milestone(named.cloned()));
    }
}

impl Plugin for MilestoneStatus {
    fn name(&self) -> &'static str {
        "milestonestatus"
    }

    fn about(&self) -> &'static str {
        "Lets the milestone maintainers add `status/` labels."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        STATUS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::UsesAuthority
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { line, cause, actor, .. } = command;
        let status = line.rest.to_ascii_lowercase();
        if !STATUSES.contains(&status.as_str()) {
            effects.refuse(cause, Message::new("choose_one").with("choices", STATUSES));
        } else if is_maintainer(moment, effects, cause, actor) {
            effects.accept(cause, "the commenter maintains milestones");
            effects.switch_label(cause, Label::new(&format!("status/{status}")), true);
        }
    }
}

impl Plugin for MilestoneApplier {
    fn name(&self) -> &'static str {
        "milestoneapplier"
    }

    fn about(&self) -> &'static str {
        "Sets the base branch's milestone from `milestone_applier`: on merging, and on opening or a change of base unless the base is the default branch."
    }

    /// Before the description, so that a `/milestone` in it has the last word.
    fn on_opened(&self, moment: &Moment, cause: &Cause, effects: &mut Effects) {
        let base = moment.revisions().last().map(|revision| &revision.base_branch);
        if let Some(base) = base.filter(|base| !moment.is_default_branch(base)) {
            apply(moment, effects, cause, base);
        }
    }

    /// As if it had been opened there, so the milestone of the old base goes.
    fn on_retargeted(&self, moment: &Moment, cause: &Cause, effects: &mut Effects) {
        let Some((latest, earlier)) = moment.revisions().split_last() else { return };
        let (base, by_base) = (&latest.base_branch, &moment.config.milestone_applier);
        let old = earlier.iter().rfind(|it| it.retargeted_at != latest.retargeted_at);
        let of_old_base = old.and_then(|old| by_base.get(&old.base_branch));
        // A move within a stack leaves it bound for the same branch.
        if old.is_some_and(|old| old.base_branch == *base)
            || !moment.is_open()
            || moment.milestone() == by_base.get(base)
        {
            return;
        }
        if !moment.is_default_branch(base) && by_base.contains_key(base) {
            apply(moment, effects, cause, base);
        } else if of_old_base.is_some() && moment.milestone() == of_old_base {
            effects.accept(cause, "the milestone is cleared, as it was that of the old base");
            effects.edit(cause, Edit::Milestone(None));
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, apply_on_merge)]
    }
}

fn apply_on_merge(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.snapshot.pull.as_ref().filter(|_| now.news.merged) else { return };
    if now.expected.milestone.as_ref() != now.config.milestone_applier.get(&pull.base_branch) {
        apply(now, effects, &now.own_cause(""), &pull.base_branch);
    }
}

fn apply(thread: &Thread, effects: &mut Effects, cause: &Cause, base: &str) {
    let Some(title) = thread.config.milestone_applier.get(base) else { return };
    let cause = Cause { text: format!("milestone {title}"), ..cause.clone() };
    match thread.facts.milestones().iter().find(|milestone| milestone.title == *title) {
        Some(milestone) => {
            effects.accept(&cause, "set, as the config gives it to this base branch");
            effects.edit(&cause, Edit::Milestone(Some(milestone.clone())));
        }
        None => effects.ignore(&cause, "the config names it, but no open milestone has that title"),
    }
}

/// Refuses the cause if not.
fn is_maintainer(moment: &Moment, effects: &mut Effects, cause: &Cause, actor: &Actor) -> bool {
    let team = moment.config.milestone_team.as_ref();
    let is_in = team.is_some_and(|team| moment.facts.is_in_team(moment.org(), &team.slug, actor));
    if !is_in {
        let message = Message::new("milestone_not_allowed")
            .with("team", team.map(|team| format!("{}/{}", moment.org(), team.slug)))
            .with("name", team.and_then(|team| team.friendly_name.as_ref()));
        effects.refuse(cause, message);
    }
    is_in
}
