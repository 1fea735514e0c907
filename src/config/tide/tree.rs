//! Settings that are refined under `orgs`, then `repos`, then `branches`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::config::findings::{Finding, Kind};
use crate::config::scope::{Scope, ScopeMap};
use crate::config::split::Split;
use crate::domain::RepoName;

pub type Tree<T> = Split<Orgs<T>, T>;
pub type RepoLevel<T> = Split<Branches<T>, T>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound = "T: Default + serde::de::DeserializeOwned")]
pub struct Orgs<T> {
    orgs: Names<Split<Repos<T>, T>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, bound = "T: Default + serde::de::DeserializeOwned")]
struct Repos<T> {
    repos: Names<RepoLevel<T>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(bound = "T: Default + schemars::JsonSchema"))]
#[serde(default, deny_unknown_fields, bound = "T: Default + serde::de::DeserializeOwned")]
pub struct Branches<T> {
    /// By exact name.
    branches: Arc<BTreeMap<String, T>>,
}

/// By the bare name of an organisation or a repository.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "ScopeMap<T>")]
struct Names<T>(ScopeMap<T>);

impl<T> TryFrom<ScopeMap<T>> for Names<T> {
    type Error = String;

    fn try_from(entries: ScopeMap<T>) -> Result<Self, String> {
        if let Some((key, entry)) = entries.entries().find(|(key, _)| !key.is_org()) {
            return Err(format!("`{key}`, on line {}, must be one bare name", entry.line));
        }
        Ok(Self(entries))
    }
}

/// What a tree says of one repository.
#[derive(Clone, Debug, Default)]
pub struct Layers<T> {
    /// Widest first.
    shared: Vec<T>,
    branches: Arc<BTreeMap<String, T>>,
}

impl<T> Layers<T> {
    /// Widest first. `None` stands for any branch that has no entry.
    pub fn on(&self, branch: Option<&str>) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.shared.iter().chain(branch.and_then(|branch| self.branches.get(branch)))
    }

    /// Branch names that were probably meant as patterns.
    pub fn wildcards(&self, file: &str, line: usize) -> Vec<Finding> {
        let wild = self.branches.keys().filter(|name| name.contains(['*', '^']));
        wild.map(|name| Finding::new(Kind::Wildcard, name, file, line)).collect()
    }

    /// Every case that [`Self::on`] tells apart.
    pub fn cases(&self) -> impl Iterator<Item = Option<&str>> {
        [None].into_iter().chain(self.branches.keys().map(|branch| Some(branch.as_str())))
    }
}

impl<T: Clone> RepoLevel<T> {
    pub fn layers_below(&self, wider: &[&T]) -> Layers<T> {
        let shared = wider.iter().copied().chain([&self.rest]).cloned().collect();
        Layers { shared, branches: Arc::clone(&self.own.branches) }
    }
}

impl<T: Clone> Tree<T> {
    pub fn names_org(&self, repo: &RepoName) -> bool {
        self.own.orgs.0.get(&Scope::named(repo.org())).is_some()
    }

    pub fn layers(&self, repo: &RepoName) -> Layers<T> {
        let Some(org) = self.own.orgs.0.get(&Scope::named(repo.org())) else {
            return unbranched(&[&self.rest]);
        };
        let wider = [&self.rest, &org.rest];
        let own = org.own.repos.0.get(&Scope::named(repo.name()));
        own.map_or_else(|| unbranched(&wider), |own| own.layers_below(&wider))
    }

    /// Every outcome that [`Self::layers`] can have, widest first.
    pub fn all_layers(&self) -> Vec<Layers<T>> {
        let mut all = vec![unbranched(&[&self.rest])];
        for org in self.own.orgs.0.values() {
            let wider = [&self.rest, &org.rest];
            all.push(unbranched(&wider));
            all.extend(org.own.repos.0.values().map(|repo| repo.layers_below(&wider)));
        }
        all
    }
}

fn unbranched<T: Clone>(shared: &[&T]) -> Layers<T> {
    Layers { shared: shared.iter().copied().cloned().collect(), branches: Arc::default() }
}
