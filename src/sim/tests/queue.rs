//! The merge queue.

use serde_json::{Value, json};

use super::harness::{Hub, each};
use crate::sim::{EffectKind, SimError};

const GREEN: &str = "status: {context: unit, state: success}";
const GROUP_GREEN: &str = "status: {context: unit, state: success, merge_group: true}";

/// With one green pull request for each file.
async fn with_queue(files: &[&str]) -> Hub {
    let hub = Hub::with("merge_queue: true\nruleset_checks: [unit]").await;
    for file in files {
        let number = hub.step(0, &format!("open: {{author: author, files: [{file}]}}")).unwrap();
        hub.step(number, GREEN).unwrap();
    }
    hub.sim.take_webhooks();
    hub
}

async fn id(hub: &Hub, number: u64) -> Value {
    let mut found = hub.repository(&format!("pullRequest(number: {number}) {{ id }}")).await;
    found["pullRequest"]["id"].take()
}

async fn enqueue(hub: &Hub, number: u64, head: &str) -> Value {
    let mutation = "mutation($id: ID!, $head: GitObjectID) { enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { mergeQueueEntry { id position state enqueuedAt enqueuer { login } headCommit { oid } } } }";
    hub.query(mutation, json!({"id": id(hub, number).await, "head": head})).await
}

/// The queue's own webhooks, each with its reason.
fn news(hub: &Hub) -> Vec<String> {
    let (names, payloads) = hub.webhooks();
    let all = names.iter().zip(&payloads).filter_map(|(name, payload)| {
        let reason = payload["reason"].as_str().unwrap_or_default();
        Some(format!("{} {reason}", name.split_once('.')?.1).trim_end().to_owned())
    });
    all.collect()
}

fn group(hub: &Hub, number: u64) -> Option<String> {
    hub.sim.view(&hub.repo, number).unwrap().merge_group
}

#[tokio::test]
async fn an_entry_merges_once_its_group_passes() {
    let hub = with_queue(&["a"]).await;
    let rules = hub.call("GET ~/rules/branches/main").await.body;
    assert_eq!(each(&rules, "/type"), json!(["required_status_checks", "merge_queue"]));
    let answer = enqueue(&hub, 1, &hub.head()).await;
    let head = group(&hub, 1).unwrap();
    assert_eq!(answer["data"]["enqueuePullRequest"]["mergeQueueEntry"]["headCommit"]["oid"], head);
    assert_eq!(news(&hub), ["enqueued", "checks_requested"]);
    let state = hub.pull("isMergeQueueEnabled isInMergeQueue").await;
    assert_eq!(state, json!({"isMergeQueueEnabled": true, "isInMergeQueue": true}));

    let passed = json!({"context": "unit", "state": "success"});
    hub.send(&format!("POST ~/statuses/{head}"), passed).await;
    assert_eq!(news(&hub), ["closed", "destroyed merged", "dequeued MERGE"]);
    assert_eq!(hub.sim.branches(&hub.repo).unwrap(), [("main".to_owned(), head)].into());
    assert!(hub.sim.merges()[0].queued && hub.view().state == "merged");
    assert!(hub.sim.effects().iter().all(|effect| effect.number == 1));
}

#[tokio::test]
async fn a_failure_sends_those_behind_back_to_be_tested() {
    let hub = with_queue(&["a", "b"]).await;
    for number in [1, 2] {
        hub.step(number, "enqueue: {}").unwrap();
    }
    hub.step(2, GROUP_GREEN).unwrap();
    assert!(hub.file(&group(&hub, 2).unwrap(), "a").is_some());
    hub.sim.take_webhooks();
    hub.play("workflow: {name: unit, state: failure, merge_group: true}");
    let expected = [
        "completed",
        "destroyed dequeued",
        "dequeued CI_FAILURE",
        "destroyed invalidated",
        "checks_requested",
    ];
    assert_eq!(news(&hub), expected);
    hub.step(2, "check: {name: unit, state: success, merge_group: true}").unwrap();
    assert_eq!(["a", "b"].map(|path| hub.file("main", path).is_some()), [false, true]);
    assert_eq!(hub.sim.merges(), []);
    assert_eq!(hub.step(1, GROUP_GREEN), Err(SimError::NotQueued(1)));
}

#[tokio::test]
async fn an_entry_leaves_on_a_push_a_conflict_or_request() {
    let hub = with_queue(&["a", "a"]).await;
    hub.play("enqueue: {}");
    hub.step(2, "enqueue: {}").unwrap();
    assert_eq!(news(&hub)[2..], ["enqueued", "dequeued MERGE_CONFLICT"]);
    hub.play("push: {}");
    assert_eq!(news(&hub), ["synchronize", "destroyed dequeued", "dequeued MANUAL"]);

    hub.play(&format!("{GREEN}\nenqueue: {{}}"));
    let dequeue =
        "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }";
    for error in [None, Some("UNPROCESSABLE")] {
        let answer = hub.query(dequeue, json!({"id": id(&hub, 1).await})).await;
        assert_eq!(answer["errors"][0]["type"].as_str(), error);
    }
    assert_eq!(hub.effects(), [EffectKind::Dequeued]);
    let pull = hub.pull("timelineItems(last: 2) { nodes { __typename ... on RemovedFromMergeQueueEvent { reason } } }").await;
    let types = json!(["AddedToMergeQueueEvent", "RemovedFromMergeQueueEvent"]);
    assert_eq!(each(&pull["timelineItems"]["nodes"], "/__typename"), types);
}

#[tokio::test]
async fn only_a_head_that_could_merge_joins() {
    let hub = with_queue(&["a"]).await;
    let refusal = async |hub: &Hub, head: &str| {
        enqueue(hub, 1, head).await["errors"][0]["message"].to_string()
    };
    let stale = hub.head();
    hub.play("push: {}");
    assert!(refusal(&hub, &stale).await.contains("Head branch was modified"));
    assert!(refusal(&hub, &hub.head()).await.contains("is expected"));
    hub.play(&format!("{GREEN}\nenqueue: {{}}"));
    assert!(refusal(&hub, &hub.head()).await.contains("already in the queue"));
    let plain = Hub::with_pull_request().await;
    assert!(refusal(&plain, &plain.head()).await.contains("No merge queue"));
}
