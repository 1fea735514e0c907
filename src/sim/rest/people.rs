//! Who a token stands for, and what a person may do in a repository.

use serde_json::{Value, json};

use crate::domain::Login;
use crate::sim::Permission;
use crate::sim::http::{Answer, Reply};
use crate::sim::payload::{self, Payloads, merged};
use crate::sim::world::{Caller, Repo, Site};

pub fn own_profile(site: &Site, caller: &Caller) -> Answer {
    let person = caller.person().ok_or_else(|| Reply::error(403, caller.refusal()))?;
    let profile = json!({
        "name": site.full_names.get(&person.login),
        "created_at": site.started_at, "updated_at": site.started_at,
        "bio": null, "blog": "", "company": null, "email": null, "hireable": null, "location": null,
        "followers": 0, "following": 0, "public_gists": 0, "public_repos": 0,
    });
    Ok(Reply::json(200, merged([payload::user(person), profile])))
}

pub fn repository(site: &Site, repo: &Repo, caller: &Caller) -> Reply {
    // Every flag is false for an App, whatever it may do.
    let permission = caller.person().and_then(|it| site.effective_permission(repo, &it.login));
    let more =
        json!({"network_count": 0, "subscribers_count": 0, "permissions": flags(permission)});
    Reply::json(200, merged([Payloads { site, repo }.repository(), more]))
}

/// `permission` knows only four levels. `role_name` is exact.
pub fn permission(site: &Site, repo: &Repo, caller: &Caller, login: &str) -> Answer {
    if caller.person().is_some_and(|person| !site.can_push(repo, &person.login)) {
        return Err(Reply::error(403, "Must have push access to view collaborator permission."));
    }
    let user = site.known_account(&Login::new(login));
    let user = user.ok_or_else(|| Reply::error(404, &format!("{login} is not a user")))?;
    let permission = site.effective_permission(repo, &user.login);
    let level = match permission {
        None => "none",
        Some(Permission::Read | Permission::Triage) => "read",
        Some(Permission::Write | Permission::Maintain) => "write",
        Some(Permission::Admin) => "admin",
    };
    let is_own = repo.collaborators.get(&user.login).copied() == permission;
    let named = repo.role_names.get(&user.login).filter(|_| is_own).map(String::as_str);
    let role = named.or(permission.map(Permission::as_str)).unwrap_or_default();
    let access = json!({"role_name": role, "permissions": flags(permission)});
    let user = merged([payload::user(user), access]);
    Ok(Reply::json(200, json!({"permission": level, "role_name": role, "user": user})))
}

pub(super) fn flags(permission: Option<Permission>) -> Value {
    let has = |least| permission >= Some(least);
    json!({
        "pull": has(Permission::Read),
        "triage": has(Permission::Triage),
        "push": has(Permission::Write),
        "maintain": has(Permission::Maintain),
        "admin": has(Permission::Admin),
    })
}
