//! `.github/bowsprit.yaml`: the settings that a repository keeps itself.

mod fence;
mod sections;

use std::sync::Arc;

pub(super) use fence::Budget;
use sections::Sections;

use super::findings::{self, Finding, Kind};
use super::runner::RunnerDefaults;
use super::tide::Protection;
use super::{OverrideOptions, Presubmit, ProwFile, RepoConfig, Runner, jobs, options};
use crate::domain::{Broken, RepoName};
use crate::yaml::{self, Problem};

/// Its `/transfer-issue` writes to another repository.
const OPERATORS_PLUGIN: &str = "issue-management";

#[derive(Clone, Debug, Default)]
pub struct RepoFile {
    sections: Sections,
    file: String,
}

impl RepoFile {
    /// From the repository's root.
    pub const PATH: &str = ".github/bowsprit.yaml";
    /// Checks pull requests that change it. On wherever such a file is allowed.
    pub const PLUGIN: &str = "repo-config";
    pub const MAX_BYTES: usize = 256 << 10;

    pub fn parse(file: &str, text: &str) -> Result<Self, Broken> {
        let mut sections = read(text).map_err(|problem| problem.in_file(file))?;
        for job in sections.presubmits.iter_mut().flatten() {
            job.file = file.to_owned();
        }
        let duplicates = jobs::duplicates(sections.presubmits.as_deref().unwrap_or_default());
        duplicates.into_iter().next().map_or(Ok(Self { sections, file: file.to_owned() }), Err)
    }

    /// Whatever is not acted on or looks unintended.
    pub fn findings(&self, is_implemented: &dyn Fn(&str) -> bool) -> Vec<Finding> {
        let Sections { plugins, presubmits, repo_milestone, runners, tide, .. } = &self.sections;
        let lacking = plugins.iter().flatten().filter(|name| !is_implemented(name.value.current()));
        let mut findings: Vec<_> = lacking
            .map(|name| Finding::new(Kind::Plugin, name.value.current(), &self.file, name.line))
            .collect();
        for key in repo_milestone.iter().flat_map(|entry| entry.unread()) {
            let name = format!("repo_milestone.{}", key.value);
            findings.push(Finding::new(Kind::Key, &name, &self.file, key.line));
        }
        let defaults = runners.clone().unwrap_or_default();
        let jobs = presubmits.iter().flatten();
        findings
            .extend(jobs.flat_map(|job| job.findings("presubmits", &defaults, &Arc::default())));
        findings.extend(tide.iter().flat_map(|tide| tide.findings(&self.file)));
        findings::grouped(findings)
    }

    /// Lays the file over what the operator's config says of `repo`.
    pub(super) fn apply(&self, config: &mut RepoConfig, repo: &RepoName, prow: &ProwFile) {
        self.apply_options(config, repo);
        if let Some(presubmits) = self.presubmits(repo, prow) {
            config.presubmits = presubmits;
        }
        if let Some(tide) = &self.sections.tide {
            config.tide = tide.resolved(repo, prow.protection());
        }
        if let Some(names) = &self.sections.plugins {
            config.plugins.retain(|name| name == OPERATORS_PLUGIN);
            config.plugins.extend(names.iter().map(|name| name.value.current().to_owned()));
        }
    }

