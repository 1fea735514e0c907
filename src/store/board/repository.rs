//! One repository's merge pool, triage backlog and records.

use std::collections::BTreeMap;

use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::{BoardRepo, Listing, Record, Stage, within};
use crate::domain::{Label, Login, RepoId, ThreadState};
use crate::store::{Result, Store, millis};

impl Store {
    /// How many open pull requests each repository has at each stage.
    pub async fn stages_by_repo(
        &self,
        repos: &[BoardRepo],
    ) -> Result<BTreeMap<(RepoId, Stage), i64>> {
        let sql = format!(
            "SELECT c.repo_id, c.stage, COUNT(*) FROM cards c WHERE c.pull = 1 AND c.open = 1 AND {} GROUP BY c.stage, c.repo_id",
            within(repos)
        );
        let rows: Vec<(i64, String, i64)> =
            sqlx::query_as(AssertSqlSafe(sql)).fetch_all(&self.reader).await?;
        let count =
            |(id, stage, n): (i64, String, i64)| Some(((RepoId(id), Stage::named(&stage)?), n));
        Ok(rows.into_iter().filter_map(count).collect())
    }

    /// In the order they merge, with all base branches together.
    pub async fn merge_pool(&self, repo: &BoardRepo, limit: i64) -> Result<Listing> {
        let from = format!(
            "FROM cards c WHERE c.repo_id = {} AND c.pull = 1 AND c.open = 1 AND c.stage = 'ready' AND c.place IS NOT NULL",
            repo.id
        );
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) {from}")));
        let order = "c.place, c.tier, c.number";
        let picked = format!("{from} ORDER BY {order} LIMIT {limit}");
        let total = count.fetch_one(&self.reader).await?;
        Ok(Listing { threads: self.states(&picked, order, &[]).await?, total })
    }

    /// Open threads with a `needs-*` label, oldest first, and how many have each such label.
    pub async fn triage_backlog(
        &self,
        repo: &BoardRepo,
        limit: i64,
    ) -> Result<(Listing, BTreeMap<Label, usize>)> {
        let from = format!(
            "FROM cards c WHERE c.repo_id = {} AND c.open = 1 AND c.needs_triage = 1",
            repo.id
        );
        let labels = sqlx::query_scalar(AssertSqlSafe(format!("SELECT c.labels {from}")));
        let labels: Vec<String> = labels.fetch_all(&self.reader).await?;
        let mut counts = BTreeMap::new();
        for label in labels.iter().flat_map(|lines| lines.lines()) {
            if label.starts_with("needs-") {
                *counts.entry(Label::new(label)).or_default() += 1;
            }
        }
        let order = "c.created_at, c.number";
        let picked = format!("{from} ORDER BY {order} LIMIT {limit}");
        let threads: Vec<ThreadState> = self.states(&picked, order, &[]).await?;
        Ok((Listing { threads, total: labels.len() as i64 }, counts))
    }

    /// Of the pull requests that have changed since then.
    pub async fn records(&self, repo: &BoardRepo, since: Timestamp) -> Result<Vec<Record>> {
        let sql = "SELECT record FROM cards WHERE repo_id = $1 AND pull = 1 AND updated_at >= $2";
        let query = sqlx::query_scalar(sql).bind(repo.id.0).bind(millis(since));
        let records: Vec<String> = query.fetch_all(&self.reader).await?;
        records.iter().map(|record| Ok(serde_json::from_str(record)?)).collect()
    }

    /// How many pull requests wait for each person's review or approval.
    pub async fn reviews_awaited(&self, repo: &BoardRepo) -> Result<Vec<(Login, i64)>> {
        let sql = "SELECT d.login, COUNT(DISTINCT d.number) FROM duties d
            JOIN cards c ON c.repo_id = d.repo_id AND c.number = d.number
            WHERE d.repo_id = $1 AND c.open = 1 AND d.duty IN ('review', 'approve') GROUP BY d.login";
        let rows: Vec<(String, i64)> =
            sqlx::query_as(sql).bind(repo.id.0).fetch_all(&self.reader).await?;
        Ok(rows.into_iter().map(|(login, count)| (login.into(), count)).collect())
    }
}
