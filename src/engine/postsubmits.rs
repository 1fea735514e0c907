//! Finds pushes by comparing a repository's refs with where they last stood, and queues their
//! postsubmits. A webhook only says when to look.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::runners::JobStart;
use super::sweep::OVERLAP;
use super::{Engine, Failure, Result};
use crate::config::{Occasion, Postsubmit, RepoConfig, RepoJobs, Tested};
use crate::domain::{
    Broken, ChangedFile, KnownRefs, MAX_LAG, Order, Progress, Purpose, Push, RepoId, Sha,
    TrackedRun, digest,
};
use crate::github::{self, Home, Installation};
use crate::store::{Change, Ending, Job, KnownRepository, Lease, Priority};

const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";
/// Batches are built and tested below it.
const OWN_BRANCHES: &str = "bowsprit/";
/// The status of a commit whose own postsubmits cannot be read.
const UNREADABLE: &str = "bowsprit/postsubmits";
/// A read that follows a push's webhook may not show the push yet.
const SECOND_LOOK: SignedDuration = SignedDuration::from_secs(15);
/// In case GitHub's time of the last push misses one.
const LONGEST_TRUST: SignedDuration = SignedDuration::from_hours(1);

/// For a push to this branch, or without one, to some tag.
pub fn after_webhook(repo: RepoId, branch: Option<&str>, config: &RepoConfig) -> Option<Change> {
    let matters =
        branch.is_none_or(|it| !it.starts_with(OWN_BRANCHES) && may_have_jobs(config, it));
    (config.follows_pushes && matters).then_some(Change::Wake(Job::Pushes(repo), Priority::Live))
}

fn may_have_jobs(config: &RepoConfig, name: &str) -> bool {
    config.has_unread_jobs() || config.postsubmits.iter().any(|job| job.runs_on(name))
}

/// One look at a repository's refs.
struct Look<'a> {
    engine: &'a Engine,
    known: &'a KnownRepository,
    github: &'a Installation,
    config: &'a RepoConfig,
    lease: &'a Lease,
    now: Timestamp,
    listed: &'a BTreeMap<String, Sha>,
    refs: KnownRefs,
    home: Option<Home>,
}

impl Engine {
    /// What a sweep has to do about pushes.
    pub(super) async fn after_sweep_of_pushes(
        &self,
        repo: RepoId,
        config: &RepoConfig,
        pushed_at: Option<Timestamp>,
    ) -> Result<Option<Change>> {
        let looked_at = self.store.refs_looked_at(repo).await?;
        if !config.follows_pushes {
            // Postsubmits that are added later must not run for everything since.
            return Ok(looked_at.map(|_| Change::ForgetRefs(repo)));
        }
        let is_current = looked_at.is_some_and(|at| {
            pushed_at < Some(at - OVERLAP) && self.clock.now() < at + LONGEST_TRUST
        });
        Ok((!is_current).then_some(Change::Wake(Job::Pushes(repo), Priority::Routine)))
    }

    pub(super) async fn find_pushes(
        &self,
        known: &KnownRepository,
        lease: &Lease,
    ) -> Result<Ending> {
        let (repo, config) = (&known.repo, self.config_for(&known.repo.name));
        if !config.follows_pushes {
            return Ok(Ending::Done);
        }
        let (github, now) = (self.app.installation(repo.installation), self.clock.now());
        let mut listed = github.refs(repo).await?;
        listed.retain(|name, _| !name.starts_with(&format!("{BRANCHES}{OWN_BRANCHES}")));
        let since = known.taken_over_at;
        let stored = self.store.known_refs(repo.id).await?.filter(|refs| refs.since == since);
        let mut refs = stored.unwrap_or_else(|| KnownRefs {
            since,
            tips: listed.clone(),
            ..Default::default()
        });
        refs.moved_at.retain(|_, at| now < *at + MAX_LAG);
        let mut moved: BTreeSet<_> = listed.keys().chain(refs.tips.keys()).cloned().collect();
        moved.retain(|name| listed.get(name) != refs.tips.get(name));

        let (github, config, listed) = (&*github, &*config, &listed);
        let mut look =
            Look { engine: self, known, github, config, lease, now, listed, refs, home: None };
        let mut first_failure = None;
        for name in &moved {
            match look.follow(name).await {
                Ok(()) => {}
                Err(limit @ Failure::GitHub(github::Error::Limited { .. })) => return Err(limit),
                // The other refs do not wait for this one.
                Err(failure @ Failure::GitHub(_)) => {
                    first_failure = first_failure.or(Some(failure))
                }
                Err(failure) => return Err(failure),
            }
        }
        self.store.save_refs(lease, (repo.id, &look.refs), &[], now).await?;
        let looks_again = lease.priority == Priority::Live || look.refs.tips != *listed;
        first_failure.map_or(Ok(()), Err)?;
        Ok(match looks_again {
            true => Ending::Again { at: now + SECOND_LOOK, priority: Priority::Routine },
            false => Ending::Done,
        })
    }
}

