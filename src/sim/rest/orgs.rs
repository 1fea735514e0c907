//! Members of organisations and teams. A caller sees only those of its own.

use super::paging::Page;
use crate::domain::Login;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::{self, escaped};
use crate::sim::world::{Caller, Org, Site};

pub fn membership(
    site: &Site,
    caller: &Caller,
    [org, user]: [&str; 2],
    request: &Request,
) -> Answer {
    let org = find(site, org)?;
    if !sees_members(org, caller) {
        let (root, org) = (&request.root, &org.account.login);
        let public = format!("{root}/orgs/{org}/public_members/{}", escaped(user));
        Ok(Reply::empty(302).with("location", public))
    } else if org.members.contains_key(&Login::new(user)) {
        Ok(Reply::empty(204))
    } else {
        Err(Reply::error(404, "User does not exist or is not a member of the organization"))
    }
}

pub fn team_members(
    site: &Site,
    caller: &Caller,
    [org, slug]: [&str; 2],
    request: &Request,
) -> Answer {
    let org = find(site, org)?;
    let team = org.teams.get(&Login::new(slug)).filter(|_| sees_members(org, caller));
    let members = &team.ok_or_else(Reply::not_found)?.members;
    let page = Page::of(request);
    let listed = page.select(members).map(payload::user).collect();
    Ok(page.link(Reply::json(200, listed), members.len(), request))
}

pub(super) fn find<'w>(site: &'w Site, name: &str) -> Result<&'w Org, Reply> {
    site.known_org(name).map(|index| &site.orgs[index]).ok_or_else(Reply::not_found)
}

pub(super) fn sees_members(org: &Org, caller: &Caller) -> bool {
    let granted = org.installation.as_ref().filter(|it| it.access.allows("members", false));
    match caller {
        Caller::Installation(id) => granted.is_some_and(|it| it.id == *id),
        Caller::AppUser(person) => granted.is_some() && org.members.contains_key(&person.login),
        Caller::Person(person) => org.members.contains_key(&person.login),
    }
}
