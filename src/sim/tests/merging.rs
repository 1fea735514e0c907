//! Merging a pull request, and updating its branch.

use serde_json::{Value, json};

use super::harness::{Hub, Response, each};
use crate::sim::{EffectKind, MergeMethod, WorkflowState};

async fn merge(hub: &Hub, number: u64, method: &str) -> Response {
    let body = json!({"sha": hub.head_of(number), "merge_method": method});
    hub.send(&format!("PUT ~/pulls/{number}/merge"), body).await
}

async fn field(hub: &Hub, name: &str) -> Value {
    hub.pull(name).await[name].take()
}

#[tokio::test]
async fn each_method_writes_its_own_commits() {
    for (method, messages, parents, author) in [
        (
            "merge",
            &["Merge pull request #1 from author/change-1\n\nA change"][..],
            2,
            "bowsprit[bot]",
        ),
        ("squash", &["A change (#1)\n\n* one\n\n* two"], 1, "author"),
        ("rebase", &["two", "one"], 1, "author"),
    ] {
        let hub = Hub::new().await;
        hub.play(
            "open: {author: author, files: [{path: a, text: A}], commits: [one]}
             push: {files: [{path: a, text: A}, {path: b, text: B}], commits: [two]}
             base_push: {files: {c: C}}",
        );
        let before = hub.tip("main");
        hub.sim.take_webhooks();
        let answer = merge(&hub, 1, method).await;
        assert_eq!((answer.status, &answer.body["sha"]), (200, &json!(hub.tip("main"))));
        let log = hub.sim.log(&hub.repo, "main").unwrap();
        let (new, old) = log.split_at(messages.len());
        assert_eq!(new.iter().map(|it| &it.message).collect::<Vec<_>>(), messages);
        assert_eq!((new[0].parents.len(), &*new[0].author), (parents, author));
        assert_eq!(old[0].sha, before);
        assert_eq!(["a", "b", "c"].map(|it| hub.file("main", it).unwrap()), ["A", "B", "C"]);
        assert_eq!(hub.webhooks().0, ["pull_request.closed", "push"]);
        assert_eq!(merge(&hub, 1, method).await.status, 405);
    }
}

#[tokio::test]
async fn a_moved_head_is_not_merged() {
    let hub = Hub::with_pull_request().await;
    let stale = json!({"sha": hub.head()});
    hub.play("push: {}");
    assert_eq!(hub.send("PUT ~/pulls/1/merge", stale).await.status, 409);
    assert_eq!((hub.effects(), hub.sim.merges()), (vec![], vec![]));
}

#[tokio::test]
async fn a_refusal_gives_githubs_reason() {
    let green = "status: {context: unit, state: success}";
    for (repo, steps, reason, state) in [
        ("", "base_push: {conflicts: true}", "is not mergeable", "DIRTY"),
        ("", "draft: {}", "is still a draft", "DRAFT"),
        ("merge_methods: [squash]", "", "Merge commits are not allowed", "CLEAN"),
        ("required_checks: [unit]", "", "\"unit\" is expected", "BLOCKED"),
        ("required_checks: [a, b]", "", "2 of 2 required status checks", "BLOCKED"),
        (
            "ruleset_checks: [unit]",
            "check: {name: unit, state: queued}",
            "rule violations",
            "BLOCKED",
        ),
        (
            "required_checks: [unit]",
            &format!("{green}\nworkflow: {{name: unit, state: failure}}"),
            "\"unit\" is failing",
            "BLOCKED",
        ),
        (
            "required_checks: [unit]\nrequire_up_to_date: true",
            &format!("{green}\nbase_push: {{}}"),
            "\"unit\" is expected",
            "BEHIND",
        ),
        (
            "required_reviews: 1",
            "review: {user: stranger, state: approved}",
            "At least 1",
            "BLOCKED",
        ),
        ("merge_queue: true", "status: {context: a, state: error}", "merge queue", "UNSTABLE"),
    ] {
        let hub = Hub::with(repo).await;
        hub.play(&format!("open: {{author: author, files: [a]}}\n{steps}"));
        let answer = merge(&hub, 1, "merge").await;
        assert_eq!(answer.status, 405, "{reason}");
        assert!(answer.body["message"].as_str().unwrap().contains(reason), "{}", answer.body);
        assert_eq!(field(&hub, "mergeStateStatus").await, state, "{reason}");
    }
}

