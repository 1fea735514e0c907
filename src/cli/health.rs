//! `bowsprit health`: a container's health check, so that its image needs no HTTP client.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::body::Body;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;

use super::serve::DEFAULT_LISTEN;
use crate::terminal;

const TIMEOUT: Duration = Duration::from_secs(7);

/// Exit with 0 if the service on this machine is ready for webhooks, and with 1 if not
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  bowsprit health --listen 127.0.0.1:9000")]
pub struct Args {
    /// As given to `bowsprit serve`
    #[arg(long, env = "BOWSPRIT_LISTEN", value_name = "ADDR", default_value = DEFAULT_LISTEN)]
    listen: SocketAddr,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let url = format!("http://{}/readyz", reachable(args.listen));
    let (verdict, code) = match ask(&url).await {
        Ok(()) => ("ready".to_owned(), ExitCode::SUCCESS),
        Err(error) => (format!("not ready: {url}: {}", error.root_cause()), ExitCode::FAILURE),
    };
    terminal::print(&format!("{verdict}\n"))?;
    Ok(code)
}

/// A service that listens on every address is reached on loopback.
fn reachable(mut listen: SocketAddr) -> SocketAddr {
    if listen.ip().is_unspecified() {
        listen.set_ip(match listen {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    listen
}

/// Never through a proxy, since the service is on this machine.
async fn ask(url: &str) -> Result<()> {
    let client = Client::builder(TokioExecutor::new()).build_http::<Body>();
    let answer = tokio::time::timeout(TIMEOUT, client.get(url.parse()?)).await.ok();
    let status = answer.with_context(|| format!("no answer in {TIMEOUT:?}"))??.status();
    ensure!(status.is_success(), "it answered {status}");
    Ok(())
}
