//! The refs that a pool makes, and the rules of GitHub's that forbid batches.

use std::collections::BTreeSet;

use crate::config::Batch;
use crate::domain::BatchId;

/// Kinds of rule under which the bot cannot make, force or delete a branch of its own.
const BINDING_RULES: [&str; 9] = [
    "branch_name_pattern",
    "creation",
    "deletion",
    "non_fast_forward",
    "pull_request",
    "required_deployments",
    "required_linear_history",
    "required_status_checks",
    "update",
];

/// What the rulesets say of one branch.
pub struct Rulesets {
    /// GitHub's name for each kind of rule in force.
    pub kinds: BTreeSet<String>,
    pub requires_up_to_date: bool,
}

pub fn scratch_branch(base: &str) -> String {
    format!("bowsprit/scratch/{base}")
}

pub fn test_branch(base: &str, batch: BatchId) -> String {
    format!("bowsprit/batch/{base}/{batch}")
}

/// Outside `refs/heads`, it starts no CI, and a runner can still fetch the commit.
pub(super) fn of_candidate(base: &str, batch: BatchId, config: &Batch) -> String {
    let kind = if config.test_branch { "heads/" } else { "" };
    format!("refs/{kind}{}", test_branch(base, batch))
}

pub fn is_branch(reference: &str) -> bool {
    reference.starts_with("refs/heads/")
}

/// Why there can be no batches into `base`. `on_own` is for the bot's own branches.
pub fn hindrance(base: &str, on_base: &Rulesets, on_own: &[Rulesets]) -> Option<String> {
    let binds = |kind: &&str| on_own.iter().any(|rulesets| rulesets.kinds.contains(*kind));
    if on_base.kinds.contains("merge_queue") {
        Some(format!("{base} requires GitHub's merge queue."))
    } else if on_base.requires_up_to_date {
        Some(format!("{base} requires branches to be up to date."))
    } else {
        let kind = BINDING_RULES.into_iter().find(binds)?;
        Some(format!("A ruleset's {kind} rule covers the bowsprit/ branches."))
    }
}
