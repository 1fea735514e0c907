//! The keys under `tide`, as config.yaml has them.

use serde::Deserialize;
use serde_json::json;

use super::batch;
use super::contexts::{BranchContexts, ContextKeys, Protection};
use super::method::{BranchMethods, Methods};
use super::query::{AnyLabel, Reach};
use super::tree::Tree;
use super::{Batch, MergeBlocks, Tide, TideQuery};
use crate::config::findings::{Finding, Kind, Rank};
use crate::config::scope::{Scope, ScopeMap};
use crate::config::section::{Partial, Section};
use crate::config::split::{OneOr, Split};
use crate::config::values::{Link, unless_empty};
use crate::config::{GoTemplate, Pattern};
use crate::domain::{Label, MergeMethod, RepoName};
use crate::yaml::{Located, Problem};

/// The keys that have one value for all repositories.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SharedKeys {
    /// False keeps the status, and merges nothing. The default is true.
    merge: Option<bool>,
    /// The name of the status. The default is `tide`.
    #[serde(deserialize_with = "unless_empty")]
    status_context: Option<String>,
    /// Merge a head on which nothing has reported.
    allow_no_checks: bool,
    /// Update a branch that is behind its base, and wait for its checks, before merging.
    update_branch: bool,
    /// Test several pull requests together. `{}` turns it on with the defaults.
    #[serde(deserialize_with = "batch::even_if_empty")]
    batch: Option<Batch>,
    /// How many times, for one head, to rerun a failed check of a pull request that lacks nothing else.
    retest: u8,
    /// Branches such as `develop`. A pull request into one is never taken for a layer of a stack.
    long_lived_branches: Vec<Pattern>,
    /// An open issue with this label stops merges.
    #[serde(deserialize_with = "unless_empty")]
    blocker_label: Option<Label>,
    #[serde(deserialize_with = "unless_empty")]
    squash_label: Option<Label>,
    #[serde(deserialize_with = "unless_empty")]
    rebase_label: Option<Label>,
    #[serde(deserialize_with = "unless_empty")]
    merge_label: Option<Label>,
    /// Pull requests of an earlier tier merge first.
    priority: Vec<Tier>,
    display_all_tide_queries_in_status: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Tier {
    labels: Vec<AnyLabel>,
}

/// The keys that can differ by repository, as they stand for one.
pub struct OwnKeys {
    pub queries: Vec<TideQuery>,
    pub methods: BranchMethods,
    pub contexts: BranchContexts,
    pub batch_size_limit: i64,
    pub merge_blocks: MergeBlocks,
    pub commit: CommitTemplates,
    pub target_url: Option<Link>,
}

impl SharedKeys {
    pub fn with(&self, own: OwnKeys) -> Option<Tide> {
        let tier = |tier: &Tier| tier.labels.iter().map(|any| any.0.clone()).collect();
        let merge = self.merge.unwrap_or(true);
        let batch = self.batch.as_ref().filter(|_| merge);
        let batch = batch.and_then(|batch| batch.limited_to(own.batch_size_limit));
        (!own.queries.is_empty()).then(|| Tide {
            queries: own.queries,
            merge,
            status_context: self.status_context.clone().unwrap_or_else(|| "tide".into()),
            allow_no_checks: self.allow_no_checks,
            // One that cannot go on a test branch must still be tested on the latest base.
            update_branch: self.update_branch || batch.as_ref().is_some_and(|it| it.test_branch),
            batch,
            retest: self.retest.into(),
            long_lived_branches: self.long_lived_branches.clone(),
            blocker_label: self.blocker_label.clone(),
            method_labels: self.method_labels(),
            priority: self.priority.iter().map(tier).collect(),
            merge_blocks: own.merge_blocks,
            commit_title: own.commit.title,
            commit_body: own.commit.body,
            target_url: own.target_url.map(|link| link.0),
            display_all_queries: self.display_all_tide_queries_in_status,
            methods: own.methods,
            contexts: own.contexts,
        })
    }

    pub fn idle_size_limit(&self, file: &str, line: usize) -> Option<Finding> {
        let finding = || Finding::new(Kind::Batching, "tide.batch_size_limit", file, line);
        self.batch.is_none().then(finding)
    }

    fn method_labels(&self) -> Vec<(Label, MergeMethod)> {
        let labels = [
            (&self.squash_label, MergeMethod::Squash),
            (&self.rebase_label, MergeMethod::Rebase),
            (&self.merge_label, MergeMethod::Merge),
        ];
        labels.into_iter().filter_map(|(label, method)| Some((label.clone()?, method))).collect()
    }

    pub fn check(&self, line: usize) -> Result<(), Problem> {
        let labels = self.method_labels();
        let is_shared = |label| labels.iter().filter(|(other, _)| other == label).count() > 1;
        match labels.iter().find(|(label, _)| is_shared(label)) {
            Some((label, _)) => {
                Err(Problem::at(line, format!("tide: `{label}` stands for two merge methods")))
            }
            None => Ok(()),
        }
    }
}

/// Go templates for the merge commit.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CommitTemplates {
    #[serde(deserialize_with = "unless_empty")]
    title: Option<GoTemplate>,
    #[serde(deserialize_with = "unless_empty")]
    body: Option<GoTemplate>,
}

