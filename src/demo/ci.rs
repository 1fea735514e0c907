//! The demo's CI: it runs each workflow on every new head, and every run ends.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{MutexGuard, PoisonError};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::script::Step;
use super::{Demo, workflow};
use crate::domain::RepoName;
use crate::sim::{Test, WorkflowState};

/// Long enough to see a job running.
pub const JOB_TIME: SignedDuration = SignedDuration::from_secs(5);
/// Of a batch, and of a job that is running when the demo opens: long enough to look around.
const SHOW_TIME: SignedDuration = SignedDuration::from_mins(3);

/// A repository, a pull request, its head and a workflow.
type Job = (RepoName, u64, String, String);

#[derive(Default)]
pub struct Ci {
    heads: HashSet<String>,
    pub batch_tests: Vec<Test>,
    /// When each job was first seen running. Absent until the demo opens.
    running: Option<BTreeMap<Job, Timestamp>>,
    opened_at: Timestamp,
    /// Where a visitor has made a move, and so waits for what follows.
    visited: BTreeSet<RepoName>,
}

impl Ci {
    /// How long a run takes that is there to be looked at.
    pub fn show_time(&self, repo: &RepoName) -> SignedDuration {
        if self.visited.contains(repo) { JOB_TIME } else { SHOW_TIME }
    }

    pub fn hurry(&mut self, repo: &RepoName) {
        self.visited.insert(repo.clone());
    }
}

impl Demo {
    pub(super) fn ci(&self) -> MutexGuard<'_, Ci> {
        self.ci.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// As Actions would, where no story has said how the jobs went. Returns those that it started.
    pub(super) fn start_on_new_head(&self, repo: &RepoName, number: u64) -> Vec<String> {
        let sim = &self.rig.sim;
        let is_new = sim.head_sha(repo, number).is_ok_and(|head| self.ci().heads.insert(head));
        let view = is_new.then(|| sim.view(repo, number).ok()).flatten();
        let Some(view) = view.filter(|view| view.checks.is_empty()) else { return Vec::new() };
        let is_trusted = view.labels.iter().all(|label| label != "needs-ok-to-test");
        let state = if is_trusted { WorkflowState::Queued } else { WorkflowState::ActionRequired };
        let is_started = self.play(repo, number, &Step::AllJobs(state)).is_ok() && is_trusted;
        if is_started { self.fleet.jobs_of(repo).to_vec() } else { Vec::new() }
    }

    /// Passes each job that has run for long enough, whoever started it. One that a visitor has
    /// failed meanwhile is no longer running, and stays failed.
    pub(super) fn run_jobs(&self) -> Result<()> {
        let (jobs, now) = (self.running_jobs()?, self.rig.clock.now());
        let mut ci = self.ci();
        if ci.running.is_none() {
            ci.opened_at = now;
        }
        let (known, mut running) = (ci.running.take().unwrap_or_default(), BTreeMap::new());
        let mut ended = Vec::new();
        for job in jobs {
            let since = known.get(&job).copied().unwrap_or(now);
            let time = if since == ci.opened_at { ci.show_time(&job.0) } else { JOB_TIME };
            match since + time <= now {
                true => ended.push(job),
                false => _ = running.insert(job, since),
            }
        }
        ci.running = Some(running);
        ended.into_iter().try_for_each(|(repo, number, _, name)| self.pass(&repo, number, &name))
    }

    /// Of every open pull request, the bot's own backports included.
    fn running_jobs(&self) -> Result<Vec<Job>> {
        let (sim, mut jobs) = (&self.rig.sim, Vec::new());
        for repo in self.fleet.projects.iter().map(|project| &project.repo.name) {
            for (number, view) in sim.views(repo)? {
                if view.base.is_none() || view.state != "open" {
                    continue;
                }
                self.start_on_new_head(repo, number);
                let head = sim.head_sha(repo, number)?;
                let queued = view.checks.into_iter().filter(|(_, state)| state == "queued");
                jobs.extend(queued.map(|(name, _)| (repo.clone(), number, head.clone(), name)));
            }
        }
        Ok(jobs)
    }

    pub(super) fn pass(&self, repo: &RepoName, number: u64, job: &str) -> Result<()> {
        self.rig.sim.perform(repo, number, &workflow(job, WorkflowState::Success))?;
        Ok(())
    }
}
