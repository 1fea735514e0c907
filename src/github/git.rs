//! Changed files and file contents, through calls that are pinned to a commit.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use super::error::none_if;
use super::graphql::Query;
use super::heavy::Batches;
use super::{Error, Installation, Result};
use crate::domain::{ChangedFile, FileContent, Repository, Sha};

/// A comparison lists this many files at most, and does not say when it stopped short.
const COMPARISON_CAP: usize = 300;
const FILES_PER_QUERY: usize = 200;
const SYMLINK_MODE: u32 = 0o120_000;

pub struct Comparison {
    pub merge_base: Sha,
    /// Absent when there may be more than GitHub listed.
    pub files: Option<Vec<ChangedFile>>,
}

#[derive(Deserialize)]
struct Compared {
    merge_base_commit: CommitRef,
    files: Option<Vec<ComparedFile>>,
}

#[derive(Deserialize)]
struct CommitRef {
    sha: Sha,
}

#[derive(Deserialize)]
struct ComparedFile {
    filename: String,
    previous_filename: Option<String>,
    status: String,
    sha: Option<Sha>,
    changes: Option<u64>,
}

#[derive(Default, Deserialize)]
struct Tree {
    tree: Vec<TreeEntry>,
    truncated: bool,
}

#[derive(Deserialize, PartialEq)]
struct TreeEntry {
    path: String,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    sha: Sha,
    size: Option<u64>,
}

pub struct ListedFile {
    pub path: String,
    pub blob: Sha,
    pub bytes: u64,
    /// Not a link or a submodule.
    pub is_regular: bool,
}

#[derive(Deserialize)]
struct FileEntry {
    mode: u32,
    oid: Sha,
    object: Option<Blob>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Blob {
    /// Absent for a directory.
    byte_size: Option<u64>,
    text: Option<String>,
}

/// Nothing if a comparison may have taken GitHub too long, as it then does every time.
pub(super) fn unless_too_slow<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Unclear { .. }) => Ok(None),
        other => none_if(other, &[422]),
    }
}

impl Installation {
    /// What `head` changes since its merge base with `base`.
    pub async fn compare(&self, repo: &Repository, base: &Sha, head: &Sha) -> Result<Comparison> {
        let path = format!("/repos/{}/compare/{base}...{head}?per_page=1", repo.name);
        let Some(response) = unless_too_slow(self.get(&path).await)? else {
            // Later pages have no diff, and still name the merge base.
            let merge_base = match unless_too_slow(self.get(&format!("{path}&page=2")).await)? {
                Some(response) => response.json::<Compared>()?.merge_base_commit.sha,
                None => self.ancestry(repo, base, head).await?.merge_base,
            };
            return Ok(Comparison { merge_base, files: None });
        };
        let compared: Compared = response.json()?;
        let changed = |file: ComparedFile| ChangedFile {
            path: file.filename,
            renamed_from: file.previous_filename.filter(|_| file.status != "copied"),
            blob: file.sha.filter(|_| file.status != "removed"),
            lines: file.changes,
        };
        let complete = compared.files.filter(|files| files.len() < COMPARISON_CAP);
        Ok(Comparison {
            merge_base: compared.merge_base_commit.sha,
            files: complete.map(|files| files.into_iter().map(changed).collect()),
        })
    }

    /// For each path, a text that is equal for two equal changes: mode and blob, before and after.
    pub async fn contents(
        &self,
        repo: &Repository,
        [old, new]: [&Sha; 2],
        paths: &[&str],
    ) -> Result<BTreeMap<String, String>> {
        let mut contents = BTreeMap::new();
        let mut batches = Batches::new(paths, FILES_PER_QUERY);
        while let Some(batch) = batches.current() {
            let query = Query::new("Entries", &[include_str!("queries/entries.graphql")], repo);
            let mut query = query.with("old", old).with("new", new);
            for (index, path) in batch.iter().enumerate() {
                let path = query.variable("String!", path);
                let field = format!("maybeFile{index}: file(path: {path}) {{ mode oid }}");
                query.insert("old", &field);
                query.insert("new", &field);
            }
            let Some(data) = batches.answered(self.query(query).await)? else { continue };
            for (index, path) in batch.iter().enumerate() {
                let side = |name: &str| -> Result<String> {
                    let entry: Option<FileEntry> =
                        data.field(&data.repo()[name], &format!("maybeFile{index}"))?;
                    Ok(entry
                        .map(|entry| format!("{} {}", entry.mode, entry.oid))
                        .unwrap_or_default())
                };
                contents.insert(
                    (*path).to_owned(),
                    crate::domain::digest([side("old")?, side("new")?]),
                );
            }
        }
        Ok(contents)
    }

    /// What a branch gained in moving from `old` to `new`, if GitHub can say in one answer.
    pub async fn advance(
        &self,
        repo: &Repository,
        old: &Sha,
        new: &Sha,
    ) -> Result<Option<Vec<ChangedFile>>> {
        let comparison = none_if(self.compare(repo, old, new).await, &[404, 422])?;
        Ok(comparison.filter(|found| found.merge_base == *old).and_then(|found| found.files))
    }

    /// False also if GitHub does not know one of them yet.
    pub async fn is_ancestor(&self, repo: &Repository, old: &Sha, new: &Sha) -> Result<bool> {
        let comparison = none_if(self.compare(repo, old, new).await, &[404, 422])?;
        Ok(comparison.is_some_and(|found| found.merge_base == *old))
    }

