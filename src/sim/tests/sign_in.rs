//! The OAuth web flow.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::harness::{Hub, Response, form, text};
use crate::domain::Login;

const BACK: &str = "http://127.0.0.1/back";

async fn signed_in(login: &str) -> Hub {
    let hub = Hub::with("names: {boss: The Boss}").await;
    hub.sim.sign_in(&Login::new(login));
    hub
}

async fn authorize(hub: &Hub, more: &[(&str, &str)]) -> Response {
    let id = hub.sim.client_id();
    let query =
        form(&[&[("client_id", &*id), ("redirect_uri", BACK), ("state", "a b")], more].concat());
    hub.raw(&format!("GET /login/oauth/authorize?{query}"), &[], Value::Null).await.unwrap()
}

async fn exchange(hub: &Hub, accept: &str, more: &[(&str, &str)]) -> Value {
    let (id, secret) = (hub.sim.client_id(), hub.sim.client_secret());
    let body = form(&[&[("client_id", &*id), ("client_secret", &secret)], more].concat());
    let line = "POST /login/oauth/access_token";
    let response = hub.raw(line, &[("accept", accept)], body.into()).await.unwrap();
    assert_eq!(response.status, 200);
    response.body
}

async fn redeem(hub: &Hub, more: &[(&str, &str)]) -> Value {
    exchange(hub, "application/json", more).await
}

async fn code(hub: &Hub) -> String {
    authorize(hub, &[]).await.redirected("code").unwrap()
}

#[tokio::test]
async fn a_code_becomes_a_token_that_lasts_eight_hours() {
    let hub = signed_in("boss").await;
    let back = authorize(&hub, &[]).await;
    assert!(back.header("location").starts_with(BACK));
    assert_eq!(back.redirected("state").unwrap(), "a b");
    let tokens = redeem(&hub, &[("code", &back.redirected("code").unwrap())]).await;
    let user = async |tokens: &Value| {
        hub.as_bearer(&text(&tokens["access_token"]), "GET /user", Value::Null).await.unwrap()
    };
    assert_eq!(user(&tokens).await.body["name"], "The Boss");
    assert_eq!(hub.call("GET /user").await.status, 403);
    hub.clock.advance(SignedDuration::from_hours(8));
    assert_eq!(user(&tokens).await.status, 401);
    let refresh =
        [("grant_type", "refresh_token"), ("refresh_token", &text(&tokens["refresh_token"]))];
    assert_eq!(user(&redeem(&hub, &refresh).await).await.body["login"], "boss");
    assert_eq!(redeem(&hub, &refresh).await["error"], "bad_refresh_token");
}

#[tokio::test]
async fn an_exchange_fails_with_200() {
    let hub = signed_in("boss").await;
    for (wrong, error) in [
        (("client_secret", "wrong"), "incorrect_client_credentials"),
        (("client_id", "wrong"), "incorrect_client_credentials"),
        (("code", "wrong"), "bad_verification_code"),
        (("redirect_uri", "http://127.0.0.1/other"), "redirect_uri_mismatch"),
    ] {
        assert_eq!(redeem(&hub, &[("code", &code(&hub).await), wrong]).await["error"], error);
    }
    let (used, old) = (code(&hub).await, code(&hub).await);
    assert!(
        text(&exchange(&hub, "*/*", &[("code", &used)]).await).starts_with("access_token=ghu_")
    );
    assert_eq!(redeem(&hub, &[("code", &used)]).await["error"], "bad_verification_code");
    hub.clock.advance(SignedDuration::from_mins(10));
    assert_eq!(redeem(&hub, &[("code", &old)]).await["error"], "bad_verification_code");
}

#[tokio::test]
async fn a_challenge_needs_its_verifier() {
    let hub = signed_in("boss").await;
    // The example of RFC 7636.
    let challenge = [
        ("code_challenge", "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"),
        ("code_challenge_method", "S256"),
    ];
    for (verifier, works) in [("dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk", true), ("x", false)] {
        let code = authorize(&hub, &challenge).await.redirected("code").unwrap();
        let answer = redeem(&hub, &[("code", &code), ("code_verifier", verifier)]).await;
        assert_eq!(answer["access_token"].is_string(), works);
    }
}

#[tokio::test]
async fn no_code_is_given_without_consent_or_to_the_wrong_place() {
    let hub = signed_in("boss").await;
    assert_eq!(authorize(&hub, &[("client_id", "wrong")]).await.status, 404);
    hub.sim.decline_authorization();
    let declined = authorize(&hub, &[]).await;
    assert_eq!(
        (declined.redirected("code"), declined.redirected("error").unwrap()),
        (None, "access_denied".into())
    );
    hub.sim.sign_out();
    assert_eq!(authorize(&hub, &[]).await.status, 401);
    hub.sim.set_callback_url("http://127.0.0.1/other");
    assert_eq!(authorize(&hub, &[]).await.status, 400);
}

#[tokio::test]
async fn a_user_token_sees_what_is_private_only_where_the_app_is() {
    let hub = signed_in("boss").await;
    hub.sim.set_private(&hub.repo, true).unwrap();
    let token = text(&redeem(&hub, &[("code", &code(&hub).await)]).await["access_token"]);
    let repo = hub.as_bearer(&token, "GET ~", Value::Null).await.unwrap().body;
    assert_eq!((&repo["private"], &repo["permissions"]["admin"]), (&json!(true), &json!(true)));
    hub.sim.uninstall(&hub.repo).unwrap();
    assert_eq!(hub.as_bearer(&token, "GET ~", Value::Null).await.unwrap().status, 404);
}
