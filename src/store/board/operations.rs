//! What each installation may spend.

use jiff::Timestamp;

use crate::domain::InstallationId;
use crate::store::{Rate, Result, Store, millis, timestamp};

pub struct Allowance {
    /// GitHub's rate limit holds until then.
    pub paused_until: Option<Timestamp>,
    /// New comments that may be posted at once. Absent where pacing is off.
    pub comments: Option<i64>,
}

impl Store {
    pub async fn allowance(
        &self,
        installation: InstallationId,
        comments: Option<Rate>,
        now: Timestamp,
    ) -> Result<Allowance> {
        let sql = "SELECT COALESCE((SELECT paused_until FROM installations WHERE id = $1), 0),
            COALESCE((SELECT full_at FROM buckets WHERE installation_id = $1 AND user_id = 0), 0)";
        let (paused_until, full_at): (i64, i64) =
            sqlx::query_as(sql).bind(installation.0).fetch_one(&self.reader).await?;
        let left = |rate: Rate| {
            let refill = (full_at - millis(now)).max(0).unsigned_abs();
            let spent = refill.saturating_mul(rate.per_hour.get().into()) / 3_600_000;
            u64::from(rate.burst).saturating_sub(spent) as i64
        };
        let paused_until = Some(timestamp(paused_until)).filter(|until| *until > now);
        Ok(Allowance { paused_until, comments: comments.map(left) })
    }
}
