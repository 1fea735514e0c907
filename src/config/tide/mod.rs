//! The `tide` section: which pull requests merge, and how.

mod batch;
mod contexts;
mod in_repo;
mod method;
mod query;
mod section;
mod tree;

use serde::Deserialize;

pub use batch::Batch;
pub use contexts::ContextPolicy;
pub(super) use contexts::Protection;
pub(super) use in_repo::RepoTide;
#[cfg(test)]
pub(super) use query::AnyLabel;
pub use query::TideQuery;
pub(super) use section::TideSection;

use super::{GoTemplate, Pattern, Presubmit};
use crate::domain::{Label, MergeMethod};
use crate::yaml::Problem;

/// Its name in [`RepoConfig::plugins`](super::RepoConfig::plugins).
pub(super) const PLUGIN: &str = "tide";

/// How one repository's pull requests merge.
#[derive(Clone, Debug)]
pub struct Tide {
    /// A pull request must meet one of them. Never empty.
    pub queries: Vec<TideQuery>,
    /// Without it, only the status is kept.
    pub merge: bool,
    pub status_context: String,
    /// Whether a head on which nothing reports may merge.
    pub allow_no_checks: bool,
    /// Whether a branch that is behind its base is updated, and tested again, before it merges.
    pub update_branch: bool,
    /// Absent where pull requests merge one at a time, or not at all.
    pub batch: Option<Batch>,
    /// How often a failed check of a pull request that lacks nothing else is run again, for a head.
    pub retest: usize,
    /// Those that are bases in their own right, even while a pull request from them is open.
    pub long_lived_branches: Vec<Pattern>,
    pub blocker_label: Option<Label>,
    /// Labels that override [`Self::merge_method`].
    pub method_labels: Vec<(Label, MergeMethod)>,
    /// Tiers, best first. Each is read like [`TideQuery::labels`].
    pub priority: Vec<Vec<Vec<Label>>>,
    pub merge_blocks: MergeBlocks,
    pub commit_title: Option<GoTemplate>,
    pub commit_body: Option<GoTemplate>,
    pub target_url: Option<String>,
    pub display_all_queries: bool,
    methods: method::BranchMethods,
    contexts: contexts::BranchContexts,
}

impl Tide {
    pub fn merge_method(&self, branch: &str) -> MergeMethod {
        self.methods.on(branch)
    }

    /// Presubmits are not included. Nor is `status_context`, which cannot wait for itself.
    pub fn contexts(&self, branch: &str) -> ContextPolicy {
        let mut policy = self.contexts.on(branch);
        for list in [&mut policy.required, &mut policy.required_if_present] {
            list.retain(|context| !context.eq_ignore_ascii_case(&self.status_context));
        }
        policy
    }

    pub(super) fn check_job(&self, job: &Presubmit) -> Result<(), Problem> {
        self.contexts.check_job(job)
    }
}

/// What to do when GitHub calls a pull request blocked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum MergeBlocks {
    Ignore,
    /// Say so in the status, and try to merge.
    #[default]
    Permit,
    Block,
}
