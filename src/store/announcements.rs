//! What webhooks and merges have lately said, which GitHub's reads may not show yet.

use jiff::Timestamp;
use sqlx::{AnyConnection, AssertSqlSafe};

use super::{Result, Store, millis, storable, timestamp};
use crate::domain::{Announcement, Known, MAX_LAG, RepoId, ThreadKey, Topic};

pub(super) async fn write(
    connection: &mut AnyConnection,
    repo: RepoId,
    Announcement { topic, landmark, rank }: &Announcement,
    now: i64,
) -> Result<()> {
    let sql = "INSERT INTO announcements (repo_id, topic, key, rank, received_at, landmark) VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (repo_id, topic, key) DO UPDATE SET rank = $4, received_at = $5, landmark = $6
        WHERE announcements.rank <= $4";
    let upsert = sqlx::query(sql).bind(repo.0).bind(storable(&topic.to_string()));
    let upsert = upsert.bind(storable(&landmark.key())).bind(*rank).bind(now);
    upsert.bind(serde_json::to_string(landmark)?).execute(connection).await?;
    Ok(())
}

impl Store {
    /// Those received after `since`, oldest first.
    pub async fn announced(
        &self,
        repo: RepoId,
        topics: &[Topic],
        since: Timestamp,
    ) -> Result<Vec<Known>> {
        let places = Vec::from_iter((0..topics.len()).map(|index| format!("${}", index + 3)));
        let sql = format!(
            "SELECT landmark, received_at FROM announcements
            WHERE repo_id = $1 AND received_at > $2 AND topic IN ({}) ORDER BY received_at, rank",
            places.join(", ")
        );
        let query = sqlx::query_as(AssertSqlSafe(sql)).bind(repo.0).bind(millis(since));
        let query = topics.iter().fold(query, |it, topic| it.bind(storable(&topic.to_string())));
        known(query.fetch_all(&self.reader).await?)
    }

    /// What has been said of an open pull request's head that its last read may have missed.
    pub async fn results_since_read(&self, key: ThreadKey) -> Result<Vec<Known>> {
        let sql = "SELECT a.landmark, a.received_at FROM threads t JOIN announcements a
                ON a.repo_id = t.repo_id AND a.topic = 'commit-' || t.head AND a.received_at > t.checked_to - $3
            WHERE t.repo_id = $1 AND t.number = $2 AND t.open = 1 ORDER BY a.received_at, a.rank";
        let query = sqlx::query_as(sql).bind(key.repo.0).bind(key.number.0);
        known(query.bind(MAX_LAG.as_millis() as i64).fetch_all(&self.reader).await?)
    }
}

fn known(rows: Vec<(String, i64)>) -> Result<Vec<Known>> {
    let known = |(landmark, at): (String, i64)| {
        Ok(Known { landmark: serde_json::from_str(&landmark)?, since: timestamp(at) })
    };
    rows.into_iter().map(known).collect()
}
