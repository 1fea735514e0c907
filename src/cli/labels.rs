//! `bowsprit labels sync`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use jiff::Timestamp;

use super::credentials::{self, AppFlags, Credentials};
use super::files::{ConfigFiles, read_text};
use crate::config::{Config, LabelsFile};
use crate::domain::{RepoName, Repository};
use crate::github::{self, App};
use crate::setup::labels::{self, Change};
use crate::setup::survey::Holding;
use crate::terminal::{self, count, printable};

const UNLISTED: &str = "cannot list the installations (`bowsprit doctor` says what to fix)";
const EXAMPLES: &str = "\
Examples:
  bowsprit labels sync --dry-run
  bowsprit labels sync --plugin-config plugins.yaml --config config.yaml acme/widgets
  bowsprit labels sync --labels labels.yaml --delete

A label that labels.yaml names is made to match it. Any other keeps a colour or description that
somebody chose. Nothing is deleted without --delete.
Exits with 1 if a repository or a label failed.";

/// Look after the labels that the config uses
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Create the labels that the config uses, with colours and descriptions
    #[command(after_help = EXAMPLES)]
    Sync(SyncArgs),
}

#[derive(Debug, clap::Args)]
struct SyncArgs {
    #[command(flatten)]
    app: AppFlags,

    #[command(flatten)]
    config: ConfigFiles,

    /// Prow's job file, or a directory of them
    #[arg(long, env = "BOWSPRIT_JOB_CONFIG", value_name = "PATH")]
    job_config: Option<PathBuf>,

    /// Prow's labels.yaml
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    /// Delete the labels that labels.yaml retires, with `deleteAfter` or `previously`
    #[arg(long, requires = "labels")]
    delete: bool,

    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// org/repo or org [default: wherever the App is installed]
    #[arg(value_name = "REPO")]
    repos: Vec<RepoName>,
}

struct Sync {
    file: LabelsFile,
    deletes: bool,
    dry_run: bool,
    bar: ProgressBar,
    changed: usize,
    failed: usize,
}

