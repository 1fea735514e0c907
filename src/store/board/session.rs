//! Who is signed in. No GitHub token is kept.

use aws_lc_rs::digest;
use jiff::Timestamp;

use crate::domain::{Login, UserId};
use crate::store::{Result, Store, millis, storable};

#[derive(Clone, Debug)]
pub struct Person {
    pub id: UserId,
    pub login: Login,
}

pub(super) fn hashed(token: &str) -> String {
    hex::encode(digest::digest(&digest::SHA256, token.as_bytes()))
}

impl Store {
    /// Also forgets the sessions that have run out, and tells the person's tokens their login.
    pub async fn start_session(
        &self,
        token: &str,
        person: &Person,
        now: Timestamp,
        until: Timestamp,
    ) -> Result<()> {
        let forget = sqlx::query("DELETE FROM sessions WHERE expires_at <= $1").bind(millis(now));
        forget.execute(&mut *self.writer.hold().await?).await?;
        let rename = sqlx::query("UPDATE api_tokens SET login = $1 WHERE user_id = $2");
        let rename = rename.bind(storable(person.login.as_str())).bind(person.id.0);
        rename.execute(&mut *self.writer.hold().await?).await?;
        let sql =
            "INSERT INTO sessions (token_hash, user_id, login, expires_at) VALUES ($1, $2, $3, $4)";
        sqlx::query(sql)
            .bind(hashed(token))
            .bind(person.id.0)
            .bind(storable(person.login.as_str()))
            .bind(millis(until))
            .execute(&mut *self.writer.hold().await?)
            .await?;
        Ok(())
    }

    pub async fn session(&self, token: &str, now: Timestamp) -> Result<Option<Person>> {
        let sql = "SELECT user_id, login FROM sessions WHERE token_hash = $1 AND expires_at > $2";
        let query = sqlx::query_as(sql).bind(hashed(token)).bind(millis(now));
        let row: Option<(i64, String)> = query.fetch_optional(&self.reader).await?;
        Ok(row.map(|(id, login)| Person { id: UserId(id), login: login.into() }))
    }

    pub async fn end_session(&self, token: &str) -> Result<()> {
        let delete = sqlx::query("DELETE FROM sessions WHERE token_hash = $1").bind(hashed(token));
        delete.execute(&mut *self.writer.hold().await?).await?;
        Ok(())
    }
}
