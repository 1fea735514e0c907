//! `bowsprit owners coverage`: the files that too few people can approve.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use serde_json::json;

use super::checkout::Contents;
use super::output::{Answer, ERROR, FAINT, OFFLINE, STRONG, WARNING, counted, list};
use crate::domain::{Broken, CodeOwnersLine, Login};
use crate::owners::{Layout, Owners, Ownership, Requirement};
use crate::terminal::printable;

/// Per gap, in the text. JSON has them all.
const SHOWN_PATHS: usize = 5;

const EXAMPLES: &str = "\
Examples:
  bowsprit owners coverage
  bowsprit owners coverage --min-approvers 2 --json

Exits with 1 if a file has fewer approvers than --min-approvers.";

/// List the files that have no approver, or only one
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many approvers each file must have. A team counts as two
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_approvers: usize,
}

pub(super) struct Coverage {
    files: usize,
    needing_none: usize,
    min_approvers: usize,
    gaps: Vec<Gap>,
}

/// Files that have the same few approvers, for the same reason.
struct Gap {
    /// Where to add people, or what to repair.
    file: String,
    code_owners: Option<Arc<CodeOwnersLine>>,
    /// They have no owner, which lets anybody with write access approve.
    is_open_to_all: bool,
    approvers: BTreeSet<Login>,
    broken: Option<Broken>,
    paths: Vec<String>,
}

/// A team's members are unknown offline, but it is rarely one person.
fn headcount(approvers: &BTreeSet<Login>) -> usize {
    approvers.iter().map(|name| if name.team().is_some() { 2 } else { 1 }).sum()
}

impl Coverage {
    pub fn new(args: &Args, layout: Layout, contents: Contents) -> Self {
        let root_file = layout.owners_file.clone();
        // A name that no account can have approves nothing.
        let people = |name: &Login| Vec::from_iter(name.is_well_formed().then(|| name.clone()));
        let resolved = Owners::new(layout, contents.sources)
            .resolve(contents.files.iter().map(String::as_str), &people);
        let (mut gaps, mut needing_none) = (BTreeMap::new(), 0);
        for ownership in resolved {
            let code_owners = ownership.code_owners().cloned();
            let Ownership { path, approvers, approver_origins, requirement, .. } = ownership;
            let is_open_to_all = requirement == Requirement::Collaborator;
            let broken = match requirement {
                Requirement::Nothing => {
                    needing_none += 1;
                    continue;
                }
                Requirement::Approver | Requirement::Collaborator => None,
                Requirement::Admin(broken) | Requirement::Blocked(broken) => Some(broken),
            };
            let count = headcount(&approvers);
            if count < args.min_approvers.max(2) {
                let own = approver_origins.first().map_or(&root_file, |origin| &origin.file);
                let own = code_owners.as_ref().map_or(own, |line| &line.file);
                let line = code_owners.as_ref().and_then(|line| line.number);
                let file = broken.as_ref().map_or(own, |broken| &broken.file).clone();
                let gap = gaps
                    .entry((count, file.clone(), line, approvers.clone()))
                    .or_insert_with(|| Gap {
                        file,
                        code_owners,
                        is_open_to_all,
                        approvers: (*approvers).clone(),
                        broken,
                        paths: Vec::new(),
                    });
                gap.paths.push(path);
            }
        }
        let gaps = gaps.into_values().collect();
        Self { files: contents.files.len(), needing_none, min_approvers: args.min_approvers, gaps }
    }

    fn files_with(&self, approvers: usize) -> usize {
        let gaps = self.gaps.iter().filter(|gap| headcount(&gap.approvers) == approvers);
        gaps.map(|gap| gap.paths.len()).sum()
    }

    fn falls_short(&self, gap: &Gap) -> bool {
        headcount(&gap.approvers) < self.min_approvers
    }
}

impl Answer for Coverage {
    fn json(&self) -> serde_json::Value {
        let gaps = self.gaps.iter().map(|Gap { file, code_owners, approvers, broken, paths, .. }| {
            let mut gap =
                json!({ "file": file, "approvers": approvers, "broken": broken, "paths": paths });
            if let Some(line) = code_owners {
                gap["code_owners"] = json!(line);
            }
            gap
        });
        json!({
            "files": self.files,
            "no_approver": self.files_with(0),
            "one_approver": self.files_with(1),
            "no_approval_needed": self.needing_none,
            "gaps": gaps.collect::<Vec<_>>(),
            "collaborators_checked": false,
        })
    }

    fn passes(&self) -> bool {
        !self.gaps.iter().any(|gap| self.falls_short(gap))
    }
}

impl Display for Coverage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for gap in &self.gaps {
            let style = if self.falls_short(gap) { ERROR } else { WARNING };
            let who = match gap.approvers.is_empty() {
                true if gap.is_open_to_all => "No owner, so anyone with write access,".to_owned(),
                true => "No approver".to_owned(),
                false => format!("Only {}", list(&gap.approvers)),
            };
            let from = (gap.broken.as_ref().map(printable))
                .or_else(|| gap.code_owners.as_ref().map(printable))
                .unwrap_or_else(|| printable(&gap.file));
            let files = counted(gap.paths.len(), "file");
            writeln!(f, "{style}{who}{style:#} for {files}  {FAINT}({from}){FAINT:#}")?;
            for path in gap.paths.iter().take(SHOWN_PATHS) {
                writeln!(f, "  {}", printable(path))?;
            }
            if gap.paths.len() > SHOWN_PATHS {
                writeln!(f, "  and {} more", gap.paths.len() - SHOWN_PATHS)?;
            }
        }
        let (files, none, one) =
            (counted(self.files, "file"), self.files_with(0), self.files_with(1));
        writeln!(
            f,
            "{STRONG}{files}:{STRONG:#} {none} with no approver, {one} with one, {} needing none.",
            self.needing_none
        )?;
        writeln!(f, "{FAINT}{OFFLINE}{FAINT:#}")
    }
}
