//! Jobs that a repository keeps itself, in `.prow.yaml` or `.prow/`.

use std::sync::Arc;

use ignore::gitignore::GitignoreBuilder;
use serde::Deserialize;

use super::jobs::{self, Job};
use super::prowjob::{Preset, ProwDefaults};
use super::repo_file::Budget;
use super::runner::RunnerDefaults;
use super::scope::{Scope, ScopeMap};
use super::section::{Partial, Section};
use super::{Presubmit, RepoConfig, Runner};
use crate::domain::{Broken, RepoName};
use crate::yaml::{self, Problem};

/// `in_repo_config` in config.yaml.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct InRepoSection {
    enabled: ScopeMap<Option<bool>>,
    allowed_clusters: ScopeMap<Vec<String>>,
}

/// How far a [`RepoConfig`] knows the repository's own jobs, which differ from commit to commit.
#[derive(Clone, Debug)]
pub enum RepoJobs {
    Off,
    Unread(Arc<Terms>),
    /// They are among its presubmits and postsubmits.
    Read,
    /// It has only the operator's jobs.
    Broken(Broken),
}

/// What the operator allows, and gives, such jobs.
#[derive(Debug)]
pub struct Terms {
    allowed_clusters: Vec<String>,
    runner: RunnerDefaults,
    prow: Arc<ProwDefaults>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct JobFiles {
    presets: Vec<Preset>,
    presubmits: Vec<Job>,
    postsubmits: Vec<Job>,
}

impl Section for JobFiles {
    const UNREAD: &'static str = "periodics prow_ignored";
    // People keep anchors under keys of their own.
    const IS_OPEN: bool = true;
}

impl RepoJobs {
    /// What carries them out, before they are read.
    pub fn runner(&self) -> Option<Runner> {
        let Self::Unread(terms) = self else { return None };
        Some(terms.runner.runner.clone().unwrap_or_default())
    }
}

impl InRepoSection {
    pub fn for_repo(
        &self,
        repo: &RepoName,
        mut runner: RunnerDefaults,
        prow: Arc<ProwDefaults>,
    ) -> RepoJobs {
        if self.enabled.around(repo).find_map(|is_on| *is_on) != Some(true) {
            return RepoJobs::Off;
        }
        let mut allowed_clusters = self.allowed_clusters.union(repo);
        if self.allowed_clusters.get(&Scope::named("*")).is_none() {
            allowed_clusters.push("default".to_owned());
        }
        // By naming a job, a file could start another repository's at the operator's URL.
        runner.runner.take_if(|it| matches!(it, Runner::Http { .. }));
        RepoJobs::Unread(Arc::new(Terms { allowed_clusters, runner, prow }))
    }

    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.enabled.entries().map(|(scope, _)| scope)
    }
}

impl JobFiles {
    pub const FILE: &str = ".prow.yaml";
    /// Where it exists, [`Self::FILE`] is not read.
    pub const DIRECTORY: &str = ".prow";
    /// In git's syntax, at the root or within the directory.
    pub const IGNORE_FILE: &str = ".prowignore";
    pub const MAX_FILES: usize = 200;
    /// Of all files together.
    pub const MAX_BYTES: u64 = 1 << 20;

    /// Whether a change to this path can change the jobs.
    pub fn could_be_in(path: &str) -> bool {
        [Self::FILE, Self::DIRECTORY, Self::IGNORE_FILE].contains(&path)
            || is_in_directory(path) && (is_yaml(path) || is_ignore_file(path))
    }

    /// From the path and text of each file that they [could be in](Self::could_be_in).
    pub fn parse(files: &[(String, String)]) -> Result<Self, Broken> {
        let has_directory = files.iter().any(|(path, _)| is_in_directory(path));
        let (mut all, mut budget) = (Self::default(), Budget::default());
        let ignored = ignored(files, &mut budget)?;
        for (path, text) in files {
            let is_read = match has_directory {
                true => is_in_directory(path) && is_yaml(path) && !ignored(path),
                false => path == Self::FILE,
            };
            if is_read {
                let mut file = read(text, &mut budget).map_err(|problem| problem.in_file(path))?;
                for job in file.presubmits.iter_mut().chain(&mut file.postsubmits) {
                    job.file.clone_from(path);
                }
                all.presets.extend(file.presets);
                all.presubmits.extend(file.presubmits);
                all.postsubmits.extend(file.postsubmits);
            }
        }
        let duplicates = [&all.presubmits, &all.postsubmits].map(jobs::duplicates).concat();
        duplicates.into_iter().next().map_or(Ok(all), Err)
    }