    fn apply_options(&self, config: &mut RepoConfig, repo: &RepoName) {
        let file = &self.sections;
        replace(&mut config.approve, &file.approve);
        replace(&mut config.blockades, &file.blockades);
        replace(&mut config.blunderbuss, &file.blunderbuss);
        replace(&mut config.cherry_pick_unapproved, &file.cherry_pick_unapproved);
        replace(&mut config.cherrypicker, &file.cherrypicker);
        replace(&mut config.command_hints, &file.command_hints);
        replace(&mut config.help, &file.help);
        replace(&mut config.hold, &file.hold);
        replace(&mut config.lgtm, &file.lgtm);
        replace(&mut config.milestone_applier, &file.milestone_applier);
        replace(&mut config.release_note, &file.release_note);
        replace(&mut config.require_matching_label, &file.require_matching_label);
        replace(&mut config.retitle, &file.retitle);
        replace(&mut config.sigmention, &file.sigmention);
        replace(&mut config.size, &file.size);
        replace(&mut config.trigger, &file.triggers);
        replace(&mut config.welcome, &file.welcome);
        if let Some(cleaner) = &file.branch_cleaner {
            config.preserved_branches.clone_from(&cleaner.preserved_branches);
        }
        if let Some(approved) = &file.cherry_pick_approved {
            config.cherry_pick_approved = Some(approved.clone());
        }
        if let Some(dco) = &file.dco {
            config.dco = dco.clone().resolved(repo);
        }
        if let Some(entry) = &file.invalid_commit_msg {
            config.invalid_commit_msg = entry.checks();
        }
        if let Some(label) = &file.label {
            config.additional_labels.clone_from(&label.additional_labels);
            config.restricted_labels.clone_from(&label.restricted_labels);
        }
        if let Some(overrides) = &file.overrides {
            config.overrides = OverrideOptions {
                allow_top_level_owners: overrides.allow_top_level_owners,
                allowed_teams: overrides.allowed_github_teams.clone(),
            };
        }
        if let Some(owners) = &file.owners {
            config.skip_collaborators = owners.skip_collaborators;
            config.layout.markdown_front_matter = owners.mdyamlrepos;
            config.owners_labels_denylist = options::denied_labels(owners.labels_denylist.clone());
            owners.filenames.apply(&mut config.layout);
        }
        if let Some(entry) = &file.repo_milestone {
            config.milestone_team = entry.read.team();
        }
    }

    /// None if the operator's stand as they are.
    fn presubmits(&self, repo: &RepoName, prow: &ProwFile) -> Option<Vec<Presubmit>> {
        let (jobs, defaults) = match (&self.sections.presubmits, &self.sections.runners) {
            (None, None) => return None,
            (None, Some(own)) => (prow.jobs_for(repo), own.clone()),
            (Some(jobs), Some(own)) => (jobs.as_slice(), own.clone()),
            (Some(jobs), None) => {
                // By naming a job, the file could start another repository's at the operator's URL,
                // or any pod in their clusters.
                let RunnerDefaults { runner, timeout } = prow.runner_defaults(repo);
                let runner = runner.filter(|runner| {
                    !matches!(runner, Runner::Http { .. } | Runner::ProwJob { .. })
                });
                (jobs.as_slice(), RunnerDefaults { runner, timeout })
            }
        };
        let prow = prow.prow_defaults(repo);
        Some(jobs.iter().map(|job| job.resolved(&defaults, &prow)).collect())
    }
}

fn read(text: &str) -> Result<Sections, Problem> {
    if text.len() > RepoFile::MAX_BYTES {
        let cause =
            format!("the file has {} bytes; it may have {}", text.len(), RepoFile::MAX_BYTES);
        return Err(Problem { line: None, cause });
    }
    let Some(root) = yaml::document(text)? else { return Ok(Sections::default()) };
    fence::check(&root)?;
    let sections: Sections = yaml::read(&root)?;
    fence::check_no_section_is_empty(&root)?;
    let mut plugins = sections.plugins.iter().flatten();
    if let Some(name) = plugins.find(|name| name.value.current() == OPERATORS_PLUGIN) {
        let cause = format!(
            "`{OPERATORS_PLUGIN}` moves issues to other repositories, so only the operator can \
             enable it. If they have, it stays on"
        );
        return Err(Problem::at(name.line, cause));
    }
    if let Some(section) = &sections.tide {
        section.check()?;
        if let Some(tide) = section.resolved(&RepoName::new(""), &Protection::default()) {
            let mut jobs = sections.presubmits.iter().flatten();
            jobs.try_for_each(|job| {
                tide.check_job(&job.resolved(&RunnerDefaults::default(), &Arc::default()))
            })?;
        }
    }
    Ok(sections)
}

fn replace<T: Clone>(setting: &mut T, section: &Option<T>) {
    if let Some(section) = section {
        setting.clone_from(section);
    }
}

#[cfg(test)]
pub(super) fn schema(generator: schemars::SchemaGenerator) -> schemars::Schema {
    generator.into_root_schema_for::<Sections>()
}

#[cfg(test)]
pub(super) fn plugin_names() -> impl Iterator<Item = &'static str> {
    super::enabled::PluginName::known()
        .filter(|&name| ![OPERATORS_PLUGIN, "transfer-issue"].contains(&name))
}
