//! Webhooks that wait to be handed to an external plugin.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Result, Store};
use crate::domain::RepoId;

pub struct Forwarded {
    pub guid: String,
    pub event: String,
    pub body: Vec<u8>,
}

impl Store {
    pub async fn oldest_forward(&self, repo: RepoId, plugin: i64) -> Result<Option<Forwarded>> {
        let sql = "SELECT guid, event, body FROM forwards WHERE repo_id = $1 AND plugin = $2 ORDER BY received_at, guid LIMIT 1";
        let row: Option<(String, String, String)> =
            sqlx::query_as(sql).bind(repo.0).bind(plugin).fetch_optional(&self.reader).await?;
        let Some((guid, event, body)) = row else { return Ok(None) };
        let body =
            BASE64_STANDARD.decode(body).map_err(|error| sqlx::Error::Decode(error.into()))?;
        Ok(Some(Forwarded { guid, event, body }))
    }

    pub async fn finish_forward(&self, repo: RepoId, plugin: i64, guid: &str) -> Result<()> {
        let delete =
            sqlx::query("DELETE FROM forwards WHERE repo_id = $1 AND plugin = $2 AND guid = $3");
        delete
            .bind(repo.0)
            .bind(plugin)
            .bind(guid)
            .execute(&mut *self.writer.hold().await?)
            .await?;
        Ok(())
    }
}
