//! `bowsprit serve`: the GitHub App.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::Router;
use jiff::SignedDuration;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;
use url::Url;

use super::credentials::{AppFlags, Credentials, secret_in, web_url};
use super::files::{self, ConfigFiles, TemplateFiles};
use super::log::Log;
use super::{Database, reload};
use crate::clock::Clock;
use crate::domain::Login;
use crate::engine::{Engine, Parts, Settings};
use crate::github::oauth::OAuth;
use crate::github::webhook::Secret;
use crate::store::{Durability, Store};
use crate::web::{self, Dashboard};

/// Inside the 30 seconds that Kubernetes allows by default. What is cut off is done after a restart.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);

pub(super) const DEFAULT_LISTEN: &str = "127.0.0.1:8888";

const EXAMPLES: &str = "\
Examples:
  bowsprit serve                 # as the App that `bowsprit setup` saved
  bowsprit serve --plugin-config plugins.yaml --config config.yaml
  bowsprit serve --app-id 123456 --private-key-file app.pem --webhook-secret-file secret";

/// Run the GitHub App: webhooks, workers and the dashboard
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where to take webhooks and serve pages
    #[arg(long, env = "BOWSPRIT_LISTEN", value_name = "ADDR", default_value = DEFAULT_LISTEN)]
    listen: SocketAddr,

    #[command(flatten)]
    database: Database,

    #[command(flatten)]
    app: AppFlags,

    /// Holds the App's webhook secret [default: as saved]
    #[arg(long, env = "BOWSPRIT_WEBHOOK_SECRET_FILE", value_name = "FILE")]
    webhook_secret_file: Option<PathBuf>,

    #[command(flatten)]
    config: ConfigFiles,

    /// Prow's job file, or a directory of them
    #[arg(long, env = "BOWSPRIT_JOB_CONFIG", value_name = "PATH")]
    job_config: Option<PathBuf>,

    #[command(flatten)]
    templates: TemplateFiles,

    /// Where people reach the dashboard; the notifier links to it [default: as saved]
    #[arg(long, env = "BOWSPRIT_PUBLIC_URL", value_name = "URL", value_parser = web_url)]
    public_url: Option<Url>,

    #[command(flatten)]
    sign_in: SignIn,

    /// The account of a bot that ran here before, whose `approved` labels are no person's override
    #[arg(long, env = "BOWSPRIT_PREVIOUS_BOT", value_name = "LOGIN", value_delimiter = ',')]
    previous_bot: Vec<Login>,

    /// Decide everything and write nothing; `bowsprit shadow report` shows what would differ
    #[arg(long, env = "BOWSPRIT_SHADOW")]
    shadow: bool,

    /// For the cluster in which `prowjob` runners create ProwJobs [default: the pod's service account]
    #[arg(long, env = "BOWSPRIT_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// How often to look for what webhooks missed
    #[arg(long, env = "BOWSPRIT_SWEEP_INTERVAL", value_name = "TIME", default_value = "5m", value_parser = interval)]
    sweep_interval: SignedDuration,

    /// How long the work of a dead process waits; a write to GitHub gets half as long, up to 15s
    #[arg(long, env = "BOWSPRIT_LEASE", value_name = "TIME", default_value = "30s", value_parser = interval)]
    lease: SignedDuration,

    /// New comments and review requests per installation, after a burst of 60; 0 turns pacing off
    #[arg(long, env = "BOWSPRIT_COMMENTS_PER_HOUR", value_name = "N", default_value_t = Settings::DEFAULT_COMMENTS_PER_HOUR)]
    comments_per_hour: u32,

    /// A level such as `debug`, or a filter such as `info,bowsprit::github=debug`
    #[arg(long, env = "BOWSPRIT_LOG", value_name = "FILTER", default_value = "info")]
    log: String,
}

#[derive(Debug, clap::Args)]
struct SignIn {
    /// The App's client id. With it, people sign in to see the private repositories they can read
    #[arg(long, env = "BOWSPRIT_CLIENT_ID", value_name = "ID", requires = "client_secret_file")]
    client_id: Option<String>,

    /// Holds one of the App's client secrets
    #[arg(long, env = "BOWSPRIT_CLIENT_SECRET_FILE", value_name = "FILE")]
    client_secret_file: Option<PathBuf>,

    /// Who may open the dashboard's operations page
    #[arg(long, env = "BOWSPRIT_ADMIN", value_name = "LOGIN", value_delimiter = ',')]
    admin: Vec<Login>,
}

