//! plugins.yaml as a whole.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::addresses;
use super::ageing::AgeingOptions;
use super::enabled::Enabled;
use super::external::ExternalPlugins;
use super::findings::{Finding, Kind, Rank};
use super::gates::{
    Blockade, CherryPickApproved, CherryPickUnapproved, CommitMessageEntry, DcoOptions, OneRepo,
    ReleaseNoteOptions, RequiredLabel,
};
use super::options::{
    ApproveOptions, CherryPickerOptions, HoldOptions, LabelOptions, LgtmOptions, OverrideSection,
    OwnersOptions, RepoFileOptions, TriggerOptions,
};
use super::prow;
use super::scope::{ForRepos, OrgAndRepo, Scope, ScopeMap};
use super::section::{Partial, Section};
use super::split::Split;
use super::triage::{
    BlunderbussOptions, BranchCleaner, HelpOptions, MilestoneEntry, RetitleOptions,
    SigMentionOptions, SizeOptions, WelcomeOptions,
};
use crate::domain::Broken;
use crate::yaml::{self, Located, Node, Problem};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Sections {
    pub plugins: Enabled,
    pub external_plugins: ExternalPlugins,
    pub ageing: Vec<ForRepos<AgeingOptions>>,
    pub approve: Vec<ForRepos<ApproveOptions>>,
    pub blockades: Vec<ForRepos<Blockade>>,
    pub blunderbuss: BlunderbussOptions,
    pub branch_cleaner: BranchCleaner,
    pub cherry_pick_approved: Vec<Split<OneRepo, CherryPickApproved>>,
    pub cherry_pick_unapproved: CherryPickUnapproved,
    pub cherrypicker: CherryPickerOptions,
    pub command_hints: Vec<Scope>,
    pub dco: ScopeMap<DcoOptions>,
    pub help: HelpOptions,
    pub hold: Vec<ForRepos<HoldOptions>>,
    pub invalid_commit_msg: Vec<ForRepos<CommitMessageEntry>>,
    pub label: LabelOptions,
    pub lgtm: Vec<ForRepos<LgtmOptions>>,
    pub milestone_applier: ScopeMap<BTreeMap<String, String>>,
    #[serde(rename = "override")]
    pub overrides: OverrideSection,
    pub owners: OwnersOptions,
    pub release_note: ReleaseNoteOptions,
    pub repo_config: RepoFileOptions,
    pub repo_milestone: ScopeMap<Partial<MilestoneEntry>>,
    pub require_matching_label: Vec<Split<OrgAndRepo, RequiredLabel>>,
    pub retitle: RetitleOptions,
    pub shadow: Vec<Scope>,
    pub sigmention: SigMentionOptions,
    pub size: SizeOptions,
    pub triggers: Vec<ForRepos<TriggerOptions>>,
    pub welcome: Vec<ForRepos<WelcomeOptions>>,
}

impl Section for Sections {
    const UNREAD: &'static str = "bugzilla cat config_updater golint goose heart jira \
        project_config project_manager rifle slack";
    const IS_OPEN: bool = true;
}

