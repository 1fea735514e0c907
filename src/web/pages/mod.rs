//! Each page and its JSON come from one function, so that they cannot differ in what they reveal.

mod help;
mod list;
mod operations;
mod person;
mod pull;
mod repository;
mod shadow;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use serde_json::{Value, json};

use super::{Dashboard, Refusal, Visit, view};
use crate::domain::{RepoName, ThreadState};

pub fn routes() -> Router<Arc<Dashboard>> {
    let twins = [
        ("/", "/pulls", get(list::show)),
        ("/pr/{org}/{repo}/{number}", "/pulls/{org}/{repo}/{number}", get(pull::show)),
        ("/user/{login}", "/users/{login}", get(person::show)),
        ("/repos", "/repos", get(repository::index)),
        ("/repo/{org}/{repo}", "/repos/{org}/{repo}", get(repository::show)),
        ("/command-help", "/command-help", get(help::show)),
        ("/shadow", "/shadow", get(shadow::show)),
        ("/operations", "/operations", get(operations::show)),
    ];
    let add = |router: Router<_>, (page, api, handler): (_, _, axum::routing::MethodRouter<_>)| {
        router.route(page, handler.clone()).route(&format!("/api/v1{api}"), handler)
    };
    twins
        .into_iter()
        .fold(Router::new(), add)
        .route("/user", get(person::find))
        .route("/api/v1/version", get(version))
        .fallback(async |visit: Visit| visit.refuse(Refusal::not_found()))
}

fn rows(visit: &Visit, threads: &[ThreadState]) -> Value {
    let row = |thread: &ThreadState| {
        let config = visit.dashboard.engine.config_for(&thread.repo);
        Some(view::row(thread, thread.pull.as_ref()?, &config))
    };
    threads.iter().filter_map(row).collect()
}

async fn version(visit: Visit) -> axum::response::Response {
    let repos = visit.repos(visit.parameter("repo").map(RepoName::new).as_ref()).await;
    visit.answer("", repos.map(|repos| json!({"version": visit.version(&repos)})))
}
