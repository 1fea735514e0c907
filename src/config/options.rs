//! Options of the review, label and trigger plugins.
//!
//! An unknown key is an error: a misspelt one would loosen a rule.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::scope::{Scope, ScopeMap};
use super::values::{positive, unless_empty};
use crate::domain::{Label, Login};
use crate::owners::Layout;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ApproveOptions {
    #[serde(default)]
    pub require_self_approval: bool,
    #[serde(default)]
    pub lgtm_acts_as_approve: bool,
    #[serde(default)]
    pub ignore_review_state: bool,
    #[serde(default)]
    pub issue_required: bool,
    #[serde(rename = "commandHelpLink")]
    pub command_help_link: Option<String>,
    pub pr_process_link: Option<String>,
    #[serde(default)]
    pub covers: Covers,
    #[serde(default)]
    pub label_override: LabelOverride,
    /// The author's own approval never counts.
    #[serde(default)]
    pub forbid_self_approval: bool,
    /// An owner's request for changes stands until they approve or it is dismissed.
    #[serde(default)]
    pub changes_requested_blocks: bool,
}

/// What an approval still covers after a push.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Covers {
    #[default]
    Everything,
    /// Paths added later need a new approval.
    SeenFiles,
    /// Paths added or changed later need a new approval.
    SeenContent,
}

/// Whose label, added by hand, counts as a review.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum LabelOverride {
    #[default]
    Anyone,
    NotAuthor,
    Admins,
    Nobody,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct LgtmOptions {
    pub review_acts_as_lgtm: bool,
    pub store_tree_hash: bool,
    pub trusted_team_for_sticky_lgtm: Option<String>,
    /// How many people the label needs. At least 1.
    #[cfg_attr(test, schemars(range(min = 1)))]
    #[serde(deserialize_with = "positive")]
    pub minimum_reviewers: usize,
    pub label_override: LabelOverride,
    /// Nobody who has a commit in the pull request can give lgtm.
    pub exclude_committers: bool,
}

impl Default for LgtmOptions {
    fn default() -> Self {
        Self {
            review_acts_as_lgtm: false,
            store_tree_hash: false,
            trusted_team_for_sticky_lgtm: None,
            minimum_reviewers: 1,
            label_override: LabelOverride::Anyone,
            exclude_committers: false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct HoldOptions {
    /// Each hold is lifted by the person who placed it.
    pub owned: bool,
}

/// What Prow's cherrypicker takes as process flags.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CherryPickerOptions {
    /// Anyone may ask, not only members.
    pub allow_all: bool,
    pub create_issue_on_conflict: bool,
    /// The backport is assigned to whoever asked for it.
    pub use_prow_assignments: bool,
    /// Put on each backport.
    pub labels: Vec<Label>,
    /// A label of this prefix and a branch's name asks for a backport. Never empty.
    #[serde(deserialize_with = "label_prefix")]
    pub label_prefix: String,
}

impl Default for CherryPickerOptions {
    fn default() -> Self {
        Self {
            allow_all: false,
            create_issue_on_conflict: false,
            use_prow_assignments: true,
            labels: Vec::new(),
            label_prefix: "cherrypick/".into(),
        }
    }
}

fn label_prefix<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    unless_empty(deserializer)?
        .ok_or_else(|| D::Error::custom("an empty prefix would take every label for a branch"))
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TriggerOptions {
    #[serde(default)]
    pub only_org_members: bool,
    #[serde(default)]
    pub trusted_apps: Vec<String>,
    pub trusted_org: Option<String>,
    pub join_org_url: Option<String>,
    #[serde(default)]
    pub ignore_ok_to_test: bool,
    pub(super) trigger_github_workflows: Option<bool>,
    /// A push by an untrusted author takes `ok-to-test` away again.
    #[serde(default)]
    pub ok_to_test_per_commit: bool,
    #[serde(default)]
    pub org_invite: OrgInvite,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct OrgInvite {
    pub prominent: ProminentInvite,
}

/// A stronger invitation to join, for untrusted authors who keep contributing.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ProminentInvite {
    pub disabled: bool,
    /// Counted across the organisation.
    pub merged_pr_threshold: u32,
    /// May hold `{join_org_url}`.
    pub message: Option<String>,
}

impl Default for ProminentInvite {
    fn default() -> Self {
        Self { disabled: false, merged_pr_threshold: 3, message: None }
    }
}

/// Who may `/override`, besides the repository's admins.
#[derive(Clone, Debug, Default)]
pub struct OverrideOptions {
    pub allow_top_level_owners: bool,
    /// Slugs of teams in the repository's organisation.
    pub allowed_teams: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OverrideSection {
    pub allow_top_level_owners: bool,
    pub allowed_github_teams: ScopeMap<Vec<String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LabelOptions {
    pub additional_labels: Vec<Label>,
    pub restricted_labels: ScopeMap<Vec<RestrictedLabel>>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RestrictedLabel {
    pub label: Label,
    #[serde(default)]
    pub allowed_users: Vec<Login>,
    #[serde(default)]
    pub allowed_teams: Vec<String>,
    #[serde(default)]
    pub assign_on: Vec<AssignOn>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct AssignOn {
    pub label: Label,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OwnersOptions {
    pub skip_collaborators: Vec<Scope>,
    pub mdyamlrepos: Vec<Scope>,
    pub filenames: ScopeMap<Filenames>,
    pub labels_denylist: Option<Vec<Label>>,
}

pub fn denied_labels(written: Option<Vec<Label>>) -> Vec<Label> {
    written.unwrap_or_else(|| vec![Label::approved(), Label::lgtm()])
}

/// Other names for OWNERS and OWNERS_ALIASES.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Filenames {
    #[serde(deserialize_with = "file_name")]
    owners: Option<String>,
    #[serde(deserialize_with = "file_path")]
    owners_aliases: Option<String>,
}

impl Filenames {
    pub fn apply(&self, layout: &mut Layout) {
        let usual = Layout::default();
        layout.owners_file = self.owners.clone().unwrap_or(usual.owners_file);
        layout.aliases_file = self.owners_aliases.clone().unwrap_or(usual.aliases_file);
    }
}

fn file_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match file_path(deserializer)? {
        Some(path) if path.contains('/') => Err(D::Error::custom("takes a name, not a path")),
        name => Ok(name),
    }
}

fn file_path<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match unless_empty::<_, String>(deserializer)? {
        Some(path) if path.split('/').any(|part| matches!(part, "" | "." | "..")) => {
            Err(D::Error::custom(format!("{path:?} is not a plain path inside the repository")))
        }
        path => Ok(path),
    }
}

/// Which repositories may keep settings of their own.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RepoFileOptions {
    pub allowed: Vec<Scope>,
}
