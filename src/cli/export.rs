//! `bowsprit export`: a real thread, as a fixture.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use secrecy::SecretString;
use url::Url;

use super::credentials::GITHUB_COM;
use super::{Database, files};
use crate::domain::{Label, Login, RepoName, ThreadRef};
use crate::export::{self, Access, Checkout, GitHub, Policy, Sources};
use crate::github::ApiUrl;
use crate::github::oauth::web_root;
use crate::terminal::{self, printable};

const TOKEN_VARIABLE: &str = "GITHUB_TOKEN";
const EXAMPLES: &str = "\
Examples:
  bowsprit export acme/widgets#12 --token-file token --plugin-config plugins.yaml > thread.yaml
  bowsprit export acme/widgets#12 --from database --repo ~/src/widgets --replace-logins

The token is read from --token-file, or else from GITHUB_TOKEN. It only needs to read.";

/// Write a pull request or issue as a fixture that `replay` can play
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// org/repo#N, or its address
    #[arg(value_name = "THREAD", value_parser = thread)]
    thread: Named,

    /// Which record to read [default: github if there is a token, else database]
    #[arg(long, value_enum, value_name = "RECORD")]
    from: Option<Record>,

    /// Holds a GitHub token
    #[arg(long, env = "BOWSPRIT_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,

    /// For Enterprise Server, https://HOST/api/v3
    #[arg(
        long,
        env = "BOWSPRIT_GITHUB_API_URL",
        value_name = "URL",
        default_value = GITHUB_COM
    )]
    github_api_url: ApiUrl,

    #[command(flatten)]
    database: Database,

    /// The bot's plugins.yaml, which the fixture will hold
    #[arg(long, env = "BOWSPRIT_PLUGIN_CONFIG", value_name = "FILE")]
    plugin_config: Option<PathBuf>,

    /// The bot's config.yaml
    #[arg(long, env = "BOWSPRIT_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,

    /// The bot's job file, or a directory of them
    #[arg(long, env = "BOWSPRIT_JOB_CONFIG", value_name = "PATH")]
    job_config: Option<PathBuf>,

    /// Call people person-1, person-2 and so on, everywhere
    #[arg(long)]
    replace_logins: bool,

    #[command(flatten)]
    facts: Facts,
}

#[derive(Clone, Debug)]
struct Named {
    thread: ThreadRef,
    /// If it was given as an address.
    host: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Record {
    Github,
    Database,
}

/// What a record of a thread may lack.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Facts that the record lacks")]
pub struct Facts {
    /// A checkout, for OWNERS files and, if it has the commits, the changed files
    #[arg(long, value_name = "CHECKOUT")]
    repo: Option<PathBuf>,

    /// A changed file, where its commits cannot be had. Repeat it for each
    #[arg(long, value_name = "PATH")]
    changed: Vec<String>,

    /// Members of the organisation
    #[arg(long, value_name = "LOGIN", value_delimiter = ',', value_parser = person)]
    member: Vec<Login>,

    /// Outsiders with write access
    #[arg(long, value_name = "LOGIN", value_delimiter = ',', value_parser = person)]
    collaborator: Vec<Login>,

    /// Administrators of the repository
    #[arg(long, value_name = "LOGIN", value_delimiter = ',', value_parser = person)]
    admin: Vec<Login>,

    /// A label that the repository has. Repeat it for each
    #[arg(long, value_name = "NAME")]
    label: Vec<Label>,

    /// The accounts whose doings are left out [default: whoever wrote the approval notifier]
    #[arg(long, value_name = "LOGIN", value_delimiter = ',')]
    bot: Vec<Login>,
}

impl Facts {
    pub fn sources(&self) -> Result<Sources> {
        for path in &self.changed {
            let is_plain = path.split('/').all(|part| !matches!(part, "" | "." | ".."))
                && !path.contains('\\');
            ensure!(
                is_plain,
                "--changed {path}: write it from the repository's root, like pkg/a.go"
            );
        }
        let set = |logins: &[Login]| logins.iter().cloned().collect();
        Ok(Sources {
            github: None,
            checkout: self.repo.as_deref().map(Checkout::at).transpose()?,
            changed: self.changed.clone(),
            access: Access {
                members: set(&self.member),
                collaborators: set(&self.collaborator),
                admins: set(&self.admin),
            },
            labels: self.label.clone(),
            bots: self.bot.clone(),
            progress: None,
        })
    }
}

fn thread(text: &str) -> Result<Named, &'static str> {
    let thread = ThreadRef::parse(text.trim(), &RepoName::new(""));
    let thread = thread.ok_or("expected org/repo#N, as in acme/widgets#12")?;
    Ok(Named { thread, host: host(text) })
}

