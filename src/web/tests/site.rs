//! A dashboard on loopback, and a visitor to it.

use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use http::{HeaderMap, Request, header};
use http_body_util::BodyExt;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::clock::Clock;
use crate::config::{Config, PluginsFile, ProwFile};
use crate::demo::Rig;
use crate::domain::{Login, RepoName};
use crate::render::Templates;
use crate::sim::Sim;
use crate::web::{Dashboard, Options, router};

pub const WIDGETS: &str = "acme/widgets";
/// Never contacted: redirects to it are sent to the test's own server.
pub const PUBLIC_URL: &str = "https://bowsprit.example";
/// An admin of the dashboard, with access to no repository.
pub const ADMIN: &str = "olga";

const PLUGINS: &str = "plugins: {acme: [approve, assign, hold, label, lgtm, trigger, wip]}";
const TIDE: &str = "tide: {queries: [{orgs: [acme], labels: [lgtm, approved], missingLabels: [do-not-merge/hold]}]}";

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The whole line that sets the cookie whose name ends so.
    pub fn cookie(&self, name: &str) -> Option<&str> {
        let mut lines =
            self.headers.get_all(header::SET_COOKIE).iter().map(|line| line.to_str().unwrap());
        lines.find(|line| line.contains(&format!("{name}=")))
    }
}

#[derive(Clone)]
pub struct Visitor {
    pub origin: String,
    cookie: String,
    authorization: Option<String>,
    client: Client<HttpConnector, Body>,
}

