//! Lists of the people and teams that a repository or an organisation has.

use serde_json::{Value, json};

use super::orgs::{find, sees_members};
use super::paging::Page;
use super::people::flags;
use crate::sim::Permission;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::{self, merged};
use crate::sim::world::{Caller, Repo, Site};

fn paged(items: Vec<Value>, request: &Request) -> Reply {
    let (page, total) = (Page::of(request), items.len());
    page.link(Reply::json(200, page.select(items).collect()), total, request)
}

pub fn collaborators(site: &Site, repo: &Repo, request: &Request) -> Reply {
    let least = request.parameter("permission").and_then(Permission::named);
    let logins = site.org_of(repo).members.keys().chain(repo.collaborators.keys());
    let listed = std::collections::BTreeSet::from_iter(logins).into_iter().filter_map(|login| {
        let permission = site.permission(repo, login).filter(|it| Some(*it) >= least)?;
        let access =
            json!({"role_name": permission.as_str(), "permissions": flags(Some(permission))});
        Some(merged([payload::user(site.known_account(login)?), access]))
    });
    paged(listed.collect(), request)
}

/// Every membership here is private, so an outsider gets an empty list.
pub fn members(site: &Site, caller: &Caller, org: &str, request: &Request) -> Answer {
    let org = find(site, org)?;
    let seen = org.members.values().filter(|_| sees_members(org, caller));
    Ok(paged(seen.map(payload::user).collect(), request))
}

pub fn teams(site: &Site, caller: &Caller, org: &str, request: &Request) -> Answer {
    let org = find(site, org)?;
    if !sees_members(org, caller) {
        return Err(Reply::error(403, caller.refusal()));
    }
    Ok(paged(org.teams.values().map(|team| payload::team(team)).collect(), request))
}
