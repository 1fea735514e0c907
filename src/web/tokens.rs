//! The tokens with which a person's scripts read the JSON as they would.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use http::{HeaderMap, StatusCode, header};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::sign_in::{not_set_up, random_token};
use super::{Dashboard, Refusal, Visit};
use crate::store::board::{ApiToken, Person};

/// Tells ours from the credentials of a proxy in front, and lets a scanner find one that has leaked.
const PREFIX: &str = "bowsprit_";
const MAX_TOKENS: usize = 20;
const MAX_NAME_CHARS: usize = 60;
const MAX_DAYS: i64 = 365;

pub fn routes() -> Router<Arc<Dashboard>> {
    let show = async |visit: Visit| visit.answer("tokens.html", list(&visit, None).await);
    let make =
        async |visit: Visit, form: Bytes| visit.answer("tokens.html", make(&visit, &form).await);
    let revoke = async |visit: Visit, form: Bytes| visit.or_refuse(revoke(&visit, &form).await);
    Router::new().route("/tokens", get(show).post(make)).route("/tokens/revoke", post(revoke))
}

/// The token of ours that a request carries.
pub fn presented(headers: &HeaderMap) -> Option<&str> {
    let value = headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    value.split_whitespace().next_back().filter(|token| token.starts_with(PREFIX))
}

/// A token counts only under `/api/`, so this is always somebody who has signed in.
fn owner(visit: &Visit) -> Result<&Person, Refusal> {
    visit.dashboard.oauth().ok_or_else(not_set_up)?;
    let refusal = || Refusal::new(StatusCode::FORBIDDEN, "Sign in to make or revoke a token.");
    visit.viewer.as_ref().ok_or_else(refusal)
}

fn field(form: &[u8], name: &str) -> String {
    let found = form_urlencoded::parse(form).find(|(key, _)| key == name);
    found.map(|(_, value)| value.trim().to_owned()).unwrap_or_default()
}

async fn list(visit: &Visit, made: Option<Value>) -> Result<Value, Refusal> {
    let tokens = visit.store().tokens_of(owner(visit)?.id, visit.now).await?;
    let public_url = visit.dashboard.options.public_url.as_ref();
    let origin = public_url.map(|url| url.origin().ascii_serialization());
    Ok(json!({"tokens": tokens, "made": made, "origin": origin}))
}

async fn make(visit: &Visit, form: &[u8]) -> Result<Value, Refusal> {
    visit.require_own_site()?;
    let (owner, name) = (owner(visit)?, field(form, "name"));
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
        let problem =
            format!("A token needs a name of 1 to {MAX_NAME_CHARS} characters, on one line.");
        return Err(Refusal::bad(problem));
    }
    let days = field(form, "days").parse().ok().filter(|days| (1..=MAX_DAYS).contains(days));
    let days =
        days.ok_or_else(|| Refusal::bad(format!("A token lasts from 1 to {MAX_DAYS} days.")))?;
    if visit.store().tokens_of(owner.id, visit.now).await?.len() >= MAX_TOKENS {
        return Err(Refusal::bad(format!("You have {MAX_TOKENS} tokens. Revoke one first.")));
    }
    let secret = format!("{PREFIX}{}", random_token()?);
    let expires_at = visit.now + SignedDuration::from_hours(24 * days);
    let token = ApiToken { name, created_at: visit.now, expires_at };
    if !visit.store().add_token(&secret, owner, &token).await? {
        return Err(Refusal::bad(
            "You have a token of that name. Revoke it, or choose another name.",
        ));
    }
    list(visit, Some(json!({"name": token.name, "secret": secret}))).await
}

async fn revoke(visit: &Visit, form: &[u8]) -> Result<Response, Refusal> {
    visit.require_own_site()?;
    visit.store().revoke_token(owner(visit)?.id, &field(form, "name")).await?;
    Ok(Redirect::to(&format!("{}/tokens", visit.dashboard.root)).into_response())
}
