//! What a usable config still ought to be told.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::yaml::Located;

/// In the order they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Empty,
    NeedsRunner,
    NoJobs,
    BrokenJob,
    ProwLink,
    Plugin,
    Batching,
    Protection,
    Key,
    JobKey,
    BuiltIn,
    UnanchoredBranch,
    Wildcard,
    Template,
    Gerrit,
}

/// What it would mean to leave Prow with the finding as it is. The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    MergesMore,
    StopsWorking,
    Harmless,
}

/// They keep a label that a merge query can go by.
const GATES: &str = "bugzilla jira";
const JOKES: &str = "cat dog goose heart pony shrug trick-or-treat yuks";

impl Kind {
    fn rank(self, name: &str) -> Rank {
        let is_among = |names: &str| names.split(' ').any(|it| it == name);
        match self {
            Self::Empty | Self::NoJobs => Rank::MergesMore,
            Self::Plugin if is_among(GATES) => Rank::MergesMore,
            Self::Plugin if is_among(JOKES) => Rank::Harmless,
            Self::Plugin | Self::NeedsRunner | Self::BrokenJob => Rank::StopsWorking,
            Self::ProwLink | Self::Batching | Self::Template => Rank::StopsWorking,
            Self::Protection | Self::Key | Self::JobKey | Self::BuiltIn => Rank::Harmless,
            Self::UnanchoredBranch | Self::Wildcard | Self::Gerrit => Rank::Harmless,
        }
    }

    /// Introduces a list of names.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Empty => "these files set nothing, so the defaults apply",
            Self::NeedsRunner => "Bowsprit runs no pods, so jobs with this key need a runner",
            Self::NoJobs => "these merge pull requests, and no job is known that they must pass",
            Self::BrokenJob => "these jobs cannot be started",
            Self::ProwLink => "these links lead to pages of Prow's that will be out of date",
            Self::Gerrit => "these scopes are Gerrit's, which Bowsprit does not serve",
            Self::Plugin => "these plugins are enabled, but Bowsprit does not have them",
            Self::Batching => "these are not acted on until `tide.batch` turns batches on",
            Self::Protection => "GitHub's settings are not changed to match this section",
            Self::Key => "these keys are not acted on",
            Self::JobKey => "these keys of jobs are not acted on",
            Self::BuiltIn => "these external plugins are built in, so they get no webhooks",
            Self::UnanchoredBranch => "these branch patterns also match inside longer names",
            Self::Wildcard => "these names in Tide's settings are not read as patterns",
            Self::Template => "these templates cannot be rendered",
        }
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::Empty => "sets nothing, so the defaults apply",
            Self::NeedsRunner => {
                "stands for pods, and Bowsprit runs none: a job with a pod spec needs a runner. \
                 Set `runners` in config.yaml to `prow_comment` or `prowjob`; until then it is \
                 sent as a repository_dispatch event, and times out unless a workflow reports"
            }
            Self::NoJobs => {
                "would merge without Prow's jobs, as none is known here. Name them with --job-config"
            }
            Self::BrokenJob => "cannot be started",
            Self::ProwLink => {
                "is shown to people, and leads to a page of Prow's that will not know what Bowsprit does"
            }
            Self::Gerrit => "is an address on Gerrit, which Bowsprit does not serve",
            Self::Plugin => "is enabled, but Bowsprit does not have this plugin",
            Self::Key | Self::JobKey => "is not acted on",
            Self::BuiltIn => "is built in, so its `endpoint` and `events` are not acted on",
            Self::UnanchoredBranch => {
                "is an unanchored branch pattern: it also matches inside longer names. Add ^ and $"
            }
            Self::Batching => "is not acted on until `tide.batch` turns batches on",
            Self::Protection => {
                "is not applied to GitHub. It is read only for Tide's `from-branch-protection`"
            }
            Self::Wildcard => "is compared as an exact name, not as a pattern. List each name",
            Self::Template => "cannot be rendered",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub rank: Rank,
    /// A plugin, a dotted path of keys, a pattern or a file.
    pub name: String,
    /// With `line`, the first place. Empty for a config that is part of another file.
    pub file: String,
    pub line: usize,
    /// The number of places.
    pub count: usize,
    pub message: String,
}

impl Finding {
    pub(super) fn new(kind: Kind, name: &str, file: &str, line: usize) -> Self {
        let message = format!("`{name}` {}", kind.explanation());
        let (rank, name, file) = (kind.rank(name), name.to_owned(), file.to_owned());
        Self { kind, rank, name, file, line, count: 1, message }
    }

    /// Where its kind and name do not tell.
    pub(super) fn ranked(self, rank: Rank) -> Self {
        Self { rank, ..self }
    }

    /// A file that a failed copy left empty is valid, and would switch every rule off unnoticed.
    pub(super) fn if_empty(file: &str, keys: &[Located<String>]) -> Option<Self> {
        (!file.is_empty() && keys.is_empty()).then(|| Self::new(Kind::Empty, file, file, 1))
    }

    pub(super) fn because(mut self, reason: &str) -> Self {
        self.message = format!("{}: {reason}", self.message);
        self
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}: {}", self.file, self.line, self.message)?;
        if self.count > 1 { write!(f, " (first of {})", self.count) } else { Ok(()) }
    }
}

pub fn grouped(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    let mut groups = BTreeMap::new();
    for finding in findings {
        let group = groups.entry((finding.kind, finding.name.clone(), finding.message.clone()));
        group.and_modify(|first: &mut Finding| first.count += 1).or_insert(finding);
    }
    groups.into_values().collect()
}
