//! Which statuses and checks a merge waits for.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::tree::{Layers, Tree};
use crate::config::findings::{Finding, Kind};
use crate::config::section::{Partial, Section};
use crate::config::{Pattern, Presubmit};
use crate::domain::RepoName;
use crate::yaml::{Located, Problem};

/// For one base branch. No context is in two of the lists.
#[derive(Clone, Debug, Default)]
pub struct ContextPolicy {
    pub required: Vec<String>,
    pub required_if_present: Vec<String>,
    pub optional: Vec<String>,
    pub optional_patterns: Vec<Pattern>,
    /// Whether a context that is in no list is ignored. Otherwise it must pass.
    pub skip_unknown: bool,
    pub manual_jobs_required: bool,
}

impl ContextPolicy {
    /// Whether a context must pass, once it has been reported.
    pub fn minds(&self, name: &str) -> bool {
        let lists = |names: &[String]| names.iter().any(|it| it.eq_ignore_ascii_case(name));
        let is_optional =
            || lists(&self.optional) || Pattern::any_matches(&self.optional_patterns, name);
        lists(&self.required)
            || lists(&self.required_if_present)
            || !self.skip_unknown && !is_optional()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ContextKeys {
    /// Must be reported, and pass.
    required_contexts: Vec<Located<String>>,
    /// Must pass if they are reported.
    required_if_present_contexts: Vec<Located<String>>,
    /// Ignored.
    optional_contexts: Vec<Located<String>>,
    optional_regex_contexts: Vec<Pattern>,
    /// Ignore contexts that no list names. Otherwise they must pass.
    skip_unknown_contexts: Option<bool>,
    /// Also require what the `branch-protection` section of config.yaml does.
    from_branch_protection: Option<bool>,
    /// Not acted on: a batch's members have no pending checks.
    overwrite_pending_contexts: Option<Located<bool>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Required,
    IfPresent,
    Optional,
}

impl Class {
    fn words(self) -> &'static str {
        match self {
            Self::Required => "required",
            Self::IfPresent => "required if present",
            Self::Optional => "optional",
        }
    }
}

impl Layers<ContextKeys> {
    fn classed(&self, branch: Option<&str>) -> impl Iterator<Item = (Class, &Located<String>)> {
        let lists = self.on(branch).flat_map(|keys| {
            [
                (Class::Required, &keys.required_contexts),
                (Class::IfPresent, &keys.required_if_present_contexts),
                (Class::Optional, &keys.optional_contexts),
            ]
        });
        lists.flat_map(|(class, list)| list.iter().map(move |context| (class, context)))
    }

    pub fn batch_finding(&self, file: &str) -> Option<Finding> {
        let mut levels = self.cases().flat_map(|branch| self.on(branch));
        let key = levels.find_map(|level| level.overwrite_pending_contexts.as_ref())?;
        let name = "tide.context_options.overwrite-pending-contexts";
        Some(Finding::new(Kind::Key, name, file, key.line))
    }

    pub fn check_classes(&self) -> Result<(), Problem> {
        for branch in self.cases() {
            let mut seen = HashMap::new();
            for (class, Located { line, value }) in self.classed(branch) {
                let (first, first_line) =
                    *seen.entry(value.to_lowercase()).or_insert((class, line));
                if first != class {
                    let (here, there) = (class.words(), first.words());
                    let cause = format!(
                        "the context `{value}` is {here} here, but {there} on line {first_line}"
                    );
                    return Err(Problem::at(*line, cause));
                }
            }
        }
        Ok(())
    }
}

/// Prow's `branch-protection` section. It is only read, never applied to GitHub.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Protection(Tree<Partial<ProtectionKeys>>);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ProtectionKeys {
    protect: Option<bool>,
    required_status_checks: Partial<StatusChecks>,
    require_manually_triggered_jobs: Option<bool>,
}

impl Section for ProtectionKeys {
    const UNREAD: &'static str = "allow_deletions allow_disabled_job_policies \
        allow_disabled_policies allow_force_pushes enforce_admins exclude include protect-tested \
        protect_repos_with_optional_jobs required_linear_history required_pull_request_reviews \
        restrictions unmanaged";
    const IS_OPEN: bool = true;
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct StatusChecks {
    contexts: Vec<String>,
}

impl Section for StatusChecks {
    const UNREAD: &'static str = "strict";
    const IS_OPEN: bool = true;
}

/// One repository's context options, for all of its branches.
#[derive(Clone, Debug)]
pub struct BranchContexts {
    options: Layers<ContextKeys>,
    protection: Layers<Partial<ProtectionKeys>>,
}

impl BranchContexts {
    pub fn new(options: Layers<ContextKeys>, protection: &Protection, repo: &RepoName) -> Self {
        // As in Prow, the top level applies only to the organisations listed below it.
        let protection = Some(&protection.0).filter(|tree| tree.names_org(repo));
        Self { options, protection: protection.map(|tree| tree.layers(repo)).unwrap_or_default() }
    }

    pub fn on(&self, branch: &str) -> ContextPolicy {
        self.policy(Some(branch))
    }

    fn policy(&self, branch: Option<&str>) -> ContextPolicy {
        let options = self.options.on(branch);
        let is_set = |key: fn(&ContextKeys) -> _| options.clone().rev().find_map(key) == Some(true);
        let reads_protection = is_set(|keys| keys.from_branch_protection);
        let protection = self.protection.on(branch).filter(|_| reads_protection).map(|it| &it.read);
        let protects =
            |key: fn(&ProtectionKeys) -> _| protection.clone().rev().find_map(key) == Some(true);
        let protected = (protection.clone().filter(|_| protects(|keys| keys.protect)))
            .flat_map(|keys| &keys.required_status_checks.read.contexts);
        let mut policy = ContextPolicy {
            optional_patterns: (options.clone())
                .flat_map(|keys| keys.optional_regex_contexts.iter().cloned())
                .collect(),
            skip_unknown: is_set(|keys| keys.skip_unknown_contexts),
            manual_jobs_required: protects(|keys| keys.require_manually_triggered_jobs),
            ..ContextPolicy::default()
        };
        // What branch protection requires comes first, so that no option can waive it.
        let listed = self.options.classed(branch).map(|(class, context)| (class, &context.value));
        let mut seen = HashSet::new();
        for (class, context) in protected.map(|context| (Class::Required, context)).chain(listed) {
            let list = match class {
                Class::Required => &mut policy.required,
                Class::IfPresent => &mut policy.required_if_present,
                Class::Optional => &mut policy.optional,
            };
            list.extend(seen.insert(context.to_lowercase()).then(|| context.clone()));
        }
        policy
    }

    /// Refuses an option that puts a job's context in another class than the job does.
    pub fn check_job(&self, job: &Presubmit) -> Result<(), Problem> {
        for branch in self.options.cases().filter(|it| it.is_none_or(|name| job.runs_on(name))) {
            let mut listed = self.options.classed(branch);
            let Some((class, context)) =
                listed.find(|(_, context)| context.value.eq_ignore_ascii_case(&job.context))
            else {
                continue;
            };
            let own = if job.optional || job.skip_report {
                Class::Optional
            } else if job.always_runs()
                || (job.is_manual() && self.policy(branch).manual_jobs_required)
            {
                Class::Required
            } else {
                Class::IfPresent
            };
            if own != class {
                let (here, there) = (class.words(), own.words());
                let cause = format!(
                    "the context `{}` is {here} here, but the job `{}` makes it {there}",
                    context.value, job.name
                );
                return Err(Problem::at(context.line, cause));
            }
        }
        Ok(())
    }
}
