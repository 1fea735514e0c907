//! Signing in through the App.

use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::SignedDuration;
use serde_json::{Value, json};
use url::Url;

use super::redirect;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::world::{Account, Authorization, CLIENT_ID, Site, USER_TOKEN_LIFE};

const CODE_LIFE: SignedDuration = SignedDuration::from_mins(10);
const REFRESH_LIFE: SignedDuration = SignedDuration::from_hours(184 * 24);

/// An error's code and description.
type Failure = (&'static str, &'static str);

const BAD_CLIENT: Failure =
    ("incorrect_client_credentials", "The client_id and/or client_secret passed are incorrect.");
const BAD_CODE: Failure = ("bad_verification_code", "The code passed is incorrect or expired.");
const BAD_REFRESH: Failure =
    ("bad_refresh_token", "The refresh token passed is incorrect or expired.");
const BAD_REDIRECT: Failure = (
    "redirect_uri_mismatch",
    "The redirect_uri MUST match the registered callback URL for this application.",
);

pub fn authorize(site: &mut Site, request: &Request) -> Answer {
    if request.parameter("client_id") != Some(CLIENT_ID) {
        return Err(Reply::not_found());
    }
    let known = &site.app.callback_urls;
    let uri = request.parameter("redirect_uri").or(known.first().map(String::as_str));
    let uri = uri.filter(|uri| known.is_empty() || known.iter().any(|it| it == uri));
    let (uri, url) = uri
        .and_then(|uri| Some((uri.to_owned(), Url::parse(uri).ok()?)))
        .ok_or_else(|| Reply::error(400, BAD_REDIRECT.1))?;
    let challenge = request.parameter("code_challenge").map(str::to_owned);
    if challenge.is_some() && request.parameter("code_challenge_method") != Some("S256") {
        return Err(Reply::error(400, "code_challenge_method must be S256"));
    }
    let person = site.browser.person.clone();
    let person = person.ok_or_else(|| Reply::error(401, "Nobody is signed in"))?;
    if !may_authorize(site, &person) {
        return Err(Reply::not_found());
    }
    let (now, browser) = (site.now(), &mut site.browser);
    if browser.declines {
        return Ok(redirect(url, ("error", "access_denied"), request));
    }
    let authorization = Authorization { person, redirect_uri: uri, challenge };
    let code = browser.authorizations.issue(authorization, now, CODE_LIFE);
    Ok(redirect(url, ("code", &code), request))
}

/// A private App is hidden from all but its owner, or the members of the organisation that owns it.
fn may_authorize(site: &Site, person: &Account) -> bool {
    site.app.private_to.as_ref().is_none_or(|owner| {
        let org = site.known_org(owner.as_str()).map(|index| &site.orgs[index]);
        person.login == *owner || org.is_some_and(|org| org.members.contains_key(&person.login))
    })
}

/// Fails with 200, and answers with a form unless it is asked for JSON.
pub fn exchange(site: &mut Site, request: &Request) -> Reply {
    let body = match redeem(site, request) {
        Ok(person) => tokens(site, person),
        Err((error, description)) => json!({"error": error, "error_description": description}),
    };
    match request.header("accept") {
        Some(accepted) if accepted.contains("application/json") => Reply::json(200, body),
        _ => Reply::form(&body),
    }
}

fn redeem(site: &mut Site, request: &Request) -> Result<Account, Failure> {
    let (fields, now) = (request.fields(), site.now());
    let field = |name: &str| fields.get(name).map(String::as_str);
    if field("client_id") != Some(CLIENT_ID)
        || field("client_secret") != Some(&site.app.client_secret)
    {
        return Err(BAD_CLIENT);
    }
    if field("grant_type") == Some("refresh_token") {
        let token = field("refresh_token").unwrap_or_default();
        return site.browser.refresh_tokens.redeem(token, now).ok_or(BAD_REFRESH);
    }
    let code = field("code").unwrap_or_default();
    let granted = site.browser.authorizations.redeem(code, now).ok_or(BAD_CODE)?;
    if field("redirect_uri").is_some_and(|uri| uri != granted.redirect_uri) {
        return Err(BAD_REDIRECT);
    }
    let hashed = |verifier: &str| URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()));
    if granted.challenge.is_some() && granted.challenge != field("code_verifier").map(hashed) {
        return Err(BAD_CODE);
    }
    Ok(granted.person)
}

fn tokens(site: &mut Site, person: Account) -> Value {
    let now = site.now();
    json!({
        "access_token": site.credentials.issue_user_token(person.clone(), now),
        "expires_in": USER_TOKEN_LIFE.as_secs(),
        "refresh_token": site.browser.refresh_tokens.issue(person, now, REFRESH_LIFE),
        "refresh_token_expires_in": REFRESH_LIFE.as_secs(),
        "scope": "",
        "token_type": "bearer",
    })
}
