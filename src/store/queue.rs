//! Leases on work: claiming, renewing and ending them.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use super::{Dialect, Error, Job, Priority, Rate, Result, Store, millis, storable, timestamp};
use crate::domain::{Floor, InstallationId, RepoName};

pub struct Claim<'a> {
    pub now: Timestamp,
    pub lease: Duration,
    /// Installations that already have their share of the workers.
    pub busy: &'a [InstallationId],
    /// Those whose last workers are kept for commands.
    pub crowded: &'a [InstallationId],
    /// Those that have too much in hand to be given backfill.
    pub active: &'a [InstallationId],
    pub most: usize,
    pub comments: Option<Rate>,
}

#[derive(Clone, Debug)]
pub struct Lease {
    pub job: Job,
    pub installation: Option<InstallationId>,
    pub priority: Priority,
    /// Failures in a row before this run.
    pub attempts: u32,
    /// The latest webhook to wake it.
    pub delivery: Option<String>,
    /// As the last run left it. Releasing the lease stores it.
    pub floor: Floor,
    pub(super) epoch: i64,
    wakes: i64,
    wakes_answered: i64,
}

/// Whatever the ending, work that was woken during its run stays due.
#[derive(Clone, Debug)]
pub enum Ending {
    Done,
    /// Not a failure: it waits for a timer, a token or a rate limit.
    Again {
        at: Timestamp,
        priority: Priority,
    },
    /// Done, but for results of checks that are to be taken in then.
    Results {
        at: Timestamp,
        priority: Priority,
    },
    /// Parked, without `retry_at`.
    Failed {
        error: String,
        retry_at: Option<Timestamp>,
        not_before: Timestamp,
    },
}

#[derive(Debug)]
pub struct QueuedWork {
    pub job: Job,
    pub repo: Option<RepoName>,
    /// Absent when parked.
    pub due_at: Option<Timestamp>,
    pub attempts: i64,
    pub last_error: Option<String>,
}

const THIS_LEASE: &str = "repo_id = $1 AND kind = $2 AND number = $3 AND lease_epoch = $4";

/// Work that somebody is waiting for. The sweeps recur for ever, so they do not count.
const PENDING: &str = "FROM work w JOIN repositories r ON r.id = w.repo_id WHERE r.active = 1 AND w.kind IN ('thread', 'bases', 'forward')";

impl Lease {
    fn from_row(row: &AnyRow) -> Result<Self> {
        let (kind, floor): (String, String) = (row.try_get("kind")?, row.try_get("floor")?);
        Ok(Self {
            job: Job::from_key(row.try_get("repo_id")?, &kind, row.try_get("number")?),
            installation: row.try_get::<Option<i64>, _>("installation")?.map(InstallationId),
            priority: Priority::from_rank(row.try_get("priority")?),
            attempts: row.try_get::<i64, _>("attempts")?.try_into().unwrap_or(u32::MAX),
            delivery: row.try_get("delivery")?,
            // It matters for seconds, so one that another release wrote is not worth failing for.
            floor: serde_json::from_str(&floor).unwrap_or_default(),
            epoch: row.try_get("lease_epoch")?,
            wakes: row.try_get("wakes")?,
            wakes_answered: row.try_get("wakes_answered")?,
        })
    }

    /// Whether nothing but the results of checks has called for this run.
    pub fn has_only_results(&self) -> bool {
        self.wakes == self.wakes_answered
    }

    fn query(
        &self,
        sql: String,
    ) -> sqlx::query::Query<'static, sqlx::Any, sqlx::any::AnyArguments> {
        let (repo, kind, number) = self.job.key();
        sqlx::query(AssertSqlSafe(sql)).bind(repo).bind(kind).bind(number).bind(self.epoch)
    }

    /// Locks the work's row for the rest of the transaction, if the lease is still ours.
    pub(super) async fn assert_held(&self, connection: &mut AnyConnection) -> Result<()> {
        let touch =
            self.query(format!("UPDATE work SET lease_epoch = lease_epoch WHERE {THIS_LEASE}"));
        held(touch.execute(connection).await?.rows_affected())
    }
}

pub(super) fn held(rows: u64) -> Result<()> {
    if rows == 1 { Ok(()) } else { Err(Error::LeaseLost) }
}

