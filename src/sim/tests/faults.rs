//! Injected failures and rate limits.

use std::time::{Duration, Instant};

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::harness::Hub;
use crate::sim::{Fault, Requests};

#[tokio::test]
async fn only_a_late_failure_takes_effect() {
    for (fault, status, comments) in [
        (Fault::ErrorBefore, Some(502), 0),
        (Fault::Status(500), Some(500), 0),
        (Fault::ErrorAfter, Some(502), 1),
        (Fault::DropAfter, None, 1),
    ] {
        let hub = Hub::with_pull_request().await;
        let installation = Some(hub.installation);
        hub.sim.set_faults(move |it| {
            (it.is_write && it.installation == installation).then_some(fault)
        });
        let sent =
            hub.as_bearer(&hub.token, "POST ~/issues/1/comments", json!({"body": "a"})).await;
        assert_eq!(sent.ok().map(|it| it.status), status, "{fault:?}");
        assert_eq!(hub.view().comments.len(), comments, "{fault:?}");
    }
}

#[tokio::test]
async fn a_hung_request_holds_up_no_other() {
    let hub = Hub::with_pull_request().await;
    hub.sim.set_faults(|it| (it.path.ends_with("/comments")).then_some(Fault::Hang));
    assert!(tokio::time::timeout(Duration::from_millis(50), hub.comment("a")).await.is_err());
    assert_eq!(hub.call("GET ~/git/trees/main").await.status, 200);
    assert_eq!(hub.sim.effects(), []);
}

#[tokio::test]
async fn graphql_fails_under_status_200() {
    let hub = Hub::new().await;
    let query =
        r#"{ repository(owner: "acme", name: "widgets") { labels(first: 9) { nodes { name } } } }"#;
    hub.sim.set_faults(|_| Some(Fault::GraphQlError));
    let answer = hub.query(query, Value::Null).await;
    assert_eq!(answer["data"]["repository"]["labels"]["nodes"], json!([]));
    assert!(answer["errors"][0]["message"].is_string());

    hub.sim.set_faults(|_| Some(Fault::PrimaryLimit { reset_in: Duration::from_secs(9) }));
    assert_eq!(hub.query(query, Value::Null).await["errors"][0]["type"], "RATE_LIMITED");
    hub.sim.clear_faults();
    assert_eq!(hub.query(query, Value::Null).await["errors"], Value::Null);
}

#[tokio::test]
async fn an_injected_limit_says_how_long_to_wait() {
    let hub = Hub::with_pull_request().await;
    let wait = Duration::from_secs(9);
    hub.sim.set_faults(move |_| Some(Fault::PrimaryLimit { reset_in: wait }));
    let refused = hub.comment("a").await;
    assert_eq!((refused.status, refused.header("x-ratelimit-remaining")), (403, "0"));
    assert_eq!(refused.header("x-ratelimit-reset"), (hub.clock.now().as_second() + 9).to_string());

    hub.sim.set_faults(move |_| Some(Fault::SecondaryLimit { retry_after: Some(wait) }));
    assert_eq!(hub.comment("a").await.header("retry-after"), "9");
}

#[tokio::test]
async fn the_primary_limit_resets_after_an_hour() {
    let mut hub = Hub::with_pull_request().await;
    hub.sim.set_primary_limit(Some(1));
    assert_eq!(hub.comment("a").await.header("x-ratelimit-remaining"), "0");
    assert_eq!(hub.comment("b").await.status, 403);
    assert_eq!(hub.pull("number").await["number"], 1, "GraphQL has its own budget");
    hub.clock.advance(SignedDuration::from_hours(1));
    hub.sign_in().await;
    assert_eq!(hub.comment("c").await.status, 201);
}

#[tokio::test]
async fn writes_are_limited_by_the_minute_and_the_hour() {
    let hub = Hub::with_pull_request().await;
    hub.sim.enforce_content_limits(true);
    let mut accepted = Vec::new();
    for _ in 0..8 {
        let mut count = 0;
        while hub.call("DELETE ~/issues/1/labels/absent").await.status == 404 {
            count += 1;
        }
        accepted.push(count);
        hub.clock.advance(SignedDuration::from_mins(1));
    }
    assert_eq!(accepted, [80, 80, 80, 80, 80, 80, 20, 0]);
    assert_eq!(hub.sim.content_limit_hits(), 8);
}

#[tokio::test]
async fn requests_are_counted_without_token_exchanges() {
    let hub = Hub::with_pull_request().await;
    hub.sim.take_requests();
    hub.as_app(&format!("POST /app/installations/{}/access_tokens", hub.installation)).await;
    hub.pull("number").await;
    hub.call("GET ~/git/trees/main").await;
    hub.comment("a").await;
    assert_eq!(hub.sim.take_requests(), Requests { reads: 2, writes: 1 });
}

#[tokio::test]
async fn latency_delays_an_answer() {
    let hub = Hub::new().await;
    let (latency, start) = (Duration::from_millis(40), Instant::now());
    hub.sim.set_latency(latency);
    hub.call("GET ~/git/trees/main").await;
    assert!(start.elapsed() >= latency);
}

#[tokio::test]
async fn the_server_is_freed_with_the_last_handle() {
    let hub = Hub::new().await;
    let server = std::sync::Arc::downgrade(&hub.sim.server);
    drop(hub);
    let freed = async {
        while server.strong_count() > 0 {
            tokio::task::yield_now().await;
        }
    };
    assert!(tokio::time::timeout(Duration::from_secs(5), freed).await.is_ok());
}
