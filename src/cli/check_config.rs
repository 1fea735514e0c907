//! `bowsprit check-config`: whether a config is usable, and what in it is not acted on.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::files::{ConfigFiles, read_text};
use crate::config::{Finding, RepoFile};
use crate::domain::Broken;
use crate::rules;
use crate::terminal::{self, printable};

const EXAMPLES: &str = "\
Examples:
  bowsprit check-config --plugin-config plugins.yaml
  bowsprit check-config --plugin-config plugins.yaml --config config.yaml --job-config jobs/
  bowsprit check-config --repo-file .github/bowsprit.yaml

Exits with 0 if the config is usable, and with 1 if it is not.";

/// Check Prow's config files, and list what Bowsprit does not act on
#[derive(Debug, clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_arg("plugin_config", |arg| {
        arg.required_unless_present("repo_file").help("Prow's plugins.yaml")
    })
)]
pub struct Args {
    #[command(flatten)]
    files: ConfigFiles,

    /// Prow's job file, or a directory of them
    #[arg(long, env = "BOWSPRIT_JOB_CONFIG", value_name = "PATH")]
    job_config: Option<PathBuf>,

    /// A repository's own .github/bowsprit.yaml
    #[arg(long, value_name = "FILE")]
    repo_file: Option<PathBuf>,

    /// Print one JSON object, instead of lines
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let outcome = examine(args);
    match &outcome {
        _ if args.json => terminal::print(&format!("{:#}\n", as_json(&outcome)))?,
        Ok(findings) => terminal::print(&as_lines(findings))?,
        Err(error) => terminal::remark!("error: {}", printable(super::describe(error))),
    }
    Ok(if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn examine(args: &Args) -> Result<Vec<Finding>> {
    let config = args.files.load(args.job_config.as_deref())?.config;
    let mut findings = config.findings(&rules::is_implemented);
    if let Some(path) = &args.repo_file {
        let file = RepoFile::parse(&path.to_string_lossy(), &read_text(path)?)?;
        findings.extend(file.findings(&rules::is_implemented));
    }
    Ok(findings)
}

fn as_lines(findings: &[Finding]) -> String {
    let lines: String = findings.iter().map(|finding| printable(finding) + "\n").collect();
    match findings.len() {
        0 => "The config is usable, and Bowsprit acts on all of it.\n".to_owned(),
        1 => format!("{lines}\nThe config is usable, with 1 warning.\n"),
        count => format!("{lines}\nThe config is usable, with {count} warnings.\n"),
    }
}

fn as_json(outcome: &Result<Vec<Finding>>) -> serde_json::Value {
    let error = match outcome {
        Ok(findings) => return json!({ "usable": true, "error": null, "findings": findings }),
        Err(error) => match error.downcast_ref() {
            Some(Broken { file, line, cause }) => {
                json!({ "file": file, "line": line, "message": cause })
            }
            None => json!({ "file": null, "line": null, "message": super::describe(error) }),
        },
    };
    json!({ "usable": false, "error": error, "findings": [] })
}
