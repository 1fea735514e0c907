//! The repositories, and how one of them is doing.

use axum::extract::Path;
use axum::response::Response;
use serde_json::{Value, json};

use crate::domain::{RepoName, ThreadState};
use crate::store::board::{BoardRepo, Stage};
use crate::web::view::{insights, pools};
use crate::web::{Refusal, Visit};

const MAX_POOL_ROWS: i64 = 100;
const MAX_TRIAGE_ROWS: i64 = 25;

pub async fn index(visit: Visit) -> Response {
    let data = async { Ok(json!({"repos": summaries(&visit, &visit.repos(None).await?).await?})) };
    visit.answer("repos.html", data.await)
}

pub async fn show(visit: Visit, Path((org, repo)): Path<(String, String)>) -> Response {
    visit.answer("repo.html", detail(&visit, &format!("{org}/{repo}").into()).await)
}

async fn summaries(visit: &Visit, repos: &[BoardRepo]) -> Result<Vec<Value>, Refusal> {
    let stages = visit.store().stages_by_repo(repos).await?;
    let summary = |repo: &BoardRepo| {
        let (mut counts, mut open) = (json!({}), 0);
        for stage in Stage::ALL.into_iter().filter(|stage| stage.is_open()) {
            let count = stages.get(&(repo.id, stage)).copied().unwrap_or(0);
            counts[stage.name()] = json!(count);
            open += count;
        }
        counts["open"] = json!(open);
        json!({"name": repo.name, "private": repo.private, "counts": counts})
    };
    Ok(repos.iter().map(summary).collect())
}

async fn detail(visit: &Visit, name: &RepoName) -> Result<Value, Refusal> {
    let (repo, store) = (visit.repo(name).await?, visit.store());
    let rules = visit.in_force_at(&repo).await?;
    let (pool, journals, (triage, labels), records, awaited) = tokio::try_join!(
        store.merge_pool(&repo, MAX_POOL_ROWS),
        store.pools(repo.id),
        store.triage_backlog(&repo, MAX_TRIAGE_ROWS),
        store.records(&repo, visit.now - insights::WINDOW),
        store.reviews_awaited(&repo),
    )?;
    let labels: Vec<_> =
        labels.iter().map(|(name, count)| json!({"name": name, "count": count})).collect();
    let threads: Vec<_> = triage.threads.iter().map(untriaged).collect();
    Ok(json!({
        "repo": summaries(visit, std::slice::from_ref(&repo)).await?.pop(),
        "merging": rules.merging(),
        "pool": {
            "total": pool.total,
            "is_ordered": rules.config.tide.as_ref().is_some_and(|tide| tide.merge),
            "branches": pools(&pool.threads, &journals, &rules.config, visit.now),
        },
        "triage": {"total": triage.total, "labels": labels, "threads": threads},
        "insights": insights::insights(&records, &awaited, visit.now),
    }))
}

fn untriaged(thread: &ThreadState) -> Value {
    json!({
        "number": thread.number,
        "is_pull": thread.pull.is_some(),
        "title": thread.title,
        "url": thread.url,
        "author": thread.author,
        "created_at": thread.created_at,
        "needs": thread.labels.iter().filter(|label| label.asks_for_triage()).collect::<Vec<_>>(),
    })
}