impl CommitTemplates {
    /// What a trial run finds. `.GitHub` has no sample, so a template that reads it is not tried.
    pub fn defect(&self) -> Option<String> {
        let sample = json!({
            "Number": 1, "Title": "t", "Body": "b", "AuthorLogin": "a", "Org": "o", "Repo": "r",
            "NameWithOwner": "o/r", "BaseRefName": "b", "HeadRefName": "h", "HeadRefOID": "0",
        });
        let tried = self.title.iter().chain(&self.body).filter(|it| !it.text().contains(".GitHub"));
        tried.filter_map(|template| template.render(&sample, &str::to_owned).err()).next()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ScopedKeys {
    queries: Vec<Split<Reach, TideQuery>>,
    merge_method: Methods,
    context_options: Tree<ContextKeys>,
    batch_size_limit: Option<Located<OneOr<i64, ScopeMap<i64>>>>,
    github_merge_blocks_policy: ScopeMap<MergeBlocks>,
    merge_commit_template: ScopeMap<CommitTemplates>,
    #[serde(deserialize_with = "unless_empty")]
    target_url: Option<Link>,
    target_urls: ScopeMap<Link>,
}

impl Section for ScopedKeys {
    const UNREAD: &'static str = "gerrit max_goroutines pr_status_base_url \
        pr_status_base_urls prioritize_existing_batches status_update_period sync_period";
    const IS_OPEN: bool = true;
}

const NESTED_KEYS: &str = "author excludedBranches excludedRepos from-branch-protection \
    includedBranches labels milestone missingLabels orgs repos required-contexts \
    required-if-present-contexts reviewApprovedRequired";

#[derive(Clone, Debug, Default, Deserialize)]
pub struct TideSection(Split<SharedKeys, Partial<ScopedKeys>>);

impl TideSection {
    pub fn for_repo(&self, repo: &RepoName, protection: &Protection) -> Option<Tide> {
        let keys = &self.0.rest.read;
        let queries = keys.queries.iter().filter(|query| query.own.holds(repo));
        self.0.own.with(OwnKeys {
            queries: queries.map(|query| query.rest.clone()).collect(),
            methods: keys.merge_method.for_repo(repo),
            contexts: BranchContexts::new(keys.context_options.layers(repo), protection, repo),
            batch_size_limit: keys.batch_size_limit.as_ref().map_or(0, |limit| {
                match &limit.value {
                    OneOr::One(limit) => *limit,
                    OneOr::Each(limits) => limits.narrowest(repo).copied().unwrap_or_default(),
                }
            }),
            merge_blocks: (keys.github_merge_blocks_policy.narrowest(repo).copied())
                .unwrap_or_default(),
            commit: keys.merge_commit_template.narrowest(repo).cloned().unwrap_or_default(),
            target_url: keys.target_urls.narrowest(repo).or(keys.target_url.as_ref()).cloned(),
        })
    }

    pub fn check(&self) -> Result<(), Problem> {
        self.0.own.check(self.0.line)?;
        // A slip of indentation puts it here, and what it forbids would merge.
        let is_misplaced =
            |key: &&Located<String>| NESTED_KEYS.split(' ').any(|it| it == key.value);
        if let Some(Located { line, value }) = self.0.rest.unread().find(is_misplaced) {
            let cause =
                format!("`{value}` belongs in a query or in `context_options`; indent it further");
            return Err(Problem::at(*line, cause));
        }
        self.0.rest.read.context_options.all_layers().iter().try_for_each(|it| it.check_classes())
    }

    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.0.rest.read.queries.iter().flat_map(|query| query.own.scopes())
    }

    pub fn has_queries(&self) -> bool {
        !self.0.rest.read.queries.is_empty()
    }

    pub fn findings(&self, file: &str) -> Vec<Finding> {
        let keys = &self.0.rest.read;
        let mut findings = Vec::new();
        for Located { line, value: key } in self.0.rest.unread() {
            // One that is newer than this list may be a condition for merging.
            let is_known = ScopedKeys::UNREAD.split(' ').any(|it| it == key);
            let rank = if is_known { Rank::Harmless } else { Rank::MergesMore };
            findings
                .push(Finding::new(Kind::Key, &format!("tide.{key}"), file, *line).ranked(rank));
        }
        let limit = keys.batch_size_limit.as_ref();
        findings.extend(limit.and_then(|limit| self.0.own.idle_size_limit(file, limit.line)));
        let layers = keys.context_options.all_layers();
        findings.extend(layers.iter().find_map(|layers| layers.batch_finding(file)));
        findings.extend(layers.iter().flat_map(|layers| layers.wildcards(file, self.0.line)));
        findings.extend(keys.queries.iter().flat_map(|it| it.rest.findings(file, it.line)));
        for (scope, Located { line, value }) in keys.merge_commit_template.entries() {
            let name = format!("tide.merge_commit_template.{scope}");
            let finding = Finding::new(Kind::Template, &name, file, *line);
            findings.extend(value.defect().map(|defect| finding.because(&defect)));
        }
        findings
    }
}
