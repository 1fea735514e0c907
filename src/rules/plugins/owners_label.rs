//! Adds the labels that OWNERS files give the changed paths. It never removes one.

use std::collections::BTreeSet;

use crate::config::RepoConfig;
use crate::domain::{Label, Position, Subject};
use crate::rules::effects::Effects;
use crate::rules::ledger;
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
        let mut cause = now.own_cause(format!("label {label}"));
        let mut is_on = now.has_label(label);
        // A lift that is read together with the push may have come before it, or after.
        if *label == Label::hold() && now.config.plugins.contains("hold") {
            let revision = now.revision().filter(|_| now.news.revised);
            let at = revision.and_then(|it| it.retargeted_at.max(Some(it.pushed_by)));
            cause.position = at.map_or(cause.position, Position::at);
            is_on = !ledger::holders(now.journal, Some(cause.position)).is_empty();
        }
        if is_on {
            continue;
        }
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
