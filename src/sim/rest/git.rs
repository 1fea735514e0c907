//! What is pinned to a SHA: comparisons, trees and blobs.

use serde::Deserialize;
use serde_json::{Value, json};

use super::paging::Page;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::key::wrapped_base64;
use crate::sim::payload::{Payloads, merged, object, opaque_id, repo_api_url, repo_url};
use crate::sim::world::{Edits, Entry, Git, Mode, Oid, Repo, Site};

const MOST_FILES: usize = 300;
const MOST_UNPAGED_COMMITS: usize = 250;

pub fn compare(site: &Site, repo: &Repo, range: &str, request: &Request) -> Answer {
    let commit = |revision| repo.resolve_commit(revision);
    let ends = range.split_once("...").and_then(|(base, head)| commit(base).zip(commit(head)));
    let (base, head) = ends.ok_or_else(Reply::not_found)?;
    let history = repo.git.compare(base, head);
    let status = match (history.ahead.len(), history.behind) {
        (0, 0) => "identical",
        (_, 0) => "ahead",
        (0, _) => "behind",
        _ => "diverged",
    };
    let is_paged = request.parameter("page").or(request.parameter("per_page")).is_some();
    let unpaged = Page { number: 1, size: MOST_UNPAGED_COMMITS };
    let page = if is_paged { Page::of(request) } else { unpaged };
    let payloads = Payloads { site, repo };
    let url = format!("{}/compare/{base}...{head}", repo_url(repo));
    let mut body = json!({
        "url": format!("{}/compare/{base}...{head}", repo_api_url(repo)),
        "html_url": url,
        "permalink_url": url,
        "diff_url": format!("{url}.diff"),
        "patch_url": format!("{url}.patch"),
        "base_commit": payloads.commit(base),
        "merge_base_commit": payloads.commit(history.merge_base),
        "status": status,
        "ahead_by": history.ahead.len(),
        "behind_by": history.behind,
        "total_commits": history.ahead.len(),
    });
    body["commits"] = page.select(&history.ahead).map(|oid| payloads.commit(*oid)).collect();
    if page.number == 1 {
        let changes = repo.git.changes(history.merge_base, head);
        let listed = changes.iter().take(MOST_FILES);
        body["files"] = listed.map(|change| payloads.file_change(head, change)).collect();
    }
    let reply = Reply::json(200, body);
    Ok(if is_paged { page.link(reply, history.ahead.len(), request) } else { reply })
}

pub fn tree(site: &Site, repo: &Repo, revision: &str, request: &Request) -> Answer {
    let root = repo.resolve(revision).map(|oid| repo.git.peel(oid));
    let root = root.filter(|oid| repo.git.tree(*oid).is_some()).ok_or_else(Reply::not_found)?;
    // Any value turns it on, even `false`.
    let recursive = request.parameter("recursive").is_some();
    let limit = if recursive { site.tree_limit } else { usize::MAX };
    let mut walk = Walk { git: &repo.git, recursive, pending: Vec::new() };
    walk.enter(root, "");
    let api = repo_api_url(repo);
    let describe = |(path, entry): (String, Entry)| {
        let mut fields = object([
            ("path", path.into()),
            ("mode", format!("{:06o}", entry.mode as u32).into()),
            ("type", entry.object_type().into()),
            ("sha", entry.oid.to_string().into()),
            ("url", format!("{api}/git/{}s/{}", entry.object_type(), entry.oid).into()),
        ]);
        if let Some(text) = repo.git.blob(entry.oid) {
            fields["size"] = text.len().into();
        }
        fields
    };
    let entries: Value = walk.by_ref().take(limit).map(describe).collect();
    let url = format!("{api}/git/trees/{root}");
    let summary = json!({"sha": root, "url": url, "truncated": walk.next().is_some()});
    Ok(Reply::json(200, merged([summary, object([("tree", entries)])])))
}

/// Only plain files whose text is given.
pub fn create_tree(site: &Site, repo: &mut Repo, request: &Request) -> Answer {
    #[derive(Deserialize)]
    struct NewTree {
        base_tree: Option<String>,
        tree: Vec<NewFile>,
    }
    #[derive(Deserialize)]
    struct NewFile {
        path: String,
        content: String,
    }
    let NewTree { base_tree, tree: files } = request.json()?;
    let find = |sha: String| Oid::parse(&sha).filter(|oid| repo.git.tree(*oid).is_some());
    let unknown = || Reply::error(422, "base_tree is not a valid tree oid");
    let base = base_tree.map(|sha| find(sha).ok_or_else(unknown)).transpose()?;
    let mut edits = Edits::new();
    for file in &files {
        edits.insert(&file.path, Some(repo.git.add_blob(Mode::File, file.content.clone())));
    }
    let made =
        repo.git.edit_tree(base, &edits).map_err(|why| Reply::error(422, &why.to_string()))?;
    Ok(Reply { status: 201, ..tree(site, repo, &made.to_string(), request)? })
}

pub fn blob(repo: &Repo, sha: &str) -> Answer {
    let malformed = || Reply::error(422, "The sha parameter must be exactly 40 hex characters.");
    let oid = Oid::parse(sha).ok_or_else(malformed)?;
    let text = repo.git.blob(oid).ok_or_else(Reply::not_found)?;
    let body = json!({
        "sha": oid,
        "node_id": opaque_id(oid.short()),
        "url": format!("{}/git/blobs/{oid}", repo_api_url(repo)),
        "size": text.len(),
        "encoding": "base64",
        "content": wrapped_base64(text.as_bytes(), 60),
    });
    Ok(Reply::json(200, body))
}

/// Yields each directory before what it holds.
struct Walk<'w> {
    git: &'w Git,
    recursive: bool,
    pending: Vec<(String, Entry)>,
}

impl Walk<'_> {
    fn enter(&mut self, tree: Oid, prefix: &str) {
        let entries = self.git.tree(tree).into_iter().flatten().rev();
        self.pending.extend(entries.map(|(name, entry)| ([prefix, name].concat(), *entry)));
    }
}

impl Iterator for Walk<'_> {
    type Item = (String, Entry);

    fn next(&mut self) -> Option<Self::Item> {
        let (path, entry) = self.pending.pop()?;
        if self.recursive && entry.is_directory() {
            self.enter(entry.oid, &format!("{path}/"));
        }
        Some((path, entry))
    }
}
