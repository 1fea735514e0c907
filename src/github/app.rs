//! The GitHub App: its key, and the calls made with its JWT.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Context;
use http::Method;
use jiff::Timestamp;
use jsonwebtoken::EncodingKey;
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::installation::{Installation, Throttle};
use super::transport::{ApiUrl, Request, Response, Transport};
use super::{Error, Result};
use crate::clock::Clock;
use crate::domain::InstallationId;
use crate::metrics::{Metrics, Tally};

pub struct AppKey {
    id: u64,
    key: EncodingKey,
}

impl AppKey {
    pub fn new(id: u64, pem: &[u8]) -> anyhow::Result<Self> {
        const EXPECTED: &str =
            "not an RSA private key in PEM form, as downloaded from the App's settings";
        let key = Self { id, key: EncodingKey::from_rsa_pem(pem).ok().context(EXPECTED)? };
        // A public key parses too, and would fail only at the first request.
        key.jwt().ok().context(EXPECTED)?;
        Ok(key)
    }

    fn jwt(&self) -> Result<SecretString> {
        let jwt = octocrab::auth::create_jwt(self.id.into(), &self.key);
        jwt.map(SecretString::from).map_err(|error| Error::unclear("signing the App's JWT", error))
    }
}

/// What the App and all of its installations share.
pub struct Connection {
    pub api: ApiUrl,
    pub clock: Clock,
    pub requests: Tally,
    /// Absent for a person's token.
    key: Option<AppKey>,
    transport: Transport,
}

impl Connection {
    pub(super) fn without_app(api: ApiUrl) -> anyhow::Result<Self> {
        let transport = Transport::new(&api)?;
        let requests = Metrics::default().github_requests;
        Ok(Self { api, clock: Clock::System, requests, key: None, transport })
    }

    pub fn app_id(&self) -> u64 {
        self.key.as_ref().map_or(0, |key| key.id)
    }

    pub async fn send(
        &self,
        request: &Request,
        bearer: &SecretString,
        throttle: &Throttle,
    ) -> Result<Response> {
        throttle.check(self.clock.now())?;
        let response = self.transport.send(request, bearer).await;
        let response = response.inspect_err(|_| self.requests.count("unanswered"))?;
        tracing::debug!(
            request = request.name,
            status = response.status.as_u16(),
            "GitHub answered"
        );
        if response.is_rate_limited() {
            self.requests.count("limited");
            return Err(throttle.back_off(&response, self.clock.now()));
        }
        self.requests.count(if response.status.is_success() { "ok" } else { "error" });
        throttle.observe(&response, self.clock.now());
        Ok(response)
    }

    pub async fn send_as_app(&self, request: &Request, throttle: &Throttle) -> Result<Response> {
        // Without a key, this is reached only to replace a token that was turned down.
        let rejected = || Error::unclear("signing in", "GitHub rejected the token");
        let key = self.key.as_ref().ok_or_else(rejected)?;
        self.send(request, &key.jwt()?, throttle).await?.into_success()
    }
}

pub struct App {
    connection: Arc<Connection>,
    throttle: Throttle,
    installations: Mutex<HashMap<InstallationId, Arc<Installation>>>,
}

#[derive(Deserialize)]
pub struct InstallationRecord {
    pub id: InstallationId,
    pub created_at: Timestamp,
    pub suspended_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct DeliveryAttempt {
    pub id: i64,
    pub guid: String,
    pub delivered_at: Timestamp,
    pub status_code: u16,
}

impl App {
    pub fn new(api: ApiUrl, key: AppKey, clock: Clock, requests: Tally) -> anyhow::Result<Self> {
        let transport = Transport::new(&api)?;
        let connection = Arc::new(Connection { api, clock, requests, key: Some(key), transport });
        Ok(Self { connection, throttle: Throttle::default(), installations: Mutex::default() })
    }

    /// One client, and so one token, per installation.
    pub fn installation(&self, id: InstallationId) -> Arc<Installation> {
        let mut known = self.installations.lock().unwrap_or_else(PoisonError::into_inner);
        let create = || Arc::new(Installation::new(id, Arc::clone(&self.connection)));
        Arc::clone(known.entry(id).or_insert_with(create))
    }

    pub(super) async fn call(&self, method: Method, path: &str) -> Result<Response> {
        let request = Request::rest(&self.connection.api, method, path, None);
        self.connection.send_as_app(&request, &self.throttle).await
    }

    /// Pages while `wanted` holds for the last item read.
    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        path: &str,
        wanted: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>> {
        let (mut items, mut query) = (Vec::new(), "per_page=100".to_owned());
        loop {
            let response = self.call(Method::GET, &format!("{path}?{query}")).await?;
            items.extend(response.json::<Vec<T>>()?);
            match response.next_page() {
                Some(next) if items.last().is_some_and(&wanted) => query = next.to_owned(),
                _ => return Ok(items),
            }
        }
    }

    pub async fn slug(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Own {
            slug: String,
        }
        Ok(self.call(Method::GET, "/app").await?.json::<Own>()?.slug)
    }

    pub async fn installations(&self) -> Result<Vec<InstallationRecord>> {
        self.list("/app/installations", |_| true).await
    }

    /// Newest first.
    pub async fn deliveries_since(&self, since: Timestamp) -> Result<Vec<DeliveryAttempt>> {
        let is_recent = |attempt: &DeliveryAttempt| attempt.delivered_at >= since;
        let mut attempts = self.list("/app/hook/deliveries", is_recent).await?;
        attempts.retain(is_recent);
        Ok(attempts)
    }

    pub async fn redeliver(&self, attempt: &DeliveryAttempt) -> Result<()> {
        self.call(Method::POST, &format!("/app/hook/deliveries/{}/attempts", attempt.id))
            .await
            .map(drop)
    }
}
