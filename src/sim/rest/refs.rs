//! Reading, creating, moving and deleting branches, and refs in namespaces of the App's own.

use serde::Deserialize;

use crate::sim::EffectKind;
use crate::sim::activity::{advance, start_workflows};
use crate::sim::fixture::DEFAULT_BRANCH;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::Payloads;
use crate::sim::world::{Oid, Repo, Site, World, rule_violation};

#[derive(Deserialize)]
struct NewRef {
    #[serde(rename = "ref")]
    name: String,
    sha: String,
}

#[derive(Deserialize)]
struct Move {
    sha: String,
    #[serde(default)]
    force: bool,
}

pub fn read(site: &Site, repo: &Repo, reference: &str) -> Answer {
    let tip = existing(repo, reference).map_err(|_| Reply::not_found())?;
    Ok(describe(200, site, repo, reference, tip))
}

pub fn create(site: &mut Site, repo: &mut Repo, request: &Request) -> Answer {
    let new: NewRef = request.json()?;
    let reference = new.name.strip_prefix("refs/");
    let reference = reference.filter(|it| it.contains('/') && Repo::is_branch_name(it));
    let invalid = || Reply::error(422, &format!("{} is not a valid ref name.", new.name));
    let (reference, tip) = (reference.ok_or_else(invalid)?, commit(repo, &new.sha)?);
    if existing(repo, reference).is_ok() {
        return Err(Reply::error(422, "Reference already exists"));
    }
    if let Some(name) = reference.strip_prefix("heads/") {
        create_branch(site, repo, name, tip)?;
    }
    repo.own_refs.insert(new.name.clone(), tip);
    Ok(describe(201, site, repo, reference, tip))
}

fn create_branch(site: &mut Site, repo: &mut Repo, name: &str, tip: Oid) -> Result<(), Reply> {
    // Git keeps refs as files, so one cannot be below another.
    let is_below = |a: &str, b: &str| a.strip_prefix(b).is_some_and(|it| it.starts_with('/'));
    if repo.branches.keys().any(|other| is_below(other, name) || is_below(name, other)) {
        return Err(Reply::error(422, "Reference update failed"));
    }
    if repo.protection.on_all_branches.iter().any(|kind| kind == "creation") {
        let why = rule_violation("Cannot create ref due to creations being restricted.");
        return Err(Reply::error(422, &why));
    }
    repo.protection.head_branches.insert(name.to_owned());
    advance(site, repo, name, tip, &site.bot.clone());
    start_workflows(site, repo, name, None, tip);
    site.note_effect(repo, None, EffectKind::BranchCreated(name.to_owned()));
    Ok(())
}

pub fn update(site: &mut Site, repo: &mut Repo, reference: &str, request: &Request) -> Answer {
    let Move { sha, force } = request.json()?;
    let (old, new) = (existing(repo, reference)?, commit(repo, &sha)?);
    let branch = reference.strip_prefix("heads/");
    if let Some(name) = branch.filter(|name| repo.protection.covers(name)) {
        return Err(Reply::error(422, &protected(name)));
    }
    if !force && !repo.git.is_ancestor(old, new) {
        return Err(Reply::error(422, "Update is not a fast forward"));
    }
    if let Some(name) = branch.filter(|_| old != new) {
        move_to(site, repo, name, new);
    }
    repo.own_refs.entry(format!("refs/{reference}")).and_modify(|tip| *tip = new);
    Ok(describe(200, site, repo, reference, new))
}

pub fn delete(world: &mut World, index: usize, reference: &str) -> Answer {
    let repo = &mut world.projects[index].repo;
    existing(repo, reference)?;
    let Some(name) = reference.strip_prefix("heads/") else {
        repo.own_refs.remove(&format!("refs/{reference}"));
        return Ok(Reply::empty(204));
    };
    if name == DEFAULT_BRANCH {
        return Err(Reply::error(422, "Cannot delete the default branch"));
    }
    if repo.protection.covers(name) {
        return Err(Reply::error(422, "Cannot delete this protected branch"));
    }
    let number = world.delete_branch(index, &world.site.bot.clone(), name);
    let effect = EffectKind::BranchDeleted(name.to_owned());
    world.site.note_effect(&world.projects[index].repo, number, effect);
    Ok(Reply::empty(204))
}

pub fn move_to(site: &mut Site, repo: &mut Repo, branch: &str, tip: Oid) {
    let before = repo.branches.get(branch).copied();
    advance(site, repo, branch, tip, &site.bot.clone());
    start_workflows(site, repo, branch, before, tip);
    site.note_effect(repo, None, EffectKind::BranchMoved(branch.to_owned()));
}

pub fn protected(branch: &str) -> String {
    format!("Protected branch update failed for refs/heads/{branch}.")
}

/// `reference` lacks the leading `refs/`, here and throughout.
fn existing(repo: &Repo, reference: &str) -> Result<Oid, Reply> {
    let found = match reference.strip_prefix("heads/") {
        Some(branch) => repo.branches.get(branch),
        None => repo.own_refs.get(&format!("refs/{reference}")),
    };
    found.copied().ok_or_else(|| Reply::error(422, "Reference does not exist"))
}

fn describe(status: u16, site: &Site, repo: &Repo, reference: &str, tip: Oid) -> Reply {
    Reply::json(status, Payloads { site, repo }.git_ref(&format!("refs/{reference}"), tip))
}

fn commit(repo: &Repo, sha: &str) -> Result<Oid, Reply> {
    repo.git.find_commit(sha).ok_or_else(|| Reply::error(422, "Object does not exist"))
}
