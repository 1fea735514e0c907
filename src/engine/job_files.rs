//! Loads a repository's own jobs. Everything is keyed by a commit or by content, so nothing cached
//! here goes stale.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use moka::sync::Cache;

use super::{Engine, Result};
use crate::config::{JobFiles, RepoConfig};
use crate::domain::{Broken, ChangedFile, RepoId, Repository, Sha, Snapshot, digest};
use crate::yaml;

/// The time to merge two texts can grow with the square of their lines.
const MAX_LINES_TO_MERGE: usize = 5000;

/// By path.
type Texts = std::result::Result<BTreeMap<String, Arc<str>>, Broken>;

pub struct JobFileCache {
    by_commit: Cache<(RepoId, Sha), Texts>,
    by_blob: Cache<Sha, Arc<str>>,
    parsed: Cache<String, Arc<std::result::Result<JobFiles, Broken>>>,
}

impl Default for JobFileCache {
    fn default() -> Self {
        let kilobytes = |text: &str| 1 + (text.len() >> 10) as u32;
        let by_commit = Cache::builder().max_capacity(50_000).weigher(move |_, texts: &Texts| {
            1 + texts.iter().flatten().map(|(_, text)| kilobytes(text)).sum::<u32>()
        });
        let by_blob =
            Cache::builder().max_capacity(20_000).weigher(move |_, it: &Arc<str>| kilobytes(it));
        Self { by_commit: by_commit.build(), by_blob: by_blob.build(), parsed: Cache::new(200) }
    }
}

impl Engine {
    pub(super) async fn with_jobs_of<'a>(
        &self,
        snapshot: &Snapshot,
        config: &'a RepoConfig,
    ) -> Result<Cow<'a, RepoConfig>> {
        match snapshot.open_pull() {
            Some(pull) => {
                self.with_jobs_of_merge(&snapshot.repo, config, [&pull.base_tip, &pull.head]).await
            }
            None if config.has_unread_jobs() => Ok(self.with_texts(config, Ok(BTreeMap::new()))),
            None => Ok(Cow::Borrowed(config)),
        }
    }

    pub(super) async fn with_jobs_at<'a>(
        &self,
        repo: &Repository,
        config: &'a RepoConfig,
        commit: &Sha,
    ) -> Result<Cow<'a, RepoConfig>> {
        Ok(match config.has_unread_jobs() {
            true => self.with_texts(config, self.job_texts(repo, commit).await?),
            false => Cow::Borrowed(config),
        })
    }

    /// With the jobs that the base would have once `head` had merged.
    pub(super) async fn with_jobs_of_merge<'a>(
        &self,
        repo: &Repository,
        config: &'a RepoConfig,
        [base, head]: [&Sha; 2],
    ) -> Result<Cow<'a, RepoConfig>> {
        if !config.has_unread_jobs() {
            return Ok(Cow::Borrowed(config));
        }
        let github = self.app.installation(repo.installation);
        let (merge_base, files) = self.changes.changed_files(&github, repo, [base, head]).await?;
        let mut texts = self.job_texts(repo, base).await?;
        if ChangedFile::paths(&files).into_iter().any(JobFiles::could_be_in) {
            let (original, proposed) =
                (self.job_texts(repo, &merge_base).await?, self.job_texts(repo, head).await?);
            texts = if texts == original { proposed } else { merged([original, texts, proposed]) };
        }
        Ok(self.with_texts(config, texts))
    }

    fn with_texts<'a>(&self, config: &RepoConfig, texts: Texts) -> Cow<'a, RepoConfig> {
        let parsed = texts.map(|texts| {
            let key = digest(texts.iter().flat_map(|(path, text)| [path.clone(), digest([text])]));
            self.job_files.parsed.get_with(key, || {
                let files = texts.iter().map(|(path, text)| (path.clone(), text.to_string()));
                Arc::new(JobFiles::parse(&Vec::from_iter(files)))
            })
        });
        Cow::Owned(config.with_job_files(parsed.as_deref().and_then(|parsed| parsed.as_ref())))
    }

    async fn job_texts(&self, repo: &Repository, commit: &Sha) -> Result<Texts> {
        let key = (repo.id, commit.clone());
        if let Some(texts) = self.job_files.by_commit.get(&key) {
            return Ok(texts);
        }
        let texts = self.fetch_job_texts(repo, commit).await?;
        self.job_files.by_commit.insert(key, texts.clone());
        Ok(texts)
    }

    async fn fetch_job_texts(&self, repo: &Repository, commit: &Sha) -> Result<Texts> {
        let github = self.app.installation(repo.installation);
        let Some(mut files) = github.files_around(repo, commit, JobFiles::DIRECTORY).await? else {
            return Ok(Err(broken(JobFiles::DIRECTORY, "GitHub cannot list that many files")));
        };
        files.retain(|file| JobFiles::could_be_in(&file.path));
        let (most_files, most_bytes) = (JobFiles::MAX_FILES, JobFiles::MAX_BYTES);
        if let Some(link) = files.iter().find(|file| !file.is_regular) {
            return Ok(Err(broken(
                &link.path,
                "it is a link or a submodule, and those are not followed",
            )));
        }
        if files.len() > most_files || files.iter().map(|it| it.bytes).sum::<u64>() > most_bytes {
            let cause = format!("jobs may take {most_files} files and {most_bytes} bytes in all");
            return Ok(Err(broken(&files[0].path, &cause)));
        }
        let mut texts = BTreeMap::new();
        for file in files {
            let text = match self.job_files.by_blob.get(&file.blob) {
                Some(text) => text,
                None => match yaml::decode(&github.blob(repo, &file.blob).await?) {
                    Ok(text) => Arc::from(text),
                    Err(problem) => return Ok(Err(problem.in_file(&file.path))),
                },
            };
            self.job_files.by_blob.insert(file.blob, Arc::clone(&text));
            texts.insert(file.path, text);
        }
        Ok(Ok(texts))
    }
}

fn broken(file: &str, cause: &str) -> Broken {
    Broken { file: file.to_owned(), line: None, cause: cause.to_owned() }
}

/// From the files at the merge base, in the base and in the head.
fn merged([original, base, head]: [Texts; 3]) -> Texts {
    let (original, base, head) = (original.unwrap_or_default(), base?, head?);
    let paths: BTreeSet<_> = base.keys().chain(head.keys()).collect();
    let mut texts = BTreeMap::new();
    for path in paths {
        let conflict = || broken(path, "the base has changed it too; rebase the pull request");
        let is_short = |text: &&Arc<str>| text.lines().count() <= MAX_LINES_TO_MERGE;
        let text = match [&original, &base, &head].map(|side| side.get(path)) {
            [was, ours, theirs] if ours == was => theirs.cloned(),
            [was, ours, theirs] if theirs == was || theirs == ours => ours.cloned(),
            [Some(was), Some(ours), Some(theirs)] if [was, ours, theirs].iter().all(is_short) => {
                Some(diffy::merge(was, ours, theirs).map_err(|_| conflict())?.into())
            }
            _ => return Err(conflict()),
        };
        texts.extend(text.map(|text| (path.clone(), text)));
    }
    Ok(texts)
}
