//! What waits on one person.

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::{Value, json};

use super::rows;
use crate::domain::Login;
use crate::web::{Refusal, Visit};

const MAX_ROWS: i64 = 50;

pub async fn show(visit: Visit, Path(login): Path<String>) -> Response {
    visit.answer("user.html", duties(&visit, &Login::new(&login)).await)
}

/// Leads to the page of the login asked for, or else the visitor's own, or else asks for one.
pub async fn find(visit: Visit) -> Response {
    let own = || visit.viewer.as_ref().map(|person| person.login.clone());
    match visit.parameter("login").map(Login::new).or_else(own) {
        Some(login) if has_a_page(&login) => {
            Redirect::to(&format!("{}/user/{login}", visit.dashboard.root)).into_response()
        }
        Some(_) => visit.refuse(Refusal::bad("That is not a GitHub login.")),
        None => visit.answer("who.html", Ok(json!({}))),
    }
}

fn has_a_page(login: &Login) -> bool {
    login.is_well_formed() && login.team().is_none()
}

async fn duties(visit: &Visit, login: &Login) -> Result<Value, Refusal> {
    if !has_a_page(login) {
        return Err(Refusal::not_found());
    }
    let repos = visit.repos(None).await?;
    let mut data = json!({"login": login});
    for (duty, list) in visit.store().duties_of(&repos, login, MAX_ROWS).await? {
        data[duty.name()] = json!({"total": list.total, "pulls": rows(visit, &list.threads)});
    }
    Ok(data)
}
