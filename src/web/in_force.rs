//! The rules that a repository is under, the same on every replica.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::{Refusal, Visit};
use crate::config::RepoConfig;
use crate::domain::{Catalog, RepoName};
use crate::store::board::BoardRepo;

pub struct InForce {
    pub config: Arc<RepoConfig>,
    /// Why its own file cannot be read. It may quote a file in another, private repository.
    pub problem: Option<String>,
}

/// What becomes of a pull request that nothing blocks.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Merging {
    Automatic,
    /// It is reported as mergeable.
    Manual,
    Off,
    Shadow,
    /// Until the repository's own file is mended.
    Stopped,
}

impl InForce {
    pub fn merging(&self) -> Merging {
        match &self.config.tide {
            _ if self.config.shadow => Merging::Shadow,
            _ if self.problem.is_some() => Merging::Stopped,
            None => Merging::Off,
            Some(tide) if tide.merge => Merging::Automatic,
            Some(_) => Merging::Manual,
        }
    }
}

impl Visit {
    /// A repository's own file is read from the database, as this replica may not have met it yet.
    pub(super) async fn in_force(
        &self,
        repos: Vec<&BoardRepo>,
    ) -> Result<BTreeMap<RepoName, InForce>, Refusal> {
        let engine = &self.dashboard.engine;
        let mut allowed = repos.clone();
        allowed.retain(|repo| engine.config_for(&repo.name).repo_file_allowed);
        let mut files = self.store().own_configs(&allowed).await?;
        let in_force = |repo: &BoardRepo| {
            let own = files.remove(&repo.id);
            let config = engine.config_with(&repo.name, own.as_ref());
            (repo.name.clone(), InForce { config, problem: own.and_then(|own| own.problem) })
        };
        Ok(repos.into_iter().map(in_force).collect())
    }

    /// Nothing before the repository's first sweep.
    pub(super) async fn catalog(&self, repo: &BoardRepo) -> Result<Option<Catalog>, Refusal> {
        Ok(self.store().catalog(repo.id).await?.map(|(catalog, _)| catalog))
    }

    pub(super) async fn in_force_at(&self, repo: &BoardRepo) -> Result<InForce, Refusal> {
        self.in_force(vec![repo]).await?.into_values().next().ok_or_else(Refusal::not_found)
    }
}
