//! Reading beyond one thread: other threads, users and search.

use serde_json::{Value, json};

use super::harness::{Hub, each};

const OTHERS: &str = r#"others:
- {author: ann, issue: true, state: closed, labels: [kind/bug]}
- {author: ann, state: merged}
- {author: "renovate[bot]", reviewers: [boss], base: release}
"#;

async fn with_others() -> Hub {
    let hub = Hub::with(OTHERS).await;
    hub.sim.take_webhooks();
    hub.play("open: {author: author, files: [a]}");
    hub
}

#[tokio::test]
async fn other_threads_appear_silently_and_a_day_old() {
    let hub = with_others().await;
    assert_eq!(hub.webhooks().0, ["pull_request.opened"]);
    let found = hub.repository(r#"issueOrPullRequest(number: 2) { ... on Issue { state createdAt labels(first: 9) { nodes { name } } } } pullRequests(baseRefName: "main", states: [OPEN]) { totalCount }"#).await;
    let issue = json!({"state": "CLOSED", "createdAt": "2029-12-31T00:01:00Z", "labels": {"nodes": [{"name": "kind/Bug"}]}});
    assert_eq!(found, json!({"issueOrPullRequest": issue, "pullRequests": {"totalCount": 1}}));
}

#[tokio::test]
async fn search_understands_its_qualifiers() {
    let hub = with_others().await;
    let search = "query($q: String!) { search(type: ISSUE, query: $q, first: 9) { issueCount nodes { ... on PullRequest { number } } } }";
    for (query, numbers) in [
        ("repo:acme/widgets is:pr is:open", vec![1, 4]),
        ("org:ACME is:merged author:ann", vec![3]),
        ("author:app/renovate", vec![4]),
        ("is:pr author:ann author:author", vec![1, 3]),
        ("review-requested:boss", vec![4]),
        ("repo:acme/other", vec![]),
    ] {
        let found = hub.query(search, json!({"q": query})).await["data"]["search"].take();
        assert_eq!(each(&found["nodes"], "/number"), json!(numbers), "{query}");
        assert_eq!(found["issueCount"], numbers.len());
    }
    hub.sim.stop_recording();
    assert!(hub.query(search, json!({"q": "is:odd"})).await["data"].is_null());
}

#[tokio::test]
async fn a_user_has_a_name_and_may_be_busy() {
    let hub = Hub::with("busy: [ann]\nnames: {ann: Ann Lee}").await;
    let query = r#"{ ann: user(login: "ANN") { ...Profile } boss: user(login: "boss") { ...Profile } nobody: user(login: "nobody") { name } }
        fragment Profile on User { name status { indicatesLimitedAvailability } }"#;
    let answer = hub.query(query, Value::Null).await;
    assert_eq!(
        answer["data"]["ann"],
        json!({"name": "Ann Lee", "status": {"indicatesLimitedAvailability": true}})
    );
    assert_eq!(answer["data"]["boss"], json!({"name": null, "status": null}));
    assert_eq!(each(&answer["errors"], "/type"), json!(["NOT_FOUND"]));
}
