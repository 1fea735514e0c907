//! The thread as it will be once all that has been decided so far is carried out.

use std::collections::BTreeSet;
use std::ops::Deref;

use super::Thread;
use crate::domain::{
    Addressee, Checks, CommentKey, Commit, Grant, GrantKind, Journal, Label, Position, Pull,
    Revision, Snapshot, Subject,
};
use crate::owners::Ownership;
use crate::rules::cause::Cause;
use crate::rules::draft::{Draft, Expected, Findings};
use crate::rules::effects::Request;
use crate::rules::input::Input;
use crate::rules::ledger::Standing;
use crate::rules::timeline::News;

pub struct Present<'a> {
    thread: &'a Thread<'a>,
    pub input: Input<'a>,
    pub snapshot: &'a Snapshot,
    pub journal: &'a Journal,
    pub expected: &'a Expected,
    pub news: &'a News,
    pub requests: &'a [(Cause, Request)],
    pub findings: &'a Findings,
}

impl<'a> Deref for Present<'a> {
    type Target = Thread<'a>;

    fn deref(&self) -> &Thread<'a> {
        self.thread
    }
}

impl<'a> Present<'a> {
    pub fn of(draft: &'a Draft<'a>) -> Self {
        let Draft { thread, input, journal, expected, news, requests, findings, .. } = draft;
        let (input, snapshot) = (*input, input.snapshot);
        Self { thread, input, snapshot, journal, expected, news, requests, findings }
    }

    pub fn open_pull(&self) -> Option<&'a Pull> {
        self.snapshot.open_pull()
    }

    pub fn revision(&self) -> Option<&'a Revision> {
        self.journal.revisions.last()
    }

    pub fn checks(&self) -> Option<&'a Checks> {
        self.expected.checks.as_ref()
    }

    pub fn standing(&self, kind: GrantKind) -> Standing<'a> {
        Standing::of(self.thread, self.journal, kind, None)
    }

    /// Whether this decision has entered it.
    pub fn is_new(&self, grant: &Grant) -> bool {
        self.is_new_in_ledger(grant.position)
    }

    pub fn is_new_in_ledger(&self, position: Position) -> bool {
        position.sequence >= self.input.journal.ledger.next_sequence()
    }

    /// Both paths of a rename.
    pub fn changed_paths(&self) -> BTreeSet<&'a str> {
        self.thread.present_paths()
    }

    /// Who owns each changed path, with those who cannot act on the repository left out.
    pub fn ownership(&self) -> &'a [Ownership] {
        self.thread.present_ownership()
    }

    pub fn commits(&self) -> &'a [Commit] {
        self.thread.present_commits()
    }

    pub fn has_label(&self, label: &Label) -> bool {
        self.expected.has_label(label)
    }

    pub fn labels(&self) -> impl Iterator<Item = &'a Label> + use<'a> {
        self.expected.labels()
    }

    /// Whether GitHub has it on already.
    pub fn shows_label(&self, label: &Label) -> bool {
        self.snapshot.subjects.contains(&Subject::Label(label.clone()))
    }

    pub fn is_ok_to_test(&self) -> bool {
        !self.config.trigger.ignore_ok_to_test && self.has_label(&Label::ok_to_test())
    }

    pub fn trusts_pull(&self) -> bool {
        self.is_ok_to_test() || self.trusts(self.author)
    }

    /// Whether GitHub has announced something that this read does not show. Another read follows.
    pub fn lags(&self) -> bool {
        self.news.lags || !self.input.is_current
    }

    /// False on the first look at a thread that has lain still since before the takeover.
    pub fn has_activity(&self) -> bool {
        !self.is_new_to_us() || self.snapshot.updated_at >= self.input.live_from
    }

    /// The last request of a kind.
    pub fn requested(&self, is_it: impl Fn(&Request) -> bool) -> Option<&'a Cause> {
        self.requests.iter().rfind(|(_, request)| is_it(request)).map(|(cause, _)| cause)
    }

    /// For something that the bot noticed by itself.
    pub fn own_cause(&self, text: impl Into<String>) -> Cause {
        Cause::of_our_own(self.snapshot.read_at, &self.snapshot.opening.url, text.into())
    }

    /// Like [`Self::own_cause`], with any answer going to the author. `topic` keys that answer.
    pub fn cause_for_author(&self, text: impl Into<String>, topic: &str) -> Cause {
        let cause = self.own_cause(text);
        let head = self.revision().map(|revision| revision.head.short()).unwrap_or_default();
        let key = CommentKey::about(topic, format!("{}-{head}", self.journal.revisions.len()));
        let author = Addressee { key, actor: self.author.clone(), url: cause.url.clone() };
        Cause { reply_to: Some(author), ..cause }
    }
}