    fn add_to(&self, config: &mut RepoConfig, terms: &Terms) -> Result<(), Broken> {
        let mut prow = ProwDefaults::clone(&terms.prow);
        prow.presets.extend(self.presets.iter().cloned());
        let prow = Arc::new(prow);
        let allowed = |job: &Job, resolved: Presubmit, operators: &[Presubmit]| {
            let objection = match job.cluster() {
                Err(cause) => cause,
                _ if job.names_a_runner() => "only the operator can choose its `runner`".to_owned(),
                Ok(cluster) if !terms.allowed_clusters.iter().any(|it| it == cluster) => {
                    format!("`in_repo_config.allowed_clusters` does not allow `{cluster}`")
                }
                _ if config.reserves_status(&resolved.context) => {
                    format!("the status `{}` is not a job's to set", resolved.context)
                }
                _ if operators.iter().any(|it| it.clashes_with(&resolved)) => {
                    "the operator's config has a job of that name or context".to_owned()
                }
                _ => return Ok(Presubmit { is_in_repo: true, ..resolved }),
            };
            Err(job.mistake(format!("{}: {objection}", resolved.name)))
        };
        let presubmits = (self.presubmits.iter())
            .map(|job| allowed(job, job.resolved(&terms.runner, &prow), &config.presubmits));
        let presubmits: Vec<_> = presubmits.collect::<Result<_, _>>()?;
        for (job, resolved) in self.presubmits.iter().zip(&presubmits) {
            if let Some(Err(clash)) = config.tide.as_ref().map(|tide| tide.check_job(resolved)) {
                return Err(
                    job.mistake(format!("it contradicts `tide.context_options`: {}", clash.cause))
                );
            }
        }
        let postsubmits = (self.postsubmits.iter())
            .map(|job| allowed(job, job.as_postsubmit(&terms.runner, &prow), &config.postsubmits));
        let postsubmits: Vec<_> = postsubmits.collect::<Result<_, _>>()?;
        config.presubmits.extend(presubmits);
        config.postsubmits.extend(postsubmits);
        Ok(())
    }
}

impl RepoConfig {
    /// For the commit, or the merge, that has these files.
    pub fn with_job_files(&self, files: Result<&JobFiles, &Broken>) -> Self {
        let mut config = self.clone();
        if let RepoJobs::Unread(terms) = &self.repo_jobs {
            let added = files.map_err(Broken::clone).and_then(|it| it.add_to(&mut config, terms));
            config.repo_jobs = added.map_or_else(RepoJobs::Broken, |()| RepoJobs::Read);
            config.runs_workflows = config.counts_workflows_as_jobs();
        }
        config
    }

    pub fn has_unread_jobs(&self) -> bool {
        matches!(self.repo_jobs, RepoJobs::Unread(_))
    }
}

fn is_in_directory(path: &str) -> bool {
    path.strip_prefix(JobFiles::DIRECTORY).is_some_and(|rest| rest.starts_with('/'))
}

fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}

fn is_ignore_file(path: &str) -> bool {
    path.rsplit('/').next() == Some(JobFiles::IGNORE_FILE)
}

/// The nearest ignore file that mentions a path decides.
fn ignored(
    files: &[(String, String)],
    budget: &mut Budget,
) -> Result<impl Fn(&str) -> bool + use<>, Broken> {
    let mut lists = Vec::new();
    for (path, text) in files.iter().filter(|(path, _)| is_ignore_file(path)) {
        let mut builder = GitignoreBuilder::new("");
        for (line, pattern) in (1..).zip(text.lines()) {
            let added = builder.add_line(None, pattern).map(drop);
            (budget.count_glob(line, pattern))
                .and(added.map_err(|error| Problem::at(line, error.to_string())))
                .map_err(|problem| problem.in_file(path))?;
        }
        let list = builder.build().map_err(|error| Problem::at(1, error.to_string()).in_file(path));
        lists.push((path.trim_end_matches(JobFiles::IGNORE_FILE).to_owned(), list?));
    }
    lists.sort_by_key(|(directory, _)| std::cmp::Reverse(directory.len()));
    Ok(move |path: &str| {
        let mut verdicts = lists.iter().filter_map(|(directory, list)| {
            Some(list.matched_path_or_any_parents(path.strip_prefix(directory.as_str())?, false))
        });
        verdicts.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    })
}

fn read(text: &str, budget: &mut Budget) -> Result<JobFiles, Problem> {
    let Some(root) = yaml::document(text)? else { return Ok(JobFiles::default()) };
    budget.count_jobs(&root)?;
    Ok(yaml::read::<Partial<JobFiles>>(&root)?.read)
}
