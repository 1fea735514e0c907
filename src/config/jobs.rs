//! Jobs as they are written, and the checks on them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::findings::{Finding, Kind};
use super::presubmit::{Branches, CustomCommand, When};
use super::prowjob::{ProwDefaults, ProwKeys};
use super::runner::{DEFAULT_TIMEOUT, RunnerDefaults, Timeout};
use super::section::{Partial, Section};
use super::values::{Lenient, unless_empty};
use super::{Pattern, Postsubmit, Presubmit, Runner};
use crate::domain::Broken;
use crate::yaml::{Located, Problem, read_twice};

/// Prow's timeout starts with the pod. Ours also spans the runner's queue and the report.
const QUEUE_SLACK: Duration = Duration::from_mins(15);

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
struct JobKeys {
    #[serde(deserialize_with = "unless_empty")]
    name: Option<String>,
    #[serde(deserialize_with = "unless_empty")]
    context: Option<String>,
    always_run: bool,
    #[serde(deserialize_with = "unless_empty")]
    run_if_changed: Option<Pattern>,
    #[serde(deserialize_with = "unless_empty")]
    skip_if_only_changed: Option<Pattern>,
    branches: Vec<Located<Pattern>>,
    skip_branches: Vec<Located<Pattern>>,
    optional: bool,
    skip_report: bool,
    run_before_merge: bool,
    #[serde(deserialize_with = "unless_empty")]
    trigger: Option<Pattern>,
    #[serde(deserialize_with = "unless_empty")]
    rerun_command: Option<String>,
    runner: Option<Runner>,
    timeout: Option<Timeout>,
    decoration_config: Partial<Decoration>,
}

impl Section for JobKeys {
    const UNREAD: &'static str = "agent annotations clone_depth clone_uri cluster decorate \
        error_on_eviction extra_refs hidden jenkins_spec job_queue_name labels max_concurrency \
        namespace path_alias pipeline_run_spec prowjob_defaults reporter_config \
        rerun_auth_config retry skip_fetch_head skip_submodules spec tekton_pipeline_run_spec";
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
struct Decoration {
    timeout: Option<Timeout>,
}

impl Section for Decoration {
    const UNREAD: &'static str = "blobless_fetch censor_secrets censoring_options \
        cookiefile_secret default_memory_request default_service_account_name fs_group \
        gcs_configuration gcs_credentials_secret github_api_endpoints github_app_id \
        github_app_private_key_secret grace_period oauth_token_secret pod_pending_timeout \
        pod_running_timeout pod_unscheduled_timeout resources run_as_group run_as_user \
        s3_credentials_secret scheduling_options set_limit_equals_memory_request skip_cloning \
        sparse_checkout_files ssh_host_fingerprints ssh_key_secrets upload_ignores_interrupts \
        utility_images";
}

#[derive(Clone, Debug)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "JobKeys"))]
pub struct Job {
    written: Partial<JobKeys>,
    /// Before `runners` has had its say.
    presubmit: Presubmit,
    pub file: String,
}

impl<'de> Deserialize<'de> for Job {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (written, prow_keys) = read_twice(deserializer)?.value;
        Self::new(written, prow_keys).map_err(D::Error::custom)
    }
}

impl Job {
    fn new(written: Partial<JobKeys>, prow_keys: Lenient<ProwKeys>) -> Result<Self, String> {
        let keys = &written.read;
        let name = keys.name.clone().ok_or("a job needs a `name`")?;
        if name.contains(char::is_whitespace) && keys.trigger.is_none() {
            return Err(format!("`/test` cannot name {name:?}; move the blanks to its `context`"));
        }
        let patterns = |list: &[Located<Pattern>]| list.iter().map(|it| it.value.clone()).collect();
        let presubmit = Presubmit {
            context: keys.context.clone().unwrap_or_else(|| name.clone()),
            name,
            optional: keys.optional,
            skip_report: keys.skip_report,
            run_before_merge: keys.run_before_merge,
            runner: Runner::default(),
            timeout: DEFAULT_TIMEOUT,
            is_in_repo: false,
            prow_keys: Arc::new(prow_keys),
            defaults: Arc::default(),
            branches: Branches {
                only: patterns(&keys.branches),
                skipped: patterns(&keys.skip_branches),
            },
            when: keys.when()?,
            command: keys.command()?,
        };
        Ok(Self { written, presubmit, file: String::new() })
    }
}

impl JobKeys {
    fn when(&self) -> Result<When, &'static str> {
        match (self.always_run, &self.run_if_changed, &self.skip_if_only_changed) {
            (true, None, None) => Ok(When::Always),
            (false, Some(pattern), None) => Ok(When::AnyPathMatches(pattern.clone())),
            (false, None, Some(pattern)) => Ok(When::AnyPathDiffers(pattern.clone())),
            (false, None, None) => Ok(When::Asked),
            _ => Err("set only one of `always_run`, `run_if_changed` and `skip_if_only_changed`"),
        }
    }

    fn command(&self) -> Result<Option<CustomCommand>, String> {
        match (self.trigger.clone(), self.rerun_command.clone()) {
            (None, None) => Ok(None),
            (Some(_), Some(shown)) if !shown.starts_with('/') => Err(format!(
                "`rerun_command` {shown:?} must start with `/`, as only such lines are read"
            )),
            (Some(trigger), Some(shown)) if trigger.is_match(&shown) => {
                Ok(Some(CustomCommand { trigger, shown }))
            }
            (Some(_), Some(shown)) => {
                Err(format!("`trigger` does not match the `rerun_command` {shown:?}"))
            }
            _ => Err("set both `trigger` and `rerun_command`, or neither".into()),
        }
    }
}

