//! Derives a thread's dashboard rows from its plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_lc_rs::digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::{AnyConnection, AssertSqlSafe};

use super::standing::{duties, waiting_for};
use super::{Stage, folded};
use crate::domain::{
    CodeOwnersLine, Flake, Label, Login, PathCoverage, Plan, PoolPlace, Status, ThreadKey,
    ThreadState,
};
use crate::store::{Result, millis, storable};

const RAISE_VERSION: &str = "INSERT INTO board_versions (repo_id, version) VALUES ($1, 1)
    ON CONFLICT (repo_id) DO UPDATE SET version = board_versions.version + 1";

/// Changed paths that stand alike, so that their owners are stored once.
#[derive(Debug, Serialize, Deserialize)]
pub struct PathGroup {
    pub needs_approval: bool,
    pub approved_by: Vec<Login>,
    /// The nearest owners come first.
    pub approvers: Vec<Login>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code_owners: Option<Arc<CodeOwnersLine>>,
    pub paths: Vec<String>,
}

/// What a repository's charts need of one pull request.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub created_at: Timestamp,
    pub first_review_at: Option<Timestamp>,
    pub merged_at: Option<Timestamp>,
    pub reviews: Vec<(Login, Timestamp)>,
    pub flaky: Vec<Flake>,
}

/// Empty while there is nothing to chart.
fn record(thread: &ThreadState) -> Result<String> {
    let pull = thread.pull.as_ref().filter(|pull| {
        pull.first_review_at.or(pull.merged_at).is_some()
            || !pull.reviews.is_empty()
            || !pull.flaky.is_empty()
    });
    let Some(pull) = pull else { return Ok(String::new()) };
    Ok(serde_json::to_string(&Record {
        created_at: thread.created_at,
        first_review_at: pull.first_review_at,
        merged_at: pull.merged_at,
        reviews: pull.reviews.clone(),
        flaky: pull.flaky.clone(),
    })?)
}

fn grouped(paths: &[PathCoverage]) -> Vec<PathGroup> {
    // By address first: thousands of paths share a few sets, which are slow to compare.
    let mut sharing = BTreeMap::new();
    for path in paths {
        let sets = [&path.nearest_approvers, &path.approvers].map(Arc::as_ptr);
        sharing
            .entry((path.needs_approval, &path.approved_by, sets, &path.code_owners))
            .or_insert_with(Vec::new)
            .push(path);
    }
    let mut groups = BTreeMap::new();
    for alike in sharing.into_values() {
        let path = alike[0];
        let owners = (&path.nearest_approvers, &path.approvers, &path.code_owners);
        let key = (path.needs_approval, &path.approved_by, owners);
        groups.entry(key).or_insert_with(Vec::new).extend(alike.iter().map(|it| it.path.clone()));
    }
    groups.values_mut().for_each(|paths| paths.sort_unstable());
    let groups =
        groups.into_iter().map(|((needs_approval, approved_by, (nearest, all, line)), paths)| {
            let approvers = nearest.iter().chain(all.difference(nearest)).cloned().collect();
            PathGroup {
                needs_approval,
                approved_by: approved_by.clone(),
                approvers,
                code_owners: line.clone(),
                paths,
            }
        });
    groups.collect()
}

/// How a label is found among [`label_lines`].
pub(super) fn label_line(label: &str) -> String {
    format!("\n{}\n", folded(label).replace('\n', " "))
}

fn label_lines(thread: &ThreadState) -> String {
    thread.labels.iter().map(|label| label_line(label.as_str())).collect()
}

/// What the row of a pull request that is ready says.
fn outlook(place: Option<PoolPlace>) -> &'static str {
    match place {
        Some(PoolPlace::Ready) => "Merges when its turn comes.",
        Some(PoolPlace::Testing) => "In the pool, being tested.",
        Some(PoolPlace::Stale) => "In the pool, waiting for its turn.",
        Some(PoolPlace::HandedOver) => "Left to a person or GitHub’s merge queue.",
        Some(PoolPlace::Batched) => "In the pool, which merges in batches.",
        None => "Nothing stands in its way.",
    }
}

/// What a row shows of the thread itself, for the search.
fn words(thread: &ThreadState) -> String {
    let verdict = thread.pull.as_ref().and_then(|pull| pull.verdict.as_ref());
    let why = match verdict.and_then(|verdict| verdict.blockers.first()) {
        _ if Stage::of(thread) == Stage::Ready => {
            Some(outlook(verdict.and_then(|it| it.place)).to_owned())
        }
        blocker => blocker.map(|it| waiting_for(thread, it).unwrap_or_else(|| it.reason.clone())),
    };
    let ThreadState { title, number, author, .. } = thread;
    let (labels, stage) = (label_lines(thread), Stage::of(thread).title());
    storable(&format!("{title} #{number} {author} {labels} {stage} {}", why.unwrap_or_default()))
        .to_lowercase()
}

