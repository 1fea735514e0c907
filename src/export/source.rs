//! Where the facts come from that a thread's own record lacks: GitHub, a checkout, or flags.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use secrecy::SecretString;

use super::checkout::Checkout;
use super::story::{Access, Notes};
use crate::domain::{ChangedFile, FileContent, Label, Login, RepoName, Repository, Sha, ThreadRef};
use crate::github::commits::DatedCommit;
use crate::github::history::History;
use crate::github::{ApiUrl, Installation};
use crate::owners::MAX_FILE_BYTES;
use crate::yaml;

pub struct GitHub {
    pub(super) client: Installation,
    pub(super) repo: Repository,
}

impl GitHub {
    pub async fn open(api: ApiUrl, token: SecretString, name: &RepoName) -> Result<Self> {
        let client = Installation::with_token(api, token)?;
        let repo =
            client.repository_named(name).await.with_context(|| format!("reading {name}"))?;
        let repo =
            repo.with_context(|| format!("{name} does not exist, or the token cannot read it"))?;
        Ok(Self { client, repo })
    }

    pub(super) async fn history(&self, thread: &ThreadRef) -> Result<History> {
        let history = self.client.history(&self.repo, thread.number).await?;
        history.with_context(|| format!("there is no pull request or issue {thread}"))
    }

    async fn change(&self, base: &Sha, head: &Sha) -> Result<Option<Change>> {
        let Self { client, repo } = self;
        let Some(commits) = client.dated_commits(repo, base, head).await? else { return Ok(None) };
        let comparison = client.compare(repo, base, head).await?;
        let files = match comparison.files {
            Some(files) => files,
            None => client.diff_trees(repo, &comparison.merge_base, head).await?,
        };
        Ok(Some(Change { files, commits }))
    }
}

#[derive(Default)]
pub struct Sources {
    pub github: Option<GitHub>,
    pub checkout: Option<Checkout>,
    /// The changed paths, for commits that neither has.
    pub changed: Vec<String>,
    pub access: Access,
    pub labels: Vec<Label>,
    pub bots: Vec<Login>,
    /// It gains a step for each head that is read.
    pub progress: Option<ProgressBar>,
}

/// All that one head changes.
#[derive(Clone, Default)]
pub struct Change {
    pub files: Vec<ChangedFile>,
    pub commits: Vec<DatedCommit>,
}

impl Sources {
    pub(super) async fn change(&self, base: &Sha, head: &Sha) -> Result<Option<Change>> {
        let local = self.checkout.as_ref().map(|it| it.change(base, head)).transpose()?.flatten();
        match (local, &self.github) {
            (Some((files, commits)), _) => Ok(Some(Change { files, commits })),
            (None, Some(github)) => github.change(base, head).await,
            (None, None) => Ok(None),
        }
    }

    /// Nothing if no source has the commit.
    pub(super) async fn files_at(
        &self,
        commit: &Sha,
        paths: &[String],
        notes: &mut Notes,
    ) -> Result<Option<BTreeMap<String, String>>> {
        if let Some(checkout) = self.checkout.as_ref().filter(|checkout| checkout.has(commit)) {
            return Ok(Some(texts(checkout.files_at(commit, paths)?, notes)));
        }
        let Some(GitHub { client, repo }) = &self.github else { return Ok(None) };
        let mut files = BTreeMap::new();
        for (path, (_, content)) in client.files(repo, commit, paths, MAX_FILE_BYTES as u64).await?
        {
            match content {
                FileContent::Bytes(bytes) => drop(files.insert(path, bytes)),
                FileContent::TooLarge(_) => notes.add(format!("{path} is too large to include.")),
            }
        }
        Ok(Some(texts(files, notes)))
    }
}

pub fn texts(files: BTreeMap<String, Vec<u8>>, notes: &mut Notes) -> BTreeMap<String, String> {
    let decode = |(path, bytes): (String, Vec<u8>)| {
        let (text, problem) = yaml::decode_replacing(&bytes);
        if problem.is_some() {
            notes.add(format!("{path} is not valid text, and its stray bytes are replaced."));
        }
        (path, text)
    };
    files.into_iter().map(decode).collect()
}
