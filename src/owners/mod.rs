//! Who owns a path, by the OWNERS files above it. The caller fetches the files.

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

pub use cost::Total;
pub use cover::smallest_cover;
pub use filter::{compile_regex, pattern_cost};
pub use layout::{Layout, SourceKind};
pub use lint::{Lint, LintKind, lint};
pub use resolve::Owners;
pub use source::{MAX_FILE_BYTES, Mentions, Source};

use crate::domain::{Broken, Label, Login};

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
    /// The file under which the notifier lists this path, once folded among the paths resolved
    /// with it. `None` if it needs no approval.
    pub listed_under: Option<String>,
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
    /// `auto_approve_unowned_subfolders` spares it.
    Nothing,
    /// The path is a broken file with no owners above it, so a repository admin approves.
    Admin(Broken),
    /// A broken file governs the path, so nobody can approve.
    Blocked(Broken),
}
