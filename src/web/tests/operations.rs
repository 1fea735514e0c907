use serde_json::json;

use super::site::*;
use crate::sim::Fault;

#[tokio::test]
async fn only_admins_see_it_and_they_see_only_what_they_can_read() {
    let site = Site::start(None).await;
    site.add_repo("acme/vault", true).await;
    site.rig.sim.set_faults(|request| request.is_write.then_some(Fault::ErrorBefore));
    for repo in [WIDGETS, "acme/vault"] {
        site.act_now(repo, 0, json!({"open": {"author": "dov", "files": ["a.go"]}})).await;
    }
    let admin = site.sign_in(ADMIN).await;
    assert_eq!(admin.json("/operations").await["queue"]["retrying"], 2);
    for _ in 0..10 {
        site.pass(600);
        site.rig.settle().await.unwrap();
    }

    for visitor in [site.anonymous.clone(), site.sign_in("ada").await] {
        assert_eq!(visitor.get("/operations").await.status, 403);
        assert_eq!(visitor.get("/api/v1/operations").await.status, 403);
    }
    let operations = admin.json("/operations").await;
    assert_eq!(operations["queue"]["parked"], 2);
    assert_eq!(operations["config"]["groups"][0]["repos"], json!([WIDGETS]));
    let page = admin.get("/operations").await.body;
    assert!(
        page.contains("acme/widgets#1")
            && page.contains("502")
            && page.contains("that you cannot read"),
        "{page}"
    );
    assert!(!page.contains("vault") && !operations.to_string().contains("vault"));
}

#[tokio::test]
async fn the_budget_is_what_github_last_said_and_costs_no_request() {
    let site = Site::start(None).await;
    let admin = site.sign_in(ADMIN).await;
    site.rig.sim.set_primary_limit(Some(500));
    // A new hour, which also takes a new token. That is paid for from the App's own budget.
    site.pass(2 * 3600);
    let limits = async || admin.json("/operations").await["installations"][0]["rate_limits"].take();
    assert_eq!(limits().await, json!({}));

    site.open("dov", "A change", &["a.go"]).await;
    site.pass(50 * 60);
    site.rig.sim.take_requests();
    let (limits, page) = (limits().await, admin.get("/operations").await.body);
    assert_eq!(site.rig.sim.take_requests().reads, 0);
    for api in ["rest", "graphql"] {
        let remaining = limits[api]["remaining"].as_i64().unwrap();
        assert!((450..500).contains(&remaining), "{limits}");
        assert!(page.contains(&format!(">{remaining} of 500<")), "{page}");
    }
    assert!(page.contains("Full again in 10m"), "{page}");
}

#[tokio::test]
async fn an_installation_of_private_repositories_stays_while_its_budget_is_low() {
    let site = Site::start(None).await;
    site.replace_plugins("plugins: {acme: [lgtm], hush: [lgtm]}");
    site.add_repo("hush/vault", true).await;
    let (admin, store) = (site.sign_in(ADMIN).await, &site.rig.engine.store);
    for repo in store.board_repos(None).await.unwrap() {
        store.pause_routine(repo.installation, jiff::Timestamp::MAX).await.unwrap();
    }
    let operations = admin.json("/operations").await;
    assert_eq!(column(&operations["installations"], "account"), json!(["acme", "hush"]));
    assert!(!operations.to_string().contains("vault"));
}

#[tokio::test]
async fn repositories_are_listed_together_only_if_every_option_is_the_same() {
    let site = Site::start(None).await;
    for name in ["acme/gadgets", "acme/gears"] {
        site.add_repo(name, false).await;
    }
    site.configure("hold: [{repos: [acme/gears], owned: true}]");
    let groups = site.sign_in(ADMIN).await.json("/operations").await["config"]["groups"].take();
    assert_eq!(column(&groups, "repos"), json!([["acme/gadgets", WIDGETS], ["acme/gears"]]));
    assert_eq!(column(&groups, "options"), json!([["tide"], ["hold", "tide"]]));
}
