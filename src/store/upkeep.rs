//! Bookmarks, pruning and backup.

use std::path::Path;

use anyhow::{Context, bail};
use jiff::Timestamp;

use super::{Dialect, Result, Store, millis, timestamp};

/// A bookmark in time.
#[derive(Clone, Copy)]
pub enum Moment {
    /// The start of the last complete listing of the App's repositories.
    Discovered,
    /// Failed deliveries before this have been asked for again.
    Redelivered,
}

impl Moment {
    fn name(self) -> &'static str {
        match self {
            Self::Discovered => "discovered",
            Self::Redelivered => "redelivered",
        }
    }
}

impl Store {
    /// A bookmark that was never set starts at `now`.
    pub async fn moment(&self, moment: Moment, now: Timestamp) -> Result<Timestamp> {
        let sql = "INSERT INTO moments (name, at) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET at = moments.at RETURNING at";
        let at: Vec<i64> = sqlx::query_scalar(sql)
            .bind(moment.name())
            .bind(millis(now))
            .fetch_all(&mut *self.writer.hold().await?)
            .await?;
        Ok(at.first().copied().map_or(now, timestamp))
    }

    pub async fn set_moment(&self, moment: Moment, at: Timestamp) -> Result<()> {
        sqlx::query("UPDATE moments SET at = $2 WHERE name = $1")
            .bind(moment.name())
            .bind(millis(at))
            .execute(&mut *self.writer.hold().await?)
            .await?;
        Ok(())
    }

    pub async fn setting(&self, name: &str) -> Result<Option<String>> {
        Ok(sqlx::query_scalar("SELECT value FROM settings WHERE name = $1")
            .bind(name)
            .fetch_optional(&self.reader)
            .await?)
    }

    pub async fn set_setting(&self, name: &str, value: &str) -> Result<()> {
        let sql = "INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2";
        sqlx::query(sql).bind(name).bind(value).execute(&mut *self.writer.hold().await?).await?;
        Ok(())
    }

    /// Never removes anything that unfinished work may need.
    pub async fn prune(
        &self,
        deliveries_before: Timestamp,
        threads_before: Timestamp,
    ) -> Result<()> {
        let deletions = [
            ("DELETE FROM deliveries WHERE received_at < $1", deliveries_before),
            ("DELETE FROM forwards WHERE received_at < $1", deliveries_before),
            ("DELETE FROM announcements WHERE received_at < $1", deliveries_before),
            ("DELETE FROM buckets WHERE full_at < $1", deliveries_before),
            (
                "DELETE FROM threads WHERE open = 0 AND updated_at < $1 AND NOT EXISTS (SELECT 1 FROM work w
                    WHERE w.repo_id = threads.repo_id AND w.kind = 'thread' AND w.number = threads.number
                    AND (w.due_at IS NOT NULL OR w.parked = 1))",
                threads_before,
            ),
            (
                "DELETE FROM notes WHERE received_at < $1 AND NOT EXISTS (SELECT 1 FROM work w
                    WHERE w.repo_id = notes.repo_id AND w.kind = 'thread' AND w.number = notes.number
                    AND (w.due_at IS NOT NULL OR w.parked = 1))",
                threads_before,
            ),
            ("DELETE FROM work WHERE due_at IS NULL AND parked = 0 AND woken_at < $1", threads_before),
        ];
        for (sql, before) in deletions {
            sqlx::query(sql).bind(millis(before)).execute(&mut *self.writer.hold().await?).await?;
        }
        Ok(())
    }

    /// Whether a write would get through.
    pub async fn ping(&self) -> Result<()> {
        sqlx::query("UPDATE moments SET at = at WHERE name = ''")
            .execute(&mut *self.writer.hold().await?)
            .await?;
        Ok(())
    }

    /// A consistent copy of a SQLite database that may be in use.
    pub async fn back_up(&self, to: &Path) -> anyhow::Result<()> {
        if self.dialect == Dialect::Postgres {
            bail!("`backup` copies SQLite databases; back PostgreSQL up with pg_dump");
        }
        // Written beside its place and then moved, so that a half-made copy is never taken for one.
        let folder =
            to.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let partial = tempfile::NamedTempFile::new_in(folder)
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        let path = partial.path().to_str().context("the backup's path is not UTF-8")?;
        sqlx::query("VACUUM INTO $1")
            .bind(path)
            .execute(&mut *self.writer.hold().await?)
            .await
            .context("cannot copy the database")?;
        partial.as_file().sync_all()?;
        partial.persist_noclobber(to).with_context(|| format!("cannot create {}", to.display()))?;
        Ok(())
    }
}
