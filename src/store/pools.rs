//! Merge pools. One pull request per base branch has the turn, and only that one merges or retests.

use jiff::Timestamp;
use sqlx::Connection;

use super::changes::Writing;
use super::{Change, Job, Lease, Priority, Result, Store, millis};
use crate::domain::{Number, PoolPlace, RepoId, ThreadKey};

impl Store {
    /// Gives each idle pool's turn to its best pull request, and wakes that one. A pool whose best
    /// is being tested waits for it, and so does one where a better one is about to be judged.
    /// Routine work is not about to be, while only the budget's reserve is left.
    pub async fn advance_pools(&self, repo: RepoId, now: Timestamp) -> Result<()> {
        let sql = "SELECT t.number FROM threads t WHERE t.repo_id = $1 AND t.pool IN ($2, $3)
            AND NOT EXISTS (SELECT 1 FROM threads o WHERE o.repo_id = $1 AND o.turn_on = t.base_branch)
            AND NOT EXISTS (SELECT 1 FROM threads o WHERE o.repo_id = $1 AND o.base_branch = t.base_branch
                AND o.pool IS NOT NULL AND (o.pool, o.tier, o.number) < (t.pool, t.tier, t.number))
            AND NOT EXISTS (SELECT 1 FROM work w JOIN threads o ON o.repo_id = w.repo_id AND o.number = w.number
                WHERE w.repo_id = $1 AND w.kind = 'thread' AND w.due_at IS NOT NULL AND w.due_at <= $4 AND w.priority <= $5 AND w.attempts = 0
                    AND (w.priority < $5 OR NOT EXISTS (SELECT 1 FROM repositories r JOIN installations i ON i.id = r.installation_id
                        WHERE r.id = $1 AND i.backfill_paused_until > $4))
                    AND o.open = 1 AND o.base_branch = t.base_branch AND (o.tier, o.number) < (t.tier, t.number))";
        let best = sqlx::query_scalar(sql)
            .bind(repo.0)
            .bind(PoolPlace::Ready as i64)
            .bind(PoolPlace::Stale as i64)
            .bind(millis(now))
            .bind(Priority::Routine as i64);
        let best: Vec<i64> = best.fetch_all(&self.reader).await?;
        for number in best {
            let mut writer = self.writer.hold().await?;
            let mut transaction = writer.begin().await?;
            let wake = Change::Wake(
                Job::Thread(ThreadKey { repo, number: Number(number) }),
                Priority::Live,
            );
            // The work's row first, as in a commit, or the two could deadlock.
            Writing { now: millis(now), delivery: None }.write(&mut transaction, &wake).await?;
            let grant = sqlx::query(
                "UPDATE threads SET turn_on = base_branch WHERE repo_id = $1 AND number = $2 AND turn_on IS NULL",
            );
            match grant.bind(repo.0).bind(number).execute(&mut *transaction).await {
                // Another worker has just given the turn away.
                Err(sqlx::Error::Database(error)) if error.is_unique_violation() => continue,
                other => other?,
            };
            transaction.commit().await?;
        }
        Ok(())
    }

    /// With `steps_aside`, it also leaves the pool until it is next decided, so that a thread that
    /// keeps failing holds up no other.
    pub async fn end_turn(&self, lease: &Lease, key: ThreadKey, steps_aside: bool) -> Result<()> {
        let mut writer = self.writer.hold().await?;
        let mut transaction = writer.begin().await?;
        lease.assert_held(&mut transaction).await?;
        let sql = "UPDATE threads SET turn_on = NULL, pool = CASE WHEN $3 = 1 THEN NULL ELSE pool END WHERE repo_id = $1 AND number = $2";
        sqlx::query(sql)
            .bind(key.repo.0)
            .bind(key.number.0)
            .bind(i64::from(steps_aside))
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }
}
