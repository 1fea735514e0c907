//! Grants and holds in cases that a fixture cannot tell: a lost database, a named commit, a push
//! by the App.

use serde_json::Value;

use super::scene::{HOLD, OPEN, Scene, setup};
use crate::engine::Settings;
use crate::github::webhook::Secret;

const OWNED: &str = "hold: [{repos: [acme], owned: true}]";
const PUSH: &str = "push: {files: [{path: a.go, text: unseen}]}";

async fn lose_the_database(scene: &mut Scene, plugins: &str) {
    scene.stage.start_afresh(setup(plugins, Settings::default())).await.unwrap();
    scene.wait_minutes(2).await;
    assert_eq!(scene.listed().await.len(), 1, "the pull request has been judged again");
}

#[tokio::test]
async fn a_new_database_does_not_bring_back_an_lgtm_that_lapsed() {
    let mut scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.step("label: {user: reviewer, name: lgtm}").await;
    scene.step(PUSH).await;
    assert!(scene.labels().is_empty());

    lose_the_database(&mut scene, "").await;
    assert_eq!(scene.labels(), [""; 0]);
}

#[tokio::test]
async fn a_new_database_does_not_take_the_bots_lgtm_label_for_an_older_one_by_hand() {
    let mut scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.step("label: {user: reviewer, name: lgtm}").await;
    scene.step("push: {}").await;
    scene.say("reviewer", "/lgtm").await;
    scene.perform(1, PUSH);
    scene.lose_webhooks();

    lose_the_database(&mut scene, "").await;
    assert_eq!(scene.labels(), [""; 0]);
}

#[tokio::test]
async fn an_owned_hold_that_is_first_seen_while_closed_has_its_holder() {
    let mut scene = Scene::configured("", OWNED, "").await;
    scene.step(OPEN).await;
    scene.say("reviewer", "/hold").await;
    scene.step("close: {}").await;
    scene.stage.start_afresh(setup(OWNED, Settings::default())).await.unwrap();
    scene.say("second", "/kind bug").await;

    scene.step("reopen: {}").await;
    scene.say("second", "/hold\n/hold cancel").await;
    assert_eq!(scene.labels(), [HOLD, "kind/bug"]);
}

#[tokio::test]
async fn a_new_database_keeps_an_owned_hold_whose_removal_was_refused() {
    let mut scene = Scene::configured("", OWNED, "").await;
    scene.step(OPEN).await;
    scene.say("reviewer", "/hold").await;
    scene.step(&format!("unlabel: {{user: second, name: {HOLD}}}")).await;
    assert_eq!(scene.labels(), [HOLD]);

    lose_the_database(&mut scene, OWNED).await;
    assert_eq!(scene.labels(), [HOLD]);
    scene.say("reviewer", "/hold cancel").await;
    assert!(scene.labels().is_empty());
}

#[tokio::test]
async fn an_lgtm_that_names_an_older_commit_approves_only_what_was_in_it() {
    let plugins = "approve: [{repos: [acme], lgtm_acts_as_approve: true, covers: seen_content}]";
    let scene = Scene::configured("", plugins, "").await;
    let head = || scene.sim.head_sha(&scene.repo, 1).unwrap();
    scene.step(OPEN).await;
    let read = head();
    scene.step(PUSH).await;

    for named in [&read[..], &read[..8], "0123456789abcdef"] {
        scene.say("root", &format!("/lgtm {named}")).await;
        assert_eq!(scene.labels(), [""; 0], "{named}");
    }
    scene.say("root", &format!("/lgtm {} cancel", head())).await;
    assert_eq!(scene.labels(), [""; 0]);
    scene.say("root", &format!("/lgtm {}", head())).await;
    assert_eq!(scene.labels(), ["approved", "lgtm"]);
}

