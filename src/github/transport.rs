//! One HTTP exchange with GitHub, and what its status and headers mean.

use std::str::FromStr;
use std::time::Duration;

use anyhow::bail;
use axum::body::Bytes;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use jiff::{SignedDuration, Timestamp};
use octocrab::Octocrab;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::route::Route;
use super::{Error, Result};

/// GitHub gives up on a request after 10 seconds.
pub const READ_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// How GitHub words a limit on new content when it reports one as bad input.
pub const TOO_QUICKLY: &str = "was submitted too quickly";
const API_VERSION: &str = "2022-11-28";
pub const USER_AGENT: &str = concat!("bowsprit/", env!("CARGO_PKG_VERSION"));

/// The root of the REST API: `https://api.github.com`, or `https://HOST/api/v3`.
#[derive(Clone, Debug)]
pub struct ApiUrl(String);

impl FromStr for ApiUrl {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let url = Url::parse(text).map_err(|error| error.to_string())?;
        let plain = url.query().is_none() && url.fragment().is_none() && url.password().is_none();
        if !["http", "https"].contains(&url.scheme()) || !plain {
            return Err("expected a URL such as https://HOST/api/v3".to_owned());
        }
        Ok(Self(url.as_str().trim_end_matches('/').to_owned()))
    }
}

impl ApiUrl {
    pub fn rest(&self, path: &str) -> String {
        format!("{}{path}", self.0)
    }

    pub fn is_enterprise_server(&self) -> bool {
        self.0.ends_with("/api/v3")
    }

    pub fn graphql(&self) -> String {
        format!("{}/graphql", self.0.strip_suffix("/v3").unwrap_or(&self.0))
    }
}

pub struct Request {
    pub method: Method,
    pub url: String,
    pub body: Option<Value>,
    /// For errors and logs.
    pub name: String,
    pub timeout: Duration,
}

impl Request {
    pub fn rest(api: &ApiUrl, method: Method, path: &str, body: Option<Value>) -> Self {
        Self {
            name: format!("{method} {path}"),
            method,
            url: api.rest(path),
            body,
            timeout: READ_TIMEOUT,
        }
    }
}

pub struct Response {
    pub request: String,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub struct Transport {
    octocrab: Octocrab,
    route: Route,
}

impl Transport {
    pub fn new(api: &ApiUrl) -> anyhow::Result<Self> {
        let route = Route::to(&api.0)?;
        Ok(Self { octocrab: Octocrab::builder().build_with_reqwest(route.client.clone())?, route })
    }

    pub async fn send(&self, request: &Request, bearer: &SecretString) -> Result<Response> {
        self.send_as(request, Some(bearer)).await
    }

    pub async fn send_as(
        &self,
        request: &Request,
        bearer: Option<&SecretString>,
    ) -> Result<Response> {
        let exchange = tokio::time::timeout(request.timeout, self.exchange(request, bearer));
        let answered =
            exchange.await.unwrap_or_else(|_| bail!("no answer in {:?}", request.timeout));
        answered.map_err(|error| Error::unclear(&request.name, self.route.explain(&error)))
    }

    async fn exchange(
        &self,
        request: &Request,
        bearer: Option<&SecretString>,
    ) -> anyhow::Result<Response> {
        let mut builder = http::Request::builder()
            .method(request.method.clone())
            .uri(&request.url)
            .header(header::ACCEPT, "application/vnd.github+json")
            .header(header::USER_AGENT, USER_AGENT)
            .header("x-github-api-version", API_VERSION);
        if let Some(bearer) = bearer {
            let mut value = HeaderValue::try_from(format!("Bearer {}", bearer.expose_secret()))?;
            value.set_sensitive(true);
            builder = builder.header(header::AUTHORIZATION, value);
        }
        let built = self.octocrab.build_request(builder, request.body.as_ref())?;
        let (parts, body) = self.octocrab.send(built).await?.into_parts();
        let body = Limited::new(body, MAX_RESPONSE_BYTES)
            .collect()
            .await
            .map_err(anyhow::Error::from_boxed)?;
        Ok(Response {
            request: request.name.clone(),
            status: parts.status,
            headers: parts.headers,
            body: body.to_bytes(),
        })
    }
}

#[derive(Clone, Copy, serde::Serialize)]
pub struct Budget {
    limit: i64,
    remaining: i64,
    pub resets_at: Timestamp,
}

impl Budget {
    pub fn percent_left(&self) -> i64 {
        self.remaining.saturating_mul(100) / self.limit.max(1)
    }
}

impl Response {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Error::unclear(&self.request, format!("unreadable answer: {error}")))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn number(&self, name: &str) -> Option<i64> {
        self.header(name)?.parse().ok()
    }

