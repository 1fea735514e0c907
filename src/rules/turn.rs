//! One decision in the making: what rules may read, and the ways they may act.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::cue::Cue;
use crate::config::RepoConfig;
use crate::domain::{
    Action, Actor, Addressee, Approval, ChangedFile, Checks, CommentKey, Commit, Entry, Facts,
    Journal, Label, Login, MergeStep, MergeVerdict, Message, Number, Outcome, PathCoverage,
    PoolPlace, Pull, ReceivedEvidence, Remark, Revision, Sha, Snapshot, Stance, StatusOrder,
    StatusState, Subject, UserId,
};
use crate::owners::{Owners, Ownership};

pub struct Changes {
    pub files: Arc<Vec<ChangedFile>>,
    pub merge_base: Sha,
    /// As of the base branch's tip. Empty unless an enabled plugin reads them.
    pub owners: Owners,
    /// By path, equal for equal changes. Absent unless an enabled plugin reads them.
    pub contents: Option<Arc<BTreeMap<String, String>>>,
}

/// Another open pull request with the same head, as last decided.
pub struct Sibling {
    pub number: Number,
    pub status: (StatusState, String),
}

/// Something asked for during the conversation that can only be judged at its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wish {
    Job(String),
    Reviewers,
    CherryPickApproval,
}

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub snapshot: &'a Snapshot,
    pub journal: &'a Journal,
    pub evidence: &'a [ReceivedEvidence],
    /// Left from earlier runs. Each may or may not have reached GitHub.
    pub outbox: &'a [Action],
    /// Present for an open pull request, if an enabled plugin reads it.
    pub changes: Option<&'a Changes>,
    pub facts: &'a Facts,
    pub config: &'a RepoConfig,
    pub app_slug: &'a str,
    pub previous_bots: &'a [Login],
    pub siblings: &'a [Sibling],
    /// The place for which the pool has given this pull request its turn. While it has the turn,
    /// the bot merges nothing else into its base.
    pub turn_for: Option<PoolPlace>,
    /// Where people reach the dashboard.
    pub public_url: Option<&'a str>,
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
    /// Of those, opened.
    pub opened: bool,
    pub reopened: bool,
    /// Since the last turn it has left draft, or been merged.
    pub readied: bool,
    pub merged: bool,
    /// Who last said or did something new.
    pub stirred_by: Option<UserId>,
    /// These four are as they will be once the plan has been carried out.
    pub title: String,
    pub body: String,
    pub milestone: Option<String>,
    pub checks: Option<Checks>,
    pub wishes: Vec<(Wish, Cue)>,
    pub derived_statuses: Vec<StatusOrder>,
    pub merge_step: Option<MergeStep>,
    pub keeps_turn: bool,
    pub changes_verdicts: bool,
    pub wake_at: Option<Timestamp>,
    /// GitHub has announced something that it does not show yet.
    pub lags: bool,
    pub paths: Vec<PathCoverage>,
    pub holders: Vec<Login>,
    pub verdict: Option<MergeVerdict>,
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
            opened: false,
            reopened: false,
            readied: false,
            merged: false,
            stirred_by: None,
            title: input.snapshot.title.clone(),
            body: input.snapshot.opening.body.clone(),
            milestone: input.snapshot.milestone.clone(),
            checks: input.snapshot.pull.as_ref().and_then(|pull| pull.checks.clone()),
            wishes: Vec::new(),
            derived_statuses: Vec::new(),
            merge_step: None,
            keeps_turn: false,
            changes_verdicts: false,
            wake_at: None,
            lags: false,
            paths: Vec::new(),
            holders: Vec::new(),
            verdict: None,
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

    pub fn open_pull(&self) -> Option<&'a Pull> {
        self.input.snapshot.open_pull()
    }

    pub fn revision(&self) -> Option<&Revision> {
        self.journal.revisions.last()
    }

    /// Both paths of a rename.
    pub fn changed_paths(&self) -> BTreeSet<&'a str> {
        self.input.changes.map(|changes| ChangedFile::paths(&changes.files)).unwrap_or_default()
    }

    pub fn commits(&self) -> &'a [Commit] {
        let ends = self.input.changes.zip(self.open_pull());
        ends.map_or(&[], |(changes, pull)| {
            self.input.facts.commits(&changes.merge_base, &pull.head)
        })
    }

    /// Whether `wait` has yet to pass since `start`, on GitHub's clock. If so, the thread is
    /// decided again once it has.
    pub fn waits(&mut self, start: Timestamp, wait: impl TryInto<SignedDuration>) -> bool {
        let wait = wait.try_into().unwrap_or_default();
        let left = wait - self.input.snapshot.read_at.duration_since(start);
        if left.is_positive() {
            self.wake_in(left);
        }
        left.is_positive()
    }

    pub fn wake_in(&mut self, wait: SignedDuration) {
        let at = self.input.now.saturating_add(wait).unwrap_or(Timestamp::MAX);
        self.wake_at = Some(self.wake_at.map_or(at, |earlier| earlier.min(at)));
    }

    pub fn wish(&mut self, wish: Wish, cue: &Cue) {
        self.wishes.push((wish, cue.clone()));
    }

    pub fn wished(&self, wish: &Wish) -> Option<Cue> {
        self.wishes.iter().rfind(|(made, _)| made == wish).map(|(_, cue)| cue.clone())
    }

    pub fn has_label(&self, label: &Label) -> bool {
        self.on.contains(&Subject::Label(label.clone()))
    }

    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        self.on.iter().filter_map(Subject::label)
    }

    /// Who owns each changed path, with those who cannot act on the repository left out.
    pub fn ownership(&self) -> Rc<Vec<Ownership>> {
        let people = |name: &Login| self.people_behind(name);
        let resolve =
            |found: &Changes| found.owners.resolve(ChangedFile::paths(&found.files), &people);
        let changes = self.input.changes;
        Rc::clone(self.ownership.get_or_init(|| Rc::new(changes.map(resolve).unwrap_or_default())))
    }

    /// Like [`Self::own_cue`], with any answer going to the author. `topic` keys that answer.
    pub fn cue_for_author(&self, text: impl Into<String>, topic: &str) -> Cue {
        let cue = self.own_cue(text);
        let head = self.revision().map(|revision| revision.head.short()).unwrap_or_default();
        let key = CommentKey::about(topic, format!("{}-{head}", self.journal.revisions.len()));
        Cue {
            reply_to: Some(Addressee { key, actor: self.author().clone(), url: cue.url.clone() }),
            ..cue
        }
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

    /// Says something that is no refusal.
    pub fn tell(&mut self, cue: &Cue, message: Message) {
        if let Some(addressee) = &cue.reply_to {
            let command = cue.quoted.then(|| cue.text.clone());
            Action::tell(&mut self.outbox, addressee, Remark { command, message });
        }
    }

    pub fn take_stance(&mut self, cue: &Cue, stance: Stance, why: impl Into<String>) {
        self.record(cue, Outcome::Accepted(why.into()), Some(stance));
    }

    /// Journals a judgement. A refusal is also said on the thread, where the cue has an addressee.
    pub fn record(&mut self, cue: &Cue, outcome: Outcome, stance: Option<Stance>) {
        if let Outcome::Refused(message) = &outcome {
            self.tell(cue, message.clone());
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
}
