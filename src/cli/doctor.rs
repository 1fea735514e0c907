//! `bowsprit doctor`

use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::AnsiColor;
use anyhow::Result;
use serde_json::json;
use url::Url;

use super::credentials::{self, AppFlags, Credentials, web_url};
use super::files::{self, ConfigFiles};
use super::serve::stop_signal;
use super::{Database, describe};
use crate::config::Config;
use crate::domain::RepoName;
use crate::setup::doctor::{self, Finding, Health, Patient};
use crate::setup::sandbox::{Outcome, Sandbox, Tried};
use crate::setup::saved;
use crate::terminal::{self, count, printable};

const EXAMPLES: &str = "\
Examples:
  bowsprit doctor
  bowsprit doctor --plugin-config plugins.yaml --config config.yaml
  bowsprit doctor --app-id 123456 --private-key-file app.pem --json
  bowsprit doctor --sandbox acme/scratch --config config.yaml

Give it the credentials, config and database that `serve` gets. It changes nothing, except in the
repository that --sandbox names.
Exits with 1 if it finds a problem. Warnings do not count.";

/// Check the App, its webhooks, the database and labels, and say how to fix what is wrong
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    app: AppFlags,

    #[command(flatten)]
    config: ConfigFiles,

    /// Prow's job file, or a directory of them
    #[arg(long, env = "BOWSPRIT_JOB_CONFIG", value_name = "PATH")]
    job_config: Option<PathBuf>,

    #[command(flatten)]
    database: Database,

    /// Where GitHub should reach the service [default: as saved]
    #[arg(long, env = "BOWSPRIT_PUBLIC_URL", value_name = "URL", value_parser = web_url)]
    public_url: Option<Url>,

    /// Instead of the usual checks, open, change and merge pull requests in this scratch repository,
    /// to see whether your GitHub does what the bot relies on
    #[arg(long, value_name = "ORG/REPO", value_parser = repository)]
    sandbox: Option<RepoName>,

    /// Print one JSON object, instead of lines
    #[arg(long)]
    json: bool,
}

fn repository(text: &str) -> Result<RepoName, &'static str> {
    Some(RepoName::new(text))
        .filter(RepoName::is_well_formed)
        .ok_or("expected a name such as acme/scratch")
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let database = args.database.url()?;
    let config = args.config.load(args.job_config.as_deref()).map(|loaded| loaded.config);
    let (mut findings, mut trials) = (vec![judge_config(&config)], Vec::new());
    let found = match (&args.sandbox, config.as_ref().ok()) {
        (None, config) => examine_app(&args, config).await,
        (Some(repo), Some(config)) => try_sandbox(&args, repo, config, &mut trials).await,
        (Some(_), None) => Ok(Vec::new()),
    };
    findings.extend(found.unwrap_or_else(|error| {
        vec![Finding::problem(
            "key",
            describe(&error),
            "Name the file of `bowsprit setup` with --credentials, or generate a key in the App's \
             settings and pass it as --private-key-file.",
        )]
    }));
    if args.sandbox.is_none() {
        findings.push(doctor::examine_database(&database).await);
    }

    let number = |health| findings.iter().filter(|finding| finding.health == health).count();
    let problems = number(Health::Problem) + trials.iter().filter(|it| it.is_problem()).count();
    let mut report = json!({"healthy": problems == 0, "findings": findings});
    if args.sandbox.is_some() {
        report["trials"] = json!(trials);
    }
    terminal::print(&match args.json {
        true => format!("{report:#}\n"),
        false => (trials.iter().map(trial_as_lines))
            .chain(findings.iter().map(as_lines))
            .chain([summary(problems, number(Health::Warning))])
            .collect(),
    })?;
    Ok(if problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn try_sandbox(
    args: &Args,
    repo: &RepoName,
    config: &Config,
    trials: &mut Vec<Tried>,
) -> Result<Vec<Finding>> {
    let Credentials { api, key, .. } = args.app.load()?;
    let sandbox = match Sandbox::find(&credentials::connect(api, key)?, repo, config).await {
        Ok(sandbox) => sandbox,
        Err(finding) => return Ok(vec![finding]),
    };
    let stop = stop_signal()?;
    terminal::remark!("{}", sandbox.plan());
    let bar = terminal::progress("Trying", sandbox.trials().count());
    let report = |tried| {
        bar.inc(1);
        trials.push(tried);
    };
    Ok(sandbox.run(stop, report).await)
}

fn judge_config(config: &Result<Config>) -> Finding {
    match config.as_ref().map(files::unsupported) {
        Ok(unsupported) if unsupported.is_empty() => Finding::ok("config", "it is usable"),
        Ok(unsupported) => Finding::warning(
            "config",
            unsupported.join("; "),
            "`bowsprit check-config` gives the file and line of each.",
        ),
        Err(error) => Finding::problem(
            "config",
            describe(error),
            "Mend it. Until then, permissions, events and labels are not checked.",
        ),
    }
}

async fn examine_app(args: &Args, config: Option<&Config>) -> Result<Vec<Finding>> {
    let Credentials { api, key, saved, sources } = args.app.load()?;
    let exposed = sources.iter().filter(|file| saved::is_exposed(file)).map(|file| {
        let file = file.display();
        let message = format!("every user of this machine may read {file}");
        Finding::warning("key", message, format!("Run `chmod 600 {file}`."))
    });
    let app = credentials::connect(api.clone(), key)?;
    let public_url = args.public_url.as_ref().or(saved.public_url.as_ref());
    let found = doctor::examine_app(&Patient { app: &app, api: &api, public_url, config }).await;
    Ok(exposed.chain(found).collect())
}

fn as_lines(finding: &Finding) -> String {
    let (word, color) = match finding.health {
        Health::Ok => ("ok", AnsiColor::Green),
        Health::Warning => ("warning", AnsiColor::Yellow),
        Health::Problem => ("problem", AnsiColor::Red),
    };
    let (style, check, message) = (color.on_default(), finding.check, printable(&finding.message));
    let fix = finding.fix.as_ref().map(|fix| format!("{:23}Fix: {}\n", "", printable(fix)));
    format!("{style}{word:<8}{style:#} {check:<13} {message}\n{}", fix.unwrap_or_default())
}

fn trial_as_lines(Tried { name, claim, outcome, detail }: &Tried) -> String {
    let (words, color) = match outcome {
        Outcome::Held => ("held", AnsiColor::Green),
        Outcome::Harmless => ("not seen", AnsiColor::Green),
        Outcome::NotTried => ("not tried", AnsiColor::Yellow),
        Outcome::Broken => ("broken", AnsiColor::Red),
        Outcome::Failed => ("failed", AnsiColor::Red),
    };
    let detail = detail.as_ref().map(|detail| format!("{:30}({})\n", "", printable(detail)));
    let (style, detail) = (color.on_default(), detail.unwrap_or_default());
    format!("{style}{words:<10}{style:#} {name:<18} {claim}\n{detail}")
}

fn summary(problems: usize, warnings: usize) -> String {
    match (problems, warnings) {
        (0, 0) => "\nAll is well.\n".to_owned(),
        (problems, warnings) => format!(
            "\n{} and {}.\n",
            count(problems, "problem", "problems"),
            count(warnings, "warning", "warnings")
        ),
    }
}
