use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use http::{HeaderMap, StatusCode};

use crate::engine::{Delivery, Engine, Rejection};

pub async fn receive(
    State(engine): State<Arc<Engine>>,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, String) {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let delivery = Delivery {
        guid: header("x-github-delivery"),
        event: header("x-github-event"),
        signature: header("x-hub-signature-256"),
        body: &body,
    };
    let Err(rejection) = engine.receive(&delivery).await else {
        return (StatusCode::ACCEPTED, "accepted\n".to_owned());
    };
    let status = match rejection {
        Rejection::Unsigned => StatusCode::UNAUTHORIZED,
        Rejection::Malformed(_) => StatusCode::BAD_REQUEST,
        Rejection::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
    };
    (status, format!("{rejection}\n"))
}
