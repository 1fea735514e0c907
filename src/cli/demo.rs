//! `bowsprit demo`: the real service, on a simulated GitHub and a temporary database.

use std::net::{Ipv4Addr, SocketAddr};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tracing_subscriber::EnvFilter;

use super::files::TemplateFiles;
use super::log::Log;
use super::serve::{DEFAULT_LISTEN, serve, stop_signal};
use crate::demo::Demo;
use crate::terminal;

/// Try it out: the dashboard and the bot, with a simulated GitHub and no credentials
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  bowsprit demo --listen 127.0.0.1:9000")]
pub struct Args {
    /// Where to serve pages
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_LISTEN)]
    listen: SocketAddr,

    #[command(flatten)]
    templates: TemplateFiles,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let listener = TcpListener::bind(args.listen).await.with_context(|| {
        format!("cannot listen on {}; choose another with --listen", args.listen)
    })?;
    let mut address = listener.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let url = format!("http://{address}/");
    let templates = Arc::new(args.templates.load(Some(url.clone()))?);
    let _log = Log::start(EnvFilter::new("warn"));

    let bar = terminal::progress("Playing", 0);
    let show_progress = move |done: usize, all: usize| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    };

    // Taken first, so that an early Ctrl-C removes the database too.
    let mut signal = Box::pin(stop_signal()?);
    terminal::remark!("Playing eight weeks of pull requests through the bot...");
    let demo = tokio::select! {
        demo = Demo::start(templates, None, show_progress) => demo?,
        () = &mut signal => return Ok(ExitCode::SUCCESS),
    };
    let router = demo.router(url.parse()?)?;
    terminal::print(&format!(
        "The demo is at {url}\nIt contacts nothing else. Ctrl-C stops it.\n"
    ))?;
    tokio::select! {
        served = serve(demo.engine(), listener, router, signal) => served,
        never = demo.keep_going() => match never {},
    }
}
