//! The kinds of work, and their order.

use crate::domain::{Number, PoolKey, RepoId, ThreadKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Thread(ThreadKey),
    /// Sees whether moved base branches have changed any OWNERS.
    Bases(RepoId),
    /// Builds, judges and lands the batches of one base branch.
    Pool(PoolKey),
    /// Starts, follows and aborts ProwJobs, and starts postsubmits.
    Runs(RepoId),
    /// Sees which branches and tags have moved, and queues their postsubmits.
    Pushes(RepoId),
    /// Looks for threads that have been idle for too long.
    Ageing(RepoId),
    Sweep(RepoId),
    /// Sees whether this idle repository, or one of the next few, needs a sweep.
    Glance(RepoId),
    /// Wakes the thread. It is work of its own, so that a waiting thread does not count as pending.
    Timer(ThreadKey),
    /// Hands webhooks on to the external plugin with this key.
    Forward(RepoId, i64),
    /// Lists the App's repositories, and starts a sweep of each.
    Discovery,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Holds and withdrawals.
    Urgent = 0,
    /// Commands, and the read before a merge.
    Live = 1,
    /// Sweeps, and other changes that webhooks tell of. From here on, work leaves the last fifth of
    /// GitHub's budgets alone.
    Routine = 2,
    /// Only comments are left. Waits until the installation may post one.
    Paced = 3,
    /// Waits until there is budget to spare.
    Backfill = 4,
}

impl Job {
    pub(super) fn key(self) -> (i64, &'static str, i64) {
        match self {
            Self::Thread(ThreadKey { repo, number }) => (repo.0, "thread", number.0),
            Self::Timer(ThreadKey { repo, number }) => (repo.0, "timer", number.0),
            Self::Forward(repo, plugin) => (repo.0, "forward", plugin),
            Self::Bases(repo) => (repo.0, "bases", 0),
            Self::Pool(PoolKey { repo, branch }) => (repo.0, "pool", branch),
            Self::Runs(repo) => (repo.0, "runs", 0),
            Self::Pushes(repo) => (repo.0, "pushes", 0),
            Self::Ageing(repo) => (repo.0, "ageing", 0),
            Self::Sweep(repo) => (repo.0, "sweep", 0),
            Self::Glance(repo) => (repo.0, "glance", 0),
            Self::Discovery => (0, "discovery", 0),
        }
    }

    pub(super) fn from_key(repo: i64, kind: &str, number: i64) -> Self {
        let repo = RepoId(repo);
        match kind {
            "thread" => Self::Thread(ThreadKey { repo, number: Number(number) }),
            "timer" => Self::Timer(ThreadKey { repo, number: Number(number) }),
            "forward" => Self::Forward(repo, number),
            "bases" => Self::Bases(repo),
            "pool" => Self::Pool(PoolKey { repo, branch: number }),
            "runs" => Self::Runs(repo),
            "pushes" => Self::Pushes(repo),
            "ageing" => Self::Ageing(repo),
            "sweep" => Self::Sweep(repo),
            "glance" => Self::Glance(repo),
            _ => Self::Discovery,
        }
    }

    pub fn kind(self) -> &'static str {
        self.key().1
    }

    pub fn repo(self) -> Option<RepoId> {
        (self != Self::Discovery).then(|| RepoId(self.key().0))
    }

    pub fn number(self) -> Option<Number> {
        if let Self::Thread(key) = self { Some(key.number) } else { None }
    }
}

impl Priority {
    pub(super) fn from_rank(rank: i64) -> Self {
        let all = [Self::Urgent, Self::Live, Self::Routine, Self::Paced];
        all.into_iter().find(|priority| *priority as i64 == rank).unwrap_or(Self::Backfill)
    }
}
