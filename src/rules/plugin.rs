//! What a plugin is, and which ones a repository has.

use super::cause::Cause;
use super::effects::Effects;
use super::help::CommandSpec;
use super::plugins::ALL;
use super::text::{Command, Text};
use super::view::{Moment, Present};
use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Journal, Label, Snapshot, Verdict};

/// Which way a command moves a pull request. The order is urgency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Intent {
    /// Anyone may say it, and it brings no merge nearer.
    Neutral,
    /// Uses its author's authority, so it must stand as first written.
    UsesAuthority,
    /// The same, and it also waits while a hold or cancel beside it is garbled.
    Grants,
    Blocks,
}

bitflags::bitflags! {
    /// What must be read beyond a pull request's conversation.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Reads: u8 {
        const FILES = 1;
        /// Of the changed files.
        const OWNERS = 1 << 1 | Self::FILES.bits();
        /// The changed files' modes and blobs.
        const CONTENTS = 1 << 2 | Self::FILES.bits();
        const CHECKS = 1 << 3;
        /// Issues, even where nobody gives a command.
        const ISSUES = 1 << 4;
        /// Whether a moved base conflicts.
        const CONFLICTS = 1 << 5;
        const MERGING = 1 << 6;
    }
}

impl Reads {
    pub fn has(self, other: Self) -> bool {
        self.contains(other)
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

/// Once the timeline has been judged, the thread is settled in these stages. Each sees the effects
/// of the stages before it, and none of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// From the title, the commits and the changed files.
    Changes,
    /// From the standing grants and holds.
    Grants,
    /// From the labels and statuses of grants. Jobs start here.
    Checks,
    /// From the checks as they will be.
    Gates,
    /// From every other label.
    RequiredLabels,
    /// From all that a merge needs. Failed checks are run again here.
    Reruns,
    Merge,
    /// From the verdict, and the step that it led to.
    MergeStatus,
    /// From every status.
    Reviewers,
    /// From everything.
    Answers,
}

pub type Settle = fn(&Present, &mut Effects);

/// A label that a person, a command or an OWNERS file switches.
pub struct LabelChange<'a> {
    pub label: &'a Label,
    pub on: bool,
    pub by_hand: bool,
    pub cause: &'a Cause,
}

/// Every plugin is shown the same state, and returns effects. So their order cannot matter.
pub trait Plugin: Sync {
    /// The name in plugins.yaml.
    fn name(&self) -> &'static str;

    /// For the manual and the dashboard. It may hold code spans.
    fn about(&self) -> &'static str;

    /// Whether it is on without being named, wherever the bot has anything else to do.
    fn comes_with_any_other(&self) -> bool {
        false
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        &[]
    }

    /// Whether a line is a command of this plugin's that the config itself defines.
    fn claims(&self, _: &CommandLine, _: &RepoConfig) -> bool {
        false
    }

    /// Whether a text matters even without a command.
    fn overhears(&self, _body: &str, _: &RepoConfig) -> bool {
        false
    }

    /// Of this plugin's own commands, other than those that the grammar has types for.
    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::Neutral
    }

    fn counts_reviews(&self, _: &RepoConfig) -> bool {
        false
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::empty()
    }

    /// Whether it is shown history from before the repository was taken over. Of what it makes of
    /// that, only grants, cancels and holds take effect.
    fn rebuilds_history(&self) -> bool {
        false
    }

    /// A new pull request, before its description.
    fn on_opened(&self, _: &Moment, _: &Cause, _: &mut Effects) {}

    /// The pull request got another base branch.
    fn on_retargeted(&self, _: &Moment, _: &Cause, _: &mut Effects) {}

    /// A review's verdict, before the commands in its text.
    fn on_review(&self, _: &Moment, _: Verdict, _: &Text, _: &Cause, _: &mut Effects) {}

    fn on_command(&self, _: &Moment, _: &Command, _: &mut Effects) {}

    /// A comment, review or description, once all of its commands have taken effect.
    fn after_text(&self, _: &Moment, _: &Text, _: &mut Effects) {}

    fn on_label(&self, _: &Moment, _: &LabelChange, _: &mut Effects) {}

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[]
    }
}

pub fn enabled(config: &RepoConfig) -> impl Iterator<Item = &'static dyn Plugin> {
    let is_named = |plugin: &&dyn Plugin| config.plugins.contains(plugin.name());
    let is_on = move |plugin: &&dyn Plugin| {
        is_named(plugin) || plugin.comes_with_any_other() && ALL.iter().any(is_named)
    };
    ALL.iter().copied().filter(is_on)
}

pub fn is_implemented(name: &str) -> bool {
    ALL.iter().any(|plugin| plugin.name() == name)
}

/// Whether the bot has anything to do in a repository.
pub fn is_served(config: &RepoConfig) -> bool {
    enabled(config).next().is_some()
}

pub fn reads(config: &RepoConfig) -> Reads {
    enabled(config).map(|plugin| plugin.reads(config)).collect()
}

impl From<Verdict> for Intent {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Approved => Self::Grants,
            Verdict::ChangesRequested => Self::Blocks,
        }
    }
}

/// A layer of a stack needs more than the plugins ask for, to tell a restack from a change.
pub fn reads_of(snapshot: &Snapshot, journal: &Journal, config: &RepoConfig) -> Reads {
    let is_layer = snapshot.pull.as_ref().is_some_and(|pull| pull.layer.is_some());
    let was_layer = journal.revisions.iter().any(|revision| revision.stacked_on.is_some());
    reads(config) | Reads::CONTENTS.when(is_layer || was_layer)
}
