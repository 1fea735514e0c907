//! Lists of pull requests: by filter, and by the person they wait on.

use std::collections::BTreeMap;

use sqlx::AssertSqlSafe;

use super::card::label_line;
use super::{BoardRepo, Duty, Stage, folded, within};
use crate::domain::{Label, Login, ThreadState};
use crate::store::{Dialect, Result, Store, storable};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Each must occur in what the row shows, or be a reference to the pull request.
    pub words: Vec<String>,
    pub author: Option<Login>,
    pub label: Option<Label>,
    /// Without one, everything open.
    pub stage: Option<Stage>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Updated,
    /// Longest without a change first.
    Idle,
    Newest,
    Oldest,
}

impl Order {
    fn sql(self) -> &'static str {
        match self {
            Self::Updated => "c.updated_at DESC, c.repo_id DESC, c.number DESC",
            Self::Idle => "c.updated_at, c.repo_id, c.number",
            Self::Newest => "c.created_at DESC, c.repo_id DESC, c.number DESC",
            Self::Oldest => "c.created_at, c.repo_id, c.number",
        }
    }
}

/// A part of a list, and the length of the whole.
#[derive(Debug, Default)]
pub struct Listing {
    pub threads: Vec<ThreadState>,
    pub total: i64,
}

impl Store {
    /// The condition for all of a filter but its stage, and the texts to bind.
    fn matching(&self, repos: &[BoardRepo], filter: &Filter) -> (String, Vec<String>) {
        // Not LIKE, in which users' text would be a pattern.
        let find = match self.dialect {
            Dialect::Sqlite => "instr",
            Dialect::Postgres => "strpos",
        };
        let mut sql = format!("c.pull = 1 AND {}", within(repos));
        let mut texts = Vec::new();
        if let Some(author) = &filter.author {
            texts.push(folded(author.as_str()));
            sql += " AND c.author = $1";
        }
        let mut holds = |column: &str, text: String| {
            texts.push(text);
            format!("{find}(c.{column}, ${}) > 0", texts.len())
        };
        if let Some(label) = &filter.label {
            sql += &format!(" AND {}", holds("labels", label_line(label.as_str())));
        }
        for word in &filter.words {
            let word = storable(word).to_lowercase();
            let is_it = reference(&word).map(|(name, number)| {
                let is_named = |repo: &&BoardRepo| {
                    [repo.name.as_str(), repo.name.name()]
                        .iter()
                        .any(|own| own.eq_ignore_ascii_case(&name))
                };
                format!(" OR c.number = {number} AND {}", within(repos.iter().filter(is_named)))
            });
            // A card does not hold its repository's name, which can change.
            let named = within(repos.iter().filter(|it| folded(it.name.as_str()).contains(&word)));
            let login = word.strip_prefix('@').filter(|login| !login.is_empty());
            let by = login.map(|login| format!(" OR {}", holds("author", login.to_owned())));
            let others = [by, is_it].into_iter().flatten().collect::<String>();
            sql += &format!(" AND ({} OR {named}{others})", holds("words", word));
        }
        (sql, texts)
    }

    /// How many match at each open stage, and at the filter's own.
    pub async fn count_pulls(
        &self,
        repos: &[BoardRepo],
        filter: &Filter,
    ) -> Result<BTreeMap<Stage, i64>> {
        let (matching, texts) = self.matching(repos, filter);
        // Texts are in no index. With `+`, SQLite reads the table through instead of row by row.
        let scan = if self.dialect == Dialect::Sqlite && !texts.is_empty() { "+" } else { "" };
        let count = |condition: &str| {
            format!(
                "SELECT {scan}c.stage, COUNT(*) FROM cards c WHERE {matching} AND {condition} GROUP BY 1"
            )
        };
        let mut sql = count(&format!("{scan}c.open = 1"));
        if let Some(closed) = filter.stage.filter(|stage| !stage.is_open()) {
            sql += &format!(" UNION ALL {}", count(&at_stage(closed)));
        }
        let query = texts.iter().fold(sqlx::query_as(AssertSqlSafe(sql)), |q, text| q.bind(text));
        let rows: Vec<(String, i64)> = query.fetch_all(&self.reader).await?;
        Ok(rows.into_iter().filter_map(|(stage, n)| Some((Stage::named(&stage)?, n))).collect())
    }

    pub async fn list_pulls(
        &self,
        repos: &[BoardRepo],
        filter: &Filter,
        order: Order,
        (offset, limit): (i64, i64),
    ) -> Result<Vec<ThreadState>> {
        let (matching, texts) = self.matching(repos, filter);
        let stage = filter.stage.map_or("c.open = 1".to_owned(), at_stage);
        let order = order.sql();
        let picked = format!(
            "FROM cards c WHERE {matching} AND {stage} ORDER BY {order} LIMIT {limit} OFFSET {offset}"
        );
        self.states(&picked, order, &texts).await
    }

    /// For each duty, `limit` pull requests from its offset on, oldest first.
    pub async fn duties_of(
        &self,
        repos: &[BoardRepo],
        login: &Login,
        offset: impl Fn(Duty) -> i64,
        limit: i64,
    ) -> Result<BTreeMap<Duty, Listing>> {
        let login = [folded(login.as_str())];
        let from = format!(
            "FROM duties d JOIN cards c ON c.repo_id = d.repo_id AND c.number = d.number
            WHERE d.login = $1 AND c.open = 1 AND {}",
            within(repos)
        );
        let sql = format!("SELECT d.duty, COUNT(*) {from} GROUP BY d.duty");
        let totals: Vec<(String, i64)> =
            sqlx::query_as(AssertSqlSafe(sql)).bind(&login[0]).fetch_all(&self.reader).await?;
        let (mut lists, order) = (BTreeMap::new(), Order::Oldest.sql());
        for duty in Duty::ALL {
            let mut list = Listing::default();
            if let Some((name, total)) = totals.iter().find(|(name, _)| name == duty.name()) {
                let picked = format!(
                    "{from} AND d.duty = '{name}' ORDER BY {order} LIMIT {limit} OFFSET {}",
                    offset(duty)
                );
                list =
                    Listing { threads: self.states(&picked, order, &login).await?, total: *total };
            }
            lists.insert(duty, list);
        }
        Ok(lists)
    }
}

/// The repository and number in `repo#7` or `org/repo#7`, or in an address on GitHub or on the
/// dashboard, with or without its beginning.
fn reference(word: &str) -> Option<(String, u32)> {
    let parts = Vec::from_iter(word.split(['?', '#']).next()?.split('/'));
    let in_address = parts.windows(4).find_map(|window| match window {
        [org, name, "pull", number] | ["pr", org, name, number] => {
            Some((format!("{org}/{name}"), number.parse().ok()?))
        }
        _ => None,
    });
    in_address.or_else(|| {
        let (name, number) = word.split_once('#').filter(|(name, _)| !name.is_empty())?;
        Some((name.to_owned(), number.parse().ok()?))
    })
}

fn at_stage(stage: Stage) -> String {
    format!("c.open = {} AND c.stage = '{}'", i64::from(stage.is_open()), stage.name())
}
