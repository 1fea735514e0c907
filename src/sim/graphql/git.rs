//! Refs and git objects.

use super::arguments::Arguments;
use super::checks;
use super::connection::{listing, names};
use super::output::{Object, Output, Resolved, leaf, null, object, record};
use super::people::git_actor;
use crate::sim::payload::{opaque_id, repo_url};
use crate::sim::world::{Commit, Entry, Oid, Repo};

/// GraphQL cuts a blob's text off here.
const LONGEST_TEXT: usize = 512_000;
const LONGEST_HEADLINE: usize = 72;

struct GitObject<'w> {
    repo: &'w Repo,
    oid: Oid,
    type_name: &'static str,
}

pub fn ref_at<'w>(repo: &'w Repo, name: &str, tip: Oid) -> Output<'w> {
    let target = git_object(repo, tip);
    record("Ref", [("name", leaf(name)), ("prefix", leaf("refs/heads/")), ("target", target)])
}

/// Null if the repository has no such object.
pub fn git_object(repo: &Repo, oid: Oid) -> Output<'_> {
    let git = &repo.git;
    let type_name = (git.commit(oid).map(|_| "Commit"))
        .or_else(|| git.tree(oid).map(|_| "Tree"))
        .or_else(|| git.blob(oid).map(|_| "Blob"));
    type_name.map_or_else(null, |type_name| object(GitObject { repo, oid, type_name }))
}

impl<'w> Object<'w> for GitObject<'w> {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let Self { repo, oid, .. } = *self;
        let text = || repo.git.blob(oid).unwrap_or_default();
        let is_binary = || text().contains('\0');
        Ok(match (self.type_name, name) {
            (_, "id") => leaf(opaque_id(oid.short())),
            (_, "oid") => leaf(oid),
            ("Blob", "byteSize") => leaf(text().len()),
            ("Blob", "isBinary") => leaf(is_binary()),
            ("Blob", "isTruncated") => leaf(text().len() > LONGEST_TEXT),
            ("Blob", "text") if is_binary() => null(),
            ("Blob", "text") => leaf(text().get(..text().floor_char_boundary(LONGEST_TEXT))),
            ("Tree", "entries") => {
                let entries = repo.git.tree(oid).into_iter().flatten();
                Output::List(entries.map(|(name, it)| tree_entry(repo, name, *it)).collect())
            }
            ("Commit", "url") => leaf(format!("{}/commit/{oid}", repo_url(repo))),
            ("Commit", "tree") => git_object(repo, repo.git.peel(oid)),
            ("Commit", "file") => {
                let path: String = arguments.required("path")?;
                match repo.git.entry(oid, &path) {
                    Some(entry) => tree_entry(repo, &path, entry),
                    None => Output::Missing(format!("Could not resolve file for path '{path}'.")),
                }
            }
            _ => match repo.git.commit(oid) {
                Some(commit) => self.commit_field(commit, name, arguments)?,
                None => self.no_field(name)?,
            },
        })
    }
}

impl<'w> GitObject<'w> {
    fn commit_field(&self, commit: &'w Commit, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let Self { repo, oid, .. } = *self;
        Ok(match name {
            "message" => leaf(&commit.message),
            "messageHeadline" => leaf(headline(commit)),
            "messageBody" => leaf(commit.body()),
            "authoredDate" => leaf(commit.author.at),
            "committedDate" => leaf(commit.committer.at),
            "author" => git_actor(&commit.author),
            "committer" => git_actor(&commit.committer),
            "history" => {
                let names = ("CommitHistoryConnection", "CommitEdge");
                listing(names, repo.git.log(oid), arguments, |it| git_object(repo, it))?
            }
            "parents" => {
                listing(names!("Commit"), &commit.parents, arguments, |it| git_object(repo, *it))?
            }
            "status" => checks::status(repo, oid),
            "checkSuites" => checks::suites(repo, oid, arguments)?,
            _ => return self.no_field(name),
        })
    }
}

/// GitHub cuts a long first line short.
fn headline(commit: &Commit) -> String {
    match commit.headline() {
        long if long.chars().count() > LONGEST_HEADLINE => {
            long.chars().take(LONGEST_HEADLINE - 3).chain(['…']).collect()
        }
        short => short.to_owned(),
    }
}

fn tree_entry<'w>(repo: &'w Repo, path: &str, entry: Entry) -> Output<'w> {
    record(
        "TreeEntry",
        [
            ("name", leaf(path.rsplit('/').next())),
            ("path", leaf(path)),
            ("mode", leaf(entry.mode as u32)),
            ("oid", leaf(entry.oid)),
            ("type", leaf(entry.object_type())),
            ("size", leaf(repo.git.blob(entry.oid).map_or(0, str::len))),
            ("object", git_object(repo, entry.oid)),
        ],
    )
}
