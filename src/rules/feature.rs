//! What a feature is, and which ones a repository has.

use super::cue::{Cue, Said};
use super::features::ALL;
use super::turn::Turn;
use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Actor, Happening, Verdict};

pub struct CommandSpec {
    pub name: &'static str,
    pub keywords: &'static [&'static str],
    /// Completes "`/name` ...".
    pub summary: &'static str,
}

/// Which way a command moves a pull request. The order is urgency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sway {
    /// Anyone may say it, and it brings no merge nearer.
    Neutral,
    /// Uses its author's authority or lifts a block, so it must stand as first written.
    Grants,
    Blocks,
}

/// What a snapshot must hold beyond the conversation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reads {
    /// The changed files and their OWNERS.
    pub changes: bool,
    pub checks: bool,
}

/// The hooks are listed in the order they are called.
pub trait Feature: Sync {
    /// The name in plugins.yaml.
    fn plugin(&self) -> &'static str;

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        &[]
    }

    /// Asked only of this feature's own commands.
    fn sway(&self, _: &CommandLine, _: &RepoConfig) -> Sway {
        Sway::Neutral
    }

    fn counts_reviews(&self, _: &RepoConfig) -> bool {
        false
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::default()
    }

    /// Whether commands from before the repository was taken over still count.
    fn rebuilds_history(&self) -> bool {
        false
    }

    /// The pull request has a new head or base.
    fn revised(&self, _: &mut Turn) {}

    /// A new text, with those of its commands that are this feature's.
    fn hear(&self, _: &mut Turn, _: &Said) {}

    /// A new event, by somebody other than the bot.
    fn notice(&self, _: &mut Turn, _: &Happening, _: &Cue) {}

    /// Something that `author` wrote can no longer be read, and may have been a withdrawal.
    fn assume_withdrawal(&self, _: &mut Turn, _author: &Actor, _: &Cue) {}

    /// Derives labels and state from the journal, once everything new is in it.
    fn settle(&self, _: &mut Turn) {}
}

pub fn enabled(config: &RepoConfig) -> impl Iterator<Item = &'static dyn Feature> {
    ALL.iter().copied().filter(|feature| config.plugins.contains(feature.plugin()))
}

pub fn is_implemented(plugin: &str) -> bool {
    ALL.iter().any(|feature| feature.plugin() == plugin)
}

/// Whether the bot has anything to do in a repository.
pub fn is_served(config: &RepoConfig) -> bool {
    enabled(config).next().is_some()
}

pub fn reads(config: &RepoConfig) -> Reads {
    enabled(config).map(|feature| feature.reads(config)).fold(Reads::default(), |all, one| Reads {
        changes: all.changes || one.changes,
        checks: all.checks || one.checks,
    })
}

impl From<Verdict> for Sway {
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
