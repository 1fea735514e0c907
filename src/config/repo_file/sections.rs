//! The keys of a repository's file. Their comments become the JSON Schema's descriptions.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::config::enabled::PluginName;
use crate::config::gates::CommitMessageEntry;
use crate::config::jobs::Job;
use crate::config::options::Filenames;
use crate::config::runner::RunnerDefaults;
use crate::config::section::Partial;
use crate::config::tide::RepoTide;
use crate::config::triage::MilestoneEntry;
use crate::config::{
    ApproveOptions, Blockade, BlunderbussOptions, CherryPickApproved, CherryPickUnapproved,
    CherryPickerOptions, DcoOptions, HelpOptions, HoldOptions, LgtmOptions, Pattern,
    ReleaseNoteOptions, RequiredLabel, RestrictedLabel, RetitleOptions, SigMentionOptions,
    SizeOptions, TriggerOptions, WelcomeOptions,
};
use crate::domain::Label;
use crate::yaml::Located;

/// One repository's settings. Each section replaces the operator's section of the same name.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Sections {
    /// The plugins that run.
    pub plugins: Option<Vec<Located<PluginName>>>,
    pub approve: Option<ApproveOptions>,
    pub blockades: Option<Vec<Blockade>>,
    pub blunderbuss: Option<BlunderbussOptions>,
    pub branch_cleaner: Option<BranchCleaner>,
    pub cherry_pick_approved: Option<CherryPickApproved>,
    pub cherry_pick_unapproved: Option<CherryPickUnapproved>,
    pub cherrypicker: Option<CherryPickerOptions>,
    /// A command whose plugin is off gets an answer that says so.
    pub command_hints: Option<bool>,
    pub dco: Option<DcoOptions>,
    pub help: Option<HelpOptions>,
    pub hold: Option<HoldOptions>,
    pub invalid_commit_msg: Option<CommitMessageEntry>,
    pub label: Option<Labels>,
    pub lgtm: Option<LgtmOptions>,
    /// From a base branch to the title of its milestone.
    pub milestone_applier: Option<BTreeMap<String, String>>,
    #[serde(rename = "override")]
    pub overrides: Option<Overrides>,
    pub owners: Option<Owners>,
    /// The jobs that test pull requests.
    pub presubmits: Option<Vec<Job>>,
    pub release_note: Option<ReleaseNoteOptions>,
    /// Who may set milestones.
    pub repo_milestone: Option<Partial<MilestoneEntry>>,
    pub require_matching_label: Option<Vec<RequiredLabel>>,
    pub retitle: Option<RetitleOptions>,
    pub runners: Option<RunnerDefaults>,
    pub sigmention: Option<SigMentionOptions>,
    pub size: Option<SizeOptions>,
    /// Which pull requests merge, and how.
    pub tide: Option<RepoTide>,
    pub triggers: Option<TriggerOptions>,
    pub welcome: Option<WelcomeOptions>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct BranchCleaner {
    /// Head branches that are never deleted.
    pub preserved_branches: Vec<Pattern>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Labels {
    /// What anyone may set with `/label`.
    pub additional_labels: Vec<Label>,
    /// What only some people may set.
    pub restricted_labels: Vec<RestrictedLabel>,
}

/// Who may `/override`, besides the repository's admins.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Overrides {
    pub allow_top_level_owners: bool,
    pub allowed_github_teams: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Owners {
    /// People in OWNERS count even if they are not collaborators.
    pub skip_collaborators: bool,
    /// A Markdown file may name its own owners in its front matter.
    pub mdyamlrepos: bool,
    pub filenames: Filenames,
    /// Labels that an OWNERS file may not name.
    pub labels_denylist: Option<Vec<Label>>,
}
