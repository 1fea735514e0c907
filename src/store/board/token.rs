//! The tokens with which scripts read the JSON. Only their hashes are kept.

use jiff::Timestamp;
use serde::Serialize;

use super::Person;
use super::session::hashed;
use crate::domain::UserId;
use crate::store::{Result, Store, millis, storable, timestamp};

#[derive(Debug, Serialize)]
pub struct ApiToken {
    /// Its owner has no other of this name.
    pub name: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

impl Store {
    /// False if the name is taken. Also forgets the tokens that have run out.
    pub async fn add_token(&self, secret: &str, owner: &Person, token: &ApiToken) -> Result<bool> {
        let now = millis(token.created_at);
        let forget = sqlx::query("DELETE FROM api_tokens WHERE expires_at <= $1").bind(now);
        forget.execute(&mut *self.writer.hold().await?).await?;
        let sql =
            "INSERT INTO api_tokens (token_hash, user_id, login, name, created_at, expires_at)
            VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING";
        let insert = sqlx::query(sql)
            .bind(hashed(secret))
            .bind(owner.id.0)
            .bind(storable(owner.login.as_str()))
            .bind(storable(&token.name))
            .bind(now)
            .bind(millis(token.expires_at));
        Ok(insert.execute(&mut *self.writer.hold().await?).await?.rows_affected() == 1)
    }

    pub async fn token_owner(&self, secret: &str, now: Timestamp) -> Result<Option<Person>> {
        let sql = "SELECT user_id, login FROM api_tokens WHERE token_hash = $1 AND expires_at > $2";
        let query = sqlx::query_as(sql).bind(hashed(secret)).bind(millis(now));
        let row: Option<(i64, String)> = query.fetch_optional(&self.reader).await?;
        Ok(row.map(|(id, login)| Person { id: UserId(id), login: login.into() }))
    }

    /// Those that still work, newest first.
    pub async fn tokens_of(&self, owner: UserId, now: Timestamp) -> Result<Vec<ApiToken>> {
        let sql = "SELECT name, created_at, expires_at FROM api_tokens
            WHERE user_id = $1 AND expires_at > $2 ORDER BY created_at DESC, name";
        let query = sqlx::query_as(sql).bind(owner.0).bind(millis(now));
        let rows: Vec<(String, i64, i64)> = query.fetch_all(&self.reader).await?;
        let token = |(name, created_at, expires_at)| ApiToken {
            name,
            created_at: timestamp(created_at),
            expires_at: timestamp(expires_at),
        };
        Ok(rows.into_iter().map(token).collect())
    }

    pub async fn revoke_token(&self, owner: UserId, name: &str) -> Result<()> {
        let delete = sqlx::query("DELETE FROM api_tokens WHERE user_id = $1 AND name = $2");
        delete.bind(owner.0).bind(storable(name)).execute(&mut *self.writer.hold().await?).await?;
        Ok(())
    }
}
