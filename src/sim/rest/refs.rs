//! Reading, creating, moving and deleting branches. Tags are not simulated.

use serde::Deserialize;

use crate::sim::EffectKind;
use crate::sim::activity::advance;
use crate::sim::fixture::DEFAULT_BRANCH;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::Payloads;
use crate::sim::world::{Oid, Repo, Site, World};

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
    let (name, tip) = existing(repo, reference).map_err(|_| Reply::not_found())?;
    Ok(Reply::json(200, Payloads { site, repo }.git_ref(name, tip)))
}

pub fn create(site: &mut Site, repo: &mut Repo, request: &Request) -> Answer {
    let new: NewRef = request.json()?;
    let name = new.name.strip_prefix("refs/heads/").filter(|name| Repo::is_branch_name(name));
    let invalid = || Reply::error(422, &format!("{} is not a valid ref name.", new.name));
    let (name, tip) = (name.ok_or_else(invalid)?, commit(repo, &new.sha)?);
    if repo.branches.contains_key(name) {
        return Err(Reply::error(422, "Reference already exists"));
    }
    // Git keeps refs as files, so one cannot be below another.
    let is_below = |a: &str, b: &str| a.strip_prefix(b).is_some_and(|it| it.starts_with('/'));
    if repo.branches.keys().any(|other| is_below(other, name) || is_below(name, other)) {
        return Err(Reply::error(422, "Reference update failed"));
    }
    repo.protection.head_branches.insert(name.to_owned());
    advance(site, repo, name, tip, &site.bot.clone());
    site.note_effect(repo, None, EffectKind::BranchCreated(name.to_owned()));
    Ok(Reply::json(201, Payloads { site, repo }.git_ref(name, tip)))
}

pub fn update(site: &mut Site, repo: &mut Repo, reference: &str, request: &Request) -> Answer {
    let Move { sha, force } = request.json()?;
    let ((name, old), new) = (existing(repo, reference)?, commit(repo, &sha)?);
    if repo.protection.covers(name) {
        return Err(Reply::error(422, &protected(name)));
    }
    if !force && !repo.git.is_ancestor(old, new) {
        return Err(Reply::error(422, "Update is not a fast forward"));
    }
    if old != new {
        move_to(site, repo, name, new);
    }
    Ok(Reply::json(200, Payloads { site, repo }.git_ref(name, new)))
}

pub fn delete(world: &mut World, index: usize, reference: &str) -> Answer {
    let repo = &world.projects[index].repo;
    let (name, _) = existing(repo, reference)?;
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
    advance(site, repo, branch, tip, &site.bot.clone());
    site.note_effect(repo, None, EffectKind::BranchMoved(branch.to_owned()));
}

pub fn protected(branch: &str) -> String {
    format!("Protected branch update failed for refs/heads/{branch}.")
}

fn existing<'r>(repo: &Repo, reference: &'r str) -> Result<(&'r str, Oid), Reply> {
    let found = reference.strip_prefix("heads/").and_then(|it| Some((it, *repo.branches.get(it)?)));
    found.ok_or_else(|| Reply::error(422, "Reference does not exist"))
}

fn commit(repo: &Repo, sha: &str) -> Result<Oid, Reply> {
    repo.git.find_commit(sha).ok_or_else(|| Reply::error(422, "Object does not exist"))
}
