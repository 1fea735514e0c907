//! config.yaml, and job files, which have the same shape.

use std::collections::BTreeMap;
use std::sync::Arc;

use regex::Regex;
use serde::Deserialize;
use serde_json::json;

use super::findings::{Finding, Kind, Rank};
use super::in_repo::{InRepoSection, RepoJobs};
use super::job_lists::JobLists;
use super::jobs::{self, Job};
use super::prowjob::{Decoration, Entry, Preset, ProwDefaults, Tenancy};
use super::runner::RunnerDefaults;
use super::scope::{self, Scope, ScopeMap};
use super::section::{Partial, Section};
use super::tide::{self, Protection, TideSection};
use super::values::Lenient;
use super::{GoTemplate, Pattern, Postsubmit, Presubmit, Tide, addresses, plugins};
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
    presubmits: JobLists<Job>,
    /// One that cannot be read stops neither the others nor the review of pull requests.
    postsubmits: JobLists<Located<Lenient<Job>>>,
    presets: Vec<Preset>,
    in_repo_config: InRepoSection,
    prowjob_namespace: String,
    pod_namespace: String,
    decorate_all_jobs: Option<bool>,
    disabled_clusters: Vec<String>,
    prowjob_default_entries: Vec<Arc<Entry<Tenancy>>>,
    scheduler: Scheduler,
    runners: ScopeMap<RunnerDefaults>,
    tide: TideSection,
}

impl Section for Sections {
    const UNREAD: &'static str = "config_version_sha deck default_job_timeout gangway gerrit \
        github horologium jenkins_operators log_level managed_webhooks moonraker periodics \
        pipeline prow_ignored pubsub_subscriptions pubsub_triggers push_gateway sinker \
        slack_reporter_configs status_error_link";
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
    default_decoration_config_entries: Vec<Arc<Entry<Decoration>>>,
    /// The older form of those, by scope.
    default_decoration_configs: OlderDecorations,
}

impl Section for Plank {
    const UNREAD: &'static str = "allow_cancellations build_cluster_status_file \
        default_decoration_config \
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
#[serde(default)]
struct Scheduler {
    enabled: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "BTreeMap<String, Lenient<Decoration>>")]
struct OlderDecorations(Vec<Arc<Entry<Decoration>>>);

