//! Each thread's journal, state and outbox.

use std::collections::BTreeMap;

use jiff::Timestamp;
use sqlx::{AssertSqlSafe, Connection};

use super::changes::Writing;
use super::queue::held;
use super::{Change, Dialect, Lease, Result, Store, millis, storable, timestamp};
use crate::domain::{
    Action, Journal, Number, Plan, ReceivedEvidence, RepoId, Sha, Status, ThreadKey, ThreadState,
};

#[derive(Default)]
pub struct StoredThread {
    /// Absent for a thread never decided, or pruned.
    pub journal: Option<Journal>,
    pub outbox: Vec<Action>,
    pub notes: Vec<ReceivedEvidence>,
    pub state: Option<ThreadState>,
    /// The branch whose pool has given it the turn.
    pub turn_on: Option<String>,
}

pub struct Decided<'a> {
    pub key: ThreadKey,
    pub plan: &'a Plan,
    pub checked_to: Timestamp,
    pub used_evidence: &'a [String],
    /// What the decision means for timers and other threads, and when it was made.
    pub consequences: (&'a [Change], Timestamp),
}

pub struct BaseInUse {
    pub branch: String,
    pub tip: Sha,
}

impl Store {
    pub async fn thread(&self, key: ThreadKey) -> Result<StoredThread> {
        let mut reader = self.reader.acquire().await?;
        let documents = sqlx::query_as(
            "SELECT journal, outbox, state, turn_on FROM threads WHERE repo_id = $1 AND number = $2",
        );
        let documents: Option<(String, String, String, Option<String>)> =
            documents.bind(key.repo.0).bind(key.number.0).fetch_optional(&mut *reader).await?;
        let rows = sqlx::query_as(
            "SELECT note, received_at FROM notes WHERE repo_id = $1 AND number = $2 ORDER BY key",
        );
        let rows: Vec<(String, i64)> =
            rows.bind(key.repo.0).bind(key.number.0).fetch_all(&mut *reader).await?;
        drop(reader);

        let mut thread = StoredThread::default();
        if let Some((journal, outbox, state, turn_on)) = documents {
            (thread.state, thread.turn_on) = (Some(serde_json::from_str(&state)?), turn_on);
            (thread.journal, thread.outbox) =
                (Some(Journal::from_json(&journal)?), serde_json::from_str(&outbox)?);
        }
        for (json, received_at) in rows {
            thread.notes.push(ReceivedEvidence {
                evidence: serde_json::from_str(&json)?,
                received_at: timestamp(received_at),
            });
        }
        Ok(thread)
    }

