//! What runners and external plugins are sent, and the comment that lists failures.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::scene::{OPEN, Scene, setup};
use crate::engine::Settings;
use crate::github::webhook::Secret;
use crate::sim::{EffectKind, Fault, Sunk};
use crate::yaml;

/// The stage sends every POST to the simulator, whatever its address.
const HTTP: &str = "runner: {http: 'http://127.0.0.1/start'}";

async fn with_jobs(jobs: &str) -> Scene {
    let mut setup = setup("plugins: {acme: [trigger]}", Settings::default());
    setup.config.prow = yaml::parse(&format!("presubmits: {{acme/widgets: [{jobs}]}}")).unwrap();
    Scene::with(setup).await
}

async fn with_unit(keys: &str) -> Scene {
    with_jobs(&format!("{{name: unit, context: ci/unit, always_run: true, {keys}}}")).await
}

fn dispatched(scene: &Scene) -> Vec<Value> {
    let payload = |kind| match kind {
        EffectKind::Dispatched { payload, .. } => Some(payload),
        _ => None,
    };
    scene.sim.effects().into_iter().filter_map(|effect| payload(effect.kind)).collect()
}

fn expected_payload(scene: &Scene, id: &Value) -> Value {
    json!({
        "id": id, "job": "unit", "context": "ci/unit", "report": true,
        "repository": "acme/widgets", "pull_request": 1,
        "head_sha": scene.sim.head_sha(&scene.repo, 1).unwrap(),
        "base_ref": "main", "base_sha": scene.sim.branches(&scene.repo).unwrap()["main"],
    })
}

fn signed_body(scene: &Scene, post: &Sunk) -> Value {
    let secret = Secret::new(scene.sim.webhook_secret().as_bytes());
    assert!(secret.signed(&post.body, &post.headers["x-hub-signature-256"]));
    assert_eq!(post.headers["x-hub-signature"], secret.legacy_signature(&post.body));
    serde_json::from_slice(&post.body).unwrap()
}

fn fail_posts(scene: &Scene, fault: Fault) {
    scene.sim.set_faults(move |request| request.path.starts_with("/_sink/").then_some(fault));
}

#[tokio::test]
async fn a_dispatch_names_the_head_and_the_base_of_the_moment() {
    let scene = with_unit("").await;
    scene.step(OPEN).await;
    scene.step("base_push: {files: {b.go: other}}").await;
    scene.say("author", "/test unit").await;
    let [first, second] = &dispatched(&scene)[..] else { panic!("not two starts") };
    assert_eq!(*second, expected_payload(&scene, &second["id"]));
    assert!(first["id"] != second["id"] && first["base_sha"] != second["base_sha"]);
    let marker = format!(" BaseSHA:{}", second["base_sha"].as_str().unwrap());
    assert!(scene.view().status_descriptions["ci/unit"].ends_with(&marker));
}

#[tokio::test]
async fn a_named_workflow_gets_as_text_exactly_the_inputs_that_the_example_declares() {
    let scene = with_unit("runner: {workflow: presubmit.yaml}").await;
    scene.step(OPEN).await;
    let inputs = dispatched(&scene).remove(0);
    let mut expected = expected_payload(&scene, &inputs["id"]);
    (expected["report"], expected["pull_request"]) = (json!("true"), json!("1"));
    assert_eq!(inputs, expected);

    let example = include_str!("../../../config/presubmit-workflow.yaml");
    let declared = example.lines().filter_map(|line| line.trim().split_once(": {type: string"));
    let mut declared: Vec<_> = declared.map(|(name, _)| name).collect();
    let mut sent: Vec<_> = inputs.as_object().unwrap().keys().collect();
    declared.sort_unstable();
    sent.sort_unstable();
    assert_eq!(sent, declared);
}

#[tokio::test]
async fn a_job_that_does_not_report_gets_no_status_and_no_timeout() {
    let scene = with_unit("skip_report: true, timeout: 1m").await;
    scene.step(OPEN).await;
    scene.wait_minutes(5).await;
    assert_eq!(dispatched(&scene)[0]["report"], false);
    assert!(scene.view().statuses.is_empty());
}

