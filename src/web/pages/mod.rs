//! Each page and its JSON come from one function, so that they cannot differ in what they reveal.

mod help;
mod list;
mod operations;
mod person;
mod pull;
mod repository;
mod shadow;

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Router;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use http::Method;
use serde_json::{Value, json};

use super::sign_in::local;
use super::{Dashboard, Refusal, Visit, view};
use crate::domain::{RepoName, ThreadState};
use crate::store::board::BoardRepo;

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
        .fallback(astray)
}

/// Forgives a `/` at the end of an address.
async fn astray(method: Method, visit: Visit) -> Response {
    let shorter = visit.uri.path().strip_suffix('/').filter(|path| local(Some(path)) == *path);
    let Some(path) = shorter.filter(|_| method == Method::GET) else {
        return visit.refuse(Refusal::not_found());
    };
    let query = visit.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    Redirect::to(&format!("{}{path}{query}", visit.dashboard.root)).into_response()
}

async fn rows(
    visit: &Visit,
    repos: &[BoardRepo],
    threads: &[ThreadState],
) -> Result<Value, Refusal> {
    let names: BTreeSet<_> = threads.iter().map(|thread| &thread.repo).collect();
    let rules =
        visit.in_force(repos.iter().filter(|repo| names.contains(&repo.name)).collect()).await?;
    let row = |thread: &ThreadState| {
        Some(view::row(thread, thread.pull.as_ref()?, &rules.get(&thread.repo)?.config))
    };
    Ok(threads.iter().filter_map(row).collect())
}

async fn version(visit: Visit) -> Response {
    let repos = visit.repos(visit.parameter("repo").map(RepoName::new).as_ref()).await;
    visit.answer("", repos.map(|repos| json!({"version": visit.version(&repos)})))
}