impl Look<'_> {
    async fn follow(&mut self, reference: &str) -> Result<()> {
        let (repo, branch) = (&self.known.repo, reference.strip_prefix(BRANCHES));
        let name = branch.or(reference.strip_prefix(TAGS)).unwrap_or(reference);
        let before = self.refs.tips.get(reference).cloned();
        let whole = self.listed.get(reference).cloned().map(|after| Push { before, after });
        let starts_jobs = !self.config.shadow && may_have_jobs(self.config, name);
        let steps = match &whole {
            Some(whole) if starts_jobs && branch.is_some() && whole.before.is_some() => {
                whole.steps_in(&self.github.pushes(repo, reference).await?)
            }
            _ => None,
        };
        // So soon after a move, this may be a read that has gone back in time.
        if steps.is_none() && self.refs.moved_at.contains_key(reference) {
            return Ok(());
        }
        if whole.is_none() {
            self.refs.tips.remove(reference);
        }
        for push in steps.unwrap_or_else(|| Vec::from_iter(whole)) {
            let runs = match starts_jobs {
                true => self.runs_for(name, &push, branch.is_some()).await?,
                false => Vec::new(),
            };
            self.refs.pushes += 1;
            self.refs.tips.insert(reference.to_owned(), push.after);
            self.refs.moved_at.insert(reference.to_owned(), self.now);
            if !runs.is_empty() {
                let refs = (repo.id, &self.refs);
                self.engine.store.save_refs(self.lease, refs, &runs, self.now).await?;
            }
        }
        self.refs.moved_at.insert(reference.to_owned(), self.now);
        Ok(())
    }

    async fn runs_for(
        &mut self,
        name: &str,
        push: &Push,
        is_branch: bool,
    ) -> Result<Vec<TrackedRun>> {
        let repo = &self.known.repo;
        let commit = match is_branch {
            true => Some(push.after.clone()),
            false => self.github.tagged_commit(repo, &push.after).await?,
        };
        let Some(commit) = &commit else { return Ok(Vec::new()) };
        let config = self.engine.with_jobs_at(repo, self.config, commit).await?;
        let id = format!("{}-push-{}-{}", repo.id, commit.short(), self.refs.pushes);
        let mut runs = Vec::new();
        if let RepoJobs::Broken(broken) = &config.repo_jobs {
            runs.push(unreadable(&id, commit, broken, self.now));
        }
        let mut jobs: Vec<&Postsubmit> = config.postsubmits.iter().collect();
        jobs.retain(|job| job.runs_on(name) && !job.is_manual() && !job.is_left_to_prow());
        if jobs.is_empty() {
            return Ok(runs);
        }
        let home = match self.home.take() {
            Some(home) => home,
            None => self.github.home(repo).await?,
        };
        if !jobs.iter().all(|job| job.always_runs())
            && let Some(files) = self.changed_files(push, is_branch, &home).await?
        {
            jobs.retain(|job| job.is_automatic(ChangedFile::paths(&files)));
        }
        let occasion = Occasion::Postsubmit { before: push.before.as_ref() };
        let (repo, repo_url) = (&repo.name, home.html_url.as_str());
        runs.extend(jobs.iter().map(|job| {
            let start = JobStart {
                id: &format!("{id}-{}", job.name),
                era: self.refs.since.to_string(),
                job,
                purpose: Purpose::Push,
                tested: Tested { repo, repo_url, base_ref: name, base: commit, occasion },
                head: commit,
                default_branch: Some(&home.default_branch),
            };
            start.tracked(self.now)
        }));
        self.home = Some(home);
        Ok(runs)
    }

    /// Nothing if they cannot be known, as when a force push has left no common history.
    async fn changed_files(
        &self,
        push: &Push,
        is_branch: bool,
        home: &Home,
    ) -> Result<Option<Vec<ChangedFile>>> {
        if !is_branch {
            return Ok(Some(Vec::new()));
        }
        // A new branch brings what the default branch lacks.
        let default = self.listed.get(&format!("{BRANCHES}{}", home.default_branch));
        let Some(old) = push.before.as_ref().or(default) else { return Ok(None) };
        let changes = &self.engine.changes;
        match changes.changed_files(self.github, &self.known.repo, [old, &push.after]).await {
            Err(Failure::GitHub(error)) if error.is_refusal(&[404, 422]) => Ok(None),
            other => Ok(Some(other?.1.to_vec())),
        }
    }
}

fn unreadable(push: &str, commit: &Sha, broken: &Broken, now: Timestamp) -> TrackedRun {
    TrackedRun {
        id: digest([push]),
        job: UNREADABLE.to_owned(),
        context: Some(UNREADABLE.to_owned()),
        commit: commit.clone(),
        base: commit.clone(),
        purpose: Purpose::Push,
        progress: Progress::Unsent(Order::Impossible(broken.to_string())),
        deadline: now,
        is_called_off: false,
        shown: None,
    }
}
