//! `bowsprit owners`: who owns these paths in a local checkout.

mod checkout;
mod report;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;

use self::checkout::Checkout;
use self::report::Report;
use super::files::ConfigFiles;
use crate::domain::RepoName;
use crate::owners::Layout;
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  bowsprit owners pkg/api/types.go docs/
  bowsprit owners --repo ../widgets --json go.mod
  git diff -z --name-only --no-renames main... | xargs -0 bowsprit owners

Exits with 1 if a file that bears on the paths is broken.";

/// Show who approves and reviews paths in a local checkout
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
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
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = args.repo_name.clone().unwrap_or_else(|| RepoName::new(""));
    let layout = args.config.load(None)?.config.for_repo(&repo).layout;
    let here = std::env::current_dir().context("cannot read the current directory")?;
    let report = examine(&args, layout, &here)?;
    let output = if args.json { report.to_json()? } else { report.to_string() };
    terminal::print(&output)?;
    Ok(if report.found_broken_files() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn examine(args: &Args, layout: Layout, here: &Path) -> anyhow::Result<Report> {
    let checkout = match &args.repo {
        Some(root) => Checkout::at(&here.join(root))?,
        None => Checkout::around(here)?,
    };
    let paths = args.paths.iter().map(|path| checkout.repo_path(path));
    let paths = paths.collect::<anyhow::Result<Vec<_>>>()?;
    let mut sources = Vec::new();
    for file in layout.sources(paths.iter().map(String::as_str)) {
        let source = checkout.read(&file, layout.kind(&file))?;
        sources.extend(source.map(|source| (file, source.into())));
    }
    Ok(Report::new(layout, sources, &paths))
}
