//! A job that tests pull requests, and when it applies.

use std::sync::Arc;
use std::time::Duration;

use super::prowjob::{ProwDefaults, ProwKeys};
use super::values::Lenient;
use super::{Pattern, Runner};

/// A job that runs after a push. It has a presubmit's keys, and no use for those about merging.
pub type Postsubmit = Presubmit;

#[derive(Clone, Debug)]
pub struct Presubmit {
    pub name: String,
    /// The name of its status or check run.
    pub context: String,
    /// Reported, but not needed to merge.
    pub optional: bool,
    /// Neither reported nor needed to merge.
    pub skip_report: bool,
    /// Run and needed for merging, even if manual or optional.
    pub run_before_merge: bool,
    pub runner: Runner,
    /// How long after its start a job that has not reported counts as an error.
    pub timeout: Duration,
    /// It comes from the repository's own files, so a pull request can say what it does.
    pub is_in_repo: bool,
    pub(super) prow_keys: Arc<Lenient<ProwKeys>>,
    pub(super) defaults: Arc<ProwDefaults>,
    pub(super) branches: Branches,
    pub(super) when: When,
    pub(super) command: Option<CustomCommand>,
}

#[derive(Clone, Debug)]
pub(super) enum When {
    Always,
    AnyPathMatches(Pattern),
    AnyPathDiffers(Pattern),
    Asked,
}

#[derive(Clone, Debug)]
pub(super) struct CustomCommand {
    pub trigger: Pattern,
    pub shown: String,
}

impl Presubmit {
    pub fn runs_on(&self, branch: &str) -> bool {
        self.branches.include(branch)
    }

    /// Whether it starts unasked, on a branch that it runs on. Pass both paths of a rename.
    pub fn is_automatic(&self, changed_paths: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
        let mut paths = changed_paths.into_iter();
        match &self.when {
            When::Always => true,
            When::AnyPathMatches(pattern) => paths.any(|path| pattern.is_match(path.as_ref())),
            When::AnyPathDiffers(pattern) => paths.any(|path| !pattern.is_match(path.as_ref())),
            When::Asked => false,
        }
    }

    /// On every pull request of a branch that it runs on, whatever the paths.
    pub fn always_runs(&self) -> bool {
        matches!(self.when, When::Always)
    }

    pub fn is_manual(&self) -> bool {
        matches!(self.when, When::Asked)
    }

    /// Prow starts it and reports on it, and its status is not the bot's to write.
    pub fn is_left_to_prow(&self) -> bool {
        self.runner == Runner::ProwComment
    }

    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        let shares_status = !self.skip_report
            && !other.skip_report
            && self.context.eq_ignore_ascii_case(&other.context);
        (self.name.eq_ignore_ascii_case(&other.name) || shares_status)
            && self.branches.overlap(&other.branches)
    }

    pub fn rerun_command(&self) -> String {
        let custom = self.command.as_ref().map(|command| command.shown.clone());
        custom.unwrap_or_else(|| format!("/test {}", self.name))
    }

    /// Always false without a custom `trigger`: the caller compares such a job's name instead.
    pub fn is_triggered_by(&self, command_line: &str) -> bool {
        self.command.as_ref().is_some_and(|command| command.trigger.is_match(command_line))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Branches {
    pub only: Vec<Pattern>,
    pub skipped: Vec<Pattern>,
}

impl Branches {
    fn include(&self, branch: &str) -> bool {
        !Pattern::any_matches(&self.skipped, branch)
            && (self.only.is_empty() || Pattern::any_matches(&self.only, branch))
    }

    /// Patterns are not intersected. Each is tried as the branch name that it looks like.
    pub fn overlap(&self, other: &Self) -> bool {
        let is_all = |it: &Self| it.only.is_empty() && it.skipped.is_empty();
        if is_all(self) || is_all(other) || (self.only.is_empty() && other.only.is_empty()) {
            return true;
        }
        let skips_alike = texts(&self.skipped).eq(texts(&other.skipped));
        let shares_pattern = texts(&self.only).any(|own| texts(&other.only).any(|it| it == own));
        let mut names = texts(&self.only)
            .chain(texts(&other.only))
            .map(|text| text.replace(['^', '$', '\\'], ""));
        (shares_pattern && skips_alike)
            || names.any(|name| self.include(&name) && other.include(&name))
    }
}

fn texts(patterns: &[Pattern]) -> impl Iterator<Item = &str> {
    patterns.iter().map(Pattern::as_str)
}
