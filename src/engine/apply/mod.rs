//! Carries a plan out on GitHub, taking each action from the outbox once it is done.

mod backports;
mod ci;
mod comments;
mod edits;
mod hold;
mod labels;
mod merging;
mod notifier;
mod people;

use jiff::{SignedDuration, Timestamp};

use super::{Engine, Failure, Result};
use crate::config::RepoConfig;
use crate::domain::{
    Action, Addressee, Entry, Message, Outcome, Plan, Position, Remark, Snapshot, Source,
};
use crate::github::{self, Writer};
use crate::store::Lease;

pub enum Next {
    Rest,
    /// Pacing has left something undone until then.
    Paced(Timestamp),
    /// A write has changed the thread in a way that calls for another decision, at this time.
    LookAgain(Timestamp),
}

pub struct Applier<'a> {
    engine: &'a Engine,
    writer: Writer<'a>,
    lease: &'a Lease,
    config: &'a RepoConfig,
    snapshot: &'a Snapshot,
    plan: &'a mut Plan,
    /// The outbox or the journal needs saving again.
    pub changed_plan: bool,
    /// When pacing will allow what had to be left.
    paced_until: Option<Timestamp>,
    first_refusal: Option<github::Error>,
    /// When a user's allowance will cover a standing comment that had to wait.
    allowance_until: Option<Timestamp>,
    looks_again: bool,
    /// How long GitHub needs before that look.
    pause: SignedDuration,
    /// GitHub has said that the conversation is locked.
    is_locked: bool,
}

impl<'a> Applier<'a> {
    pub fn new(
        engine: &'a Engine,
        writer: Writer<'a>,
        lease: &'a Lease,
        config: &'a RepoConfig,
        snapshot: &'a Snapshot,
        plan: &'a mut Plan,
    ) -> Self {
        Self {
            engine,
            writer,
            snapshot,
            plan,
            changed_plan: false,
            paced_until: None,
            first_refusal: None,
            allowance_until: None,
            looks_again: false,
            pause: SignedDuration::ZERO,
            is_locked: false,
            lease,
            config,
        }
    }

    /// What holds a merge back goes first, and the merge last.
    pub async fn run(&mut self) -> Result<Next> {
        self.leave_queue().await?;
        self.labels().await?;
        self.statuses().await?;
        self.edits().await?;
        self.assignees().await?;
        self.reviewers().await?;
        self.start_jobs().await?;
        self.backports().await?;
        self.notifier().await?;
        self.standing_comments().await?;
        self.replies().await?;
        self.delete_comments().await?;
        self.transfer().await?;
        self.merge().await?;
        self.reactions().await?;
        match self.first_refusal.take() {
            Some(refusal) => Err(refusal.into()),
            None if self.looks_again => Ok(Next::LookAgain(self.engine.clock.now() + self.pause)),
            None => Ok(self.paced_until.or(self.allowance_until).map_or(Next::Rest, Next::Paced)),
        }
    }

    /// For a write that GitHub would only refuse again: the reason, if it did.
    fn refusal_of(result: github::Result<()>) -> Result<Option<String>> {
        match result {
            Err(github::Error::Refused { message, .. }) => Ok(Some(message)),
            other => other.map(|()| None).map_err(Failure::from),
        }
    }

    /// A write that GitHub refuses stays queued and fails the job, but does not keep the others
    /// from being tried. Any other error ends the run.
    fn tolerate<T>(&mut self, result: github::Result<T>) -> Result<Option<T>> {
        match result {
            // Maintainers still give commands there, and all but our comments must follow.
            Err(github::Error::Refused { status: 403, message, .. })
                if message.contains("is locked") =>
            {
                self.is_locked = true;
                Ok(None)
            }
            Err(refusal @ github::Error::Refused { .. }) => {
                self.first_refusal.get_or_insert(refusal);
                Ok(None)
            }
            other => other.map(Some).map_err(Failure::from),
        }
    }

    fn finish(&mut self, is_done: impl Fn(&Action) -> bool) {
        let before = self.plan.outbox.len();
        self.plan.outbox.retain(|action| !is_done(action));
        self.changed_plan |= self.plan.outbox.len() != before;
    }

    /// Journals what only GitHub could tell.
    fn record(&mut self, text: String, outcome: Outcome) {
        self.plan.journal.entries.push(Entry {
            at: self.snapshot.read_at,
            source: Source::BODY,
            line: Position::AFTER_THE_TEXT,
            actor: None,
            url: self.snapshot.opening.url.clone(),
            text,
            outcome,
            withdrawn: false,
        });
        self.changed_plan = true;
    }

    /// Passes a refusal on to whoever asked.
    fn report(&mut self, asker: Option<&Addressee>, message: Message) {
        let whose = asker.map_or("the bot", |asker| asker.actor.login.as_str());
        self.record(format!("{whose}'s request"), Outcome::Refused(message.clone()));
        asker.inspect(|asker| self.tell(asker, message));
    }

    fn tell(&mut self, asker: &Addressee, message: Message) {
        Action::tell(&mut self.plan.outbox, asker, Remark { command: None, message });
        self.changed_plan = true;
    }

    /// Takes a token for a write that notifies people.
    async fn may_create_content(&mut self) -> Result<bool> {
        let Engine { store, settings, clock, .. } = self.engine;
        if let (Some(rate), None) = (settings.comment_rate(), self.paced_until) {
            self.paced_until = store
                .take_token(self.snapshot.repo.installation, None, rate, clock.now())
                .await?
                .err();
        }
        Ok(self.paced_until.is_none())
    }
}
