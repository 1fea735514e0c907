//! Commits, merging, protection and deleting branches.

use serde_json::json;

use super::harness::{Hub, each};
use crate::sim::{EffectKind, SimError};

#[tokio::test]
async fn a_push_adds_commits_and_a_force_push_replaces_them() {
    let hub = Hub::new().await;
    hub.play("open: {author: author, files: [a], commits: [one, {message: two, author: ann}]}");
    hub.play("push: {commits: [{message: three, merge: true}]}");
    let fields = "commits(first: 9) { nodes { commit { oid url message parents { totalCount } author { user { login databaseId } } } } }";
    let commits = hub.pull(fields).await["commits"]["nodes"].take();
    assert_eq!(each(&commits, "/commit/message"), json!(["one", "two", "three"]));
    assert_eq!(each(&commits, "/commit/parents/totalCount"), json!([1, 1, 2]));
    assert_eq!(each(&commits, "/commit/author/user/login"), json!(["author", "ann", "author"]));
    hub.play("push: {force: true, commits: [all]}");
    assert_eq!(
        each(&hub.pull(fields).await["commits"]["nodes"], "/commit/message"),
        json!(["all"])
    );
}

#[tokio::test]
async fn long_lists_of_files_and_commits_are_cut_off() {
    let hub = Hub::new().await;
    let numbered = |count| (0..count).map(|n| format!("n{n:04}")).collect::<Vec<_>>();
    hub.play(&format!("open: {{author: author, files: {:?}}}", numbered(3001)));
    let files = hub.pull("files(last: 1) { totalCount nodes { path } }").await;
    assert_eq!(files["files"], json!({"totalCount": 3001, "nodes": [{"path": "n2999"}]}));
    hub.play(&format!("push: {{force: true, files: [a], commits: {:?}}}", numbered(251)));
    let commits = hub.pull("commits(last: 1) { totalCount nodes { commit { message } } }").await;
    assert_eq!(commits["commits"]["totalCount"], 251);
    assert_eq!(commits["commits"]["nodes"][0]["commit"]["message"], "n0249");
}

#[tokio::test]
async fn changed_lines_are_as_stated_or_else_counted() {
    let hub = Hub::new().await;
    hub.play(r#"open: {author: author, files: [{path: new, lines: 7}, {path: pkg/a.go, text: "x\nx\n"}]}"#);
    let mut pull = hub.pull("files(first: 9) { nodes { additions deletions changeType } }").await;
    assert_eq!(each(&pull["files"]["nodes"], "/changeType"), json!(["ADDED", "MODIFIED"]));
    let compared =
        hub.call(&format!("GET ~/compare/main...{}", hub.head())).await.body["files"].take();
    for files in [pull["files"]["nodes"].take(), compared] {
        assert_eq!(each(&files, "/additions"), json!([7, 2]));
        assert_eq!(each(&files, "/deletions"), json!([0, 1]));
    }
}

#[tokio::test]
async fn a_merge_moves_the_base_and_is_final() {
    let hub = Hub::new().await;
    hub.play("open: {author: author, files: [{path: new, text: hello}]}");
    hub.sim.take_webhooks();
    hub.play("merge: {user: boss}");
    let (names, payloads) = hub.webhooks();
    assert_eq!(names, ["pull_request.closed", "push"]);
    let closed = &payloads[0]["pull_request"];
    assert_eq!((&closed["state"], &closed["merged"]), (&json!("closed"), &json!(true)));
    assert_eq!(closed["head"]["repo"]["full_name"], "author/widgets");
    assert_eq!(closed["merge_commit_sha"], payloads[1]["after"]);
    let file = hub.repository(r#"object(expression: "main:new") { ... on Blob { text } }"#).await;
    assert_eq!(file["object"]["text"], "hello");
    let pull = hub.pull("state merged mergedAt isCrossRepository files(first: 1) { totalCount } timelineItems(first: 9) { nodes { __typename ... on MergedEvent { mergeRefName commit { oid } } } }").await;
    assert_eq!((&pull["state"], &pull["isCrossRepository"]), (&json!("MERGED"), &json!(true)));
    assert_eq!(pull["files"]["totalCount"], 1);
    assert_eq!(
        each(&pull["timelineItems"]["nodes"], "/__typename"),
        json!(["MergedEvent", "ClosedEvent"])
    );
    assert_eq!(hub.view().state, "merged");
    assert_eq!(hub.send("PATCH ~/issues/1", json!({"state": "open"})).await.status, 422);
    assert_eq!(hub.step(1, "merge: {}"), Err(SimError::AlreadyMerged(1)));
}

#[tokio::test]
async fn deleting_a_branch_closes_what_depends_on_it() {
    let hub = Hub::with("required_checks: [unit]\nothers: [{author: ann, base: fix/it}]").await;
    hub.play("open: {author: author, files: [a], branch: fix/it}\npush: {}");
    let fields = "isCrossRepository headRefName headRef { target { oid } }";
    let expected = json!({"isCrossRepository": false, "headRefName": "fix/it", "headRef": {"target": {"oid": hub.head()}}});
    assert_eq!(hub.pull(fields).await, expected);
    hub.sim.take_webhooks();
    for status in [204, 422] {
        assert_eq!(hub.call("DELETE ~/git/refs/heads/fix/it").await.status, status);
    }
    assert_eq!(hub.webhooks().0, ["delete", "push", "pull_request.closed", "pull_request.closed"]);
    assert_eq!(hub.effects(), [EffectKind::BranchDeleted("fix/it".into())]);
    assert!(hub.view().branch_deleted && hub.pull(fields).await["headRef"].is_null());
    assert_eq!(hub.send("PATCH ~/issues/1", json!({"state": "open"})).await.status, 422);
}

#[tokio::test]
async fn protection_and_rulesets_are_read_apart() {
    let hub = Hub::with(
        "required_checks: [unit]\nruleset_checks: [e2e]\nprotected_branches: [release/1]",
    )
    .await;
    let branch = hub.call("GET ~/branches/release/1").await.body;
    assert_eq!(branch["protected"], true);
    assert_eq!(branch["protection"]["required_status_checks"]["contexts"], json!(["unit"]));
    let rules = hub.call("GET ~/rules/branches/release%2F1").await.body;
    assert_eq!(rules[0]["parameters"]["required_status_checks"], json!([{"context": "e2e"}]));
    assert_eq!(hub.call("DELETE ~/git/refs/heads/release/1").await.status, 422);
    assert_eq!(hub.call("GET ~/branches/nonesuch").await.status, 404);

    let open = Hub::new().await;
    assert_eq!(open.call("GET ~/branches/main").await.body["protected"], false);
    assert_eq!(open.call("GET ~/rules/branches/main").await.body, json!([]));
    assert_eq!(open.call("DELETE ~/git/refs/heads/main").await.status, 422);
}

#[tokio::test]
async fn lazy_mergeability_is_unknown_once_after_each_move() {
    let hub = Hub::with("lazy_mergeability: true").await;
    for (step, settled) in [
        ("open: {author: author, files: [a]}", "MERGEABLE"),
        ("base_push: {conflicts: true}", "CONFLICTING"),
        ("push: {}", "MERGEABLE"),
    ] {
        hub.play(step);
        hub.pull("title").await;
        for expected in ["UNKNOWN", settled] {
            assert_eq!(hub.pull("mergeable").await["mergeable"], expected, "{step}");
        }
    }
}
