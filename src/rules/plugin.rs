//! What a plugin is, and which ones a repository has.

use std::ops::BitOr;

use super::cue::{Cue, Said};
use super::help::CommandSpec;
use super::plugins::ALL;
use super::turn::Turn;
use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Actor, EventKind, Verdict};

/// Which way a command moves a pull request. The order is urgency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Intent {
    /// Anyone may say it, and it brings no merge nearer.
    Neutral,
    /// Uses its author's authority or lifts a block, so it must stand as first written.
    Grants,
    Blocks,
}

/// What must be read beyond a pull request's conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reads(u8);

impl Reads {
    pub const NOTHING: Self = Self(0);
    pub const FILES: Self = Self(1);
    /// Of the changed files.
    pub const OWNERS: Self = Self(1 | 2);
    /// The changed files' modes and blobs.
    pub const CONTENTS: Self = Self(1 | 4);
    pub const CHECKS: Self = Self(8);
    /// Issues, even where nobody gives a command.
    pub const ISSUES: Self = Self(16);
    /// Whether a moved base conflicts.
    pub const CONFLICTS: Self = Self(32);
    pub const MERGING: Self = Self(64);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NOTHING }
    }
}

impl BitOr for Reads {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The hooks are listed in the order they are called.
pub trait Plugin: Sync {
    /// The name in plugins.yaml.
    fn plugin(&self) -> &'static str;

    /// For the manual and the dashboard. It may hold code spans.
    fn about(&self) -> &'static str;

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

    /// Asked only of this plugin's own commands.
    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::Neutral
    }

    fn counts_reviews(&self, _: &RepoConfig) -> bool {
        false
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::NOTHING
    }

    /// Whether commands from before the repository was taken over still count.
    fn rebuilds_history(&self) -> bool {
        false
    }

    /// The pull request has a new head or base.
    fn revised(&self, _: &mut Turn) {}

    /// A new text, with those of its commands that are this plugin's.
    fn hear(&self, _: &mut Turn, _: &Said) {}

    /// A new event, by somebody other than the bot.
    fn notice(&self, _: &mut Turn, _: &EventKind, _: &Cue) {}

    /// Something that `author` wrote can no longer be read, and may have been a withdrawal.
    fn assume_withdrawal(&self, _: &mut Turn, _author: &Actor, _: &Cue) {}

    /// Derives labels and state from the journal, once everything new is in it.
    fn settle(&self, _: &mut Turn) {}
}

pub fn enabled(config: &RepoConfig) -> impl Iterator<Item = &'static dyn Plugin> {
    ALL.iter().copied().filter(|plugin| config.plugins.contains(plugin.plugin()))
}

pub fn is_implemented(plugin: &str) -> bool {
    ALL.iter().any(|it| it.plugin() == plugin)
}

/// Whether the bot has anything to do in a repository.
pub fn is_served(config: &RepoConfig) -> bool {
    enabled(config).next().is_some()
}

pub fn reads(config: &RepoConfig) -> Reads {
    enabled(config).map(|plugin| plugin.reads(config)).fold(Reads::NOTHING, Reads::bitor)
}

impl From<Verdict> for Intent {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Approved => Self::Grants,
            Verdict::ChangesRequested => Self::Blocks,
        }
    }
}

/// For the commands that come as `/x`, `/x cancel` and `/remove-x`.
pub fn cancels(line: &CommandLine) -> bool {
    line.name.starts_with("remove-") || has_keyword(line, "cancel")
}

/// Keywords come first; once prose has begun, they are prose too.
pub fn has_keyword(line: &CommandLine, keyword: &str) -> bool {
    let is_keyword =
        |word: &&str| ["cancel", "no-issue"].iter().any(|k| word.eq_ignore_ascii_case(k));
    line.words().take_while(is_keyword).any(|word| word.eq_ignore_ascii_case(keyword))
}