impl Visitor {
    /// Serves until the test's runtime ends.
    pub async fn of(router: Router) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self {
            origin,
            cookie: String::new(),
            authorization: None,
            client: Client::builder(TokioExecutor::new()).build_http(),
        }
    }

    pub fn with_cookie(&self, line: &str) -> Self {
        self.with_cookies(&[line])
    }

    pub fn with_cookies(&self, lines: &[&str]) -> Self {
        let pairs = Vec::from_iter(lines.iter().map(|line| line.split(';').next().unwrap()));
        Self { cookie: pairs.join("; "), ..self.clone() }
    }

    /// A script: it has the token, and no cookie.
    pub fn with_token(&self, token: &str) -> Self {
        Self {
            cookie: String::new(),
            authorization: Some(format!("Bearer {token}")),
            ..self.clone()
        }
    }

    /// Sends a form as the dashboard's own page would.
    pub async fn submit(&self, path: &str, form: &str) -> Answer {
        self.post(path, ("sec-fetch-site", "same-origin"), form).await
    }

    /// Of somebody who has signed in. It lasts 30 days.
    pub async fn make_token(&self, name: &str) -> String {
        let page = self.submit("/tokens", &format!("name={name}&days=30")).await.body;
        let token =
            page.split("data-copy=\"").nth(1).unwrap_or_else(|| panic!("no token in {page}"));
        token.split('"').next().unwrap().to_owned()
    }

    async fn send(&self, mut request: http::request::Builder, body: &str) -> Answer {
        if let Some(authorization) = &self.authorization {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        let request =
            request.header(header::COOKIE, &self.cookie).body(Body::from(body.to_owned()));
        let (mut head, body) = self.client.request(request.unwrap()).await.unwrap().into_parts();
        let body = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
        head.headers.remove(header::DATE);
        Answer { status: head.status.as_u16(), headers: head.headers, body }
    }

    pub async fn get(&self, path: &str) -> Answer {
        self.send(Request::get(format!("{}{path}", self.origin)), "").await
    }

    pub async fn post(&self, path: &str, (name, value): (&str, &str), form: &str) -> Answer {
        let request = Request::post(format!("{}{path}", self.origin)).header(name, value);
        self.send(request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded"), form)
            .await
    }

    /// `path` is below `/api/v1`.
    pub async fn json(&self, path: &str) -> Value {
        let answer = self.get(&format!("/api/v1{path}")).await;
        assert_eq!(answer.status, 200, "{path}: {}", answer.body);
        serde_json::from_str(&answer.body).unwrap()
    }

    pub async fn titles(&self, query: &str) -> Vec<String> {
        titles(&self.json(&format!("/pulls?{query}")).await)
    }
}

pub fn titles(list: &Value) -> Vec<String> {
    let pulls = list["pulls"].as_array().unwrap().iter();
    pulls.map(|pull| pull["title"].as_str().unwrap().to_owned()).collect()
}

pub fn column(list: &Value, name: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}

pub fn templates() -> Arc<Templates> {
    Arc::new(Templates::new(Vec::new(), None).unwrap())
}

pub struct Site {
    pub rig: Rig,
    pub anonymous: Visitor,
}

impl Site {
    /// With [`WIDGETS`] installed.
    pub async fn start(database_url: Option<&str>) -> Self {
        Self::start_with(database_url, TIDE).await
    }

    pub async fn start_with(database_url: Option<&str>, tide: &str) -> Self {
        let clock = Clock::manual(Timestamp::constant(1_780_000_000, 0));
        let site =
            Self::on(Sim::start(clock.clone()).await.unwrap(), clock, database_url, tide).await;
        site.add_repo(WIDGETS, false).await;
        site
    }

    pub async fn replica(&self, database_url: &str) -> Self {
        Self::on(self.rig.sim.clone(), self.rig.clock.clone(), Some(database_url), TIDE).await
    }

    async fn on(sim: Sim, clock: Clock, database_url: Option<&str>, tide: &str) -> Self {
        let config = Config {
            plugins: PluginsFile::parse("plugins", PLUGINS).unwrap(),
            prow: ProwFile::parse("config", tide).unwrap(),
        };
        let rig = Rig::start(sim, clock, database_url, config, templates()).await.unwrap();
        let anonymous = Self::serve(&rig, PUBLIC_URL).await;
        Self { rig, anonymous }
    }

    pub async fn serve(rig: &Rig, public_url: &str) -> Visitor {
        let options = Options {
            public_url: Some(public_url.parse().unwrap()),
            oauth: Some(rig.oauth().unwrap()),
            admins: vec![Login::new(ADMIN)],
            playground: None,
        };
        let dashboard = Dashboard::new(Arc::clone(&rig.engine), options).unwrap();
        Visitor::of(router(dashboard, Router::new())).await
    }

    /// `plugins` follows the usual ones.
    pub fn configure(&self, plugins: &str) {
        self.configure_with("", plugins);
    }

    /// `enabled` are further plugins, each with a comma before it.
    pub fn configure_with(&self, enabled: &str, options: &str) {
        let plugins = PLUGINS.replace("]}", &format!("{enabled}]}}"));
        self.replace_plugins(&format!("{plugins}\n{options}"));
    }

    pub fn replace_plugins(&self, text: &str) {
        self.rig.engine.replace_config(Config {
            plugins: PluginsFile::parse("plugins", text).unwrap(),
            prow: ProwFile::parse("config", TIDE).unwrap(),
        });
    }

    pub async fn add_repo(&self, name: &str, private: bool) {
        let spec = json!({
            "name": name, "private": private, "members": ["ada", "ben", "cyd", "dov"],
            "admins": ["ada"], "teams": {"release": ["ada"]}, "milestones": ["v3.1"],
            "labels": ["kind/bug", "kind/chore", "needs-triage"],
            "files": {"OWNERS": "approvers: [ada]", "docs/OWNERS": "approvers: [cyd]"},
        });
        self.rig.sim.create_repo(&serde_json::from_value(spec).unwrap()).unwrap();
        self.rig.sim.install(&RepoName::new(name)).unwrap();
        self.rig.settle().await.unwrap();
    }

    /// Takes a step of the fixture format, at this very moment, and lets the bot finish.
    pub async fn act_now(&self, repo: &str, number: u64, action: Value) -> u64 {
        let action = serde_json::from_value(action).unwrap();
        let number = self.rig.sim.perform(&RepoName::new(repo), number, &action).unwrap();
        self.rig.settle().await.unwrap();
        number
    }

    /// In [`WIDGETS`], a minute later.
    pub async fn act(&self, number: u64, action: Value) -> u64 {
        self.pass(60);
        self.act_now(WIDGETS, number, action).await
    }

    pub async fn open(&self, author: &str, title: &str, files: &[&str]) -> u64 {
        self.act(0, json!({"open": {"author": author, "title": title, "files": files}})).await
    }

    pub async fn say(&self, number: u64, user: &str, body: &str) {
        self.act(number, json!({"comment": {"user": user, "body": body}})).await;
    }

    pub async fn job(&self, number: u64, state: &str) {
        self.act(number, json!({"workflow": {"name": "build", "state": state}})).await;
    }

    /// The JSON of the first pull request in [`WIDGETS`].
    pub async fn detail(&self) -> Value {
        self.anonymous.json("/pulls/acme/widgets/1").await
    }

    pub async fn sweep(&self) {
        self.rig.engine.request_sweep().await.unwrap();
        self.rig.settle().await.unwrap();
    }

    pub fn pass(&self, seconds: i64) {
        self.rig.clock.advance(SignedDuration::from_secs(seconds));
    }

    /// Goes to GitHub as `start` directs, and returns the path and query of the way back.
    pub async fn authorize(&self, start: &Answer) -> String {
        let github = Visitor { origin: self.rig.sim.web_url(), ..self.anonymous.clone() };
        let back = github.get(start.header("location").strip_prefix(&github.origin).unwrap()).await;
        back.header("location").strip_prefix(PUBLIC_URL).unwrap().to_owned()
    }

    /// The answer that ends the flow.
    pub async fn sign_in_at(&self, login: &str, path: &str) -> Answer {
        self.rig.sim.sign_in(&Login::new(login));
        let start = self.anonymous.get(path).await;
        let back = self.authorize(&start).await;
        self.anonymous.with_cookie(start.cookie("sign-in").unwrap()).get(&back).await
    }

    pub async fn sign_in(&self, login: &str) -> Visitor {
        self.anonymous
            .with_cookie(self.sign_in_at(login, "/auth/sign-in").await.cookie("session").unwrap())
    }
}
