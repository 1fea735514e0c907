//! Kills real processes under load, then counts what GitHub lost or got twice.

mod chaos;
mod fleet;
mod pool;
mod run;
mod script;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/service/support/mod.rs"]
mod support;
mod tally;

use std::process::ExitCode;

use clap::{Parser, ValueEnum, value_parser};

use crate::support::database::Database;

#[derive(Clone, Debug, Parser)]
#[command(name = "soak", bin_name = "cargo bench --bench soak --")]
struct Options {
    /// Things that people and CI do, openings included
    #[arg(long, default_value_t = 10_000)]
    events: u32,

    #[arg(long, default_value_t = 500, value_parser = value_parser!(u32).range(1..))]
    pulls: u32,

    /// SIGKILLs, spread over the events
    #[arg(long, default_value_t = 50)]
    kills: u32,

    /// At most this many events a second
    #[arg(long, default_value_t = 50, value_parser = value_parser!(u32).range(1..))]
    rate: u32,

    /// The service's lease, in seconds
    #[arg(long, default_value_t = 4)]
    lease: u64,

    /// The service's sweep interval, in seconds
    #[arg(long, default_value_t = 10)]
    sweep_interval: u64,

    /// Chooses the events; timing still varies from run to run
    #[arg(long, default_value_t = 1)]
    seed: u64,

    /// A database in which the soak may create a schema, for three replicas
    #[arg(long, value_name = "URL", requires = "restart_command")]
    postgres_url: Option<String>,

    /// A shell command that restarts that server, and returns once it is up
    #[arg(long, value_name = "COMMAND", requires = "postgres_url")]
    restart_command: Option<String>,

    /// Run on one of the databases
    #[arg(long, requires_if("postgres", "postgres_url"))]
    only: Option<Only>,

    /// Given by `cargo bench`, but not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Only {
    Sqlite,
    Postgres,
}

#[tokio::main]
async fn main() -> ExitCode {
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let options = Options::parse();
    let mut sound = true;
    if options.only != Some(Only::Postgres) {
        sound &= run::soak(&options, Database::sqlite()).await;
    }
    match &options.postgres_url {
        _ if options.only == Some(Only::Sqlite) => {}
        Some(server) => sound &= run::soak(&options, Database::postgres(server).await).await,
        None => println!("PostgreSQL was SKIPPED: it needs --postgres-url and --restart-command"),
    }
    if sound { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
