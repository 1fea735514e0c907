//! Making commits and moving refs without a clone.

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::error::none_if;
use super::wire::in_path;
use super::{Error, Result, Writer};
use crate::domain::{RunId, Sha};

pub enum BranchMerge {
    /// `onto` is where the branch stood until then.
    Made {
        commit: Sha,
        tree: Sha,
        onto: Option<Sha>,
    },
    Conflicts,
    AlreadyThere,
}

#[derive(Deserialize)]
struct Object {
    sha: Sha,
}

#[derive(Deserialize)]
struct MergeCommit {
    sha: Sha,
    commit: TreeOf,
    parents: Vec<Object>,
}

#[derive(Deserialize)]
struct TreeOf {
    tree: Object,
}

impl Writer<'_> {
    /// It names no author, so that GitHub signs it.
    pub async fn commit(&self, message: &str, tree: &Sha, parents: &[Sha]) -> Result<Sha> {
        let commit = json!({"message": message, "tree": tree, "parents": parents});
        Ok(self.send(Method::POST, "git/commits", Some(commit)).await?.json::<Object>()?.sha)
    }

    /// Creates the ref, which starts with `refs/`, or else forces it there.
    pub async fn set_ref(&self, reference: &str, commit: &Sha) -> Result<()> {
        let new = json!({"ref": reference, "sha": commit});
        match self.send(Method::POST, "git/refs", Some(new)).await {
            Err(Error::Refused { status: 422, message, .. })
                if message.contains("already exists") =>
            {
                self.force_ref(reference, commit).await
            }
            other => other.map(drop),
        }
    }

    pub async fn force_ref(&self, reference: &str, commit: &Sha) -> Result<()> {
        let (path, moved) =
            (format!("git/{}", in_path(reference)), json!({"sha": commit, "force": true}));
        self.send(Method::PATCH, &path, Some(moved)).await.map(drop)
    }

    pub async fn delete_ref(&self, reference: &str) -> Result<()> {
        self.send(Method::DELETE, &format!("git/{}", in_path(reference)), None).await.map(drop)
    }

    pub async fn merge_into(&self, branch: &str, head: &Sha, message: &str) -> Result<BranchMerge> {
        let merge = json!({"base": branch, "head": head, "commit_message": message});
        Ok(match none_if(self.send(Method::POST, "merges", Some(merge)).await, &[409])? {
            None => BranchMerge::Conflicts,
            Some(response) if response.body.is_empty() => BranchMerge::AlreadyThere,
            Some(response) => {
                let MergeCommit { sha, commit, parents } = response.json()?;
                let onto = parents.into_iter().next().map(|parent| parent.sha);
                BranchMerge::Made { commit: sha, tree: commit.tree.sha, onto }
            }
        })
    }

    pub async fn cancel_run(&self, run: RunId) -> Result<()> {
        self.send(Method::POST, &format!("actions/runs/{run}/cancel"), None).await.map(drop)
    }
}
