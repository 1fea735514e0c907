//! The queue, the API budget and the config in force, for admins. Being one opens no repository:
//! what names one that they cannot read is left out here too.

use std::collections::BTreeMap;

use axum::response::Response;
use http::StatusCode;
use serde_json::{Value, json};

use crate::domain::InstallationId;
use crate::store::QueuedWork;
use crate::store::board::BoardRepo;
use crate::web::{Refusal, Visit, view};

const MAX_FAILURES: usize = 100;

pub async fn show(visit: Visit) -> Response {
    visit.answer("operations.html", operations(&visit).await)
}

async fn operations(visit: &Visit) -> Result<Value, Refusal> {
    if !visit.is_admin() {
        return Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "Operations is for this dashboard's admins.",
        ));
    }
    let (repos, queue) = (visit.repos(None).await?, visit.store().queue().await?);
    let count =
        |counts: &dyn Fn(&QueuedWork) -> bool| queue.iter().filter(|work| counts(work)).count();
    let failures = queue.iter().filter(|work| work.attempts > 0 || work.due_at.is_none());
    let failures: Vec<_> = failures.take(MAX_FAILURES).map(|work| failure(work, &repos)).collect();
    // Of every repository: while a budget is low, nobody's access to its private ones is checked.
    let served = visit.store().board_repos(None).await?;
    let accounts: BTreeMap<_, _> =
        served.iter().map(|repo| (repo.installation, repo.name.org().to_owned())).collect();
    let mut budgets = Vec::new();
    for (id, account) in accounts {
        budgets.push(budget(visit, id, account).await?);
    }
    Ok(json!({
        "queue": {
            "waiting": count(&|work| work.due_at.is_some() && work.attempts == 0),
            "retrying": count(&|work| work.due_at.is_some() && work.attempts > 0),
            "parked": count(&|work| work.due_at.is_none()),
            "oldest_due_at": queue.iter().filter_map(|work| work.due_at).filter(|at| *at <= visit.now).min(),
            "failures": failures,
        },
        "installations": budgets,
        "config": config(visit, &repos).await?,
    }))
}

fn failure(work: &QueuedWork, repos: &[BoardRepo]) -> Value {
    let repo = repos.iter().find(|repo| Some(repo.id) == work.job.repo());
    // An error quotes its request, and so its repository.
    let is_shown = repo.is_some() || work.job.repo().is_none();
    json!({
        "kind": work.job.kind(),
        "repo": repo.map(|repo| &repo.name),
        "number": work.job.number().filter(|_| is_shown),
        "hidden": !is_shown,
        "attempts": work.attempts,
        "retry_at": work.due_at,
        "error": work.last_error.as_ref().filter(|_| is_shown),
    })
}

async fn budget(visit: &Visit, id: InstallationId, account: String) -> Result<Value, Refusal> {
    let engine = &visit.dashboard.engine;
    let (_, rate) = engine.pace();
    let allowance = visit.store().allowance(id, rate, visit.now).await?;
    let comments = rate.zip(allowance.comments);
    Ok(json!({
        "id": id,
        "account": account,
        "paused_until": allowance.paused_until,
        "rate_limits": engine.github(id).budgets(),
        "comments": comments.map(|(rate, left)| json!({"limit": rate.burst, "remaining": left})),
    }))
}

async fn config(visit: &Visit, repos: &[BoardRepo]) -> Result<Value, Refusal> {
    let engine = &visit.dashboard.engine;
    let in_force = visit.in_force(repos.iter().collect()).await?;
    let groups = view::config_groups(in_force.iter().map(|(name, own)| (name, &*own.config)));
    // It begins with the file's repository, which may be the organisation's `.github`.
    let is_readable = |problem: &&String| {
        repos.iter().any(|repo| problem.starts_with(&format!("{}/", repo.name)))
    };
    let broken = in_force.iter().filter(|(_, own)| own.problem.is_some());
    let broken = broken.map(
        |(name, own)| json!({"repo": name, "problem": own.problem.as_ref().filter(is_readable)}),
    );
    let (settings, _) = engine.pace();
    let policy = engine.policy().await?;
    Ok(json!({
        "release": env!("CARGO_PKG_VERSION"),
        "fingerprint": policy.as_deref().and_then(|policy| policy.split(' ').next()),
        "reload_failed": engine.metrics.config_broken.get() > 0,
        "broken_files": broken.collect::<Vec<_>>(),
        "sweep_seconds": settings.sweep_interval.map(|interval| interval.as_secs()),
        "lease_seconds": settings.lease.as_secs(),
        "comments_per_hour": settings.comments_per_hour,
        "previous_bots": settings.previous_bots,
        "admins": visit.dashboard.options.admins,
        "groups": groups,
    }))
}
