//! Which commands will work in a repository. A page offers no other.

use std::collections::BTreeSet;

use crate::config::RepoConfig;
use crate::domain::{Catalog, Label, ThreadState};
use crate::rules;

/// More choices than these are no help.
const MAX_CHOICES: usize = 30;

pub struct Commands<'a> {
    pub config: &'a RepoConfig,
    catalog: Option<&'a Catalog>,
    /// The names of those that are enabled.
    enabled: BTreeSet<String>,
    /// Of those, the ones that name labels, such as `kind` and `remove-kind`.
    for_labels: BTreeSet<String>,
}

/// Its name without the slash, and the rest.
pub(super) fn parts(command: &str) -> (&str, &str) {
    let command = command.trim_start_matches('/');
    command.split_once(' ').unwrap_or((command, ""))
}

impl<'a> Commands<'a> {
    pub fn new(config: &'a RepoConfig, catalog: Option<&'a Catalog>) -> Self {
        let (mut enabled, mut for_labels) = (BTreeSet::new(), BTreeSet::new());
        for plugin in rules::help(config) {
            let names = || plugin.commands.iter().map(|it| it.name.to_owned());
            enabled.extend(names());
            for_labels.extend(names().filter(|_| plugin.plugin == "label"));
        }
        Self { config, catalog, enabled, for_labels }
    }

    /// Every way to give a command that takes a label or a milestone. Nothing for any other, nor
    /// while the repository's are not known.
    pub fn completions(&self, name: &str) -> Option<Vec<String>> {
        let words = match name.trim_start_matches("remove-") {
            "milestone" if self.config.milestone_team.is_none() => Vec::new(),
            "milestone" => Vec::from_iter(self.catalog?.milestones.iter().map(String::as_str)),
            _ if !self.for_labels.contains(name) => return None,
            "label" => {
                let listed = |label: &&Label| self.config.additional_labels.contains(label);
                self.free_labels()?.filter(listed).map(Label::as_str).collect()
            }
            family => {
                let prefix = format!("{family}/");
                let own = self.free_labels()?.filter(|label| label.has_prefix(&prefix));
                own.map(|label| &label.as_str()[prefix.len()..]).collect()
            }
        };
        Some(words.into_iter().map(|word| format!("/{name} {word}")).collect())
    }

    /// Those that a command can spell, and that are not kept for a few people.
    fn free_labels(&self) -> Option<impl Iterator<Item = &'a Label>> {
        Some(self.catalog?.labels.iter().filter(|label| {
            !label.as_str().contains([' ', ','])
                && self.config.restricted_labels.iter().all(|rule| rule.label != **label)
        }))
    }

    /// What to offer on a pull request for the command that the rules name. Any one of them will do.
    pub fn offers(&self, command: &str, thread: &ThreadState) -> Vec<String> {
        let (name, rest) = parts(command);
        if self.must_be_ok_to_test(command, thread) {
            return vec!["/ok-to-test".to_owned()];
        }
        if self.runs_tests(command)
            && thread.pull.as_ref().is_some_and(|it| it.conflicts == Some(true))
        {
            return Vec::new();
        }
        match self.completions(name) {
            _ if !self.enabled.contains(name) && !self.runs_tests(command) => Vec::new(),
            Some(all) if rest == "NAME" => all.into_iter().take(MAX_CHOICES).collect(),
            Some(all) => all.into_iter().filter(|it| it.eq_ignore_ascii_case(command)).collect(),
            None if name == "ok-to-test" && self.config.trigger.ignore_ok_to_test => {
                vec!["/test all".to_owned()]
            }
            None if rest == "NAME" => Vec::new(),
            None => vec![command.to_owned()],
        }
    }

    /// Whether `/ok-to-test` has to come before this command.
    pub fn must_be_ok_to_test(&self, command: &str, thread: &ThreadState) -> bool {
        self.runs_tests(command)
            && !self.config.trigger.ignore_ok_to_test
            && thread.labels.contains(&Label::needs_ok_to_test())
    }

    fn runs_tests(&self, command: &str) -> bool {
        self.enabled.contains("test")
            && (["test", "retest"].contains(&parts(command).0)
                || self.config.presubmits.iter().any(|job| job.rerun_command() == command))
    }
}
