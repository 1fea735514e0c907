//! Lists of refs, tags, and the pushes that have moved a branch.

use serde_json::{Value, json};

use super::paging::Page;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::{Payloads, opaque_id, repo_api_url};
use crate::sim::world::{Oid, Repo, Site};

/// In one answer, however many they are.
pub fn matching_refs(site: &Site, repo: &Repo, prefix: &str) -> Reply {
    let describe = |name: String, tip| Payloads { site, repo }.git_ref(&name, tip);
    let branches =
        repo.branches.iter().map(|(name, tip)| describe(format!("refs/heads/{name}"), *tip));
    let tags = repo.tags.iter().map(|(name, tag)| {
        let mut listed = describe(format!("refs/tags/{name}"), tag.tip);
        if tag.tip != tag.commit {
            listed["object"]["type"] = json!("tag");
        }
        listed
    });
    let prefix = format!("refs/{prefix}");
    let mut refs: Vec<_> = branches.chain(tags).collect();
    refs.retain(|it| it["ref"].as_str().is_some_and(|name| name.starts_with(&prefix)));
    refs.sort_by_key(|it| it["ref"].to_string());
    Reply::json(200, refs.into())
}

/// Only an annotated tag has an object.
pub fn tag(site: &Site, repo: &Repo, sha: &str) -> Answer {
    let mut annotated = repo.tags.iter().filter(|(_, tag)| tag.tip != tag.commit);
    let found = annotated.find(|(_, tag)| Some(tag.tip) == Oid::parse(sha));
    let (name, tag) = found.ok_or_else(Reply::not_found)?;
    let body = json!({
        "node_id": opaque_id(tag.tip.short()),
        "tag": name,
        "sha": tag.tip,
        "url": format!("{}/git/tags/{sha}", repo_api_url(repo)),
        "message": name,
        "tagger": {"name": "A maintainer", "email": "maintainer@example.com", "date": repo.created_at},
        "object": Payloads { site, repo }.git_ref(name, tag.commit)["object"],
    });
    Ok(Reply::json(200, body))
}

/// Newest first. Tags are not in it.
pub fn activity(repo: &Repo, request: &Request) -> Reply {
    let wanted = request.parameter("ref").map(|it| it.strip_prefix("refs/heads/").unwrap_or(it));
    let pushes = repo.pushes.iter().enumerate().rev().map(|(index, push)| (push, index as u64 + 1));
    let pushes = pushes.filter(|(push, _)| wanted.is_none_or(|branch| branch == push.branch));
    let listed = pushes.map(|(push, id)| {
        let kind = match (push.before, push.after) {
            (Oid::ZERO, _) => "branch_creation",
            (_, Oid::ZERO) => "branch_deletion",
            (before, after) if repo.git.is_ancestor(before, after) => "push",
            _ => "force_push",
        };
        json!({
            "id": id,
            "node_id": opaque_id(id),
            "before": push.before,
            "after": push.after,
            "ref": format!("refs/heads/{}", push.branch),
            "timestamp": push.at,
            "activity_type": kind,
            "actor": null,
        })
    });
    Reply::json(200, Page::of(request).select(listed).collect::<Value>())
}
