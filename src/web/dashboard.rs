//! Pages, from stored state alone.

use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::response::{Html, IntoResponse};
use http::header;
use serde::Deserialize;

use super::Unavailable;
use crate::engine::Engine;

const PAGE_SIZE: usize = 100;

#[derive(Deserialize)]
pub struct Paging {
    page: Option<NonZeroU32>,
}

pub async fn pulls(
    State(engine): State<Arc<Engine>>,
    Query(paging): Query<Paging>,
) -> Result<Html<String>, Unavailable> {
    let page = paging.page.map_or(1, NonZeroU32::get);
    let size = PAGE_SIZE as i64;
    let mut pulls = engine.store.public_pulls(i64::from(page - 1) * size, size + 1).await?;
    let has_more = pulls.len() > PAGE_SIZE;
    pulls.truncate(PAGE_SIZE);
    Ok(Html(engine.templates.pulls_page(&pulls, page, has_more, engine.clock.now())?))
}

pub async fn stylesheet(
    State(engine): State<Arc<Engine>>,
) -> Result<impl IntoResponse, Unavailable> {
    Ok(([(header::CONTENT_TYPE, "text/css; charset=utf-8")], engine.templates.stylesheet()?))
}
