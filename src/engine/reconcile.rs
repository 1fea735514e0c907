//! One thread, once: read, decide, commit, apply.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::apply::{Applier, Next};
use super::lag::{self, Lag};
use super::pool::members;
use super::settings::KEEP_CLOSED_THREADS;
use super::{Engine, Failure, Result, facts, parking};
use crate::config::RepoConfig;
use crate::domain::{
    Comment, Evidence, Facts, Journal, Outcome, Plan, PoolStanding, PoolWord, PullState, Question,
    ReceivedEvidence, Snapshot, Status, ThreadKey, ThreadRef, ThreadState,
};
use crate::github::{self, Fence, Installation, SnapshotRequest, Writer};
use crate::rules::{self, Input, Reads, Sibling};
use crate::store::{Change, Decided, Ending, Job, KnownRepository, Lease, Priority, StoredThread};

/// A snapshot may predate its `Date` by the time the request took, and by GitHub's own lag.
const READ_MARGIN: SignedDuration = SignedDuration::from_secs(15);
const LOOK_AGAIN: SignedDuration = SignedDuration::from_secs(3);
/// How often a pull request may fail and keep its place. Leaving a batch can stop a landing, and
/// lookups fail for a while after each merge, so a member gets about two minutes.
const FAILURES_IN_POOL: u32 = 1;
const FAILURES_IN_BATCH: u32 = 7;

/// One run on one thread.
struct Run<'a> {
    engine: &'a Engine,
    known: &'a KnownRepository,
    key: ThreadKey,
    lease: &'a Lease,
    github: &'a Installation,
    config: &'a RepoConfig,
    /// Read before the snapshot, so that a turn in the pool covers all that the snapshot shows.
    stored: &'a StoredThread,
    /// Likewise, with the base branch whose pool it is from.
    pool_word: Option<(String, PoolWord)>,
    journal: &'a Journal,
    now: Timestamp,
}

impl Engine {
    pub(super) async fn reconcile(
        &self,
        known: &KnownRepository,
        key: ThreadKey,
        lease: &Lease,
        fence: &Fence,
    ) -> Result<Ending> {
        let (now, config) = (self.clock.now(), self.config_for(&known.repo.name));
        if !rules::is_served(&config) {
            return Ok(Ending::Done);
        }
        if config.repo_file_allowed && known.own_config.is_none() {
            // Nothing is decided under rules that may not be the repository's.
            self.store.change(&[Change::Wake(Job::Sweep(key.repo), Priority::Live)], now).await?;
            return Ok(Ending::Again { at: now + LOOK_AGAIN, priority: lease.priority });
        }
        let mut stored = self.store.thread(key).await?;
        let journal = stored.journal.take().unwrap_or_else(|| Journal {
            forgotten_before: Some(now - KEEP_CLOSED_THREADS),
            ..Journal::default()
        });
        let github = self.app.installation(known.repo.installation);
        let run = Run {
            engine: self,
            known,
            key,
            lease,
            github: &github,
            config: &config,
            stored: &stored,
            pool_word: self.pool_word(key, stored.state.as_ref(), &config).await?,
            journal: &journal,
            now,
        };
        let mut merge_is_unclear = journal.merge.may_be_under_way();
        let result = run.carry_out(fence, &mut merge_is_unclear).await;

        let verdict = pull_of(stored.state.as_ref()).and_then(|pull| pull.verdict.as_ref());
        let was_in_pool = verdict.is_some_and(|it| it.place.is_some());
        let is_member = verdict.is_some_and(|it| it.entry.is_some());
        let forgiven = if is_member { FAILURES_IN_BATCH } else { FAILURES_IN_POOL };
        match &result {
            // The whole installation waits, so nobody else could use the turn.
            Err(Failure::GitHub(github::Error::Limited { .. })) | Ok((_, true)) => {}
            Err(_) if lease.attempts < forgiven => {}
            // A merge with an unknown outcome is looked at before the next one goes.
            Err(_) if merge_is_unclear && !parking::would_park(lease) => {}
            Err(_) if was_in_pool || stored.turn_on.is_some() => {
                self.store.end_turn(lease, key, true).await?
            }
            Ok(_) if stored.turn_on.is_some() => self.store.end_turn(lease, key, false).await?,
            _ => {}
        }
        result.map(|(ending, _)| ending)
    }
}

