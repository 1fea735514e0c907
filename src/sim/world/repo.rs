//! A repository, apart from its threads.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::checks::Checks;
use super::{Account, Git, NodeKind, Oid, Protection, Queue, Site, node_id};
use crate::domain::{Label, Login, RepoName};
use crate::sim::{MergeMethod, Permission, SimError};

const LONGEST_LABEL: usize = 50;

#[derive(Clone)]
pub struct Repo {
    pub id: u64,
    pub name: RepoName,
    /// Index into [`Site::orgs`].
    pub org: usize,
    pub private: bool,
    pub archived: bool,
    pub created_at: Timestamp,
    /// Those with access of their own, not through the organisation.
    pub collaborators: BTreeMap<Login, Permission>,
    /// The names of their roles, for those who have one from `roles`.
    pub role_names: BTreeMap<Login, String>,
    pub labels: BTreeMap<Label, RepoLabel>,
    /// All open, and numbered from 1.
    pub milestones: Vec<Milestone>,
    pub protection: Protection,
    pub merge_methods: Vec<MergeMethod>,
    pub queue: Queue,
    pub lazy_mergeability: bool,
    pub behind_allow_list: bool,
    pub git: Git,
    /// The commit that a new base branch starts at.
    pub origin: Oid,
    pub branches: HashMap<String, Oid>,
    pub tags: BTreeMap<String, Tag>,
    /// To branches, oldest first.
    pub pushes: Vec<Push>,
    pub pushed_at: Timestamp,
    /// Those that the App made, by full name. A branch's present tip is in `branches`.
    pub own_refs: BTreeMap<String, Oid>,
    /// Branches whose pull requests have yet to follow them, each with who moved it.
    pub moved: Vec<(String, Account)>,
    pub checks: Checks,
    /// Comment id to thread number.
    pub comment_threads: HashMap<u64, u64>,
}

#[derive(Clone)]
pub struct Tag {
    /// For an annotated tag, its own object.
    pub tip: Oid,
    pub commit: Oid,
}

#[derive(Clone)]
pub struct Push {
    pub branch: String,
    pub before: Oid,
    pub after: Oid,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepoLabel {
    pub id: u64,
    pub name: Label,
    pub color: String,
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Milestone {
    pub id: u64,
    pub number: u64,
    pub title: String,
}

impl Repo {
    pub fn node_id(&self) -> String {
        node_id(NodeKind::Repository, &[self.id])
    }

    /// Creates the label if it is unknown.
    pub fn label(&mut self, site: &mut Site, name: &Label) -> Result<RepoLabel, SimError> {
        RepoLabel::check_name(name)?;
        let create = || RepoLabel::new(site, name);
        Ok(self.labels.entry(name.clone()).or_insert_with(create).clone())
    }

    /// The tip of a base branch, which is created on first use.
    pub fn branch(&mut self, name: &str) -> Result<Oid, SimError> {
        if !Self::is_branch_name(name) {
            return Err(SimError::BadBranch(name.to_owned()));
        }
        Ok(*self.branches.entry(name.to_owned()).or_insert(self.origin))
    }

    pub fn is_branch_name(name: &str) -> bool {
        let is_forbidden = |c: char| c.is_control() || " ~^:?*[\\".contains(c);
        let is_part = |it: &str| !(it.is_empty() || it.starts_with('.') || it.ends_with(".lock"));
        name.split('/').all(is_part) && !name.contains("..") && !name.contains(is_forbidden)
    }

    /// The merge queue's.
    pub fn first_merge_method(&self) -> MergeMethod {
        self.merge_methods.first().copied().unwrap_or_default()
    }

    /// A full commit id or a branch.
    pub fn resolve_commit(&self, revision: &str) -> Option<Oid> {
        self.resolve(revision).filter(|oid| self.git.commit(*oid).is_some())
    }

    /// A full object id or a branch.
    pub fn resolve(&self, revision: &str) -> Option<Oid> {
        let branch = match revision {
            "HEAD" => crate::sim::fixture::DEFAULT_BRANCH,
            _ => revision.strip_prefix("refs/heads/").unwrap_or(revision),
        };
        Oid::parse(revision).or_else(|| self.branches.get(branch).copied())
    }
}

impl RepoLabel {
    pub fn new(site: &mut Site, name: &Label) -> Self {
        Self {
            id: site.next_id(),
            name: name.clone(),
            color: "ededed".to_owned(),
            description: String::new(),
        }
    }

    pub fn check_name(name: &Label) -> Result<(), SimError> {
        if (1..=LONGEST_LABEL).contains(&name.as_str().chars().count()) {
            Ok(())
        } else {
            Err(SimError::BadLabel(name.to_string()))
        }
    }
}
