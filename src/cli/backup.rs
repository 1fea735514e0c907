//! `bowsprit backup`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::Database;
use crate::terminal;

/// Copy a SQLite database, even while the service is using it
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  bowsprit backup --database-url sqlite:bowsprit.db monday.db")]
pub struct Args {
    #[command(flatten)]
    database: Database,

    /// The copy, which must not exist yet
    #[arg(value_name = "FILE")]
    to: PathBuf,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    if args.to.exists() {
        bail!("{} exists already, and a backup overwrites nothing", args.to.display());
    }
    args.database.open_existing().await?.back_up(&args.to).await?;
    terminal::print(&format!("Wrote {}\n", args.to.display()))?;
    Ok(ExitCode::SUCCESS)
}
