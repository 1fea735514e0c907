//! Reads that show the repository as it was some seconds ago.

use std::time::Duration;

use super::scene::{BUILT, HOLD, OPEN, Scene, TIDE, comment};
use crate::sim::{EffectKind, Fault, RequestInfo};

const LAG: Duration = Duration::from_secs(5);

fn every_read_lags(scene: &Scene) {
    scene.sim.set_lag(LAG, 0.0);
    scene.sim.set_faults(|_| Some(Fault::Stale));
}

/// Reads are fresh until a request that `is_start` picks, which gets `fault`.
fn reads_lag_after(scene: &Scene, is_start: fn(&RequestInfo) -> bool, fault: Option<Fault>) {
    scene.sim.set_lag(LAG, 0.0);
    let mut has_started = false;
    scene.sim.set_faults(move |request| match has_started {
        true => Some(Fault::Stale),
        false => {
            has_started = is_start(request);
            fault.filter(|_| has_started)
        }
    });
}

fn comments_posted(scene: &Scene) -> usize {
    let effects = scene.sim.effects();
    effects.iter().filter(|it| matches!(it.kind, EffectKind::CommentPosted { .. })).count()
}

#[tokio::test]
async fn the_next_in_the_pool_is_tested_on_the_tip_that_the_merge_made() {
    let config =
        format!("{TIDE}\npresubmits: {{acme/widgets: [{{name: unit, always_run: true}}]}}");
    let scene = Scene::configured("", "", &config).await;
    for number in [1, 2] {
        scene.step(&format!("open: {{author: author, files: [f{number}.go]}}")).await;
        scene.step_on(number, "status: {context: unit, state: success}").await;
        scene.perform(number, &comment("root", "/hold\n/lgtm\n/approve"));
    }
    scene.wait_a_minute().await;
    for number in [1, 2] {
        scene.perform(number, &format!("unlabel: {{user: root, name: {HOLD}}}"));
    }
    scene.sim.set_lag(LAG, 0.0);
    while scene.view_of(1).state == "open" {
        scene.stage.deliver(&scene.sim.take_webhooks()).await.unwrap();
        if !scene.stage.engine.work_once().await.unwrap() {
            scene.stage.clock.advance(jiff::SignedDuration::from_secs(40));
        }
    }
    // No webhook tells of the merge, so only its answer can.
    scene.sim.take_webhooks();
    every_read_lags(&scene);
    scene.wait_a_minute().await;
    assert_eq!(scene.view_of(2).state, "open");
    assert_eq!(scene.view_of(2).statuses["unit"], "pending");
    assert_eq!(scene.view_of(1).comments.len(), 1, "the merge was not tried again");
}

#[tokio::test]
async fn the_notifier_is_posted_once_although_reads_miss_it() {
    for fault in [None, Some(Fault::ErrorAfter)] {
        let scene = Scene::new().await;
        reads_lag_after(&scene, |request| request.path.ends_with("/comments"), fault);
        scene.perform(0, OPEN);
        for command in ["/kind bug", "/kind feature"] {
            scene.wait_seconds(3).await;
            scene.perform(1, &comment("second", command));
        }
        scene.wait_a_minute().await;
        assert_eq!(scene.labels(), ["kind/bug", "kind/feature"]);
        assert_eq!(comments_posted(&scene), 1, "{fault:?}");
    }
}

#[tokio::test]
async fn a_read_that_misses_an_announced_result_is_repeated() {
    for result in
        [BUILT, "status: {context: unit, state: success}", "check: {name: scan, state: success}"]
    {
        let scene = Scene::configured("", "", TIDE).await;
        scene.step(OPEN).await;
        scene.say("root", "/lgtm\n/approve").await;
        every_read_lags(&scene);
        scene.step(result).await;
        assert_eq!(scene.view().state, "merged", "{result}");
    }
}

#[tokio::test]
async fn nothing_merges_on_a_read_that_misses_an_announced_reason_not_to() {
    let hold = format!("label: {{user: root, name: {HOLD}}}");
    for reason in [
        &hold,
        "status: {context: scan, state: failure}",
        "workflow: {name: build, state: queued}",
        "edit: {body: 'Depends-on: #9'}",
    ] {
        let scene = Scene::configured("", "", TIDE).await;
        scene.step(OPEN).await;
        scene.step(BUILT).await;
        scene.perform(1, &comment("root", "/lgtm\n/approve"));
        scene.stage.deliver(&scene.sim.take_webhooks()).await.unwrap();
        assert!(scene.stage.engine.work_once().await.unwrap());
        assert_eq!(scene.view().statuses["tide"], "success");
        every_read_lags(&scene);
        scene.step(reason).await;
        assert_eq!(scene.view().state, "open", "{reason}");
        assert_eq!(scene.view().statuses["tide"], "pending", "{reason}");
    }
}
