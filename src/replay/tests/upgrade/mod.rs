//! Today's bot on the databases that release 0.1.0 wrote. See `tests/upgrade/README.md`.

#[allow(clippy::duplicate_mod, dead_code, reason = "other tests include it too, and use more")]
#[path = "../../../../tests/service/support/database.rs"]
mod database;
mod record;
mod story;

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use jiff::SignedDuration;
use serde_json::Value;

use self::database::Database;
use self::story::{Recorded, Story, Thread, entries_of, kind_of, text_of};
use super::scene::{KEY, setup};
use crate::engine::Settings;
use crate::replay::expect::Seen;
use crate::replay::play::{Placed, Run};
use crate::replay::stage::Stage;
use crate::replay::timeline::deed;
use crate::sim::tests::harness::Hub;
use crate::sim::{CommentView, Effect, EffectKind};
use crate::web::tests::site::Visitor;
use crate::web::{Dashboard, Options, router};
use crate::yaml;

const OTHER_IDS: &str = "the simulator now gives other ids; see tests/upgrade/README.md";
const DOWNTIME: SignedDuration = SignedDuration::from_mins(10);

/// What has the new release first decide on a thread.
#[derive(Clone, Copy, Debug)]
enum FirstLook {
    /// The config changed along with the release, so every open pull request is judged at once.
    AtStart,
    AtNextEvent,
}

#[tokio::test]
async fn a_database_of_the_first_release_keeps_every_grant_and_repeats_nothing() {
    if let Some(binary) = std::env::var_os("BOWSPRIT_RECORD_WITH") {
        for database in Database::each().await {
            record::record(&binary, &database).await;
        }
    }
    let mut faults = Vec::new();
    for first_look in [FirstLook::AtStart, FirstLook::AtNextEvent] {
        for database in Database::each().await {
            let (kind, found) = (kind_of(&database), upgrade(&database, first_look).await);
            faults.extend(found.iter().map(|fault| format!("{kind}, {first_look:?}, {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Returns what went wrong.
async fn upgrade(database: &Database, first_look: FirstLook) -> Vec<String> {
    let (story, kind) = (Story::load(), kind_of(database));
    let mut setup = setup(&text_of("plugins.yaml"), Settings::default());
    setup.config.prow = yaml::parse(&text_of("config.yaml")).unwrap();
    let mut stage = Stage::new(KEY.clone(), setup.clone()).await.unwrap();
    let old_timelines = rebuild_github(&stage, &story, &text_of(&format!("{kind}.jsonl"))).await;
    if let Some(file) = database.url.strip_prefix("sqlite:") {
        std::fs::write(file, "").unwrap();
    }
    database.execute(&text_of(&format!("{kind}.sql"))).await;
    let (sim, repo) = (stage.sim.clone(), &story.repo.name);
    let (old_views, old_effects) = (sim.views(repo).unwrap(), sim.effects().len());

    stage.clock.advance(DOWNTIME);
    stage.restart_on(&database.url, setup.clone()).await.unwrap();
    match first_look {
        FirstLook::AtStart => stage.engine.adopt_policy("another config").await.unwrap(),
        FirstLook::AtNextEvent => stage.engine.request_sweep().await.unwrap(),
    }
    stage.pass(DOWNTIME).await.unwrap();

    let mut faults = Vec::new();
    let mut blame = |thread: &Thread, when: &str, found: Vec<String>| {
        let Thread { number, name, .. } = thread;
        faults.extend(found.iter().map(|fault| format!("#{number} ({name}), {when}: {fault}")));
    };
    let dashboard = Dashboard::new(Arc::clone(&stage.engine), Options::default()).unwrap();
    let api = Visitor::of(router(dashboard, Router::new())).await;
    let mut writes = writes_by_thread(sim.effects().split_off(old_effects));
    for thread in story.threads() {
        let (number, view) = (thread.number, &sim.view(repo, thread.number).unwrap());
        let earlier: &[CommentView] = &old_views[&number].comments;
        let mut found =
            thread.holds.unmet(&Seen { sim: &sim, repo, view, jobs: &[], earlier }).unwrap();
        let (mut made, mut owed) =
            (writes.remove(&number).unwrap_or_default(), thread.owed.clone());
        made.sort();
        owed.sort();
        found.extend((made != owed).then(|| format!("the bot owed {owed:?}, but {made:?}")));
        let timeline = entries_of(&api.json(&format!("/pulls/{repo}/{number}")).await);
        let lost = old_timelines[&number].iter().filter(|entry| !timeline.contains(entry));
        found.extend(lost.map(|entry| format!("the timeline has lost {entry}")));
        blame(thread, "at the start", found);
    }

    let mut run = Run::new(stage, setup, repo);
    for thread in story.threads() {
        for (index, step) in thread.after.iter().enumerate() {
            let played = run.play(step).await.unwrap();
            let found = [played.unmet, played.errors, Vec::from_iter(played.impossible)].concat();
            blame(thread, &format!("step {} afterwards", index + 1), found);
        }
    }
    run.close().await.unwrap();
    faults.extend(writes.iter().map(|(number, made)| format!("#{number}: the bot {made:?}")));
    faults
}

/// Makes the simulator what it was when the old release stopped. Returns that one's timelines.
async fn rebuild_github(stage: &Stage, story: &Story, history: &str) -> BTreeMap<u64, Vec<Value>> {
    let (sim, clock, repo) = (&stage.sim, &stage.clock, &story.repo.name);
    let (installation, token) = Default::default();
    let mut hub =
        Hub { sim: sim.clone(), clock: clock.clone(), repo: repo.clone(), installation, token };
    let mut timelines = BTreeMap::new();
    for line in history.lines() {
        match serde_json::from_str(line).unwrap() {
            Recorded::Installed { at } => {
                clock.advance_to(at);
                sim.create_repo(&story.repo).and_then(|()| sim.install(repo)).unwrap();
                hub.sign_in().await;
            }
            Recorded::Step { at, thread, action, head } => {
                clock.advance_to(at);
                sim.perform(repo, thread, &action).unwrap();
                assert_eq!(hub.head_of(thread), head, "{OTHER_IDS}");
            }
            Recorded::Write { at, request, body, id } => {
                clock.advance_to(at);
                assert_eq!(hub.send(&request, body).await.body["id"], id, "{request}: {OTHER_IDS}");
            }
            Recorded::Timeline { thread, entries } => _ = timelines.insert(thread, entries),
        }
    }
    // The old release has had these.
    sim.take_webhooks();
    timelines
}

/// A new release may word its standing comments and its verdict anew, since that notifies nobody.
fn writes_by_thread(effects: Vec<Effect>) -> BTreeMap<u64, Vec<String>> {
    let mut writes = BTreeMap::<_, Vec<_>>::new();
    for Effect { number, kind, .. } in effects {
        match kind {
            EffectKind::CommentEdited { .. } => {}
            EffectKind::StatusSet { context, .. } if context == "tide" => {}
            what => {
                writes.entry(number).or_default().push(deed(&Placed { what, elsewhere: None }).0)
            }
        }
    }
    writes
}