#[tokio::test]
async fn reviews_are_decided_only_where_they_are_required() {
    let hub = Hub::with("required_reviews: 1").await;
    for (step, decision) in [
        ("open: {author: author, files: [a]}", "REVIEW_REQUIRED"),
        ("review: {user: boss, state: approved}", "APPROVED"),
        ("review: {user: reviewer, state: changes_requested}", "CHANGES_REQUESTED"),
        ("dismiss: {user: boss, of: reviewer}", "APPROVED"),
    ] {
        hub.play(step);
        assert_eq!(field(&hub, "reviewDecision").await, decision, "{step}");
    }
    assert_eq!(merge(&hub, 1, "merge").await.status, 200);

    let unprotected = Hub::with_pull_request().await;
    unprotected.play("review: {user: boss, state: approved}");
    assert_eq!(field(&unprotected, "reviewDecision").await, Value::Null);
}

#[tokio::test]
async fn a_merge_makes_those_that_differ_on_a_file_conflict() {
    let hub = Hub::with("lazy_mergeability: true").await;
    for file in ["a, text: x", "a, text: y", "a, text: y", "a/b, text: z"] {
        hub.step(0, &format!("open: {{author: author, files: [{{path: {file}}}]}}")).unwrap();
    }
    assert_eq!(merge(&hub, 2, "squash").await.status, 200);
    let fields = "pullRequests(states: OPEN, first: 9) { nodes { mergeable mergeStateStatus canBeRebased } }";
    let unknown =
        json!({"mergeable": "UNKNOWN", "mergeStateStatus": "UNKNOWN", "canBeRebased": false});
    assert_eq!(hub.repository(fields).await["pullRequests"]["nodes"][1], unknown);
    let settled = hub.repository(fields).await["pullRequests"]["nodes"].take();
    assert_eq!(each(&settled, "/mergeable"), json!(["CONFLICTING", "MERGEABLE", "CONFLICTING"]));
    assert_eq!(merge(&hub, 1, "merge").await.status, 405);

    // The author resolves it in a merge commit, which a rebase would drop.
    hub.play("push: {files: [{path: a, text: both}]}");
    assert_eq!(merge(&hub, 1, "rebase").await.body["message"], "This branch can't be rebased");
    assert_eq!(merge(&hub, 1, "merge").await.status, 200);
    assert_eq!(hub.file("main", "a").unwrap(), "both");
}

#[tokio::test]
async fn a_base_push_conflicts_with_its_own_thread_only_if_it_says_so() {
    let hub = Hub::with_pull_request().await;
    hub.step(0, "open: {author: ann, files: [pkg/a.go]}").unwrap();
    hub.play("base_push: {files: {pkg/a.go: other}}");
    let all = hub.repository("pullRequests(first: 9) { nodes { mergeable } }").await;
    let expected = json!(["MERGEABLE", "CONFLICTING"]);
    assert_eq!(each(&all["pullRequests"]["nodes"], "/mergeable"), expected);
}

