//! The two pages of the manifest flow: one sends the browser to GitHub, and one takes it back.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use axum::Router;
use axum::extract::{Query, State};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use http::{StatusCode, header};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::manifest::{Manifest, below};

/// For the last page to reach the browser.
const LINGER: Duration = Duration::from_secs(2);
const CONTENT_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";

pub struct Flow {
    /// For the person to open. It holds the state, so nobody else can finish the flow.
    pub url: String,
    returns: mpsc::Receiver<Return>,
    server: JoinHandle<std::io::Result<()>>,
    stop: CancellationToken,
}

/// The browser is back from GitHub, and waits for a page.
pub struct Return {
    pub code: String,
    reply: oneshot::Sender<Response>,
}

struct Shared {
    state: String,
    form: Value,
    returns: mpsc::Sender<Return>,
}

type Parameters = Query<HashMap<String, String>>;

impl Flow {
    /// It listens on loopback only.
    pub async fn start(manifest: &Manifest, port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener
            .with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
        let root = format!("http://{}", listener.local_addr()?);
        let mut random = [0; 16];
        aws_lc_rs::rand::fill(&mut random)
            .map_err(|_| anyhow!("the system gives no random numbers"))?;
        let state = hex::encode(random);

        let (url, form) = (format!("{root}/?state={state}"), form(manifest, &root, &state));
        let (sender, returns) = mpsc::channel(1);
        let router = Router::new()
            .route("/", get(propose))
            .route("/created", get(take_back))
            .with_state(Arc::new(Shared { state, form, returns: sender }));
        let stop = CancellationToken::new();
        let server =
            axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned());
        Ok(Self { url, returns, server: tokio::spawn(server.into_future()), stop })
    }

    pub async fn next_return(&mut self) -> Result<Return> {
        self.returns.recv().await.context("the setup page stopped unexpectedly")
    }

    pub async fn finish(self) {
        self.stop.cancel();
        drop(self.returns);
        let _ = tokio::time::timeout(LINGER, self.server).await;
    }
}

impl Return {
    pub fn answer(self, status: StatusCode, title: &str, text: &str) {
        // A closed tab changes nothing: the terminal says the same.
        let _ = self.reply.send(page(status, title, text, &Value::Null));
    }
}

fn form(manifest: &Manifest, root: &str, state: &str) -> Value {
    let permissions = manifest.access.permissions.iter().map(|(name, it)| {
        let reasons = Vec::from_iter(it.reasons.iter().copied()).join("; ");
        json!({"name": name, "level": it.level, "reasons": reasons})
    });
    json!({
        "action": manifest.form_url(state),
        "manifest": manifest.to_json(&format!("{root}/created")).to_string(),
        "permissions": Vec::from_iter(permissions),
        "events": Vec::from_iter(manifest.access.events.iter().copied()).join(", "),
        "hook": below(&manifest.public_url, "/hook"),
    })
}

impl Shared {
    fn started(&self, query: &Parameters) -> bool {
        query.get("state").is_some_and(|state| {
            let (given, own) = (state.as_bytes(), self.state.as_bytes());
            aws_lc_rs::constant_time::verify_slices_are_equal(given, own).is_ok()
        })
    }
}

async fn propose(State(shared): State<Arc<Shared>>, query: Parameters) -> Response {
    if !shared.started(&query) {
        return stranger();
    }
    let text = "It asks for what your config needs. GitHub lets you name it before it is created.";
    page(StatusCode::OK, "Create your GitHub App", text, &shared.form)
}

async fn take_back(State(shared): State<Arc<Shared>>, query: Parameters) -> Response {
    let Some(code) = query.get("code").filter(|_| shared.started(&query)) else {
        return stranger();
    };
    let (reply, answer) = oneshot::channel();
    let _ = shared.returns.send(Return { code: code.clone(), reply }).await;
    answer.await.unwrap_or_else(|_| {
        page(StatusCode::GONE, "Setup has ended", "The terminal says how.", &Value::Null)
    })
}

fn stranger() -> Response {
    let text = "Open the whole address that bowsprit setup printed last.";
    page(StatusCode::FORBIDDEN, "This link is not from this setup", text, &Value::Null)
}

fn page(status: StatusCode, title: &str, text: &str, form: &Value) -> Response {
    let variables = json!({"title": title, "text": text, "form": form});
    let html = tera::Context::from_serialize(&variables)
        .and_then(|context| tera::Tera::one_off(include_str!("page.html"), &context, true));
    let headers =
        [(header::CONTENT_SECURITY_POLICY, CONTENT_POLICY), (header::CACHE_CONTROL, "no-store")];
    match html {
        Ok(html) => (status, headers, Html(html)).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
