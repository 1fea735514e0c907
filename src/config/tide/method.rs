//! `merge_method`, in its flat and its nested spelling.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::config::Pattern;
use crate::config::scope::{Scope, ScopeMap};
use crate::config::split::OneOr;
use crate::domain::{MergeMethod, RepoName};

/// One method, or one for each branch pattern. Patterns are tried in sorted order.
pub type RepoMethods = OneOr<MergeMethod, BTreeMap<Pattern, MergeMethod>>;
type Entry = OneOr<MergeMethod, ScopeMap<RepoMethods>>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, Entry>")]
pub struct Methods {
    by_scope: BTreeMap<Scope, Entry>,
    by_branch: BTreeMap<Scope, BTreeMap<String, MergeMethod>>,
}

impl TryFrom<BTreeMap<String, Entry>> for Methods {
    type Error = String;

    fn try_from(written: BTreeMap<String, Entry>) -> Result<Self, String> {
        let mut methods = Self::default();
        for (key, entry) in written {
            let (scope, branch) = key.split_once('@').map_or((&*key, None), |(a, b)| (a, Some(b)));
            let scope = Scope::try_from(scope.to_owned())?;
            let is_repeat = match (branch, entry) {
                (Some(branch), OneOr::One(method))
                    if scope.repo().is_some() && !branch.is_empty() =>
                {
                    let branches = methods.by_branch.entry(scope).or_default();
                    branches.insert(branch.to_owned(), method).is_some()
                }
                (Some(_), _) => return Err(format!("`{key}` must be `org/repo@branch: method`")),
                (None, OneOr::Each(repos))
                    if !scope.is_org() || repos.entries().any(|(it, _)| it.repo().is_some()) =>
                {
                    return Err(format!(
                        "`{key}` must have a method, or be an organisation with bare repository names below it"
                    ));
                }
                (None, entry) => methods.by_scope.insert(scope, entry).is_some(),
            };
            if is_repeat {
                return Err(format!("`{key}` is set twice, in different letter case"));
            }
        }
        Ok(methods)
    }
}

impl Methods {
    pub fn for_repo(&self, repo: &RepoName) -> BranchMethods {
        let [own, org, all] = Scope::around(repo);
        let flat = |scope| match self.by_scope.get(scope)? {
            OneOr::One(method) => Some(*method),
            OneOr::Each(_) => None,
        };
        let nested = match self.by_scope.get(&org) {
            Some(OneOr::Each(repos)) => {
                repos.get(&Scope::named(repo.name())).or_else(|| repos.get(&all))
            }
            _ => None,
        };
        let nested = BranchMethods::from(nested);
        BranchMethods {
            exact: self.by_branch.get(&own).cloned().unwrap_or_default(),
            patterns: nested.patterns,
            otherwise: flat(&own).or(nested.otherwise).or(flat(&org)).or(flat(&all)),
        }
    }
}

/// One repository's methods.
#[derive(Clone, Debug, Default)]
pub struct BranchMethods {
    exact: BTreeMap<String, MergeMethod>,
    patterns: BTreeMap<Pattern, MergeMethod>,
    otherwise: Option<MergeMethod>,
}

impl From<Option<&RepoMethods>> for BranchMethods {
    fn from(written: Option<&RepoMethods>) -> Self {
        match written {
            Some(OneOr::One(method)) => Self { otherwise: Some(*method), ..Self::default() },
            Some(OneOr::Each(patterns)) => Self { patterns: patterns.clone(), ..Self::default() },
            None => Self::default(),
        }
    }
}

impl BranchMethods {
    pub fn on(&self, branch: &str) -> MergeMethod {
        let by_pattern = || self.patterns.iter().find(|(pattern, _)| pattern.is_match(branch));
        let own = self.exact.get(branch).or_else(|| by_pattern().map(|(_, method)| method));
        own.copied().or(self.otherwise).unwrap_or(MergeMethod::Merge)
    }
}