pub async fn run(Args { command: Command::Sync(args) }: Args) -> Result<ExitCode> {
    let config = args.config.load(args.job_config.as_deref())?.config;
    let file = match &args.labels {
        Some(path) => LabelsFile::parse(&path.to_string_lossy(), &read_text(path)?)?,
        None => LabelsFile::default(),
    };
    let Credentials { api, key, .. } = args.app.load()?;
    let holdings = holdings(&credentials::connect(api, key)?, &args.repos).await?;
    let repos = chosen(&holdings, &args.repos)?;

    let bar = terminal::progress("Syncing labels", repos.len());
    let mut sync =
        Sync { file, deletes: args.delete, dry_run: args.dry_run, bar, changed: 0, failed: 0 };
    for (holding, repo) in &repos {
        sync.bar.set_message(printable(&repo.name));
        if let Err(error) = sync.repository(holding, repo, &config).await {
            sync.fail(&repo.name, &super::describe(&error));
        }
        sync.bar.inc(1);
    }
    sync.bar.finish_and_clear();

    let (labels, repos) =
        (count(sync.changed, "label", "labels"), count(repos.len(), "repository", "repositories"));
    terminal::print(&match (sync.changed + sync.failed, args.dry_run) {
        (0, _) => format!("Nothing to do in {repos}.\n"),
        (_, true) => format!("Would change {labels} in {repos}.\n"),
        (_, false) => format!("Changed {labels} in {repos}.\n"),
    })?;
    Ok(if sync.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn holdings(app: &App, named: &[RepoName]) -> Result<Vec<Holding>> {
    let mut holdings = Vec::new();
    for installed in app.installed().await.context(UNLISTED)? {
        let is_named = |it: &RepoName| it.org().eq_ignore_ascii_case(installed.owner().name());
        if !named.is_empty() && !named.iter().any(is_named) {
            continue;
        }
        if installed.suspended_at.is_none() {
            holdings.push(Holding::read(app, &installed).await?);
            continue;
        }
        let (owner, page) = (installed.owner(), &installed.html_url);
        let cause = format!("the App is suspended in {}; unsuspend it at {page}", owner.name());
        ensure!(named.is_empty(), cause);
        terminal::remark!("warning: {}", printable(cause));
    }
    Ok(holdings)
}

fn chosen<'a>(
    holdings: &'a [Holding],
    named: &[RepoName],
) -> Result<Vec<(&'a Holding, &'a Repository)>> {
    let covers = |given: &RepoName, repo: &Repository| {
        *given == repo.name || given.as_str().eq_ignore_ascii_case(repo.name.org())
    };
    let mut repos: Vec<_> =
        holdings.iter().flat_map(|it| it.active().map(move |repo| (it, repo))).collect();
    if let Some(unknown) = named.iter().find(|it| !repos.iter().any(|(_, repo)| covers(it, repo))) {
        bail!("the App is not installed on {unknown}, or it is archived");
    }
    if repos.is_empty() {
        bail!(
            "the App is installed on no repository that it can write to; `bowsprit doctor` says what to do"
        );
    }
    repos.retain(|(_, repo)| named.is_empty() || named.iter().any(|given| covers(given, repo)));
    Ok(repos)
}

impl Sync {
    async fn repository(
        &mut self,
        holding: &Holding,
        repo: &Repository,
        config: &Config,
    ) -> Result<()> {
        let (github, name) = (&holding.github, &repo.name);
        let config = self.patiently(async || holding.config_of(repo, config).await).await?;
        if config.shadow && !self.dry_run {
            let line = format!("{}: left alone, as it is in shadow mode\n", printable(name));
            return self.bar.suspend(|| terminal::print(&line));
        }
        let (listed, now) = (Vec::from_iter(self.file.for_repo(name)), Timestamp::now());
        let changes = async || Ok(labels::changes(github, repo, (&config, &listed), now).await?);
        let (changes, failed_before) = (self.patiently(changes).await?, self.failed);
        for change in changes {
            let label = change.label();
            let outcome = match change {
                Change::Delete(_) if !self.deletes => {
                    format!("kept {label}, which --delete deletes")
                }
                // It may be all that a thread still has of the label that replaces it.
                Change::Delete(_) if self.failed > failed_before => {
                    format!("kept {label}, as another change has failed")
                }
                _ => {
                    if !self.dry_run
                        && let Err(error) =
                            self.patiently(async || Ok(change.make(github, name).await?)).await
                    {
                        // Any other failure would befall the next label too.
                        if !error
                            .downcast_ref()
                            .is_some_and(|it: &github::Error| it.is_refusal(&[422]))
                        {
                            return Err(error);
                        }
                        self.fail(name, &format!("{label}: {error}"));
                        continue;
                    }
                    self.changed += 1;
                    change.told(self.dry_run)
                }
            };
            self.bar
                .suspend(|| terminal::print(&(printable(format!("{name}: {outcome}")) + "\n")))?;
        }
        Ok(())
    }

    /// Waits out rate limits, which a few hundred new labels can meet.
    async fn patiently<T>(&self, call: impl AsyncFn() -> Result<T>) -> Result<T> {
        loop {
            let outcome = call().await;
            let Some(&github::Error::Limited { until }) =
                outcome.as_ref().err().and_then(anyhow::Error::downcast_ref)
            else {
                return outcome;
            };
            let note = format!("Waiting for GitHub's rate limit, until {until:.0}");
            self.bar.suspend(|| terminal::remark!("{note}"));
            let wait = until.duration_since(Timestamp::now());
            tokio::time::sleep(wait.try_into().unwrap_or_default()).await;
        }
    }

    fn fail(&mut self, repo: &RepoName, cause: &str) {
        self.bar.suspend(|| terminal::remark!("error: {}", printable(format!("{repo}: {cause}"))));
        self.failed += 1;
    }
}
