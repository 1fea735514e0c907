//! One thread, once: read, decide, commit, apply.

use jiff::{SignedDuration, Timestamp};

use super::apply::Applier;
use super::settings::KEEP_CLOSED_THREADS;
use super::{Engine, Result};
use crate::domain::{Facts, Journal, Note, Outcome, Plan, Question, ReceivedNote, ThreadKey};
use crate::github::{Fence, Installation, SnapshotRequest, Writer};
use crate::rules::{self, Input};
use crate::store::{Decided, Ending, KnownRepository, Lease, Priority};

/// A snapshot may predate its `Date` by the time the request took, and by GitHub's own lag.
const READ_MARGIN: SignedDuration = SignedDuration::from_secs(15);
const LOOK_AGAIN: SignedDuration = SignedDuration::from_secs(3);

impl Engine {
    pub(super) async fn reconcile(
        &self,
        known: &KnownRepository,
        key: ThreadKey,
        lease: &Lease,
        fence: &Fence,
    ) -> Result<Ending> {
        let now = self.clock.now();
        let github = self.app.installation(known.repo.installation);
        let config = self.config_for(&known.repo.name);
        let reads = rules::reads(&config);
        let app_slug = match self.known_app_slug() {
            Some(slug) => slug,
            None => self.learn_app_slug().await?,
        };
        let stored = self.store.thread(key).await?;
        let journal = stored.journal.unwrap_or_else(|| Journal {
            forgotten_before: Some(now - KEEP_CLOSED_THREADS),
            ..Journal::default()
        });

        let mut reread = journal.watched_nodes();
        reread.extend(written(&stored.notes).map(|comment| comment.node.clone()));
        // Whoever has just spoken is judged on their access of this moment.
        let speakers = written(&stored.notes).filter(|comment| comment.author.is_person());
        let speakers = speakers.map(|comment| Question::Collaborator(comment.author.login.clone()));
        let (mut facts, questions) = self.facts.prepare(known, key, speakers, now);
        let request = SnapshotRequest {
            repo: &known.repo,
            number: key.number,
            since: journal.read_from(),
            seen_reviews: journal.seen_reviews(),
            reread: reread.into_iter().collect(),
            checks: reads.checks,
            questions,
        };
        let Some((snapshot, answers)) = github.snapshot(&request).await? else {
            if stored.notes.iter().any(|note| note.is_fresh(now)) {
                return Ok(Ending::Again { at: now + LOOK_AGAIN, priority: lease.priority });
            }
            self.store.mark_gone(key).await?;
            return Ok(Ending::Done);
        };
        if snapshot.repo != known.repo {
            // Another name can mean another config, so start over.
            self.store.change(&[self.record(snapshot.repo, now)], now).await?;
            return Ok(Ending::Again { at: now, priority: lease.priority });
        }
        self.facts.remember(known, &answers, now);
        facts.learn(answers);

        let changes = match snapshot.open_pull().filter(|_| reads.changes) {
            Some(pull) => {
                Some(self.changes.load(&github, &known.repo, pull, &config.layout).await?)
            }
            None => None,
        };
        let decide = |facts: &Facts| {
            rules::decide(Input {
                snapshot: &snapshot,
                journal: &journal,
                notes: &stored.notes,
                outbox: &stored.outbox,
                changes: changes.as_ref(),
                facts,
                config: &config,
                app_slug: &app_slug,
                previous_bots: &self.settings.previous_bots,
                live_from: known
                    .taken_over_at
                    .max(journal.forgotten_before.unwrap_or(Timestamp::MIN)),
                now,
            })
        };
        let mut plan = self.decide_with_answers(&github, known, key, facts, decide).await?;

        let notes = stored.notes.iter().map(|received| received.note.key());
        let used_notes: Vec<_> =
            notes.filter(|key| !plan.unconfirmed_notes.contains(key)).collect();
        let checked_to = snapshot.read_at - READ_MARGIN;
        self.store
            .commit(lease, &Decided { key, plan: &plan, checked_to, used_notes: &used_notes })
            .await?;
        log_judgements(&plan, journal.entries.len());

        let writer =
            Writer { installation: &github, repo: &snapshot.repo.name, number: key.number, fence };
        let mut applier = Applier::new(self, writer, &snapshot, &mut plan);
        let applied = applier.run().await;
        if applier.changed_plan {
            self.store
                .commit(lease, &Decided { key, plan: &plan, checked_to, used_notes: &[] })
                .await?;
        }
        Ok(match applied? {
            _ if !plan.unconfirmed_notes.is_empty() => {
                Ending::Again { at: now + LOOK_AGAIN, priority: lease.priority }
            }
            Some(at) => Ending::Again { at, priority: lease.priority.max(Priority::Paced) },
            None => Ending::Done,
        })
    }

    /// Decides until a decision has asked nothing that it was not told.
    async fn decide_with_answers(
        &self,
        github: &Installation,
        known: &KnownRepository,
        key: ThreadKey,
        mut facts: Facts,
        decide: impl Fn(&Facts) -> Plan,
    ) -> Result<Plan> {
        loop {
            let plan = decide(&facts);
            if facts.unanswered().is_empty() {
                self.facts.expect(key, &facts);
                return Ok(plan);
            }
            let now = self.clock.now();
            let unanswered = facts.unanswered();
            let missing = self.facts.recall(known, unanswered, &mut facts, now);
            let answers = github.answer(&known.repo, missing).await?;
            self.facts.remember(known, &answers, now);
            facts.learn(answers);
        }
    }
}

fn written(notes: &[ReceivedNote]) -> impl Iterator<Item = &crate::domain::Comment> + Clone {
    notes.iter().filter_map(|received| match &received.note {
        Note::Written(comment) => Some(comment),
        _ => None,
    })
}

fn log_judgements(plan: &Plan, known_before: usize) {
    for entry in plan.journal.entries.iter().skip(known_before) {
        let (outcome, why) = match &entry.outcome {
            Outcome::Accepted(why) => ("accepted", why),
            Outcome::Ignored(why) => ("ignored", why),
            Outcome::Refused(message) => ("refused", &message.template),
        };
        let actor = entry.actor.as_ref().map(|actor| actor.login.as_str());
        tracing::info!(actor, what = entry.text, outcome, why, "judged");
    }
}
