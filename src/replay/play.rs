//! Runs a fixture's steps, and records what each left behind.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::expect::Seen;
use super::fixture::Fixture;
use super::stage::{Setup, Stage};
use super::step::{Event, Mishap, Step};
use crate::config::Config;
use crate::domain::{Entry, Number, RepoName, ThreadKey};
use crate::engine::Settings;
use crate::render::Templates;
use crate::sim::{AppKey, EffectKind, Requests, SimError, ThreadView, Webhook};

const STEP: SignedDuration = SignedDuration::from_mins(1);
pub const FIRST_THREAD: u64 = 1;

/// What is serialised is read from the simulated GitHub, never from the bot's own state.
#[derive(Serialize)]
pub struct Played {
    /// The thread that `view` and `jobs` describe.
    #[serde(skip_serializing_if = "is_first")]
    pub thread: u64,
    #[serde(flatten)]
    pub view: ThreadView,
    pub jobs: Vec<String>,
    pub requests: Requests,
    #[serde(skip)]
    pub at: Timestamp,
    #[serde(skip)]
    pub judged: Vec<Placed<Entry>>,
    #[serde(skip)]
    pub effects: Vec<Placed<EffectKind>>,
    /// Why the bot could not finish, if it could not.
    #[serde(skip)]
    pub errors: Vec<String>,
    #[serde(skip)]
    pub unmet: Vec<String>,
    /// Why the step was skipped, if it was.
    #[serde(skip)]
    pub impossible: Option<String>,
    /// For the last step, every thread that a step was about.
    #[serde(skip)]
    pub ending: BTreeMap<u64, ThreadView>,
}

fn is_first(thread: &u64) -> bool {
    *thread == FIRST_THREAD
}

/// Something that the bot did during a step.
#[derive(Debug)]
pub struct Placed<T> {
    pub what: T,
    /// The thread, if an earlier step was about it and this one is not.
    pub elsewhere: Option<u64>,
}

pub async fn play(
    fixture: &Fixture,
    key: AppKey,
    templates: Arc<Templates>,
) -> Result<Vec<Played>> {
    let setup = Setup { config: fixture.config(), templates, settings: Settings::default() };
    run(fixture, key, setup, false).await
}

/// Skips a step that cannot happen under this config, such as a push after an earlier merge.
pub async fn play_under(
    fixture: &Fixture,
    config: Config,
    key: AppKey,
    templates: Arc<Templates>,
) -> Result<Vec<Played>> {
    run(fixture, key, Setup { config, templates, settings: Settings::default() }, true).await
}

async fn run(fixture: &Fixture, key: AppKey, setup: Setup, may_skip: bool) -> Result<Vec<Played>> {
    let stage = Stage::new(key, setup.clone()).await?;
    let (sim, repo) = (stage.sim.clone(), &fixture.repo.name);
    sim.create_repo(&fixture.repo)
        .and_then(|()| sim.install(repo))
        .map_err(|error| fixture.blame_repo(error))?;
    stage.pass(STEP).await?;
    sim.take_requests();

    let mut run = Run::new(stage, setup, repo);
    let mut played = Vec::new();
    for step in &fixture.steps {
        let outcome = run.play(step).await?;
        if let Some(why) = outcome.impossible.as_ref().filter(|_| !may_skip || played.is_empty()) {
            return Err(fixture.blame(step, why).into());
        }
        played.push(outcome);
    }
    if let Some(last) = played.last_mut() {
        last.ending = sim.views(repo)?;
        last.ending.retain(|number, _| run.entries_seen.contains_key(number));
    }
    run.close().await?;
    Ok(played)
}

/// Steps being played in one repository.
pub struct Run<'a> {
    repo: &'a RepoName,
    stage: Stage,
    setup: Setup,
    steps_played: usize,
    /// Webhooks held back, by the index of the step that sends them.
    delayed: BTreeMap<usize, Vec<Webhook>>,
    /// For each thread that a step was about, how much of its journal has been reported.
    entries_seen: BTreeMap<u64, usize>,
    effects_seen: usize,
}

impl<'a> Run<'a> {
    pub fn new(stage: Stage, setup: Setup, repo: &'a RepoName) -> Self {
        let (delayed, entries_seen) = Default::default();
        let effects_seen = stage.sim.effects().len();
        Self { repo, stage, setup, steps_played: 0, delayed, entries_seen, effects_seen }
    }

    pub async fn close(self) -> Result<()> {
        self.stage.close().await
    }

