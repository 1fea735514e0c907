//! What things cost of GitHub's hourly points. `--nocapture` prints the figures.

use std::time::Duration;

use jiff::SignedDuration;

use super::chaos::seeds;
use super::scene::{BUILT, HOLD, OPEN, Scene, TIDE, comment, setup};
use crate::domain::CheckState;
use crate::engine::Settings;
use crate::sim::Quirks;
use crate::store::Change;

async fn sweeping(config: &str) -> Scene {
    let settings =
        Settings { sweep_interval: Some(SignedDuration::from_mins(5)), ..Settings::default() };
    let mut setup = setup("", settings);
    setup.config.prow = crate::yaml::parse(config).unwrap();
    let scene = Scene::with(setup).await;
    scene.sweep().await;
    scene
}

/// How 40 checks report: as statuses, as an App's check runs, or as workflow runs.
const KINDS: [(&str, &str); 3] =
    [("status: {context", "pending"), ("check: {name", "queued"), ("workflow: {name", "queued")];

fn forty_checks((kind, start): (&str, &str), one_after_another: bool) -> Vec<String> {
    let step = |index: usize, state: &str| format!("{kind}: job-{index}, state: {state}}}");
    let pairs = (0..40).map(|index| (step(index, start), step(index, "success")));
    let (starts, ends): (Vec<_>, Vec<_>) = pairs.clone().unzip();
    if one_after_another {
        pairs.flat_map(<[_; 2]>::from).collect()
    } else {
        [starts, ends].concat()
    }
}

#[tokio::test]
async fn a_push_with_forty_checks_costs_at_most_six_points() {
    for (kind, one_after_another) in KINDS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let scene = sweeping(TIDE).await;
        // GitHub has not worked out at the first read whether it conflicts.
        let mergeability_takes = Duration::from_secs(1);
        scene.sim.set_quirks(Quirks { mergeability_takes, ..Quirks::default() });
        scene.step(OPEN).await;
        scene.wait_minutes(10).await;
        scene.sim.take_points();
        scene.step("push: {}").await;
        for step in forty_checks(kind, one_after_another) {
            scene.step(&step).await;
        }
        // 85 minutes in all, with 17 sweeps of a point each.
        scene.wait_minutes(4).await;
        let points = scene.sim.take_points() - 17;
        println!("{kind:?}, one after another {one_after_another}: {points} points");
        assert!(points <= 6, "{kind:?}: {points}");

        let pull = scene.listed().await.remove(0).pull.unwrap();
        let passed = pull.checks.unwrap().states().filter(|it| *it == CheckState::Passed).count();
        assert_eq!(passed, 40, "the dashboard has them all");
    }
}

/// Its twin is made to read after every step.
#[tokio::test]
async fn results_that_cost_no_read_leave_what_a_read_would() {
    let presubmits = "presubmits: {acme/widgets: [{name: job-1, always_run: true}, {name: job-0, always_run: true}]}";
    for seed in seeds(0..8) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let config = format!("{TIDE}\n{}", if seed % 2 == 0 { presubmits } else { "" });
        let repo = if seed % 4 < 2 {
            "required_checks: [job-2, job-9]"
        } else {
            "required_checks: [job-9]"
        };
        let scenes = [
            Scene::configured(repo, "", &config).await,
            Scene::configured(repo, "", &config).await,
        ];
        let mut story = vec![OPEN.to_owned()];
        for _ in 0..25 {
            let mut seen = Vec::new();
            for (scene, reads_always) in scenes.iter().zip([false, true]) {
                scene.perform(1, story.last().unwrap());
                if reads_always {
                    let engine = &scene.stage.engine;
                    engine.store.change(&[Change::WakeAll], engine.clock.now()).await.unwrap();
                }
                scene.wait_a_minute().await;
                let (view, verdict) =
                    (scene.view(), scene.listed().await.remove(0).pull.unwrap().verdict);
                seen.push((
                    view.status_descriptions["tide"].clone(),
                    view.statuses,
                    view.comments.len(),
                    verdict,
                ));
            }
            assert_eq!(seen[0], seen[1], "seed {seed}: {story:#?}");
            let index = rng.usize(..6);
            let (kind, start) = KINDS[if index < 2 { 0 } else { index % 3 }];
            story.push(match rng.usize(..20) {
                0 => "push: {}".to_owned(),
                1 | 2 => comment("root", "/lgtm\n/approve"),
                3 => format!("{kind}: job-{index}, state: failure}}"),
                4..11 => format!("{kind}: job-{index}, state: {start}}}"),
                _ => format!("{kind}: job-{index}, state: success}}"),
            });
        }
    }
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

#[tokio::test]
async fn an_older_pull_request_that_waits_for_the_budget_holds_up_no_merge() {
    let scene = Scene::configured("", "", TIDE).await;
    scene.step(OPEN).await;
    scene.step("open: {author: author, files: [b.go]}").await;
    scene.step_on(2, &comment("root", "/lgtm\n/approve")).await;
    scene.sim.set_primary_limit(Some(100));
    for _ in 0..100 {
        scene.perform(1, "push: {}");
        scene.wait_seconds(2).await;
    }
    assert!(scene.view().statuses.is_empty(), "the last pushes wait");
    scene.step_on(2, BUILT).await;
    assert_eq!(scene.view_of(2).state, "merged");
}

#[tokio::test]
async fn a_storm_stays_within_githubs_processor_time() {
    let scene = Scene::new().await;
    // Queries overlap, so that a minute has room for more than a minute of them.
    scene.sim.set_query_time(Duration::from_millis(1200));
    let clock = scene.stage.clock.clone();
    scene.sim.set_faults(move |request| {
        clock.advance(SignedDuration::from_secs((request.path == "/graphql").into()));
        None
    });
    (0..55).for_each(|_| _ = scene.perform(0, OPEN));
    scene.wait_minutes(4).await;
    assert_eq!((scene.sim.time_limit_hits(), scene.backlog().await), (0, (0, 0)));
}
