//! `bowsprit owners`: who owns these paths in a local checkout.

pub(super) mod checkout;
mod coverage;
mod lint;
mod output;
mod report;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;

use self::checkout::Checkout;
use self::coverage::Coverage;
use self::lint::Lints;
use self::output::Answer;
use self::report::Report;
use super::files::ConfigFiles;
use crate::domain::RepoName;
use crate::owners::Layout;
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  bowsprit owners pkg/api/types.go docs/
  bowsprit owners --repo ../widgets --json go.mod
  git diff -z --name-only --no-renames main... | xargs -0 bowsprit owners --
  bowsprit owners lint --strict
  bowsprit owners coverage --min-approvers 2

Exits with 1 if a file that bears on the paths is broken.";

/// Show who approves and reviews paths in a local checkout
#[derive(Debug, clap::Args)]
#[command(
    after_help = EXAMPLES,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true,
    override_usage = "bowsprit owners [OPTIONS] <PATH>...\n       bowsprit owners [OPTIONS] <COMMAND>",
    mut_args(|arg| if arg.is_positional() { arg } else { arg.global(true) })
)]
pub struct Args {
    /// The checkout's root, where relative paths then start [default: the checkout you are in]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    config: ConfigFiles,

    /// The repository whose settings in the config apply, such as other file names
    #[arg(long, value_name = "ORG/REPO")]
    repo_name: Option<RepoName>,

    /// Files, which need not exist, or directories
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Lint(lint::Args),
    Coverage(coverage::Args),
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = args.repo_name.clone().unwrap_or_else(|| RepoName::new(""));
    let layout = args.config.load(None)?.config.for_repo(&repo).layout;
    let here = std::env::current_dir().context("cannot read the current directory")?;
    let answer = examine(&args, layout, &here)?;
    let output = if args.json { answer.printable_json() } else { answer.to_string() };
    terminal::print(&output)?;
    Ok(if answer.passes() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn examine(args: &Args, layout: Layout, here: &Path) -> anyhow::Result<Box<dyn Answer>> {
    let checkout = match &args.repo {
        Some(root) => Checkout::at(&here.join(root))?,
        None => Checkout::around(here)?,
    };
    Ok(match &args.command {
        Some(Command::Lint(args)) => {
            Box::new(Lints::new(args, &layout, &checkout.contents(&layout)?))
        }
        Some(Command::Coverage(args)) => {
            let contents = checkout.contents(&layout)?;
            Box::new(Coverage::new(args, layout, contents))
        }
        None => {
            let paths = args.paths.iter().map(|path| checkout.repo_path(path));
            let paths = paths.collect::<anyhow::Result<Vec<_>>>()?;
            let sources = checkout.sources(&layout, &paths)?;
            Box::new(Report::new(layout, sources, &paths))
        }
    })
}
