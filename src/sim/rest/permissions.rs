//! Which of the App's permissions each endpoint of a repository takes.

use crate::sim::http::{Reply, Request};
use crate::sim::world::{Caller, World};

/// Reading a public repository takes none.
pub fn check(
    world: &World,
    index: usize,
    caller: &Caller,
    route: &[&str],
    request: &Request,
) -> Result<(), Reply> {
    let (repo, any_of) = (&world.projects[index].repo, needed(route));
    let is_allowed = if request.is_write() {
        world.may_write(index, caller, any_of)
    } else {
        let is_bound = repo.private && !matches!(caller, Caller::Person(_));
        let granted = world.site.installation_of(repo).filter(|_| is_bound);
        granted.is_none_or(|it| any_of.iter().any(|name| it.access.allows(name, false)))
    };
    if is_allowed {
        return Ok(());
    }
    let level = if request.is_write() { "write" } else { "read" };
    let accepted: Vec<_> = any_of.iter().map(|name| format!("{name}={level}")).collect();
    Err(Reply::error(403, caller.refusal())
        .with("x-accepted-github-permissions", accepted.join("; ")))
}

fn needed(route: &[&str]) -> &'static [&'static str] {
    match route {
        [] | ["collaborators" | "rules", ..] => &["metadata"],
        ["issues" | "labels", ..] => &["issues", "pull_requests"],
        ["pulls", _, "merge" | "merge-async", ..] => &["contents"],
        ["pulls", ..] => &["pull_requests"],
        ["statuses", ..] => &["statuses"],
        ["check-runs", ..] => &["checks"],
        ["actions", ..] => &["actions"],
        _ => &["contents"],
    }
}
