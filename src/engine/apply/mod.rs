//! Carries a plan out on GitHub, taking each action from the outbox once it is done.

mod comments;
mod labels;
mod people;

use jiff::Timestamp;

use super::{Engine, Failure, Result};
use crate::domain::{Action, Addressee, Entry, Message, Outcome, Plan, Remark, Snapshot, Source};
use crate::github::{self, Writer};

pub struct Applier<'a> {
    engine: &'a Engine,
    writer: Writer<'a>,
    snapshot: &'a Snapshot,
    plan: &'a mut Plan,
    /// The outbox or the journal needs saving again.
    pub changed_plan: bool,
    /// When pacing will allow what had to be left.
    paced_until: Option<Timestamp>,
    first_refusal: Option<github::Error>,
}

impl<'a> Applier<'a> {
    pub fn new(
        engine: &'a Engine,
        writer: Writer<'a>,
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
        }
    }

    /// Says when to come back, if pacing left something undone.
    pub async fn run(&mut self) -> Result<Option<Timestamp>> {
        self.labels().await?;
        self.assignees().await?;
        self.reviewers().await?;
        self.reruns().await?;
        self.notifier().await?;
        self.replies().await?;
        self.delete_duplicates().await?;
        self.first_refusal.take().map_or(Ok(self.paced_until), |refusal| Err(refusal.into()))
    }

    /// A write that GitHub refuses stays queued and fails the job, but does not keep the others
    /// from being tried. Any other error ends the run.
    fn tolerate<T>(&mut self, result: github::Result<T>) -> Result<Option<T>> {
        match result {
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

    /// Passes on a refusal that only GitHub could give.
    fn report(&mut self, asker: &Addressee, message: Message) {
        self.plan.journal.entries.push(Entry {
            at: self.snapshot.read_at,
            source: Source::BODY,
            line: u32::MAX,
            actor: None,
            url: asker.url.clone(),
            text: format!("{}'s request", asker.actor.login),
            outcome: Outcome::Refused(message.clone()),
            stance: None,
            rests_on: None,
            withdrawn: false,
        });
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

    async fn reruns(&mut self) -> Result<()> {
        for action in self.plan.outbox.clone() {
            let Action::Rerun { run, name, asker, .. } = action else { continue };
            match self.writer.rerun_failed_jobs(run).await {
                Err(github::Error::Refused { message, .. }) => {
                    self.report(
                        &asker,
                        Message::new("rerun_refused").with("name", name).with("reason", message),
                    );
                }
                other => other?,
            }
            self.finish(
                |action| matches!(action, Action::Rerun { run: queued, .. } if *queued == run),
            );
        }
        Ok(())
    }
}
