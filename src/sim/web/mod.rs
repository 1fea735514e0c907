//! The web host: the flows that start in a browser. Nobody has to click, so each page that would
//! ask a question redirects at once.

mod manifest;
mod oauth;

use url::Url;

pub use self::manifest::convert;

use super::http::{Answer, Reply, Request};
use super::world::Site;
use crate::domain::Login;

pub fn answer(site: &mut Site, request: &Request) -> Answer {
    let segments = request.segments();
    let segments: Vec<_> = segments.iter().map(String::as_str).collect();
    match (request.method.as_str(), segments.as_slice()) {
        ("GET", ["login", "oauth", "authorize"]) => oauth::authorize(site, request),
        ("POST", ["login", "oauth", "access_token"]) => Ok(oauth::exchange(site, request)),
        ("POST", ["settings", "apps", "new"]) => {
            let person = site.browser.person.as_ref().map(|person| person.login.clone());
            manifest::submit(site, person, request)
        }
        ("POST", ["organizations", org, "settings", "apps", "new"]) => {
            manifest::submit(site, Some(Login::new(org)), request)
        }
        _ => Err(Reply::not_found()),
    }
}

/// Hands back the request's `state` too.
fn redirect(mut to: Url, (name, value): (&str, &str), request: &Request) -> Reply {
    let state = request.parameter("state").map(|state| ("state", state));
    to.query_pairs_mut().append_pair(name, value).extend_pairs(state);
    Reply::empty(302).with("location", to)
}