impl SignIn {
    fn oauth(&self, app: &Credentials, public_url: Option<&Url>) -> Result<Option<OAuth>> {
        let (saved_id, saved_secret) = app.saved.client.clone().unzip();
        let given = self.client_secret_file.as_ref().map(|file| secret_in(file, "client secret"));
        let (id, secret) =
            (self.client_id.clone().or(saved_id), given.transpose()?.or(saved_secret));
        match (id, secret, public_url) {
            (Some(id), Some(secret), Some(_)) => {
                OAuth::new(app.api.clone(), id, secret.into()).map(Some)
            }
            (None, None, _) if self.admin.is_empty() => Ok(None),
            _ => bail!("signing in needs --client-id, --client-secret-file and --public-url"),
        }
    }
}

fn interval(text: &str) -> Result<SignedDuration, String> {
    let allowed = SignedDuration::from_secs(1)..=SignedDuration::from_hours(24);
    let parsed = text.parse().ok().filter(|duration| allowed.contains(duration));
    parsed.ok_or_else(|| "expected a time from 1s to 24h, such as 30s or 5m".to_owned())
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let filter = EnvFilter::try_new(&args.log).context("--log")?;
    let app = args.app.load()?;
    let secret = app.webhook_secret(args.webhook_secret_file.as_deref())?;
    let public_url = args.public_url.or(app.saved.public_url.clone());
    let stamps = args.config.stamps(args.job_config.as_deref());
    let loaded = args.config.load(args.job_config.as_deref())?;
    let templates = Arc::new(args.templates.load(public_url.clone().map(String::from))?);
    let options = web::Options {
        oauth: args.sign_in.oauth(&app, public_url.as_ref())?,
        public_url,
        admins: args.sign_in.admin,
        playground: None,
    };
    let listener = TcpListener::bind(args.listen)
        .await
        .with_context(|| format!("cannot listen on {}", args.listen))?;
    let store = Store::open(&args.database.url()?, Durability::Durable).await?;

    let _log = Log::start(filter);
    for warning in files::unsupported(&loaded.config) {
        tracing::warn!("{warning}");
    }
    let settings = Settings {
        sweep_interval: Some(args.sweep_interval),
        lease: args.lease.unsigned_abs(),
        comments_per_hour: args.comments_per_hour,
        previous_bots: args.previous_bot,
        shadow: args.shadow,
        kubeconfig: args.kubeconfig.clone(),
        sink: None,
    };
    let (api, config, webhook_secret) =
        (app.api, loaded.config, Secret::new(secret.trim().as_bytes()));
    let engine = Engine::new(Parts {
        store,
        api,
        key: app.key,
        webhook_secret,
        config,
        templates,
        clock: Clock::System,
        settings,
    })
    .await?;
    if let Some(file) = &args.kubeconfig {
        let checked = engine.check_cluster_access().await;
        checked.with_context(|| format!("cannot use the kubeconfig {}", file.display()))?;
    }
    engine.adopt_policy(&loaded.fingerprint).await?;
    let watched = reload::Watched { files: args.config, job_config: args.job_config, stamps };
    tokio::spawn(reload::follow(Arc::clone(&engine), watched));
    let router = web::router(Dashboard::new(Arc::clone(&engine), options)?, Router::new());
    serve(engine, listener, router, stop_signal()?).await
}

/// Answers and works until `signal`.
pub(super) async fn serve(
    engine: Arc<Engine>,
    listener: TcpListener,
    router: Router,
    signal: impl Future<Output = ()>,
) -> Result<ExitCode> {
    tracing::info!(address = %listener.local_addr()?, "listening");
    let stop = CancellationToken::new();
    let mut server = tokio::spawn(web::serve(listener, router, stop.clone()));
    let mut workers = tokio::spawn(Arc::clone(&engine).work(stop.clone()));
    tokio::select! {
        () = signal => {}
        _ = &mut server => bail!("the HTTP server stopped unexpectedly"),
        _ = &mut workers => bail!("the workers stopped unexpectedly"),
    }
    tracing::info!("stopping: finishing the requests and jobs in hand");
    stop.cancel();
    let drain = async {
        let _ = tokio::join!(server, workers);
        engine.store.close().await;
    };
    if tokio::time::timeout(DRAIN_TIMEOUT, drain).await.is_err() {
        tracing::warn!("stopped with work in hand; it resumes when its lease ends");
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(unix)]
pub(super) fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub(super) fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
