//! Where the bot, in shadow mode, would merge, test or label otherwise than Prow has.

use axum::response::Response;
use serde_json::{Value, json};

use crate::web::{Refusal, Visit};

/// `bowsprit shadow report` has no such limit.
const THREADS_SHOWN: usize = 500;

pub async fn show(visit: Visit) -> Response {
    visit.answer("shadow.html", report(&visit).await)
}

async fn report(visit: &Visit) -> Result<Value, Refusal> {
    let engine = &visit.dashboard.engine;
    let mut repos = visit.repos(None).await?;
    repos.retain(|repo| engine.config_for(&repo.name).shadow);
    let mut differing =
        if repos.is_empty() { Vec::new() } else { engine.store.shadow_differences().await?.0 };
    differing.retain(|(id, _)| repos.iter().any(|repo| repo.id == *id));
    let threads = differing.iter().take(THREADS_SHOWN).map(|(_, it)| {
        json!({"repo": it.repo, "number": it.number, "title": it.title, "url": it.url, "is_pull": it.pull.is_some(), "differences": it.differences, "disagreements": it.disagreements})
    });
    let names: Vec<_> = repos.iter().map(|repo| &repo.name).collect();
    Ok(json!({"repos": names, "total": differing.len(), "threads": threads.collect::<Vec<_>>()}))
}