#[tokio::test]
async fn a_post_is_signed_and_retried_under_one_id() {
    let scene = with_unit(HTTP).await;
    fail_posts(&scene, Fault::ErrorAfter);
    scene.step(OPEN).await;
    scene.sim.clear_faults();
    scene.wait_minutes(30).await;
    let posts = scene.sim.take_sunk();
    assert!(posts.len() > 1);
    let id = json!(posts[0].headers["x-github-delivery"]);
    for post in &posts {
        assert_eq!(signed_body(&scene, post), expected_payload(&scene, &id));
        assert_eq!(post.headers["x-github-event"], "presubmit");
    }
    assert_eq!(scene.view().statuses["ci/unit"], "pending");
    assert_eq!(scene.backlog().await, (0, 0));
}

#[tokio::test]
async fn a_runner_that_refuses_is_reported_without_its_address() {
    let scene = with_unit(HTTP).await;
    fail_posts(&scene, Fault::Status(403));
    scene.step(OPEN).await;
    assert_eq!(scene.view().statuses["ci/unit"], "error");
    let replies = scene.replies().concat();
    assert!(replies.contains("the runner answered 403") && !replies.contains("/start"));
}

#[tokio::test]
async fn a_runner_that_stays_down_runs_into_the_timeout() {
    let scene = with_unit(&format!("{HTTP}, timeout: 10m")).await;
    fail_posts(&scene, Fault::Status(503));
    scene.step(OPEN).await;
    scene.wait_minutes(30).await;
    assert_eq!(scene.view().statuses["ci/unit"], "error");
    scene.sim.clear_faults();
    scene.sweep().await;
    assert_eq!(scene.sim.take_sunk(), []);
}

#[tokio::test]
async fn a_start_that_waits_for_its_runner_is_called_off_with_the_trust() {
    let scene = with_unit(HTTP).await;
    scene.step("open: {author: stranger, files: [a.go]}").await;
    fail_posts(&scene, Fault::Status(503));
    scene.say("root", "/ok-to-test").await;
    scene.say("root", "/ok-to-test cancel").await;
    scene.sim.clear_faults();
    scene.wait_minutes(30).await;
    assert_eq!(scene.sim.take_sunk(), []);
    assert_eq!(scene.view().statuses["ci/unit"], "error");
}

#[tokio::test]
async fn an_override_that_is_cancelled_before_it_is_written_is_never_written() {
    let scene = Scene::configured("admins: [root]", "plugins: {acme: [override]}", "").await;
    scene.step(OPEN).await;
    scene.step("check: {name: scan, state: failure}").await;
    scene.sim.set_faults(|request| request.is_write.then_some(Fault::ErrorBefore));
    scene.say("root", "/override scan\n/override-cancel scan").await;
    scene.sim.clear_faults();
    scene.sweep().await;
    scene.wait_minutes(10).await;
    scene.say("root", "/override-cancel").await;
    assert!(scene.replies().concat().contains("no override to cancel"), "{:?}", scene.replies());
}

#[tokio::test]
async fn plugins_that_come_after_months_of_forwarding_replay_nothing() {
    let forward = "external_plugins: {acme: [{name: stats, endpoint: 'http://127.0.0.1/hook'}]}";
    let plugins = |names| setup(&format!("{forward}\nplugins: {{{names}}}"), Settings::default());
    let mut scene = Scene::with(plugins("other: [label]")).await;
    scene.step(OPEN).await;
    scene.say("author", "/kind bug").await;
    scene.sweep().await;

    scene.stage.restart(plugins("acme: [label]")).await.unwrap();
    scene.sweep().await;
    scene.say("author", "/kind feature").await;
    assert_eq!(scene.labels(), ["kind/feature"]);
}

#[tokio::test]
async fn the_failed_tests_comment_is_true_of_the_head_and_new_only_for_a_new_failure() {
    let scene = with_jobs("{name: unit, always_run: true}, {name: lint, always_run: true}").await;
    let report = || {
        let mut comments = scene.view().comments;
        assert!(comments.len() < 2);
        comments.pop().map(|it| (it.id, ["| unit", "| lint"].map(|row| it.body.contains(row))))
    };
    scene.step(OPEN).await;
    scene.step("status: {context: unit, state: failure}").await;
    let (first, rows) = report().unwrap();
    assert_eq!(rows, [true, false]);
    scene.step("status: {context: lint, state: error}").await;
    let (second, rows) = report().unwrap();
    assert_eq!((second > first, rows), (true, [true, true]));
    scene.say("author", "/test unit").await;
    assert_eq!(report(), Some((second, [false, true])));
    scene.step("push: {}").await;
    assert_eq!(report(), None);
}

