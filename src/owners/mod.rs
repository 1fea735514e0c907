//! Who owns a path, by the OWNERS files above it or else by CODEOWNERS. The caller fetches the files.

mod by_line;
mod codeowners;
mod cost;
mod cover;
mod filter;
mod format;
mod layout;
mod lint;
mod resolve;
mod roster;
mod source;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

pub use codeowners::{PLACES as CODEOWNERS_PLACES, split_line as split_codeowners_line};
pub use cost::Total;
pub use cover::smallest_cover;
pub use filter::{compile_regex, pattern_cost};
pub use layout::{Layout, SourceKind};
pub use lint::{Lint, lint};
pub use resolve::Owners;
pub use source::{MAX_FILE_BYTES, Mentions, Source};

use crate::domain::{Broken, CodeOwnersLine, Label, Login};

#[derive(Clone, Debug)]
pub struct Ownership {
    pub path: String,
    pub approvers: Arc<BTreeSet<Login>>,
    /// Those of the first file on the way up that gives the path any.
    pub nearest_approvers: Arc<BTreeSet<Login>>,
    pub reviewers: Arc<BTreeSet<Login>>,
    pub nearest_reviewers: Arc<BTreeSet<Login>>,
    pub required_reviewers: Arc<BTreeSet<Login>>,
    pub labels: Arc<BTreeSet<Label>>,
    /// Where the approvers come from, nearest first.
    pub approver_origins: Arc<[Origin]>,
    pub reviewer_origins: Arc<[Origin]>,
    pub requirement: Requirement,
    pub decided_by: DecidedBy,
    /// The file under which the notifier lists this path, once folded among the paths resolved
    /// with it. `None` if it needs no approval.
    pub listed_under: Option<String>,
}

#[derive(Clone, Debug)]
pub enum DecidedBy {
    Owners,
    CodeOwners(Arc<CodeOwnersLine>),
    /// No OWNERS file is above the path, and there is no CODEOWNERS file.
    NoFile,
}

impl Ownership {
    pub fn code_owners(&self) -> Option<&Arc<CodeOwnersLine>> {
        if let DecidedBy::CodeOwners(line) = &self.decided_by { Some(line) } else { None }
    }
}

/// The people that one file, or one of its filters, gives a path.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    pub file: String,
    pub filter: Option<String>,
    pub logins: Arc<BTreeSet<Login>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Requirement {
    /// One of the path's approvers.
    Approver,
    /// CODEOWNERS gives it no owner, so anybody with write access approves.
    Collaborator,
    /// `auto_approve_unowned_subfolders` spares it.
    Nothing,
    /// The path is a broken file with no owners above it, so a repository admin approves.
    Admin(Broken),
    /// A broken file governs the path, so nobody can approve.
    Blocked(Broken),
}