    /// Every file that differs between two commits, however many. A rename shows as both paths.
    pub async fn diff_trees(
        &self,
        repo: &Repository,
        old: &Sha,
        new: &Sha,
    ) -> Result<Vec<ChangedFile>> {
        let mut files = Vec::new();
        let mut pending = vec![(String::new(), Some(old.clone()), Some(new.clone()))];
        while let Some((prefix, old, new)) = pending.pop() {
            let mut whole = true;
            let (mut before, mut after) = self.tree_pair(repo, &old, &new, "?recursive=1").await?;
            if before.truncated || after.truncated {
                whole = false;
                (before, after) = self.tree_pair(repo, &old, &new, "").await?;
            }
            if before.truncated || after.truncated {
                return Err(Error::unclear(
                    "listing changed files",
                    format!("directory {prefix:?} is too large for GitHub to list"),
                ));
            }
            let by_path = |tree: Tree| -> BTreeMap<_, _> {
                tree.tree.into_iter().map(|entry| (entry.path.clone(), entry)).collect()
            };
            let (before, after) = (by_path(before), by_path(after));
            for path in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
                let sides = [before.get(path), after.get(path)];
                if sides[0] == sides[1] {
                    continue;
                }
                let of_kind = |is_tree: bool| {
                    sides.map(|side| {
                        side.filter(|entry| (entry.kind == "tree") == is_tree)
                            .map(|entry| entry.sha.clone())
                    })
                };
                let ([old_tree, new_tree], [old_blob, blob]) = (of_kind(true), of_kind(false));
                if old_blob.is_some() || blob.is_some() {
                    files.push(ChangedFile {
                        path: format!("{prefix}{path}"),
                        renamed_from: None,
                        blob,
                        lines: None,
                    });
                }
                if !whole && (old_tree.is_some() || new_tree.is_some()) {
                    pending.push((format!("{prefix}{path}/"), old_tree, new_tree));
                }
            }
        }
        Ok(files)
    }

    async fn tree_pair(
        &self,
        repo: &Repository,
        old: &Option<Sha>,
        new: &Option<Sha>,
        query: &str,
    ) -> Result<(Tree, Tree)> {
        tokio::try_join!(self.tree(repo, old.as_ref(), query), self.tree(repo, new.as_ref(), query))
    }

    async fn tree(&self, repo: &Repository, sha: Option<&Sha>, query: &str) -> Result<Tree> {
        let Some(sha) = sha else { return Ok(Tree::default()) };
        self.get(&format!("/repos/{}/git/trees/{sha}{query}", repo.name)).await?.json()
    }

    /// The files at the root, and all those below one of its directories. Nothing if they are too
    /// many for GitHub to list.
    pub async fn files_around(
        &self,
        repo: &Repository,
        commit: &Sha,
        directory: &str,
    ) -> Result<Option<Vec<ListedFile>>> {
        let root = self.tree(repo, Some(commit), "").await?;
        let found = root.tree.iter().find(|it| it.path == directory && it.kind == "tree");
        let below = self.tree(repo, found.map(|it| &it.sha), "?recursive=1").await?;
        if root.truncated || below.truncated {
            return Ok(None);
        }
        let nested = |it: TreeEntry| TreeEntry { path: format!("{directory}/{}", it.path), ..it };
        let entries = root.tree.into_iter().chain(below.tree.into_iter().map(nested));
        let file = |TreeEntry { path, mode, sha, size, .. }| ListedFile {
            path,
            blob: sha,
            bytes: size.unwrap_or_default(),
            is_regular: mode.starts_with("100"),
        };
        Ok(Some(entries.filter(|entry| entry.kind != "tree").map(file).collect()))
    }

    /// Those of `paths` that are regular files in `commit`, each with its blob's id.
    pub async fn files(
        &self,
        repo: &Repository,
        commit: &Sha,
        paths: &[String],
        max_bytes: u64,
    ) -> Result<BTreeMap<String, (Sha, FileContent)>> {
        let mut files = BTreeMap::new();
        let mut batches = Batches::new(paths, FILES_PER_QUERY);
        while let Some(batch) = batches.current() {
            let mut query = Query::new("Files", &[include_str!("queries/files.graphql")], repo)
                .with("commit", commit);
            for (index, path) in batch.iter().enumerate() {
                query.select(
                    "commit",
                    &format!("maybeFile{index}: file(path: $?) {{ ...File }}"),
                    "String!",
                    path,
                );
            }
            let Some(data) = batches.answered(self.query(query).await)? else { continue };
            for (index, path) in batch.iter().enumerate() {
                let entry: Option<FileEntry> =
                    data.field(&data.repo()["object"], &format!("maybeFile{index}"))?;
                let Some(FileEntry {
                    mode,
                    oid,
                    object: Some(Blob { byte_size: Some(size), text }),
                }) = entry
                else {
                    continue;
                };
                let content = match text {
                    _ if mode == SYMLINK_MODE => continue,
                    _ if size > max_bytes => FileContent::TooLarge(size),
                    // GraphQL's text is cut short, or transcoded, when its length is not the blob's.
                    Some(text) if text.len() as u64 == size => {
                        FileContent::Bytes(text.into_bytes())
                    }
                    _ => FileContent::Bytes(self.blob(repo, &oid).await?),
                };
                files.insert(path.clone(), (oid, content));
            }
        }
        Ok(files)
    }

    pub async fn blob(&self, repo: &Repository, sha: &Sha) -> Result<Vec<u8>> {
        #[derive(Deserialize)]
        struct Encoded {
            content: String,
        }
        let response = self.get(&format!("/repos/{}/git/blobs/{sha}", repo.name)).await?;
        let content = response.json::<Encoded>()?.content.replace('\n', "");
        BASE64_STANDARD.decode(content).map_err(|error| Error::unclear(&response.request, error))
    }
}