impl Store {
    pub async fn claim(&self, claim: &Claim<'_>) -> Result<Vec<Lease>> {
        let database_now = self.dialect.now();
        let skip_locked =
            if self.dialect == Dialect::Postgres { "FOR UPDATE OF w SKIP LOCKED" } else { "" };
        let listed =
            |ids: &[InstallationId]| String::from_iter(ids.iter().map(|id| format!(",{id},")));
        let [routine, paced, backfill] =
            [Priority::Routine, Priority::Paced, Priority::Backfill].map(|it| it as i64);
        // Materialised, or PostgreSQL might choose again and go past the limit.
        let sql = format!(
            "WITH chosen AS MATERIALIZED (
                SELECT w.repo_id, w.kind, w.number FROM work w
                LEFT JOIN repositories r ON r.id = w.repo_id
                LEFT JOIN installations i ON i.id = r.installation_id
                LEFT JOIN buckets b ON b.installation_id = r.installation_id AND b.user_id = 0
                WHERE w.due_at IS NOT NULL AND w.due_at <= $1 AND w.not_before <= $1 AND w.lease_until <= {database_now}
                    AND (w.repo_id = 0 OR r.active = 1 AND $3 NOT LIKE '%,' || r.installation_id || ',%')
                    AND COALESCE(i.paused_until, 0) <= $1
                    AND (w.priority < {routine} OR w.repo_id = 0
                        OR COALESCE(i.backfill_paused_until, 0) <= $1 AND $8 NOT LIKE '%,' || r.installation_id || ',%')
                    AND (w.priority < {paced} OR COALESCE(b.full_at, 0) <= $4)
                    AND (w.priority < {backfill} OR COALESCE(b.full_at, 0) <= $5 AND $6 NOT LIKE '%,' || r.installation_id || ',%')
                ORDER BY w.priority, w.due_at LIMIT $7 {skip_locked})
            UPDATE work SET lease_until = {database_now} + $2, lease_epoch = lease_epoch + 1
            WHERE (repo_id, kind, number) IN (SELECT * FROM chosen)
            RETURNING repo_id, kind, number, priority, attempts, delivery, lease_epoch, wakes, wakes_answered, floor,
                (SELECT installation_id FROM repositories WHERE id = work.repo_id) AS installation"
        );
        let now = millis(claim.now);
        // Backfill leaves half of the burst for live commands.
        let full_by =
            |share: i64| claim.comments.map_or(i64::MAX, |rate| now + rate.slack() / share);
        let query = sqlx::query(AssertSqlSafe(sql))
            .bind(now)
            .bind(claim.lease.as_millis() as i64)
            .bind(listed(claim.busy))
            .bind(full_by(1))
            .bind(full_by(2))
            .bind(listed(claim.active))
            .bind(claim.most as i64)
            .bind(listed(claim.crowded));
        let rows = async { query.fetch_all(&mut *self.writer.hold().await?).await };
        // All workers wait on this one query, so a connection that goes silent must not hold it.
        let rows = tokio::time::timeout(claim.lease, rows)
            .await
            .map_err(|elapsed| sqlx::Error::Io(elapsed.into()))??;
        rows.iter().map(Lease::from_row).collect()
    }

    pub async fn renew(&self, lease: &Lease, duration: Duration) -> Result<()> {
        // A renewal that was slow to arrive must not revive a lease that has been given up.
        let sql = format!(
            "UPDATE work SET lease_until = {} + $5 WHERE {THIS_LEASE} AND lease_until > 0",
            self.dialect.now()
        );
        held(
            lease
                .query(sql)
                .bind(duration.as_millis() as i64)
                .execute(&mut *self.writer.hold().await?)
                .await?
                .rows_affected(),
        )
    }

    /// Leases are on the database's clock, which a test cannot move.
    #[cfg(test)]
    pub async fn end_every_lease(&self) -> Result<()> {
        let update = sqlx::query("UPDATE work SET lease_until = 0");
        Ok(update.execute(&mut *self.writer.hold().await?).await.map(drop)?)
    }

    /// Whether anything has called for the work again since it was claimed.
    pub async fn was_woken(&self, lease: &Lease) -> Result<bool> {
        let unchanged = lease
            .query(format!("SELECT 1 FROM work WHERE {THIS_LEASE} AND wakes = $5"))
            .bind(lease.wakes);
        Ok(unchanged.fetch_optional(&self.reader).await?.is_none())
    }

    pub async fn release(&self, lease: &Lease, ending: &Ending) -> Result<()> {
        let (due_at, priority, attempts, error, not_before) = match ending {
            Ending::Done => (None, lease.priority, 0, None, 0),
            Ending::Again { at, priority } | Ending::Results { at, priority } => {
                (Some(*at), *priority, 0, None, 0)
            }
            Ending::Failed { error, retry_at, not_before } => (
                *retry_at,
                lease.priority,
                i64::from(lease.attempts) + 1,
                Some(storable(error)),
                millis(*not_before),
            ),
        };
        let sql = format!(
            "UPDATE work SET lease_until = 0, attempts = $8, last_error = $9, not_before = $10, floor = $12,
                wakes_answered = wakes_answered + $13,
                due_at = CASE WHEN wakes = $5 THEN $6 ELSE due_at END,
                priority = CASE WHEN wakes = $5 THEN $7 ELSE priority END,
                parked = CASE WHEN wakes = $5 THEN $11 ELSE 0 END
            WHERE {THIS_LEASE}"
        );
        let parked = matches!(ending, Ending::Failed { retry_at: None, .. });
        let update =
            lease.query(sql).bind(lease.wakes).bind(due_at.map(millis)).bind(priority as i64);
        let update = update.bind(attempts).bind(error).bind(not_before).bind(i64::from(parked));
        // Work that is unfinished keeps one wake-up unanswered.
        let is_unfinished = matches!(ending, Ending::Again { .. } | Ending::Failed { .. });
        let answered = lease.wakes - lease.wakes_answered - i64::from(is_unfinished);
        let update = update.bind(serde_json::to_string(&lease.floor)?).bind(answered);
        held(update.execute(&mut *self.writer.hold().await?).await?.rows_affected())
    }

    pub async fn is_due(&self, job: Job) -> Result<bool> {
        let (repo, kind, number) = job.key();
        let sql = "SELECT 1 FROM work WHERE repo_id = $1 AND kind = $2 AND number = $3 AND due_at IS NOT NULL";
        let query = sqlx::query(sql).bind(repo).bind(kind).bind(number);
        Ok(query.fetch_optional(&self.reader).await?.is_some())
    }

    /// The next time after `now` at which waiting alone may make work claimable.
    pub async fn next_timer(&self, now: Timestamp) -> Result<Option<Timestamp>> {
        let sql = "SELECT MIN(at) FROM (
            SELECT due_at AS at FROM work WHERE due_at > $1
            UNION ALL SELECT not_before FROM work WHERE due_at IS NOT NULL AND not_before > $1
            UNION ALL SELECT paused_until FROM installations WHERE paused_until > $1
            UNION ALL SELECT backfill_paused_until FROM installations WHERE backfill_paused_until > $1) timers";
        let next: Option<i64> =
            sqlx::query_scalar(sql).bind(millis(now)).fetch_one(&self.reader).await?;
        Ok(next.map(timestamp))
    }

    /// How much work is unfinished, and how much of that is parked.
    pub async fn backlog(&self) -> Result<(i64, i64)> {
        let sql = format!(
            "SELECT (SELECT COUNT(*) {PENDING} AND w.due_at IS NOT NULL), (SELECT COUNT(*) {PENDING} AND w.parked = 1)"
        );
        let (due, parked): (i64, i64) =
            sqlx::query_as(AssertSqlSafe(sql)).fetch_one(&self.reader).await?;
        Ok((due + parked, parked))
    }

    /// Unfinished work, and sweeps that are failing. Parked work comes first.
    pub async fn queue(&self) -> Result<Vec<QueuedWork>> {
        let sql = "SELECT w.repo_id, w.kind, w.number, r.name, w.due_at, w.attempts, w.last_error
            FROM work w LEFT JOIN repositories r ON r.id = w.repo_id
            WHERE (w.repo_id = 0 OR r.active = 1) AND (w.due_at IS NOT NULL OR w.parked = 1)
                AND (w.kind IN ('thread', 'bases', 'forward') OR w.attempts > 0)
            ORDER BY w.parked DESC, w.priority, w.due_at, w.repo_id, w.number";
        type Row = (i64, String, i64, Option<String>, Option<i64>, i64, Option<String>);
        let rows: Vec<Row> = sqlx::query_as(sql).fetch_all(&self.reader).await?;
        let work = |(repo_id, kind, number, repo, due_at, attempts, last_error): Row| QueuedWork {
            job: Job::from_key(repo_id, &kind, number),
            repo: repo.map(RepoName::from),
            due_at: due_at.map(timestamp),
            attempts,
            last_error,
        };
        Ok(rows.into_iter().map(work).collect())
    }

    /// Makes the work due now, with a fresh count of attempts.
    pub async fn retry(&self, job: Job, now: Timestamp) -> Result<()> {
        let (repo, kind, number) = job.key();
        let sql = "UPDATE work SET due_at = $4, parked = 0, attempts = 0, wakes = wakes + 1 WHERE repo_id = $1 AND kind = $2 AND number = $3";
        sqlx::query(sql)
            .bind(repo)
            .bind(kind)
            .bind(number)
            .bind(millis(now))
            .execute(&mut *self.writer.hold().await?)
            .await?;
        Ok(())
    }
}
