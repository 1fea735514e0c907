use std::sync::Arc;

use axum::extract::State;
use axum::response::IntoResponse;
use http::header;

use super::Unavailable;
use crate::engine::Engine;

pub async fn alive() -> &'static str {
    "ok\n"
}

/// Ready to take webhooks, which needs the database but not GitHub.
pub async fn ready(State(engine): State<Arc<Engine>>) -> Result<&'static str, Unavailable> {
    engine.store.ping().await?;
    Ok("ok\n")
}

/// Fails without the database, rather than report a backlog that it cannot count.
pub async fn metrics(State(engine): State<Arc<Engine>>) -> Result<impl IntoResponse, Unavailable> {
    let (pending, parked) = engine.store.backlog().await?;
    engine.metrics.pending_work.set(pending);
    engine.metrics.parked_work.set(parked);
    let content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(header::CONTENT_TYPE, content_type)], engine.metrics.encode()?))
}
