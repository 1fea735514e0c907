//! Reads that go back in time, what queries cost, and the other reported quirks.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::harness::Hub;
use crate::sim::{Fault, Quirks};

const LABELS: &str = "labels(first: 9) { nodes { name } }";

#[tokio::test]
async fn a_read_can_miss_recent_changes_until_the_lag_has_passed() {
    let hub = Hub::with_pull_request().await;
    hub.sim.set_lag(Duration::from_secs(5), 0.5);
    hub.step(1, "comment: {user: author, body: first}").unwrap();
    hub.comment("second").await;
    let comments =
        async || hub.pull("comments { totalCount }").await["comments"]["totalCount"].as_u64();
    let mut seen = Vec::new();
    for _ in 0..20 {
        seen.extend(comments().await);
    }
    assert_eq!(BTreeSet::from_iter(&seen), BTreeSet::from([&0, &1, &2]));
    assert!(!seen.is_sorted(), "a later read can be older than an earlier one");

    hub.sim.set_faults(|_| Some(Fault::Stale));
    assert_eq!(comments().await, Some(0));
    hub.clock.advance(SignedDuration::from_secs(5));
    assert_eq!(comments().await, Some(2));
}

#[tokio::test]
async fn a_query_costs_a_point_for_each_hundred_fetches_that_it_could_need() {
    let hub = Hub::with_pull_request().await;
    hub.pull(LABELS).await;
    assert_eq!(hub.sim.take_points(), 1);
    // 1 + 100 + 100 × 5 fetches, although there is only one pull request.
    let reviews = "reviews(first: 5) { nodes { comments(first: 9) { totalCount } } }";
    hub.repository(&format!("pullRequests(first: 100) {{ nodes {{ {reviews} }} }}")).await;
    assert_eq!(hub.sim.take_points(), 6);
}

#[tokio::test]
async fn queries_get_sixty_seconds_of_processor_time_a_minute() {
    let hub = Hub::new().await;
    hub.sim.set_query_time(Duration::from_secs(30));
    let ask =
        async || hub.send("POST /graphql", json!({"query": "{ viewer { login } }"})).await.status;
    assert_eq!([ask().await, ask().await, ask().await], [200, 200, 403]);
    hub.clock.advance(SignedDuration::from_mins(1));
    assert_eq!((ask().await, hub.sim.time_limit_hits()), (200, 1));
}

#[tokio::test]
async fn only_a_smaller_query_helps_where_one_is_too_heavy() {
    let hub = Hub::new().await;
    hub.sim.set_quirks(Quirks { heaviest_query: Some(1), ..Quirks::default() });
    let query = format!(
        r#"{{ repository(owner: "acme", name: "widgets") {{ a: {LABELS} b: {LABELS} }} }}"#
    );
    assert_eq!(
        hub.query(&query, Value::Null).await["errors"][0]["type"],
        "RESOURCE_LIMITS_EXCEEDED"
    );
    assert!(hub.repository(LABELS).await.is_object());
}

#[tokio::test]
async fn an_entry_of_a_list_can_be_null() {
    let hub = Hub::with_pull_request().await;
    hub.play("label: {user: boss, name: kind/Bug}");
    hub.sim.set_quirks(Quirks { null_in: vec!["labels"], ..Quirks::default() });
    assert_eq!(hub.pull(LABELS).await["labels"]["nodes"], json!([null]));
}

#[tokio::test]
async fn a_conflict_can_outlast_the_push_that_mends_it() {
    let hub = Hub::with_pull_request().await;
    let mergeability_takes = Duration::from_secs(5);
    hub.sim.set_quirks(Quirks { mergeability_takes, stale_conflicts: true, ..Quirks::default() });
    let mut answers = Vec::new();
    for step in ["base_push: {conflicts: true}", "push: {}"] {
        hub.play(step);
        answers.push(hub.pull("mergeable").await["mergeable"].take());
        hub.clock.advance(SignedDuration::from_secs(5));
        answers.push(hub.pull("mergeable").await["mergeable"].take());
    }
    assert_eq!(answers, ["UNKNOWN", "CONFLICTING", "CONFLICTING", "MERGEABLE"]);
}