fn digest(plan: &Plan, paths: &str, words: &str) -> Result<i64> {
    let journal = &plan.journal;
    let progress = (journal.entries.len(), journal.posted.len(), journal.check_history.last());
    let mut hash = digest::Context::new(&digest::SHA256);
    hash.update(&serde_json::to_vec(&(&plan.state, progress, words))?);
    hash.update(paths.as_bytes());
    Ok(hash.finish().as_ref().first_chunk().copied().map_or(0, i64::from_be_bytes))
}

/// Goes last in its transaction: the version row is shared by the whole repository.
pub async fn write(connection: &mut AnyConnection, key: ThreadKey, plan: &Plan) -> Result<()> {
    let thread = &plan.state;
    let verdict = thread.pull.as_ref().and_then(|pull| pull.verdict.as_ref());
    let paths = serde_json::to_string(&grouped(&plan.paths))?;
    let words = words(thread);
    let keyed = |sql: &'static str| sqlx::query(sql).bind(key.repo.0).bind(key.number.0);

    let sql = "INSERT INTO cards (repo_id, number, open, pull, stage, author, words, labels, needs_triage, place, tier,
            created_at, updated_at, digest, record)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
        ON CONFLICT (repo_id, number) DO UPDATE SET open = $3, pull = $4, stage = $5, author = $6, words = $7, labels = $8,
            needs_triage = $9, place = $10, tier = $11, created_at = $12, updated_at = $13, digest = $14, record = $15
        WHERE cards.digest <> $14";
    let upsert = keyed(sql)
        .bind(i64::from(thread.status == Status::Open))
        .bind(i64::from(thread.pull.is_some()))
        .bind(Stage::of(thread).name())
        .bind(folded(thread.author.as_str()))
        .bind(words.clone())
        .bind(label_lines(thread))
        .bind(i64::from(thread.labels.iter().any(Label::asks_for_triage)))
        .bind(verdict.and_then(|verdict| verdict.place).map(|place| place as i64))
        .bind(verdict.map_or(0, |verdict| i64::try_from(verdict.tier).unwrap_or(i64::MAX)))
        .bind(millis(thread.created_at))
        .bind(millis(thread.updated_at))
        .bind(digest(plan, &paths, &words)?)
        .bind(record(thread)?);
    if upsert.execute(&mut *connection).await?.rows_affected() == 0 {
        return Ok(());
    }

    let mut statements = vec![keyed("DELETE FROM duties WHERE repo_id = $1 AND number = $2")];
    // In few statements, as each is a round trip to the database.
    for some in Vec::from_iter(duties(thread, &plan.paths)).chunks(8) {
        let rows = (0..some.len())
            .map(|index| format!("($1, $2, ${}, ${})", 3 + 2 * index, 4 + 2 * index));
        let sql = format!(
            "INSERT INTO duties (repo_id, number, login, duty) VALUES {} ON CONFLICT DO NOTHING",
            Vec::from_iter(rows).join(", ")
        );
        let insert = sqlx::query(AssertSqlSafe(sql)).bind(key.repo.0).bind(key.number.0);
        statements.push(
            some.iter().fold(insert, |it, (login, duty)| {
                it.bind(folded(login.as_str())).bind(duty.name())
            }),
        );
    }
    let store_paths = "INSERT INTO changed_paths (repo_id, number, path_groups) VALUES ($1, $2, $3)
        ON CONFLICT (repo_id, number) DO UPDATE SET path_groups = $3 WHERE changed_paths.path_groups <> $3";
    statements.push(keyed(store_paths).bind(paths));
    statements.push(sqlx::query(RAISE_VERSION).bind(key.repo.0));
    for statement in statements {
        statement.execute(&mut *connection).await?;
    }
    Ok(())
}

/// For a thread of which only the checks have changed. The next [`write`] is not skipped.
pub async fn refresh(
    connection: &mut AnyConnection,
    key: ThreadKey,
    thread: &ThreadState,
) -> Result<()> {
    let sql =
        "UPDATE cards SET stage = $3, words = $4, digest = 0 WHERE repo_id = $1 AND number = $2";
    let update = sqlx::query(sql).bind(key.repo.0).bind(key.number.0);
    update.bind(Stage::of(thread).name()).bind(words(thread)).execute(&mut *connection).await?;
    sqlx::query(RAISE_VERSION).bind(key.repo.0).execute(connection).await?;
    Ok(())
}
