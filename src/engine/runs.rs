//! Carries a repository's tracked runs through: starts them, reports what ProwJobs come to, and
//! aborts those that nobody needs. Every step is safe to repeat.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;

use super::{Engine, Failure, Result};
use crate::cluster::{self, JobStatus, State};
use crate::config::RepoConfig;
use crate::domain::{
    Number, Order, Progress, Purpose, Sha, Status, StatusOrder, StatusState, ThreadKey, TrackedRun,
    digest,
};
use crate::github::{self, Fence, Writer};
use crate::rules;
use crate::store::{Ending, KnownRepository, Lease, Priority, StoredThread};

const POLL: SignedDuration = SignedDuration::from_secs(15);
/// A result that comes after the job's timeout still counts, but not for ever.
const LATEST_RESULT: SignedDuration = SignedDuration::from_hours(24);

/// One look at all of them.
struct Round<'a> {
    engine: &'a Engine,
    known: &'a KnownRepository,
    config: &'a RepoConfig,
    writer: Writer<'a>,
    runs: &'a [TrackedRun],
    /// The commits whose results a pool awaits.
    batches: BTreeSet<Sha>,
    threads: BTreeMap<Number, StoredThread>,
    /// One call has shown that the rest would only wait.
    outage: Option<cluster::Error>,
    /// Their later starts wait, so that a runner gets a job's pushes in order.
    stuck_postsubmits: BTreeSet<String>,
}

enum Fate {
    GoesOn,
    Ended,
}

impl Engine {
    pub(super) async fn carry_runs(
        &self,
        known: &KnownRepository,
        lease: &Lease,
        fence: &Fence,
    ) -> Result<Ending> {
        let (repo, config) = (&known.repo, self.config_for(&known.repo.name));
        // Before the threads and pools, which have recorded whatever asked for these.
        let runs = self.store.runs(repo.id).await?;
        let pools = self.store.pools(repo.id).await?;
        let installation = &self.app.installation(repo.installation);
        let mut round = Round {
            engine: self,
            known,
            config: &config,
            writer: Writer { installation, repo: &repo.name, number: Number(0), fence },
            runs: &runs,
            batches: pools.iter().flat_map(|it| it.pool.watched_commits()).cloned().collect(),
            threads: BTreeMap::new(),
            outage: None,
            stuck_postsubmits: BTreeSet::new(),
        };
        let (mut first_failure, mut any_goes_on) = (None, false);
        for stored in &runs {
            let mut run = stored.clone();
            // They have become the other bot's again.
            let fate = if config.shadow { Ok(Fate::Ended) } else { round.attend(&mut run).await };
            if matches!(fate, Ok(Fate::Ended)) {
                self.store.save_run(lease, (repo.id, &run.id), None).await?;
            } else if run != *stored {
                self.store.save_run(lease, (repo.id, &run.id), Some(&run)).await?;
            }
            match fate {
                Ok(fate) => any_goes_on |= matches!(fate, Fate::GoesOn),
                Err(limit @ Failure::GitHub(github::Error::Limited { .. })) => return Err(limit),
                Err(failure) => first_failure = first_failure.or(Some(failure)),
            }
        }
        let poll = self.settings.sweep_interval.map_or(POLL, |interval| interval.min(POLL));
        let again = Ending::Again { at: self.clock.now() + poll, priority: Priority::Live };
        match first_failure {
            // One run's trouble must not slow down the results of the others.
            Some(failure) if any_goes_on => {
                tracing::warn!(%failure, "a job has to wait");
                Ok(again)
            }
            Some(failure) => Err(failure),
            None => Ok(if any_goes_on { again } else { Ending::Done }),
        }
    }
}

