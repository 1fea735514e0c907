//! A repository's figures claim no more than was measured.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::site::*;
use crate::domain::Login;
use crate::store::board::Record;
use crate::web::view::insights::insights;

const NOW: Timestamp = Timestamp::constant(1_780_000_000, 0);

#[tokio::test]
async fn a_bound_is_never_rounded_down() {
    for (seconds, figures) in [
        (63 * 3600, ["63h", "63h"]),
        (62 * 3600 + 60, ["62h", "63h"]),
        (5 * 86_400 + 60, ["5d", "6d"]),
        (90 * 60 + 1, ["90m", "91m"]),
    ] {
        let site = Site::start(None).await;
        site.open("dov", "A change", &["a.go"]).await;
        site.pass(seconds);
        site.act_now(WIDGETS, 1, json!({"merge": {}})).await;
        let (page, [median, bound]) =
            (site.anonymous.get("/repo/acme/widgets").await.body, figures);
        let figure = format!("<b>{median}</b> <span>median of 1 merged; 90% within {bound}<");
        assert!(page.contains(&figure), "{seconds}: {page}");
    }
}

#[tokio::test]
async fn a_flake_leaves_the_chart_after_eight_weeks_though_its_pull_request_lives_on() {
    let site = Site::start(None).await;
    site.open("dov", "A change", &["a.go"]).await;
    for state in ["failure", "success"] {
        site.job(1, state).await;
    }
    for (days, flaky) in [(55, json!([{"name": "build", "commits": 1}])), (2, json!([]))] {
        site.pass(days * 86_400);
        site.say(1, "ben", "/hold").await;
        assert_eq!(site.anonymous.json("/repos/acme/widgets").await["insights"]["flaky"], flaky);
    }
}

#[test]
fn a_flake_of_the_first_release_counts_only_if_its_pull_request_is_recent() {
    let record = |days: i64| {
        let created_at = NOW - SignedDuration::from_hours(24 * days);
        serde_json::from_value::<Record>(json!({"created_at": created_at, "flaky": ["e2e"]}))
            .unwrap()
    };
    let flaky = insights(&[record(55), record(57)], &[], NOW)["flaky"].take();
    assert_eq!(flaky, json!([{"name": "e2e", "commits": 1}]));
}

#[tokio::test]
async fn review_load_says_how_many_people_it_leaves_out() {
    let site = Site::start(None).await;
    site.open("ada", "A change", &["a.go"]).await;
    for user in (1..=12).map(|n| Login::new(&format!("reviewer{n}"))) {
        site.act(1, json!({"review": {"user": user, "state": "approved"}})).await;
    }
    assert!(
        site.anonymous
            .get("/repo/acme/widgets")
            .await
            .body
            .contains("The 10 busiest of 12 people.")
    );
}
