//! The repositories that the bot serves.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, Connection};

use super::changes::Writing;
use super::{Change, Result, Store, millis, timestamp};
use crate::domain::{InstallationId, NodeId, PoolPlace, RepoId, Repository, Sha};

#[derive(Clone, Debug)]
pub struct KnownRepository {
    pub repo: Repository,
    pub taken_over_at: Timestamp,
    pub updated_at: Timestamp,
    pub swept_to: Option<Timestamp>,
    pub facts_epoch: i64,
    /// Absent until the file has been looked for.
    pub own_config: Option<Arc<OwnConfig>>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct OwnConfig {
    /// Absent if there is no such file.
    pub blob: Option<Sha>,
    /// The last one that could be read.
    pub text: Option<String>,
    /// Why `blob` cannot be.
    pub problem: Option<String>,
}

const ACTIVE: &str = "SELECT id, node, installation_id, name, private, taken_over_at, updated_at, swept_to, facts_epoch, own_config FROM repositories WHERE active = 1";

type Row = (i64, String, i64, String, i64, i64, i64, Option<i64>, i64, Option<String>);

fn known(
    (
        id,
        node,
        installation,
        name,
        private,
        taken_over_at,
        updated_at,
        swept_to,
        facts_epoch,
        own_config,
    ): Row,
) -> KnownRepository {
    KnownRepository {
        repo: Repository {
            id: RepoId(id),
            node: NodeId(node),
            installation: InstallationId(installation),
            name: name.into(),
            private: private == 1,
            archived: false,
        },
        taken_over_at: timestamp(taken_over_at),
        updated_at: timestamp(updated_at),
        swept_to: swept_to.map(timestamp),
        facts_epoch,
        own_config: own_config.and_then(|json| serde_json::from_str(&json).ok()),
    }
}

impl Store {
    /// Nothing if it is not served now.
    pub async fn repository(&self, id: RepoId) -> Result<Option<KnownRepository>> {
        let query = sqlx::query_as(AssertSqlSafe(format!("{ACTIVE} AND id = $1"))).bind(id.0);
        Ok(query.fetch_optional(&self.reader).await?.map(known))
    }

    pub async fn repositories(&self) -> Result<Vec<KnownRepository>> {
        Ok(sqlx::query_as(ACTIVE).fetch_all(&self.reader).await?.into_iter().map(known).collect())
    }

    /// Those of an installation in which nothing has happened since `since`, and no work is parked.
    pub async fn idle_repositories(
        &self,
        installation: InstallationId,
        since: Timestamp,
    ) -> Result<Vec<KnownRepository>> {
        let sql = format!(
            "{ACTIVE} AND installation_id = $1 AND swept_to IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM threads t WHERE t.repo_id = repositories.id AND t.open = 1 AND t.head IS NOT NULL
                AND (t.updated_at > $2 OR t.pool < $3))
            AND NOT EXISTS (SELECT 1 FROM work w WHERE w.repo_id = repositories.id AND w.parked = 1)
            ORDER BY id"
        );
        let query = sqlx::query_as(AssertSqlSafe(sql)).bind(installation.0).bind(millis(since));
        let query = query.bind(PoolPlace::HandedOver as i64);
        Ok(query.fetch_all(&self.reader).await?.into_iter().map(known).collect())
    }

    /// Also has the repository's open pull requests judged again.
    pub async fn set_own_config(
        &self,
        repo: RepoId,
        own: &OwnConfig,
        now: Timestamp,
    ) -> Result<()> {
        let mut writer = self.writer.hold().await?;
        let mut transaction = writer.begin().await?;
        let update = sqlx::query("UPDATE repositories SET own_config = $2 WHERE id = $1");
        update.bind(repo.0).bind(serde_json::to_string(own)?).execute(&mut *transaction).await?;
        Writing { now: millis(now), delivery: None }
            .write(&mut transaction, &Change::WakeRepository(repo))
            .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn postpone_takeover(&self, repo: RepoId, to: Timestamp) -> Result<()> {
        let sql = "UPDATE repositories SET taken_over_at = $2, swept_to = NULL WHERE id = $1";
        let update = sqlx::query(sql).bind(repo.0).bind(to.as_second() * 1000);
        update.execute(&mut *self.writer.hold().await?).await?;
        Ok(())
    }

    /// Does nothing if the repository has been taken over anew since `known` was read.
    pub async fn mark_swept(&self, known: &KnownRepository, to: Timestamp) -> Result<()> {
        let update = sqlx::query(
            "UPDATE repositories SET swept_to = $1 WHERE id = $2 AND taken_over_at = $3",
        );
        update
            .bind(millis(to))
            .bind(known.repo.id.0)
            .bind(millis(known.taken_over_at))
            .execute(&mut *self.writer.hold().await?)
            .await?;
        Ok(())
    }
}
