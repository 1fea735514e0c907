//! The operator's config files, both as understood and as trees that a fixture can hold.

use super::document::{list, map};
use crate::config::{Config, PluginsFile, ProwFile};
use crate::domain::{Broken, RepoName};
use crate::yaml::{self, Node};

const JOBS: &str = "presubmits";

#[derive(Default)]
pub struct Policy {
    pub config: Config,
    plugins: Option<Node>,
    prow: Option<Node>,
    job_files: Vec<Node>,
}

fn tree(file: &str, text: &str) -> Result<Option<Node>, Broken> {
    yaml::document(text).map_err(|problem| problem.in_file(file))
}

impl Policy {
    pub fn set_plugins(&mut self, file: &str, text: &str) -> Result<(), Broken> {
        (self.config.plugins, self.plugins) = (PluginsFile::parse(file, text)?, tree(file, text)?);
        Ok(())
    }

    /// Call it before adding jobs.
    pub fn set_prow(&mut self, file: &str, text: &str) -> Result<(), Broken> {
        (self.config.prow, self.prow) = (ProwFile::parse(file, text)?, tree(file, text)?);
        Ok(())
    }

    pub fn add_jobs(&mut self, file: &str, text: &str) -> Result<(), Broken> {
        self.config.prow.add_jobs(ProwFile::parse(file, text)?);
        self.job_files.extend(tree(file, text)?);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.plugins.is_none() && self.prow.is_none() && self.job_files.is_empty()
    }

    /// A fixture's `plugins` and `config`, without the jobs of other repositories.
    pub(super) fn sections(&self, repo: &RepoName) -> Vec<(&'static str, Node)> {
        let by_repo = self.prow.iter().chain(&self.job_files).filter_map(|file| file.entry(JOBS));
        let ours = by_repo
            .flat_map(|it| it.value.entries())
            .filter(|it| RepoName::new(it.name()) == *repo);
        let jobs: Vec<_> = ours.flat_map(|it| it.value.items()).cloned().collect();
        let is_kept = |name: &str| ![JOBS, "postsubmits", "periodics"].contains(&name);
        let kept = self.prow.iter().flat_map(Node::entries).filter(|entry| is_kept(entry.name()));
        let mut prow: Vec<_> = kept.map(|entry| (entry.name(), entry.value.clone())).collect();
        prow.extend((!jobs.is_empty()).then(|| (JOBS, map([(repo.as_str(), list(jobs))]))));
        let prow = (!prow.is_empty()).then(|| ("config", map(prow)));
        self.plugins.clone().map(|plugins| ("plugins", plugins)).into_iter().chain(prow).collect()
    }
}
