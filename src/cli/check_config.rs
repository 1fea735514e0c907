//! `bowsprit check-config`: every error in a config, and what leaving Prow with it would mean.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Error, Result};
use serde_json::json;

use super::files::{ConfigFiles, read_text};
use crate::config::{Finding, Rank, RepoFile};
use crate::domain::Broken;
use crate::rules;
use crate::terminal::{self, count, printable};

const EXAMPLES: &str = "\
Examples:
  bowsprit check-config --plugin-config plugins.yaml
  bowsprit check-config --plugin-config plugins.yaml --config config.yaml --job-config jobs/
  bowsprit check-config --repo-file .github/bowsprit.yaml

Exits with 0 if the config is usable, and with 1 if it is not.";

/// More harmless findings of one kind than this share a line.
const MOST_HARMLESS_LINES: usize = 3;

/// Check Prow's config files, and rank what Bowsprit would do differently
#[derive(Debug, clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_arg("plugin_config", |arg| {
        arg.required_unless_present_any(["config", "job_config", "repo_file"]).help("Prow's plugins.yaml")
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

    /// Give each harmless finding a line of its own
    #[arg(long)]
    all: bool,

    /// Print one JSON object, instead of lines
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (findings, errors) = examine(args);
    if args.json {
        terminal::print(&format!("{:#}\n", as_json(&findings, &errors)))?;
    } else if errors.is_empty() {
        terminal::print(&as_lines(&findings, args.all))?;
    } else {
        errors.iter().for_each(|it| terminal::remark!("error: {}", printable(super::describe(it))));
    }
    Ok(if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The findings, worst first, unless there are errors.
fn examine(args: &Args) -> (Vec<Finding>, Vec<Error>) {
    let (loaded, mut errors) = args.files.load_past_errors(args.job_config.as_deref());
    let mut findings = loaded.config.findings(&rules::is_implemented);
    if let Some(path) = &args.repo_file {
        match read_text(path).and_then(|text| Ok(RepoFile::parse(&path.to_string_lossy(), &text)?))
        {
            Ok(file) => findings.extend(file.findings(&rules::is_implemented)),
            Err(error) => errors.push(error),
        }
    }
    findings.retain(|_| errors.is_empty());
    findings.sort_by_key(|finding| (finding.rank, finding.kind));
    (findings, errors)
}

fn as_lines(findings: &[Finding], shows_all: bool) -> String {
    if findings.is_empty() {
        return "The config is usable, and Bowsprit acts on all of it.\n".to_owned();
    }
    let mut lines = Vec::new();
    for ranked in findings.chunk_by(|a, b| a.rank == b.rank) {
        let (rank, number) = (ranked[0].rank, ranked.len());
        lines.push(match rank {
            Rank::MergesMore => format!("Would merge something that Prow would not ({number}):"),
            Rank::StopsWorking => format!("Would stop working ({number}):"),
            Rank::Harmless => format!("Harmless ({number}):"),
        });
        for alike in ranked.chunk_by(|a, b| a.kind == b.kind) {
            if shows_all || rank != Rank::Harmless || alike.len() <= MOST_HARMLESS_LINES {
                lines.extend(alike.iter().map(Finding::to_string));
            } else {
                let names = alike[..MOST_HARMLESS_LINES].iter().map(|it| format!("`{}`", it.name));
                let (names, more) = (Vec::from_iter(names), alike.len() - MOST_HARMLESS_LINES);
                let summary = alike[0].kind.summary();
                lines.push(format!("{summary}: {}, and {more} more (see --all)", names.join(", ")));
            }
        }
        lines.push(String::new());
    }
    let warnings = count(findings.len(), "warning", "warnings");
    lines.push(format!("The config is usable, with {warnings}."));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn as_json(findings: &[Finding], errors: &[Error]) -> serde_json::Value {
    let described = errors.iter().map(|error| match error.downcast_ref() {
        Some(Broken { file, line, cause }) => {
            json!({ "file": file, "line": line, "message": cause })
        }
        None => json!({ "file": null, "line": null, "message": super::describe(error) }),
    });
    let errors = Vec::from_iter(described);
    json!({ "usable": errors.is_empty(), "error": errors.first(), "errors": errors, "findings": findings })
}
