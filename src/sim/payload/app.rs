//! The App, its installations and its deliveries.

use serde_json::{Value, json};

use super::{API, WEB, merged, opaque_id, user};
use crate::sim::world::{
    APP_ID, APP_SLUG, Account, CLIENT_ID, Delivery, Installation, Org, Repo, Site,
};

/// The id of the App behind a bot account.
pub fn app_id(bot: &Account) -> u64 {
    if bot.bare_login() == APP_SLUG { APP_ID } else { bot.id }
}

pub fn app(site: &Site) -> Value {
    let url = format!("{WEB}/apps/{APP_SLUG}");
    json!({
        "id": APP_ID,
        "slug": APP_SLUG,
        "node_id": opaque_id(APP_ID),
        "owner": user(site.orgs.first().map_or(&site.bot, |org| &org.account)),
        "name": site.app.name,
        "client_id": CLIENT_ID,
        "description": null,
        "external_url": url,
        "html_url": url,
        "created_at": site.started_at,
        "updated_at": site.started_at,
        "permissions": site.app.access.permissions,
        "events": site.app.access.events,
    })
}

pub fn installation(org: &Org, installation: &Installation) -> Value {
    let (id, login) = (installation.id, &org.account.login);
    json!({
        "id": id,
        "account": user(&org.account),
        "repository_selection": "selected",
        "access_tokens_url": format!("{API}/app/installations/{id}/access_tokens"),
        "repositories_url": format!("{API}/installation/repositories"),
        "html_url": format!("{WEB}/organizations/{login}/settings/installations/{id}"),
        "app_id": APP_ID,
        "app_slug": APP_SLUG,
        "target_id": org.account.id,
        "target_type": "Organization",
        "permissions": installation.access.permissions,
        "events": installation.access.events,
        "created_at": installation.created_at,
        "updated_at": installation.created_at,
        "single_file_name": null,
        "suspended_by": installation.suspended_at.map(|_| user(&org.account)),
        "suspended_at": installation.suspended_at,
    })
}

/// The body of `installation` or `installation_repositories`.
pub fn installation_event(org: &Org, action: &str, repo: &Repo) -> Value {
    let listed = json!([{
        "id": repo.id,
        "node_id": repo.node_id(),
        "name": repo.name.name(),
        "full_name": repo.name,
        "private": repo.private,
    }]);
    let selection = |added: Value, removed: Value| {
        json!({
            "repository_selection": "selected",
            "repositories_added": added,
            "repositories_removed": removed,
            "requester": null,
        })
    };
    let details = match action {
        "added" => selection(listed, json!([])),
        "removed" => selection(json!([]), listed),
        _ => json!({"repositories": listed}),
    };
    let common = json!({
        "action": action,
        "installation": org.installation.as_ref().map(|it| installation(org, it)),
        "sender": user(&org.owner),
    });
    merged([common, details])
}

pub fn delivery(delivery: &Delivery) -> Value {
    let status = match delivery.status {
        0 => "timed out".to_owned(),
        200..300 => "OK".to_owned(),
        code => format!("Invalid HTTP Response: {code}"),
    };
    json!({
        "id": delivery.id,
        "guid": delivery.hook.guid,
        "delivered_at": delivery.at,
        "redelivery": delivery.summary.redelivery,
        "duration": 0.05,
        "status": status,
        "status_code": delivery.status,
        "event": delivery.hook.event,
        "action": delivery.summary.action,
        "installation_id": delivery.summary.installation,
        "repository_id": delivery.summary.repository,
    })
}
