//! `.github/bowsprit.yaml`.

use serde_json::json;

use super::scene::{OPEN, Scene, read};
use crate::domain::RepoName;

const ALLOWED: &str = "repo_config: {allowed: [acme]}";
const TWO_REVIEWERS: &str = "lgtm: {minimum_reviewers: 2}";

fn write_config(scene: &Scene, repo: &RepoName, text: &str) {
    let push = json!({"base_push": {"files": {".github/bowsprit.yaml": text}}}).to_string();
    scene.sim.perform(repo, 1, &read(&push)).unwrap();
}

async fn reviewed_once(plugins: &str, config: &str) -> Scene {
    let scene = Scene::configured("", plugins, config).await;
    scene.step(OPEN).await;
    scene.say("reviewer", "/lgtm").await;
    assert_eq!(scene.labels(), ["lgtm"]);
    scene
}

#[tokio::test]
async fn the_file_counts_only_where_the_operator_allows_it() {
    for (plugins, labels) in [(ALLOWED, 0), ("", 1)] {
        let scene = reviewed_once(plugins, "").await;
        write_config(&scene, &scene.repo, TWO_REVIEWERS);
        scene.wait_a_minute().await;
        assert_eq!(scene.labels().len(), labels, "{plugins}");
    }
}

#[tokio::test]
async fn the_organisations_file_stands_in_until_the_repository_has_its_own() {
    let scene = reviewed_once(ALLOWED, "").await;
    let shared = scene.add_repo("acme/.github");
    scene.sim.perform(&shared, 0, &read(OPEN)).unwrap();
    write_config(&scene, &shared, TWO_REVIEWERS);
    scene.wait_a_minute().await;
    assert!(scene.labels().is_empty());

    write_config(&scene, &scene.repo, "lgtm: {minimum_reviewers: 1}");
    scene.lose_webhooks();
    scene.sweep().await;
    assert_eq!(scene.labels(), ["lgtm"]);
}

#[tokio::test]
async fn a_broken_file_keeps_the_last_good_rules_and_merges_nothing() {
    let scene = reviewed_once(ALLOWED, "tide: {queries: [{orgs: [acme], labels: [lgtm]}]}").await;
    for text in [TWO_REVIEWERS, "lgtm: {minimum_reviewrs: 3}"] {
        write_config(&scene, &scene.repo, text);
        scene.wait_a_minute().await;
    }
    scene.step("status: {context: ci, state: success}").await;
    assert!(scene.labels().is_empty());
    scene.say("second", "/lgtm").await;
    assert_eq!((scene.labels(), scene.view().state), (vec!["lgtm".to_owned()], "open".to_owned()));
    assert_eq!(scene.view().statuses["tide"], "error");

    write_config(&scene, &scene.repo, TWO_REVIEWERS);
    scene.wait_a_minute().await;
    assert_eq!(scene.view().state, "merged");
}

#[tokio::test]
async fn a_pull_request_that_changes_the_file_has_it_checked_but_not_obeyed() {
    let scene = reviewed_once(ALLOWED, "").await;
    let push = |text| {
        json!({"push": {"files": [{"path": ".github/bowsprit.yaml", "text": text}]}}).to_string()
    };
    scene.step(&push("runners: {runner: {http: 'http://127.0.0.1:1/x'}}")).await;
    assert_eq!(scene.view().statuses["bowsprit/config"], "failure");
    assert!(
        scene.replies().iter().any(|reply| reply.contains("because of line 1")),
        "{:?}",
        scene.replies()
    );

    scene.step(&push(TWO_REVIEWERS)).await;
    scene.say("reviewer", "/lgtm").await;
    assert_eq!(
        (scene.view().statuses["bowsprit/config"].as_str(), scene.labels()),
        ("success", vec!["lgtm".to_owned()])
    );
}

#[tokio::test]
async fn a_broken_file_is_not_merged_even_where_unknown_contexts_are_skipped() {
    let tide = "tide: {queries: [{orgs: [acme], labels: [lgtm]}], context_options: {skip-unknown-contexts: true}}";
    let scene = Scene::configured("", ALLOWED, tide).await;
    scene
        .step("open: {author: author, files: [{path: .github/bowsprit.yaml, text: 'lgmt: {}'}]}")
        .await;
    scene.step("status: {context: ci, state: success}").await;
    scene.say("reviewer", "/lgtm").await;
    assert_eq!((scene.labels(), scene.view().state), (vec!["lgtm".to_owned()], "open".to_owned()));
}