impl Run<'_> {
    /// Also whether the thread keeps its turn in the pool.
    async fn carry_out(
        &self,
        fence: &Fence,
        merge_is_unclear: &mut bool,
    ) -> Result<(Ending, bool)> {
        let Self { engine, key, lease, now, .. } = *self;
        let again = |at| Ending::Again { at, priority: lease.priority };
        let Some((snapshot, facts, failed_lookup)) = self.read().await? else {
            if self.stored.notes.iter().any(|it| it.is_fresh(now)) {
                return Ok((again(now + LOOK_AGAIN), false));
            }
            engine.store.mark_gone(key).await?;
            if self.journal.merge.blocks_as.is_some() {
                engine.store.change(&self.verdicts_changed(), now).await?;
            }
            return Ok((Ending::Done, false));
        };
        if snapshot.repo != self.known.repo {
            // Another name can mean another config, so start over.
            engine.store.change(&[engine.record(snapshot.repo, now)], now).await?;
            return Ok((again(now), true));
        }
        let has_turn = self.stored.turn_on.is_some();
        let lags_until = match engine.lag_of(&snapshot, has_turn, fence, now).await? {
            Some(Lag::TooOld(until)) => return Ok((again(until), true)),
            Some(Lag::BehindNews(until)) => Some(until),
            None => None,
        };
        let writer = Writer {
            installation: self.github,
            repo: &snapshot.repo.name,
            number: key.number,
            fence,
        };
        let (config, unread_jobs) = match engine.with_jobs_of(&snapshot, self.config).await {
            Ok(config) => (config, None),
            Err(failure) => (Cow::Borrowed(self.config), Some(failure)),
        };
        let (mut plan, unread) =
            self.decide(&snapshot, &config, facts, lags_until.is_none()).await?;
        if let Some(failure) = unread.or(unread_jobs).or(failed_lookup) {
            if !self.config.shadow {
                Applier::new(engine, writer, lease, self.config, &snapshot, &mut plan)
                    .hold()
                    .await?;
            }
            return Err(failure);
        }
        let unconfirmed = (!plan.unconfirmed_evidence.is_empty()).then(|| now + LOOK_AGAIN);
        let look_again = lags_until.or(unconfirmed);

        let evidence = self.stored.notes.iter().map(|received| received.evidence.key());
        let used_evidence: Vec<_> =
            evidence.filter(|key| !plan.unconfirmed_evidence.contains(key)).collect();
        let checked_to = snapshot.read_at - READ_MARGIN;
        let consequences = (&self.consequences(&snapshot, &plan)[..], now);
        engine
            .store
            .commit(
                lease,
                &Decided {
                    key,
                    plan: &plan,
                    checked_to,
                    used_evidence: &used_evidence,
                    consequences,
                },
            )
            .await?;
        log_judgements(&plan, self.journal.entries.len());
        if self.config.shadow {
            return Ok((look_again.map_or(Ending::Done, again), false));
        }

        let people = |state: &ThreadState| {
            (state.assignees.len(), state.pull.as_ref().map(|it| it.reviewers.len()))
        };
        // All of the dashboard's data that a write can change.
        let shown = (plan.journal.entries.len(), people(&plan.state));
        let mut applier = Applier::new(engine, writer, lease, &config, &snapshot, &mut plan);
        let applied = applier.run().await;
        let changed_plan = applier.changed_plan;
        *merge_is_unclear = plan.journal.merge.may_be_under_way();
        if changed_plan && shown == (plan.journal.entries.len(), people(&plan.state)) {
            engine.store.save_progress(lease, key, &plan).await?;
        } else if changed_plan {
            let consequences = (&[][..], now);
            engine
                .store
                .commit(
                    lease,
                    &Decided { key, plan: &plan, checked_to, used_evidence: &[], consequences },
                )
                .await?;
        }
        Ok(match (applied?, look_again) {
            // After a merge too: the turn ends only once the store knows that it has merged.
            (Next::LookAgain(at), _) => (again(at), true),
            (_, Some(at)) => (again(at), plan.keeps_turn || lags_until.is_some()),
            (Next::Paced(at), _) => (
                Ending::Again { at, priority: lease.priority.max(Priority::Paced) },
                plan.keeps_turn,
            ),
            (Next::Rest, _) => (Ending::Done, plan.keeps_turn),
        })
    }

    /// What is about to merge is judged on nothing that was cached.
    fn facts_since(&self) -> Timestamp {
        let standing = self.pool_word.as_ref().map(|(_, word)| &word.standing);
        let is_near =
            self.stored.turn_on.is_some() || matches!(standing, Some(PoolStanding::Passed(_)));
        if is_near { Timestamp::MAX } else { self.now - facts::LIFETIME }
    }

    /// If only the lookups that ride along fail, their failure comes with a snapshot, for its hold.
    async fn read(&self) -> Result<Option<(Snapshot, Facts, Option<Failure>)>> {
        let Self { engine, known, key, journal, .. } = *self;
        let mut reread = rules::watched_nodes(journal);
        reread.extend(written(&self.stored.notes).map(|comment| comment.node.clone()));
        // Whoever has just spoken is judged on their access of this moment.
        let speakers = written(&self.stored.notes).filter(|comment| comment.author.is_person());
        let speakers = speakers.map(|comment| Question::Collaborator(comment.author.login.clone()));
        let (mut facts, questions) = engine.facts.prepare(known, key, speakers, self.facts_since());
        let reads = rules::reads(self.config);
        let request = SnapshotRequest {
            repo: &known.repo,
            number: key.number,
            since: journal.read_from(),
            seen_reviews: journal.seen_reviews(),
            reread: reread.into_iter().collect(),
            checks: reads.has(Reads::CHECKS),
            merging: reads.has(Reads::MERGING),
            long_lived_branches: self
                .config
                .tide
                .as_ref()
                .map_or(&[], |it| &it.long_lived_branches),
            questions,
        };
        let (found, failed_lookup) = match self.github.snapshot(&request).await {
            Err(error @ (github::Error::Unclear { .. } | github::Error::TooHeavy { .. }))
                if !request.questions.is_empty() =>
            {
                let alone = SnapshotRequest { questions: Vec::new(), ..request };
                (self.github.snapshot(&alone).await?, Some(error.into()))
            }
            other => (other?, None),
        };
        let Some((mut snapshot, answers)) = found else { return Ok(None) };
        lag::doubt_conflict(&mut snapshot, pull_of(self.stored.state.as_ref()));
        engine.facts.remember(known, &answers, self.now);
        facts.learn(answers);
        Ok(Some((snapshot, facts, failed_lookup)))
    }

    /// Decides until a decision has asked nothing that it was not told. If something cannot be
    /// read, that failure comes with a plan that is good for nothing but its hold.
    async fn decide(
        &self,
        snapshot: &Snapshot,
        config: &RepoConfig,
        mut facts: Facts,
        is_current: bool,
    ) -> Result<(Plan, Option<Failure>)> {
        let Self { engine, known, key, github, stored, journal, .. } = *self;
        let app_slug = match engine.known_app_slug() {
            Some(slug) => slug,
            None => engine.learn_app_slug().await?,
        };
        let pull = snapshot.open_pull();
        let reads = rules::reads_of(snapshot, journal, config);
        let (changes, unread) = match pull.filter(|_| reads.has(Reads::FILES)) {
            Some(pull) => match engine.changes.load(github, &known.repo, pull, config, reads).await
            {
                Ok(changes) => (Some(changes), None),
                Err(failure) => (None, Some(failure)),
            },
            None => (None, None),
        };
        let siblings = match pull.filter(|_| config.tide.is_some()) {
            Some(pull) => engine.store.siblings(key, &pull.head).await?,
            None => Vec::new(),
        };
        let sibling = |state: ThreadState| {
            Some(Sibling { number: state.number, status: state.pull?.verdict?.status? })
        };
        let siblings: Vec<_> = siblings.into_iter().filter_map(sibling).collect();
        let has_turn = pull.is_some_and(|pull| stored.turn_on.as_ref() == Some(&pull.base_branch));
        let place = pull_of(stored.state.as_ref()).and_then(|pull| pull.verdict.as_ref()?.place);
        let floors = [journal.forgotten_before, snapshot.transferred_at];
        let live_from = floors.into_iter().flatten().fold(known.taken_over_at, Timestamp::max);
        let base = snapshot.pull.as_ref().map(|pull| &pull.base_branch);
        let word = self.pool_word.clone().filter(|(branch, _)| Some(branch) == base);
        let word = word.map(|(_, word)| word).unwrap_or_default();
        let mut spent = Duration::ZERO;
        loop {
            let started = Instant::now();
            let plan = rules::decide(Input {
                snapshot,
                is_current,
                journal,
                evidence: &stored.notes,
                outbox: &stored.outbox,
                changes: changes.as_ref(),
                facts: &facts,
                config,
                app_slug: &app_slug,
                previous_bots: &engine.settings.previous_bots,
                siblings: &siblings,
                turn_for: place.filter(|_| has_turn && is_current),
                pool: &word,
                public_url: engine.templates.public_url.as_deref(),
                live_from,
                now: self.now,
            });
            let unanswered = facts.unanswered();
            spent += started.elapsed();
            if unread.is_some() {
                return Ok((plan, unread));
            }
            if unanswered.is_empty() {
                engine.metrics.decision_seconds.observe(spent.as_secs_f64());
                engine.facts.expect(key, &facts);
                return Ok((plan, None));
            }
            let asked_at = engine.clock.now();
            let missing = engine.facts.recall(known, unanswered, &mut facts, self.facts_since());
            let answers = match github.answer_for(snapshot, missing).await {
                Ok(answers) => answers,
                Err(error) => return Ok((plan, Some(error.into()))),
            };
            engine.facts.remember(known, &answers, asked_at);
            facts.learn(answers);
        }
    }

    fn verdicts_changed(&self) -> [Change; 2] {
        [Change::ExpireFacts(self.known.repo.installation), Change::WakeRepository(self.key.repo)]
    }

    /// Committed with the decision, so that a crash cannot come between them.
    fn consequences(&self, snapshot: &Snapshot, plan: &Plan) -> Vec<Change> {
        let has_timer = plan.wake_at.is_some() || self.journal.has_timer;
        let mut changes =
            Vec::from_iter(has_timer.then_some(Change::SetTimer(self.key, plan.wake_at)));
        if plan.changes_verdicts {
            changes.extend(self.verdicts_changed());
        }
        let shared = |state| {
            pull_of(state)
                .and_then(|pull| Some((&pull.head, pull.verdict.as_ref()?.status.as_ref()?)))
        };
        let (before, after) = (shared(self.stored.state.as_ref()), shared(Some(&plan.state)));
        if before != after {
            changes.extend(
                before
                    .into_iter()
                    .chain(after)
                    .map(|(head, _)| Change::WakeSiblings(self.key, head.clone())),
            );
        }
        if plan.state.status == Status::Merged && !self.journal.was_merged {
            changes.push(Change::WakeDependents(ThreadRef {
                repo: plan.state.repo.clone(),
                number: self.key.number,
            }));
        }
        let states = [self.stored.state.as_ref(), Some(&plan.state)];
        changes.extend(wake_layers_above(snapshot, states));
        changes.extend(members::after_decision(self.key.repo, states, self.lease.attempts > 0));
        changes
    }
}

