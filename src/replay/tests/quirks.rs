//! What users of the real GitHub have reported it to do.

use std::time::Duration;

use super::scene::{BUILT, HOLD, OPEN, Scene, TIDE, comment};
use crate::sim::{Fault, Quirks};

fn refuse(scene: &Scene, path_end: &'static str, status: u16, message: &'static str) {
    let fault = Fault::Refusal(status, message);
    scene.sim.set_faults(move |request| request.path.ends_with(path_end).then_some(fault));
}

#[tokio::test]
async fn a_locked_conversation_still_takes_commands_and_merges() {
    let scene = Scene::configured("", "", TIDE).await;
    refuse(&scene, "/comments", 403, "Unable to create comment because issue is locked.");
    scene.step(OPEN).await;
    scene.step(BUILT).await;
    scene.say("root", "/kind absent\n/lgtm\n/approve").await;
    assert_eq!((scene.view().state.as_str(), scene.backlog().await), ("merged", (0, 0)));
}

#[tokio::test]
async fn a_check_of_somebodys_private_app_counts() {
    let scene = Scene::configured("", "", TIDE).await;
    scene.step(OPEN).await;
    scene.step("check: {name: scan, state: failure}").await;
    scene.say("root", "/lgtm\n/approve").await;
    assert_eq!(scene.view().status_descriptions["tide"], "Not mergeable. Failed: scan.");
}

#[tokio::test]
async fn a_dependency_behind_an_ip_allow_list_blocks_the_merge_and_nothing_else() {
    let scene = Scene::configured("", "", TIDE).await;
    scene.sim.put_behind_allow_list(&scene.add_repo("other/library")).unwrap();
    scene.step("open: {author: author, files: [a.go], body: 'Depends-on: other/library#1'}").await;
    scene.step(BUILT).await;
    scene.say("root", "/lgtm\n/approve").await;
    assert_eq!(scene.labels(), ["approved", "lgtm"]);
    assert!(scene.view().status_descriptions["tide"].contains("other/library#1"));
}

#[tokio::test]
async fn submitted_too_quickly_is_a_limit_to_wait_out_and_no_refusal() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    refuse(&scene, "/requested_reviewers", 422, "Validation Failed: was submitted too quickly");
    scene.say("author", "/cc @second").await;
    scene.sim.clear_faults();
    scene.wait_minutes(5).await;
    assert_eq!((scene.view().reviewers, scene.replies()), (vec!["second".to_owned()], vec![]));
}

#[tokio::test]
async fn a_rerun_shows_in_the_status_although_it_is_never_announced_as_requested() {
    let scene = Scene::configured("", "", TIDE).await;
    scene.step(OPEN).await;
    scene.step("workflow: {name: build, state: failure}").await;
    scene.step("workflow: {name: build, state: queued}").await;
    assert!(!scene.view().status_descriptions["tide"].contains("Failed"));
}

#[tokio::test]
async fn a_diff_that_takes_github_too_long_is_read_from_the_trees() {
    let scene = Scene::new().await;
    let mut fault = Some(Fault::Refusal(422, "Sorry, this diff is taking too long to generate."));
    scene.sim.set_faults(move |request| fault.take_if(|_| request.path.contains("/compare/")));
    scene.sim.take_requests();
    scene.perform(0, "open: {author: author, files: [a.go, docs/a.md], body: /hold}");
    scene.stage.pass(jiff::SignedDuration::from_millis(1)).await.unwrap();
    assert_eq!(scene.labels(), [HOLD], "on the first try");
    scene.say("root", "/approve").await;
    assert_eq!(scene.labels(), [HOLD]);
    scene.say("docs", "/approve").await;
    assert_eq!(scene.labels(), ["approved", HOLD]);
}

