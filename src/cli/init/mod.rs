//! `bowsprit init`: a first config for the repository in a checkout.

mod config;
mod survey;
#[cfg(test)]
mod tests;
mod workflows;

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use self::survey::{Ownership, Survey};
use super::files::read_text;
use super::owners::checkout::Checkout;
use crate::config::RepoFile;
use crate::rules;
use crate::terminal::{self, printable};

const EXAMPLES: &str = "\
Examples:
  bowsprit init
  bowsprit init --repo ../widgets --dry-run

It writes .github/bowsprit.yaml, and never overwrites one.";

/// Write a first config for a repository, from its CODEOWNERS or OWNERS files and its workflows
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The checkout's root [default: the checkout you are in]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,

    /// Print the config, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let here = std::env::current_dir().context("cannot read the current directory")?;
    terminal::print(&init(args, &here)?)?;
    Ok(ExitCode::SUCCESS)
}

/// Returns what to print.
fn init(args: &Args, here: &Path) -> Result<String> {
    let checkout = match &args.repo {
        Some(root) => Checkout::at(&here.join(root))?,
        None => Checkout::around(here)?,
    };
    let survey = Survey::of(&checkout)?;
    let text = config::write(&survey);
    check(&text)
        .context("the config for this checkout would not be usable, so none was written")?;
    if args.dry_run {
        return Ok(text);
    }
    let path = checkout.root.join(RepoFile::PATH);
    create(&path, &text)?;
    check(&read_text(&path)?)?;
    Ok(report(&survey))
}

fn check(text: &str) -> Result<()> {
    match RepoFile::parse(RepoFile::PATH, text)?.findings(&rules::is_implemented).first() {
        Some(finding) => bail!("{finding}"),
        None => Ok(()),
    }
}

fn create(path: &Path, text: &str) -> Result<()> {
    let unwritable = || format!("cannot write {}", path.display());
    path.parent().map_or(Ok(()), fs::create_dir_all).with_context(unwritable)?;
    match fs::File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => bail!(
            "{} exists, and was left as it is. `bowsprit init --dry-run` prints a new config to \
             compare it with",
            path.display()
        ),
        file => file.and_then(|mut file| file.write_all(text.as_bytes())).with_context(unwritable),
    }
}

fn report(survey: &Survey) -> String {
    let path = RepoFile::PATH;
    let mut text = format!("Wrote {path}, and checked that it is usable.\n");
    if !survey.notes.is_empty() {
        text += "\nWorth knowing:\n";
        text.extend(survey.notes.iter().map(|note| format!("- {}\n", printable(note))));
    }
    let (repo, org) =
        survey.name.as_ref().map_or(("ORG/REPO", "ORG"), |it| (it.as_str(), it.org()));
    let with = if survey.ownership == Ownership::None { " with .github/CODEOWNERS" } else { "" };
    text + &format!(
        "\nNext:\n\
         1. Read {path}, and commit it{with} to the default branch.\n\
         2. Where the bot is to run, let this repository use that file:\n     \
         echo 'repo_config: {{allowed: [{repo}]}}' >> plugins.yaml\n   \
         If a bot runs there already, add the repository to that list instead, run\n   \
         `bowsprit doctor`, and stop here.\n\
         3. Create the bot's GitHub App. This prints the remaining steps:\n     \
         bowsprit setup --org {org} --public-url https://YOUR_ADDRESS \\\n         \
         --plugin-config plugins.yaml --repo-file PATH_TO/{path}\n"
    )
}