/// The plugin whose options a section holds.
fn plugin_reading(section: &str) -> Option<String> {
    let plugin = match section {
        "plugins" | "external_plugins" | "owners" | "repo_config" | "shadow" => return None,
        "command_hints" => return None,
        "blockades" => "blockade",
        "branch_cleaner" => "branchcleaner",
        "invalid_commit_msg" => "invalidcommitmsg",
        "milestone_applier" => "milestoneapplier",
        "repo_milestone" => "milestone",
        "triggers" => "trigger",
        other => other,
    };
    Some(plugin.replace('_', "-"))
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct PluginsFile {
    top: Partial<Sections>,
    #[serde(skip)]
    file: String,
    #[serde(skip)]
    addresses: Vec<Finding>,
}

impl PluginsFile {
    pub fn parse(file: &str, text: &str) -> Result<Self, Broken> {
        let (parsed, mistakes) = Self::parse_past_mistakes(file, text);
        mistakes.into_iter().next().map_or(Ok(parsed), Err)
    }

    /// With every mistake. What is left of the file is good only for finding more.
    pub fn parse_past_mistakes(file: &str, text: &str) -> (Self, Vec<Broken>) {
        let (parsed, mut problems, root): (Self, _, _) = yaml::parse_past_mistakes(text);
        problems.extend(parsed.top.check_is_not::<prow::Sections>("config.yaml").err());
        problems.extend(parsed.clashes());
        let addresses = root.map(|root| parsed.addresses_in(file, &root)).unwrap_or_default();
        let mistakes = problems.iter().map(|problem| problem.in_file(file)).collect();
        (Self { file: file.to_owned(), addresses, ..parsed }, mistakes)
    }

    /// Refuses entries that are valid alone but clash with one another.
    pub fn check_sections(&self) -> Result<(), Problem> {
        self.clashes().next().map_or(Ok(()), Err)
    }

    fn clashes(&self) -> impl Iterator<Item = Problem> {
        let Sections { plugins, external_plugins, .. } = self.sections();
        plugins.repeats().into_iter().chain(external_plugins.repeats())
    }

    fn addresses_in(&self, file: &str, root: &Node) -> Vec<Finding> {
        let is_shown = |name: &str| {
            name != "external_plugins" && self.top.unread().all(|key| key.value != name)
        };
        let shown = root.entries().iter().filter(|section| is_shown(section.name()));
        let links = shown.flat_map(|section| addresses::links_to_prow(file, &section.value));
        links.chain(addresses::gerrit_scopes(file, root)).collect()
    }

    pub(super) fn sections(&self) -> &Sections {
        &self.top.read
    }

    pub(super) fn findings(&self, is_implemented: &dyn Fn(&str) -> bool) -> Vec<Finding> {
        let sections = self.sections();
        let mut findings = self.milestone_findings();
        findings.extend(self.addresses.iter().cloned());
        findings.extend(Finding::if_empty(&self.file, &self.top.keys));
        let plugins = sections.plugins.mentions().chain(sections.external_plugins.built_in());
        for Located { line, value } in plugins.filter(|name| !is_implemented(name.value)) {
            findings.push(Finding::new(Kind::Plugin, value, &self.file, line));
        }
        for Located { line, value } in sections.external_plugins.addressed_in_vain() {
            findings.push(Finding::new(Kind::BuiltIn, &value.name, &self.file, *line));
        }
        let unread: BTreeSet<_> = self.top.unread().map(|key| &key.value).collect();
        for key in &self.top.keys {
            let finding = Finding::new(Kind::Key, &key.value, &self.file, key.line);
            if unread.contains(&key.value) {
                findings.push(finding);
            } else if let Some(plugin) = plugin_reading(&key.value).filter(|it| !is_implemented(it))
            {
                findings.push(finding.because(&format!("Bowsprit has no `{plugin}` plugin")));
            }
        }
        findings
    }

    fn milestone_findings(&self) -> Vec<Finding> {
        let (teams, appliers) =
            (&self.sections().repo_milestone, &self.sections().milestone_applier);
        let unread = |name: String, line| Finding::new(Kind::Key, &name, &self.file, line);
        let team_keys = teams.entries().map(|(scope, it)| ("repo_milestone", scope, it.line));
        let applier_keys =
            appliers.entries().map(|(scope, it)| ("milestone_applier", scope, it.line));
        let by_org = team_keys.chain(applier_keys).filter(|(_, scope, _)| scope.is_org());
        let by_org = by_org.map(|(section, org, line)| {
            unread(format!("{section}.{org}"), line)
                .because("as in Prow, it has no level for an organisation")
        });
        let ids = teams.values().flat_map(|entry| {
            let reason = match entry.read.team() {
                Some(_) => ("`maintainers_team` is used instead", Rank::Harmless),
                None => (
                    "nobody may set milestones until `maintainers_team` names the team",
                    Rank::StopsWorking,
                ),
            };
            entry.unread().map(move |key| (key, reason))
        });
        let ids = ids.map(|(key, (reason, rank))| {
            unread(format!("repo_milestone.{}", key.value), key.line).because(reason).ranked(rank)
        });
        by_org.chain(ids).collect()
    }
}
