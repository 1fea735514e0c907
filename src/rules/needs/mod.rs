//! What a config needs of GitHub: the App's permissions and events, and the repository's labels.

mod labels;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use self::Level::{Read, Write};
pub use self::labels::{LabelSpec, labels};
use super::plugin::{Reads, is_served, reads};
use crate::config::{Config, RepoConfig, RepoFile, Runner};

/// The one permission here that belongs to an organisation, not to a repository.
const MEMBERS: &str = "members";

/// The events that an App can subscribe to, by the permission that it must be able to read.
const EVENTS: [(&str, &str); 12] = [
    ("actions", "workflow_job workflow_run"),
    ("administration", "branch_protection_configuration branch_protection_rule repository_ruleset"),
    ("checks", "check_run check_suite"),
    ("contents", "commit_comment create delete fork gollum push release repository_dispatch"),
    ("deployments", "deployment deployment_status"),
    ("discussions", "discussion discussion_comment"),
    // Even a comment on a pull request.
    ("issues", "issue_comment issues milestone"),
    (MEMBERS, "member membership organization team team_add"),
    ("merge_queues", "merge_group"),
    ("metadata", "label public repository star watch"),
    (
        "pull_requests",
        "pull_request pull_request_review pull_request_review_comment pull_request_review_thread",
    ),
    ("statuses", "status"),
];
/// A manifest that names one of these is refused.
const ALWAYS_SENT: &str = "installation installation_repositories ping";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Read,
    #[serde(alias = "admin")]
    Write,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Read { "read" } else { "write" })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Permission {
    pub level: Level,
    /// What takes that level. Each reads on from "to".
    pub reasons: BTreeSet<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub permissions: BTreeMap<&'static str, Permission>,
    pub events: BTreeSet<&'static str>,
    /// Asked for by an external plugin, but their permission is not known here.
    pub unknown_events: BTreeSet<String>,
}

impl Access {
    /// Enough for wherever the App may be installed. Repositories' own files can need more.
    pub fn anywhere(config: &Config) -> Self {
        config.samples().fold(Self::default(), |all, sample| all.and(&Self::of(&sample)))
    }

    pub fn of(config: &RepoConfig) -> Self {
        let mut access = Self::default();
        if is_served(config) {
            access.converse();
            access.follow(config);
            access.run_ci(config);
            access.change_branches(config);
        }
        if config.repo_file_allowed {
            access.hear("push", "read the repository's own config");
        }
        for event in config.forwards.iter().flat_map(|forward| &forward.events) {
            access.hear(event, "pass webhooks to external plugins");
        }
        access
    }

    pub fn and(mut self, other: &Self) -> Self {
        for (name, Permission { level, reasons }) in &other.permissions {
            reasons.iter().for_each(|reason| self.ask(name, *level, reason));
        }
        self.events.extend(&other.events);
        self.unknown_events.extend(other.unknown_events.iter().cloned());
        self
    }

    /// A person's account has no members or teams.
    pub fn for_a_person(mut self) -> Self {
        self.permissions.remove(MEMBERS);
        self.events.retain(|event| lookup(event).is_some_and(|(name, _)| name != MEMBERS));
        self
    }

    /// The part of this that is not granted.
    pub fn beyond(&self, permissions: &BTreeMap<String, Level>, events: &BTreeSet<String>) -> Self {
        let mut rest = self.clone();
        rest.permissions.retain(|name, it| permissions.get(*name).is_none_or(|at| *at < it.level));
        rest.events.retain(|event| !events.contains(*event));
        rest.unknown_events.retain(|event| !events.contains(event));
        rest
    }

    fn converse(&mut self) {
        self.ask("metadata", Read, "see repositories and their collaborators");
        self.ask("issues", Write, "comment, label and assign");
        self.ask("pull_requests", Write, "comment, label and request reviews");
        self.ask("contents", Read, "read OWNERS and commits");
        self.ask(MEMBERS, Read, "know who is a member, or in a team");
        self.events.extend([
            "issue_comment",
            "issues",
            "pull_request",
            "pull_request_review",
            "pull_request_review_comment",
            "repository",
        ]);
        // These end the life of cached answers.
        self.events.extend(["label", "member", "membership", "organization", "team", "team_add"]);
    }