#[tokio::test]
async fn a_merge_is_recorded_with_what_the_app_last_saw() {
    let hub = Hub::with_pull_request().await;
    hub.play(
        "label: {user: boss, name: lgtm}
         status: {context: unit, state: success, description: fine}
         workflow: {name: e2e, state: action_required}",
    );
    hub.pull("labels(first: 9) { nodes { name } }").await;
    hub.play("label: {user: boss, name: hold}\nbase_push: {}");
    let before = hub.tip("main");
    let body = json!({"merge_method": "squash", "commit_title": "Title", "commit_message": "Text"});
    hub.send("PUT ~/pulls/1/merge", body).await;
    let [record] = &hub.sim.merges()[..] else { panic!("not one merge") };
    assert_eq!(
        (&record.head, &record.base_before, record.up_to_date),
        (&hub.head(), &before, false)
    );
    assert_eq!((&*record.commit_title, &*record.commit_message), ("Title", "Text"));
    assert_eq!(record.view.labels, ["hold", "lgtm"]);
    assert_eq!(record.view.status_descriptions["unit"], "fine");
    assert_eq!(record.runs["e2e"], WorkflowState::ActionRequired);
    assert!(record.had_at_last_read("lgtm") && !record.had_at_last_read("hold"));
    assert_eq!(hub.effects(), [EffectKind::Merged(MergeMethod::Squash)]);
}

#[tokio::test]
async fn an_update_merges_the_base_into_the_head() {
    let hub = Hub::new().await;
    hub.play("open: {author: author, files: [{path: moved, from: pkg/a.go}]}");
    let update =
        |head: String| hub.send("PUT ~/pulls/1/update-branch", json!({"expected_head_sha": head}));
    let old = hub.head();
    assert_eq!(update(old.clone()).await.status, 422);
    hub.play("base_push: {files: {c: C}}");
    hub.sim.take_webhooks();
    assert_eq!(update(hub.tip("main")).await.status, 422);
    assert_eq!(update(old.clone()).await.status, 202);
    let head = hub.sim.log(&hub.repo, &hub.head()).unwrap().remove(0);
    assert_eq!((head.parents, &*head.author), (vec![old, hub.tip("main")], "bowsprit[bot]"));
    let (names, payloads) = hub.webhooks();
    assert_eq!(names, ["pull_request.synchronize"]);
    assert_eq!(payloads[0]["sender"]["login"], "bowsprit[bot]");
    let compared = hub.call(&format!("GET ~/compare/main...{}", hub.head())).await.body;
    assert_eq!(each(&compared["files"], "/previous_filename"), json!(["pkg/a.go"]));
    assert_eq!(field(&hub, "canBeRebased").await, true);
    hub.play("base_push: {conflicts: true}");
    assert_eq!(update(hub.head()).await.body["message"], "merge conflict between base and head");
}

#[tokio::test]
async fn a_fork_can_be_closed_to_updates() {
    let hub = Hub::new().await;
    hub.play("open: {author: ann, files: [a], maintainer_can_modify: false}\nbase_push: {}");
    assert_eq!(hub.call("PUT ~/pulls/1/update-branch").await.status, 403);
    let expected =
        json!({"maintainerCanModify": false, "headRepository": {"nameWithOwner": "ann/widgets"}});
    assert_eq!(hub.pull("maintainerCanModify headRepository { nameWithOwner }").await, expected);
}

#[tokio::test]
async fn a_repository_lists_its_methods_and_filters_its_threads() {
    let others = "others: [{author: a, issue: true, labels: [blocker]}, {author: a, issue: true}, {author: a}]";
    let hub = Hub::with(&format!("merge_methods: [squash]\n{others}")).await;
    hub.play("open: {author: author, files: [a], branch: fix}");
    let found = hub
        .repository(
            r#"mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed viewerPermission
        issues(labels: ["BLOCKER", "other"], states: OPEN, first: 9) { nodes { number } }
        pullRequests(headRefName: "fix", baseRefName: "main", first: 9) { nodes { number } }"#,
        )
        .await;
    let expected = json!({
        "mergeCommitAllowed": false, "squashMergeAllowed": true, "rebaseMergeAllowed": false,
        "viewerPermission": null,
        "issues": {"nodes": [{"number": 2}]}, "pullRequests": {"nodes": [{"number": 1}]},
    });
    assert_eq!(found, expected);
}
