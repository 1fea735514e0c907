//! Deletes the branches of merged pull requests.

use crate::domain::Action;
use crate::rules::plugin::Plugin;
use crate::rules::turn::Turn;

pub struct BranchCleaner;

impl Plugin for BranchCleaner {
    fn plugin(&self) -> &'static str {
        "branchcleaner"
    }

    fn about(&self) -> &'static str {
        "Deletes a merged pull request's branch in the same repository, unless it is the default, protected, preserved, in use or has moved on."
    }

    fn settle(&self, turn: &mut Turn) {
        let (snapshot, facts) = (turn.input.snapshot, turn.input.facts);
        // A deletion left from an earlier run is judged again: the branch may have moved since.
        let queued = turn.outbox.extract_if(.., |it| matches!(it, Action::DeleteBranch { .. }));
        let is_due = queued.count() > 0 || turn.merged;
        let Some(pull) = snapshot.pull.as_ref().filter(|pull| is_due && !pull.from_fork) else {
            return;
        };
        let name = &pull.head_branch;
        let Some(branch) = facts.branch(name) else { return };
        let reasons_to_keep = [
            (snapshot.is_default_branch(name), "it is the default branch"),
            (
                turn.input.config.preserved_branches.iter().any(|it| it.is_match(name)),
                "the config preserves it",
            ),
            (branch.protected, "it is protected"),
            (branch.tip != pull.head, "it has commits that were not merged"),
            (facts.is_branch_in_use(name), "an open pull request uses it"),
        ];
        let cue = turn.own_cue(format!("branch {name}"));
        match reasons_to_keep.iter().find(|(holds, _)| *holds) {
            Some((_, why)) => turn.ignore(&cue, format!("kept, as {why}")),
            None => {
                turn.accept(&cue, "deleting it, now that it is merged");
                turn.outbox.push(Action::DeleteBranch { name: name.clone() });
            }
        }
    }
}