    fn follow(&mut self, config: &RepoConfig) {
        let reads = reads(config);
        if reads.has(Reads::OWNERS) || reads.has(Reads::CONFLICTS) {
            self.events.insert("push");
        }
        if reads.has(Reads::CHECKS) {
            self.hear("status", "see statuses");
            self.hear("check_run", "see check runs");
            self.hear("workflow_run", "see workflow runs");
        }
        if config.plugins.contains("milestone") || config.plugins.contains("milestoneapplier") {
            self.events.insert("milestone");
        }
    }

    fn run_ci(&mut self, config: &RepoConfig) {
        let has = |plugin: &str| config.plugins.contains(plugin);
        let retests = config.tide.as_ref().is_some_and(|tide| tide.retest > 0);
        if (has("trigger") || retests) && config.runs_workflows {
            self.ask("actions", Write, "rerun and release workflows");
        }
        for job in config.presubmits.iter().filter(|_| has("trigger") || has("tide")) {
            self.ask("statuses", Write, "mark presubmits as pending");
            match job.runner {
                Runner::RepositoryDispatch { .. } => {
                    self.ask("contents", Write, "start presubmits by repository_dispatch");
                }
                Runner::Workflow { .. } => self.ask("actions", Write, "start presubmits"),
                Runner::Http { .. } | Runner::ProwComment | Runner::ProwJob { .. } => {}
            }
        }
        if config.follows_pushes {
            self.hear("push", "start postsubmits");
            self.ask("statuses", Write, "report on jobs");
        }
        let own_runner = config.repo_jobs.runner();
        let postsubmits = config.postsubmits.iter().map(|job| &job.runner);
        for runner in postsubmits.chain(&own_runner).filter(|_| config.follows_pushes) {
            match runner {
                Runner::RepositoryDispatch { .. } => {
                    self.ask("contents", Write, "start jobs by repository_dispatch");
                }
                Runner::Workflow { .. } => self.ask("actions", Write, "start jobs"),
                Runner::Http { .. } | Runner::ProwComment | Runner::ProwJob { .. } => {}
            }
        }
        for (plugin, permission, reason) in [
            ("dco", "statuses", "keep the dco status"),
            ("override", "checks", "carry out /override"),
            ("override", "statuses", "carry out /override"),
            (RepoFile::PLUGIN, "statuses", "check changes to a repository's own config"),
            ("skip", "statuses", "carry out /skip"),
            ("tide", "statuses", "keep the merge status"),
        ] {
            if has(plugin) {
                self.ask(permission, Write, reason);
            }
        }
    }

    fn change_branches(&mut self, config: &RepoConfig) {
        let tide = config.tide.as_ref();
        if tide.is_some() {
            self.hear("merge_group", "answer the merge queue");
            self.events.insert("pull_request_review_thread");
        }
        if tide.and_then(|tide| tide.batch.as_ref()).is_some_and(|batch| batch.test_branch) {
            self.ask("actions", Write, "cancel the runs of abandoned batches");
        }
        for (is_on, reason) in [
            (tide.is_some_and(|tide| tide.merge), "merge"),
            (config.updates_branches(), "update branches"),
            (config.plugins.contains("cherrypicker"), "cherry-pick"),
        ] {
            if is_on {
                self.ask("contents", Write, reason);
                self.ask("workflows", Write, "carry commits that change .github/workflows");
            }
        }
        if config.plugins.contains("branchcleaner") {
            self.ask("contents", Write, "delete merged branches");
        }
        if config.plugins.contains("issue-management") {
            self.ask("contents", Write, "transfer issues");
        }
    }

    fn ask(&mut self, name: &'static str, level: Level, reason: &'static str) {
        let fresh = || Permission { level, reasons: BTreeSet::new() };
        let known = self.permissions.entry(name).or_insert_with(fresh);
        if known.level < level {
            *known = fresh();
        }
        if known.level == level {
            known.reasons.insert(reason);
        }
    }

    fn hear(&mut self, event: &str, reason: &'static str) {
        if let Some((permission, event)) = lookup(event) {
            self.ask(permission, Read, reason);
            self.events.insert(event);
        } else if !ALWAYS_SENT.split(' ').any(|sent| sent == event) {
            self.unknown_events.insert(event.to_owned());
        }
    }
}

/// The event's permission, and its name.
fn lookup(event: &str) -> Option<(&'static str, &'static str)> {
    EVENTS.iter().find_map(|(permission, events)| {
        Some((*permission, events.split(' ').find(|known| *known == event)?))
    })
}
