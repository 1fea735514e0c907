//! Each repository's labels and milestones.

use jiff::Timestamp;

use crate::domain::{Catalog, RepoId};
use crate::store::{Result, Store, millis, timestamp};

impl Store {
    /// With when it was stored. Nothing before the repository's first sweep.
    pub async fn catalog(&self, repo: RepoId) -> Result<Option<(Catalog, Timestamp)>> {
        let query = sqlx::query_as("SELECT catalog, read_at FROM catalogs WHERE repo_id = $1");
        let row: Option<(String, i64)> = query.bind(repo.0).fetch_optional(&self.reader).await?;
        row.map(|(catalog, at)| Ok((serde_json::from_str(&catalog)?, timestamp(at)))).transpose()
    }

    pub async fn set_catalog(&self, repo: RepoId, catalog: &Catalog, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO catalogs (repo_id, read_at, catalog) VALUES ($1, $2, $3)
            ON CONFLICT (repo_id) DO UPDATE SET read_at = $2, catalog = $3";
        let upsert =
            sqlx::query(sql).bind(repo.0).bind(millis(now)).bind(serde_json::to_string(catalog)?);
        upsert.execute(&mut *self.writer.hold().await?).await?;
        Ok(())
    }
}
