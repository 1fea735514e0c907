//! `POST /hook`.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::routing::{MethodRouter, post};
use futures_util::TryStreamExt;
use http::{HeaderMap, StatusCode};

use super::unverified::{CrowdedOut, Unverified};
use crate::engine::{Delivery, Engine, Rejection};
use crate::github::webhook::{MAX_BODY_BYTES, Secret};

/// Two of the largest bodies, with room to spare for the usual ones of a few kilobytes.
const MAX_UNVERIFIED_BYTES: usize = 64 << 20;

/// Why a body never reaches the engine.
#[derive(Debug, thiserror::Error)]
enum Stopped {
    #[error("{}", Rejection::Unsigned)]
    Unsigned,
    #[error("the body is larger than {} MiB", MAX_BODY_BYTES >> 20)]
    TooLarge,
    #[error("too many large requests are arriving at once")]
    CrowdedOut,
    #[error("cannot read the body: {0}")]
    Broken(#[from] axum::Error),
}

impl From<CrowdedOut> for Stopped {
    fn from(_: CrowdedOut) -> Self {
        Self::CrowdedOut
    }
}

pub fn route<S: Clone + Send + Sync + 'static>(engine: Arc<Engine>) -> MethodRouter<S> {
    let unverified = Arc::new(Unverified::new(MAX_UNVERIFIED_BYTES));
    post(async move |headers: HeaderMap, body: Body| {
        receive(&engine, &unverified, &headers, body).await
    })
}

async fn receive(
    engine: &Engine,
    unverified: &Unverified,
    headers: &HeaderMap,
    body: Body,
) -> (StatusCode, String) {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let signature = header("x-hub-signature-256");
    let body = match read_signed(body, signature, engine.webhook_secret(), unverified).await {
        Ok(body) => body,
        Err(stopped) => {
            let (status, outcome) = match stopped {
                Stopped::Unsigned => (StatusCode::UNAUTHORIZED, "unsigned"),
                Stopped::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "malformed"),
                Stopped::CrowdedOut => (StatusCode::SERVICE_UNAVAILABLE, "crowded_out"),
                Stopped::Broken(_) => (StatusCode::BAD_REQUEST, "malformed"),
            };
            engine.metrics.webhooks.count(outcome);
            return (status, format!("{stopped}\n"));
        }
    };
    let (guid, event) = (header("x-github-delivery"), header("x-github-event"));
    let Err(rejection) = engine.receive(&Delivery { guid, event, signature, body: &body }).await
    else {
        return (StatusCode::ACCEPTED, "accepted\n".to_owned());
    };
    let status = match rejection {
        Rejection::Unsigned => StatusCode::UNAUTHORIZED,
        Rejection::Malformed(_) => StatusCode::BAD_REQUEST,
        Rejection::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
    };
    (status, format!("{rejection}\n"))
}

async fn read_signed(
    body: Body,
    signature: Option<&str>,
    secret: &Secret,
    unverified: &Unverified,
) -> Result<Vec<u8>, Stopped> {
    let signature = signature.ok_or(Stopped::Unsigned)?;
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(Stopped::TooLarge);
    }
    let (arriving, mut chunks, mut length) = (unverified.begin(), body.into_data_stream(), 0);
    while let Some(chunk) = chunks.try_next().await? {
        length += chunk.len();
        if length > MAX_BODY_BYTES {
            return Err(Stopped::TooLarge);
        }
        arriving.append(&chunk)?;
    }
    arriving.finish(|blocks| secret.signed_in_parts(blocks, signature))?.ok_or(Stopped::Unsigned)
}