#[tokio::test]
async fn a_push_that_a_runner_makes_as_the_app_is_not_our_update() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.say("reviewer", "/lgtm").await;

    scene.perform(1, PUSH);
    let mut hooks = scene.sim.take_webhooks();
    for hook in &mut hooks {
        let mut payload: Value = serde_json::from_slice(&hook.body).unwrap();
        payload["sender"]["login"] = "bowsprit[bot]".into();
        payload["sender"]["type"] = "Bot".into();
        hook.body = payload.to_string().into();
        hook.signature = Secret::new(scene.sim.webhook_secret().as_bytes()).signature(&hook.body);
    }
    scene.stage.deliver(&hooks).await.unwrap();
    scene.wait_a_minute().await;
    assert_eq!(scene.labels(), [""; 0]);
}

const OWNED_WITH_LABELS: &str = "hold: [{repos: [acme], owned: true}]
plugins: {acme: [hold, label]}
label: {additional_labels: [do-not-merge/hold]}";

async fn held_by_the_authors_label_and_by_second() -> Scene {
    let scene = Scene::configured("", OWNED_WITH_LABELS, "").await;
    scene.step(OPEN).await;
    scene.say("reviewer", "/hold").await;
    scene.say("reviewer", "/unhold").await;
    scene.say("author", &format!("/label {HOLD}")).await;
    assert_eq!(scene.labels(), [HOLD]);
    scene.say("second", "/hold").await;
    scene
}

#[tokio::test]
async fn a_new_database_does_not_bring_back_a_hold_by_label_that_was_lifted() {
    let mut scene = held_by_the_authors_label_and_by_second().await;
    scene.say("author", "/unhold").await;

    lose_the_database(&mut scene, OWNED_WITH_LABELS).await;
    assert_eq!(scene.labels(), [HOLD]);
    scene.say("second", "/unhold").await;
    assert_eq!(scene.labels(), [""; 0]);
}

#[tokio::test]
async fn a_new_database_keeps_an_owned_hold_that_another_plugin_placed() {
    let mut scene = held_by_the_authors_label_and_by_second().await;
    scene.say("second", "/unhold").await;
    assert_eq!(scene.labels(), [HOLD]);

    lose_the_database(&mut scene, OWNED_WITH_LABELS).await;
    assert_eq!(scene.labels(), [HOLD]);
    scene.say("author", "/unhold").await;
    assert_eq!(scene.labels(), [""; 0]);
}

const CHERRY_PICKS: &str = "plugins: {acme: [cherry-pick-approved, label]}
cherry_pick_approved: [{org: acme, repo: widgets, approvers: [root]}]
label: {additional_labels: [cherry-pick-approved]}";

#[tokio::test]
async fn a_description_does_not_approve_a_cherry_pick_pushed_in_the_same_second() {
    let scene = Scene::configured("", CHERRY_PICKS, "").await;
    let issue = scene.step_on(0, "open_issue: {author: root}").await;
    scene.step_on(issue, "label: {user: root, name: cherry-pick-approved}").await;
    let body = "body: /label cherry-pick-approved";
    let pull = scene
        .perform(0, &format!("open: {{author: root, files: [a.go], base: release-1, {body}}}"));
    scene.step_on(pull, PUSH).await;
    let view = scene.view_of(pull);
    assert_eq!(view.labels, [""; 0]);
    assert!(view.comments[0].body.contains("changed after this"), "{}", view.comments[0].body);
}

#[tokio::test]
async fn a_review_of_an_older_commit_cannot_approve_a_cherry_pick_by_command() {
    let review = "review: {user: root, state: commented, body: /label cherry-pick-approved}";
    let scene = Scene::configured("", CHERRY_PICKS, "").await;
    scene.step("open: {author: author, files: [a.go], base: release-1}").await;
    scene.step("label: {user: root, name: cherry-pick-approved}").await;
    let reviewed = scene.sim.head_sha(&scene.repo, 1).unwrap();
    scene.step(PUSH).await;

    scene.perform(1, review);
    scene.sim.backdate_review(&scene.repo, 1, &reviewed).unwrap();
    scene.wait_a_minute().await;
    assert_eq!(scene.labels(), [""; 0]);
    scene.step(review).await;
    assert_eq!(scene.labels(), ["cherry-pick-approved"]);
}
