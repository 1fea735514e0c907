//! Prow's plugins.yaml, config.yaml and job files, and what they mean for one repository.

mod addresses;
mod ageing;
mod enabled;
mod external;
mod findings;
mod gates;
mod in_repo;
mod job_lists;
mod jobs;
mod labels_file;
mod options;
mod plugins;
mod presubmit;
mod prow;
mod prowjob;
mod repo_file;
mod runner;
mod samples;
mod scope;
mod section;
mod split;
mod statuses;
mod template;
#[cfg(test)]
mod tests;
mod tide;
mod triage;
mod values;

use std::collections::{BTreeMap, BTreeSet};

pub use ageing::{Age, AgeingOptions};
pub use external::Forward;
pub use findings::{Finding, Rank};
pub use gates::{
    Blockade, CherryPickApproved, CherryPickUnapproved, CommitMessageChecks, DcoOptions,
    ReleaseNoteOptions, RequiredLabel,
};
pub use in_repo::{JobFiles, RepoJobs};
pub use labels_file::{LabelsFile, ListedLabel};
pub use options::{
    ApproveOptions, CherryPickerOptions, Covers, HoldOptions, LabelOverride, LgtmOptions,
    OverrideOptions, RestrictedLabel, TriggerOptions,
};
pub use plugins::PluginsFile;
pub use presubmit::{Postsubmit, Presubmit};
pub use prow::{ProwFile, ReportOptions};
pub use prowjob::{Occasion, Tested, TestedPull};
pub use repo_file::RepoFile;
pub use runner::Runner;
pub use statuses::{CLA_STATUS, DCO_STATUS};
pub use template::GoTemplate;
pub use tide::{Batch, ContextPolicy, MergeBlocks, Tide, TideQuery};
pub use triage::{
    BlunderbussOptions, HelpOptions, MilestoneTeam, RetitleOptions, SigMentionOptions, SizeOptions,
    WelcomeOptions,
};
pub use values::Pattern;

use crate::domain::{Label, RepoName};
use crate::owners::Layout;

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub plugins: PluginsFile,
    pub prow: ProwFile,
}

/// Everything that applies to one repository, with scopes resolved and defaults filled in.
#[derive(Clone, Debug)]
pub struct RepoConfig {
    /// By current name, with the built-in external plugins, and `tide` if a query covers it.
    pub plugins: BTreeSet<String>,
    /// The external plugins that are not built in.
    pub forwards: Vec<Forward>,
    /// Whether the operator lets the repository keep a [`RepoFile`].
    pub repo_file_allowed: bool,
    /// That file cannot be read, and may be stricter than the last good one.
    pub repo_file_broken: bool,
    /// Everything is decided, and nothing is written.
    pub shadow: bool,
    /// A command whose plugin is off gets an answer that says so.
    pub command_hints: bool,

    pub approve: ApproveOptions,
    pub lgtm: LgtmOptions,
    pub hold: HoldOptions,
    pub additional_labels: Vec<Label>,
    pub restricted_labels: Vec<RestrictedLabel>,
    pub skip_collaborators: bool,
    pub layout: Layout,
    /// Labels that an OWNERS file may not name.
    pub owners_labels_denylist: Vec<Label>,

    pub require_matching_label: Vec<RequiredLabel>,
    pub size: SizeOptions,
    pub release_note: ReleaseNoteOptions,
    /// Who may use `/milestone` and `/status`. Without a team, nobody may.
    pub milestone_team: Option<MilestoneTeam>,
    /// From base branch to milestone title.
    pub milestone_applier: BTreeMap<String, String>,
    pub retitle: RetitleOptions,
    pub help: HelpOptions,
    pub welcome: WelcomeOptions,
    pub blunderbuss: BlunderbussOptions,
    pub blockades: Vec<Blockade>,
    pub cherry_pick_unapproved: CherryPickUnapproved,
    pub cherry_pick_approved: Option<CherryPickApproved>,
    pub cherrypicker: CherryPickerOptions,
    pub invalid_commit_msg: CommitMessageChecks,
    pub dco: DcoOptions,
    pub sigmention: SigMentionOptions,
    /// Head branches that branchcleaner spares.
    pub preserved_branches: Vec<Pattern>,

    pub trigger: TriggerOptions,
    /// Whether GitHub Actions workflows count as jobs.
    pub runs_workflows: bool,
    pub overrides: OverrideOptions,
    pub report: ReportOptions,
    /// For every branch, in the order written.
    pub presubmits: Vec<Presubmit>,
    pub postsubmits: Vec<Postsubmit>,
    pub repo_jobs: RepoJobs,
    /// Whether a push can have postsubmits, here or in the repository's own files.
    pub follows_pushes: bool,
    /// Whether jobs that name no runner are left to Prow.
    defaults_to_prow: bool,
    pub ageing: Option<AgeingOptions>,

    /// None unless a query covers the repository.
    pub tide: Option<Tide>,
}

impl RepoConfig {
    pub fn updates_branches(&self) -> bool {
        self.tide.as_ref().is_some_and(|tide| tide.update_branch)
    }

    fn counts_workflows_as_jobs(&self) -> bool {
        self.trigger.trigger_github_workflows.unwrap_or(self.presubmits.is_empty())
    }

