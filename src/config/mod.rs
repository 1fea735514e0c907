//! Prow's plugins.yaml, config.yaml and job files, and what they mean for one repository.

mod options;
mod plugins;
mod prow;
mod scope;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use options::{ApproveOptions, LgtmOptions, RestrictedLabel, TriggerOptions};
pub use plugins::PluginsFile;
pub use prow::ProwFile;

use crate::domain::{Label, RepoName};
use crate::owners::Layout;

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub plugins: PluginsFile,
    pub prow: ProwFile,
}

/// Everything that applies to one repository.
#[derive(Clone, Debug)]
pub struct RepoConfig {
    pub plugins: BTreeSet<String>,
    pub approve: ApproveOptions,
    pub lgtm: LgtmOptions,
    pub trigger: TriggerOptions,
    pub runs_workflows: bool,
    pub additional_labels: Vec<Label>,
    pub restricted_labels: Vec<RestrictedLabel>,
    pub skip_collaborators: bool,
    pub layout: Layout,
}

impl Config {
    pub fn for_repo(&self, repo: &RepoName) -> RepoConfig {
        let file = &self.plugins;
        let trigger = scope::entry_for(&file.triggers, |entry| &entry.repos, repo);
        let restricted = scope::every_value(&file.label.restricted_labels, repo);
        RepoConfig {
            plugins: file.plugins.enabled_for(repo),
            approve: scope::entry_for(&file.approve, |entry| &entry.repos, repo),
            lgtm: scope::entry_for(&file.lgtm, |entry| &entry.repos, repo),
            runs_workflows: (trigger.trigger_github_workflows)
                .unwrap_or_else(|| !self.prow.has_presubmits(repo)),
            trigger,
            additional_labels: file.label.additional_labels.clone(),
            restricted_labels: restricted.flatten().cloned().collect(),
            skip_collaborators: scope::is_listed(&file.owners.skip_collaborators, repo),
            layout: self.layout(repo),
        }
    }

    fn layout(&self, repo: &RepoName) -> Layout {
        let owners = &self.plugins.owners;
        let mut layout = Layout::default();
        if let Some(names) = scope::every_value(&owners.filenames, repo).next() {
            layout.owners_file = names.owners.clone().unwrap_or(layout.owners_file);
            layout.aliases_file = names.owners_aliases.clone().unwrap_or(layout.aliases_file);
        }
        layout.markdown_front_matter = scope::is_listed(&owners.mdyamlrepos, repo);
        self.prow.owners_dir_denylist.apply(&mut layout.denylist, repo);
        layout
    }
}
