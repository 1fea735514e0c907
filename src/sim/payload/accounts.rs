//! Users, organisations and teams.

use serde_json::{Value, json};

use super::{API, WEB, escaped, links, merged, opaque_id};
use crate::sim::world::{Account, Org, Reviewer, Team};

const USER_LINKS: &[(&str, &str)] = &[
    ("url", ""),
    ("followers_url", "/followers"),
    ("following_url", "/following{/other_user}"),
    ("gists_url", "/gists{/gist_id}"),
    ("starred_url", "/starred{/owner}{/repo}"),
    ("subscriptions_url", "/subscriptions"),
    ("organizations_url", "/orgs"),
    ("repos_url", "/repos"),
    ("events_url", "/events{/privacy}"),
    ("received_events_url", "/received_events"),
];

const ORG_LINKS: &[(&str, &str)] = &[
    ("url", ""),
    ("repos_url", "/repos"),
    ("events_url", "/events"),
    ("hooks_url", "/hooks"),
    ("issues_url", "/issues"),
    ("members_url", "/members{/member}"),
    ("public_members_url", "/public_members{/member}"),
];

const TEAM_LINKS: &[(&str, &str)] =
    &[("url", ""), ("members_url", "/members{/member}"), ("repositories_url", "/repos")];

pub fn user(account: &Account) -> Value {
    let login = escaped(account.login.as_str());
    let profile = json!({
        "html_url": format!("{WEB}/{login}"),
        "gravatar_id": "",
        "type": account.kind.as_str(),
        "site_admin": false,
    });
    merged([identity(account), profile, links(&format!("{API}/users/{login}"), USER_LINKS)])
}

/// Null for a deleted account.
pub fn author(account: &Account) -> Value {
    if account.is_ghost() { Value::Null } else { user(account) }
}

pub fn organization(org: &Org) -> Value {
    let urls = links(&format!("{API}/orgs/{}", org.account.login), ORG_LINKS);
    merged([identity(&org.account), urls, json!({"description": null})])
}

fn identity(account: &Account) -> Value {
    json!({
        "login": account.login,
        "id": account.id,
        "node_id": opaque_id(account.id),
        "avatar_url": format!("{WEB}/avatars/u/{}?v=4", account.id),
    })
}

pub fn team(team: &Team) -> Value {
    let path = format!("orgs/{}/teams/{}", team.org, escaped(team.slug.as_str()));
    let fields = json!({
        "id": team.id,
        "node_id": opaque_id(team.id),
        "name": team.slug,
        "slug": team.slug,
        "description": null,
        "privacy": "closed",
        "permission": "pull",
        "type": "organization",
        "parent": null,
        "html_url": format!("{WEB}/{path}"),
    });
    merged([fields, links(&format!("{API}/{path}"), TEAM_LINKS)])
}

/// The field of a webhook that says whose review is, or was, requested.
pub fn requested(reviewer: &Reviewer) -> Value {
    match reviewer {
        Reviewer::User(account) => json!({"requested_reviewer": user(account)}),
        Reviewer::Team(it) => json!({"requested_team": team(it)}),
    }
}