/// They follow whether this one is open, what it holds, and where it is bound for.
fn wake_layers_above(snapshot: &Snapshot, states: [Option<&ThreadState>; 2]) -> Option<Change> {
    let own = snapshot.pull.as_ref().filter(|pull| !pull.from_fork)?;
    let [before, after] = states.map(|state| {
        let pull = pull_of(state)?;
        Some((state?.status, &pull.head, pull.judging_base().0))
    });
    let may_carry_layers = !snapshot.is_default_branch(&own.head_branch);
    (before != after && may_carry_layers)
        .then(|| Change::WakeLayersOn(snapshot.key.repo, own.head_branch.clone()))
}

fn pull_of(state: Option<&ThreadState>) -> Option<&PullState> {
    state?.pull.as_ref()
}

fn written(evidence: &[ReceivedEvidence]) -> impl Iterator<Item = &Comment> + Clone {
    evidence.iter().filter_map(|received| match &received.evidence {
        Evidence::Written(comment) => Some(comment),
        _ => None,
    })
}

fn log_judgements(plan: &Plan, known_before: usize) {
    for entry in plan.journal.entries.iter().skip(known_before) {
        let (outcome, why) = match &entry.outcome {
            Outcome::Accepted(why) | Outcome::InVain(why) => ("accepted", why),
            Outcome::Ignored(why) => ("ignored", why),
            Outcome::Refused(message) => ("refused", &message.template),
        };
        let actor = entry.actor.as_ref().map(|actor| actor.login.as_str());
        tracing::info!(actor, what = entry.text, outcome, why, "judged");
    }
}
