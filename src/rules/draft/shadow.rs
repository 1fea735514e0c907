//! Shadow mode: deciding everything, doing nothing, and saying what would differ.

use std::collections::BTreeSet;

use super::Draft;
use crate::domain::{Action, BlockerKind, Entry, Label, LabelDifference, Outcome, Subject};

impl Draft<'_> {
    /// What was only pretended in shadow mode has been the other bot's to do.
    pub(super) fn leave_shadow(&mut self) {
        if std::mem::replace(&mut self.journal.shadowed, self.input.config.shadow)
            && !self.input.config.shadow
        {
            self.writes.outbox.clear();
        }
    }

    /// Takes back all that a decision would have done, and says how its labels differ from GitHub's.
    pub(super) fn stay_in_shadow(&mut self) -> Vec<LabelDifference> {
        let snapshot = self.input.snapshot;
        // A queued label stays until GitHub shows it, as the record of the difference.
        self.writes
            .outbox
            .retain(|action| matches!(action, Action::Switch { subject: Subject::Label(_), .. }));
        self.expected.checks = snapshot.pull.as_ref().and_then(|pull| pull.checks.clone());
        (self.writes.merge_step, self.writes.keeps_turn) = (None, false);
        self.writes.derived_statuses.clear();
        self.findings.verdict.iter_mut().for_each(|verdict| verdict.place = None);
        let journal = &mut self.journal;
        journal.standing_comments.clear();
        journal.ci.jobs.clear();
        journal.ci.released.clear();
        journal.merge.updating = None;
        // A label that is never written is found wanting again and again.
        let new = journal.entries.split_off(self.input.journal.entries.len());
        let is_repeat = |entry: &Entry| {
            let last = self.input.journal.entries.iter().rfind(|old| old.text == entry.text);
            entry.actor.is_none() && last.is_some_and(|last| last.outcome == entry.outcome)
        };
        journal.entries.extend(new.into_iter().filter(|entry| !is_repeat(entry)));

        let shown: BTreeSet<_> = snapshot.subjects.iter().filter_map(Subject::label).collect();
        let wanted: BTreeSet<_> = self.expected.labels().collect();
        let differing = shown.symmetric_difference(&wanted).filter(|_| snapshot.is_open());
        let difference = |label: &&Label| {
            let wanted = wanted.contains(label);
            LabelDifference {
                label: (*label).clone(),
                wanted,
                reason: self.reason_for(label, wanted),
            }
        };
        differing.map(difference).collect()
    }

    fn reason_for(&self, label: &Label, wanted: bool) -> String {
        let names = |logins: Vec<&str>| logins.join(", ");
        if let (true, Some(approval)) = (*label == Label::approved(), &self.findings.approval) {
            let mut blockers = self.findings.verdict.iter().flat_map(|verdict| &verdict.blockers);
            return match blockers.find(|it| it.kind == BlockerKind::Approval) {
                _ if wanted => format!(
                    "Every changed path is covered. Approved by {}.",
                    names(approval.approvers.iter().map(|it| it.login.as_str()).collect())
                ),
                Some(blocker) => blocker.reason.clone(),
                None => "A changed path lacks the approval of one of its own approvers.".to_owned(),
            };
        }
        if let (true, Some(givers)) = (*label == Label::lgtm() && wanted, &self.findings.lgtm) {
            return format!(
                "Given for the latest commit by {}.",
                names(givers.iter().map(|it| it.as_str()).collect())
            );
        }
        let is_about = |entry: &&Entry| match &entry.outcome {
            _ if *label == Label::lgtm() => {
                entry.actor.is_some() && entry.text.to_ascii_lowercase().contains("lgtm")
            }
            _ if *label == Label::hold() => {
                entry.actor.is_some() && entry.text.to_ascii_lowercase().contains("hold")
            }
            Outcome::Accepted(why) => {
                [&entry.text, why].iter().any(|text| text.contains(label.as_str()))
            }
            _ => false,
        };
        let entry = self.journal.entries.iter().rfind(is_about);
        let whose = entry
            .and_then(|entry| entry.actor.as_ref())
            .map(|actor| format!("{}'s ", actor.login))
            .unwrap_or_default();
        match entry.map(|entry| (&entry.text, &entry.outcome)) {
            Some((text, Outcome::Refused(refusal))) => {
                format!("{whose}{text} was refused ({}).", refusal.template.replace('_', " "))
            }
            _ if *label == Label::lgtm() => {
                "No lgtm is known to have come after the latest push.".to_owned()
            }
            Some((text, Outcome::Accepted(why) | Outcome::InVain(why))) => {
                format!("{whose}{text}: {why}.")
            }
            _ => "The config's rules call for that.".to_owned(),
        }
    }
}