impl Round<'_> {
    async fn attend(&mut self, run: &mut TrackedRun) -> Result<Fate> {
        if !run.is_called_off {
            self.call_off_if_needless(run).await?;
        }
        let fate = match run.progress.clone() {
            _ if run.is_called_off => self.abort(run).await,
            Progress::Unsent(order) => self.start(run, &order).await,
            Progress::Running { namespace } => self.follow(run, &namespace).await,
        };
        if let Err(Failure::Cluster(outage @ cluster::Error::Unreachable(_))) = &fate {
            self.outage = Some(outage.clone());
        }
        fate
    }

    async fn call_off_if_needless(&mut self, run: &mut TrackedRun) -> Result<()> {
        let is_unsent = matches!(run.progress, Progress::Unsent(_));
        let is_overdue = !is_unsent && self.engine.clock.now() > run.deadline + LATEST_RESULT;
        let is_superseded = self.runs.iter().any(|later| later.supersedes(run));
        let why = match run.purpose {
            // The status is the later run's now, or one that nobody reads.
            _ if is_superseded => None,
            Purpose::Batch if !self.batches.contains(&run.commit) => None,
            _ if is_overdue => Some("Aborted, as no result came in time."),
            Purpose::Pull { number, sequence } => {
                let StoredThread { state, journal, .. } = self.thread(number).await?;
                let open = state.as_ref().filter(|state| state.status == Status::Open);
                let is_distrusted = journal.as_ref().is_some_and(|it| sequence <= it.ci.called_off);
                Some(match open.and_then(|state| state.pull.as_ref()) {
                    None => "Aborted, as the pull request was closed.",
                    Some(pull) if pull.head != run.commit => "Aborted, as there is a newer commit.",
                    _ if is_unsent && is_distrusted => {
                        "Not started, as it is no longer ok to test."
                    }
                    _ => return Ok(()),
                })
            }
            Purpose::Batch | Purpose::Push => return Ok(()),
        };
        if let Some(why) = why {
            // A result that has come since the last look is worth more than this.
            if !is_unsent && self.has_reported_a_result(run).await {
                run.is_called_off = true;
                return Ok(());
            }
            self.report_progress(run, StatusState::Error, why, None).await?;
        }
        run.is_called_off = true;
        Ok(())
    }

    async fn has_reported_a_result(&mut self, run: &mut TrackedRun) -> bool {
        let namespace = run.namespace().unwrap_or_default().to_owned();
        matches!(self.follow(run, &namespace).await, Ok(Fate::Ended))
    }

    async fn abort(&self, run: &TrackedRun) -> Result<Fate> {
        let Some(namespace) = run.namespace() else { return Ok(Fate::Ended) };
        self.outage.clone().map_or(Ok(()), Err)?;
        match self.engine.cluster.abort(namespace, &run.id).await {
            Err(error @ cluster::Error::Refused(_)) => {
                tracing::warn!(prowjob = run.id, %error, "cannot abort this ProwJob, so it runs on");
            }
            other => other?,
        }
        Ok(Fate::Ended)
    }

    async fn start(&mut self, run: &mut TrackedRun, order: &Order) -> Result<Fate> {
        let namespace = run.namespace().map(String::from);
        let is_postsubmit = run.purpose == Purpose::Push;
        let runner = match order {
            Order::Post { payload, .. } => payload["base_ref"].as_str().and_then(|pushed| {
                let mut jobs = self.config.postsubmits.iter();
                Some(&jobs.find(|job| job.name == run.job && job.runs_on(pushed))?.runner)
            }),
            _ => None,
        };
        let sent = match self.outage.clone().filter(|_| namespace.is_some()) {
            Some(outage) => Err(outage.into()),
            None if is_postsubmit && self.stuck_postsubmits.contains(&run.job) => {
                return Ok(Fate::GoesOn);
            }
            None => self.engine.send(self.writer, order, runner).await,
        };
        let failure = match (sent, namespace) {
            (Ok(None), Some(namespace)) => {
                tracing::info!(job = run.job, prowjob = run.id, "created a ProwJob");
                run.progress = Progress::Running { namespace };
                if is_postsubmit || run.shown.is_some() {
                    self.report_progress(run, StatusState::Pending, "Started.", None).await?;
                }
                return Ok(Fate::GoesOn);
            }
            (Ok(None), None) => return Ok(Fate::Ended),
            (Ok(Some(reason)), _) => {
                tracing::warn!(job = run.job, commit = %run.commit, reason, "cannot start this job");
                let text = format!("Could not be started: {reason}");
                self.report(run, StatusState::Error, &text, None).await?;
                return Ok(Fate::Ended);
            }
            (Err(failure), _) => failure,
        };
        self.stuck_postsubmits.extend(is_postsubmit.then(|| run.job.clone()));
        if let Failure::Cluster(cause) = &failure {
            // Nobody can ask for a postsubmit again, so that waits for as long as it takes.
            if !is_postsubmit && self.engine.clock.now() >= run.deadline {
                let text = format!("Could not be started: {cause}");
                self.report(run, StatusState::Error, &text, None).await?;
                run.is_called_off = true;
            } else {
                let text = format!("Waiting to start, as {cause}");
                self.report_progress(run, StatusState::Pending, &text, None).await?;
            }
        }
        Err(failure)
    }

    async fn follow(&mut self, run: &mut TrackedRun, namespace: &str) -> Result<Fate> {
        self.outage.clone().map_or(Ok(()), Err)?;
        let found = self.engine.cluster.status(namespace, &run.id).await?;
        let JobStatus { state, description, url } = found.unwrap_or_else(|| JobStatus {
            state: State::Error,
            description: "its ProwJob was deleted before its result was read.".to_owned(),
            url: None,
        });
        // GitHub refuses a status with any other link.
        let is_link =
            |url: &&str| url::Url::parse(url).is_ok_and(|it| it.scheme().starts_with("http"));
        let url = url.as_deref().filter(is_link);
        let (state, text) = match state {
            State::Triggered | State::Pending => {
                if url.is_some() {
                    self.report_progress(run, StatusState::Pending, "Running.", url).await?;
                }
                return Ok(Fate::GoesOn);
            }
            State::Success => (StatusState::Success, "Passed.".to_owned()),
            State::Failure => (StatusState::Failure, "Failed.".to_owned()),
            State::Error => (StatusState::Error, format!("Prow could not run it: {description}")),
            State::Aborted => (StatusState::Error, format!("Aborted in Prow. {description}")),
        };
        self.report(run, state, text.trim_end(), url).await?;
        Ok(Fate::Ended)
    }

    /// What is no result must not replace an override, or the error of a timeout.
    async fn report_progress(
        &mut self,
        run: &mut TrackedRun,
        state: StatusState,
        text: &str,
        url: Option<&str>,
    ) -> Result<()> {
        let is_wanted = match (run.purpose, &run.context) {
            (Purpose::Pull { number, .. }, Some(context)) => {
                let state = self.thread(number).await?.state.as_ref();
                let pull = state.and_then(|it| it.pull.as_ref()).filter(|it| it.head == run.commit);
                let shown = pull.and_then(|pull| pull.checks.as_ref()?.status(context));
                shown.is_none_or(|status| status.state == StatusState::Pending)
            }
            (purpose, _) => purpose == Purpose::Push,
        };
        if is_wanted { self.report(run, state, text, url).await } else { Ok(()) }
    }

    async fn report(
        &self,
        run: &mut TrackedRun,
        state: StatusState,
        text: &str,
        url: Option<&str>,
    ) -> Result<()> {
        let Some(context) = &run.context else { return Ok(()) };
        // Only where all of it fits. A cause needs the room, and is no pass whose base could matter.
        let with_base = rules::with_base(text, &run.base);
        let fits = with_base.chars().count() <= StatusOrder::MAX_DESCRIPTION_CHARS;
        let text = if fits { &with_base } else { text };
        let shown = Some(digest([state.as_str(), text, url.unwrap_or_default()]));
        if run.shown != shown {
            let status = StatusOrder::new(&run.commit, context, state, text).linking(url);
            match self.writer.set_status(&status).await {
                // The commit is gone, or has all the statuses that it may have.
                Err(error) if error.is_refusal(&[404, 422]) => {
                    tracing::warn!(job = run.job, %error, "cannot report on this job");
                }
                other => other?,
            }
            run.shown = shown;
        }
        Ok(())
    }

    async fn thread(&mut self, number: Number) -> Result<&StoredThread> {
        let key = ThreadKey { repo: self.known.repo.id, number };
        Ok(match self.threads.entry(number) {
            Entry::Occupied(read) => read.into_mut(),
            Entry::Vacant(unread) => unread.insert(self.engine.store.thread(key).await?),
        })
    }
}
