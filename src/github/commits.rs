//! The commits that a head has and its base lacks, oldest first.

use jiff::Timestamp;
use serde::Deserialize;

use super::error::none_if;
use super::git::unless_too_slow;
use super::wire::{Account, actor};
use super::{Error, Installation, Result};
use crate::domain::{Commit, Login, Repository, Sha};

/// The date is the committer's own claim.
#[derive(Clone, Debug)]
pub struct DatedCommit {
    pub sha: Sha,
    pub message: String,
    pub author: Option<Login>,
    pub is_merge: bool,
    pub date: Option<Timestamp>,
}

#[derive(Deserialize)]
struct CommitPage {
    total_commits: usize,
    commits: Vec<ListedCommit>,
}

#[derive(Deserialize)]
struct ListedCommit {
    sha: Sha,
    commit: CommitText,
    author: Option<Account>,
    committer: Option<Account>,
    parents: Vec<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct CommitText {
    message: String,
    committer: Option<Signature>,
}

#[derive(Deserialize)]
struct Signature {
    date: Option<Timestamp>,
}

impl Installation {
    pub(super) async fn commits(
        &self,
        repo: &Repository,
        base: &Sha,
        head: &Sha,
    ) -> Result<Vec<Commit>> {
        let commit = |listed: ListedCommit| Commit {
            sha: listed.sha,
            message: listed.commit.message,
            author: actor(listed.author.as_ref()),
            committer: actor(listed.committer.as_ref()),
            is_merge: listed.parents.len() > 1,
        };
        match unless_too_slow(self.list_commits(repo, base, head).await)? {
            Some(listed) => Ok(listed.into_iter().map(commit).collect()),
            None => Ok(self.ancestry(repo, base, head).await?.ahead),
        }
    }

    /// Nothing if either end is gone.
    pub async fn dated_commits(
        &self,
        repo: &Repository,
        base: &Sha,
        head: &Sha,
    ) -> Result<Option<Vec<DatedCommit>>> {
        let ghost = actor(None).login;
        let dated = |listed: ListedCommit| DatedCommit {
            sha: listed.sha,
            message: listed.commit.message,
            author: Some(actor(listed.author.as_ref()).login).filter(|login| *login != ghost),
            is_merge: listed.parents.len() > 1,
            date: listed.commit.committer.and_then(|it| it.date),
        };
        let listed = none_if(self.list_commits(repo, base, head).await, &[404, 422])?;
        Ok(listed.map(|listed| listed.into_iter().map(dated).collect()))
    }

    async fn list_commits(
        &self,
        repo: &Repository,
        base: &Sha,
        head: &Sha,
    ) -> Result<Vec<ListedCommit>> {
        let mut commits = Vec::new();
        for page in 1.. {
            let path =
                format!("/repos/{}/compare/{base}...{head}?per_page=100&page={page}", repo.name);
            let response = self.get(&path).await?;
            let listed: CommitPage = response.json()?;
            let is_empty = listed.commits.is_empty();
            commits.extend(listed.commits);
            if commits.len() >= listed.total_commits {
                break;
            }
            if is_empty {
                return Err(Error::unclear(&response.request, "the list of commits is cut short"));
            }
        }
        Ok(commits)
    }
}
