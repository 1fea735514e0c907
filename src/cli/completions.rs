//! `bowsprit completions`

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  bowsprit completions bash > ~/.local/share/bash-completion/completions/bowsprit
  bowsprit completions zsh > ~/.zfunc/_bowsprit
  bowsprit completions fish > ~/.config/fish/completions/bowsprit.fish";

/// Print a shell's completion script
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    // Into memory, because the generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "bowsprit", &mut script);
    terminal::print(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
