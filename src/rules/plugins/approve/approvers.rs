//! The standing approvals, person by person.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet};

use super::seen::{self, SeenPaths};
use crate::domain::{Actor, ActorKind, Granted, Revision, UserId};
use crate::rules::ledger::Standing;
use crate::rules::view::Thread;

pub struct Approver {
    pub actor: Actor,
    /// Of their latest approval.
    pub url: String,
    pub no_issue: bool,
    approvals: Vec<Approval>,
}

/// One `/approve`, or one approving review.
struct Approval {
    /// Absent for every path.
    files: Option<Vec<GlobSet>>,
    revision_seen: Option<usize>,
}

impl Approval {
    fn names(&self, path: &str) -> bool {
        self.files.as_ref().is_none_or(|files| files.iter().any(|globs| globs.is_match(path)))
    }
}

impl Approver {
    fn new(actor: &Actor, url: &str) -> Self {
        Self { actor: actor.clone(), url: url.to_owned(), no_issue: false, approvals: Vec::new() }
    }

    /// By login.
    pub fn all(thread: &Thread, standing: &Standing, revisions: &[Revision]) -> Vec<Self> {
        let mut approvers: BTreeMap<UserId, Self> = BTreeMap::new();
        if standing.author_approves_implicitly(thread) {
            let approvals = vec![Approval { files: None, revision_seen: Some(usize::MAX) }];
            approvers.insert(
                thread.author.id,
                Self { approvals, ..Self::new(thread.author, thread.url) },
            );
        }
        for grant in &standing.grants {
            let Granted::Approval { no_issue, files, .. } = &grant.what else { continue };
            let approver = approvers.entry(grant.by.id).or_insert_with(|| Self::new(&grant.by, ""));
            (approver.actor, approver.url) = (grant.by.clone(), grant.url.clone());
            approver.no_issue |= no_issue;
            let globs = || files.iter().filter_map(|glob| compile(glob).ok()).collect();
            approver.approvals.push(Approval {
                files: (!files.is_empty()).then(globs),
                revision_seen: seen::revision_seen(revisions, grant),
            });
        }
        let mut approvers: Vec<_> =
            approvers.into_values().filter(|it| it.actor.kind != ActorKind::Nobody).collect();
        approvers.sort_by(|a, b| a.actor.login.cmp(&b.actor.login));
        approvers
    }

    /// The author, who has said nothing.
    pub fn is_implied(&self) -> bool {
        self.approvals.iter().all(|approval| approval.revision_seen == Some(usize::MAX))
    }

    /// Whether an approval was meant for the path, even if that has changed since.
    pub fn names(&self, path: &str) -> bool {
        self.approvals.iter().any(|approval| approval.names(path))
    }

    pub fn covers(&self, path: &str, seen: &SeenPaths) -> bool {
        self.approvals.iter().any(|it| it.names(path) && seen.includes(it.revision_seen, path))
    }
}

/// `*` stays within a directory, `**` crosses them, and a trailing `/` means all below.
pub fn compile(glob: &str) -> Result<GlobSet, globset::Error> {
    let glob = glob.trim_start_matches("./").trim_start_matches('/');
    let glob = if glob.ends_with('/') { format!("{glob}**") } else { glob.to_owned() };
    GlobSet::new([GlobBuilder::new(&glob).literal_separator(true).build()?])
}
