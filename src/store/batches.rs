//! The journals of the pools that make batches, and what they know of their members.

use jiff::Timestamp;
use sqlx::{AssertSqlSafe, Connection};

use super::changes::Writing;
use super::{Change, Job, Lease, Priority, Result, Store, millis};
use crate::domain::{Number, PoolKey, RepoId, ThreadKey, ThreadState};
use crate::pool::{Member, Pool};

pub struct StoredPool {
    pub branch: String,
    pub pool: Pool,
}

impl Store {
    pub async fn pool(&self, key: PoolKey) -> Result<Option<StoredPool>> {
        let sql = "SELECT branch, journal FROM pools WHERE repo_id = $1 AND number = $2";
        let row = sqlx::query_as(sql).bind(key.repo.0).bind(key.branch);
        row.fetch_optional(&self.reader).await?.map(stored).transpose()
    }

    pub async fn pools(&self, repo: RepoId) -> Result<Vec<StoredPool>> {
        let rows = sqlx::query_as("SELECT branch, journal FROM pools WHERE repo_id = $1");
        rows.bind(repo.0).fetch_all(&self.reader).await?.into_iter().map(stored).collect()
    }

    /// If the lease is still ours. It wakes each pull request that the pool now tells something
    /// else than it did `before`.
    pub async fn save_pool(
        &self,
        lease: &Lease,
        key: PoolKey,
        StoredPool { branch, pool }: &StoredPool,
        before: &Pool,
        now: Timestamp,
    ) -> Result<()> {
        let mut writer = self.writer.hold().await?;
        let mut transaction = writer.begin().await?;
        // Threads' rows before the pool's, as in a thread's commit, or the two could deadlock.
        for number in pool.told_anew(before) {
            let thread = Job::Thread(ThreadKey { repo: key.repo, number });
            let writing = Writing { now: millis(now), delivery: None };
            writing.write(&mut transaction, &Change::Wake(thread, Priority::Live)).await?;
        }
        lease.assert_held(&mut transaction).await?;
        let commits = pool.watched_commits().into_iter().map(|commit| format!("{commit}\n"));
        sqlx::query(
            "UPDATE pools SET journal = $3, watched = $4 WHERE repo_id = $1 AND number = $2",
        )
        .bind(key.repo.0)
        .bind(key.branch)
        .bind(serde_json::to_string(pool)?)
        .bind(format!("\n{branch}\n{}", String::from_iter(commits)))
        .execute(&mut *transaction)
        .await?;
        sqlx::query("UPDATE board_versions SET version = version + 1 WHERE repo_id = $1")
            .bind(key.repo.0)
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    /// As each was last judged. One that has stepped aside is left out.
    pub async fn pool_members(&self, repo: RepoId, branch: &str) -> Result<Vec<Member>> {
        let sql = "SELECT state FROM threads WHERE repo_id = $1 AND base_branch = $2 AND pool IS NOT NULL";
        let states = sqlx::query_scalar(sql).bind(repo.0).bind(branch).fetch_all(&self.reader);
        let member = |ThreadState { number, pull, .. }| {
            let (head, verdict) = pull.and_then(|pull| Some((pull.head, pull.verdict?)))?;
            let (method, tier) = (verdict.method, verdict.tier);
            Some(Member { number, head, method, tier, entry: *verdict.entry? })
        };
        Ok(super::threads::states(states.await?)?.into_iter().filter_map(member).collect())
    }

    /// Those of the pull requests that have merged, closed or vanished.
    pub async fn closed_among(
        &self,
        repo: RepoId,
        pulls: impl Iterator<Item = Number>,
    ) -> Result<Vec<Number>> {
        let listed = String::from_iter(pulls.map(|number| format!(", {number}")));
        let sql = format!(
            "SELECT number FROM threads WHERE repo_id = $1 AND open = 0 AND number IN (0{listed})"
        );
        let closed = sqlx::query_scalar(AssertSqlSafe(sql)).bind(repo.0).fetch_all(&self.reader);
        Ok(closed.await?.into_iter().map(Number).collect())
    }
}

fn stored((branch, journal): (String, String)) -> Result<StoredPool> {
    Ok(StoredPool { branch, pool: serde_json::from_str(&journal)? })
}
