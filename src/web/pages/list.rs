//! The list of pull requests. All of its state is in the address.

use std::collections::BTreeSet;

use axum::response::Response;
use http::StatusCode;
use serde_json::{Map, Value, json};

use super::rows;
use crate::domain::{Label, Login, RepoName};
use crate::store::board::{Filter, Order, Stage};
use crate::web::{Refusal, Visit};

const ORDERS: [(&str, Order); 4] = [
    ("updated", Order::Updated),
    ("idle", Order::Idle),
    ("newest", Order::Newest),
    ("oldest", Order::Oldest),
];
const DEFAULT_PAGE_SIZE: u32 = 25;
const MAX_PAGE_SIZE: u32 = 100;
const MAX_WORDS: usize = 12;

pub async fn show(visit: Visit) -> Response {
    let mut response = visit.answer("pulls.html", list(&visit).await);
    if response.status().is_success() && words(&visit).is_err() {
        *response.status_mut() = StatusCode::BAD_REQUEST;
    }
    response
}

fn words(visit: &Visit) -> Result<Vec<String>, String> {
    let words = visit.parameter("q").unwrap_or_default().split_whitespace();
    let words: Vec<_> = words.map(String::from).collect();
    match words.len() {
        ..=MAX_WORDS => Ok(words),
        _ => Err(format!("Search for at most {MAX_WORDS} words.")),
    }
}

fn filter(visit: &Visit) -> Result<Filter, Refusal> {
    let words = match words(visit) {
        Err(problem) if visit.wants_json() => return Err(Refusal::bad(problem)),
        // A page says so beside the field, and the other filters go on working.
        words => words.unwrap_or_default(),
    };
    let stage = visit.parameter("state").filter(|state| *state != "open").map(|state| {
        let known = Stage::ALL.map(Stage::name).join(", ");
        Stage::named(state)
            .ok_or_else(|| Refusal::bad(format!("`state` is one of: open, {known}.")))
    });
    Ok(Filter {
        words,
        author: visit.parameter("author").map(Login::new),
        label: visit.parameter("label").map(Label::new),
        stage: stage.transpose()?,
    })
}

fn order(visit: &Visit) -> Result<Order, Refusal> {
    let Some(sort) = visit.parameter("sort") else { return Ok(Order::default()) };
    let known =
        || Refusal::bad(format!("`sort` is one of: {}.", ORDERS.map(|(name, _)| name).join(", ")));
    ORDERS.into_iter().find(|(name, _)| *name == sort).map(|(_, order)| order).ok_or_else(known)
}

async fn list(visit: &Visit) -> Result<Value, Refusal> {
    let (filter, order) = (filter(visit)?, order(visit)?);
    let page = visit.number("page", 1, u32::MAX)?;
    let per_page = visit.number("per_page", DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)?;
    let (visible, named) = (visit.repos(None).await?, visit.parameter("repo").map(RepoName::new));
    let chosen = visible.iter().filter(|repo| named.as_ref().is_none_or(|name| *name == repo.name));
    let chosen: Vec<_> = chosen.cloned().collect();

    let offset = (page - 1) * per_page;
    let counts = visit.store().count_pulls(&chosen, &filter).await?;
    let count = |stage: Stage| counts.get(&stage).copied().unwrap_or(0);
    let open_stages = || Stage::ALL.into_iter().filter(|stage| stage.is_open());
    let open: i64 = open_stages().map(count).sum();
    let total = filter.stage.map_or(open, count);
    let pulls = match offset < total {
        true => visit.store().list_pulls(&chosen, &filter, order, (offset, per_page)).await?,
        false => Vec::new(),
    };
    let by_stage = open_stages().map(|stage| (stage.name(), count(stage))).chain([("open", open)]);
    let [previous, next] = visit.turns("page", page, per_page, total);
    let mut data = json!({
        "total": total,
        "page": page,
        "per_page": per_page,
        "previous": previous,
        "next": next,
        "counts": by_stage.map(|(name, count)| (name.to_owned(), json!(count))).collect::<Map<_, _>>(),
    });
    data["pulls"] = rows(visit, &chosen, &pulls).await?;
    if !visit.wants_json() {
        data["repos"] = visible.iter().map(|repo| json!(repo.name)).collect();
        data["labels"] = json!(pulls.iter().flat_map(|pull| &pull.labels).collect::<BTreeSet<_>>());
        data["form"] = form(visit);
    }
    Ok(data)
}

/// The fields as they were sent, and the address that chooses each state.
fn form(visit: &Visit) -> Value {
    let mut form = json!({});
    for name in ["q", "repo", "author", "label", "state", "sort", "per_page"] {
        form[name] = json!(visit.parameter(name).unwrap_or_default());
    }
    for state in Stage::ALL.map(|stage| Some(stage.name())).into_iter().chain([None]) {
        form["links"][state.unwrap_or("open")] =
            json!(visit.link(&[("state", state), ("page", None)]));
    }
    form["problem"] = json!(words(visit).err());
    form
}