#[tokio::test]
async fn a_base_that_was_just_modified_costs_seconds() {
    let scene = Scene::configured("", "", TIDE).await;
    scene.sim.set_quirks(Quirks { base_settles_in: Duration::from_secs(20), ..Quirks::default() });
    for number in [1, 2] {
        scene.step(&format!("open: {{author: author, files: [f{number}.go]}}")).await;
        scene.step_on(number, BUILT).await;
    }
    for number in [1, 2] {
        scene.perform(number, &comment("root", "/lgtm\n/approve"));
    }
    scene.wait_seconds(30).await;
    assert_eq!([scene.view_of(1).state, scene.view_of(2).state], ["merged", "merged"]);
    assert_eq!(scene.view_of(2).comments.len(), 1, "nothing but the notifier");
}

#[tokio::test]
async fn a_run_that_github_does_not_count_neither_blocks_nor_stands_for_ci() {
    for state in ["failure", "success"] {
        let scene = Scene::configured("", "", TIDE).await;
        scene.step(OPEN).await;
        scene.perform(1, &format!("workflow: {{name: by-hand, state: {state}}}"));
        scene.sim.set_run_event(&scene.repo, 1, "workflow_dispatch").unwrap();
        scene.lose_webhooks();
        scene.say("root", "/lgtm\n/approve").await;
        assert!(scene.view().status_descriptions["tide"].contains("No check has reported"));
        scene.step(BUILT).await;
        assert_eq!(scene.view().state, "merged");
    }
}

#[tokio::test]
async fn a_conflict_that_outlasts_the_push_that_mends_it_stops_no_job() {
    let config =
        format!("{TIDE}\npresubmits: {{acme/widgets: [{{name: unit, always_run: true}}]}}");
    let scene = Scene::configured("", "", &config).await;
    scene.step(OPEN).await;
    let mergeability_takes = Duration::from_secs(10);
    scene.sim.set_quirks(Quirks { mergeability_takes, stale_conflicts: true, ..Quirks::default() });
    scene.step("base_push: {conflicts: true}").await;
    assert_eq!(scene.view().statuses["tide"], "error");
    scene.sim.take_jobs(&scene.repo, 1);
    scene.step("push: {}").await;
    assert_eq!(scene.view().statuses["tide"], "pending");
    assert_eq!(scene.sim.take_jobs(&scene.repo, 1), ["unit"]);
}

#[tokio::test]
async fn a_conflict_that_takes_github_minutes_to_find_is_still_found() {
    for is_announced in [true, false] {
        let scene = Scene::configured("", "", TIDE).await;
        scene.step(OPEN).await;
        scene
            .sim
            .set_quirks(Quirks { mergeability_takes: Duration::from_mins(8), ..Quirks::default() });
        scene.perform(1, "base_push: {conflicts: true}");
        if !is_announced {
            scene.lose_webhooks();
            scene.say("second", "/kind bug").await;
        }
        scene.wait_minutes(10).await;
        assert!(scene.view().status_descriptions["tide"].contains("conflicts"), "{is_announced}");
    }
}

#[tokio::test]
async fn a_required_check_that_is_tied_to_an_app_takes_no_other_result_and_no_override() {
    for rule in ["required_checks: [build]", "ruleset_checks: [build]"] {
        let repo = format!("admins: [boss]\n{rule}");
        let scene =
            Scene::configured(&repo, "plugins: {acme: [approve, lgtm, override]}", TIDE).await;
        scene.sim.tie_check(&scene.repo, "build", &"external-ci[bot]".to_owned().into()).unwrap();
        scene.step(OPEN).await;
        scene.say("boss", "/override build").await;
        assert!(scene.replies()[0].contains("only from one particular App"));
        scene.step(BUILT).await;
        scene.say("root", "/lgtm\n/approve").await;
        assert_eq!(scene.view().status_descriptions["tide"], "Not mergeable. Not reported: build.");
        scene.step("check: {name: build, state: success}").await;
        assert_eq!(scene.view().state, "merged");
    }
}
