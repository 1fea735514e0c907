//! A command that leaves no other sign gets a reaction, so that nobody wonders if it was read.

use super::Draft;
use crate::domain::{Action, Actor, Grant, GrantKind, Origin, Outcome, Reaction, Subject};
use crate::rules::cause::Cause;
use crate::rules::ledger::Standing;

impl Draft<'_> {
    pub(super) fn react(&mut self) {
        if self.commented.is_empty() || self.changes_what_shows() {
            return;
        }
        let reactions = Vec::from_iter(self.commented.iter().filter_map(|it| self.reaction_to(it)));
        self.writes.outbox.extend(reactions);
    }

    /// None to a description, where a template may have left the command.
    fn reaction_to(&self, cause: &Cause) -> Option<Action> {
        let (Origin::Comment(comment), Some(to)) = (&cause.origin, &cause.reply_to) else {
            return None;
        };
        let judged = self.journal.entries[self.input.journal.entries.len()..].iter();
        let of_commands = judged.filter(|it| it.source == cause.position.source && it.line > 0);
        let (obeyed, others): (Vec<_>, Vec<_>) = of_commands
            .partition(|entry| matches!(entry.outcome, Outcome::Accepted(_) | Outcome::InVain(_)));
        let is_idle = obeyed.is_empty() && !others.is_empty();
        let reaction = if is_idle { Reaction::Confused } else { Reaction::ThumbsUp };
        let is_there = !self.timeline.withdrawn.contains(&cause.position.source);
        (is_there && to.actor.is_person()).then(|| Action::React {
            to: to.clone(),
            comment: comment.clone(),
            reaction,
        })
    }

    fn changes_what_shows(&self) -> bool {
        let (writes, shown) = (&self.writes, &self.input.snapshot.subjects);
        let mut labels = writes.derived_labels.iter();
        let mut standing = self.journal.standing_comments.keys();
        writes.outbox.iter().any(|action| !matches!(action, Action::React { .. }))
            || labels.any(|(label, on)| shown.contains(&Subject::Label(label.clone())) != *on)
            || standing.any(|topic| !self.input.journal.standing_comments.contains_key(topic))
            || !writes.derived_statuses.is_empty()
            || writes.merge_step.is_some()
            || self.changes_notifier()
    }

    /// Whether somebody joins or leaves those whom it lists as approving.
    fn changes_notifier(&self) -> bool {
        let now = self.present();
        let Standing { grants, ended, cancels } = now.standing(GrantKind::Approval);
        let is_repeat = |new: &Grant| {
            grants.iter().any(|old| !now.is_new(old) && old.by == new.by && old.what == new.what)
        };
        let ends_one = |by: &Actor| by == now.author || ended.iter().any(|(it, _)| it.by == *by);
        self.findings.approval.is_some()
            && (grants.iter().any(|grant| now.is_new(grant) && !is_repeat(grant))
                || cancels.iter().any(|it| now.is_new_in_ledger(it.position) && ends_one(&it.by)))
    }
}