impl From<BTreeMap<String, Lenient<Decoration>>> for OlderDecorations {
    /// In sorted order, a wider scope comes before those within it.
    fn from(by_scope: BTreeMap<String, Lenient<Decoration>>) -> Self {
        let entry = |(repo, config)| Arc::new(Entry { repo, cluster: String::new(), config });
        Self(by_scope.into_iter().map(entry).collect())
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct ProwFile {
    top: Partial<Sections>,
    #[serde(skip)]
    file: String,
    #[serde(skip)]
    noted: Vec<Finding>,
    #[serde(skip)]
    has_job_files: bool,
}

impl ProwFile {
    pub fn parse(file: &str, text: &str) -> Result<Self, Broken> {
        let (parsed, mistakes) = Self::parse_past_mistakes(file, text);
        mistakes.into_iter().next().map_or(Ok(parsed), Err)
    }

    /// With every mistake. What is left of the file is good only for finding more.
    pub fn parse_past_mistakes(file: &str, text: &str) -> (Self, Vec<Broken>) {
        let (mut parsed, problems, root): (Self, _, _) = yaml::parse_past_mistakes(text);
        parsed.file = file.to_owned();
        let Sections { presubmits, postsubmits, .. } = &mut parsed.top.read;
        presubmits.all_mut().for_each(|job| job.file = file.to_owned());
        for Located { line, value } in postsubmits.all_mut() {
            match &mut value.0 {
                Ok(job) => job.file = file.to_owned(),
                Err(cause) => parsed
                    .noted
                    .push(Finding::new(Kind::BrokenJob, "postsubmits", file, *line).because(cause)),
            }
        }
        if let Some(root) = &root {
            parsed.noted.extend(addresses::gerrit_scopes(file, root));
            parsed.noted.extend(addresses::shown_links(file, root));
        }
        (parsed, problems.iter().map(|problem| problem.in_file(file)).collect())
    }

    /// Not asked of job files, as their directory may hold the other config files too.
    pub fn check_is_not_plugins(&self) -> Result<(), Broken> {
        let checked = self.top.check_is_not::<plugins::Sections>("plugins.yaml");
        checked.map_err(|problem| problem.in_file(&self.file))
    }

    /// Takes a job file's jobs and presets. Call `check_jobs` after the last one.
    pub fn add_jobs(&mut self, job_file: Self) {
        const READ: [&str; 3] = ["presubmits", "postsubmits", "presets"];
        self.has_job_files = true;
        self.noted.extend(job_file.noted);
        self.noted.extend(Finding::if_empty(&job_file.file, &job_file.top.keys));
        for key in job_file.top.keys.iter().filter(|key| !READ.contains(&key.value.as_str())) {
            let is_about_merging =
                ["branch-protection", "in_repo_config", "tide"].contains(&key.value.as_str());
            let finding = Finding::new(Kind::Key, &key.value, &job_file.file, key.line)
                .because("only jobs and presets are read from a job file");
            self.noted.push(if is_about_merging {
                finding.ranked(Rank::MergesMore)
            } else {
                finding
            });
        }
        let (own, more) = (&mut self.top.read, job_file.top.read);
        own.presubmits.append(more.presubmits);
        own.postsubmits.append(more.postsubmits);
        own.presets.extend(more.presets);
    }

    /// Refuses jobs and Tide options that are valid alone but clash with one another.
    pub fn check_jobs(&self) -> Result<(), Broken> {
        self.clashes().into_iter().next().map_or(Ok(()), Err)
    }

    pub fn clashes(&self) -> Vec<Broken> {
        let here = |checked: Result<(), Problem>| Some(checked.err()?.in_file(&self.file));
        let mut clashes = Vec::from_iter(here(self.top.read.tide.check()));
        for (repo, jobs) in self.top.read.presubmits.by_repo() {
            clashes.extend(jobs::duplicates(jobs));
            if let Some(tide) = self.tide_for(repo) {
                let jobs = self.presubmits_for(repo);
                clashes.extend(jobs.iter().filter_map(|job| here(tide.check_job(job))));
            }
        }
        clashes
    }

    pub(super) fn tide_for(&self, repo: &RepoName) -> Option<Tide> {
        self.top.read.tide.for_repo(repo, self.protection())
    }

    /// Those that have jobs or a Tide query.
    pub(super) fn scopes(&self) -> impl Iterator<Item = Scope> {
        let Sections { presubmits, postsubmits, in_repo_config, runners, tide, .. } =
            &self.top.read;
        let with_jobs = (presubmits.by_repo().map(|(repo, _)| repo))
            .chain(postsubmits.by_repo().map(|(repo, _)| repo));
        let others = (tide.scopes().chain(in_repo_config.scopes()))
            .chain(runners.entries().map(|(scope, _)| scope));
        with_jobs.map(|repo| Scope::named(repo.as_str())).chain(others.cloned())
    }

    pub(super) fn protection(&self) -> &Protection {
        &self.top.read.protection
    }

    pub(super) fn presubmits_for(&self, repo: &RepoName) -> Vec<Presubmit> {
        let (defaults, prow) = (self.runner_defaults(repo), self.prow_defaults(repo));
        self.jobs_for(repo).iter().map(|job| job.resolved(&defaults, &prow)).collect()
    }

    pub(super) fn postsubmits_for(&self, repo: &RepoName) -> Vec<Postsubmit> {
        let (defaults, prow) = (self.runner_defaults(repo), self.prow_defaults(repo));
        let jobs = self.top.read.postsubmits.of(repo).iter().flat_map(|job| &job.value.0);
        jobs.map(|job| job.as_postsubmit(&defaults, &prow)).collect()
    }

    pub(super) fn repo_jobs_for(&self, repo: &RepoName) -> RepoJobs {
        let (defaults, prow) = (self.runner_defaults(repo), self.prow_defaults(repo));
        self.top.read.in_repo_config.for_repo(repo, defaults, prow)
    }

    pub(super) fn jobs_for(&self, repo: &RepoName) -> &[Job] {
        self.top.read.presubmits.of(repo)
    }

    pub(super) fn prow_defaults(&self, repo: &RepoName) -> Arc<ProwDefaults> {
        let (file, plank) = (&self.top.read, &self.top.read.plank.read);
        let decorations = (plank.default_decoration_configs.0.iter())
            .chain(&plank.default_decoration_config_entries);
        let tenancies = file.prowjob_default_entries.iter();
        Arc::new(ProwDefaults {
            prowjob_namespace: file.prowjob_namespace.clone(),
            pod_namespace: file.pod_namespace.clone(),
            decorates_all: file.decorate_all_jobs == Some(true),
            has_scheduler: file.scheduler.enabled == Some(true),
            disabled_clusters: file.disabled_clusters.clone(),
            presets: file.presets.clone(),
            decorations: decorations.filter(|it| it.holds(repo)).cloned().collect(),
            tenancies: tenancies.filter(|it| it.holds(repo)).cloned().collect(),
        })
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
        let mut findings = self.noted.clone();
        findings.extend(Finding::if_empty(&self.file, &self.top.keys));
        let unread = (self.top.unread().map(|key| ("", key)))
            .chain(sections.plank.unread().map(|key| ("plank.", key)))
            .chain(sections.github_reporter.unread().map(|key| ("github_reporter.", key)));
        for (section, key) in unread {
            let name = format!("{section}{}", key.value);
            findings.push(Finding::new(Kind::Key, &name, &self.file, key.line));
        }
        findings.extend(self.job_findings());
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

    fn job_findings(&self) -> Vec<Finding> {
        let (sections, mut findings) = (&self.top.read, Vec::new());
        let mut examine = |section, repo: &RepoName, jobs: &mut dyn Iterator<Item = &Job>| {
            let (defaults, prow) = (self.runner_defaults(repo), self.prow_defaults(repo));
            findings.extend(jobs.flat_map(|job| job.findings(section, &defaults, &prow)));
        };
        for (repo, jobs) in sections.presubmits.by_repo() {
            examine("presubmits", repo, &mut jobs.iter());
        }
        for (repo, jobs) in sections.postsubmits.by_repo() {
            examine("postsubmits", repo, &mut jobs.iter().flat_map(|job| &job.value.0));
        }
        for (_, jobs) in sections.postsubmits.by_repo() {
            let finding = |Broken { file, line, cause }| {
                Finding::new(Kind::BrokenJob, "postsubmits", &file, line.unwrap_or(1))
                    .because(&cause)
            };
            let readable = jobs.iter().flat_map(|job| &job.value.0);
            findings.extend(jobs::duplicates(readable).into_iter().map(finding));
        }
        let line_of = |name: &str| Some(self.top.keys.iter().find(|it| it.value == name)?.line);
        let has_runners = sections.runners.values().any(|it| it.runner.is_some());
        if let Some(line) = line_of("in_repo_config").filter(|_| !has_runners) {
            findings.push(Finding::new(Kind::NeedsRunner, "in_repo_config", &self.file, line));
        }
        // These keys show a Prow that runs pods, whose jobs are then in files of their own.
        let runs_pods = ["pod_namespace", "prowjob_namespace", "sinker"].map(line_of) != [None; 3];
        let lacks_jobs = !self.has_job_files && sections.presubmits.by_repo().next().is_none();
        if let Some(line) = line_of("tide").filter(|_| runs_pods && lacks_jobs) {
            findings.push(Finding::new(Kind::NoJobs, "tide", &self.file, line));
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