    /// GitHub's clock.
    pub fn date(&self) -> Result<Timestamp> {
        let parser = jiff::fmt::rfc2822::DateTimeParser::new();
        let date = self.header("date").and_then(|date| parser.parse_timestamp(date).ok());
        date.ok_or_else(|| Error::unclear(&self.request, "the answer has no Date header"))
    }

    /// The query string of the next page. The host is never taken from an answer.
    pub fn next_page(&self) -> Option<&str> {
        let next = self.header("link")?.split(',').find(|link| link.contains("rel=\"next\""))?;
        Some(next.split_once('?')?.1.split_once('>')?.0)
    }

    fn message(&self) -> String {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let reason = self.status.canonical_reason().unwrap_or_default();
        // "Validation Failed" says nothing without its first detail.
        let detail = body["errors"][0]["message"].as_str().map(|detail| format!(": {detail}"));
        let message =
            body["message"].as_str().unwrap_or(reason).to_owned() + &detail.unwrap_or_default();
        message.chars().take(300).collect()
    }

    pub fn is_rate_limited(&self) -> bool {
        let says_so = || {
            ["rate limit", "abuse", "too quickly"]
                .iter()
                .any(|words| String::from_utf8_lossy(&self.body).contains(words))
        };
        match self.status.as_u16() {
            429 => true,
            422 => self.message().ends_with(TOO_QUICKLY),
            403 => {
                self.header("retry-after").is_some()
                    || self.number("x-ratelimit-remaining") == Some(0)
                    || says_so()
            }
            _ => false,
        }
    }

    /// How long GitHub asks us to wait, if it says.
    pub fn requested_wait(&self) -> Option<SignedDuration> {
        let exhausted = self.number("x-ratelimit-remaining") == Some(0);
        let seconds =
            self.number("retry-after").or_else(|| self.seconds_to_reset().filter(|_| exhausted))?;
        Some(SignedDuration::from_secs(seconds.clamp(1, 7200)))
    }

    /// The time to the next budget, once less than a fifth of this one is left.
    pub fn budget_low_for(&self) -> Option<SignedDuration> {
        let low = self.number("x-ratelimit-remaining")? < self.number("x-ratelimit-limit")? / 5;
        Some(SignedDuration::from_secs(self.seconds_to_reset().filter(|_| low)?.clamp(0, 3600)))
    }

    /// The budget that paid for this answer, by our name for its API.
    pub fn budget(&self, now: Timestamp) -> Option<(&'static str, Budget)> {
        let api = match self.header("x-ratelimit-resource")? {
            "core" => "rest",
            "graphql" => "graphql",
            _ => return None,
        };
        let budget = Budget {
            limit: self.number("x-ratelimit-limit")?,
            remaining: self.number("x-ratelimit-remaining")?,
            resets_at: now + SignedDuration::from_secs(self.seconds_to_reset()?.clamp(0, 3600)),
        };
        Some((api, budget))
    }

    /// Measured on GitHub's clock, which ours may not match.
    fn seconds_to_reset(&self) -> Option<i64> {
        self.number("x-ratelimit-reset")?.checked_sub(self.date().ok()?.as_second() - 1)
    }

    pub fn into_success(self) -> Result<Self> {
        let (request, status) = (self.request.clone(), self.status.as_u16());
        match status {
            200..=299 => Ok(self),
            301 | 307 | 308 => {
                Err(Error::Unreachable { request, cause: "it has moved".to_owned() })
            }
            408 | 500.. => Err(Error::Unclear {
                request,
                cause: format!("GitHub answered {status}: {}", self.message()),
            }),
            _ => {
                let needs = self.header("x-accepted-github-permissions").filter(|_| status == 403);
                let hint =
                    needs.map(|needs| format!(" (this call needs {needs})")).unwrap_or_default();
                Err(Error::Refused { request, status, message: self.message() + &hint })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ApiUrl;

    #[test]
    fn graphql_is_beside_rest_on_enterprise_server() {
        let graphql = |url: &str| url.parse::<ApiUrl>().unwrap().graphql();
        assert_eq!(graphql("https://api.github.com"), "https://api.github.com/graphql");
        assert_eq!(graphql("https://git.example/api/v3/"), "https://git.example/api/graphql");
    }
}
