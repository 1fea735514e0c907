//! A repository's merge pool, triage backlog, records and own config.

use std::collections::BTreeMap;

use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::{BoardRepo, Listing, Record, Stage, within};
use crate::domain::{Label, Login, RepoId};
use crate::store::{OwnConfig, Result, Store, millis};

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

    /// Roughly those that merge first, of all base branches together.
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
    ) -> Result<(Listing, BTreeMap<Label, i64>)> {
        let from = format!(
            "FROM cards c WHERE c.repo_id = {} AND c.open = 1 AND c.needs_triage = 1",
            repo.id
        );
        let sql = format!("SELECT c.labels, COUNT(*) {from} GROUP BY c.labels");
        let alike: Vec<(String, i64)> =
            sqlx::query_as(AssertSqlSafe(sql)).fetch_all(&self.reader).await?;
        let mut counts = BTreeMap::new();
        for (labels, threads) in &alike {
            for label in labels.lines().filter(|label| label.starts_with("needs-")) {
                *counts.entry(Label::new(label)).or_default() += threads;
            }
        }
        let order = "c.created_at, c.number";
        let picked = format!("{from} ORDER BY {order} LIMIT {limit}");
        let total = alike.iter().map(|(_, threads)| threads).sum();
        let threads =
            if total == 0 { Vec::new() } else { self.states(&picked, order, &[]).await? };
        Ok((Listing { threads, total }, counts))
    }

    /// Of the pull requests that have changed since then.
    pub async fn records(&self, repo: &BoardRepo, since: Timestamp) -> Result<Vec<Record>> {
        // As one row, since the driver spends more on a row than the database does.
        let sql = "SELECT '[' || COALESCE(string_agg(record, ','), '') || ']' FROM cards
            WHERE repo_id = $1 AND pull = 1 AND updated_at >= $2 AND record <> ''";
        let query = sqlx::query_scalar(sql).bind(repo.id.0).bind(millis(since));
        let records: String = query.fetch_one(&self.reader).await?;
        Ok(serde_json::from_str(&records)?)
    }

    /// How many pull requests wait for each person's review or approval.
    pub async fn reviews_awaited(&self, repo: &BoardRepo) -> Result<Vec<(Login, i64)>> {
        // Closing ends its duties, but vanishing does not. Those few are quicker to list than the open.
        let unclosed = Stage::ALL.into_iter().filter(|stage| stage.is_open());
        let unclosed: Vec<_> = unclosed.map(|stage| format!("'{}'", stage.name())).collect();
        let sql = format!(
            "SELECT login, COUNT(DISTINCT number) FROM duties
            WHERE repo_id = $1 AND duty IN ('review', 'approve') AND number NOT IN (
                SELECT c.number FROM cards c WHERE +c.repo_id = $1 AND c.pull = 1 AND c.open = 0 AND c.stage IN ({})
            ) GROUP BY login",
            unclosed.join(", ")
        );
        let rows: Vec<(String, i64)> =
            sqlx::query_as(AssertSqlSafe(sql)).bind(repo.id.0).fetch_all(&self.reader).await?;
        Ok(rows.into_iter().map(|(login, count)| (login.into(), count)).collect())
    }

    pub async fn own_configs(&self, repos: &[&BoardRepo]) -> Result<BTreeMap<RepoId, OwnConfig>> {
        if repos.is_empty() {
            return Ok(BTreeMap::new());
        }
        let ids: Vec<_> = repos.iter().map(|repo| repo.id.to_string()).collect();
        let sql = format!(
            "SELECT id, own_config FROM repositories WHERE own_config IS NOT NULL AND id IN ({})",
            ids.join(", ")
        );
        let rows: Vec<(i64, String)> =
            sqlx::query_as(AssertSqlSafe(sql)).fetch_all(&self.reader).await?;
        rows.into_iter().map(|(id, own)| Ok((RepoId(id), serde_json::from_str(&own)?))).collect()
    }
}
