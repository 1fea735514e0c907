//! The keys under `tide`, as a repository's own file has them.

use serde::Deserialize;

use super::contexts::{BranchContexts, ContextKeys, Protection};
use super::method::{BranchMethods, RepoMethods};
use super::section::{CommitTemplates, OwnKeys, SharedKeys};
use super::tree::RepoLevel;
use super::{MergeBlocks, Tide, TideQuery};
use crate::config::findings::{Finding, Kind};
use crate::config::split::{OneOr, Split};
use crate::config::values::{Link, unless_empty};
use crate::domain::RepoName;
use crate::yaml::{Located, Problem};

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RepoTide(Split<SharedKeys, UnscopedKeys>);

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct UnscopedKeys {
    /// A pull request must meet one of them. With none, nothing merges.
    queries: Vec<Located<TideQuery>>,
    /// One method, or a method for each pattern of base branches.
    merge_method: Option<Located<RepoMethods>>,
    /// Which statuses and checks a merge waits for.
    context_options: RepoLevel<ContextKeys>,
    /// The most pull requests in one batch. 0 is no limit, and less turns batches off.
    batch_size_limit: Option<Located<i64>>,
    github_merge_blocks_policy: MergeBlocks,
    merge_commit_template: Located<CommitTemplates>,
    /// The link of the status.
    #[serde(deserialize_with = "unless_empty")]
    target_url: Option<Link>,
}

impl RepoTide {
    pub fn resolved(&self, repo: &RepoName, protection: &Protection) -> Option<Tide> {
        let keys = &self.0.rest;
        self.0.own.with(OwnKeys {
            queries: keys.queries.iter().map(|query| query.value.clone()).collect(),
            methods: BranchMethods::from(keys.merge_method.as_ref().map(|it| &it.value)),
            contexts: BranchContexts::new(keys.context_options.layers_below(&[]), protection, repo),
            batch_size_limit: keys.batch_size_limit.as_ref().map_or(0, |limit| limit.value),
            merge_blocks: keys.github_merge_blocks_policy,
            commit: keys.merge_commit_template.value.clone(),
            target_url: keys.target_url.clone(),
        })
    }

    pub fn check(&self) -> Result<(), Problem> {
        // In config.yaml these keys are scopes. One copied from there would silently match nothing.
        if let Some(Located { line, value: OneOr::Each(patterns) }) = &self.0.rest.merge_method
            && let Some(pattern) = patterns.keys().find(|pattern| pattern.is_unanchored())
        {
            let cause = format!(
                "tide.merge_method: keys here are patterns of branches, not repositories; \
                 if `{}` is one, anchor it with ^",
                pattern.as_str()
            );
            return Err(Problem::at(*line, cause));
        }
        self.0.own.check(self.0.line)?;
        self.0.rest.context_options.layers_below(&[]).check_classes()
    }

    pub fn findings(&self, file: &str) -> Vec<Finding> {
        let keys = &self.0.rest;
        let queries = keys.queries.iter();
        let mut findings: Vec<_> =
            queries.flat_map(|it| it.value.findings(file, it.line)).collect();
        let limit = keys.batch_size_limit.as_ref();
        findings.extend(limit.and_then(|limit| self.0.own.idle_size_limit(file, limit.line)));
        let contexts = keys.context_options.layers_below(&[]);
        findings.extend(contexts.batch_finding(file));
        findings.extend(contexts.wildcards(file, self.0.line));
        let Located { line, value: templates } = &keys.merge_commit_template;
        let finding = Finding::new(Kind::Template, "tide.merge_commit_template", file, *line);
        findings.extend(templates.defect().map(|defect| finding.because(&defect)));
        findings
    }
}
