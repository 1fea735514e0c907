//! What a pull request must be like to merge, and where.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Deserialize;

use crate::config::findings::{Finding, Kind};
use crate::config::scope::{self, Scope};
use crate::config::values::unless_empty;
use crate::domain::{Label, Login, RepoName};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "QueryEntry")]
pub struct TideQuery {
    /// All are needed, and any label of an inner list will do.
    pub labels: Vec<Vec<Label>>,
    pub missing_labels: Vec<Label>,
    /// Names, not patterns. Empty for every branch.
    pub included_branches: Vec<String>,
    pub excluded_branches: Vec<String>,
    pub milestone: Option<String>,
    pub author: Option<Login>,
    pub review_approved_required: bool,
}

impl TideQuery {
    /// Names that were probably meant as patterns.
    pub(super) fn findings(&self, file: &str, line: usize) -> Vec<Finding> {
        let labels = self.labels.iter().flatten().chain(&self.missing_labels).map(Label::as_str);
        let branches = self.included_branches.iter().chain(&self.excluded_branches);
        let names = labels.chain(branches.map(String::as_str));
        let wild = names.filter(|name| name.contains(['*', '^', ',']));
        wild.map(|name| Finding::new(Kind::Wildcard, name, file, line)).collect()
    }
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct QueryEntry {
    /// All are needed. An entry `a,b` takes either.
    labels: Vec<AnyLabel>,
    /// None may be present.
    missing_labels: Vec<Label>,
    /// Names of base branches.
    included_branches: Vec<String>,
    excluded_branches: Vec<String>,
    #[serde(deserialize_with = "unless_empty")]
    milestone: Option<String>,
    #[serde(deserialize_with = "unless_empty")]
    author: Option<Login>,
    /// GitHub's own review decision must be "approved".
    review_approved_required: bool,
}

impl TryFrom<QueryEntry> for TideQuery {
    type Error = String;

    fn try_from(entry: QueryEntry) -> Result<Self, String> {
        refuse_repeats("labels", &entry.labels)?;
        refuse_repeats("missingLabels", &entry.missing_labels)?;
        refuse_repeats("includedBranches", &entry.included_branches)?;
        refuse_repeats("excludedBranches", &entry.excluded_branches)?;
        let is_forbidden = |label| entry.missing_labels.contains(label);
        if let Some(needed) = entry.labels.iter().find(|any| any.0.iter().all(is_forbidden)) {
            return Err(format!("`{needed}` is in both `labels` and `missingLabels`"));
        }
        if !entry.included_branches.is_empty() && !entry.excluded_branches.is_empty() {
            return Err("set only one of `includedBranches` and `excludedBranches`".into());
        }
        Ok(Self {
            labels: entry.labels.into_iter().map(|any| any.0).collect(),
            missing_labels: entry.missing_labels,
            included_branches: entry.included_branches,
            excluded_branches: entry.excluded_branches,
            milestone: entry.milestone,
            author: entry.author,
            review_approved_required: entry.review_approved_required,
        })
    }
}

/// `a,b`: either label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct AnyLabel(pub Vec<Label>);

impl TryFrom<String> for AnyLabel {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let labels: Vec<_> = text.split(',').map(Label::new).collect();
        if labels.iter().any(|label| label.as_str().is_empty()) {
            return Err(format!("{text:?} has an empty label"));
        }
        Ok(Self(labels))
    }
}

impl Display for AnyLabel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.iter().map(Label::as_str).collect::<Vec<_>>().join(","))
    }
}

/// The repositories that a query is for.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "ReachEntry")]
pub struct Reach(ReachEntry);

impl Reach {
    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.0.orgs.iter().chain(&self.0.repos)
    }

    pub fn holds(&self, repo: &RepoName) -> bool {
        let ReachEntry { orgs, repos, excluded_repos } = &self.0;
        (scope::is_listed(orgs, repo) || scope::is_listed(repos, repo))
            && !scope::is_listed(excluded_repos, repo)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ReachEntry {
    orgs: Vec<Scope>,
    repos: Vec<Scope>,
    excluded_repos: Vec<Scope>,
}

impl TryFrom<ReachEntry> for Reach {
    type Error = String;

    fn try_from(entry: ReachEntry) -> Result<Self, String> {
        if entry.orgs.is_empty() && entry.repos.is_empty() {
            return Err("a query needs `orgs` or `repos`".into());
        }
        refuse_repeats("orgs", &entry.orgs)?;
        if let Some(repo) = entry.orgs.iter().find_map(Scope::repo) {
            return Err(format!("`{repo}` is a repository; move it from `orgs` to `repos`"));
        }
        for (key, scopes, within_orgs) in
            [("repos", &entry.repos, false), ("excludedRepos", &entry.excluded_repos, true)]
        {
            refuse_repeats(key, scopes)?;
            for scope in scopes {
                let repo = scope.repo().ok_or(format!("`{scope}` in `{key}` is not `org/repo`"))?;
                if scope::is_listed(&entry.orgs, &repo) != within_orgs {
                    let how = if within_orgs { "is not" } else { "is already" };
                    return Err(format!("`{repo}` in `{key}` {how} covered by `orgs`"));
                }
            }
        }
        Ok(Self(entry))
    }
}

fn refuse_repeats<T: Ord + Display>(key: &str, items: &[T]) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    match items.iter().find(|item| !seen.insert(*item)) {
        Some(item) => Err(format!("`{item}` is in `{key}` twice")),
        None => Ok(()),
    }
}
