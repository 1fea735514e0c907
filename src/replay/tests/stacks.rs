//! Merges that GitHub carries out in the background. fixtures/rules/stacks.yaml has the rest.

use std::time::Duration;

use super::scene::{Scene, TIDE, comment};
use crate::sim::{Fault, Quirks};

/// Number 1 is the foot of a stack, and 3 is ready behind it.
async fn with_a_slow_merge_ahead() -> Scene {
    let scene = Scene::configured("", "", TIDE).await;
    scene.sim.set_quirks(Quirks {
        background_merge_takes: Duration::from_secs(400),
        ..Quirks::default()
    });
    for more in
        ["files: [a.go], branch: one", "files: [b.go], branch: two, base: one", "files: [c.go]"]
    {
        scene.step(&format!("open: {{author: author, {more}}}")).await;
    }
    scene.perform(1, "stack: {pulls: [1, 2]}");
    for number in [1, 3] {
        scene.perform(number, "status: {context: ci, state: success}");
        scene.perform(number, &comment("root", "/lgtm\n/approve"));
    }
    scene
}

async fn assert_the_pool_waits_for_it(scene: &Scene) {
    scene.wait_minutes(20).await;
    assert_eq!(Vec::from_iter(scene.sim.merges().iter().map(|it| it.number)), [1, 3]);
    assert_eq!(scene.replies(), [""; 0]);
}

#[tokio::test]
async fn the_pool_waits_for_a_merge_whose_first_answer_was_lost() {
    let scene = with_a_slow_merge_ahead().await;
    let mut lost = Some(Fault::DropAfter);
    scene.sim.set_faults(move |request| lost.take_if(|_| request.path.ends_with("/merge-async")));
    assert_the_pool_waits_for_it(&scene).await;
}

#[tokio::test]
async fn and_for_one_that_cannot_be_asked_about_for_a_while() {
    let scene = with_a_slow_merge_ahead().await;
    let mut failures = vec![Fault::ErrorAfter; 4];
    scene
        .sim
        .set_faults(move |request| failures.pop_if(|_| request.path.contains("/merge-async/")));
    assert_the_pool_waits_for_it(&scene).await;
}
