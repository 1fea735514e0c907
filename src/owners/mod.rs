//! Who owns a path, by the OWNERS files above it. The caller fetches the files.

mod cover;
mod filter;
mod format;
mod layout;
mod resolve;
mod roster;
mod source;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use cover::smallest_cover;
pub use layout::{Layout, PRECONFIGURED_DENYLIST, SourceKind};
pub use resolve::Owners;
pub use source::{MAX_FILE_BYTES, Source};

use crate::domain::{Label, Login};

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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Broken {
    pub file: String,
    pub line: Option<usize>,
    pub cause: String,
}

impl Broken {
    pub fn new(file: &str, problem: &crate::yaml::Problem) -> Self {
        Self {
            file: file.to_owned(),
            line: problem.line,
            cause: problem.cause.clone(),
        }
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}
