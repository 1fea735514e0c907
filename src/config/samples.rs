//! What a config can mean, before it is known where the App will be installed.

use std::collections::BTreeSet;

use super::scope::Scope;
use super::{Config, RepoConfig, RepoFile};
use crate::domain::RepoName;

impl Config {
    /// The settings of each repository that is given features of its own, of any other in each
    /// such organisation, and of any other at all.
    pub fn samples(&self) -> impl Iterator<Item = RepoConfig> {
        let file = self.plugins.sections();
        let named = (file.plugins.scopes().chain(file.external_plugins.scopes()))
            .chain(&file.repo_config.allowed)
            .chain(file.triggers.iter().flat_map(|entry| &entry.own.repos))
            .chain(file.ageing.iter().flat_map(|entry| &entry.own.repos))
            .chain(file.hold.iter().flat_map(|entry| &entry.own.repos));
        let scopes: BTreeSet<_> =
            named.cloned().chain(self.prow.scopes()).chain([Scope::named("*")]).collect();
        scopes.into_iter().map(|scope| self.for_repo(&repo_in(&scope)))
    }

    /// The same, with this file as its own, for each scope that may have one.
    pub fn samples_with(&self, file: &RepoFile) -> Vec<RepoConfig> {
        let allowed = &self.plugins.sections().repo_config.allowed;
        allowed.iter().map(|scope| self.for_repo_with(&repo_in(scope), file)).collect()
    }
}

/// No repository is called `*`, so only the wider scopes hold that one.
fn repo_in(scope: &Scope) -> RepoName {
    scope.repo().unwrap_or_else(|| RepoName::new(&format!("{scope}/*")))
}
