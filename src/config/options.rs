//! Each plugin's own options. An unknown key is an error: a misspelt one would loosen a rule.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::scope::Scope;
use crate::domain::{Label, Login};
use crate::yaml::null_as_default;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApproveOptions {
    pub(super) repos: Vec<Scope>,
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
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LgtmOptions {
    pub(super) repos: Vec<Scope>,
    #[serde(default)]
    pub review_acts_as_lgtm: bool,
    #[serde(default)]
    pub store_tree_hash: bool,
    pub trusted_team_for_sticky_lgtm: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TriggerOptions {
    pub(super) repos: Vec<Scope>,
    #[serde(default)]
    pub only_org_members: bool,
    #[serde(default, deserialize_with = "null_as_default")]
    pub trusted_apps: Vec<String>,
    pub trusted_org: Option<String>,
    pub join_org_url: Option<String>,
    #[serde(default)]
    pub ignore_ok_to_test: bool,
    pub(super) trigger_github_workflows: Option<bool>,
    #[serde(default, rename = "org_invite")]
    _org_invite: serde::de::IgnoredAny,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LabelOptions {
    #[serde(deserialize_with = "null_as_default")]
    pub additional_labels: Vec<Label>,
    #[serde(deserialize_with = "null_as_default")]
    pub restricted_labels: BTreeMap<Scope, Vec<RestrictedLabel>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RestrictedLabel {
    pub label: Label,
    #[serde(default, deserialize_with = "null_as_default")]
    pub allowed_users: Vec<Login>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub allowed_teams: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub assign_on: Vec<AssignOn>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AssignOn {
    pub label: Label,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OwnersOptions {
    #[serde(deserialize_with = "null_as_default")]
    pub skip_collaborators: Vec<Scope>,
    #[serde(deserialize_with = "null_as_default")]
    pub mdyamlrepos: Vec<Scope>,
    #[serde(deserialize_with = "null_as_default")]
    pub filenames: BTreeMap<Scope, Filenames>,
    #[serde(rename = "labels_denylist")]
    _labels_denylist: serde::de::IgnoredAny,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filenames {
    pub owners: Option<String>,
    pub owners_aliases: Option<String>,
}