#[tokio::test]
async fn a_timeout_is_reported_once_though_writing_its_status_takes_time() {
    let scene = with_unit("timeout: 5m").await;
    scene.step(OPEN).await;
    let clock = scene.stage.clock.clone();
    scene.sim.set_faults(move |request| {
        if request.is_write {
            clock.advance(SignedDuration::from_secs(2));
        }
        None
    });
    scene.wait_minutes(10).await;
    scene.say("author", "/test ?").await;
    let is_report = |kind: &EffectKind| matches!(kind, EffectKind::CommentPosted { body, .. } if body.contains("test report"));
    assert_eq!(scene.sim.effects().iter().filter(|it| is_report(&it.kind)).count(), 1);
}

#[tokio::test]
async fn the_list_of_jobs_goes_with_the_next_valid_command() {
    let scene = with_unit("").await;
    scene.step(OPEN).await;
    scene.say("author", "/test ?").await;
    assert_eq!(scene.replies().len(), 1);
    scene.say("author", "/test unit").await;
    assert_eq!(scene.replies(), [""; 0]);
}

async fn with_external_plugin() -> Scene {
    let plugin = "{name: stats, endpoint: 'http://127.0.0.1/hook', events: [issue_comment]}";
    let file = format!("plugins: {{acme: [hold]}}\nexternal_plugins: {{acme: [{plugin}]}}");
    let scene = Scene::with(setup(&file, Settings::default())).await;
    scene.step(OPEN).await;
    scene
}

fn forwarded_comments(scene: &Scene) -> Vec<Value> {
    let text = |post: Sunk| {
        assert_eq!(post.headers["x-github-event"], "issue_comment");
        signed_body(scene, &post)["comment"]["body"].clone()
    };
    scene.sim.take_sunk().into_iter().map(text).collect()
}

#[tokio::test]
async fn an_external_plugin_gets_its_events_signed_and_in_order_after_an_outage() {
    let scene = with_external_plugin().await;
    fail_posts(&scene, Fault::Status(503));
    scene.say("author", "One").await;
    scene.say("author", "/hold").await;
    assert_eq!(scene.labels(), ["do-not-merge/hold"]);
    scene.sim.clear_faults();
    scene.wait_minutes(30).await;
    assert_eq!(forwarded_comments(&scene), ["One", "/hold"]);
}

#[tokio::test]
async fn a_webhook_that_an_external_plugin_rejects_holds_up_no_other() {
    let scene = with_external_plugin().await;
    fail_posts(&scene, Fault::Status(400));
    scene.say("author", "One").await;
    scene.sim.clear_faults();
    scene.say("author", "Two").await;
    assert_eq!(forwarded_comments(&scene), ["Two"]);
}

#[tokio::test]
async fn a_sweep_revives_the_parked_webhooks_of_a_repository_that_only_forwards() {
    let plugin = "{name: stats, endpoint: 'http://127.0.0.1/hook', events: [issue_comment]}";
    let file = format!("plugins: {{other: [hold]}}\nexternal_plugins: {{acme: [{plugin}]}}");
    let scene = Scene::with(setup(&file, Settings::default())).await;
    scene.step(OPEN).await;
    fail_posts(&scene, Fault::Status(503));
    scene.say("author", "One").await;
    scene.wait_minutes(30).await;
    scene.sim.clear_faults();
    scene.sweep().await;
    assert_eq!(forwarded_comments(&scene), ["One"]);
}

#[tokio::test]
async fn an_override_is_tried_again_though_a_check_of_the_same_name_passes() {
    let scene = Scene::configured("admins: [root]", "plugins: {acme: [override]}", "").await;
    scene.step(OPEN).await;
    scene.step("workflow: {name: build, state: success}").await;
    scene.step("check: {name: build, state: failure}").await;
    scene.sim.set_faults(|request| request.is_write.then_some(Fault::ErrorBefore));
    scene.say("root", "/override build").await;
    scene.sim.clear_faults();
    scene.wait_minutes(10).await;
    scene.say("root", "/override build").await;
    assert!(scene.replies().concat().contains("nothing to override"), "{:?}", scene.replies());
}
