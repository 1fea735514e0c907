//! Applies the plugins' effects to the draft.

use super::Draft;
use crate::domain::{
    Action, Comment, CommentKey, Edit, Entry, Label, Message, Outcome, Position, Remark,
    SourceKind, StandingComment, StatusOrder, Subject,
};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effect, Effects, Finding, Record};
use crate::rules::ledger;

impl Draft<'_> {
    /// Of history, only what goes in the ledger and the journal. Returns the labels switched.
    pub fn apply(&mut self, effects: Effects, live: bool) -> Vec<(Cause, Label, bool)> {
        let mut switched = Vec::new();
        for effect in effects {
            if let Effect::Switch(cause, Subject::Label(label), on) = &effect {
                switched.push((cause.clone(), label.clone(), *on));
            }
            if live || matches!(effect, Effect::Ledger(..) | Effect::Judge(..)) {
                self.apply_one(effect);
            }
        }
        switched
    }

    fn apply_one(&mut self, effect: Effect) {
        match effect {
            Effect::Judge(cause, outcome) => self.judge(&cause, outcome),
            Effect::Tell(cause, message) => self.tell(&cause, message),
            Effect::Ledger(cause, effect) => ledger::record(self, &cause, effect),
            Effect::Request(cause, request) => self.requests.push((cause, request)),
            Effect::Switch(cause, subject, on) => self.switch(&cause, subject, on),
            Effect::DeriveLabel(label, on) => self.derive_label(label, on),
            Effect::Flag(label, why) => self.flag(label, why),
            Effect::FlagWithComment(label, problem) => self.flag_with_comment(label, problem),
            Effect::PostStanding { topic, edition, message } => {
                self.post_standing(topic, edition, message)
            }
            Effect::RemoveStanding(topic) => drop(self.journal.standing_comments.remove(&topic)),
            Effect::Edit(cause, edit) => {
                self.forget_edits_like(&edit);
                self.expected.edit(&edit);
                self.writes.outbox.push(Action::Edit { edit, asker: cause.reply_to });
            }
            Effect::SetStatus(status) => self.set_status(status),
            Effect::DeriveStatus(status) => self.derive_status(status),
            Effect::Job(effect) => self.apply_to_jobs(effect),
            Effect::Queue(action) => self.queue(action),
            Effect::ForgetCommands => self.forget_commands(),
            Effect::Keep(record) => self.keep(record),
            Effect::Find(finding) => self.find(finding),
            Effect::WakeIn(wait) => self.wake_in(wait),
        }
    }

    /// Journals a judgement. A refusal is also said on the thread, where the cause has an addressee.
    pub fn judge(&mut self, cause: &Cause, outcome: Outcome) {
        if let Outcome::Refused(message) = &outcome {
            self.tell(cause, message.clone());
        }
        let Position { at, source, line, .. } = cause.position;
        let (actor, url, text) = (cause.actor.clone(), cause.url.clone(), cause.text.clone());
        self.journal.entries.push(Entry {
            at,
            source,
            line,
            actor,
            url,
            text,
            outcome,
            withdrawn: false,
        });
    }

    pub fn tell(&mut self, cause: &Cause, message: Message) {
        if let Some(addressee) = cause.reply_to.as_ref().filter(|_| cause.live) {
            let command = cause.quoted.then(|| cause.text.clone());
            Action::tell(&mut self.writes.outbox, addressee, Remark { command, message });
        }
    }

    fn switch(&mut self, cause: &Cause, subject: Subject, on: bool) {
        if !self.take_last_word(cause, &subject, on) {
            return;
        }
        if cause.actor.is_some() {
            self.record_by_hand(&subject, on);
        }
        self.writes.outbox.push(Action::Switch { subject, on, asker: cause.reply_to.clone() });
    }

    /// For an event.
    pub fn switched_by_hand(&mut self, cause: &Cause, subject: &Subject, on: bool) {
        self.take_last_word(cause, subject, on);
        let actor = cause.actor.as_ref();
        let by_person = actor.is_some_and(|it| it.is_person() && !self.thread.is_previous_bot(it));
        let revision = self.journal.revisions.last();
        let since_push = revision.is_none_or(|it| !it.timed || cause.at() >= it.pushed_by);
        self.record_by_hand(subject, on && by_person && since_push && cause.live);
    }

    /// GitHub clears a review request, without an event, when the review comes in.
    pub fn forget_answered_request(&mut self, comment: &Comment, cause: &Cause) {
        // A lone inline comment comes wrapped in an empty review, which answers no request.
        let is_review = comment.verdict.is_some() || !comment.body.is_empty();
        if cause.live && is_review && comment.source.kind == SourceKind::Review {
            self.take_last_word(cause, &Subject::Reviewer(comment.author.login.clone()), false);
        }
    }

    /// Lets a switch replace any still queued. False if a later one has already been taken.
    fn take_last_word(&mut self, cause: &Cause, subject: &Subject, on: bool) -> bool {
        if self.journal.was_switched_after(subject, cause.at()) {
            return false;
        }
        match self.journal.switched.iter_mut().find(|(known, _)| known == subject) {
            Some((_, latest)) => *latest = cause.at(),
            None => self.journal.switched.push((subject.clone(), cause.at())),
        }
        let outbox = &mut self.writes.outbox;
        outbox.retain(
            |it| !matches!(it, Action::Switch { subject: queued, .. } if queued == subject),
        );
        if cause.live && self.expected.switch(subject, on) && on {
            self.findings.gained_labels.extend(subject.label().cloned());
        }
        true
    }

    /// Records whether a person wants a blocking label on, for [`Self::flag`].
    fn record_by_hand(&mut self, subject: &Subject, on: bool) {
        match subject.label() {
            Some(label) if on && label.has_prefix("do-not-merge") => {
                self.journal.added_by_hand.insert(label.clone())
            }
            Some(label) => self.journal.added_by_hand.remove(label),
            None => false,
        };
    }

    fn derive_label(&mut self, label: Label, on: bool) {
        if self.expected.switch(&Subject::Label(label.clone()), on) && on {
            self.findings.gained_labels.insert(label.clone());
        }
        self.writes.derived_labels.insert(label, on);
    }

    fn flag(&mut self, label: Label, why: Option<String>) {
        if why.is_some() {
            self.journal.added_by_hand.remove(&label);
        } else if self.journal.added_by_hand.contains(&label) {
            return;
        }
        let on = why.is_some();
        if self.expected.has_label(&label) != on {
            let cause = self.present().own_cause(format!("label {label}"));
            let why = why.map_or("no longer needed".to_owned(), |why| format!("added, as {why}"));
            self.judge(&cause, Outcome::Accepted(why));
        }
        self.derive_label(label, on);
    }

    fn flag_with_comment(&mut self, label: Label, problem: Option<(String, Message)>) {
        let topic = label.as_str().to_ascii_lowercase();
        let (why, message) = problem.unzip();
        // A label that was there before us has had its comment, from the bot that added it.
        let is_ours =
            self.journal.standing_comments.contains_key(&topic) || !self.expected.has_label(&label);
        match message {
            Some(message) if is_ours && self.present().has_activity() => {
                self.post_standing(topic, 0, message)
            }
            Some(_) => {}
            None => drop(self.journal.standing_comments.remove(&topic)),
        }
        self.flag(label, why);
    }

    pub(super) fn post_standing(&mut self, topic: String, edition: u32, message: Message) {
        let known = self.journal.standing_comments.get(&topic).map(|it| it.caused_by);
        let caused_by = known.or(self.news.last_active).unwrap_or(self.thread.author.id);
        let comment =
            StandingComment { key: CommentKey::standing(&topic, edition), message, caused_by };
        self.journal.standing_comments.insert(topic, comment);
    }

    pub fn forget_edits_like(&mut self, edit: &Edit) {
        let competes = |it: &mut Action| matches!(it, Action::Edit { edit: queued, .. } if queued.competes_with(edit));
        for action in self.writes.outbox.extract_if(.., competes).collect::<Vec<_>>() {
            if let Action::Edit { edit, .. } = action {
                super::outbox::unconfirm(&mut self.writes.outbox, &edit);
            }
        }
        let snapshot = self.input.snapshot;
        match edit {
            Edit::Title(_) => self.expected.title.clone_from(&snapshot.title),
            Edit::Milestone(_) => self.expected.milestone.clone_from(&snapshot.milestone),
            _ => {}
        }
    }

    fn forget_commands(&mut self) {
        let snapshot = self.input.snapshot;
        self.writes.outbox.clear();
        self.commented.clear();
        self.journal.standing_comments.clear();
        self.expected.title.clone_from(&snapshot.title);
        self.expected.milestone.clone_from(&snapshot.milestone);
        self.expected.open = snapshot.is_open();
    }

    /// Drops any other status that is planned for the same context.
    pub(super) fn forget_status(&mut self, status: &StatusOrder) {
        let is_same = |it: &StatusOrder| {
            it.commit == status.commit && it.context.eq_ignore_ascii_case(&status.context)
        };
        self.writes
            .outbox
            .retain(|it| !matches!(it, Action::SetStatus { status, .. } if is_same(status)));
        self.writes.derived_statuses.retain(|it| !is_same(it));
    }

    pub(super) fn set_status(&mut self, status: StatusOrder) {
        self.forget_status(&status);
        self.expected.set_status(&status);
        self.writes
            .outbox
            .push(Action::SetStatus { status, decided_at: self.input.snapshot.read_at });
    }

    fn derive_status(&mut self, status: StatusOrder) {
        let expected = self.expected.checks.as_ref().and_then(|it| it.status(&status.context));
        let wanted = (status.state, &status.description, &status.url);
        if expected.is_none_or(|it| (it.state, &it.description, &it.url) != wanted) {
            self.forget_status(&status);
            self.expected.set_status(&status);
            self.writes.derived_statuses.push(status);
        }
    }

    fn queue(&mut self, action: Action) {
        if let Action::SetCheck { head, name, passed, .. } = &action {
            self.expected.set_check(head, name, *passed);
            self.writes.outbox.retain(
                |it| !matches!(it, Action::SetCheck { name: queued, .. } if queued == name),
            );
        }
        self.writes.outbox.push(action);
    }

    fn keep(&mut self, record: Record) {
        let journal = &mut self.journal;
        match record {
            Record::Merge(record) => journal.merge = record,
            Record::Retested(at) => journal.merge.retested_at = Some(at),
            Record::Rerun(rerun) => journal.ci.reruns.push(rerun),
            Record::DeferredRetests(all) => journal.ci.deferred_retests = all,
            Record::Told(key) => _ = journal.ci.told.insert(key),
            Record::OwnMerge(commit) => journal.merge.own_merges.push(commit),
            Record::SeenChecks(names) => journal.ci.seen = names,
            Record::Released(run, attempt) => journal.ci.released.push((run, attempt)),
            Record::Reported { failures, reports } => {
                (journal.ci.reported, journal.ci.reports) = (failures, reports)
            }
            Record::HelpReplies(keys) => journal.ci.help_replies = keys,
            Record::Paths(paths) => journal.paths = paths,
            Record::ReleaseNoteWaived(waived) => journal.release_note_waived = waived,
            Record::ReviewersChosen => journal.reviewers_chosen = true,
        }
    }

    fn find(&mut self, finding: Finding) {
        let findings = &mut self.findings;
        match finding {
            Finding::Lgtm(givers) => findings.lgtm = Some(givers),
            Finding::Approval(approval, paths) => {
                (findings.approval, findings.paths) = (Some(approval), paths)
            }
            Finding::Holders(holders) => findings.holders = holders,
            Finding::Verdict(verdict) => findings.verdict = Some(verdict),
            Finding::MergeStep(step) => self.writes.merge_step = Some(step),
            Finding::KeepsTurn => self.writes.keeps_turn = true,
            Finding::StartedTests => findings.started_tests = true,
            Finding::ChangesVerdicts => findings.changes_verdicts = true,
        }
    }
}
