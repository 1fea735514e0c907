//! A thread as GitHub shows it now.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Checks, Comment, Event, InstallationId, Label, Layer, Login, MergeMethod, NodeId, Protection,
    Queued, RepoId, RepoName, Sha, Subject, ThreadKey,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Repository {
    pub id: RepoId,
    pub node: NodeId,
    pub installation: InstallationId,
    pub name: RepoName,
    pub private: bool,
    pub archived: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[serde(alias = "OPEN")]
    Open,
    #[serde(alias = "CLOSED")]
    Closed,
    #[serde(alias = "MERGED")]
    Merged,
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub key: ThreadKey,
    pub repo: Repository,
    pub repo_url: String,
    /// GitHub's clock when it answered.
    pub read_at: Timestamp,
    pub updated_at: Timestamp,
    /// When an issue came from another repository, with a conversation that has been acted on there.
    pub transferred_at: Option<Timestamp>,
    pub title: String,
    pub milestone: Option<String>,
    /// Name and tip. An empty repository has none.
    pub default_branch: Option<(String, Sha)>,
    pub status: Status,
    pub opening: Comment,
    /// The labels, assignees and requested reviewers that are on.
    pub subjects: BTreeSet<Subject>,
    pub pull: Option<Pull>,
    /// From where the journal ends, and perhaps some before.
    pub comments: Vec<Comment>,
    pub events: Vec<Event>,
    pub reread: BTreeMap<NodeId, Reread>,
    /// The lists in which GitHub gave a null for an entry, such as `labels`.
    pub gaps: BTreeSet<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Pull {
    pub head: Sha,
    /// Of the head. Absent where GitHub lists another commit last.
    pub first_parent: Option<Sha>,
    pub head_branch: String,
    pub from_fork: bool,
    /// Added and deleted.
    pub lines: u64,
    /// Absent until GitHub has worked it out.
    pub conflicts: Option<bool>,
    pub merged: Option<(Sha, Timestamp)>,
    /// Absent where nothing merges.
    pub merging: Option<MergeFacts>,
    /// Where its change is bound for, and so whose config, owners and checks judge it. For a layer
    /// that is the base of the whole stack, since its author controls the branches in between.
    pub base_branch: String,
    pub base_tip: Sha,
    /// Present while it is open and in a stack.
    pub layer: Option<Layer>,
    pub draft: bool,
    /// Absent where no enabled feature reads checks.
    pub checks: Option<Checks>,
}

/// What GitHub itself says about merging.
#[derive(Clone, Debug)]
pub struct MergeFacts {
    pub allowed_methods: Vec<MergeMethod>,
    pub can_be_rebased: bool,
    pub blocked: bool,
    /// GitHub has worked out that no rule of the branch stands in the way.
    pub is_clear: bool,
    /// The base's classic branch protection.
    pub protection: Protection,
    /// Those with write access whose last review approves, and those whose last requests changes.
    pub approving: Vec<Login>,
    pub objecting: Vec<Login>,
    pub unresolved_conversations: Vec<NodeId>,
    /// Whether the branch's rules want it brought up to date. Absent until GitHub has worked it out.
    pub must_catch_up: Option<bool>,
    /// Absent where the branch requires no review.
    pub review_approved: Option<bool>,
    pub review_required: bool,
    pub has_queue: bool,
    pub in_queue: bool,
    pub queued: Option<Queued>,
    pub group: Option<MergeGroup>,
}

/// The commit on which the merge queue is testing a pull request.
#[derive(Clone, Debug)]
pub struct MergeGroup {
    pub head: Sha,
    /// The statuses that it has so far.
    pub contexts: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reread {
    /// With its text, if it is a plain comment.
    Standing(Option<String>),
    Dismissed,
    Gone,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangedFile {
    pub path: String,
    pub renamed_from: Option<String>,
    /// Absent for a deleted file.
    pub blob: Option<Sha>,
    /// Added and deleted. Absent where the list came from trees.
    pub lines: Option<u64>,
}

/// What decides whether an idle thread ages.
#[derive(Debug)]
pub struct ThreadOutline {
    pub is_pull: bool,
    pub labels: Vec<Label>,
    pub has_milestone: bool,
    pub is_assigned: bool,
}

impl Snapshot {
    /// One of the lists that can have [gaps](Self::gaps).
    pub const CONVERSATION: &str = "comments and events";

    pub fn is_open(&self) -> bool {
        self.status == Status::Open
    }

    pub fn is_default_branch(&self, name: &str) -> bool {
        self.default_branch.as_ref().is_some_and(|(default, _)| default == name)
    }

    pub fn open_pull(&self) -> Option<&Pull> {
        self.pull.as_ref().filter(|_| self.is_open())
    }

    /// The present text of a plain comment, if this read saw it.
    pub fn text_of(&self, node: &NodeId) -> Option<&str> {
        let listed = || self.comments.iter().find(|comment| comment.node == *node);
        match self.reread.get(node) {
            Some(Reread::Standing(text)) => text.as_deref(),
            _ => listed().map(|comment| comment.body.as_str()),
        }
    }
}

impl Pull {
    /// The base that GitHub shows for it, with its tip.
    pub fn own_base(&self) -> (&str, &Sha) {
        let of_layer =
            self.layer.as_ref().map(|layer| (&*layer.own_base.name, &layer.own_base.tip));
        of_layer.unwrap_or((&self.base_branch, &self.base_tip))
    }

    pub fn is_upper_layer(&self) -> bool {
        let has_one_below = self.layer.as_ref().is_some_and(|layer| layer.below.is_some());
        has_one_below || self.own_base().0 != self.base_branch
    }

    pub fn is_in_githubs_stack(&self) -> bool {
        self.layer.as_ref().is_some_and(|layer| layer.is_known_to_github)
    }
}

impl ChangedFile {
    /// A rename counts as both of its paths.
    pub fn paths(files: &[Self]) -> BTreeSet<&str> {
        let both = files.iter().flat_map(|file| [Some(&file.path), file.renamed_from.as_ref()]);
        both.flatten().map(String::as_str).collect()
    }
}
