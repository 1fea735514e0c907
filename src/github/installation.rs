//! Calls made as one installation: its token and its rate limits.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http::{Method, StatusCode};
use jiff::{SignedDuration, Timestamp};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::app::Connection;
use super::fence::Fence;
use super::query_time::QueryTime;
use super::transport::{Budget, Request, Response};
use super::wire::RestRepository;
use super::{Error, Result};
use crate::domain::{AppId, InstallationId, Repository};

/// Tokens last an hour. Counting from receipt keeps a skewed clock out of it.
const TOKEN_USE: SignedDuration = SignedDuration::from_mins(55);
const FIRST_WAIT: SignedDuration = SignedDuration::from_secs(60);

/// Stops calls from going out while a rate limit holds.
#[derive(Default)]
pub struct Throttle(Mutex<Limits>);

#[derive(Default)]
struct Limits {
    paused_until: Option<Timestamp>,
    /// Limits in a row that came without a time to wait.
    strikes: u32,
    budget_low_until: Option<Timestamp>,
    budgets: BTreeMap<&'static str, Budget>,
    query_time: QueryTime,
}

impl Throttle {
    fn limits(&self) -> MutexGuard<'_, Limits> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn check(&self, now: Timestamp) -> Result<()> {
        self.limits()
            .paused_until
            .filter(|until| *until > now)
            .map_or(Ok(()), |until| Err(Error::Limited { until }))
    }

    pub fn back_off(&self, response: &Response, now: Timestamp) -> Error {
        let mut limits = self.limits();
        // Calls in flight together meet the same limit, which is one strike.
        match limits.paused_until {
            Some(until) if until + FIRST_WAIT * 5 < now => limits.strikes = 0,
            Some(until) if until <= now => limits.strikes += 1,
            _ => {}
        }
        let wait = response.requested_wait().unwrap_or(FIRST_WAIT * (1 << limits.strikes.min(4)));
        let until = (now + wait).max(limits.paused_until.unwrap_or(now));
        limits.paused_until = Some(until);
        Error::Limited { until }
    }

    /// An Enterprise Server without limits names no budget.
    fn charge(&self, response: &Response, started: Timestamp, now: Timestamp) {
        let Some((api, budget)) = response.budget(now) else { return };
        let mut limits = self.limits();
        limits.budgets.insert(api, budget);
        if api == "graphql" {
            limits.query_time.spend(started, now);
        }
    }

    pub fn observe(&self, response: &Response, now: Timestamp) {
        if let Some(wait) = response.budget_low_for() {
            self.limits().budget_low_until = Some(now + wait);
        }
    }
}

pub struct Installation {
    id: InstallationId,
    pub(super) connection: Arc<Connection>,
    pub(super) throttle: Throttle,
    /// Held across a renewal, so that concurrent calls share it.
    token: tokio::sync::Mutex<Option<(SecretString, Timestamp)>>,
}

impl Installation {
    pub(super) fn new(id: InstallationId, connection: Arc<Connection>) -> Self {
        Self { id, connection, throttle: Throttle::default(), token: tokio::sync::Mutex::default() }
    }

    /// Reads as the person whose token this is.
    pub fn with_token(api: super::ApiUrl, token: SecretString) -> anyhow::Result<Self> {
        let mut client = Self::new(InstallationId(0), Arc::new(Connection::without_app(api)?));
        *client.token.get_mut() = Some((token, Timestamp::MAX));
        Ok(client)
    }

    pub(super) fn app_id(&self) -> AppId {
        AppId(self.connection.app_id().cast_signed())
    }

    /// Until when what is left of the hour's requests should be kept for live commands.
    pub fn take_low_budget(&self) -> Option<Timestamp> {
        self.throttle.limits().budget_low_until.take()
    }

    /// Likewise for the minute's processor time.
    pub fn low_on_time_until(&self) -> Option<Timestamp> {
        self.throttle.limits().query_time.low_until().filter(|it| *it > self.connection.clock.now())
    }

    /// What GitHub's latest answers to this process said, of the hours that are still running.
    pub fn budgets(&self) -> BTreeMap<&'static str, Budget> {
        let (mut budgets, now) =
            (self.throttle.limits().budgets.clone(), self.connection.clock.now());
        budgets.retain(|_, budget| budget.resets_at > now);
        budgets
    }

    async fn token(&self, rejected: Option<&SecretString>) -> Result<SecretString> {
        #[derive(Deserialize)]
        struct Issued {
            token: String,
        }
        let mut cached = self.token.lock().await;
        let now = self.connection.clock.now();
        if let Some((token, renew_at)) = &*cached
            && now < *renew_at
            && rejected.is_none_or(|rejected| rejected.expose_secret() != token.expose_secret())
        {
            return Ok(token.clone());
        }
        let path = format!("/app/installations/{}/access_tokens", self.id);
        let request = Request::rest(&self.connection.api, Method::POST, &path, None);
        let issued: Issued = match self.connection.send_as_app(&request, &self.throttle).await {
            Err(Error::Refused { request, status: 403 | 404, message }) => {
                return Err(Error::Unreachable { request, cause: message });
            }
            // Not a refusal of the call that wanted the token.
            Err(Error::Refused { request, status, message }) => {
                return Err(Error::unclear(
                    &request,
                    format!("GitHub answered {status}: {message}; check the App's id and key"),
                ));
            }
            other => other?.json()?,
        };
        Ok(cached.insert((issued.token.into(), now + TOKEN_USE)).0.clone())
    }

    pub(super) async fn send(&self, request: &Request, fence: Option<&Fence>) -> Result<Response> {
        self.exchange(request, fence).await?.into_success()
    }

    /// A 401 means that nothing happened, so that alone is safe to send again.
    pub(super) async fn exchange(
        &self,
        request: &Request,
        fence: Option<&Fence>,
    ) -> Result<Response> {
        let mut rejected = None;
        loop {
            let token = self.token(rejected.as_ref()).await?;
            fence.map_or(Ok(()), Fence::check)?;
            let started = self.connection.clock.now();
            let response = self.connection.send(request, &token, &self.throttle).await?;
            self.throttle.charge(&response, started, self.connection.clock.now());
            match (response.status, &rejected) {
                (StatusCode::UNAUTHORIZED, None) => rejected = Some(token),
                (StatusCode::UNAUTHORIZED, Some(_)) => {
                    return Err(Error::unclear(&request.name, "GitHub rejected a new token"));
                }
                _ => return Ok(response),
            }
        }
    }

    pub(super) async fn get(&self, path: &str) -> Result<Response> {
        self.send(&Request::rest(&self.connection.api, Method::GET, path, None), None).await
    }

    pub(super) async fn pages<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let (path, mut query) = match path.split_once('?') {
            Some((path, filter)) => (path, format!("{filter}&per_page=100")),
            None => (path, "per_page=100".to_owned()),
        };
        let mut pages = Vec::new();
        loop {
            let response = self.get(&format!("{path}?{query}")).await?;
            pages.push(response.json()?);
            match response.next_page() {
                Some(next) => query = next.to_owned(),
                None => return Ok(pages),
            }
        }
    }

    pub async fn repositories(&self) -> Result<Vec<Repository>> {
        #[derive(Deserialize)]
        struct Page {
            repositories: Vec<RestRepository>,
        }
        let pages = self.pages::<Page>("/installation/repositories").await?;
        Ok(pages
            .into_iter()
            .flat_map(|page| page.repositories)
            .map(|repo| repo.of(self.id))
            .collect())
    }
}
