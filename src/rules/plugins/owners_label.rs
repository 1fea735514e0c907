//! Adds the labels that OWNERS files give the changed paths. It never removes one.

use std::collections::BTreeSet;

use crate::config::RepoConfig;
use crate::domain::{Label, Subject};
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::turn::Turn;

pub struct OwnersLabel;

impl Plugin for OwnersLabel {
    fn plugin(&self) -> &'static str {
        "owners-label"
    }

    fn about(&self) -> &'static str {
        "On each push, adds the labels that OWNERS files give the changed paths."
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::OWNERS
    }

    fn settle(&self, turn: &mut Turn) {
        // Only on a push, so that a person's removal lasts until the code changes.
        if !turn.pushed {
            return;
        }
        let ownership = turn.ownership();
        let named: BTreeSet<&Label> =
            ownership.iter().flat_map(|path| path.labels.iter()).collect();
        let is_verdict = |label: &Label| [Label::approved(), Label::lgtm()].contains(label);
        for label in named {
            if turn.has_label(label) {
                continue;
            }
            let cue = turn.own_cue(format!("label {label}"));
            if is_verdict(label) {
                turn.ignore(&cue, "an OWNERS file cannot hand out a review's label");
            } else if let Some(label) = turn.input.facts.repo_label(label) {
                super::hold::count_label(turn, &cue, &label);
                turn.switch(&cue, Subject::Label(label), true);
                turn.accept(&cue, "an OWNERS file gives it to a changed path");
            } else {
                turn.ignore(&cue, "an OWNERS file names it, but the repository has no such label");
            }
        }
    }
}
