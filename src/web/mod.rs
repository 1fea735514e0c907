//! The HTTP side of the service.

mod dashboard;
mod health;
mod hook;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use http::{HeaderValue, StatusCode, header};
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::timeout::TimeoutLayer;

use crate::engine::Engine;
use crate::github::webhook::MAX_BODY_BYTES;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

pub fn router(engine: Arc<Engine>) -> Router {
    let always =
        |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
    Router::new()
        .route("/hook", post(hook::receive).layer(DefaultBodyLimit::max(MAX_BODY_BYTES)))
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready))
        .route("/metrics", get(health::metrics))
        .route("/", get(dashboard::pulls))
        .route("/style.css", get(dashboard::stylesheet))
        .layer(always(header::CONTENT_SECURITY_POLICY, CONTENT_POLICY))
        .layer(always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .layer(TimeoutLayer::with_status_code(StatusCode::REQUEST_TIMEOUT, REQUEST_TIMEOUT))
        .with_state(engine)
}

/// The cause goes to the log, not to the visitor.
struct Unavailable(anyhow::Error);

impl<E: Into<anyhow::Error>> From<E> for Unavailable {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl axum::response::IntoResponse for Unavailable {
    fn into_response(self) -> axum::response::Response {
        tracing::error!(error = %self.0, "cannot answer a request");
        (StatusCode::SERVICE_UNAVAILABLE, "unavailable; see the service's log\n").into_response()
    }
}