    /// Journal, state and outbox in one transaction, if the lease is still ours.
    pub async fn commit(&self, lease: &Lease, decided: &Decided<'_>) -> Result<()> {
        let Decided { key, plan, .. } = decided;
        let pull = plan.state.pull.as_ref();
        let verdict = pull.and_then(|pull| pull.verdict.as_ref());
        let approved =
            pull.and_then(|pull| pull.approval.as_ref()).is_some_and(|approval| approval.approved);
        let sql = format!("INSERT INTO threads (repo_id, number, open, updated_at, checked_to, head, base_branch, base_tip, approved, awaits_checks, state, outbox, journal, conflicts, pool, tier)
            SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16 WHERE {}
            ON CONFLICT (repo_id, number) DO UPDATE SET open = $3, updated_at = $4, checked_to = $5, head = $6, base_branch = $7,
                base_tip = $8, approved = $9, awaits_checks = $10, state = $11, outbox = $12, journal = $13, conflicts = $14, pool = $15, tier = $16", self.is_leased("$17"));
        let upsert = sqlx::query(AssertSqlSafe(sql))
            .bind(key.repo.0)
            .bind(key.number.0)
            .bind(i64::from(plan.state.status == Status::Open))
            .bind(millis(plan.state.updated_at))
            .bind(millis(decided.checked_to))
            .bind(pull.map(|pull| pull.head.0.clone()))
            .bind(pull.map(|pull| pull.base_branch.clone()))
            .bind(pull.map(|pull| pull.base_tip.0.clone()))
            .bind(i64::from(approved))
            .bind(i64::from(awaits_checks(&plan.state)))
            .bind(serde_json::to_string(&plan.state)?)
            .bind(serde_json::to_string(&plan.outbox)?)
            .bind(serde_json::to_string(&plan.journal)?)
            .bind(i64::from(pull.is_some_and(|pull| pull.conflicts == Some(true))))
            .bind(verdict.and_then(|verdict| verdict.place).map(|place| place as i64))
            .bind(verdict.map_or(0, |verdict| verdict.tier as i64))
            .bind(lease.epoch);

        let mut writer = self.writer.hold().await?;
        let mut transaction = writer.begin().await?;
        held(upsert.execute(&mut *transaction).await?.rows_affected())?;
        let (changes, now) = decided.consequences;
        for change in changes {
            Writing { now: millis(now), delivery: None }.write(&mut transaction, change).await?;
        }
        for used in decided.used_evidence {
            let delete =
                sqlx::query("DELETE FROM notes WHERE repo_id = $1 AND number = $2 AND key = $3");
            delete
                .bind(key.repo.0)
                .bind(key.number.0)
                .bind(storable(used))
                .execute(&mut *transaction)
                .await?;
        }
        super::board::write(&mut transaction, *key, plan).await?;
        Ok(transaction.commit().await?)
    }

    /// After a run whose writes have left the state and the journal's entries as they were.
    pub async fn save_progress(&self, lease: &Lease, key: ThreadKey, plan: &Plan) -> Result<()> {
        let sql = format!(
            "UPDATE threads SET outbox = $3, journal = $4 WHERE repo_id = $1 AND number = $2 AND {}",
            self.is_leased("$5")
        );
        let update = sqlx::query(AssertSqlSafe(sql)).bind(key.repo.0).bind(key.number.0);
        let update = update
            .bind(serde_json::to_string(&plan.outbox)?)
            .bind(serde_json::to_string(&plan.journal)?);
        held(
            update
                .bind(lease.epoch)
                .execute(&mut *self.writer.hold().await?)
                .await?
                .rows_affected(),
        )
    }

    /// After results were taken in without a read.
    pub async fn save_results(
        &self,
        lease: &Lease,
        key: ThreadKey,
        state: &ThreadState,
        journal: &Journal,
    ) -> Result<()> {
        let sql = format!(
            "UPDATE threads SET state = $3, journal = $4, awaits_checks = $6 WHERE repo_id = $1 AND number = $2 AND {}",
            self.is_leased("$5")
        );
        let update = sqlx::query(AssertSqlSafe(sql)).bind(key.repo.0).bind(key.number.0);
        let update =
            update.bind(serde_json::to_string(state)?).bind(serde_json::to_string(journal)?);
        let mut writer = self.writer.hold().await?;
        let mut transaction = writer.begin().await?;
        let update = update.bind(lease.epoch).bind(i64::from(awaits_checks(state)));
        held(update.execute(&mut *transaction).await?.rows_affected())?;
        super::board::refresh(&mut transaction, key, state).await?;
        Ok(transaction.commit().await?)
    }

    /// False once its base is known to have moved on.
    pub async fn is_on_tip(&self, key: ThreadKey, tip: &Sha) -> Result<bool> {
        let query = sqlx::query(
            "SELECT 1 FROM threads WHERE repo_id = $1 AND number = $2 AND base_tip = $3",
        );
        let query = query.bind(key.repo.0).bind(key.number.0).bind(&tip.0);
        Ok(query.fetch_optional(&self.reader).await?.is_some())
    }

    /// A condition on thread `$2` of repository `$1`. It locks the work's row until the commit.
    fn is_leased(&self, epoch: &str) -> String {
        let lock = if self.dialect == Dialect::Postgres { "FOR UPDATE" } else { "" };
        format!(
            "EXISTS (SELECT 1 FROM work WHERE repo_id = $1 AND kind = 'thread' AND number = $2 AND lease_epoch = {epoch} {lock})"
        )
    }

    /// For a thread that was deleted or moved. Its journal stays until it is pruned.
    pub async fn mark_gone(&self, key: ThreadKey) -> Result<()> {
        let update = sqlx::query(
            "UPDATE threads SET open = 0, pool = NULL, turn_on = NULL WHERE repo_id = $1 AND number = $2",
        );
        let mut writer = self.writer.hold().await?;
        update.bind(key.repo.0).bind(key.number.0).execute(&mut *writer).await?;
        let refresh =
            sqlx::query("UPDATE board_versions SET version = version + 1 WHERE repo_id = $1");
        refresh.bind(key.repo.0).execute(&mut *writer).await?;
        Ok(())
    }

    /// The threads that have been read to a time after `since`, and that time.
    pub async fn checked_since(
        &self,
        repo: RepoId,
        since: Timestamp,
    ) -> Result<BTreeMap<Number, Timestamp>> {
        let query = sqlx::query_as(
            "SELECT number, checked_to FROM threads WHERE repo_id = $1 AND checked_to > $2",
        );
        let rows: Vec<(i64, i64)> =
            query.bind(repo.0).bind(millis(since)).fetch_all(&self.reader).await?;
        Ok(rows.into_iter().map(|(number, at)| (Number(number), timestamp(at))).collect())
    }

    /// What open pull requests were last judged against. Those about to be judged again are left out.
    pub async fn bases_in_use(&self, repo: RepoId) -> Result<Vec<BaseInUse>> {
        let sql = "SELECT DISTINCT base_branch, base_tip FROM threads t WHERE repo_id = $1 AND open = 1 AND head IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM work w WHERE w.repo_id = t.repo_id AND w.kind = 'thread' AND w.number = t.number
                AND w.due_at IS NOT NULL AND w.lease_until = 0)";
        let rows: Vec<(String, String)> =
            sqlx::query_as(sql).bind(repo.0).fetch_all(&self.reader).await?;
        Ok(rows.into_iter().map(|(branch, tip)| BaseInUse { branch, tip: Sha(tip) }).collect())
    }

