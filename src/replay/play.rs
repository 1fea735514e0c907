//! Runs a fixture's steps, and records what each left behind.

use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::fixture::{Fixture, Mishap};
use super::stage::{Setup, Stage};
use crate::config::Config;
use crate::domain::{Entry, Number, ThreadKey};
use crate::engine::Settings;
use crate::render::Templates;
use crate::sim::{AppKey, CommentView, EffectKind, Requests, ThreadView};

const STEP: SignedDuration = SignedDuration::from_mins(1);
const THREAD: u64 = 1;

/// What is serialised is read from the simulated GitHub, never from the bot's own state.
#[derive(Serialize)]
pub struct Played {
    #[serde(flatten)]
    pub view: ThreadView,
    pub jobs: Vec<String>,
    pub requests: Requests,
    #[serde(skip)]
    pub at: Timestamp,
    #[serde(skip)]
    pub judged: Vec<Entry>,
    #[serde(skip)]
    pub effects: Vec<EffectKind>,
    /// Why the bot could not finish, if it could not.
    #[serde(skip)]
    pub errors: Vec<String>,
    #[serde(skip)]
    pub unmet: Vec<String>,
    /// Why the step was skipped, if it was.
    #[serde(skip)]
    pub impossible: Option<String>,
}

pub async fn play(
    fixture: &Fixture,
    key: AppKey,
    templates: Arc<Templates>,
) -> Result<Vec<Played>> {
    let setup = Setup { config: fixture.config(), templates, settings: Settings::default() };
    run(fixture, Stage::new(key, setup).await?, false).await
}

/// Skips a step that cannot happen under this config, such as a push after an earlier merge.
pub async fn play_under(
    fixture: &Fixture,
    config: Config,
    key: AppKey,
    templates: Arc<Templates>,
) -> Result<Vec<Played>> {
    let setup = Setup { config, templates, settings: Settings::default() };
    run(fixture, Stage::new(key, setup).await?, true).await
}

async fn run(fixture: &Fixture, stage: Stage, may_skip: bool) -> Result<Vec<Played>> {
    let (sim, repo) = (&stage.sim, &fixture.repo.name);
    sim.create_repo(&fixture.repo)
        .and_then(|()| sim.install(repo))
        .map_err(|error| fixture.blame_repo(error))?;
    stage.pass(STEP).await?;
    sim.take_requests();

    let mut played: Vec<Played> = Vec::new();
    let mut delayed = Vec::new();
    let (mut entries_seen, mut effects_seen) = (0, 0);
    for step in &fixture.steps {
        let at = stage.clock.now();
        let mut impossible = None;
        match step.action.as_ref().map(|action| sim.perform(repo, THREAD, action)) {
            Some(Ok(_)) => {}
            Some(Err(error)) if may_skip && !played.is_empty() => {
                impossible = Some(error.to_string());
            }
            Some(Err(error)) => return Err(fixture.blame(step, error).into()),
            None => stage.engine.request_sweep().await?,
        }
        let (hooks, overdue) = (sim.take_webhooks(), std::mem::take(&mut delayed));
        match step.webhooks {
            None => stage.deliver(&hooks).await?,
            Some(Mishap::Lost) => {}
            Some(Mishap::Late) => delayed = hooks,
            Some(Mishap::Twice) => stage.deliver(&[hooks.as_slice(), &hooks].concat()).await?,
        }
        stage.deliver(&overdue).await?;
        stage.pass(STEP).await?;

        let (view, jobs) = (sim.view(repo, THREAD)?, sim.take_jobs(repo, THREAD));
        let earlier = played.last().map(|last| last.view.comments.as_slice()).unwrap_or_default();
        let fresh: Vec<CommentView> =
            view.comments.iter().filter(|comment| !earlier.contains(comment)).cloned().collect();
        let unmet = step
            .expect
            .as_ref()
            .map(|expect| expect.unmet(&view, &jobs, &fresh))
            .unwrap_or_default();
        let judged: Vec<_> = journal(&stage).await?.into_iter().skip(entries_seen).collect();
        let effects: Vec<_> =
            sim.effects().into_iter().skip(effects_seen).map(|effect| effect.kind).collect();
        let errors = stage
            .engine
            .store
            .queue()
            .await?
            .into_iter()
            .filter_map(|work| work.last_error)
            .collect();
        (entries_seen, effects_seen) = (entries_seen + judged.len(), effects_seen + effects.len());
        played.push(Played {
            view,
            jobs,
            requests: sim.take_requests(),
            at,
            judged,
            effects,
            errors,
            unmet,
            impossible,
        });
    }
    stage.close().await?;
    Ok(played)
}

async fn journal(stage: &Stage) -> Result<Vec<Entry>> {
    let store = &stage.engine.store;
    let Some(known) = store.repositories().await?.pop() else { return Ok(Vec::new()) };
    let thread =
        store.thread(ThreadKey { repo: known.repo.id, number: Number(THREAD as i64) }).await?;
    Ok(thread.journal.unwrap_or_default().entries)
}

pub fn json_lines(steps: &[Played]) -> serde_json::Result<String> {
    steps.iter().map(|step| Ok(serde_json::to_string(step)? + "\n")).collect()
}
