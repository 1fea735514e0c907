//! The way between a thread and its pool: the pool's word, and what wakes the pool.

use crate::config::RepoConfig;
use crate::domain::{PoolKey, PoolWord, RepoId, ThreadKey, ThreadState};
use crate::engine::{Engine, Result};
use crate::github::webhook::RepoOccurrence;
use crate::store::{Change, Job, Priority};

fn makes_batches(config: &RepoConfig) -> bool {
    config.tide.as_ref().is_some_and(|tide| tide.batch.is_some())
}

impl Engine {
    /// From the pool of the base that the thread had when it was last judged, and that base.
    pub(in crate::engine) async fn pool_word(
        &self,
        key: ThreadKey,
        last: Option<&ThreadState>,
        config: &RepoConfig,
    ) -> Result<Option<(String, PoolWord)>> {
        let pull = last.and_then(|state| state.pull.as_ref()).filter(|_| makes_batches(config));
        let Some(pull) = pull else { return Ok(None) };
        let stored = self.store.pool(PoolKey::new(key.repo, &pull.base_branch)).await?;
        Ok(stored.map(|stored| (stored.branch, stored.pool.word_for(key.number))))
    }
}

/// For a thread that has been judged again. One that `had_failed` may have stepped aside meanwhile.
pub fn after_decision(
    repo: RepoId,
    states: [Option<&ThreadState>; 2],
    had_failed: bool,
) -> Vec<Change> {
    let [before, after] = states.map(|state| {
        let pull = state?.pull.as_ref()?;
        let verdict = pull.verdict.as_ref()?;
        Some((&pull.base_branch, &pull.head, verdict.method, verdict.tier, verdict.entry.as_ref()?))
    });
    let branches = before.into_iter().chain(after).filter(|_| before != after || had_failed);
    let mut branches: Vec<_> = branches.map(|(branch, ..)| branch).collect();
    branches.sort();
    branches.dedup();
    let wake = |branch: &String| {
        let key = PoolKey::new(repo, branch);
        [Change::Wake(Job::Pool(key), Priority::Live), Change::OpenPool(key, branch.clone())]
    };
    branches.into_iter().flat_map(wake).collect()
}

pub fn after_webhook(repo: RepoId, what: &RepoOccurrence, config: &RepoConfig) -> Option<Change> {
    let subject = match what {
        RepoOccurrence::ChecksChanged(commit)
        | RepoOccurrence::StatusSet { commit, pending: false, .. } => &commit.0,
        RepoOccurrence::BranchMoved { name, .. } => name,
        _ => return None,
    };
    makes_batches(config).then(|| Change::WakeWatchingPools(repo, subject.clone()))
}

pub fn after_sweep(repo: RepoId, config: &RepoConfig) -> Option<Change> {
    makes_batches(config).then_some(Change::WakeEveryPool(repo))
}
