//! A simulator with one installed repository, and a bare HTTP client for it.

use std::error::Error;
use std::sync::LazyLock;

use axum::body::Bytes;
use http::HeaderMap;
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};

use crate::clock::Clock;
use crate::domain::RepoName;
use crate::sim::{Action, AppKey, EffectKind, Sim, SimError, ThreadView};

static KEY: LazyLock<AppKey> = LazyLock::new(|| AppKey::generate().unwrap());

const REPO: &str = r#"
name: acme/widgets
members: [author, Reviewer]
collaborators: [outsider]
admins: [boss]
teams: {core: [reviewer, teammate]}
labels: [kind/Bug]
files: {OWNERS: "approvers: [boss]", pkg/a.go: "package a\n", docs/b.md: "text\n"}
symlinks: {docs/OWNERS: ../OWNERS}
"#;

pub struct Hub {
    pub sim: Sim,
    pub clock: Clock,
    pub repo: RepoName,
    pub installation: u64,
    pub token: String,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Hub {
    pub async fn new() -> Self {
        Self::with("").await
    }

    /// `extra` is further lines of the repository's YAML.
    pub async fn with(extra: &str) -> Self {
        let clock = Clock::manual("2030-01-01T00:00:00.250Z".parse().unwrap());
        let sim = Sim::start_with(clock.clone(), KEY.clone()).await.unwrap();
        let repo = RepoName::new("acme/widgets");
        let mut hub = Self { sim, clock, repo, installation: 0, token: String::new() };
        hub.add_repo(&format!("{REPO}{extra}"));
        hub.sign_in().await;
        hub
    }

    /// With pull request 1 opened at 00:01, and no webhooks waiting.
    pub async fn with_pull_request() -> Self {
        let hub = Self::new().await;
        hub.play("open: {author: author, files: [pkg/a.go]}");
        hub.sim.take_webhooks();
        hub
    }

    pub fn add_repo(&self, yaml: &str) -> RepoName {
        let spec = crate::yaml::parse_all(yaml).unwrap().remove(0).0;
        self.sim.create_repo(&spec).unwrap();
        self.sim.install(&spec.name).unwrap();
        spec.name
    }

    /// Gets a token for the newest installation.
    pub async fn sign_in(&mut self) {
        let all = self.as_app("GET /app/installations").await.body;
        self.installation = all.as_array().unwrap().last().unwrap()["id"].as_u64().unwrap();
        let line = format!("POST /app/installations/{}/access_tokens", self.installation);
        self.token = text(&self.as_app(&line).await.body["token"]);
    }

    /// Performs one step a line on thread 1, each a minute after the last.
    pub fn play(&self, steps: &str) {
        for step in steps.lines().map(str::trim).filter(|step| !step.is_empty()) {
            self.clock.advance(SignedDuration::from_mins(1));
            self.step(1, step).unwrap();
        }
    }

    pub fn step(&self, number: u64, yaml: &str) -> Result<u64, SimError> {
        self.sim.perform(&self.repo, number, &action(yaml).unwrap())
    }

    pub fn view(&self) -> ThreadView {
        self.sim.view(&self.repo, 1).unwrap()
    }

    pub fn effects(&self) -> Vec<EffectKind> {
        self.sim.effects().into_iter().map(|effect| effect.kind).collect()
    }

    pub fn head(&self) -> String {
        self.sim.head_sha(&self.repo, 1).unwrap()
    }

    pub fn head_of(&self, number: u64) -> String {
        self.sim.head_sha(&self.repo, number).unwrap()
    }

    pub fn tip(&self, branch: &str) -> String {
        self.sim.branches(&self.repo).unwrap().remove(branch).unwrap()
    }

    pub fn file(&self, revision: &str, path: &str) -> Option<String> {
        self.sim.files(&self.repo, revision).unwrap().remove(path)
    }

    /// Each waiting webhook, as `event.action` and payload.
    pub fn webhooks(&self) -> (Vec<String>, Vec<Value>) {
        let describe = |hook: crate::sim::Webhook| {
            let payload: Value = serde_json::from_slice(&hook.body).unwrap();
            let action = payload["action"].as_str().map(|action| format!(".{action}"));
            (hook.event + &action.unwrap_or_default(), payload)
        };
        self.sim.take_webhooks().into_iter().map(describe).unzip()
    }

    /// `shift` moves the JWT's times, in seconds.
    pub fn jwt(&self, issuer: u64, shift: i64) -> String {
        let now = Timestamp::now().as_second() + shift;
        let key = EncodingKey::from_rsa_pem(self.sim.private_key_pem().as_bytes()).unwrap();
        let claims = json!({"iss": issuer, "iat": now - 60, "exp": now + 590});
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key).unwrap()
    }

