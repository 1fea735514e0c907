//! Credentials, installations, organisations and redirects.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::harness::{Hub, each};
use crate::sim::key::{AppKey, KEPT_KEY};

#[test]
fn a_kept_key_is_reused_and_a_damaged_one_replaced() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(KEPT_KEY), "damaged").unwrap();
    let [first, second] = [(); 2].map(|()| AppKey::kept_in(folder.path()).unwrap());
    assert_eq!(first.private_pem(), second.private_pem());
}

#[tokio::test]
async fn only_a_timely_jwt_of_this_app_passes() {
    let hub = Hub::new().await;
    let (app, verified) = (hub.sim.app_id(), hub.sim.verified_jwts());
    let (good, other) = (hub.jwt(app, 0), hub.jwt(app, -1000));
    let spliced =
        format!("{}.{}", good.rsplit_once('.').unwrap().0, other.rsplit_once('.').unwrap().1);
    for bad in [hub.jwt(app + 1, 0), other, hub.jwt(app, 50), spliced, hub.token.clone()] {
        assert_eq!(hub.as_bearer(&bad, "GET /app", Value::Null).await.unwrap().status, 401);
    }
    assert_eq!(hub.as_app("GET /app").await.body["slug"], "bowsprit");
    assert_eq!(hub.sim.verified_jwts(), verified + 1);
}

#[tokio::test]
async fn a_token_lasts_an_hour_on_the_clock() {
    let mut hub = Hub::new().await;
    hub.clock.advance(SignedDuration::from_mins(59));
    let response = hub.call("GET /installation/repositories").await;
    assert_eq!((response.status, response.header("date")), (200, "Tue, 01 Jan 2030 00:59:00 GMT"));
    hub.clock.advance(SignedDuration::from_mins(1));
    assert_eq!(hub.call("GET /installation/repositories").await.status, 401);
    hub.sign_in().await;
    hub.sim.expire_tokens();
    assert_eq!(hub.call("GET /installation/repositories").await.status, 401);
    assert_eq!(hub.sim.tokens_issued(), 2);
}

#[tokio::test]
async fn a_request_needs_a_user_agent() {
    let hub = Hub::new().await;
    let headers = [("authorization", &*format!("token {}", hub.token))];
    assert_eq!(hub.raw("GET ~/git/trees/main", &headers, Value::Null).await.unwrap().status, 403);
}

#[tokio::test]
async fn a_token_reaches_only_its_installation() {
    let hub = Hub::new().await;
    hub.add_repo("{name: other/thing, members: [ann], teams: {core: [ann]}}");
    assert_eq!(hub.call("GET /repos/other/thing/git/trees/main").await.status, 404);
    assert_eq!(hub.call("GET /orgs/other/members/ann").await.status, 302);
    assert_eq!(hub.call("GET /orgs/other/teams/core/members").await.status, 404);
    let answer =
        hub.query(r#"{ repository(owner: "other", name: "thing") { id } }"#, json!({})).await;
    assert_eq!(answer["errors"][0]["type"], "NOT_FOUND");
}

#[tokio::test]
async fn members_and_teams_are_separate() {
    let hub = Hub::new().await;
    assert_eq!(hub.call("GET /orgs/acme/members/REVIEWER").await.status, 204);
    assert_eq!(hub.call("GET /orgs/acme/members/teammate").await.status, 404);
    let team = hub.call("GET /orgs/acme/teams/core/members").await;
    assert_eq!(each(&team.body, "/login"), json!(["Reviewer", "teammate"]));
}

#[tokio::test]
async fn repositories_come_in_pages_with_a_free_304() {
    let hub = Hub::new().await;
    (0..30).for_each(|n| _ = hub.add_repo(&format!("name: acme/r{n}")));
    let first = hub.call("GET /installation/repositories").await;
    assert_eq!(first.body["repositories"].as_array().unwrap().len(), 30);
    let second = hub.call(&first.next().unwrap()).await;
    assert_eq!(each(&second.body["repositories"], "/name"), json!(["r29"]));
    assert_eq!(second.next(), None);

    let token = format!("token {}", hub.token);
    let headers = [
        ("authorization", &*token),
        ("user-agent", "tests"),
        ("if-none-match", first.header("etag")),
    ];
    let again = hub.raw("GET /installation/repositories", &headers, Value::Null).await.unwrap();
    assert_eq!((again.status, again.header("x-ratelimit-used")), (304, "2"));
}

#[tokio::test]
async fn the_enterprise_layout_keeps_graphql_apart() {
    let hub = Hub::new().await;
    let query = json!({"query": "{ __typename }"});
    assert_eq!(hub.call("GET /api/v3~/git/trees/main").await.status, 200);
    assert_eq!(hub.send("POST /api/graphql", query.clone()).await.status, 200);
    hub.sim.stop_recording();
    assert_eq!(hub.send("POST /api/v3/graphql", query).await.status, 404);
}

#[tokio::test]
async fn a_former_name_redirects() {
    let hub = Hub::with_pull_request().await;
    hub.sim.rename_repo(&hub.repo, "gadgets").unwrap();
    assert_eq!(hub.call("GET ~/git/trees/main?recursive=1").await.status, 301);
    let moved = hub.comment("hello").await;
    assert_eq!(moved.status, 307);
    let line = format!("POST {}", moved.header("location"));
    assert_eq!(hub.send(&line, json!({"body": "hello"})).await.status, 201);
    assert_eq!(hub.repository("nameWithOwner").await["nameWithOwner"], "acme/gadgets");
}

#[tokio::test]
async fn a_transferred_repository_changes_installation() {
    let mut hub = Hub::with_pull_request().await;
    hub.add_repo("name: acme/stays");
    hub.sim.transfer_repo(&hub.repo, "other").unwrap();
    assert_eq!(hub.call("GET /repos/other/widgets/git/trees/main").await.status, 404);
    hub.sign_in().await;
    assert_eq!(hub.call("GET /repos/other/widgets/git/trees/main").await.status, 200);
}

#[tokio::test]
async fn an_archived_repository_refuses_writes() {
    let hub = Hub::with_pull_request().await;
    hub.sim.set_archived(&hub.repo, true).unwrap();
    assert_eq!(hub.comment("hello").await.status, 403);
    assert_eq!(hub.repository("isArchived").await["isArchived"], true);
}
