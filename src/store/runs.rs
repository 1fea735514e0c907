//! The starts of jobs that are under way, and the refs whose moves start postsubmits.

use jiff::Timestamp;
use sqlx::{AnyConnection, Connection};

use super::changes::Writing;
use super::{Change, Job, Lease, Priority, Result, Store, millis, timestamp};
use crate::domain::{KnownRefs, RepoId, TrackedRun};

impl Store {
    /// Does nothing for one that is under way. One that has ended finds its ProwJob there, and so
    /// only reports again.
    pub async fn track(&self, repo: RepoId, run: TrackedRun, now: Timestamp) -> Result<()> {
        let mut writer = self.writer.hold().await?;
        let mut transaction = writer.begin().await?;
        add(&mut transaction, repo, &[run], 0, now).await?;
        Ok(transaction.commit().await?)
    }

    /// Oldest first.
    pub async fn runs(&self, repo: RepoId) -> Result<Vec<TrackedRun>> {
        let sql = "SELECT run FROM runs WHERE repo_id = $1 ORDER BY added_at, place, id";
        let rows: Vec<String> =
            sqlx::query_scalar(sql).bind(repo.0).fetch_all(&self.reader).await?;
        rows.iter().map(|run| Ok(serde_json::from_str(run)?)).collect()
    }

    /// If the lease is still ours. Without `run`, it has ended.
    pub async fn save_run(
        &self,
        lease: &Lease,
        (repo, id): (RepoId, &str),
        run: Option<&TrackedRun>,
    ) -> Result<()> {
        let mut writer = self.writer.hold().await?;
        let mut transaction = writer.begin().await?;
        lease.assert_held(&mut transaction).await?;
        let update = match run {
            Some(_) => "UPDATE runs SET run = $3 WHERE repo_id = $1 AND id = $2",
            None => "DELETE FROM runs WHERE repo_id = $1 AND id = $2",
        };
        let mut update = sqlx::query(update).bind(repo.0).bind(id);
        if let Some(run) = run {
            update = update.bind(serde_json::to_string(run)?);
        }
        update.execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn known_refs(&self, repo: RepoId) -> Result<Option<KnownRefs>> {
        let query = sqlx::query_scalar("SELECT refs FROM known_refs WHERE repo_id = $1");
        let refs: Option<String> = query.bind(repo.0).fetch_optional(&self.reader).await?;
        Ok(refs.map(|refs| serde_json::from_str(&refs)).transpose()?)
    }

    pub async fn refs_looked_at(&self, repo: RepoId) -> Result<Option<Timestamp>> {
        let query = sqlx::query_scalar("SELECT looked_at FROM known_refs WHERE repo_id = $1");
        let at: Option<i64> = query.bind(repo.0).fetch_optional(&self.reader).await?;
        Ok(at.map(timestamp))
    }

    /// With the postsubmits of the moves that it takes in, so that none is lost or doubled.
    pub async fn save_refs(
        &self,
        lease: &Lease,
        (repo, refs): (RepoId, &KnownRefs),
        runs: &[TrackedRun],
        looked_at: Timestamp,
    ) -> Result<()> {
        let mut writer = self.writer.hold().await?;
        let mut transaction = writer.begin().await?;
        lease.assert_held(&mut transaction).await?;
        if !runs.is_empty() {
            add(&mut transaction, repo, runs, refs.pushes.cast_signed(), looked_at).await?;
        }
        let sql = "INSERT INTO known_refs (repo_id, looked_at, refs) VALUES ($1, $2, $3)
            ON CONFLICT (repo_id) DO UPDATE SET looked_at = $2, refs = $3";
        let save = sqlx::query(sql).bind(repo.0).bind(millis(looked_at));
        save.bind(serde_json::to_string(refs)?).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}

async fn add(
    connection: &mut AnyConnection,
    repo: RepoId,
    runs: &[TrackedRun],
    place: i64,
    now: Timestamp,
) -> Result<()> {
    // The work's row first, as in `save_run`, or the two could deadlock.
    let wake = Change::Wake(Job::Runs(repo), Priority::Live);
    Writing { now: millis(now), delivery: None }.write(connection, &wake).await?;
    for run in runs {
        let sql = "INSERT INTO runs (repo_id, id, added_at, place, run) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        let insert = sqlx::query(sql).bind(repo.0).bind(&run.id).bind(millis(now)).bind(place);
        insert.bind(serde_json::to_string(run)?).execute(&mut *connection).await?;
    }
    Ok(())
}
