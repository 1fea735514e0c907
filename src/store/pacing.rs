//! Rate limits and token buckets, kept here so that they hold across restarts and replicas.

use std::num::NonZeroU32;

use jiff::Timestamp;

use super::{Result, Store, millis, timestamp};
use crate::domain::{InstallationId, UserId};

#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub per_hour: NonZeroU32,
    pub burst: u32,
}

impl Rate {
    fn interval(self) -> i64 {
        3_600_000_u32.div_ceil(self.per_hour.get()).into()
    }

    /// A bucket has a token as long as it will be full within this many milliseconds.
    pub(super) fn slack(self) -> i64 {
        self.interval() * i64::from(self.burst.saturating_sub(1))
    }
}

impl Store {
    /// Takes a token from a user's bucket or the installation's own, or says when there will be one.
    pub async fn take_token(
        &self,
        installation: InstallationId,
        user: Option<UserId>,
        rate: Rate,
        now: Timestamp,
    ) -> Result<std::result::Result<(), Timestamp>> {
        let user = user.map_or(0, |user| user.0);
        let sql = "INSERT INTO buckets (installation_id, user_id, full_at) VALUES ($1, $2, $3 + $4)
            ON CONFLICT (installation_id, user_id) DO UPDATE
            SET full_at = CASE WHEN buckets.full_at > $3 THEN buckets.full_at ELSE $3 END + $4
            WHERE buckets.full_at <= $3 + $5";
        let take = sqlx::query(sql)
            .bind(installation.0)
            .bind(user)
            .bind(millis(now))
            .bind(rate.interval())
            .bind(rate.slack());
        if take.execute(&mut *self.writer.hold().await?).await?.rows_affected() == 1 {
            return Ok(Ok(()));
        }
        let full_at = sqlx::query_scalar(
            "SELECT full_at FROM buckets WHERE installation_id = $1 AND user_id = $2",
        );
        let full_at: i64 = full_at.bind(installation.0).bind(user).fetch_one(&self.reader).await?;
        Ok(Err(timestamp(full_at - rate.slack())))
    }

    /// None of the installation's work is claimed before `until`.
    pub async fn pause(&self, installation: InstallationId, until: Timestamp) -> Result<()> {
        let sql = "INSERT INTO installations (id, paused_until) VALUES ($1, $2)
            ON CONFLICT (id) DO UPDATE SET paused_until = $2 WHERE installations.paused_until < $2";
        sqlx::query(sql)
            .bind(installation.0)
            .bind(millis(until))
            .execute(&mut *self.writer.hold().await?)
            .await?;
        Ok(())
    }

    /// Until then only commands and the reads before merges are claimed.
    pub async fn pause_routine(
        &self,
        installation: InstallationId,
        until: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT INTO installations (id, backfill_paused_until) VALUES ($1, $2)
            ON CONFLICT (id) DO UPDATE SET backfill_paused_until = $2 WHERE installations.backfill_paused_until < $2";
        sqlx::query(sql)
            .bind(installation.0)
            .bind(millis(until))
            .execute(&mut *self.writer.hold().await?)
            .await?;
        Ok(())
    }
}
