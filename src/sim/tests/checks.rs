//! Statuses, check runs and reviews by the App and by others.

use serde_json::json;

use super::harness::{Hub, each};
use crate::sim::EffectKind;

#[tokio::test]
async fn a_status_replaces_its_context_in_any_case() {
    let hub = Hub::with_pull_request().await;
    hub.play("status: {context: UNIT, state: failure}");
    let line = format!("POST ~/statuses/{}", hub.head());
    for (length, status) in [(140, 201), (141, 422)] {
        let body = json!({"context": "unit", "state": "success", "description": "é".repeat(length), "target_url": "https://ci.example.com/1"});
        assert_eq!(hub.send(&line, body).await.status, status);
    }
    let unknown = format!("POST ~/statuses/{}", "0".repeat(40));
    assert_eq!(hub.send(&unknown, json!({"state": "success"})).await.status, 422);
    assert_eq!(json!(hub.view().statuses), json!({"unit": "success"}));
    assert_eq!(hub.view().status_descriptions["unit"], "é".repeat(140));
    assert_eq!(hub.webhooks().0, ["status", "status"]);
    assert_eq!(hub.sim.effects().iter().map(|it| it.number).collect::<Vec<_>>(), [1]);
    let pull = hub.pull("headRef { target { ... on Commit { status { contexts { targetUrl createdAt creator { login } } } } } }").await;
    let contexts = &pull["headRef"]["target"]["status"]["contexts"];
    assert_eq!(each(contexts, "/creator/login"), json!(["bowsprit"]));
}

#[tokio::test]
async fn each_app_has_its_own_suite() {
    let hub = Hub::with_pull_request().await;
    hub.play("workflow: {name: e2e, state: failure}\ncheck: {name: lint, state: queued}\ncheck: {name: lint, state: failure}");
    assert_eq!(json!(hub.view().checks), json!({"e2e": "failure", "lint": "failure"}));
    let body = json!({"name": "lint", "head_sha": hub.head(), "status": "completed", "conclusion": "success", "output": {"title": "Overridden", "summary": "By boss"}});
    assert_eq!(hub.send("POST ~/check-runs", body).await.status, 201);
    assert_eq!(hub.view().checks["lint"], "success");
    assert_eq!(
        hub.effects(),
        [EffectKind::CheckRunCreated { name: "lint".into(), state: "success".into() }]
    );
    assert_eq!(
        hub.webhooks().0[1..],
        ["check_run.created", "check_run.completed", "check_run.completed"]
    );
    let pull = hub.pull("headRef { target { ... on Commit { checkSuites(first: 9) { nodes { status conclusion workflowRun { url } checkRuns(first: 9) { nodes { name status conclusion detailsUrl completedAt } } } } } } }").await;
    let suites = &pull["headRef"]["target"]["checkSuites"]["nodes"];
    assert_eq!(
        each(suites, "/checkRuns/nodes/0/conclusion"),
        json!(["FAILURE", "SUCCESS", "FAILURE"])
    );
    assert!(suites[0]["workflowRun"]["url"].is_string() && suites[2]["workflowRun"].is_null());

    let apps = "{ repository(owner: \"acme\", name: \"widgets\") { pullRequest(number: 1) { headRef { target { ... on Commit { checkSuites(first: 9) { nodes { app { slug } } } } } } } } }";
    let answer = hub.query(apps, json!({})).await;
    let suites = &answer["data"]["repository"]["pullRequest"]["headRef"]["target"]["checkSuites"];
    assert_eq!(each(&suites["nodes"], "/app/slug"), json!(["github-actions", "bowsprit", null]));
    assert_eq!(each(&answer["errors"], "/type"), json!(["FORBIDDEN"]));

    hub.sim.stop_recording();
    let unconcluded = json!({"name": "lint", "head_sha": hub.head(), "status": "completed"});
    assert_eq!(hub.send("POST ~/check-runs", unconcluded).await.status, 422);
}

#[tokio::test]
async fn a_review_comments_only_on_the_diff() {
    let hub = Hub::with_pull_request().await;
    for (path, status) in [("docs/b.md", 422), ("pkg/a.go", 200)] {
        let comments = json!([{"path": "pkg/a.go", "line": 1, "body": "one"}, {"path": path, "line": 2, "body": "two"}]);
        let body = json!({"event": "COMMENT", "commit_id": hub.head(), "body": "Look", "comments": comments});
        assert_eq!(hub.send("POST ~/pulls/1/reviews", body).await.status, status);
    }
    assert_eq!(hub.view().reviews, ["Look", "one", "two"]);
    assert_eq!((hub.view().comments.len(), hub.effects().len()), (0, 1));
    let inline = "pull_request_review_comment.created";
    assert_eq!(hub.webhooks().0, ["pull_request_review.submitted", inline, inline]);
    let pull = hub.pull("reviews(first: 9) { nodes { viewerDidAuthor comments(first: 9) { nodes { path line } } } }").await;
    let review = &pull["reviews"]["nodes"][0];
    assert_eq!(review["viewerDidAuthor"], true);
    assert_eq!(each(&review["comments"]["nodes"], "/line"), json!([1, 2]));
}

#[tokio::test]
async fn a_person_submits_inline_comments_with_a_review() {
    let hub = Hub::with_pull_request().await;
    hub.play("review: {user: boss, state: approved, comments: [one, two]}");
    let inline = "pull_request_review_comment.created";
    assert_eq!(hub.webhooks().0, ["pull_request_review.submitted", inline, inline]);
    let pull =
        hub.pull("reviews(first: 9) { nodes { comments(first: 9) { nodes { body } } } }").await;
    let comments = &pull["reviews"]["nodes"][0]["comments"]["nodes"];
    assert_eq!(each(comments, "/body"), json!(["one", "two"]));
}
