//! What things cost of GitHub's hourly points. `--nocapture` prints the figures.

use jiff::SignedDuration;

use super::scene::{BUILT, HOLD, OPEN, Scene, TIDE, comment, setup};
use crate::engine::Settings;

async fn sweeping(config: &str) -> Scene {
    let settings =
        Settings { sweep_interval: Some(SignedDuration::from_mins(5)), ..Settings::default() };
    let mut setup = setup("", settings);
    setup.config.prow = crate::yaml::parse(config).unwrap();
    let scene = Scene::with(setup).await;
    scene.sweep().await;
    scene
}

async fn points_an_hour_when_idle(repositories: usize) -> (Scene, u64) {
    let scene = sweeping(TIDE).await;
    scene.step(OPEN).await;
    for index in 1..repositories {
        scene.add_repo(&format!("acme/idle-{index}"));
    }
    scene.wait_minutes(10).await;
    scene.stage.clock.advance(SignedDuration::from_hours(2));
    scene.wait_minutes(5).await;
    scene.sim.take_points();
    scene.wait_minutes(60).await;
    let points = scene.sim.take_points();
    (scene, points)
}

#[tokio::test]
#[ignore = "takes about a minute"]
async fn a_thousand_idle_repositories_cost_at_most_500_points_an_hour() {
    let (_, points) = points_an_hour_when_idle(1000).await;
    println!("1,000 idle repositories: {points} points an hour");
    assert!(points <= 500, "{points}");
}

#[tokio::test]
async fn a_glance_finds_what_a_lost_webhook_said_in_an_idle_repository() {
    let (scene, points) = points_an_hour_when_idle(70).await;
    assert_eq!(points, 12 * (8 + 2), "eight sweeps and two glances a round");
    for (step, labels) in [
        (comment("docs", "/approve\n/hold"), vec![HOLD]),
        ("base_push: {files: {OWNERS: 'approvers: [docs]'}}".to_owned(), vec!["approved", HOLD]),
    ] {
        scene.stage.clock.advance(SignedDuration::from_hours(2));
        scene.wait_minutes(5).await;
        scene.perform(1, &step);
        scene.lose_webhooks();
        scene.wait_minutes(6).await;
        assert_eq!(scene.labels(), labels);
    }
}

#[tokio::test]
async fn sweeps_are_spread_over_their_interval_and_slow_as_the_budget_falls() {
    let scene = sweeping("").await;
    (1..5).for_each(|index| _ = scene.add_repo(&format!("acme/other-{index}")));
    scene.wait_minutes(10).await;
    scene.sim.take_points();
    for _ in 0..5 {
        scene.wait_a_minute().await;
        assert_eq!(scene.sim.take_points(), 1);
    }
    // About 20 points have been spent, and a round costs 5.
    scene.sim.set_primary_limit(Some(48));
    scene.wait_minutes(40).await;
    let points = scene.sim.take_points();
    assert!((5..=25).contains(&points), "{points} points, where eight rounds would cost 40");
}

#[tokio::test]
async fn a_storm_leaves_the_last_fifth_to_commands_and_merges() {
    let scene = Scene::configured("", "", TIDE).await;
    scene.step(OPEN).await;
    scene.say("root", "/lgtm\n/approve").await;
    scene.step("open: {author: author, files: [b.go]}").await;
    scene.sim.set_primary_limit(Some(100));
    for _ in 0..100 {
        scene.perform(2, "push: {}");
        scene.wait_seconds(2).await;
    }
    assert!(scene.view_of(2).statuses.is_empty(), "the last pushes wait");
    scene.step(BUILT).await;
    assert_eq!(scene.view().state, "merged");
    scene.perform(2, &comment("second", "/hold"));
    scene.wait_seconds(1).await;
    assert_eq!(scene.view_of(2).labels, [HOLD]);

    scene.perform(0, OPEN);
    scene.wait_a_minute().await;
    assert!(scene.view_of(3).statuses.is_empty());
    scene.wait_minutes(60).await;
    assert_eq!(scene.view_of(3).statuses["tide"], "pending", "it catches up in the next hour");
}
