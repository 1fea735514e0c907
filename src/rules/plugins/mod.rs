//! One file per plugin.

mod ageing;
mod approve;
mod assign;
mod blockade;
mod blunderbuss;
mod branch_cleaner;
mod cherry_pick_approved;
mod cherry_pick_unapproved;
mod cherry_picker;
mod cla;
mod dco;
mod guide;
mod help_wanted;
mod hold;
mod invalid_commit_msg;
mod issue_management;
mod label;
mod lgtm;
mod lifecycle;
mod merge_commit_blocker;
mod milestone;
mod needs_rebase;
mod overrides;
mod owners_label;
mod release_note;
mod repo_config;
mod require_matching_label;
mod retitle;
mod sig_mention;
mod size;
mod skip;
mod tide;
mod trigger;
mod verify_owners;
mod welcome;
mod wip;

pub use self::repo_config::CONTEXT as REPO_CONFIG_STATUS;
use super::plugin::Plugin;
use crate::config::RepoConfig;

/// The order only arranges the journal and the replies.
pub const ALL: &[&dyn Plugin] = &[
    &hold::Hold,
    &assign::Assign,
    &lgtm::Lgtm,
    &approve::Approve,
    &retitle::Retitle,
    &issue_management::IssueManagement,
    &milestone::Milestone,
    &milestone::MilestoneStatus,
    &milestone::MilestoneApplier,
    &help_wanted::HelpWanted,
    &sig_mention::SigMention,
    &welcome::Welcome,
    &trigger::Trigger,
    &overrides::Override,
    &skip::Skip,
    &owners_label::OwnersLabel,
    &size::Size,
    &label::Labels,
    &lifecycle::Lifecycle,
    &ageing::Ageing,
    &wip::Wip,
    &release_note::ReleaseNote,
    &blockade::Blockade,
    &verify_owners::VerifyOwners,
    &merge_commit_blocker::MergeCommitBlocker,
    &invalid_commit_msg::InvalidCommitMsg,
    &dco::Dco,
    &cla::Cla,
    &repo_config::RepoConfigCheck,
    &needs_rebase::NeedsRebase,
    &cherry_pick_approved::CherryPickApproved,
    &cherry_pick_unapproved::CherryPickUnapproved,
    &require_matching_label::RequireMatchingLabel,
    &tide::Tide,
    &blunderbuss::Blunderbuss,
    &cherry_picker::CherryPicker,
    &branch_cleaner::BranchCleaner,
    &guide::Guide,
];

/// Whether a status is one that the bot keeps, and so no result of CI.
pub fn is_own_status(context: &str, config: &RepoConfig) -> bool {
    let merge_status = config.tide.as_ref().map(|tide| tide.status_context.as_str());
    let mut own = [dco::CONTEXT, repo_config::CONTEXT].into_iter().chain(merge_status);
    own.any(|name| name.eq_ignore_ascii_case(context))
}

/// Whether a plugin does something when this status reports, whatever the verdict.
pub fn acts_on_status(context: &str, config: &RepoConfig) -> bool {
    let awaited = config.blunderbuss.wait_for_status.as_ref().map(|it| it.context.as_str());
    is_own_status(context, config)
        || awaited.into_iter().chain([cla::CONTEXT]).any(|name| name.eq_ignore_ascii_case(context))
}
