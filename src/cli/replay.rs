//! `bowsprit replay`: thread fixtures, through the real engine against the simulated GitHub.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::files::{self, TemplateFiles};
use crate::replay::{self, Fixture};
use crate::sim;
use crate::terminal::{self, printable};

const EXAMPLES: &str = "\
Examples:
  bowsprit replay fixtures/review.yaml
  bowsprit replay --json policy/*.yaml

Exits with 1 if an `expect` block does not hold, and with 2 if a fixture is unusable.";

/// Play thread fixtures against a simulated GitHub, and check their `expect` blocks
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print one JSON line per step, instead of the timeline
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    templates: TemplateFiles,

    /// YAML or JSON, with any number of threads in each
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let templates = Arc::new(args.templates.load(None)?);
    let mut fixtures = Vec::new();
    for path in &args.files {
        fixtures.extend(Fixture::parse_all(&path.to_string_lossy(), &files::read_text(path)?)?);
    }
    let key = sim::AppKey::generate().context("cannot make a key for the simulated App")?;
    let (mut checked, mut failed) = (0, 0);
    for fixture in &fixtures {
        for warning in files::unsupported(&fixture.config()) {
            anstream::eprintln!("warning: {}: {}", printable(fixture.title()), printable(warning));
        }
        let steps = replay::play(fixture, key.clone(), Arc::clone(&templates)).await?;
        if args.json {
            terminal::print(&replay::json_lines(&steps)?)?;
        } else {
            terminal::print(&replay::timeline(fixture, &steps, &templates)?)?;
        }
        for (step, played) in fixture.steps.iter().zip(&steps) {
            checked += usize::from(step.expect.is_some());
            failed += usize::from(!played.unmet.is_empty());
            for unmet in &played.unmet {
                anstream::eprintln!("{}", printable(fixture.blame(step, unmet)));
            }
        }
    }
    if !args.json && checked > 0 {
        terminal::print(&format!("{} of {checked} expectations hold\n", checked - failed))?;
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
