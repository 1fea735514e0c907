//! `bowsprit queue`: unfinished and parked work.

use std::process::ExitCode;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::json;

use super::Database;
use crate::store::{Job, QueuedWork, Store};
use crate::terminal::{self, printable};

/// Show unfinished work, or try parked work again
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  bowsprit queue list\n  bowsprit queue retry acme/widgets#12")]
pub struct Args {
    #[command(flatten)]
    database: Database,

    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// List unfinished work with its last error, parked work first
    #[command(after_help = "Examples:\n  bowsprit queue list\n  bowsprit queue list --json")]
    List {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Make work due now
    #[command(after_help = "Examples:\n  bowsprit queue retry\n  bowsprit queue retry acme/api#12")]
    Retry {
        /// org/repo#N or org/repo [default: all work that has failed]
        #[arg(value_name = "THREAD")]
        threads: Vec<String>,
    },
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let store = args.database.open_existing().await?;
    let queue = store.queue().await?;
    let output = match args.command {
        Command::List { json: true } => {
            format!("{}\n", json!(queue.iter().map(as_json).collect::<Vec<_>>()))
        }
        Command::List { .. } if queue.is_empty() => "No work is waiting.\n".to_owned(),
        Command::List { .. } => queue.iter().map(as_line).collect(),
        Command::Retry { threads } => retry(&store, &queue, &threads).await?,
    };
    terminal::print(&output)?;
    Ok(ExitCode::SUCCESS)
}

fn name(work: &QueuedWork) -> String {
    match (&work.repo, work.job) {
        (Some(repo), Job::Thread(key)) => format!("{repo}#{}", key.number),
        (Some(repo), job) => format!("{repo} ({})", job.kind()),
        (None, job) => format!("({})", job.kind()),
    }
}

fn as_json(work: &QueuedWork) -> serde_json::Value {
    json!({
        "kind": work.job.kind(),
        "repo": work.repo,
        "number": work.job.number(),
        "parked": work.due_at.is_none(),
        "due_at": work.due_at,
        "attempts": work.attempts,
        "error": work.last_error,
    })
}

fn as_line(work: &QueuedWork) -> String {
    let state = work.due_at.map_or("parked".to_owned(), |at| format!("due {at:.0}"));
    let failure = work
        .last_error
        .as_ref()
        .map(|error| format!("  attempt {} failed: {}", work.attempts, printable(error)));
    format!("{:<32} {state}{}\n", name(work), failure.unwrap_or_default())
}

async fn retry(store: &Store, queue: &[QueuedWork], threads: &[String]) -> Result<String> {
    let is_named = |work: &QueuedWork, given: &String| {
        name(work).eq_ignore_ascii_case(given)
            || work.repo.as_ref().is_some_and(|repo| repo.as_str().eq_ignore_ascii_case(given))
    };
    if let Some(unknown) =
        threads.iter().find(|given| !queue.iter().any(|work| is_named(work, given)))
    {
        bail!("no work is waiting for {unknown}; `bowsprit queue list` shows what is");
    }
    let mut output = String::new();
    for work in queue {
        if threads.is_empty() && work.attempts > 0
            || threads.iter().any(|given| is_named(work, given))
        {
            store.retry(work.job, Timestamp::now()).await?;
            output += &format!("{} is due now\n", name(work));
        }
    }
    Ok(if output.is_empty() { "No work has failed.\n".to_owned() } else { output })
}