    /// Records that the verdicts reached on `old` hold on `tip` too.
    pub async fn carry_base(&self, repo: RepoId, old: &BaseInUse, tip: &Sha) -> Result<()> {
        let sql = "UPDATE threads SET base_tip = $4 WHERE repo_id = $1 AND open = 1 AND base_branch = $2 AND base_tip = $3";
        sqlx::query(sql)
            .bind(repo.0)
            .bind(&old.branch)
            .bind(&old.tip.0)
            .bind(&tip.0)
            .execute(&mut *self.writer.hold().await?)
            .await?;
        Ok(())
    }

    /// The open pull requests on a branch that were last known to conflict, or not to.
    pub async fn conflicts(&self, repo: RepoId, branch: &str) -> Result<BTreeMap<Number, bool>> {
        let sql = "SELECT number, conflicts FROM threads WHERE repo_id = $1 AND open = 1 AND base_branch = $2";
        let rows: Vec<(i64, i64)> =
            sqlx::query_as(sql).bind(repo.0).bind(branch).fetch_all(&self.reader).await?;
        Ok(rows.into_iter().map(|(number, conflicts)| (Number(number), conflicts == 1)).collect())
    }

    /// The open threads that differ in shadow mode, and how many were judged in it.
    pub async fn shadow_differences(&self) -> Result<(Vec<(RepoId, ThreadState)>, i64)> {
        const OPEN: &str = "FROM threads t JOIN repositories r ON r.id = t.repo_id WHERE t.open = 1 AND r.active = 1";
        // Quotes in users' text are escaped, so only the key itself matches.
        let sql = format!(
            "SELECT r.id, t.state {OPEN} AND (t.state LIKE '%,\"differences\":[%' OR t.state LIKE '%,\"disagreements\":[%') ORDER BY r.name, t.number"
        );
        let rows: Vec<(i64, String)> =
            sqlx::query_as(AssertSqlSafe(sql)).fetch_all(&self.reader).await?;
        let differing = rows
            .iter()
            .map(|(id, state)| Ok((RepoId(*id), serde_json::from_str(state)?)))
            .collect::<Result<_>>()?;
        let all = sqlx::query_scalar(AssertSqlSafe(format!(
            "SELECT COUNT(*) {OPEN} AND t.journal LIKE '%\"shadowed\":true%'"
        )));
        Ok((differing, all.fetch_one(&self.reader).await?))
    }

    /// The other open pull requests that have this head.
    pub async fn siblings(&self, key: ThreadKey, head: &Sha) -> Result<Vec<ThreadState>> {
        let sql = "SELECT state FROM threads WHERE repo_id = $1 AND open = 1 AND head = $2 AND number <> $3";
        states(
            sqlx::query_scalar(sql)
                .bind(key.repo.0)
                .bind(&head.0)
                .bind(key.number.0)
                .fetch_all(&self.reader)
                .await?,
        )
    }

    /// Open pull requests in random order, those that await a check first.
    pub async fn sample_for_checks(&self, repo: RepoId, limit: i64) -> Result<Vec<ThreadState>> {
        let sql = "SELECT state FROM threads WHERE repo_id = $1 AND open = 1 AND head IS NOT NULL ORDER BY awaits_checks DESC, RANDOM() LIMIT $2";
        states(sqlx::query_scalar(sql).bind(repo.0).bind(limit).fetch_all(&self.reader).await?)
    }
}

fn awaits_checks(state: &ThreadState) -> bool {
    state
        .pull
        .as_ref()
        .and_then(|pull| pull.checks.as_ref())
        .is_some_and(|checks| checks.are_awaited())
}

pub(super) fn states(documents: Vec<String>) -> Result<Vec<ThreadState>> {
    documents.iter().map(|document| Ok(serde_json::from_str(document)?)).collect()
}
