//! Drives the real binary over HTTP against the simulator, and prints what it measures.

mod bench;
mod latency;
mod scale;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/service/support/mod.rs"]
mod support;
mod throughput;
mod tree;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use crate::tree::Tree;

#[derive(Parser)]
#[command(name = "perf", bin_name = "cargo bench --bench perf --")]
struct Options {
    /// [default: all]
    parts: Vec<Part>,

    /// A JSON object from path to text, with a repository's OWNERS files [default: 502 generated ones]
    #[arg(long, value_name = "FILE")]
    owners: Option<PathBuf>,

    /// A database in which the benchmark may create schemas, for the replicas
    #[arg(long, value_name = "URL")]
    postgres_url: Option<String>,

    /// Given by `cargo bench`, but not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Start,
    Latency,
    Storm,
    Webhooks,
    Commands,
    Decision,
    Comments,
    Repositories,
    Backlog,
    Replicas,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let options = Options::parse();
    let tree = match &options.owners {
        Some(file) => Tree::read(file)?,
        None => Tree::generated(502),
    };
    for part in Part::value_variants()
        .iter()
        .filter(|it| options.parts.is_empty() || options.parts.contains(it))
    {
        match (part, &options.postgres_url) {
            (Part::Start, _) => latency::start().await,
            (Part::Latency, _) => latency::commands(&tree).await,
            (Part::Storm, _) => latency::hold_in_a_storm().await,
            (Part::Webhooks, _) => throughput::webhooks().await,
            (Part::Commands, _) => throughput::commands().await,
            (Part::Decision, _) => scale::decision(&tree).await,
            (Part::Comments, _) => scale::comments().await,
            (Part::Repositories, _) => scale::repositories().await,
            (Part::Backlog, _) => scale::backlog().await,
            (Part::Replicas, Some(server)) => throughput::replicas(server).await,
            (Part::Replicas, None) => println!("Replicas were SKIPPED: they need --postgres-url"),
        }
    }
    Ok(())
}
