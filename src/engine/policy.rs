//! The rules in force: the operator's config, and each repository's own file over it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError};

use moka::sync::Cache;

use super::{Engine, POLICY, Result};
use crate::config::{Config, RepoConfig, RepoFile};
use crate::domain::{Broken, RepoName, Repository, Sha};
use crate::store::{self, Change, KnownRepository, OwnConfig};
use crate::yaml;

/// A config, and what has been resolved from it. The two are replaced together.
pub(super) struct Policy {
    config: Config,
    /// Some repository that has been looked at has a merge pool.
    merges: AtomicBool,
    /// With the repository's own file that went into it.
    by_repo: Cache<RepoName, (Option<Arc<OwnConfig>>, Arc<RepoConfig>)>,
}

impl Policy {
    pub(super) fn new(config: Config) -> Arc<Self> {
        // Unbounded: an entry that vanished in mid-job would come back without its own file.
        Arc::new(Self { config, merges: AtomicBool::new(false), by_repo: Cache::builder().build() })
    }
}

impl Engine {
    fn current_policy(&self) -> Arc<Policy> {
        Arc::clone(&self.policy.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Follow it with [`Self::adopt_policy`].
    pub fn replace_config(&self, config: Config) {
        let (old, new) = (self.current_policy(), Policy::new(config));
        for (repo, (own, _)) in &old.by_repo {
            new.by_repo
                .insert((*repo).clone(), (own.clone(), self.resolve(&new, &repo, own.as_deref())));
        }
        *self.policy.write().unwrap_or_else(PoisonError::into_inner) = new;
    }

    /// Has every open pull request judged again, if the config or the settings are not the last ones.
    pub async fn adopt_policy(&self, config_fingerprint: &str) -> store::Result<()> {
        let bots: Vec<_> = self.settings.previous_bots.iter().map(|login| login.as_str()).collect();
        let shadow = if self.settings.shadow { " shadow" } else { "" };
        let fingerprint = format!("{config_fingerprint} {bots:?}{shadow}");
        if self.store.setting(POLICY).await?.as_ref() != Some(&fingerprint) {
            self.store.change(&[Change::WakeAll], self.clock.now()).await?;
            self.store.set_setting(POLICY, &fingerprint).await?;
        }
        self.request_sweep().await
    }

    pub fn config_for(&self, repo: &RepoName) -> Arc<RepoConfig> {
        let policy = self.current_policy();
        policy.by_repo.get_with_by_ref(repo, || (None, self.resolve(&policy, repo, None))).1
    }

    /// With this file, whether or not this process has adopted it. It changes nothing for a job.
    pub fn config_with(&self, repo: &RepoName, own: Option<&OwnConfig>) -> Arc<RepoConfig> {
        let policy = self.current_policy();
        let adopted = policy.by_repo.get(repo).filter(|(adopted, _)| adopted.as_deref() == own);
        adopted.map_or_else(|| self.resolve(&policy, repo, own), |(_, config)| config)
    }

    pub(super) fn merges_anywhere(&self) -> bool {
        self.current_policy().merges.load(Ordering::Relaxed)
    }

    pub(super) fn has_forwards(&self) -> bool {
        self.current_policy().config.has_external_plugins()
    }

    /// Brings this process up to date with what any replica has stored of the repository's file.
    pub fn adopt_own_config(&self, known: &KnownRepository) {
        let (policy, name) = (self.current_policy(), &known.repo.name);
        if policy.by_repo.get(name).and_then(|(own, _)| own) != known.own_config {
            let resolved = self.resolve(&policy, name, known.own_config.as_deref());
            policy.by_repo.insert(name.clone(), (known.own_config.clone(), resolved));
        }
    }

    fn resolve(
        &self,
        policy: &Policy,
        repo: &RepoName,
        own: Option<&OwnConfig>,
    ) -> Arc<RepoConfig> {
        let file = own
            .and_then(|own| own.text.as_deref())
            .map(|text| RepoFile::parse(RepoFile::PATH, text));
        let mut config = match &file {
            Some(Ok(file)) => policy.config.for_repo_with(repo, file),
            _ => policy.config.for_repo(repo),
        };
        let is_broken =
            own.is_some_and(|own| own.problem.is_some()) || matches!(file, Some(Err(_)));
        config.repo_file_broken = is_broken && config.repo_file_allowed;
        policy.merges.fetch_or(config.tide.is_some(), Ordering::Relaxed);
        config.shadow |= self.settings.shadow;
        Arc::new(config)
    }

    /// `found` is the file that now applies, and the repository that it is in.
    pub(super) async fn follow_own_config(
        &self,
        known: &KnownRepository,
        found: Option<(RepoName, Sha, u64)>,
    ) -> Result<()> {
        let blob = found.as_ref().map(|(_, blob, _)| blob.clone());
        if known.own_config.as_ref().is_some_and(|own| own.blob == blob) {
            return Ok(());
        }
        let mut own = OwnConfig { blob, text: None, problem: None };
        if let Some((name, blob, size)) = found {
            let file = format!("{name}/{}", RepoFile::PATH);
            let read = match size > RepoFile::MAX_BYTES as u64 {
                true => Err(Broken {
                    file,
                    line: None,
                    cause: format!("it is larger than {} bytes", RepoFile::MAX_BYTES),
                }),
                false => {
                    let holder = Repository { name, ..known.repo.clone() };
                    let bytes =
                        self.app.installation(known.repo.installation).blob(&holder, &blob).await?;
                    let text = yaml::decode(&bytes).map_err(|problem| problem.in_file(&file));
                    text.and_then(|text| RepoFile::parse(&file, &text).map(|_| text))
                }
            };
            own.text = read.clone().ok().or_else(|| known.own_config.as_ref()?.text.clone());
            own.problem = read.err().map(|broken| broken.to_string());
        }
        if let Some(problem) = &own.problem {
            tracing::error!(
                problem,
                "keeping the repository's last good config, and merging nothing"
            );
        }
        Ok(self.store.set_own_config(known.repo.id, &own, self.clock.now()).await?)
    }
}
