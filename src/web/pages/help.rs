//! The commands that work in one repository.

use axum::response::Response;
use serde_json::{Value, json};

use crate::domain::RepoName;
use crate::rules;
use crate::web::{Refusal, Visit};

pub async fn show(visit: Visit) -> Response {
    visit.answer("help.html", help(&visit).await)
}

/// Without a `repo`, of the first that the visitor may see.
async fn help(visit: &Visit) -> Result<Value, Refusal> {
    let repos: Vec<_> = visit.repos(None).await?.into_iter().map(|repo| repo.name).collect();
    let repo = match visit.parameter("repo").map(RepoName::new) {
        Some(name) => {
            Some(repos.iter().find(|repo| **repo == name).ok_or_else(Refusal::not_found)?)
        }
        None => repos.first(),
    };
    let config = repo.map(|repo| visit.dashboard.engine.config_for(repo));
    let plugins = config.map(|config| rules::help(&config)).unwrap_or_default();
    Ok(json!({"repo": repo, "repos": repos, "plugins": plugins}))
}
