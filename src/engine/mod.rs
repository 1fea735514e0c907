//! Joins the store, GitHub and the rules. Webhooks, sweeps, restarts and replays all take this path.

mod ageing;
mod apply;
mod bases;
mod catalog;
mod changes;
mod discovery;
mod facts;
mod forward;
mod ingest;
mod inspect;
mod job_files;
mod lag;
mod parking;
mod policy;
mod pool;
mod postsubmits;
mod reconcile;
mod results;
mod rounds;
mod runners;
mod runs;
mod scheduler;
mod settings;
mod sweep;
mod worker;

use std::sync::{Arc, PoisonError, RwLock};

use moka::sync::Cache;
use tokio::sync::Notify;

pub use ingest::{Delivery, Rejection};
pub use settings::Settings;

use crate::clock::Clock;
use crate::cluster::{self, Access, Cluster};
use crate::config::Config;
use crate::domain::{RepoId, Sha};
use crate::github::webhook::Secret;
use crate::github::{self, ApiUrl, App, AppKey, Outbound};
use crate::metrics::Metrics;
use crate::render::Templates;
use crate::store::{self, Change, Job, Moment, Priority, Store};

const APP_SLUG: &str = "app_slug";
const POLICY: &str = "policy";

pub struct Parts {
    pub store: Store,
    pub api: ApiUrl,
    pub key: AppKey,
    pub webhook_secret: Secret,
    pub config: Config,
    pub templates: Arc<Templates>,
    pub clock: Clock,
    pub settings: Settings,
}

pub struct Engine {
    pub store: Store,
    pub templates: Arc<Templates>,
    pub metrics: Metrics,
    pub clock: Clock,
    app: App,
    webhook_secret: Secret,
    outbound: Outbound,
    cluster: Cluster,
    policy: RwLock<Arc<policy::Policy>>,
    settings: Settings,
    /// Tells the bot's own doings from everybody else's.
    app_slug: RwLock<Option<Arc<str>>>,
    /// How often each moved base has been asked about conflicts.
    conflict_reads: Cache<(RepoId, Sha), usize>,
    changes: changes::ChangeCache,
    facts: facts::FactCache,
    job_files: job_files::JobFileCache,
    /// Only cuts latency: the workers poll as well.
    work_arrived: Notify,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    GitHub(#[from] github::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
    #[error("{0:#}")]
    Internal(#[from] anyhow::Error),
}

type Result<T> = std::result::Result<T, Failure>;

impl Engine {
    /// Needs the database, but not GitHub.
    pub async fn new(parts: Parts) -> anyhow::Result<Arc<Self>> {
        let Parts { store, api, key, webhook_secret, config, templates, clock, settings } = parts;
        let metrics = Metrics::default();
        // The bot answers for everything from its first start, even if GitHub is down just then.
        for moment in [Moment::Discovered, Moment::Redelivered] {
            store.moment(moment, clock.now()).await?;
        }
        let cluster = Cluster::new(match (&settings.sink, &settings.kubeconfig) {
            (Some(sink), _) => Access::Simulated(sink.clone()),
            (None, Some(file)) => Access::Kubeconfig(file.clone()),
            (None, None) => Access::ServiceAccount,
        });
        Ok(Arc::new(Self {
            app: App::new(api, key, clock.clone(), metrics.github_requests.clone())?,
            app_slug: RwLock::new(store.setting(APP_SLUG).await?.map(Arc::from)),
            outbound: Outbound::new(settings.sink.clone()),
            policy: RwLock::new(policy::Policy::new(config)),
            conflict_reads: Cache::new(1000),
            changes: changes::ChangeCache::default(),
            facts: facts::FactCache::default(),
            job_files: job_files::JobFileCache::default(),
            work_arrived: Notify::new(),
            cluster,
            store,
            templates,
            metrics,
            clock,
            webhook_secret,
            settings,
        }))
    }

    /// Whether the credentials for Prow's cluster can be read. It sends nothing.
    pub async fn check_cluster_access(&self) -> anyhow::Result<()> {
        self.cluster.connect().await.map(drop)
    }

    pub async fn request_sweep(&self) -> store::Result<()> {
        self.store.change(&[Change::Wake(Job::Discovery, Priority::Live)], self.clock.now()).await
    }

    fn known_app_slug(&self) -> Option<Arc<str>> {
        self.app_slug.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn learn_app_slug(&self) -> Result<Arc<str>> {
        let slug: Arc<str> = self.app.slug().await?.into();
        self.store.set_setting(APP_SLUG, &slug).await?;
        *self.app_slug.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::clone(&slug));
        Ok(slug)
    }
}