fn host(address: &str) -> Option<String> {
    Some(Url::parse(address).ok()?.host_str()?.trim_start_matches("www.").to_owned())
}

fn person(text: &str) -> Result<Login, &'static str> {
    Some(Login::new(text)).filter(Login::is_account).ok_or("expected logins, as in ada,ben")
}

/// From plugins.yaml, config.yaml and the job files.
pub fn policy([plugins, prow, jobs]: [Option<&Path>; 3]) -> Result<Policy> {
    let mut policy = Policy::default();
    if let Some(path) = plugins {
        policy.set_plugins(&path.to_string_lossy(), &files::read_text(path)?)?;
    }
    if let Some(path) = prow {
        policy.set_prow(&path.to_string_lossy(), &files::read_text(path)?)?;
    }
    for path in jobs.map(files::job_files).transpose()?.unwrap_or_default() {
        policy.add_jobs(&path.to_string_lossy(), &files::read_text(&path)?)?;
    }
    policy.config.prow.check_jobs()?;
    Ok(policy)
}

impl Args {
    fn token(&self) -> Result<Option<SecretString>> {
        let (place, text) = match (&self.token_file, std::env::var(TOKEN_VARIABLE)) {
            (Some(file), _) => (file.display().to_string(), files::read_text(file)?),
            (None, Ok(text)) if !text.is_empty() => (TOKEN_VARIABLE.to_owned(), text),
            (None, _) => return Ok(None),
        };
        let token = text.trim();
        let is_token = !token.is_empty() && token.bytes().all(|b| b.is_ascii_graphic());
        ensure!(is_token, "{place} must hold a token and nothing else");
        Ok(Some(token.into()))
    }

    /// One GitHub's token must not be sent to another.
    fn check_host(&self) -> Result<()> {
        let served = host(&web_root(&self.github_api_url));
        if let Some((named, served)) = self.thread.host.as_ref().zip(served) {
            let api = if named == "github.com" {
                GITHUB_COM.into()
            } else {
                format!("https://{named}/api/v3")
            };
            ensure!(
                *named == served,
                "the thread is on {named}, but the token would go to {served}; give \
                 --github-api-url {api}"
            );
        }
        Ok(())
    }
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let policy =
        policy([&args.plugin_config, &args.config, &args.job_config].map(Option::as_deref))?;
    let (thread, mut sources) = (&args.thread.thread, args.facts.sources()?);
    let bar = terminal::progress("Exporting", 2);
    bar.set_message("its history");
    sources.progress = Some(bar.clone());
    if let Some(token) = args.token()? {
        args.check_host()?;
        sources.github =
            Some(GitHub::open(args.github_api_url.clone(), token, &thread.repo).await?);
    }
    let story = match (args.from, &sources.github) {
        (Some(Record::Github), _) | (None, Some(_)) => {
            export::from_github(thread, &sources).await?
        }
        (from, _) => {
            let mut store = args.database.open_existing().await;
            if from.is_none() {
                store = store.context("without GITHUB_TOKEN or --token-file, the database is read");
            }
            export::from_database(thread, &store?, &sources).await?
        }
    };
    bar.inc(1);
    let exported = export::write(story, &sources, &policy, args.replace_logins).await?;
    bar.finish_and_clear();
    terminal::print(&exported.text)?;
    for login in &exported.left_over {
        terminal::remark!(
            "warning: `{}` is replaced as a login, but remains in a path, label or other name",
            printable(login)
        );
    }
    Ok(ExitCode::SUCCESS)
}
