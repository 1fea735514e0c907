//! Roles, and personal tokens.

use serde_json::{Value, json};

use super::harness::{Hub, each};
use crate::domain::Login;
use crate::sim::SimError;

#[tokio::test]
async fn a_permission_is_rounded_down_and_a_role_is_exact() {
    let hub = Hub::with("roles: {m: maintain, t: triage, s: security, author: read}\ncustom_roles: {security: triage}").await;
    let access = async |login: &str| {
        let body = hub.call(&format!("GET ~/collaborators/{login}/permission")).await.body;
        json!([body["permission"], body["role_name"]])
    };
    for (login, expected) in [
        ("boss", ["admin", "admin"]),
        ("m", ["write", "maintain"]),
        ("AUTHOR", ["write", "write"]),
        ("t", ["read", "triage"]),
        ("s", ["read", "security"]),
        ("teammate", ["read", "read"]),
    ] {
        assert_eq!(access(login).await, json!(expected), "{login}");
    }
    hub.sim.set_private(&hub.repo, true).unwrap();
    assert_eq!(access("teammate").await, json!(["none", ""]));
    assert_eq!(hub.call("GET ~/collaborators/nobody/permission").await.status, 404);
    let found =
        hub.repository(r#"collaborators(login: "t", first: 1) { edges { permission } }"#).await;
    assert_eq!(found["collaborators"]["edges"][0]["permission"], "TRIAGE");

    let misspelt =
        serde_json::from_value(json!({"name": "a/b", "roles": {"ann": "rite"}})).unwrap();
    assert_eq!(hub.sim.create_repo(&misspelt), Err(SimError::NoRole("rite".into())));
}

#[tokio::test]
async fn a_personal_token_reads_what_its_owner_can() {
    let hub = Hub::with_pull_request().await;
    hub.sim.uninstall(&hub.repo).unwrap();
    let call = async |login: &str, line: &str, body: Value| {
        let token = hub.sim.personal_token(&Login::new(login));
        hub.as_bearer(&token, line, body).await.unwrap()
    };
    let query = json!({"query": r#"{ viewer { login } repository(owner: "acme", name: "widgets") {
        viewerPermission pullRequest(number: 1) { viewerDidAuthor } collaborators { totalCount } } }"#});
    let answer = call("ann", "POST /graphql", query.clone()).await.body;
    let public = json!({"viewerPermission": "READ", "pullRequest": {"viewerDidAuthor": false}, "collaborators": null});
    assert_eq!(answer["data"], json!({"viewer": {"login": "ann"}, "repository": public}));
    assert_eq!(each(&answer["errors"], "/type"), json!(["FORBIDDEN"]));
    for (login, line, status) in [
        ("ann", "GET ~/git/trees/main", 200),
        ("ann", "GET ~/collaborators/boss/permission", 403),
        ("ann", "GET /orgs/acme/members/author", 302),
        ("author", "GET /orgs/acme/members/author", 204),
        ("boss", "PUT ~/pulls/1/merge", 403),
    ] {
        assert_eq!(call(login, line, Value::Null).await.status, status, "{login} {line}");
    }

    hub.sim.set_private(&hub.repo, true).unwrap();
    assert_eq!(call("ann", "GET ~/git/trees/main", Value::Null).await.status, 404);
    let hidden = call("ann", "POST /graphql", query.clone()).await.body;
    assert_eq!(each(&hidden["errors"], "/type"), json!(["NOT_FOUND"]));
    let own = call("author", "POST /graphql", query).await.body;
    assert_eq!(own["data"]["repository"]["pullRequest"]["viewerDidAuthor"], true);
}
