//! Arguments and wiring, one file per subcommand.

mod backup;
mod check_config;
mod completions;
mod credentials;
mod demo;
mod doctor;
mod export;
mod files;
mod health;
mod init;
mod labels;
mod log;
mod owners;
mod queue;
mod reload;
mod replay;
mod serve;
mod setup;
mod shadow;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use clap::{Parser, Subcommand};
use url::Url;

use crate::setup::doctor::file_yet_to_be_made;
use crate::store::Store;
use crate::terminal::{self, printable};

/// Exit code 1 is for a check that ran and failed.
const BAD_INPUT: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  bowsprit demo                  # look around, with no credentials
  bowsprit init                  # in a checkout, write a config for that repository
  bowsprit setup --org acme --public-url https://bowsprit.acme.example
  bowsprit serve
  bowsprit doctor";

#[derive(Parser)]
#[command(version, about, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Setup(setup::Args),
    Serve(Box<serve::Args>),
    Doctor(doctor::Args),
    Health(health::Args),
    Labels(labels::Args),
    Demo(demo::Args),
    Replay(Box<replay::Args>),
    Export(Box<export::Args>),
    CheckConfig(check_config::Args),
    Owners(owners::Args),
    Shadow(shadow::Args),
    Queue(queue::Args),
    Backup(backup::Args),
    Completions(completions::Args),
}

#[derive(Debug, clap::Args)]
struct Database {
    /// sqlite:FILE or postgres://USER:PASSWORD@HOST/NAME
    #[arg(
        long,
        env = "BOWSPRIT_DATABASE_URL",
        hide_env_values = true,
        global = true,
        value_name = "URL",
        default_value = "sqlite:bowsprit.db"
    )]
    database_url: String,

    /// Holds PostgreSQL's password, to keep it out of the URL
    #[arg(long, env = "BOWSPRIT_DATABASE_PASSWORD_FILE", global = true, value_name = "FILE")]
    database_password_file: Option<PathBuf>,
}

impl Database {
    fn url(&self) -> anyhow::Result<String> {
        let Some(file) = &self.database_password_file else { return Ok(self.database_url.clone()) };
        let password = files::read_text(file)?;
        let url = Url::parse(&self.database_url).ok();
        let mut url = url
            .filter(|url| url.scheme().starts_with("postgres"))
            .context("--database-password-file needs a postgres:// database URL")?;
        url.query_pairs_mut().append_pair("password", password.trim_end_matches(['\r', '\n']));
        Ok(url.into())
    }

    /// The one that `serve` has made.
    async fn open_existing(&self) -> anyhow::Result<Store> {
        let url = self.url()?;
        if let Some(file) = file_yet_to_be_made(&url) {
            bail!(
                "cannot open the database {file}: it does not exist. Run this in the directory \
                 where `bowsprit serve` runs, or give the same --database-url"
            );
        }
        Store::open_existing(&url).await
    }
}

/// Runs the command line that the process was started with.
pub fn run() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Init(args) => init::run(&args),
        Command::Setup(args) => block_on(setup::run(args)),
        Command::Doctor(args) => block_on(doctor::run(args)),
        Command::Health(args) => block_on(health::run(args)),
        Command::Labels(args) => block_on(labels::run(args)),
        Command::Completions(args) => completions::run(&args),
        Command::Serve(args) => block_on(serve::run(*args)),
        Command::Demo(args) => block_on(demo::run(args)),
        Command::Replay(args) => block_on(replay::run(*args)),
        Command::Export(args) => block_on(export::run(*args)),
        Command::CheckConfig(args) => check_config::run(&args),
        Command::Owners(args) => owners::run(args),
        Command::Shadow(args) => block_on(shadow::run(args)),
        Command::Queue(args) => block_on(queue::run(args)),
        Command::Backup(args) => block_on(backup::run(args)),
    };
    result.unwrap_or_else(|error| {
        let lines: Vec<_> = describe(&error).lines().map(printable).collect();
        terminal::remark!("error: {}", lines.join("\n"));
        ExitCode::from(BAD_INPUT)
    })
}

/// The chain of causes, without those that the error before them already quotes.
fn describe(error: &anyhow::Error) -> String {
    error
        .chain()
        .map(ToString::to_string)
        .reduce(|all, cause| if all.contains(&cause) { all } else { format!("{all}: {cause}") })
        .unwrap_or_default()
}

fn block_on(command: impl Future<Output = anyhow::Result<ExitCode>>) -> anyhow::Result<ExitCode> {
    tokio::runtime::Runtime::new()?.block_on(command)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    fn lacking_examples(command: &clap::Command) -> Vec<String> {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let own = (!help.contains("  bowsprit ")).then(|| command.get_name().to_owned());
        own.into_iter().chain(command.get_subcommands().flat_map(lacking_examples)).collect()
    }

    #[test]
    fn every_command_is_well_formed_and_has_examples() {
        super::Cli::command().debug_assert();
        assert_eq!(lacking_examples(&super::Cli::command()), [""; 0]);
    }
}
