//! A script's token. What it may see is in `privacy.rs`.

use std::sync::Arc;

use axum::Router;

use super::database::Database;
use super::site::*;
use crate::web::{Dashboard, Options, router};

const VAULT: &str = "/api/v1/repos/acme/vault";

#[tokio::test]
async fn a_token_is_shown_once_stored_hashed_and_works_until_it_is_revoked_or_expires() {
    for database in Database::each().await {
        let site = Site::start(Some(&database.url)).await;
        site.add_repo("acme/vault", true).await;
        let (ben, cyd) = (site.sign_in("ben").await, site.sign_in("cyd").await);
        let (report, backup) = (ben.make_token("report").await, ben.make_token("backup").await);
        let status = async |token: &str| ben.with_token(token).get(VAULT).await.status;
        assert_eq!([status(&report).await, status(&backup).await], [200, 200]);
        let page = ben.get("/tokens").await.body;
        assert!(page.contains("Revoke report") && !page.contains(&report), "{page}");
        assert!(!cyd.get("/tokens").await.body.contains("Revoke report"));
        let secret = report.trim_start_matches("bowsprit_");
        assert_eq!(database.rows("api_tokens").await, 2);
        assert_eq!(
            database.rows(&format!("api_tokens WHERE token_hash LIKE '%{secret}%'")).await,
            0
        );

        database.execute("UPDATE api_tokens SET login = 'an-old-login'").await;
        site.pass(10 * 60);
        site.sign_in("ben").await;
        assert_eq!(status(&report).await, 200, "signing in tells it of a new login");

        cyd.submit("/tokens/revoke", "name=report").await;
        assert_eq!(status(&report).await, 200, "only its owner revokes it");
        assert_eq!(ben.submit("/tokens/revoke", "name=report").await.status, 303);
        let refused = ben.with_token(&report).get("/api/v1/pulls").await;
        assert_eq!((refused.status, refused.header("www-authenticate")), (401, "Bearer"));

        site.pass(30 * 86_400 - 10 * 60 - 1);
        assert_eq!(status(&backup).await, 200, "it outlives the session");
        site.pass(1);
        assert_eq!(status(&backup).await, 401);
        site.sign_in("ben").await.make_token("backup").await;
        site.rig.engine.store.close().await;
    }
}

#[tokio::test]
async fn only_a_person_on_our_own_page_makes_one_and_a_bad_form_is_explained() {
    let site = Site::start(None).await;
    let ben = site.sign_in("ben").await;
    let script = ben.with_token(&ben.make_token("first").await);
    for path in ["/tokens", "/tokens/revoke"] {
        for stranger in [&site.anonymous, &script] {
            assert_eq!(stranger.submit(path, "name=first&days=7").await.status, 403, "{path}");
        }
        let from_elsewhere =
            ben.post(path, ("sec-fetch-site", "cross-site"), "name=first&days=7").await;
        assert_eq!(from_elsewhere.status, 403, "{path}");
    }
    let long = format!("name={}&days=7", "x".repeat(61));
    for (form, cause) in [
        ("name=+&days=7", "needs a name"),
        ("name=a%00b&days=7", "needs a name"),
        (&long, "needs a name"),
        ("name=a&days=366", "1 to 365 days"),
        ("name=a&days=0", "1 to 365 days"),
        ("name=a", "1 to 365 days"),
        ("name=first&days=7", "of that name"),
    ] {
        let answer = ben.submit("/tokens", form).await;
        assert!(answer.status == 400 && answer.body.contains(cause), "{form}");
    }
    for number in 2..=20 {
        ben.make_token(&format!("%3Cx-evil%3E{number}")).await;
    }
    assert!(ben.submit("/tokens", "name=more&days=7").await.body.contains("Revoke one first"));
    assert!(!ben.get("/tokens").await.body.contains("<x-evil"));
}

#[tokio::test]
async fn a_proxys_credentials_are_ignored_and_no_token_counts_once_sign_in_is_off() {
    let site = Site::start(None).await;
    assert_eq!(site.anonymous.with_token("of-a-proxy").get("/api/v1/pulls").await.status, 200);
    let token = site.sign_in("ben").await.make_token("report").await;
    let dashboard = Dashboard::new(Arc::clone(&site.rig.engine), Options::default()).unwrap();
    let script = Visitor::of(router(dashboard, Router::new())).await.with_token(&token);
    assert_eq!(script.get("/api/v1/pulls").await.status, 401);
}

#[tokio::test]
async fn the_description_marks_what_is_always_there() {
    let site = Site::start(None).await;
    let schemas = site.anonymous.json("/openapi.json").await["components"]["schemas"].take();
    let required = schemas["Pull"]["required"].as_array().unwrap();
    assert!(required.contains(&"title".into()) && !required.contains(&"batching".into()));
    assert_eq!(schemas["Pull"]["properties"]["hold"]["required"].as_array().unwrap().len(), 2);
}