impl Job {
    pub fn resolved(&self, defaults: &RunnerDefaults, prow: &Arc<ProwDefaults>) -> Presubmit {
        let keys = &self.written.read;
        let runner = self.named_runner(defaults).cloned().unwrap_or_default();
        let decorated = keys.decoration_config.read.timeout.map(|it| Timeout(it.0 + QUEUE_SLACK));
        let of_plank = || {
            let keys = self.presubmit.prow_keys.0.as_ref().ok().filter(|_| runner.is_prow())?;
            Some(Timeout(prow.timeout(keys)? + QUEUE_SLACK))
        };
        let timeout = keys.timeout.or(decorated).or(defaults.timeout).or_else(of_plank);
        Presubmit {
            runner,
            timeout: timeout.map_or(DEFAULT_TIMEOUT, |timeout| timeout.0),
            defaults: Arc::clone(prow),
            ..self.presubmit.clone()
        }
    }

    pub fn as_postsubmit(&self, defaults: &RunnerDefaults, prow: &Arc<ProwDefaults>) -> Postsubmit {
        let mut job = self.resolved(defaults, prow);
        if job.is_manual() && self.written.keys.iter().all(|key| key.value != "always_run") {
            job.when = When::Always;
        }
        if self.named_runner(defaults).is_none() {
            job.runner = Runner::for_postsubmits();
        }
        job
    }

    fn named_runner<'a>(&'a self, defaults: &'a RunnerDefaults) -> Option<&'a Runner> {
        self.written.read.runner.as_ref().or(defaults.runner.as_ref())
    }

    pub fn names_a_runner(&self) -> bool {
        self.written.read.runner.is_some()
    }

    /// The error says why its keys for Prow cannot be read.
    pub fn cluster(&self) -> Result<&str, String> {
        self.presubmit.prow_keys.0.as_ref().map(ProwKeys::cluster).map_err(String::clone)
    }

    pub fn mistake(&self, cause: String) -> Broken {
        Problem::at(self.written.line, cause).in_file(&self.file)
    }

    /// `section` is the one that lists it.
    pub fn findings(
        &self,
        section: &str,
        defaults: &RunnerDefaults,
        prow: &Arc<ProwDefaults>,
    ) -> Vec<Finding> {
        let (keys, runner) = (&self.written.read, self.named_runner(defaults));
        let broken = |defect: String| {
            Finding::new(Kind::BrokenJob, &self.presubmit.name, &self.file, self.written.line)
                .because(&defect)
        };
        let mut findings =
            Vec::from_iter(self.resolved(defaults, prow).prowjob_defect().map(broken));
        let mut note =
            |kind, name: &str, line| findings.push(Finding::new(kind, name, &self.file, line));
        if !runner.is_some_and(Runner::is_prow) {
            for key in self.written.unread() {
                let needs_runner = key.value == "spec" && runner.is_none();
                let kind = if needs_runner { Kind::NeedsRunner } else { Kind::JobKey };
                note(kind, &format!("{section}.{}", key.value), key.line);
            }
            for key in keys.decoration_config.unread() {
                note(Kind::JobKey, &format!("{section}.decoration_config.{}", key.value), key.line);
            }
        }
        for pattern in keys.branches.iter().chain(&keys.skip_branches) {
            if pattern.value.is_unanchored() {
                note(Kind::UnanchoredBranch, pattern.value.as_str(), pattern.line);
            }
        }
        findings
    }
}

/// Those of one repository's jobs that share a name or a status with an earlier one, on some branch.
pub fn duplicates<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> Vec<Broken> {
    let mut earlier: HashMap<_, Vec<&Job>> = HashMap::new();
    let mut duplicates = Vec::new();
    for job in jobs {
        let own = &job.presubmit;
        let context = (!own.skip_report).then_some(("context", &own.context));
        for (what, text) in [("name", &own.name)].into_iter().chain(context) {
            // GitHub compares contexts without regard to case.
            let alike = earlier.entry((what, text.to_lowercase())).or_default();
            if let Some(first) =
                alike.iter().find(|it| it.presubmit.branches.overlap(&own.branches))
            {
                let file = if first.file == job.file {
                    String::new()
                } else {
                    format!(" of {}", first.file)
                };
                let cause = format!(
                    "the job on line {}{file} already has the {what} `{text}`, and their branches overlap",
                    first.written.line
                );
                duplicates.push(job.mistake(cause));
                break;
            }
            alike.push(job);
        }
    }
    duplicates
}
