//! `bowsprit owners lint`: what is wrong with a checkout's OWNERS and CODEOWNERS files.

use std::fmt::{self, Display, Formatter};

use serde_json::json;

use super::checkout::Contents;
use super::output::{Answer, ERROR, WARNING, counted};
use crate::owners::{Layout, Lint, lint};
use crate::terminal::printable;

const EXAMPLES: &str = "\
Examples:
  bowsprit owners lint
  bowsprit owners lint --repo ../widgets --strict --json

Exits with 1 if a file is broken, or CODEOWNERS has a bad line.";

/// Find broken files, lines and filters that do nothing, and unknown aliases
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Exit with 1 for warnings too
    #[arg(long)]
    strict: bool,
}

pub(super) struct Lints {
    found: Vec<Lint>,
    files_read: usize,
    strict: bool,
}

impl Lints {
    pub fn new(args: &Args, layout: &Layout, contents: &Contents) -> Self {
        let found = lint(layout, &contents.sources, &contents.files);
        Self { found, files_read: contents.sources.len(), strict: args.strict }
    }

    fn errors_and_warnings(&self) -> (Vec<&Lint>, Vec<&Lint>) {
        self.found.iter().partition(|lint| lint.kind.is_error())
    }
}

impl Answer for Lints {
    fn json(&self) -> serde_json::Value {
        let (errors, warnings) = self.errors_and_warnings();
        json!({ "files_read": self.files_read, "errors": errors, "warnings": warnings })
    }

    fn passes(&self) -> bool {
        let (errors, warnings) = self.errors_and_warnings();
        errors.is_empty() && (warnings.is_empty() || !self.strict)
    }
}

impl Display for Lints {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (errors, warnings) = self.errors_and_warnings();
        for (lints, style, word) in [(&warnings, WARNING, "warning"), (&errors, ERROR, "error")] {
            for lint in lints {
                writeln!(f, "{style}{word}:{style:#} {}", printable(&lint.at))?;
            }
        }
        let (errors, warnings) =
            (counted(errors.len(), "error"), counted(warnings.len(), "warning"));
        writeln!(f, "{} read: {errors}, {warnings}.", counted(self.files_read, "file"))
    }
}