    /// Fills in what follows from the other settings.
    fn settled(mut self) -> Self {
        self.runs_workflows = self.counts_workflows_as_jobs();
        self.follows_pushes = self.plugins.contains("trigger")
            && (!self.postsubmits.is_empty() || self.has_unread_jobs());
        let is_all_left_to_prow = match self.presubmits.as_slice() {
            [] => self.defaults_to_prow,
            jobs => jobs.iter().all(Presubmit::is_left_to_prow),
        };
        // Prow's is still running, and two would answer every command twice.
        if is_all_left_to_prow {
            self.plugins.remove("trigger");
        }
        self.plugins.extend(self.ageing.is_some().then(|| AgeingOptions::PLUGIN.to_owned()));
        self.plugins.extend(self.tide.is_some().then(|| tide::PLUGIN.to_owned()));
        self.plugins.extend(self.repo_file_allowed.then(|| RepoFile::PLUGIN.to_owned()));
        self
    }
}

impl Config {
    pub fn for_repo(&self, repo: &RepoName) -> RepoConfig {
        self.by_operator(repo).settled()
    }

    /// The file counts only where the operator allows one.
    pub fn for_repo_with(&self, repo: &RepoName, file: &RepoFile) -> RepoConfig {
        let mut config = self.by_operator(repo);
        if config.repo_file_allowed {
            file.apply(&mut config, repo, &self.prow);
        }
        config.settled()
    }

    fn by_operator(&self, repo: &RepoName) -> RepoConfig {
        let file = self.plugins.sections();
        let (built_in, forwards): (Vec<_>, _) =
            file.external_plugins.for_repo(repo).cloned().partition(Forward::is_built_in);
        let mut plugins = file.plugins.enabled_for(repo);
        plugins.extend(built_in.into_iter().map(|plugin| plugin.name));
        RepoConfig {
            plugins,
            forwards,
            shadow: scope::is_listed(&file.shadow, repo),
            command_hints: scope::is_listed(&file.command_hints, repo),
            repo_file_allowed: scope::is_listed(&file.repo_config.allowed, repo),
            repo_file_broken: false,
            approve: scope::entry_for(&file.approve, repo),
            lgtm: scope::entry_for(&file.lgtm, repo),
            hold: scope::entry_for(&file.hold, repo),
            additional_labels: file.label.additional_labels.clone(),
            restricted_labels: file.label.restricted_labels.union(repo),
            skip_collaborators: scope::is_listed(&file.owners.skip_collaborators, repo),
            layout: self.layout(repo),
            owners_labels_denylist: options::denied_labels(file.owners.labels_denylist.clone()),
            require_matching_label: (file.require_matching_label.iter())
                .filter(|entry| entry.own.0.holds(repo))
                .map(|entry| entry.rest.clone())
                .collect(),
            size: file.size,
            release_note: file.release_note.clone(),
            milestone_team: (file.repo_milestone.narrowest_but_org(repo))
                .and_then(|entry| entry.read.team()),
            milestone_applier: (file.milestone_applier.narrowest_but_org(repo).cloned())
                .unwrap_or_default(),
            retitle: file.retitle,
            help: file.help.clone(),
            welcome: scope::entry_for(&file.welcome, repo),
            blunderbuss: file.blunderbuss.clone(),
            blockades: (file.blockades.iter())
                .filter(|entry| scope::is_listed(&entry.own.repos, repo))
                .map(|entry| entry.rest.clone())
                .collect(),
            cherry_pick_unapproved: file.cherry_pick_unapproved.clone(),
            cherry_pick_approved: CherryPickApproved::last_for(&file.cherry_pick_approved, repo),
            cherrypicker: file.cherrypicker.clone(),
            invalid_commit_msg: scope::entry_for(&file.invalid_commit_msg, repo).checks(),
            dco: file.dco.narrowest(repo).cloned().unwrap_or_default().resolved(repo),
            sigmention: file.sigmention.clone(),
            preserved_branches: file.branch_cleaner.preserved_branches.union(repo),
            runs_workflows: false,
            trigger: scope::entry_for(&file.triggers, repo),
            overrides: OverrideOptions {
                allow_top_level_owners: file.overrides.allow_top_level_owners,
                allowed_teams: file.overrides.allowed_github_teams.union(repo),
            },
            report: self.prow.report_for(repo),
            presubmits: self.prow.presubmits_for(repo),
            postsubmits: self.prow.postsubmits_for(repo),
            repo_jobs: self.prow.repo_jobs_for(repo),
            follows_pushes: false,
            defaults_to_prow: self.prow.runner_defaults(repo).runner == Some(Runner::ProwComment),
            ageing: scope::entry_if_any(&file.ageing, repo),
            tide: self.prow.tide_for(repo),
        }
    }

    pub fn has_external_plugins(&self) -> bool {
        self.plugins.sections().external_plugins.forwards_any()
    }

    /// Whatever is not acted on or looks unintended, by kind, with repeats folded into one.
    pub fn findings(&self, is_implemented: &dyn Fn(&str) -> bool) -> Vec<Finding> {
        let findings = [self.plugins.findings(is_implemented), self.prow.findings(is_implemented)];
        findings::grouped(findings.concat())
    }

    fn layout(&self, repo: &RepoName) -> Layout {
        let owners = &self.plugins.sections().owners;
        let mut layout = Layout::default();
        if let Some(names) = owners.filenames.narrowest(repo) {
            names.apply(&mut layout);
        }
        layout.markdown_front_matter = scope::is_listed(&owners.mdyamlrepos, repo);
        self.prow.apply_denylist(&mut layout.denylist, repo);
        layout
    }
}
