//! Refs that are no branches, and the workflows that the App's pushes start.

use serde_json::json;

use super::harness::{Hub, text};

const WORKFLOW: &str = "name: CI\\non: {push: {branches: [try/**], paths: [pkg/**]}}";

#[tokio::test]
async fn a_push_starts_workflows_unless_it_is_skipped_and_a_run_can_be_cancelled() {
    let hub = Hub::with_pull_request().await;
    hub.play(&format!("base_push: {{files: {{.github/workflows/ci.yml: \"{WORKFLOW}\"}}}}"));
    let (tip, start) =
        (hub.tip("main"), json!({"ref": "refs/heads/try/1", "sha": hub.tip("main")}));
    assert_eq!(hub.send("POST ~/git/refs", start).await.status, 201);
    let merge = |message| json!({"base": "try/1", "head": hub.head(), "commit_message": message});
    hub.send("POST ~/merges", merge("Scratch [skip ci]")).await;
    assert!(hub.sim.take_tests().is_empty());

    hub.send("PATCH ~/git/refs/heads/try/1", json!({"sha": tip, "force": true})).await;
    let merged = text(&hub.send("POST ~/merges", merge("Try it")).await.body["sha"]);
    let test = hub.sim.take_tests().pop().unwrap();
    assert_eq!((test.name.as_str(), &test.commit), ("CI", &merged));
    assert_eq!(hub.sim.exposed_commits(), [tip.clone(), tip, merged.clone()]);

    let runs = hub.call(&format!("GET ~/actions/runs?head_sha={merged}")).await.body;
    let cancel = format!("POST ~/actions/runs/{}/cancel", runs["workflow_runs"][0]["id"]);
    assert_eq!([hub.call(&cancel).await.status, hub.call(&cancel).await.status], [202, 409]);
    assert!(!hub.sim.finish_test(&test, true).unwrap());
}

#[tokio::test]
async fn a_ref_outside_the_branches_is_heard_of_by_nobody_and_bound_by_no_ruleset() {
    let hub = Hub::with_pull_request().await;
    hub.sim.add_rule_to_all_branches(&hub.repo, "creation").unwrap();
    let create = async |name| {
        hub.send("POST ~/git/refs", json!({"ref": name, "sha": hub.head()})).await.status
    };
    assert_eq!([create("refs/heads/a").await, create("refs/kept/a").await], [422, 201]);
    assert_eq!(hub.call("GET ~/rules/branches/a").await.body[0]["type"], "creation");
    assert_eq!(
        (hub.sim.own_refs(&hub.repo).unwrap(), hub.webhooks().0),
        (vec!["refs/kept/a".to_owned()], vec![])
    );
    assert_eq!(hub.call("DELETE ~/git/refs/kept/a").await.status, 204);
    assert!(hub.sim.own_refs(&hub.repo).unwrap().is_empty());
}
