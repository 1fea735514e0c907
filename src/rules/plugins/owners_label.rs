//! Adds the labels that OWNERS files give the changed paths. It never removes one.

use std::collections::BTreeSet;

use crate::config::RepoConfig;
use crate::domain::{Label, Subject};
use crate::rules::effects::Effects;
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;

pub struct OwnersLabel;

impl Plugin for OwnersLabel {
    fn name(&self) -> &'static str {
        "owners-label"
    }

    fn about(&self) -> &'static str {
        "On each push, adds the labels that OWNERS files give the changed paths."
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::OWNERS
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, add_labels)]
    }
}

fn add_labels(now: &Present, effects: &mut Effects) {
    // Only on a push, so that a person's removal lasts until the code changes.
    if !now.news.pushed {
        return;
    }
    let ownership = now.ownership();
    let named: BTreeSet<&Label> = ownership.iter().flat_map(|path| path.labels.iter()).collect();
    let grants =
        [Label::approved(), Label::lgtm(), Label::ok_to_test(), Label::cherry_pick_approved()];
    for label in named {
        if now.has_label(label) {
            continue;
        }
        let cause = now.own_cause(format!("label {label}"));
        if grants.contains(label) {
            effects.ignore(&cause, "an OWNERS file cannot hand out a review's label");
        } else if let Some(label) = now.facts.repo_label(label) {
            effects.switch(&cause, Subject::Label(label), true);
            effects.accept(&cause, "an OWNERS file gives it to a changed path");
        } else {
            effects.ignore(&cause, "an OWNERS file names it, but the repository has no such label");
        }
    }
}
