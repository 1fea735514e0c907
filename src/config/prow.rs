//! config.yaml, and job files, which have the same shape.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;
use serde_json::json;

use super::findings::{Finding, Kind};
use super::jobs::{self, Job};
use super::runner::RunnerDefaults;
use super::scope::{self, Scope, ScopeMap};
use super::section::{Partial, Section};
use super::tide::{self, Protection, TideSection};
use super::{GoTemplate, Pattern, Presubmit, Tide, plugins};
use crate::domain::{Broken, RepoName};
use crate::yaml::{self, Located, Problem};

/// How the failed-tests comment is kept.
#[derive(Clone, Debug, Default)]
pub struct ReportOptions {
    /// Statuses only.
    pub no_comment: bool,
    /// Waits for all jobs, and comments when all pass too.
    pub summary_comment: bool,
    /// Over `.Spec.Refs`: `Org`, `Repo`, `BaseRef`, and `Pulls`, a list of one with `Number`,
    /// `Author` and `SHA`.
    pub footer: Option<GoTemplate>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Sections {
    #[serde(rename = "branch-protection")]
    protection: Protection,
    github_reporter: Partial<Reporter>,
    owners_dir_denylist: Denylist,
    plank: Partial<Plank>,
    presubmits: Presubmits,
    runners: ScopeMap<RunnerDefaults>,
    tide: TideSection,
}

impl Section for Sections {
    const UNREAD: &'static str = "config_version_sha deck decorate_all_jobs \
        default_job_timeout disabled_clusters gangway gerrit github horologium in_repo_config \
        jenkins_operators log_level managed_webhooks moonraker periodics pipeline pod_namespace \
        postsubmits presets prow_ignored prowjob_default_entries prowjob_namespace pubsub_subscriptions \
        pubsub_triggers push_gateway scheduler sinker slack_reporter_configs status_error_link";
    const IS_OPEN: bool = true;
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Reporter {
    no_comment_repos: Vec<Scope>,
    summary_comment_repos: Vec<Scope>,
}

impl Section for Reporter {
    const UNREAD: &'static str = "job_types_to_report";
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Plank {
    report_templates: ScopeMap<Option<GoTemplate>>,
    /// The older spelling of `report_templates["*"]`.
    report_template: Located<Option<GoTemplate>>,
}

impl Section for Plank {
    const UNREAD: &'static str = "allow_cancellations build_cluster_status_file \
        default_decoration_config default_decoration_config_entries default_decoration_configs \
        job_queue_capacities job_url_prefix job_url_prefix_config \
        job_url_prefix_disable_append_storage_provider job_url_template max_concurrency \
        max_goroutines max_revivals pod_pending_timeout pod_running_timeout pod_unscheduled_timeout";
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Denylist {
    default: Vec<Pattern>,
    repos: ScopeMap<Vec<Pattern>>,
    ignore_preconfigured_defaults: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "BTreeMap<JobsKey, Vec<Job>>")]
struct Presubmits(BTreeMap<RepoName, Vec<Job>>);

/// Kept as written, so that two spellings of one repository add up instead of replacing each other.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct JobsKey(String);

impl TryFrom<String> for JobsKey {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if RepoName::new(&text).is_well_formed() {
            Ok(Self(text))
        } else {
            Err(format!("{text:?} is not `org/repo`"))
        }
    }
}

impl From<BTreeMap<JobsKey, Vec<Job>>> for Presubmits {
    fn from(written: BTreeMap<JobsKey, Vec<Job>>) -> Self {
        let mut presubmits = Self::default();
        presubmits.extend(written.into_iter().map(|(key, jobs)| (key.0.into(), jobs)));
        presubmits
    }
}

impl Presubmits {
    fn extend(&mut self, more: impl IntoIterator<Item = (RepoName, Vec<Job>)>) {
        for (repo, jobs) in more {
            self.0.entry(repo).or_default().extend(jobs);
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct ProwFile {
    top: Partial<Sections>,
    #[serde(skip)]
    file: String,
    #[serde(skip)]
    job_file_findings: Vec<Finding>,
}

impl ProwFile {
    pub fn parse(file: &str, text: &str) -> Result<Self, Broken> {
        let mut parsed: Self = yaml::parse(text).map_err(|problem| problem.in_file(file))?;
        parsed.file = file.to_owned();
        for job in parsed.top.read.presubmits.0.values_mut().flatten() {
            job.file = file.to_owned();
        }
        Ok(parsed)
    }

    /// Not asked of job files, as their directory may hold the other config files too.
    pub fn check_is_not_plugins(&self) -> Result<(), Broken> {
        let checked = self.top.check_is_not::<plugins::Sections>("plugins.yaml");
        checked.map_err(|problem| problem.in_file(&self.file))
    }

    /// Takes a job file's presubmits. Call `check_jobs` after the last one.
    pub fn add_jobs(&mut self, job_file: Self) {
        self.job_file_findings.extend(Finding::if_empty(&job_file.file, &job_file.top.keys));
        for key in job_file.top.keys.iter().filter(|key| key.value != "presubmits") {
            let finding = Finding::new(Kind::Key, &key.value, &job_file.file, key.line);
            self.job_file_findings
                .push(finding.because("only `presubmits` is read from a job file"));
        }
        self.top.read.presubmits.extend(job_file.top.read.presubmits.0);
    }

    /// Refuses jobs and Tide options that are valid alone but clash with one another.
    pub fn check_jobs(&self) -> Result<(), Broken> {
        let here = |problem: Problem| problem.in_file(&self.file);
        self.top.read.tide.check().map_err(here)?;
        for (repo, jobs) in &self.top.read.presubmits.0 {
            jobs::check_unique(jobs)?;
            if let Some(tide) = self.tide_for(repo) {
                let jobs = self.presubmits_for(repo);
                jobs.iter().try_for_each(|job| tide.check_job(job)).map_err(here)?;
            }
        }
        Ok(())
    }

    pub(super) fn tide_for(&self, repo: &RepoName) -> Option<Tide> {
        self.top.read.tide.for_repo(repo, self.protection())
    }

    /// Those that have jobs or a Tide query.
    pub(super) fn scopes(&self) -> impl Iterator<Item = Scope> {
        let with_jobs = self.top.read.presubmits.0.keys().map(|repo| Scope::named(repo.as_str()));
        with_jobs.chain(self.top.read.tide.scopes().cloned())
    }

    pub(super) fn protection(&self) -> &Protection {
        &self.top.read.protection
    }

    pub(super) fn presubmits_for(&self, repo: &RepoName) -> Vec<Presubmit> {
        let defaults = self.runner_defaults(repo);
        self.jobs_for(repo).iter().map(|job| job.resolved(&defaults)).collect()
    }

    pub(super) fn jobs_for(&self, repo: &RepoName) -> &[Job] {
        self.top.read.presubmits.0.get(repo).map_or(&[], Vec::as_slice)
    }

    pub(super) fn runner_defaults(&self, repo: &RepoName) -> RunnerDefaults {
        let entries = || self.top.read.runners.around(repo);
        RunnerDefaults {
            runner: entries().find_map(|entry| entry.runner.clone()),
            timeout: entries().find_map(|entry| entry.timeout),
        }
    }

    pub(super) fn report_for(&self, repo: &RepoName) -> ReportOptions {
        let (reporter, plank) = (&self.top.read.github_reporter.read, &self.top.read.plank.read);
        ReportOptions {
            no_comment: scope::is_listed(&reporter.no_comment_repos, repo),
            summary_comment: scope::is_listed(&reporter.summary_comment_repos, repo),
            footer: plank
                .report_templates
                .narrowest(repo)
                .unwrap_or(&plank.report_template.value)
                .clone(),
        }
    }

    pub(super) fn apply_denylist(&self, preconfigured: &mut Vec<Regex>, repo: &RepoName) {
        let denylist = &self.top.read.owners_dir_denylist;
        if denylist.ignore_preconfigured_defaults {
            preconfigured.clear();
        }
        let patterns = denylist.default.iter().chain(denylist.repos.around(repo).flatten());
        preconfigured.extend(patterns.map(|pattern| Regex::clone(pattern)));
    }

    pub(super) fn findings(&self, is_implemented: &dyn Fn(&str) -> bool) -> Vec<Finding> {
        let sections = &self.top.read;
        let mut findings = self.job_file_findings.clone();
        findings.extend(Finding::if_empty(&self.file, &self.top.keys));
        let unread = (self.top.unread().map(|key| ("", key)))
            .chain(sections.plank.unread().map(|key| ("plank.", key)))
            .chain(sections.github_reporter.unread().map(|key| ("github_reporter.", key)));
        for (section, key) in unread {
            let kind = if key.value == "in_repo_config" { Kind::InRepoConfig } else { Kind::Key };
            findings.push(Finding::new(
                kind,
                &format!("{section}{}", key.value),
                &self.file,
                key.line,
            ));
        }
        for (repo, jobs) in &sections.presubmits.0 {
            let defaults = self.runner_defaults(repo);
            findings.extend(jobs.iter().flat_map(|job| job.findings(&defaults)));
        }
        findings.extend(self.footer_findings());
        findings.extend(sections.tide.findings(&self.file));
        for Located { line, value: key } in &self.top.keys {
            let finding = |kind| Finding::new(kind, key, &self.file, *line);
            if key == "branch-protection" {
                findings.push(finding(Kind::Protection));
            } else if key == tide::PLUGIN && sections.tide.has_queries() && !is_implemented(key) {
                findings.push(finding(Kind::Plugin));
            }
        }
        findings
    }

    /// Only a warning: Prow gives a footer the whole ProwJob, so the template may be right there.
    fn footer_findings(&self) -> impl Iterator<Item = Finding> {
        let plank = &self.top.read.plank.read;
        let pulls = json!([{ "Number": 1, "Author": "a", "SHA": "0" }]);
        let sample = json!({ "Spec": { "Refs": { "Org": "o", "Repo": "r", "BaseRef": "b", "Pulls": pulls } } });
        let scoped = plank
            .report_templates
            .entries()
            .map(|(scope, it)| (format!("plank.report_templates.{scope}"), it));
        scoped.chain([("plank.report_template".into(), &plank.report_template)]).filter_map(
            move |(name, footer)| {
                let error = footer.value.as_ref()?.render(&sample, &str::to_owned).err()?;
                Some(Finding::new(Kind::Template, &name, &self.file, footer.line).because(&error))
            },
        )
    }
}
