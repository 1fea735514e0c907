//! Signed POSTs to an operator's own services, shaped like GitHub's webhooks.

use std::time::Duration;

use http::Method;
use octocrab::OctoBody;
use url::Url;

use super::transport::Transport;
use super::webhook::Secret;
use super::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Outbound {
    /// Takes the place of every configured address, in replay and the demo.
    sink: Option<String>,
    plain: Transport,
    secure: tokio::sync::OnceCell<Transport>,
}

impl Outbound {
    pub fn new(sink: Option<String>) -> anyhow::Result<Self> {
        Ok(Self { sink, plain: Transport::plain()?, secure: tokio::sync::OnceCell::new() })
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
        let exchange = async {
            let transport = match Url::parse(url)?.scheme() {
                "https" => self.secure.get_or_try_init(|| async { Transport::secure() }).await?,
                _ => &self.plain,
            };
            let is_json = body.trim_ascii_start().starts_with(b"{");
            let post = http::Request::builder()
                .method(Method::POST)
                .uri(url)
                .header(
                    "content-type",
                    if is_json { "application/json" } else { "application/x-www-form-urlencoded" },
                )
                .header("x-github-event", event)
                .header("x-github-delivery", guid)
                .header("x-hub-signature-256", secret.signature(body))
                .header("x-hub-signature", secret.legacy_signature(body))
                .body(OctoBody::from(body.to_vec()))?;
            transport.status_of(post).await
        };
        let status = match tokio::time::timeout(TIMEOUT, exchange).await {
            Ok(answered) => {
                answered.map_err(|error| Error::unclear(&request, error.root_cause()))?
            }
            Err(_) => return Err(Error::unclear(&request, format!("no answer in {TIMEOUT:?}"))),
        };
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
