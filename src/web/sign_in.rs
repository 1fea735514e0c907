//! Signing in through the App's OAuth flow, and out again.

use std::sync::Arc;

use anyhow::anyhow;
use aws_lc_rs::constant_time::verify_slices_are_equal;
use axum::Router;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use http::StatusCode;
use jiff::SignedDuration;

use super::cookies::{self, SESSION};
use super::{Dashboard, Refusal, Visit};
use crate::github::oauth::Attempt;
use crate::store::board::Person;

const SESSION_LIFE: SignedDuration = SignedDuration::from_hours(24);
/// As long as GitHub honours a code.
const SIGN_IN_LIFE: SignedDuration = SignedDuration::from_mins(10);
/// In hex it still fits a cookie.
const MAX_RETURN_BYTES: usize = 1500;
/// Their cookies go with every request, and proxies limit the size of those.
const MAX_UNDER_WAY: usize = 4;

pub fn routes() -> Router<Arc<Dashboard>> {
    Router::new()
        .route("/auth/sign-in", get(async |visit: Visit| visit.or_refuse(start(&visit))))
        .route("/auth/callback", get(async |visit: Visit| visit.or_refuse(finish(&visit).await)))
        .route("/auth/sign-out", post(async |visit: Visit| visit.or_refuse(end(&visit).await)))
}

pub fn random_token() -> Result<String, Refusal> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| anyhow!("the system gives no random numbers"))?;
    Ok(hex::encode(bytes))
}

/// A path on this site, never an address that a browser would take for another host.
pub fn local(path: Option<&str>) -> &str {
    let is_plain = |path: &str| path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    path.filter(|path| path.starts_with('/') && !path.starts_with("//"))
        .filter(|path| path.len() <= MAX_RETURN_BYTES && is_plain(path))
        .unwrap_or("/")
}

pub fn not_set_up() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "Signing in is not set up on this dashboard.")
}

fn start(visit: &Visit) -> Result<Response, Refusal> {
    let (oauth, callback) = visit.dashboard.oauth().ok_or_else(not_set_up)?;
    let (state, verifier) = (random_token()?, random_token()?);
    let begun = format!("{state}.{verifier}.{}", hex::encode(local(visit.parameter("next"))));
    let jar = &visit.dashboard.cookies;
    let mut set = vec![jar.set(&cookies::sign_in(&state), &begun, SIGN_IN_LIFE)];
    let oldest = jar.sign_ins(&visit.headers).into_iter().rev().skip(MAX_UNDER_WAY - 1);
    set.extend(oldest.map(|name| jar.clear(&name)));
    let attempt = Attempt { redirect_uri: &callback, state: &state, verifier: &verifier };
    Ok((AppendHeaders(set), Redirect::to(&oauth.start(&attempt))).into_response())
}

/// The state, verifier and return path of the sign-in that this browser began, if this is its end.
fn begun(visit: &Visit) -> Option<[String; 3]> {
    let state = visit.parameter("state")?;
    let cookie = visit.dashboard.cookies.read(&visit.headers, &cookies::sign_in(state))?;
    let mut parts = cookie.split('.').map(str::to_owned);
    let [own_state, verifier, next] = [parts.next()?, parts.next()?, parts.next()?];
    verify_slices_are_equal(own_state.as_bytes(), state.as_bytes()).ok()?;
    let next = hex::decode(next).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    Some([own_state, verifier, local(next.as_deref()).to_owned()])
}

async fn finish(visit: &Visit) -> Result<Response, Refusal> {
    let Dashboard { cookies: jar, root, .. } = &*visit.dashboard;
    let (oauth, callback) = visit.dashboard.oauth().ok_or_else(not_set_up)?;
    let [state, verifier, next] = begun(visit).ok_or_else(|| {
        Refusal::bad("This sign-in has expired, or began in another browser.").with_retry("/")
    })?;
    let attempt = Attempt { redirect_uri: &callback, state: &state, verifier: &verifier };
    let cancelled = || Refusal::bad("The sign-in was cancelled.").with_retry(&next);
    let code = visit.parameter("code").ok_or_else(cancelled)?;
    let account = oauth.identify(code, &attempt).await.map_err(|error| {
        tracing::warn!(%error, "a sign-in failed");
        Refusal::new(StatusCode::BAD_GATEWAY, "GitHub did not confirm the sign-in.")
            .with_retry(&next)
    })?;

    let person = Person { id: account.id, login: account.login };
    let session = new_session(visit, &person).await.map_err(|it| it.with_retry(&next))?;
    let set = [jar.set(SESSION, &session, SESSION_LIFE), jar.clear(&cookies::sign_in(&state))];
    Ok((AppendHeaders(set), Redirect::to(&format!("{root}{next}"))).into_response())
}

/// It takes the place of any that the browser had.
async fn new_session(visit: &Visit, person: &Person) -> Result<String, Refusal> {
    if let Some(earlier) = visit.dashboard.cookies.read(&visit.headers, SESSION) {
        visit.store().end_session(&earlier).await?;
    }
    let token = random_token()?;
    visit.store().start_session(&token, person, visit.now, visit.now + SESSION_LIFE).await?;
    Ok(token)
}

async fn end(visit: &Visit) -> Result<Response, Refusal> {
    let Dashboard { cookies, root, .. } = &*visit.dashboard;
    visit.require_own_site()?;
    if let Some(token) = cookies.read(&visit.headers, SESSION) {
        visit.store().end_session(&token).await?;
    }
    Ok(([cookies.clear(SESSION)], Redirect::to(&format!("{root}/"))).into_response())
}
