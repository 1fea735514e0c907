//! The pool is shown in the order in which it will really merge.

use serde_json::{Value, json};

use super::database::Database;
use super::site::*;
use crate::domain::RepoName;

const QUERY: &str = "queries: [{orgs: [acme], labels: [lgtm]}]";
const UNIT: &str = "presubmits: {acme/widgets: [{name: unit, always_run: true}]}";

async fn order(site: &Site, repo: &str) -> Vec<String> {
    titles(&site.anonymous.json(&format!("/repos/{repo}")).await["pool"]["branches"][0])
}

fn result(state: &str) -> Value {
    json!({"status": {"context": "unit", "state": state}})
}

/// Both have passed, and then the base has moved.
async fn with_two_stale(url: Option<&str>, tide: &str) -> Site {
    let site = Site::start_with(url, &format!("tide: {{{QUERY}, {tide}}}\n{UNIT}")).await;
    for title in ["First", "Second"] {
        let number = site.open("dov", title, &[title]).await;
        site.act(number, result("success")).await;
    }
    site.act(1, json!({"base_push": {"files": {"a.md": "1"}}})).await;
    site
}

#[tokio::test]
async fn one_under_test_goes_first_only_until_the_base_moves() {
    let site = with_two_stale(None, "").await;
    site.say(2, "ada", "/lgtm").await;
    site.say(1, "ada", "/lgtm").await;
    assert_eq!(order(&site, WIDGETS).await, ["Second", "First"]);
    site.act(1, json!({"base_push": {"files": {"a.md": "2"}}})).await;
    assert_eq!(order(&site, WIDGETS).await, ["First", "Second"]);
}

#[tokio::test]
async fn behind_githubs_queue_the_order_is_the_queues() {
    let site = Site::start_with(None, &format!("tide: {{{QUERY}}}")).await;
    let spec = json!({"name": "acme/queued", "members": ["ada", "dov"], "merge_queue": true, "required_checks": ["unit"]});
    site.rig.sim.create_repo(&serde_json::from_value(spec).unwrap()).unwrap();
    site.rig.sim.install(&RepoName::new("acme/queued")).unwrap();
    let act = async |number, step| {
        site.pass(60);
        site.act_now("acme/queued", number, step).await
    };
    for title in ["First", "Second"] {
        let number =
            act(0, json!({"open": {"author": "dov", "title": title, "files": [title]}})).await;
        act(number, result("success")).await;
    }
    for number in [2, 1] {
        act(number, json!({"comment": {"user": "ada", "body": "/lgtm"}})).await;
    }
    assert_eq!(order(&site, "acme/queued").await, ["Second", "First"]);
}

#[tokio::test]
async fn where_people_merge_no_order_is_claimed() {
    let site = with_two_stale(None, "merge: false").await;
    site.say(1, "ada", "/lgtm").await;
    assert_eq!(site.anonymous.json("/repos/acme/widgets").await["pool"]["is_ordered"], false);
    let page = site.anonymous.get("/repo/acme/widgets").await.body;
    assert!(page.contains("in any order") && !page.contains("class=\"step\""));
}

#[tokio::test]
async fn batches_show_their_line_their_search_and_their_history() {
    for database in Database::each().await {
        let site = with_two_stale(Some(&database.url), "batch: {retries: 0}").await;
        let pool =
            async || site.anonymous.json("/repos/acme/widgets").await["pool"]["branches"][0].take();
        for number in [2, 1] {
            site.say(number, "ada", "/lgtm").await;
            site.pass(30);
            site.rig.settle().await.unwrap();
        }
        assert_eq!(titles(&pool().await), ["Second", "First"]);

        let [.., shorter, longer] = &site.rig.sim.take_tests()[..] else { panic!("no batches") };
        site.rig.sim.finish_test(longer, false).unwrap();
        site.rig.settle().await.unwrap();
        let searching = pool().await;
        assert_eq!(searching["batches"]["suspects"], json!([2, 1]));
        assert_eq!(searching["batches"]["candidates"][1]["failed_check"]["name"], "unit");
        assert_eq!(searching["pulls"][0]["batching"]["standing"], "searching");
        assert!(
            site.anonymous.get("/repo/acme/widgets").await.body.contains("the culprit is among")
        );

        site.rig.sim.finish_test(shorter, true).unwrap();
        site.rig.settle().await.unwrap();
        let history = pool().await["batches"]["history"].take();
        assert_eq!(
            (&history[0]["culprit"]["number"], &history[1]["landed"]),
            (&json!(1), &json!([2]))
        );
        site.rig.engine.store.close().await;
    }
}