    pub async fn as_app(&self, line: &str) -> Response {
        self.as_bearer(&self.jwt(self.sim.app_id(), 0), line, Value::Null).await.unwrap()
    }

    pub async fn call(&self, line: &str) -> Response {
        self.send(line, Value::Null).await
    }

    pub async fn send(&self, line: &str, body: Value) -> Response {
        self.as_bearer(&self.token, line, body).await.unwrap()
    }

    pub async fn comment(&self, body: &str) -> Response {
        self.send("POST ~/issues/1/comments", json!({"body": body})).await
    }

    pub async fn query(&self, query: &str, variables: Value) -> Value {
        let response =
            self.send("POST /graphql", json!({"query": query, "variables": variables})).await;
        assert_eq!(response.status, 200);
        response.body
    }

    pub async fn repository(&self, fields: &str) -> Value {
        let query = format!(r#"{{ repository(owner: "acme", name: "widgets") {{ {fields} }} }}"#);
        let answer = self.query(&query, Value::Null).await;
        assert_eq!(answer["errors"], Value::Null);
        answer["data"]["repository"].clone()
    }

    pub async fn pull(&self, fields: &str) -> Value {
        self.repository(&format!("pullRequest(number: 1) {{ {fields} }}")).await["pullRequest"]
            .take()
    }

    pub async fn as_bearer(
        &self,
        token: &str,
        line: &str,
        body: Value,
    ) -> Result<Response, Box<dyn Error>> {
        let authorization = format!("Bearer {token}");
        self.raw(line, &[("authorization", &authorization), ("user-agent", "tests")], body).await
    }

    /// `line` is a method and a path, in which `~` stands for the repository. A string is sent as it is.
    pub async fn raw(
        &self,
        line: &str,
        headers: &[(&str, &str)],
        body: Value,
    ) -> Result<Response, Box<dyn Error>> {
        let (method, path) = line.split_once(' ').unwrap();
        let url = self.sim.api_url();
        let path = path.trim_start_matches(&url).replace('~', "/repos/acme/widgets");
        let mut request = http::Request::builder().method(method).uri(url + &path);
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let body = match body {
            Value::Null => String::new(),
            Value::String(text) => text,
            json => json.to_string(),
        };
        let client = Client::builder(TokioExecutor::new()).build_http::<Full<Bytes>>();
        let (head, body) = client.request(request.body(body.into())?).await?.into_parts();
        let text = String::from_utf8(body.collect().await?.to_bytes().into())?;
        let unparsed = |_| if text.is_empty() { Value::Null } else { text.as_str().into() };
        let body = serde_json::from_str(&text).unwrap_or_else(unparsed);
        Ok(Response { status: head.status.as_u16(), headers: head.headers, body })
    }
}

impl Response {
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// A parameter of the address that it redirects to.
    pub fn redirected(&self, name: &str) -> Option<String> {
        let url = url::Url::parse(self.header("location")).unwrap();
        url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// The request for the next page.
    pub fn next(&self) -> Option<String> {
        let mut links = self.headers.get("link")?.to_str().ok()?.split(", ");
        let url = links.find_map(|link| link.strip_suffix(">; rel=\"next\""))?;
        Some(url.replace('<', "GET "))
    }
}

pub fn action(yaml: &str) -> Result<Action, serde_json::Error> {
    serde_json::from_value(crate::yaml::parse(yaml).unwrap())
}

pub fn form(fields: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// What a JSON pointer finds in each item of a list.
pub fn each(list: &Value, pointer: &str) -> Value {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}
