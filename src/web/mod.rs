//! The HTTP side of the service.

mod access;
mod assets;
mod cookies;
mod dashboard;
mod health;
mod hook;
mod in_force;
mod pages;
mod server;
mod sign_in;
#[cfg(test)]
pub mod tests;
mod tokens;
mod unverified;
mod view;
mod visit;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use http::{HeaderValue, StatusCode, header};
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::timeout::TimeoutLayer;

pub use dashboard::{Dashboard, Options};
pub use server::serve;
pub use visit::{Refusal, Visit};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; \
    img-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

/// `extra` holds routes of the caller's own, which get the same headers and limits.
pub fn router(dashboard: Arc<Dashboard>, extra: Router<Arc<Dashboard>>) -> Router {
    let header =
        |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    let service = Router::new()
        .route("/hook", hook::route(Arc::clone(&dashboard.engine)))
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready))
        .route("/metrics", get(health::metrics))
        .with_state(Arc::clone(&dashboard.engine));
    pages::routes()
        .merge(assets::routes())
        .merge(sign_in::routes())
        .merge(tokens::routes())
        .merge(extra)
        .method_not_allowed_fallback(async |visit: Visit| {
            visit.refuse(Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "This address does not take that method.",
            ))
        })
        .with_state(dashboard)
        .merge(service)
        .layer(header(header::CONTENT_SECURITY_POLICY, CONTENT_POLICY))
        .layer(header(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        // Addresses name private repositories, and answers depend on who asks.
        .layer(header(header::REFERRER_POLICY, "same-origin"))
        .layer(header(header::CACHE_CONTROL, "no-store"))
        .layer(TimeoutLayer::with_status_code(StatusCode::REQUEST_TIMEOUT, REQUEST_TIMEOUT))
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
