//! Lets a test look at branches and merges without making a request.

use std::collections::BTreeMap;

use super::world::{Git, Oid};
use super::{CommitView, MergeRecord, Sim, SimError, ThreadView};
use crate::domain::RepoName;

impl Sim {
    /// Every merge that the App made or queued, in order.
    pub fn merges(&self) -> Vec<MergeRecord> {
        self.world().site.merges.clone()
    }

    /// Every pull request and issue, by number.
    pub fn views(&self, repo: &RepoName) -> Result<BTreeMap<u64, ThreadView>, SimError> {
        let mut world = self.world();
        let index = world.index_of(repo)?;
        let numbers = 1..world.next_number(index);
        numbers.map(|it| Ok((it, ThreadView::of(&world.scene_at(index, it)?)))).collect()
    }

    /// The number that the next pull request or issue will get.
    pub fn next_number(&self, repo: &RepoName) -> Result<u64, SimError> {
        let world = self.world();
        Ok(world.next_number(world.index_of(repo)?))
    }

    /// The pull requests in merge queues, each branch's in the order in which they will merge.
    pub fn merge_queue(&self, repo: &RepoName) -> Result<Vec<u64>, SimError> {
        let world = self.world();
        let queue = &world.projects[world.index_of(repo)?].repo.queue;
        Ok(queue.0.iter().map(|entry| entry.number).collect())
    }

    /// The names of those that the repository has.
    pub fn labels(&self, repo: &RepoName) -> Result<Vec<String>, SimError> {
        let world = self.world();
        let labels = &world.projects[world.index_of(repo)?].repo.labels;
        Ok(labels.keys().map(ToString::to_string).collect())
    }

    /// Name to tip.
    pub fn branches(&self, repo: &RepoName) -> Result<BTreeMap<String, String>, SimError> {
        let world = self.world();
        let branches = &world.projects[world.index_of(repo)?].repo.branches;
        Ok(branches.iter().map(|(name, tip)| (name.clone(), tip.to_string())).collect())
    }

    /// Path to text, on a branch or at a commit.
    pub fn files(&self, repo: &RepoName, at: &str) -> Result<BTreeMap<String, String>, SimError> {
        self.at_commit(repo, at, |git, commit| {
            let mut files = BTreeMap::new();
            let mut pending = vec![(String::new(), git.peel(commit))];
            while let Some((prefix, tree)) = pending.pop() {
                for (name, entry) in git.tree(tree).into_iter().flatten() {
                    match git.blob(entry.oid) {
                        Some(text) => _ = files.insert(format!("{prefix}{name}"), text.to_owned()),
                        None => pending.push((format!("{prefix}{name}/"), entry.oid)),
                    }
                }
            }
            files
        })
    }

    /// From a branch or a commit, along first parents.
    pub fn log(&self, repo: &RepoName, at: &str) -> Result<Vec<CommitView>, SimError> {
        self.at_commit(repo, at, |git, tip| {
            let line =
                std::iter::successors(Some(tip), |it| git.commit(*it)?.parents.first().copied());
            let view = |oid| {
                git.commit(oid).map(|commit| CommitView {
                    sha: oid.to_string(),
                    parents: commit.parents.iter().map(Oid::to_string).collect(),
                    author: commit.author.name.clone(),
                    message: commit.message.clone(),
                })
            };
            line.filter_map(view).collect()
        })
    }

    pub(super) fn at_commit<T>(
        &self,
        repo: &RepoName,
        revision: &str,
        read: impl FnOnce(&Git, Oid) -> T,
    ) -> Result<T, SimError> {
        let world = self.world();
        let repo = &world.projects[world.index_of(repo)?].repo;
        let commit = repo.resolve_commit(revision);
        Ok(read(&repo.git, commit.ok_or_else(|| SimError::NoBranch(revision.to_owned()))?))
    }
}
