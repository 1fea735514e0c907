//! What the App can change, and what GitHub refuses or ignores.

use serde_json::json;

use super::harness::{Hub, each};
use crate::sim::EffectKind;

#[tokio::test]
async fn a_comment_is_posted_edited_and_deleted() {
    let hub = Hub::with_pull_request().await;
    let id = hub.comment("one").await.body["id"].as_u64().unwrap();
    assert!(id > u64::from(u32::MAX));
    hub.send(&format!("PATCH ~/issues/comments/{id}"), json!({"body": "two"})).await;
    assert_eq!(hub.view().comments[0].body, "two");
    for status in [204, 404] {
        assert_eq!(hub.call(&format!("DELETE ~/issues/comments/{id}")).await.status, status);
    }
    let expected = [
        EffectKind::CommentPosted { id, body: "one".into() },
        EffectKind::CommentEdited { id, body: "two".into() },
        EffectKind::CommentDeleted { id },
    ];
    assert_eq!(hub.effects(), expected);
    let (names, payloads) = hub.webhooks();
    assert_eq!(names, ["issue_comment.created", "issue_comment.edited", "issue_comment.deleted"]);
    assert_eq!(payloads[0]["sender"]["login"], "bowsprit[bot]");
}

#[tokio::test]
async fn a_comment_holds_65536_characters() {
    let hub = Hub::with_pull_request().await;
    assert_eq!(hub.comment(&"é".repeat(65_536)).await.status, 201);
    assert_eq!(hub.comment(&"a".repeat(65_537)).await.status, 422);
}

#[tokio::test]
async fn labels_match_without_case_and_change_once() {
    let hub = Hub::with_pull_request().await;
    let add = |labels| hub.send("POST ~/issues/1/labels", json!({"labels": labels}));
    assert_eq!(each(&add(["KIND/bug", "new"]).await.body, "/name"), json!(["kind/Bug", "new"]));
    assert_eq!(add(["NEW", "new"]).await.status, 200);
    assert_eq!(add(["fine", &"x".repeat(51)]).await.status, 422);
    for status in [200, 404] {
        assert_eq!(hub.call("DELETE ~/issues/1/labels/kind%2Fbug").await.status, status);
    }
    assert_eq!(hub.view().labels, ["new"]);
    assert_eq!(hub.effects().len(), 3);
}

#[tokio::test]
async fn the_unassignable_are_silently_ignored() {
    let hub = Hub::with_pull_request().await;
    hub.play("comment: {user: passer-by, body: hi}\nreview_comment: {user: lurker, body: hi}");
    let body = json!({"assignees": ["REVIEWER", "lurker", "nobody", "passer-by"]});
    let assigned = hub.send("POST ~/issues/1/assignees", body).await;
    assert_eq!(each(&assigned.body["assignees"], "/login"), json!(["Reviewer", "passer-by"]));
    hub.send("DELETE ~/issues/1/assignees", json!({"assignees": ["reviewer", "nobody"]})).await;
    assert_eq!(hub.view().assignees, ["passer-by"]);
}

#[tokio::test]
async fn ten_can_be_assigned() {
    let hub = Hub::with_pull_request().await;
    let users: Vec<_> = (0..11).map(|n| format!("user{n}")).collect();
    users.iter().for_each(|user| hub.play(&format!("comment: {{user: {user}, body: hi}}")));
    hub.send("POST ~/issues/1/assignees", json!({"assignees": users})).await;
    assert_eq!(hub.view().assignees, users[..10]);
}

#[tokio::test]
async fn one_bad_reviewer_fails_the_batch() {
    let hub = Hub::with_pull_request().await;
    for bad in ["author", "teammate", "nobody"] {
        let body = json!({"reviewers": ["boss", bad]});
        assert_eq!(hub.send("POST ~/pulls/1/requested_reviewers", body).await.status, 422);
    }
    assert_eq!(hub.effects(), []);
}

#[tokio::test]
async fn a_review_clears_its_request_but_an_inline_comment_does_not() {
    let hub = Hub::with_pull_request().await;
    hub.play("label: {user: boss, name: lgtm}");
    let body = json!({"reviewers": ["boss", "outsider"], "team_reviewers": ["core"]});
    assert_eq!(hub.send("POST ~/pulls/1/requested_reviewers", body.clone()).await.status, 201);
    hub.play("review: {user: boss, state: commented}\nreview_comment: {user: outsider, body: a}");
    assert_eq!(hub.view().reviewers, ["acme/core", "outsider"]);
    let fields = "reviewRequests(first: 9) { nodes { requestedReviewer { ... on User { login } ... on Team { combinedSlug } } } }";
    let requested = each(&hub.pull(fields).await["reviewRequests"]["nodes"], "/requestedReviewer");
    assert_eq!(requested, json!([{"login": "outsider"}, {"combinedSlug": "acme/core"}]));
    assert_eq!(hub.send("DELETE ~/pulls/1/requested_reviewers", body).await.status, 200);
    assert!(hub.view().reviewers.is_empty());
}

#[tokio::test]
async fn a_run_restarts_only_from_the_right_state() {
    for (state, verb, attempt) in [
        ("failure", "rerun-failed-jobs", Some(2)),
        ("success", "rerun-failed-jobs", None),
        ("queued", "rerun-failed-jobs", None),
        ("success", "rerun", Some(2)),
        ("action_required", "rerun", None),
        ("action_required", "approve", Some(1)),
        ("failure", "approve", None),
    ] {
        let hub = Hub::with_pull_request().await;
        hub.play(&format!("workflow: {{name: e2e, state: {state}}}"));
        let id = hub.webhooks().1[0]["workflow_run"]["id"].take();
        let status = hub.call(&format!("POST ~/actions/runs/{id}/{verb}")).await.status;
        assert_eq!(status, attempt.map_or(403, |_| 201), "{verb} after {state}");
        let echo = hub.webhooks().1.pop().unwrap_or_default();
        assert_eq!(echo["workflow_run"]["run_attempt"].as_u64(), attempt);
        assert_eq!(hub.sim.take_jobs(&hub.repo, 1), Vec::from_iter(attempt.map(|_| "e2e")));
    }
}
