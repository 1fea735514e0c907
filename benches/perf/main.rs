//! Drives the real binary over HTTP against the simulator, and prints what it measures.

mod bench;
mod latency;
mod pool;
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
    /// [default: all but pool]
    parts: Vec<Part>,

    /// A JSON object from path to text, with a repository's OWNERS files [default: 502 generated ones]
    #[arg(long, value_name = "FILE")]
    owners: Option<PathBuf>,

    /// A database in which the benchmark may create schemas, for the replicas
    #[arg(long, value_name = "URL")]
    postgres_url: Option<String>,

    /// For how many runs of CI pull requests keep arriving in the merge pool
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(20..))]
    rounds: u32,

    /// How often each of the merge pool's loads is played
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,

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
    /// Only if it is named, since it is slow
    Pool,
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
        .filter(|it| options.parts.is_empty() && **it != Part::Pool || options.parts.contains(it))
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
            (Part::Pool, _) => pool::compare(options.rounds, options.seeds).await,
            (Part::Backlog, _) => scale::backlog().await,
            (Part::Replicas, Some(server)) => throughput::replicas(server).await,
            (Part::Replicas, None) => println!("Replicas were SKIPPED: they need --postgres-url"),
        }
    }
    Ok(())
}
