//! Signed POSTs to an operator's own services, shaped like GitHub's webhooks.

use std::time::Duration;

use anyhow::anyhow;
use moka::sync::Cache;
use url::{Origin, Url};

use super::route::Route;
use super::transport::USER_AGENT;
use super::webhook::Secret;
use super::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(10);
const ROUTES_KEPT: u64 = 100;

pub struct Outbound {
    /// Takes the place of every configured address, in replay and the demo.
    sink: Option<String>,
    routes: Cache<Origin, Route>,
}

impl Outbound {
    pub fn new(sink: Option<String>) -> Self {
        Self { sink, routes: Cache::new(ROUTES_KEPT) }
    }

    fn route(&self, url: &str) -> anyhow::Result<Route> {
        let route = self.routes.try_get_with(Url::parse(url)?.origin(), || Route::to(url));
        route.map_err(|error| anyhow!("{error:#}"))
    }

    /// `name` stands for the address in errors, as that may hold a token.
    pub async fn post(
        &self,
        (name, url): (&str, &str),
        (event, guid): (&str, &str),
        body: &[u8],
        secret: &Secret,
    ) -> Result<()> {
        let request = format!("POST to {name}");
        let url = self.sink.as_deref().unwrap_or(url);
        let route = self.route(url).map_err(|error| Error::unclear(&request, error))?;
        let is_json = body.trim_ascii_start().starts_with(b"{");
        let kind = if is_json { "application/json" } else { "application/x-www-form-urlencoded" };
        let post = route
            .client
            .post(url)
            .header("content-type", kind)
            .header("user-agent", USER_AGENT)
            .header("x-github-event", event)
            .header("x-github-delivery", guid)
            .header("x-hub-signature-256", secret.signature(body))
            .header("x-hub-signature", secret.legacy_signature(body))
            .body(body.to_vec());
        let answered = match tokio::time::timeout(TIMEOUT, post.send()).await {
            Ok(answered) => answered.map_err(|error| error.without_url().into()),
            Err(_) => Err(anyhow!("no answer in {TIMEOUT:?}")),
        };
        let status =
            answered.map_err(|error| Error::unclear(&request, route.explain(&error)))?.status();
        match status.as_u16() {
            200..300 => Ok(()),
            408 | 429 | 500.. => Err(Error::unclear(&request, format!("it answered {status}"))),
            code => Err(Error::Refused {
                request,
                status: code,
                message: format!("{name} answered {status}"),
            }),
        }
    }
}
