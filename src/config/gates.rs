//! Options of the plugins that hold a pull request back until a condition is met.

use std::sync::LazyLock;
use std::time::Duration;

use serde::Deserialize;

use super::Pattern;
use super::scope::{OrgAndRepo, Scope};
use super::split::Split;
use super::values::{GoDuration, unless_empty};
use crate::domain::{Label, Login, RepoName};
use crate::yaml::null_as_default;

const DEFAULT_GRACE_PERIOD: Duration = Duration::from_secs(5);

static RELEASE_BRANCHES: LazyLock<Pattern> = LazyLock::new(|| Pattern::built_in("^release-"));

/// `missing_label` is wanted exactly while no label matches `regexp`.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "RequiredLabelEntry")]
pub struct RequiredLabel {
    pub regexp: Pattern,
    pub missing_label: Label,
    /// The notice that goes with the label.
    pub missing_comment: Option<String>,
    pub issues: bool,
    pub prs: bool,
    /// Limits `prs` to the base branch of exactly this name.
    pub branch: Option<String>,
    /// How long a new thread may go without a matching label.
    pub grace_period: Duration,
}

impl RequiredLabel {
    /// `base` is a pull request's base branch, and None for an issue.
    pub fn applies_to(&self, base: Option<&str>) -> bool {
        base.map_or(self.issues, |base| {
            self.prs && self.branch.as_deref().is_none_or(|branch| branch == base)
        })
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct RequiredLabelEntry {
    #[serde(default, deserialize_with = "unless_empty")]
    branch: Option<String>,
    #[serde(default)]
    issues: bool,
    #[serde(default)]
    prs: bool,
    regexp: Pattern,
    missing_label: Label,
    #[serde(default, deserialize_with = "unless_empty")]
    missing_comment: Option<String>,
    #[serde(default, deserialize_with = "unless_empty")]
    grace_period: Option<GoDuration>,
}

impl TryFrom<RequiredLabelEntry> for RequiredLabel {
    type Error = String;

    fn try_from(entry: RequiredLabelEntry) -> Result<Self, String> {
        let label = entry.missing_label.as_str();
        if label.is_empty() {
            return Err("`missing_label` is empty".into());
        }
        if entry.prs && entry.missing_label == Label::hold() {
            return Err(format!(
                "`missing_label` {label:?} would lift every /hold; choose another"
            ));
        }
        if entry.regexp.is_match(label) {
            return Err(format!(
                "`missing_label` {label:?} matches `regexp`, so it would remove itself"
            ));
        }
        if !entry.issues && !entry.prs {
            return Err("set `issues: true`, `prs: true` or both".into());
        }
        if entry.branch.is_some() && !entry.prs {
            return Err("`branch` needs `prs: true`".into());
        }
        Ok(Self {
            regexp: entry.regexp,
            missing_label: entry.missing_label,
            missing_comment: entry.missing_comment,
            issues: entry.issues,
            prs: entry.prs,
            branch: entry.branch,
            grace_period: entry.grace_period.map_or(DEFAULT_GRACE_PERIOD, |period| period.0),
        })
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ReleaseNoteOptions {
    /// Linked from the notice.
    #[serde(deserialize_with = "unless_empty")]
    pub guidelines_url: Option<String>,
}

/// Paths that must not change.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Blockade {
    #[serde(default, deserialize_with = "unless_empty")]
    branchregexp: Option<Pattern>,
    blockregexps: Vec<Pattern>,
    #[serde(default)]
    exceptionregexps: Vec<Pattern>,
    #[serde(default, deserialize_with = "unless_empty")]
    pub explanation: Option<String>,
}

impl Blockade {
    pub fn guards(&self, base: &str) -> bool {
        self.branchregexp.as_ref().is_none_or(|pattern| pattern.is_match(base))
    }

    pub fn blocks(&self, path: &str) -> bool {
        Pattern::any_matches(&self.blockregexps, path)
            && !Pattern::any_matches(&self.exceptionregexps, path)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CherryPickUnapproved {
    #[serde(deserialize_with = "unless_empty")]
    branchregexp: Option<Pattern>,
    /// The notice, if not the built-in one.
    #[serde(deserialize_with = "unless_empty")]
    pub comment: Option<String>,
}

impl CherryPickUnapproved {
    pub fn guards(&self, base: &str) -> bool {
        self.branchregexp.as_ref().unwrap_or(&RELEASE_BRANCHES).is_match(base)
    }
}

/// Whose approving review approves a cherry-pick.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CherryPickApproved {
    #[serde(default, deserialize_with = "unless_empty")]
    branchregexp: Option<Pattern>,
    #[serde(default)]
    pub approvers: Vec<Login>,
    #[serde(default)]
    pub allow_missing_lgtm_label: bool,
    #[serde(default)]
    pub allow_missing_approved_label: bool,
}

impl CherryPickApproved {
    pub fn guards(&self, base: &str) -> bool {
        self.branchregexp.as_ref().unwrap_or(&RELEASE_BRANCHES).is_match(base)
    }

    pub(super) fn last_for(entries: &[Split<OneRepo, Self>], repo: &RepoName) -> Option<Self> {
        let last = |scope| entries.iter().rfind(|entry| entry.own.0 == scope);
        Scope::around(repo).into_iter().find_map(last).map(|entry| entry.rest.clone())
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "OrgAndRepo")]
pub struct OneRepo(Scope);

impl TryFrom<OrgAndRepo> for OneRepo {
    type Error = &'static str;

    fn try_from(OrgAndRepo(scope): OrgAndRepo) -> Result<Self, Self::Error> {
        if scope.is_org() { Err("`org` needs `repo` as well") } else { Ok(Self(scope)) }
    }
}

/// Which of invalidcommitmsg's checks are on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommitMessageChecks {
    pub issue_closing_keywords: bool,
    pub fixup_prefix: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CommitMessageEntry {
    #[serde(default)]
    checks: Vec<Check>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Check {
    name: CheckName,
    #[serde(default)]
    disabled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
enum CheckName {
    IssueClosingKeywords,
    FixupPrefix,
}

impl CommitMessageEntry {
    pub fn checks(&self) -> CommitMessageChecks {
        let is_on = |name| !self.checks.iter().any(|check| check.name == name && check.disabled);
        CommitMessageChecks {
            issue_closing_keywords: is_on(CheckName::IssueClosingKeywords),
            fixup_prefix: is_on(CheckName::FixupPrefix),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct DcoOptions {
    pub skip_dco_check_for_members: bool,
    pub skip_dco_check_for_collaborators: bool,
    /// Logins without `[bot]`.
    pub trusted_apps: Vec<String>,
    /// Another organisation whose members count as members.
    #[serde(deserialize_with = "unless_empty")]
    pub trusted_org: Option<String>,
    /// As `org/repo`. With the branch and path, where the notice links to.
    #[serde(deserialize_with = "null_as_default")]
    pub contributing_repo: String,
    #[serde(deserialize_with = "null_as_default")]
    pub contributing_branch: String,
    #[serde(deserialize_with = "null_as_default")]
    pub contributing_path: String,
}

impl DcoOptions {
    pub(super) fn resolved(mut self, repo: &RepoName) -> Self {
        for (part, default) in [
            (&mut self.contributing_repo, repo.as_str()),
            (&mut self.contributing_branch, "master"),
            (&mut self.contributing_path, "CONTRIBUTING.md"),
        ] {
            if part.is_empty() {
                part.push_str(default);
            }
        }
        self
    }
}
