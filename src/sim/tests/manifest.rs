//! Registering the App, and what its permissions and events then allow.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::harness::{Hub, Response, form};
use crate::sim::payload::merged;

const HOOK: &str = "https://bot.example.com/hook";

async fn submit(hub: &Hub, path: &str, changes: Value) -> Response {
    let manifest = json!({
        "url": "https://bot.example.com",
        "redirect_url": "http://127.0.0.1/created",
        "hook_attributes": {"url": HOOK},
        "default_permissions": {"issues": "write", "statuses": "read"},
        "default_events": ["issue_comment"],
    });
    let body = form(&[("manifest", &merged([manifest, changes]).to_string())]);
    hub.raw(&format!("POST {path}/settings/apps/new?state=s"), &[], body.into()).await.unwrap()
}

async fn convert(hub: &Hub, submitted: &Response) -> Response {
    let line = format!("POST /app-manifests/{}/conversions", submitted.redirected("code").unwrap());
    hub.raw(&line, &[("user-agent", "tests")], Value::Null).await.unwrap()
}

#[tokio::test]
async fn a_manifest_is_converted_once_within_the_hour() {
    let hub = Hub::new().await;
    let (submitted, late) =
        (submit(&hub, "/organizations/acme", json!({})).await, submit(&hub, "", json!({})).await);
    assert_eq!(submitted.redirected("state").unwrap(), "s");
    let app = convert(&hub, &submitted).await.body;
    assert_eq!(
        json!([app["id"], app["pem"], app["webhook_secret"], app["client_secret"]]),
        json!([
            hub.sim.app_id(),
            hub.sim.private_key_pem(),
            hub.sim.webhook_secret(),
            hub.sim.client_secret()
        ])
    );
    assert_eq!(convert(&hub, &submitted).await.status, 404);
    let permissions = json!({"issues": "write", "metadata": "read", "statuses": "read"});
    for line in ["GET /app".to_owned(), format!("GET /app/installations/{}", hub.installation)] {
        let body = hub.as_app(&line).await.body;
        assert_eq!(
            (&body["permissions"], &body["events"]),
            (&permissions, &json!(["issue_comment"]))
        );
    }
    assert_eq!(hub.as_app("GET /app/hook/config").await.body["url"], HOOK);
    hub.clock.advance(SignedDuration::from_hours(1));
    assert_eq!(convert(&hub, &late).await.status, 404);
}

#[tokio::test]
async fn a_bad_manifest_is_refused() {
    let hub = Hub::new().await;
    for (changes, complaint) in [
        (json!({"default_events": ["push"]}), "not supported by permissions: push"),
        (json!({"default_events": ["installation"]}), "not supported by permissions"),
        (json!({"default_permissions": {"issues": "all"}}), "not a level"),
        (json!({"hook_attributes": null}), "Hook url"),
        (json!({"url": "nowhere"}), "valid URL"),
        (json!({"name": "n".repeat(35)}), "34 characters"),
    ] {
        let body = submit(&hub, "", changes).await.body;
        assert!(body["message"].as_str().unwrap().contains(complaint), "{body}");
    }
}

#[tokio::test]
async fn the_app_hears_and_does_only_what_it_asked_for() {
    let hub = Hub::with_pull_request().await;
    convert(&hub, &submit(&hub, "", json!({})).await).await;
    hub.play("push: {}");
    assert_eq!(hub.comment("hello").await.status, 201);
    assert_eq!(hub.webhooks().0, ["issue_comment.created"]);
    let refused = hub.call("PUT ~/pulls/1/merge").await;
    assert_eq!(
        (refused.status, refused.header("x-accepted-github-permissions")),
        (403, "contents=write")
    );
    assert_eq!(hub.call("GET /orgs/acme/members/author").await.status, 302);
    let enqueue = "mutation($id: ID!) { enqueuePullRequest(input: {pullRequestId: $id}) { clientMutationId } }";
    assert_eq!(hub.query(enqueue, hub.pull("id").await).await["errors"][0]["type"], "FORBIDDEN");
    for (private, status) in [(false, 200), (true, 403)] {
        hub.sim.set_private(&hub.repo, private).unwrap();
        assert_eq!(hub.call("GET ~/git/trees/main").await.status, status);
    }
}

#[tokio::test]
async fn an_installation_keeps_its_access_until_it_accepts_a_change() {
    let hub = Hub::with_pull_request().await;
    let mut access = hub.sim.app_access();
    access.permissions.insert("workflows".into(), "write".into());
    hub.sim.set_app_access(access);
    let granted = async || {
        hub.as_app("GET /app/installations").await.body[0]["permissions"]["workflows"].take()
    };
    assert_eq!(hub.as_app("GET /app").await.body["permissions"]["workflows"], "write");
    assert_eq!(granted().await, Value::Null);
    hub.sim.accept_app_access();
    assert_eq!(granted().await, "write");
}
