//! `bowsprit doctor`

use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::AnsiColor;
use anyhow::Result;
use serde_json::json;
use url::Url;

use super::credentials::{self, AppFlags, Credentials, web_url};
use super::files::{self, ConfigFiles};
use super::{Database, describe};
use crate::config::Config;
use crate::setup::doctor::{self, Finding, Health, Patient};
use crate::setup::saved;
use crate::terminal::{self, count, printable};

const EXAMPLES: &str = "\
Examples:
  bowsprit doctor
  bowsprit doctor --plugin-config plugins.yaml --config config.yaml
  bowsprit doctor --app-id 123456 --private-key-file app.pem --json

Give it the credentials, config and database that `serve` gets. It changes nothing.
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

    /// Print one JSON object, instead of lines
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let database = args.database.url()?;
    let config = args.config.load(args.job_config.as_deref()).map(|loaded| loaded.config);
    let mut findings = vec![judge_config(&config)];
    match examine_app(&args, config.as_ref().ok()).await {
        Ok(found) => findings.extend(found),
        Err(error) => findings.push(Finding::problem(
            "key",
            describe(&error),
            "Name the file of `bowsprit setup` with --credentials, or generate a key in the App's \
             settings and pass it as --private-key-file.",
        )),
    }
    findings.push(doctor::examine_database(&database).await);

    let is_healthy = findings.iter().all(|finding| finding.health != Health::Problem);
    terminal::print(&match args.json {
        true => format!("{:#}\n", json!({"healthy": is_healthy, "findings": findings})),
        false => findings.iter().map(as_lines).chain([summary(&findings)]).collect(),
    })?;
    Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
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

fn summary(findings: &[Finding]) -> String {
    let number = |health| findings.iter().filter(|finding| finding.health == health).count();
    match (number(Health::Problem), number(Health::Warning)) {
        (0, 0) => "\nAll is well.\n".to_owned(),
        (problems, warnings) => format!(
            "\n{} and {}.\n",
            count(problems, "problem", "problems"),
            count(warnings, "warning", "warnings")
        ),
    }
}
