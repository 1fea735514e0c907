//! The marks that rules leave on a thread: labels, people, edits, notices and statuses.

use std::fmt::Display;

use super::cue::Cue;
use super::turn::Turn;
use crate::domain::{
    Action, CheckRun, CheckState, CommentKey, CommitStatus, Edit, Label, Message, Sha,
    StandingComment, StatusOrder, Subject,
};

impl Turn<'_> {
    /// Switches something that people share with the bot, once. If GitHub refuses, the cue's
    /// addressee is told.
    pub fn switch(&mut self, cue: &Cue, subject: Subject, on: bool) {
        if self.note_switch(cue, &subject, on) {
            self.outbox.push(Action::Switch { subject, on, asker: cue.reply_to.clone() });
        }
    }

    /// Like [`Self::switch`], for a side effect that nobody asked for by name.
    pub fn switch_quietly(&mut self, cue: &Cue, subject: Subject, on: bool) {
        self.switch(&Cue { reply_to: None, ..cue.clone() }, subject, on);
    }

    /// Lets a switch replace any still queued. False if a later one has already been taken.
    pub fn note_switch(&mut self, cue: &Cue, subject: &Subject, on: bool) -> bool {
        if self.is_overruled(cue, subject) {
            return false;
        }
        match self.journal.switched.iter_mut().find(|(known, _)| known == subject) {
            Some((_, latest)) => *latest = cue.at,
            None => self.journal.switched.push((subject.clone(), cue.at)),
        }
        self.outbox.retain(
            |action| !matches!(action, Action::Switch { subject: queued, .. } if queued == subject),
        );
        if cue.live && self.set(subject, on) && on {
            self.gained.extend(subject.label().cloned());
        }
        true
    }

    pub fn is_overruled(&self, cue: &Cue, subject: &Subject) -> bool {
        self.journal.switched.iter().any(|(known, latest)| known == subject && *latest > cue.at)
    }

    /// Whether that changed anything.
    pub fn set(&mut self, subject: &Subject, on: bool) -> bool {
        if on { self.on.insert(subject.clone()) } else { self.on.remove(subject) }
    }

    /// Whether it is on, or an earlier run has yet to put it on.
    pub fn will_have_label(&self, label: &Label) -> bool {
        super::outbox::expected_subjects(self).contains(&Subject::Label(label.clone()))
    }

    /// States whether a label that follows from the journal should be on.
    pub fn derive_label(&mut self, label: Label, on: bool) {
        if self.set(&Subject::Label(label.clone()), on) && on {
            self.gained.insert(label.clone());
        }
        self.derived_labels.insert(label, on);
    }

    pub fn switch_label(&mut self, cue: &Cue, label: Label, on: bool) {
        self.switch(cue, Subject::Label(label), on);
    }

    /// Keeps a label on exactly while a condition holds. `why` is absent while it does not.
    ///
    /// A `do-not-merge` label that a person added stays until the next push: taking it straight
    /// off could merge what they meant to stop.
    pub fn flag(&mut self, label: Label, why: Option<&str>) {
        if why.is_some() {
            self.journal.added_by_hand.remove(&label);
        } else if self.journal.added_by_hand.contains(&label) {
            return;
        }
        if self.has_label(&label) != why.is_some() {
            let cue = self.own_cue(format!("label {label}"));
            self.accept(
                &cue,
                why.map_or("no longer needed".to_owned(), |why| format!("added, as {why}")),
            );
        }
        self.derive_label(label, why.is_some());
    }

    /// Records whether a person wants the label on, for [`Self::flag`].
    pub fn note_by_hand(&mut self, label: &Label, on: bool) {
        if on && label.has_prefix("do-not-merge") {
            self.journal.added_by_hand.insert(label.clone());
        } else {
            self.journal.added_by_hand.remove(label);
        }
    }

    /// Like [`Self::flag`], with a notice that comes and goes with the label.
    pub fn flag_with_notice(&mut self, label: Label, problem: Option<(&str, Message)>) {
        let topic = label.as_str().to_ascii_lowercase();
        let (why, notice) = problem.unzip();
        // A label that was there before us has had its notice, from the bot that added it.
        let is_ours =
            self.journal.standing_comments.contains_key(&topic) || !self.has_label(&label);
        match notice {
            Some(notice) if is_ours && self.has_stirred() => self.post_notice(&topic, notice),
            Some(_) => {}
            None => self.remove_notice(&topic),
        }
        self.flag(label, why);
    }

    /// False on the first look at a thread that has lain still since before the takeover.
    pub fn has_stirred(&self) -> bool {
        self.input.journal.opened_at.is_some()
            || self.input.snapshot.updated_at >= self.input.live_from
    }

    /// Posts it, or edits the one that stands.
    pub fn post_notice(&mut self, topic: &str, message: Message) {
        self.post_notice_anew(topic, 0, message);
    }

    /// A new `edition` replaces the one that stands, so that people are notified.
    pub fn post_notice_anew(&mut self, topic: &str, edition: impl Display, message: Message) {
        let standing = self.journal.standing_comments.get(topic).map(|notice| notice.caused_by);
        let caused_by = standing.or(self.stirred_by).unwrap_or(self.author().id);
        let notice =
            StandingComment { key: CommentKey::standing(topic, edition), message, caused_by };
        self.journal.standing_comments.insert(topic.to_owned(), notice);
    }

    pub fn remove_notice(&mut self, topic: &str) {
        self.journal.standing_comments.remove(topic);
    }

    /// Replaces any queued edit of the same thing.
    pub fn edit(&mut self, cue: &Cue, edit: Edit) {
        self.forget_edits_like(&edit);
        self.expect_edit(&edit);
        self.outbox.push(Action::Edit { edit, asker: cue.reply_to.clone() });
    }

    pub fn edit_body(&mut self, cue: &Cue, to: String) {
        self.edit(cue, Edit::Body { from: self.input.snapshot.opening.body.clone(), to });
    }

    pub fn forget_edits_like(&mut self, edit: &Edit) {
        let competes = |action: &mut Action| matches!(action, Action::Edit { edit: queued, .. } if queued.competes_with(edit));
        for action in self.outbox.extract_if(.., competes).collect::<Vec<_>>() {
            if let Action::Edit { edit, .. } = action {
                super::outbox::unconfirm(&mut self.outbox, &edit);
            }
        }
        let snapshot = self.input.snapshot;
        match edit {
            Edit::Title(_) => self.title.clone_from(&snapshot.title),
            Edit::Milestone(_) => self.milestone.clone_from(&snapshot.milestone),
            _ => {}
        }
    }

    /// Drops all that has been decided about the conversation so far.
    pub fn forget_commands(&mut self) {
        let snapshot = self.input.snapshot;
        self.outbox.clear();
        self.journal.standing_comments.clear();
        self.title.clone_from(&snapshot.title);
        self.milestone.clone_from(&snapshot.milestone);
        self.open = snapshot.is_open();
    }

    pub fn expect_edit(&mut self, edit: &Edit) {
        match edit {
            Edit::Title(title) => self.title.clone_from(title),
            Edit::Body { from, to } if *from == self.input.snapshot.opening.body => {
                self.body.clone_from(to)
            }
            Edit::Milestone(milestone) => {
                self.milestone = milestone.as_ref().map(|it| it.title.clone())
            }
            Edit::Close { .. } => self.open = false,
            Edit::Reopen => self.open = true,
            _ => {}
        }
    }

    /// Writes a status once. Whatever reports later overwrites it.
    pub fn set_status(&mut self, status: StatusOrder) {
        self.outbox.retain(|action| {
            !matches!(action, Action::SetStatus { status: queued, .. } if (&queued.commit, &queued.context) == (&status.commit, &status.context))
        });
        self.expect_status(&status);
        self.outbox.push(Action::SetStatus { status, decided_at: self.input.snapshot.read_at });
    }

    /// States what a status of our own should be.
    pub fn derive_status(&mut self, status: StatusOrder) {
        let shown = self.checks.as_ref().and_then(|checks| checks.status(&status.context));
        let is_shown = shown.is_some_and(|shown| {
            (shown.state, &shown.description, &shown.url)
                == (status.state, &status.description, &status.url)
        });
        if !is_shown {
            self.expect_status(&status);
            self.derived_statuses.push(status);
        }
    }

    pub fn expect_status(&mut self, status: &StatusOrder) {
        let (at, is_head) = (self.input.snapshot.read_at, self.is_head(&status.commit));
        let Some(checks) = self.checks.as_mut().filter(|_| is_head) else { return };
        let StatusOrder { context, state, description, url, .. } = status.clone();
        checks.statuses.retain(|shown| !shown.context.eq_ignore_ascii_case(&context));
        checks.statuses.push(CommitStatus { context, state, description, url, at });
    }

    pub fn expect_check(&mut self, head: &Sha, name: &str, passed: bool) {
        let (at, is_head) = (self.input.snapshot.read_at, self.is_head(head));
        let Some(checks) = self.checks.as_mut().filter(|_| is_head) else { return };
        let state = if passed { CheckState::Passed } else { CheckState::Failed };
        checks.check_runs.retain(|check| !(check.ours && check.name == name));
        checks.check_runs.push(CheckRun {
            name: name.to_owned(),
            state,
            url: None,
            at,
            run: None,
            ours: true,
        });
    }

    pub fn is_head(&self, commit: &Sha) -> bool {
        self.open_pull().is_some_and(|pull| pull.head == *commit)
    }
}
