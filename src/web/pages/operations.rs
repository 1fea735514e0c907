//! The queue, the API budget and the config in force, for admins. Being one opens no repository:
//! what names one that they cannot read is left out here too.

use std::collections::BTreeMap;

use axum::response::Response;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::StatusCode;
use serde_json::{Value, json};

use crate::domain::InstallationId;
use crate::store::QueuedWork;
use crate::store::board::BoardRepo;
use crate::web::{Dashboard, Refusal, Visit};

const MAX_FAILURES: usize = 100;
const BUDGETS_AT_ONCE: usize = 8;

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
    let accounts: BTreeMap<_, _> =
        repos.iter().map(|repo| (repo.installation, repo.name.org().to_owned())).collect();
    let budgets = stream::iter(accounts).map(|(id, account)| budget(visit, id, account));
    let budgets: Vec<_> = budgets.buffered(BUDGETS_AT_ONCE).try_collect().await?;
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
    let Dashboard { engine, rate_limits, .. } = &*visit.dashboard;
    let (_, rate) = engine.pace();
    let allowance = visit.store().allowance(id, rate, visit.now).await?;
    let limits =
        rate_limits.get_with(id, async { engine.github(id).rate_limits().await.ok() }).await;
    let comments = rate.zip(allowance.comments);
    Ok(json!({
        "id": id,
        "account": account,
        "paused_until": allowance.paused_until,
        "rate_limits": limits,
        "comments": comments.map(|(rate, left)| json!({"limit": rate.burst, "remaining": left})),
    }))
}

async fn config(visit: &Visit, repos: &[BoardRepo]) -> Result<Value, Refusal> {
    let engine = &visit.dashboard.engine;
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for repo in repos {
        alike.entry(engine.plugins_of(&repo.name)).or_default().push(&repo.name);
    }
    let groups = alike.iter().map(|(plugins, repos)| json!({"repos": repos, "plugins": plugins}));
    let (settings, _) = engine.pace();
    let policy = engine.policy().await?;
    Ok(json!({
        "release": env!("CARGO_PKG_VERSION"),
        "fingerprint": policy.as_deref().and_then(|policy| policy.split(' ').next()),
        "sweep_seconds": settings.sweep_interval.map(|interval| interval.as_secs()),
        "lease_seconds": settings.lease.as_secs(),
        "comments_per_hour": settings.comments_per_hour,
        "previous_bots": settings.previous_bots,
        "admins": visit.dashboard.options.admins,
        "groups": groups.collect::<Vec<_>>(),
    }))
}
