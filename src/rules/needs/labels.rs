//! The labels that a config sets or reads.

use std::collections::BTreeMap;

use crate::config::{RepoConfig, Tide};
use crate::domain::Label;

const GREEN: &str = "1a7f37";
const RED: &str = "cf222e";
const ORANGE: &str = "e16f24";
const YELLOW: &str = "eac54f";
const BLUE: &str = "54aeff";
const PURPLE: &str = "8250df";
const SLATE: &str = "8c959f";

type Row = (&'static str, &'static str, &'static str);

const CHERRY_PICK_APPROVED: Row = ("cherry-pick-approved", GREEN, "May go into a release branch");
const STALE: Row = ("lifecycle/stale", SLATE, "Has been quiet for a long time");
const ROTTEN: Row = ("lifecycle/rotten", SLATE, "Has stayed quiet since it went stale");

/// Name, colour and description, by the plugin that sets them.
#[rustfmt::skip]
const BY_PLUGIN: &[(&str, &[Row])] = &[
    ("ageing", &[STALE, ROTTEN]),
    ("approve", &[("approved", GREEN, "Every changed file is approved by one of its owners")]),
    ("blockade", &[("do-not-merge/blocked-paths", RED, "Changes files that must not change")]),
    ("cherry-pick-approved", &[CHERRY_PICK_APPROVED]),
    ("cherry-pick-unapproved", &[
        CHERRY_PICK_APPROVED,
        ("do-not-merge/cherry-pick-not-approved", RED, "Not yet approved for this release branch"),
    ]),
    ("cla", &[
        ("cncf-cla: no", RED, "An author has not signed the CLA"),
        ("cncf-cla: yes", GREEN, "Every author has signed the CLA"),
    ]),
    ("dco", &[
        ("dco-signoff: no", RED, "A commit lacks its Signed-off-by line"),
        ("dco-signoff: yes", GREEN, "Every commit is signed off"),
    ]),
    ("help", &[
        ("good first issue", PURPLE, "Suits a new contributor"),
        ("help wanted", PURPLE, "Needs somebody to take it on"),
    ]),
    ("hold", &[("do-not-merge/hold", RED, "Somebody said /hold. /unhold lifts it")]),
    ("invalidcommitmsg", &[
        ("do-not-merge/invalid-commit-message", RED, "A commit message or the title must change"),
    ]),
    ("lgtm", &[("lgtm", GREEN, "A reviewer is content with the latest commit")]),
    ("lifecycle", &[
        ("lifecycle/active", BLUE, "Somebody is working on it"),
        ("lifecycle/frozen", BLUE, "Stays open however quiet it gets"),
        ROTTEN,
        STALE,
    ]),
    ("mergecommitblocker", &[
        ("do-not-merge/contains-merge-commits", RED, "Has merge commits, and needs a rebase"),
    ]),
    ("milestonestatus", &[
        ("status/approved-for-milestone", GREEN, "Accepted for its milestone"),
        ("status/in-progress", YELLOW, "Being worked on for its milestone"),
        ("status/in-review", BLUE, "In review for its milestone"),
    ]),
    ("needs-rebase", &[("needs-rebase", ORANGE, "Conflicts with its base branch")]),
    ("release-note", &[
        ("do-not-merge/release-note-label-needed", RED, "The description needs a release note"),
        ("release-note", BLUE, "Has a release note"),
        ("release-note-action-required", ORANGE, "Has a release note that users must act on"),
        ("release-note-none", SLATE, "Needs no release note"),
    ]),
    ("trigger", &[
        ("needs-ok-to-test", ORANGE, "Tests wait until a trusted person says /ok-to-test"),
        ("ok-to-test", GREEN, "A trusted person has allowed tests to run"),
    ]),
    ("verify-owners", &[("do-not-merge/invalid-owners-file", RED, "Breaks an OWNERS file")]),
    ("wip", &[("do-not-merge/work-in-progress", RED, "A draft, or its title says WIP")]),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LabelSpec {
    pub name: Label,
    /// Six hexadecimal digits.
    pub color: &'static str,
    pub description: String,
}

#[derive(Default)]
struct Labels(BTreeMap<Label, LabelSpec>);

/// By name.
pub fn labels(config: &RepoConfig) -> Vec<LabelSpec> {
    let has = |plugin: &str| config.plugins.contains(plugin);
    let mut all = Labels::default();
    for (name, color, text) in BY_PLUGIN.iter().filter(|it| has(it.0)).flat_map(|it| it.1) {
        all.add(&Label::new(name), color, text);
    }
    if has("size") {
        all.add_sizes(config);
    }
    if let Some(tide) = &config.tide {
        all.add_controls(tide);
    }
    for rule in config.require_matching_label.iter().filter(|_| has("require-matching-label")) {
        all.add(&rule.missing_label, ORANGE, "Lacks a label of a kind that is required");
    }
    if has("label") {
        for rule in &config.restricted_labels {
            all.add(&rule.label, PURPLE, "Only certain people may set it, with /label");
        }
        for label in &config.additional_labels {
            all.add(label, BLUE, "Set with /label");
        }
    }
    for label in config.cherrypicker.labels.iter().filter(|_| has("cherrypicker")) {
        all.add(label, BLUE, "On every backport");
    }
    if let Some(tide) = &config.tide {
        all.add_conditions(tide);
    }
    all.0.into_values().collect()
}

impl Labels {
    /// The first meaning given to a name stands.
    fn add(&mut self, name: &Label, color: &'static str, description: &str) {
        // `check-config` warns of a name that was meant as a pattern.
        if name.as_str().is_empty() || name.as_str().contains(['*', '^']) {
            return;
        }
        let mut built_in = BY_PLUGIN.iter().flat_map(|it| it.1);
        let built_in = built_in.find(|row| name.as_str().eq_ignore_ascii_case(row.0));
        let (color, description) = built_in.map_or((color, description), |row| (row.1, row.2));
        let spec = LabelSpec { name: name.clone(), color, description: description.to_owned() };
        self.0.entry(name.clone()).or_insert(spec);
    }

    fn add_sizes(&mut self, config: &RepoConfig) {
        let sizes = config.size;
        self.add(&Label::new("size/XS"), "aceebb", &format!("Changes under {} lines", sizes.s));
        for (name, color, least) in [
            ("size/S", "6fdd8b", sizes.s),
            ("size/M", YELLOW, sizes.m),
            ("size/L", "fb8f44", sizes.l),
            ("size/XL", ORANGE, sizes.xl),
            ("size/XXL", RED, sizes.xxl),
        ] {
            self.add(&Label::new(name), color, &format!("Changes {least} lines or more"));
        }
    }

    fn add_controls(&mut self, tide: &Tide) {
        if let Some(label) = &tide.blocker_label {
            self.add(label, RED, "While this issue is open, it stops merges");
        }
        for (label, _) in &tide.method_labels {
            self.add(label, YELLOW, "Chooses how this pull request is merged");
        }
    }

    fn add_conditions(&mut self, tide: &Tide) {
        for query in &tide.queries {
            query.labels.iter().flatten().for_each(|it| self.add(it, GREEN, "Needed to merge"));
            query.missing_labels.iter().for_each(|it| self.add(it, RED, "Stops a merge"));
        }
        for label in tide.priority.iter().flatten().flatten() {
            self.add(label, YELLOW, "Merges ahead of others");
        }
    }
}
