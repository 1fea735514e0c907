//! A client for the service's port.

use std::net::SocketAddr;

use axum::body::Body;
use bowsprit::internal::Webhook;
use http::{HeaderMap, Request};
use http_body_util::BodyExt;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;

#[derive(Debug, Default)]
pub struct Answer {
    /// 0 when there was no answer, as in GitHub's log of deliveries.
    pub status: u16,
    pub body: String,
    pub headers: HeaderMap,
}

pub async fn send(request: Request<Body>) -> Answer {
    let exchange = async {
        let client = Client::builder(TokioExecutor::new()).build_http();
        let (head, body) = client.request(request).await.ok()?.into_parts();
        let body = String::from_utf8_lossy(&body.collect().await.ok()?.to_bytes()).into_owned();
        Some(Answer { status: head.status.as_u16(), body, headers: head.headers })
    };
    tokio::time::timeout(super::PATIENCE, exchange).await.ok().flatten().unwrap_or_default()
}

pub async fn get(address: SocketAddr, path: &str) -> Answer {
    send(Request::get(format!("http://{address}{path}")).body(Body::empty()).unwrap()).await
}

/// A header whose value is empty is left out.
pub async fn post_hook(address: SocketAddr, hook: &Webhook) -> Answer {
    let is_form = hook.body.starts_with(b"payload=");
    let kind = if is_form { "application/x-www-form-urlencoded" } else { "application/json" };
    let headers = [
        ("content-type", kind),
        ("x-github-delivery", &hook.guid),
        ("x-github-event", &hook.event),
        ("x-hub-signature-256", &hook.signature),
    ];
    let mut request = Request::post(format!("http://{address}/hook"));
    for (name, value) in headers.into_iter().filter(|(_, value)| !value.is_empty()) {
        request = request.header(name, value);
    }
    send(request.body(Body::from(hook.body.clone())).unwrap()).await
}

/// `series` includes its labels, if it has any.
pub async fn metric(address: SocketAddr, series: &str) -> Option<u64> {
    let page = get(address, "/metrics").await.body;
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}
