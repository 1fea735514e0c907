//! Deletes the branches of merged pull requests.

use crate::domain::Action;
use crate::rules::effects::Effects;
use crate::rules::plugin::{Plugin, Settle, Stage};
use crate::rules::view::Present;

pub struct BranchCleaner;

impl Plugin for BranchCleaner {
    fn name(&self) -> &'static str {
        "branchcleaner"
    }

    fn about(&self) -> &'static str {
        "Deletes a merged pull request's branch in the same repository, unless it is the default, protected, preserved, in use or has moved on."
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Merge, delete_branch)]
    }
}

fn delete_branch(now: &Present, effects: &mut Effects) {
    let (snapshot, facts) = (now.snapshot, now.facts);
    // A deletion left from an earlier run is judged again: the branch may have moved since.
    let is_queued = now.input.outbox.iter().any(|it| matches!(it, Action::DeleteBranch { .. }));
    let is_due = is_queued || now.news.merged;
    let Some(pull) = snapshot.pull.as_ref().filter(|pull| is_due && !pull.from_fork) else {
        return;
    };
    let name = &pull.head_branch;
    let Some(branch) = facts.branch(name) else { return };
    let reasons_to_keep = [
        (snapshot.is_default_branch(name), "it is the default branch"),
        (
            now.config.preserved_branches.iter().any(|it| it.is_match(name)),
            "the config preserves it",
        ),
        (branch.protected, "it is protected"),
        (branch.tip != pull.head, "it has commits that were not merged"),
        (facts.is_branch_in_use(name), "an open pull request uses it"),
    ];
    let cause = now.own_cause(format!("branch {name}"));
    match reasons_to_keep.iter().find(|(holds, _)| *holds) {
        Some((_, why)) => effects.ignore(&cause, format!("kept, as {why}")),
        None => {
            effects.accept(&cause, "deleting it, now that it is merged");
            effects.queue(Action::DeleteBranch { name: name.clone() });
        }
    }
}
