//! A service on its own database, and ways to load it and to wait for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use axum::body::Body;
use bowsprit::internal::{RepoName, Webhook};
use hyper_util::client::legacy::{Client, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use serde_json::{Value, json};

use crate::support::database::Database;
use crate::support::github::GitHub;
use crate::support::http;
use crate::support::process::Service;

const CONNECTIONS: usize = 48;
const PATIENCE: Duration = Duration::from_mins(10);

/// The services come first, so that they are gone before their database is.
pub struct Bench {
    pub services: Vec<Service>,
    pub github: GitHub,
    client: Client<HttpConnector, Body>,
    _database: Database,
}

pub async fn github() -> GitHub {
    let github = GitHub::start().await;
    github.sim.stop_recording();
    github.sim.set_primary_limit(None);
    github
}

impl Bench {
    pub async fn new() -> Self {
        Self::on(github().await, Database::sqlite(), 1).await
    }

    pub async fn on(github: GitHub, database: Database, replicas: usize) -> Self {
        let flags =
            github.flags(&database).with("comments-per-hour", 0).with("sweep-interval", "24h");
        let mut services = Vec::new();
        for _ in 0..replicas {
            services.push(Service::start(flags.serve()).await);
        }
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let bench = Self {
            services,
            github,
            client: Client::builder(TokioExecutor::new()).build(connector),
            _database: database,
        };
        // The first sweep is not counted as pending work.
        while bench.metric("bowsprit_jobs_total{outcome=\"done\"}").await < 2.0 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        bench.settle().await;
        bench
    }

    pub async fn add_repo(&self, spec: Value) -> RepoName {
        let name = RepoName::new(spec["name"].as_str().unwrap());
        self.github.sim.create_repo(&serde_json::from_value(spec).unwrap()).unwrap();
        self.github.sim.install(&name).unwrap();
        self.settle().await;
        name
    }

    pub fn say(&self, repo: &RepoName, number: u64, user: &str, body: &str) {
        self.github.perform(repo, number, json!({"comment": {"user": user, "body": body}}));
    }

    /// In the default repository, and known to the service.
    pub async fn open_pulls(&self, count: u64) {
        for number in 1..=count {
            self.github.open(&self.github.repo, "A change");
            if number % 500 == 0 {
                self.deliver().await;
            }
        }
        self.settle().await;
    }

    /// Summed over the replicas.
    pub async fn metric(&self, series: &str) -> f64 {
        let mut sum = 0.0;
        for service in &self.services {
            let page = http::get(service.address, "/metrics").await.body;
            sum += page
                .lines()
                .find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
                .unwrap_or(0.0);
        }
        sum
    }

    /// Over kept-alive connections, each with one request at a time. Gives the time that each took.
    pub async fn post(&self, hooks: Vec<Webhook>) -> Vec<Duration> {
        let (hooks, next) = (Arc::new(hooks), Arc::new(AtomicUsize::new(0)));
        let sender = |index: usize| {
            let url = format!("http://{}/hook", self.services[index % self.services.len()].address);
            let (hooks, next, client) =
                (Arc::clone(&hooks), Arc::clone(&next), self.client.clone());
            tokio::spawn(async move {
                let mut times = Vec::new();
                while let Some(hook) = hooks.get(next.fetch_add(1, Relaxed)) {
                    let request = ::http::Request::post(&url)
                        .header("x-github-delivery", &hook.guid)
                        .header("x-github-event", &hook.event)
                        .header("x-hub-signature-256", &hook.signature);
                    let started = Instant::now();
                    let response = client
                        .request(request.body(Body::from(hook.body.clone())).unwrap())
                        .await
                        .unwrap();
                    assert_eq!(response.status(), 202);
                    http_body_util::BodyExt::collect(response.into_body()).await.unwrap();
                    times.push(started.elapsed());
                }
                times
            })
        };
        let senders = (0..CONNECTIONS.min(hooks.len())).map(sender);
        futures_util::future::try_join_all(senders).await.unwrap().concat()
    }

    /// Whether there were any.
    pub async fn deliver(&self) -> bool {
        !self.post(self.github.sim.take_webhooks()).await.is_empty()
    }

    /// Until every webhook, echoes included, has been delivered and no work is left.
    pub async fn settle(&self) {
        let deadline = Instant::now() + PATIENCE;
        while self.deliver().await
            || self.metric("bowsprit_pending_work").await > 0.0
            || self.deliver().await
        {
            assert!(Instant::now() < deadline, "the service is still busy");
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }

    pub fn memory(&self) -> String {
        match self.services[0].memory() {
            Some((now, peak)) => format!("{now:.0} MB resident, {peak:.0} MB at the peak"),
            None => "memory unknown".to_owned(),
        }
    }
}

pub fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times[(times.len() - 1) * percent / 100].as_secs_f64() * 1000.0
}
