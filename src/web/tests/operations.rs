use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;

use super::site::*;
use crate::clock::Clock;
use crate::domain::InstallationId;
use crate::github::{App, AppKey};
use crate::metrics::Metrics;
use crate::sim::{Fault, Sim};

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

/// The simulator has no `/rate_limit`, so this answers as GitHub's description of it does.
#[tokio::test]
async fn rate_limits_are_read_and_shown() {
    let limit = |remaining| json!({"limit": 5000, "used": 5000 - remaining, "remaining": remaining, "reset": 1_780_000_600});
    let overview = json!({"resources": {"core": limit(4999), "search": limit(1), "graphql": limit(12)}, "rate": limit(4999)});
    let routes = Router::new()
        .route("/app/installations/1/access_tokens", post(Json(json!({"token": "token"}))))
        .route("/rate_limit", get(Json(overview)));
    let api = Visitor::of(routes).await.origin.parse().unwrap();
    let sim = Sim::start(Clock::System).await.unwrap();
    let key = AppKey::new(sim.app_id(), sim.private_key_pem().as_bytes()).unwrap();
    let app = App::new(api, key, Clock::System, Metrics::default().github_requests).unwrap();
    let limits = app.installation(InstallationId(1)).rate_limits().await.unwrap();

    let site = Site::start(None).await;
    let installation = site.rig.engine.store.board_repos(None).await.unwrap()[0].installation;
    site.dashboard.rate_limits.insert(installation, Some(limits)).await;
    let page = site.sign_in(ADMIN).await.get("/operations").await.body;
    for shown in ["4999 of 5000", ">12 of 5000", "Full again in 10m"] {
        assert!(page.contains(shown), "{shown}: {page}");
    }
}
