//! The repositories that the bot serves.

use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::{Result, Store, millis, timestamp};
use crate::domain::{InstallationId, NodeId, RepoId, Repository};

#[derive(Clone, Debug)]
pub struct KnownRepository {
    pub repo: Repository,
    pub taken_over_at: Timestamp,
    pub updated_at: Timestamp,
    pub swept_to: Option<Timestamp>,
    pub facts_epoch: i64,
}

const ACTIVE: &str = "SELECT id, node, installation_id, name, private, taken_over_at, updated_at, swept_to, facts_epoch FROM repositories WHERE active = 1";

type Row = (i64, String, i64, String, i64, i64, i64, Option<i64>, i64);

fn known(
    (id, node, installation, name, private, taken_over_at, updated_at, swept_to, facts_epoch): Row,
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

    /// Does nothing if the repository has been taken over anew since `known` was read.
    pub async fn mark_swept(&self, known: &KnownRepository, to: Timestamp) -> Result<()> {
        let update = sqlx::query(
            "UPDATE repositories SET swept_to = $1 WHERE id = $2 AND taken_over_at = $3",
        );
        update
            .bind(millis(to))
            .bind(known.repo.id.0)
            .bind(millis(known.taken_over_at))
            .execute(&self.writer)
            .await?;
        Ok(())
    }
}
