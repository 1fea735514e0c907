//! The demo: an invented organisation on the simulated GitHub, served by the real engine.

mod batches;
mod ci;
mod comments;
mod history;
mod moves;
mod rig;
mod routes;
mod script;

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

pub use rig::Rig;

use self::ci::{Ci, JOB_TIME};
use self::moves::LastMove;
use self::script::{Fleet, Member, Step};
use crate::clock::Clock;
use crate::config::{Config, PluginsFile, ProwFile};
use crate::domain::RepoName;
use crate::engine::Engine;
use crate::render::Templates;
use crate::sim::{Action, Sim, Workflow, WorkflowState};

const TICK: Duration = Duration::from_millis(50);
/// CI looks at every pull request, so it does that less often.
const TICKS_PER_CI_ROUND: u32 = 10;
/// Between the steps of one beat, since GitHub's times have no fractions.
const STEP_TIME: SignedDuration = SignedDuration::from_secs(2);
/// A timer of the bot's that is due this soon fires before the next beat.
const SHORT_TIMER: SignedDuration = SignedDuration::from_secs(10);
/// A merge can have the next pull request tested again, and so on down the pool.
const MAX_JOB_ROUNDS: usize = 20;

pub struct Demo {
    rig: Rig,
    fleet: Fleet,
    /// Each story's repository and number, once it has opened.
    threads: Vec<Option<(RepoName, u64)>>,
    ci: Mutex<Ci>,
    last_move: Mutex<Option<LastMove>>,
}

impl Demo {
    /// Plays every story from its beginning up to now. `progress` gets the beats done, and all.
    pub async fn start(
        templates: Arc<Templates>,
        database_url: Option<&str>,
        progress: impl Fn(usize, usize),
    ) -> Result<Arc<Self>> {
        let config = Config {
            plugins: PluginsFile::parse("plugins.yaml", include_str!("data/plugins.yaml"))?,
            prow: ProwFile::parse("config.yaml", include_str!("data/config.yaml"))?,
        };
        let (fleet, mut stories) = (Fleet::load()?, script::stories()?);
        stories.extend(history::stories(&fleet));
        let beats = script::in_order(&stories);
        let now = Timestamp::now();
        let longest_ago = beats.first().map(|beat| beat.ago).unwrap_or_default();
        let clock = Clock::manual(now - longest_ago - SignedDuration::from_hours(1));
        let sim = Sim::start(clock.clone()).await?;
        let rig = Rig::start(sim, clock, database_url, config, templates).await?;
        for project in &fleet.projects {
            rig.sim.create_repo(&project.repo)?;
            rig.sim.install(&project.repo.name)?;
        }
        rig.settle().await?;

        let (threads, (ci, last_move)) = (vec![None; stories.len()], Default::default());
        let mut demo = Self { rig, fleet, threads, ci, last_move };
        for (index, beat) in beats.iter().enumerate() {
            let repo = &stories[beat.story].repo;
            demo.pass_time_until(now - beat.ago).await?;
            for step in beat.steps {
                demo.rig.clock.advance(STEP_TIME);
                let number = demo.threads[beat.story].as_ref().map_or(0, |(_, number)| *number);
                demo.threads[beat.story] = Some((repo.clone(), demo.play(repo, number, step)?));
            }
            demo.settle(|story| !stories[story].slow_jobs).await?;
            progress(index + 1, beats.len());
        }
        demo.pass_time_until(now).await?;
        demo.rig.clock.advance_to(Timestamp::now());
        demo.rig.settle().await?;
        Ok(Arc::new(demo))
    }

    pub fn engine(&self) -> Arc<Engine> {
        Arc::clone(&self.rig.engine)
    }

    /// Is time, GitHub's webhook sender and CI, while the engine's own workers run.
    pub async fn keep_going(&self) -> Infallible {
        let mut ticks = 0;
        loop {
            tokio::time::sleep(TICK).await;
            self.rig.clock.advance_to(Timestamp::now());
            let ran = if ticks == 0 { self.run_ci() } else { Ok(()) };
            ticks = (ticks + 1) % TICKS_PER_CI_ROUND;
            if let Err(error) = ran.and(self.rig.deliver().await) {
                tracing::warn!(%error, "the simulated GitHub could not tell the bot");
            }
        }
    }

    fn run_ci(&self) -> Result<()> {
        self.finish_batches()?;
        self.run_jobs()
    }

    /// As [`Self::keep_going`] and the workers would, without the wait.
    #[cfg(test)]
    pub async fn pass_seconds(&self, seconds: i64) -> Result<()> {
        for _ in 0..seconds / JOB_TIME.as_secs() {
            self.rig.settle().await?;
            self.run_ci()?;
            self.rig.clock.advance(JOB_TIME);
        }
        self.rig.settle().await
    }

    /// Returns the thread's number.
    fn play(&self, repo: &RepoName, mut number: u64, step: &Step) -> Result<u64> {
        for action in step.actions(self.fleet.jobs_of(repo)) {
            number = self.rig.sim.perform(repo, number, &action)?;
        }
        Ok(number)
    }

    /// Lets the bot finish. The jobs that it starts pass, in the stories that `passes` picks.
    async fn settle(&self, passes: impl Fn(usize) -> bool) -> Result<()> {
        for _ in 0..MAX_JOB_ROUNDS {
            self.rig.settle().await?;
            let (jobs, now) = (self.started_jobs(&passes), self.rig.clock.now());
            let timer = self.rig.engine.store.next_timer(now).await?;
            let timer = timer.filter(|at| *at < now + SHORT_TIMER);
            if jobs.is_empty() && timer.is_none() {
                break;
            }
            self.rig.clock.advance_to(timer.unwrap_or(now + JOB_TIME));
            jobs.into_iter().try_for_each(|(repo, number, name)| self.pass(repo, number, &name))?;
        }
        Ok(())
    }

    /// Those of other stories are taken too, and so are still running when the demo opens.
    fn started_jobs(&self, wanted: impl Fn(usize) -> bool) -> Vec<(&RepoName, u64, String)> {
        let mut jobs = Vec::new();
        for (story, thread) in self.threads.iter().enumerate() {
            let Some((repo, number)) = thread else { continue };
            let mut names = self.rig.sim.take_jobs(repo, *number);
            names.extend(self.start_on_new_head(repo, *number));
            jobs.extend(
                names.into_iter().filter(|_| wanted(story)).map(|name| (repo, *number, name)),
            );
        }
        jobs
    }

    fn member(&self, login: &str) -> Option<&Member> {
        self.fleet.cast.iter().find(|member| member.login.as_str() == login)
    }
}

fn workflow(name: &str, state: WorkflowState) -> Action {
    Action::Workflow(Workflow {
        name: name.to_owned(),
        state,
        failed_job: None,
        merge_group: false,
    })
}
