//! Reads that fail the same way every time.

use super::scene::{BUILT, HOLD, OPEN, Scene, TIDE, comment};
use crate::sim::{Fault, Quirks};

fn comparisons_fail(scene: &Scene) {
    scene
        .sim
        .set_faults(|request| request.path.contains("/compare/").then_some(Fault::Status(503)));
}

#[tokio::test]
async fn a_query_that_is_too_heavy_is_halved_until_it_is_not() {
    let owners = Vec::from_iter((0..120).map(|index| format!("owner{index}"))).join(", ");
    let files = Vec::from_iter((0..60).map(|index| format!("d{index}/a.go"))).join(", ");
    for heavy_queries_time_out in [false, true] {
        let scene = Scene::configured("", "", TIDE).await;
        scene
            .step(&format!("base_push: {{files: {{OWNERS: 'approvers: [root, {owners}]'}}}}"))
            .await;
        let quirks =
            Quirks { heaviest_query: Some(28), heavy_queries_time_out, ..Quirks::default() };
        scene.sim.set_quirks(quirks);
        scene.step(&format!("open: {{author: author, files: [{files}]}}")).await;
        scene.step(BUILT).await;
        scene.perform(1, &comment("root", "/lgtm\n/approve"));
        for _ in 0..60 {
            scene.perform(1, &comment("second", "Thanks."));
        }
        scene.lose_webhooks();
        scene.sweep().await;
        assert_eq!((scene.view().state.as_str(), scene.backlog().await), ("merged", (0, 0)));
    }
}

#[tokio::test]
async fn where_github_cannot_compare_the_histories_and_trees_say_the_same() {
    let config = format!("{}, update_branch: true}}", TIDE.strip_suffix('}').unwrap());
    let scene = Scene::configured("", "plugins: {acme: [approve, lgtm, dco]}", &config).await;
    comparisons_fail(&scene);
    scene.step(OPEN).await;
    scene.step("base_push: {files: {docs/b.md: text}}").await;
    scene.step("push: {files: [a.go, b.go]}").await;
    scene.say("root", "/approve").await;
    assert_eq!(scene.labels(), ["approved", "dco-signoff: no"], "the base's change is not its own");
    scene.step("push: {files: [a.go, docs/a.md]}").await;
    assert_eq!(scene.labels(), ["dco-signoff: no"]);
}

#[tokio::test]
async fn a_hold_takes_effect_while_files_cannot_be_read_and_parking_is_said_once() {
    let scene = Scene::configured("", "", TIDE).await;
    scene.step(OPEN).await;
    scene.sim.set_faults(|request| {
        (request.path.contains("/compare/") || request.path.contains("/git/"))
            .then_some(Fault::Status(500))
    });
    scene.step("push: {}").await;
    scene.say("root", "/hold\n/kind bug").await;
    assert_eq!(scene.labels(), [HOLD]);
    for _ in 0..2 {
        scene.wait_minutes(30).await;
        scene.sweep().await;
    }
    let replies = scene.replies();
    assert!(matches!(&replies[..], [only] if only.contains("GitHub answered 500")), "{replies:?}");

    scene.sim.clear_faults();
    scene.sweep().await;
    assert_eq!(scene.labels(), [HOLD, "kind/bug"]);
    assert_eq!((scene.replies(), scene.backlog().await), (vec![], (0, 0)));
}

#[tokio::test]
async fn a_null_in_a_list_stops_no_command_and_lets_nothing_merge() {
    for (list, hidden) in [
        ("checkSuites", "check: {name: scan, state: failure}"),
        ("checkRuns", "check: {name: scan, state: failure}"),
        ("labels", "label: {user: root, name: do-not-merge/hold}"),
        ("timelineItems", "comment: {user: root, body: /lgtm cancel}"),
        ("reviews", "review: {user: root, state: commented, body: /hold}"),
    ] {
        let scene = Scene::configured("", "", TIDE).await;
        scene.step(OPEN).await;
        scene.say("root", "/lgtm\n/approve").await;
        scene.sim.set_quirks(Quirks { null_in: vec![list], ..Quirks::default() });
        scene.perform(1, hidden);
        scene.lose_webhooks();
        scene.step(BUILT).await;
        assert_eq!(scene.view().state, "open", "{list}");
        assert!(
            scene.view().status_descriptions["tide"].contains("does not show one of its"),
            "{list}"
        );
        scene.say("second", "/assign docs").await;
        assert!(scene.view().assignees.contains(&"docs".to_owned()), "{list}");
        assert_eq!(scene.backlog().await, (0, 0), "{list}");
    }
}

#[tokio::test]
async fn a_null_for_a_persons_access_grants_nothing_and_loses_no_command() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene
        .sim
        .set_quirks(Quirks { null_in: vec!["collaborators", "assignees"], ..Quirks::default() });
    scene.say("root", "/lgtm\n/hold").await;
    assert_eq!(scene.labels(), [HOLD]);

    scene.sim.set_quirks(Quirks::default());
    scene.wait_a_minute().await;
    assert_eq!(scene.labels(), [HOLD, "lgtm"]);
}

#[tokio::test]
async fn an_open_conversation_is_found_behind_a_page_of_resolved_ones() {
    let scene = Scene::configured("require_resolved_conversations: true", "", TIDE).await;
    scene.step(OPEN).await;
    let inline = "review_comment: {user: second, body: Why}";
    (0..100).for_each(|_| _ = scene.perform(1, inline));
    for step in ["resolve: {}", inline, BUILT] {
        scene.perform(1, step);
    }
    scene.lose_webhooks();
    scene.say("root", "/lgtm\n/approve").await;
    assert!(scene.view().status_descriptions["tide"].contains("A conversation"));
    scene.step("resolve: {}").await;
    assert_eq!(scene.view().state, "merged");
}
