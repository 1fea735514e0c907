//! Loads a pull request's changed files and the OWNERS that govern them. Everything is keyed by a
//! commit or a blob, so nothing cached here goes stale.

use std::collections::BTreeMap;
use std::sync::Arc;

use moka::sync::Cache;

use super::Result;
use crate::config::RepoConfig;
use crate::domain::{ChangedFile, FileContent, Pull, RepoId, Repository, Sha};
use crate::github::Installation;
use crate::owners::{Layout, MAX_FILE_BYTES, Owners, Source, SourceKind};
use crate::rules::{Changes, Reads};

type Files = Arc<Vec<ChangedFile>>;
type Contents = Arc<BTreeMap<String, String>>;

pub struct ChangeCache {
    /// By (base tip, head).
    merge_bases: Cache<(RepoId, Sha, Sha), Sha>,
    /// By (merge base, head).
    files: Cache<(RepoId, Sha, Sha), Files>,
    contents: Cache<(RepoId, Sha, Sha), Contents>,
    /// By (commit, path). Most directories have no OWNERS, which is worth remembering too.
    sources_at: Cache<(RepoId, Sha, String), Option<Arc<Source>>>,
    sources: Cache<(Sha, SourceKind), Arc<Source>>,
}

/// An ordinary file weighs 1, and one with many filters what it would crowd out.
fn weight(source: &Source) -> u32 {
    1 + (source.cost() / (4 << 10)) as u32
}

impl Default for ChangeCache {
    fn default() -> Self {
        let files = Cache::builder()
            .max_capacity(50_000)
            .weigher(|_, files: &Files| 2 + files.len() as u32);
        Self {
            merge_bases: Cache::new(5_000),
            files: files.build(),
            contents: Cache::builder()
                .max_capacity(50_000)
                .weigher(|_, all: &Contents| 2 + all.len() as u32)
                .build(),
            sources_at: Cache::builder()
                .max_capacity(20_000)
                .weigher(|_, source: &Option<Arc<Source>>| source.as_deref().map_or(1, weight))
                .build(),
            sources: Cache::builder()
                .max_capacity(4_000)
                .weigher(|_, source: &Arc<Source>| weight(source))
                .build(),
        }
    }
}

impl ChangeCache {
    pub async fn load(
        &self,
        github: &Installation,
        repo: &Repository,
        pull: &Pull,
        config: &RepoConfig,
        reads: Reads,
    ) -> Result<Changes> {
        let (merge_base, files) =
            self.changed_files(github, repo, [pull.own_base().1, &pull.head]).await?;
        let owners = match reads.has(Reads::OWNERS) {
            true => self.owners(github, repo, pull, &files, &config.layout).await?,
            false => Owners::new(config.layout.clone(), []),
        };
        let key = (repo.id, merge_base.clone(), pull.head.clone());
        let mut contents = self.contents.get(&key);
        if contents.is_none() && reads.has(Reads::CONTENTS) {
            let paths = Vec::from_iter(ChangedFile::paths(&files));
            let read = Arc::new(github.contents(repo, [&merge_base, &pull.head], &paths).await?);
            self.contents.insert(key, Arc::clone(contents.insert(read)));
        }
        Ok(Changes { files, merge_base, owners, contents })
    }

    async fn owners(
        &self,
        github: &Installation,
        repo: &Repository,
        pull: &Pull,
        files: &[ChangedFile],
        layout: &Layout,
    ) -> Result<Owners> {
        let key = |path: &str| (repo.id, pull.base_tip.clone(), path.to_owned());
        let (mut sources, mut unread) = (Vec::new(), Vec::new());
        for path in layout.sources(ChangedFile::paths(files)) {
            match self.sources_at.get(&key(&path)) {
                Some(source) => sources.extend(source.map(|source| (path, source))),
                None => unread.push(path),
            }
        }
        let mut found = github.files(repo, &pull.base_tip, &unread, MAX_FILE_BYTES as u64).await?;
        for path in unread {
            let source = found
                .remove(&path)
                .map(|(blob, content)| self.parse(blob, layout.kind(&path), &content));
            self.sources_at.insert(key(&path), source.clone());
            sources.extend(source.map(|source| (path, source)));
        }
        Ok(Owners::new(layout.clone(), sources))
    }

    fn parse(&self, blob: Sha, kind: SourceKind, content: &FileContent) -> Arc<Source> {
        self.sources.get_with((blob, kind), || {
            Arc::new(match content {
                FileContent::Bytes(bytes) => Source::parse(kind, bytes),
                FileContent::TooLarge(size) => Source::too_large(kind, *size),
            })
        })
    }

    /// The merge base, and what the head has changed since.
    pub async fn changed_files(
        &self,
        github: &Installation,
        repo: &Repository,
        [base_tip, head]: [&Sha; 2],
    ) -> Result<(Sha, Files)> {
        let key = |base: &Sha| (repo.id, base.clone(), head.clone());
        let merge_base = self.merge_bases.get(&key(base_tip));
        if let Some((files, merge_base)) =
            merge_base.and_then(|it| self.files.get(&key(&it)).zip(Some(it)))
        {
            return Ok((merge_base, files));
        }
        let comparison = github.compare(repo, base_tip, head).await?;
        let files = match comparison
            .files
            .map(Arc::new)
            .or_else(|| self.files.get(&key(&comparison.merge_base)))
        {
            Some(files) => files,
            None => Arc::new(github.diff_trees(repo, &comparison.merge_base, head).await?),
        };
        self.files.insert(key(&comparison.merge_base), Arc::clone(&files));
        self.merge_bases.insert(key(base_tip), comparison.merge_base.clone());
        Ok((comparison.merge_base, files))
    }
}
