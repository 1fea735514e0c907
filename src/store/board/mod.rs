//! What the dashboard reads. Every query of threads is confined to the [`BoardRepo`]s it is given,
//! so whoever hands those out decides all that a visitor sees.

mod card;
mod catalog;
mod list;
mod operations;
mod repository;
mod session;
mod standing;
mod token;

use jiff::Timestamp;
use sqlx::AssertSqlSafe;

pub use card::{PathGroup, Record};
pub(super) use card::{refresh, write};
pub use list::{Filter, Listing, Order};
pub use session::Person;
pub use standing::{Duty, Stage, awaited, waiting_for};
pub use token::ApiToken;

use super::{Result, Store, storable, timestamp};
use crate::domain::{InstallationId, Journal, Number, RepoId, RepoName, Status, ThreadState};

#[derive(Clone, Debug)]
pub struct BoardRepo {
    pub id: RepoId,
    pub name: RepoName,
    pub private: bool,
    pub installation: InstallationId,
    /// Raised when anybody's access may have changed.
    pub facts_epoch: i64,
    /// Until then, the installation's requests are kept for commands.
    pub budget_low_until: Timestamp,
    /// Raised when any of its threads changes.
    pub version: i64,
}

pub struct PullDetail {
    pub state: ThreadState,
    pub journal: Journal,
    pub paths: Vec<PathGroup>,
}

impl Store {
    /// The repositories served, public and private, by name. `only` narrows them to one.
    pub async fn board_repos(&self, only: Option<&RepoName>) -> Result<Vec<BoardRepo>> {
        let sql = "SELECT r.id, r.name, r.private, r.installation_id, r.facts_epoch,
                COALESCE(i.backfill_paused_until, 0), COALESCE(v.version, 0)
            FROM repositories r LEFT JOIN board_versions v ON v.repo_id = r.id
                LEFT JOIN installations i ON i.id = r.installation_id
            WHERE r.active = 1 AND ($1 = 1 OR LOWER(r.name) = $2) ORDER BY LOWER(r.name), r.updated_at DESC";
        let rows: Vec<(i64, String, i64, i64, i64, i64, i64)> = sqlx::query_as(sql)
            .bind(i64::from(only.is_none()))
            .bind(only.map(|name| folded(name.as_str())).unwrap_or_default())
            .fetch_all(&self.reader)
            .await?;
        let repos =
            rows.into_iter().map(|(id, name, private, installation, epoch, low, version)| {
                BoardRepo {
                    id: RepoId(id),
                    name: name.into(),
                    private: private == 1,
                    installation: InstallationId(installation),
                    facts_epoch: epoch,
                    budget_low_until: timestamp(low),
                    version,
                }
            });
        Ok(repos.collect())
    }

    /// Nothing for an issue, or for a pull request that GitHub no longer has.
    pub async fn pull_detail(
        &self,
        repo: &BoardRepo,
        number: Number,
    ) -> Result<Option<PullDetail>> {
        let sql = "SELECT t.open, t.state, t.journal, COALESCE(p.path_groups, '[]') FROM threads t
            LEFT JOIN changed_paths p ON p.repo_id = t.repo_id AND p.number = t.number
            WHERE t.repo_id = $1 AND t.number = $2 AND t.head IS NOT NULL";
        let query = sqlx::query_as(sql).bind(repo.id.0).bind(number.0);
        let row: Option<(i64, String, String, String)> = query.fetch_optional(&self.reader).await?;
        let Some((open, state, journal, paths)) = row else { return Ok(None) };
        let state = ThreadState { repo: repo.name.clone(), ..serde_json::from_str(&state)? };
        if open == 0 && state.status == Status::Open {
            return Ok(None);
        }
        let (journal, paths) = (Journal::from_json(&journal)?, serde_json::from_str(&paths)?);
        Ok(Some(PullDetail { state, journal, paths }))
    }

    /// The states of the cards `c` that `picked` selects, under their repositories' present names.
    async fn states(
        &self,
        picked: &str,
        order: &str,
        texts: &[String],
    ) -> Result<Vec<ThreadState>> {
        let sql = format!(
            "SELECT r.name, t.state FROM (SELECT c.repo_id, c.number, c.created_at, c.updated_at, c.place, c.tier {picked}) c
            JOIN threads t ON t.repo_id = c.repo_id AND t.number = c.number
            JOIN repositories r ON r.id = c.repo_id ORDER BY {order}"
        );
        let query = texts.iter().fold(sqlx::query_as(AssertSqlSafe(sql)), |q, text| q.bind(text));
        let rows: Vec<(String, String)> = query.fetch_all(&self.reader).await?;
        let renamed = |(name, state): (String, String)| {
            Ok(ThreadState { repo: name.into(), ..serde_json::from_str(&state)? })
        };
        rows.into_iter().map(renamed).collect()
    }
}

/// The condition that confines the cards `c`. The `+` keeps SQLite on the index that gives the order.
fn within<'a>(repos: impl IntoIterator<Item = &'a BoardRepo>) -> String {
    let ids: Vec<_> = repos.into_iter().map(|repo| repo.id.to_string()).collect();
    if ids.is_empty() { "1 = 0".to_owned() } else { format!("+c.repo_id IN ({})", ids.join(", ")) }
}

/// As logins and repository names are compared.
fn folded(name: &str) -> String {
    storable(name).to_ascii_lowercase()
}
