//! One decision in the making: what rules may read, and the ways they may act.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use jiff::Timestamp;

use super::cue::Cue;
use crate::config::RepoConfig;
use crate::domain::{
    Action, Actor, Approval, ChangedFile, Entry, Facts, Journal, Label, Login, Message, Outcome,
    ReceivedNote, Remark, Snapshot, Stance, Subject,
};
use crate::owners::{Owners, Ownership};

pub struct Changes {
    pub files: Arc<Vec<ChangedFile>>,
    /// As of the base branch's tip.
    pub owners: Owners,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub snapshot: &'a Snapshot,
    pub journal: &'a Journal,
    pub notes: &'a [ReceivedNote],
    /// Left from earlier runs. Each may or may not have reached GitHub.
    pub outbox: &'a [Action],
    /// Present for an open pull request, if an enabled feature reads it.
    pub changes: Option<&'a Changes>,
    pub facts: &'a Facts,
    pub config: &'a RepoConfig,
    pub app_slug: &'a str,
    pub previous_bots: &'a [Login],
    /// One-off commands older than this never run.
    pub live_from: Timestamp,
    pub now: Timestamp,
}

pub struct Turn<'a> {
    pub input: Input<'a>,
    pub journal: Journal,
    pub outbox: Vec<Action>,
    pub derived_labels: BTreeMap<Label, bool>,
    /// What was on at the point in the conversation being judged.
    pub on: BTreeSet<Subject>,
    /// Whether the thread was open at that point.
    pub open: bool,
    /// The labels that came on during this turn, by anybody's doing.
    pub gained: BTreeSet<Label>,
    /// Opened, reopened, pushed to or retargeted since the last turn, and not before the takeover.
    pub pushed: bool,
    pub approval: Option<Approval>,
    pub lgtm: Option<Vec<Login>>,
    ownership: OnceCell<Rc<Vec<Ownership>>>,
}

impl<'a> Turn<'a> {
    pub fn new(input: Input<'a>) -> Self {
        Self {
            input,
            journal: input.journal.clone(),
            outbox: input.outbox.to_vec(),
            derived_labels: BTreeMap::new(),
            on: input.snapshot.subjects.clone(),
            open: input.snapshot.is_open(),
            gained: BTreeSet::new(),
            pushed: false,
            approval: None,
            lgtm: None,
            ownership: OnceCell::new(),
        }
    }

    pub fn org(&self) -> &'a str {
        self.input.snapshot.repo.name.org()
    }

    pub fn author(&self) -> &'a Actor {
        &self.input.snapshot.opening.author
    }

    pub fn is_pull(&self) -> bool {
        self.input.snapshot.pull.is_some()
    }

    pub fn has_label(&self, label: &Label) -> bool {
        self.on.contains(&Subject::Label(label.clone()))
    }

    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        self.on.iter().filter_map(Subject::label)
    }

    /// Who owns each changed path, with those who cannot act on the repository left out.
    pub fn ownership(&self) -> Rc<Vec<Ownership>> {
        let Input { changes, facts, config, .. } = self.input;
        let may_own =
            |login: &Login| config.skip_collaborators || facts.collaborator(login).is_some();
        let people = |name: &Login| match name.team() {
            None => may_own(name).then(|| name.clone()).into_iter().collect(),
            // A team that we cannot see keeps its place, or its paths would fall to owners above.
            Some(_) if facts.team(name).is_empty() => vec![name.clone()],
            Some(_) => facts.team(name).iter().filter(|login| may_own(login)).cloned().collect(),
        };
        let resolve =
            |found: &Changes| found.owners.resolve(ChangedFile::paths(&found.files), &people);
        Rc::clone(self.ownership.get_or_init(|| Rc::new(changes.map(resolve).unwrap_or_default())))
    }

    /// A cue for something that the bot noticed by itself.
    pub fn own_cue(&self, text: impl Into<String>) -> Cue {
        let snapshot = self.input.snapshot;
        Cue::of_our_own(snapshot.read_at, &snapshot.opening.url, text.into())
    }

    pub fn accept(&mut self, cue: &Cue, why: impl Into<String>) {
        self.record(cue, Outcome::Accepted(why.into()), None);
    }

    pub fn ignore(&mut self, cue: &Cue, why: impl Into<String>) {
        self.record(cue, Outcome::Ignored(why.into()), None);
    }

    pub fn refuse(&mut self, cue: &Cue, message: Message) {
        self.record(cue, Outcome::Refused(message), None);
    }

    pub fn take_stance(&mut self, cue: &Cue, stance: Stance, why: impl Into<String>) {
        self.record(cue, Outcome::Accepted(why.into()), Some(stance));
    }

    /// Journals a judgement. A refusal is also said on the thread, where the cue has an addressee.
    pub fn record(&mut self, cue: &Cue, outcome: Outcome, stance: Option<Stance>) {
        if let (Outcome::Refused(message), Some(addressee)) = (&outcome, &cue.reply_to) {
            let command = cue.quoted.then(|| cue.text.clone());
            Action::tell(&mut self.outbox, addressee, Remark { command, message: message.clone() });
        }
        self.journal.entries.push(Entry {
            at: cue.at,
            source: cue.source,
            line: cue.line,
            actor: cue.actor.clone(),
            url: cue.url.clone(),
            text: cue.text.clone(),
            outcome,
            rests_on: cue.node.clone().filter(|_| stance.as_ref().is_some_and(Stance::is_grant)),
            stance,
            withdrawn: false,
        });
    }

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
        match self.journal.switched.iter_mut().find(|(known, _)| known == subject) {
            Some((_, latest)) if *latest > cue.at => return false,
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

    /// Whether that changed anything.
    pub fn set(&mut self, subject: &Subject, on: bool) -> bool {
        if on { self.on.insert(subject.clone()) } else { self.on.remove(subject) }
    }

    /// States whether a label that follows from the journal should be on.
    pub fn derive_label(&mut self, label: Label, on: bool) {
        if self.set(&Subject::Label(label.clone()), on) && on {
            self.gained.insert(label.clone());
        }
        self.derived_labels.insert(label, on);
    }
}
