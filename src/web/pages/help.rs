//! The commands that work in one repository.

use axum::response::Response;
use serde_json::{Value, json};

use crate::domain::RepoName;
use crate::web::{Refusal, Visit, view};

pub async fn show(visit: Visit) -> Response {
    visit.answer("help.html", help(&visit).await)
}

/// Without a `repo`, of the first that the visitor may see.
async fn help(visit: &Visit) -> Result<Value, Refusal> {
    let repos = visit.repos(None).await?;
    let repo = match visit.parameter("repo").map(RepoName::new) {
        Some(name) => {
            Some(repos.iter().find(|repo| repo.name == name).ok_or_else(Refusal::not_found)?)
        }
        None => repos.first(),
    };
    let plugins = match repo {
        Some(repo) => {
            let (rules, catalog) = (visit.in_force_at(repo).await?, visit.catalog(repo).await?);
            view::help(&repo.name, &view::Commands::new(&rules.config, catalog.as_ref()))
        }
        None => json!([]),
    };
    let names: Vec<_> = repos.iter().map(|repo| &repo.name).collect();
    Ok(json!({"repo": repo.map(|repo| &repo.name), "repos": names, "plugins": plugins}))
}
