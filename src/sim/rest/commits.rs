//! Reading and writing commits, and merging one into a branch.

use jiff::Timestamp;
use serde::Deserialize;

use super::refs;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::Payloads;
use crate::sim::world::{Commit, Files, Oid, Repo, Signature, Site};

#[derive(Deserialize)]
struct NewCommit {
    message: String,
    tree: String,
    #[serde(default)]
    parents: Vec<String>,
    author: Option<Person>,
    committer: Option<Person>,
}

#[derive(Deserialize)]
struct Person {
    name: String,
    email: String,
    date: Option<Timestamp>,
}

#[derive(Deserialize)]
struct NewMerge {
    base: String,
    head: String,
    commit_message: Option<String>,
}

pub fn read(site: &Site, repo: &Repo, sha: &str) -> Answer {
    let oid = repo.git.find_commit(sha).ok_or_else(Reply::not_found)?;
    Ok(Reply::json(200, Payloads { site, repo }.git_commit(oid)))
}

pub fn create(site: &Site, repo: &mut Repo, request: &Request) -> Answer {
    let new: NewCommit = request.json()?;
    let tree = Oid::parse(&new.tree).filter(|oid| repo.git.tree(*oid).is_some());
    let tree = tree.ok_or_else(|| Reply::error(422, "Tree SHA does not exist"))?;
    let parents: Option<_> = new.parents.iter().map(|sha| repo.git.find_commit(sha)).collect();
    let no_parent = || Reply::error(422, "Parent SHA does not exist or is not a commit object");
    let sign = |Person { name, email, date }| Signature {
        account: site.account_with_email(&email).cloned(),
        at: date.unwrap_or(site.now()),
        name,
        email,
    };
    let author = new.author.map_or_else(|| site.signature(&site.bot), sign);
    let mut commit = Commit::new(author, tree, parents.ok_or_else(no_parent)?, new.message);
    commit.committer = new.committer.map_or(commit.committer, sign);
    let oid = repo.git.add_commit(commit);
    Ok(Reply::json(201, Payloads { site, repo }.git_commit(oid)))
}

/// Makes a merge commit even where it could fast-forward.
pub fn merge(site: &mut Site, repo: &mut Repo, request: &Request) -> Answer {
    let NewMerge { base, head, commit_message } = request.json()?;
    let branch = base.strip_prefix("refs/heads/").unwrap_or(&base);
    let ours =
        *repo.branches.get(branch).ok_or_else(|| Reply::error(404, "Base does not exist"))?;
    let theirs = repo.resolve_commit(&head);
    let theirs = theirs.ok_or_else(|| Reply::error(404, "Head does not exist"))?;
    if repo.git.is_ancestor(theirs, ours) {
        return Ok(Reply::empty(204));
    }
    if repo.protection.covers(branch) {
        return Err(Reply::error(409, &refs::protected(branch)));
    }
    let patch = repo.git.merge(ours, theirs, &Files::new());
    let tree = patch.and_then(|patch| repo.git.patched_tree(&patch));
    let tree = tree.ok_or_else(|| Reply::error(409, "Merge conflict"))?;
    let message = commit_message.unwrap_or_else(|| format!("Merge {head} into {branch}"));
    let commit = Commit::new(site.signature(&site.bot), tree, vec![ours, theirs], message);
    let oid = repo.git.add_commit(commit);
    refs::move_to(site, repo, branch, oid);
    Ok(Reply::json(201, Payloads { site, repo }.commit(oid)))
}