    pub async fn play(&mut self, step: &Step) -> Result<Played> {
        let (sim, repo) = (self.stage.sim.clone(), self.repo);
        let at = self.stage.clock.now();
        let usual = if step.opens() { sim.next_number(repo)? } else { FIRST_THREAD };
        let thread = step.thread.unwrap_or(usual);
        let earlier = sim.view(repo, thread).map(|view| view.comments).unwrap_or_default();
        // These were started while the steps were about other threads.
        sim.take_jobs(repo, thread);

        let (mut refusal, mut time_left) = (None::<SimError>, STEP);
        match &step.event {
            Event::OnGitHub(action) => refusal = sim.perform(repo, thread, action).err(),
            Event::Sweep => self.stage.engine.request_sweep().await?,
            Event::Wait(time) => {
                // Webhooks that are late by this step arrive in its last minute.
                time_left = STEP.min(*time);
                self.stage.pass(*time - time_left).await?;
            }
            Event::LoseDatabase => {
                self.stage.start_afresh(self.setup.clone()).await?;
                self.entries_seen.values_mut().for_each(|seen| *seen = 0);
            }
        }
        self.send_webhooks(step.webhooks).await?;
        self.stage.pass(time_left).await?;
        self.steps_played += 1;

        let view = sim.view(repo, thread).unwrap_or_else(|error| {
            refusal.get_or_insert(error);
            ThreadView::default()
        });
        let jobs = sim.take_jobs(repo, thread);
        let seen = Seen { sim: &sim, repo, view: &view, jobs: &jobs, earlier: &earlier };
        let unmet = step.expect.as_ref().map(|expect| expect.unmet(&seen)).transpose()?;
        self.entries_seen.entry(thread).or_default();
        let queue = self.stage.engine.store.queue().await?;
        Ok(Played {
            thread,
            view,
            jobs,
            requests: sim.take_requests(),
            at,
            judged: self.new_entries(thread).await?,
            effects: self.new_effects(thread),
            errors: queue.into_iter().filter_map(|work| work.last_error).collect(),
            unmet: unmet.unwrap_or_default(),
            impossible: refusal.map(|error| error.to_string()),
            ending: BTreeMap::new(),
        })
    }

    /// This step's own, and then those of earlier steps that are due, oldest first.
    async fn send_webhooks(&mut self, mishap: Option<Mishap>) -> Result<()> {
        let (index, hooks) = (self.steps_played, self.stage.sim.take_webhooks());
        let mut delay = |steps, hooks| {
            self.delayed.entry(index.saturating_add(steps)).or_default().extend(hooks);
        };
        match mishap {
            None => self.stage.deliver(&hooks).await?,
            Some(Mishap::Lost) => {}
            Some(Mishap::Late) => delay(1, hooks),
            Some(Mishap::After(steps)) => delay(steps, hooks),
            Some(Mishap::Twice) => self.stage.deliver(&[hooks.as_slice(), &hooks].concat()).await?,
        }
        self.stage.deliver(&self.delayed.remove(&index).unwrap_or_default()).await
    }

    async fn new_entries(&mut self, thread: u64) -> Result<Vec<Placed<Entry>>> {
        let mut found = Vec::new();
        for (&number, seen) in &mut self.entries_seen {
            let elsewhere = (number != thread).then_some(number);
            for what in journal(&self.stage, self.repo, number).await?.into_iter().skip(*seen) {
                found.push(Placed { what, elsewhere });
                *seen += 1;
            }
        }
        Ok(found)
    }

    fn new_effects(&mut self, thread: u64) -> Vec<Placed<EffectKind>> {
        let effects = self.stage.sim.effects().split_off(self.effects_seen);
        self.effects_seen += effects.len();
        let is_other = |number: &u64| *number != thread && self.entries_seen.contains_key(number);
        let placed = effects.into_iter().map(|effect| Placed {
            what: effect.kind,
            elsewhere: Some(effect.number).filter(is_other),
        });
        placed.collect()
    }
}

async fn journal(stage: &Stage, repo: &RepoName, number: u64) -> Result<Vec<Entry>> {
    let store = &stage.engine.store;
    let known = store.repositories().await?;
    let Some(known) = known.iter().find(|known| known.repo.name == *repo) else {
        return Ok(Vec::new());
    };
    let key = ThreadKey { repo: known.repo.id, number: Number(number.cast_signed()) };
    Ok(store.thread(key).await?.journal.unwrap_or_default().entries)
}

pub fn json_lines(steps: &[Played]) -> serde_json::Result<String> {
    steps.iter().map(|step| Ok(serde_json::to_string(step)? + "\n")).collect()
}
