//! The App's own endpoints.

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::paging::Page;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::{self, Payloads};
use crate::sim::world::{Installation, Org, Site, World};

const CURSOR_PREFIX: &str = "v1_";

pub fn describe(site: &Site) -> Reply {
    let count = json!({"installations_count": site.installations().count()});
    Reply::json(200, payload::merged([payload::app(site), count]))
}

pub fn installations(site: &Site, request: &Request) -> Reply {
    let page = Page::of(request);
    let listed = page.select(site.installations()).map(|(org, it)| payload::installation(org, it));
    page.link(Reply::json(200, listed.collect()), site.installations().count(), request)
}

pub fn installation(site: &Site, id: u64) -> Answer {
    let (org, installation) = find(site, id)?;
    Ok(Reply::json(200, payload::installation(org, installation)))
}

fn find(site: &Site, id: u64) -> Result<(&Org, &Installation), Reply> {
    site.installations().find(|(_, it)| it.id == id).ok_or_else(Reply::not_found)
}

/// The secret is masked, so it cannot be compared with one's own.
pub fn hook_config(site: &Site) -> Reply {
    let config = json!({
        "url": site.app.hook_url, "content_type": "json", "insecure_ssl": "0", "secret": "********",
    });
    Reply::json(200, config)
}

pub fn token(site: &mut Site, installation: u64) -> Answer {
    let (_, found) = find(site, installation)?;
    if found.suspended_at.is_some() {
        return Err(Reply::error(403, "This installation has been suspended"));
    }
    let permissions = found.access.permissions.clone();
    let (token, expires_at) = site.credentials.issue_token(installation, site.now());
    let body = json!({
        "token": token,
        "expires_at": expires_at,
        "permissions": permissions,
        "repository_selection": "selected",
    });
    Ok(Reply::json(201, body))
}

pub fn repositories(world: &World, installation: u64, request: &Request) -> Reply {
    let (site, page) = (&world.site, Page::of(request));
    let own = site.installations().filter(|(_, it)| it.id == installation);
    let ids: Vec<u64> = own.flat_map(|(_, it)| it.repos.iter().copied()).collect();
    let indexes = page.select(&ids).filter_map(|id| world.index_of_id(*id));
    let listed = indexes.map(|at| Payloads { site, repo: &world.projects[at].repo }.repository());
    let body = payload::object([
        ("total_count", ids.len().into()),
        ("repository_selection", "selected".into()),
        ("repositories", listed.collect::<Value>()),
    ]);
    let tag = format!("\"{}\"", hex::encode(digest(&SHA256, body.to_string().as_bytes())));
    let reply = match request.header("if-none-match") {
        Some(known) if known.trim_start_matches("W/") == tag => Reply::empty(304),
        _ => page.link(Reply::json(200, body), ids.len(), request),
    };
    reply.with("etag", format!("W/{tag}"))
}

pub fn deliveries(site: &Site, request: &Request) -> Answer {
    let from = match request.parameter("cursor") {
        Some(cursor) => cursor.strip_prefix(CURSOR_PREFIX).and_then(|id| id.parse().ok()),
        None => Some(u64::MAX),
    };
    let from = from.ok_or_else(|| Reply::error(400, "Invalid cursor"))?;
    // A delivery that got no answer is neither.
    let codes = match request.parameter("status") {
        Some("success") => 200..=399,
        Some("failure") => 400..=599,
        _ => 0..=u16::MAX,
    };
    let mut log = site.hooks.deliveries(from, site.now()).filter(|it| codes.contains(&it.status));
    let listed = log.by_ref().take(Page::of(request).size).map(payload::delivery).collect();
    let reply = Reply::json(200, listed);
    let Some(next) = log.next() else {
        return Ok(reply);
    };
    let url = request.url_with("cursor", &format!("{CURSOR_PREFIX}{}", next.id));
    Ok(reply.with("link", format!("<{url}>; rel=\"next\"")))
}

pub fn redeliver(site: &mut Site, id: u64) -> Answer {
    match site.hooks.redeliver(id, site.now()) {
        true => Ok(Reply::json(202, json!({}))),
        false => Err(Reply::not_found()),
    }
}
