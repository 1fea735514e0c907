//! Where the App is installed, and which config holds in each repository.

use std::sync::Arc;

use anyhow::{Result, bail};

use crate::config::{Config, RepoConfig, RepoFile};
use crate::domain::Repository;
use crate::github::admin::Installed;
use crate::github::{self, App, Installation};
use crate::yaml;

/// One installation's repositories.
pub struct Holding {
    pub github: Arc<Installation>,
    repos: Vec<Repository>,
}

impl Holding {
    pub async fn read(app: &App, installed: &Installed) -> github::Result<Self> {
        let github = app.installation(installed.id);
        let mut repos = github.repositories().await?;
        repos.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self { github, repos })
    }

    /// Nothing can be written to the archived ones.
    pub fn active(&self) -> impl Iterator<Item = &Repository> {
        self.repos.iter().filter(|repo| !repo.archived)
    }

    /// With the repository's own file, or else its organisation's, where the operator allows one.
    pub async fn config_of(&self, repo: &Repository, config: &Config) -> Result<RepoConfig> {
        let by_operator = config.for_repo(&repo.name);
        if !by_operator.repo_file_allowed {
            return Ok(by_operator);
        }
        let seen = self.github.activity(repo, None, &[], &[], Some(RepoFile::PATH)).await?;
        let Some((name, blob, size)) = seen.config_file else { return Ok(by_operator) };
        let file = format!("{name}/{}", RepoFile::PATH);
        if size > RepoFile::MAX_BYTES as u64 {
            bail!("{file} is larger than {} bytes", RepoFile::MAX_BYTES);
        }
        let bytes = self.github.blob(&Repository { name, ..repo.clone() }, &blob).await?;
        let text = yaml::decode(&bytes).map_err(|problem| problem.in_file(&file))?;
        Ok(config.for_repo_with(&repo.name, &RepoFile::parse(&file, &text)?))
    }
}
