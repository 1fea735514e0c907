//! What waits on one person.

use std::collections::BTreeMap;

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::{Value, json};

use super::rows;
use crate::domain::Login;
use crate::store::board::Duty;
use crate::web::{Refusal, Visit};

const PER_PAGE: i64 = 50;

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
    // Each list is paged by the parameter of its own name.
    let pages =
        Duty::ALL.into_iter().map(|duty| Ok((duty, visit.number(duty.name(), 1, u32::MAX)?)));
    let pages: BTreeMap<_, _> = pages.collect::<Result<_, Refusal>>()?;
    let offset = |duty| (pages[&duty] - 1) * PER_PAGE;
    let repos = visit.repos(None).await?;
    let mut data = json!({"login": login});
    for (duty, list) in visit.store().duties_of(&repos, login, offset, PER_PAGE).await? {
        let [previous, next] = visit.turns(duty.name(), pages[&duty], PER_PAGE, list.total);
        data[duty.name()] = json!({"total": list.total, "offset": offset(duty), "previous": previous, "next": next});
        data[duty.name()]["pulls"] = rows(visit, &repos, &list.threads).await?;
    }
    Ok(data)
}
