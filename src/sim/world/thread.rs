//! A pull request or issue.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;

use super::{
    Account, FileChange, Files, Milestone, NodeKind, Oid, Repo, RepoLabel, Site, Team, node_id,
};
use crate::domain::RepoName;
use crate::sim::{FileSpec, Reading, ReviewState, SimError};

#[derive(Clone)]
pub struct Thread {
    pub id: u64,
    pub number: u64,
    pub author: Account,
    pub title: String,
    pub body: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub edits: Versions,
    pub closed_at: Option<Timestamp>,
    /// Why an issue was last closed or reopened.
    pub state_reason: Option<&'static str>,
    pub milestone: Option<Milestone>,
    pub pinned: bool,
    pub transferred_to: Option<RepoName>,
    pub labels: Vec<RepoLabel>,
    pub assignees: Vec<Account>,
    /// Ids of the accounts that have left a plain comment, and so may be assigned.
    pub commenters: HashSet<u64>,
    pub comments: BTreeMap<u64, Comment>,
    pub reviews: BTreeMap<u64, Review>,
    /// The rest of the timeline.
    pub events: BTreeMap<u64, Event>,
    pub pull: Option<Pull>,
    pub started_jobs: Vec<String>,
    /// The App's, each with the id of the comment or review that it is to.
    pub reactions: Vec<(u64, &'static str)>,
}

#[derive(Clone)]
pub struct Pull {
    pub head: Oid,
    pub base: String,
    /// The base's tip when the pull request last changed. It goes stale, as on GitHub.
    pub base_oid: Oid,
    pub draft: bool,
    /// The fixture says that it conflicts, whatever its files are.
    pub stated_conflict: bool,
    /// Versions of files on the base that the fixture says merge cleanly. The head's version wins.
    pub compatible: Files,
    pub maintainer_can_modify: bool,
    /// As the fixture last listed them.
    pub files: Vec<FileSpec>,
    pub size: Size,
    pub requested: Vec<Reviewer>,
    /// The head's branch, if it is in the same repository.
    pub branch: Option<String>,
    pub branch_deleted: bool,
    pub merge: Option<Merge>,
    /// The inline comments whose conversations are resolved.
    pub resolved: HashSet<u64>,
    pub stack: Option<Arc<Stack>>,
    /// Shared with its past versions, since a read of one of those leaves its trace too.
    pub traces: Arc<Mutex<Traces>>,
}

/// One of GitHub's own.
pub struct Stack {
    pub base: String,
    /// From the lowest up. Merged ones stay.
    pub pulls: Vec<u64>,
}

/// What reading a pull request leaves behind.
#[derive(Default)]
pub struct Traces {
    pub mergeability: Option<MergeabilityJob>,
    pub last_read: Option<Reading>,
}

/// GitHub's work on whether one head merges onto one tip.
#[derive(Clone, Copy)]
pub struct MergeabilityJob {
    pub ends: (Oid, Oid),
    /// The call that first asked, and when.
    pub started: (u64, Timestamp),
    pub conflicts: bool,
    /// What the job before it found.
    pub conflicted: bool,
}

#[derive(Clone)]
pub struct Merge {
    pub by: Account,
    pub at: Timestamp,
    pub commit: Oid,
}

#[derive(Clone, Default)]
pub struct Size {
    /// Oldest first.
    pub commits: Vec<Oid>,
    pub files: usize,
    pub additions: u64,
    pub deletions: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reviewer {
    User(Account),
    Team(Arc<Team>),
}

#[derive(Clone)]
pub struct Comment {
    pub id: u64,
    pub author: Account,
    pub body: String,
    pub created_at: Timestamp,
    pub edits: Versions,
    /// Set for an inline comment whose writer said where it goes.
    pub place: Option<Place>,
}

#[derive(Clone)]
pub struct Place {
    pub path: String,
    pub line: u32,
}

/// Every version of a text, oldest first. Empty until it is first edited.
#[derive(Clone, Default)]
pub struct Versions(pub Vec<(Timestamp, String)>);

impl Versions {
    /// Returns the old text.
    pub fn rewrite(
        &mut self,
        text: &mut String,
        written: Timestamp,
        new: &str,
        now: Timestamp,
    ) -> String {
        if self.0.is_empty() {
            self.0.push((written, text.clone()));
        }
        self.0.push((now, new.to_owned()));
        std::mem::replace(text, new.to_owned())
    }

    pub fn latest(&self) -> Option<Timestamp> {
        self.0.last().map(|(at, _)| *at)
    }
}

#[derive(Clone)]
pub struct Review {
    /// The review's own id, author and body.
    pub summary: Comment,
    pub verdict: ReviewState,
    pub dismissed: bool,
    pub commit: Oid,
    /// Set in a review that exists only to hold this comment.
    pub inline: Option<Comment>,
    /// Inline comments submitted along with the body.
    pub attached: Vec<Comment>,
}

#[derive(Clone)]
pub struct Event {
    pub id: u64,
    pub actor: Account,
    pub at: Timestamp,
    pub kind: EventKind,
}

#[derive(Clone)]
pub enum EventKind {
    Labeled(RepoLabel),
    Unlabeled(RepoLabel),
    Assigned(Account),
    Unassigned(Account),
    ReviewRequested(Reviewer),
    ReviewRequestRemoved(Reviewer),
    ForcePushed { before: Oid, after: Oid },
    BaseChanged { from: String, to: String },
    Renamed { from: String, to: String },
    CommentDeleted { author: Account },
    ReviewDismissed { review: u64, was: ReviewState },
    Closed,
    Reopened,
    ReadyForReview,
    ConvertedToDraft,
    Milestoned(String),
    Demilestoned(String),
    Merged { commit: Oid, base: String },
    HeadDeleted(String),
    Pinned,
    Unpinned,
    Transferred,
    Enqueued,
    Dequeued(&'static str),
}

impl Thread {
    pub fn new(site: &mut Site, number: u64, author: Account, title: &str, body: &str) -> Self {
        let now = site.now();
        Self {
            id: site.next_id(),
            number,
            author,
            title: title.to_owned(),
            body: body.to_owned(),
            created_at: now,
            updated_at: now,
            edits: Versions::default(),
            closed_at: None,
            state_reason: None,
            milestone: None,
            pinned: false,
            transferred_to: None,
            labels: Vec::new(),
            assignees: Vec::new(),
            commenters: HashSet::new(),
            comments: BTreeMap::new(),
            reviews: BTreeMap::new(),
            events: BTreeMap::new(),
            pull: None,
            started_jobs: Vec::new(),
            reactions: Vec::new(),
        }
    }

    pub fn pull(&self) -> Result<&Pull, SimError> {
        self.pull.as_ref().ok_or(SimError::NotAPullRequest(self.number))
    }

    pub fn pull_mut(&mut self) -> Result<&mut Pull, SimError> {
        self.pull.as_mut().ok_or(SimError::NotAPullRequest(self.number))
    }

    pub fn merge(&self) -> Option<&Merge> {
        self.pull.as_ref()?.merge.as_ref()
    }

    pub fn state(&self) -> &'static str {
        if self.merge().is_some() { "merged" } else { self.rest_state() }
    }

    /// REST and webhooks call a merged pull request closed.
    pub fn rest_state(&self) -> &'static str {
        if self.closed_at.is_some() { "closed" } else { "open" }
    }

    pub fn head_branch(&self) -> String {
        let named = self.pull.as_ref().and_then(|pull| pull.branch.clone());
        named.unwrap_or_else(|| format!("change-{}", self.number))
    }

    /// The account that the head's repository belongs to.
    pub fn head_owner<'w>(&'w self, repo: &'w Repo) -> &'w str {
        let is_fork = self.pull.as_ref().is_some_and(|pull| pull.branch.is_none());
        if is_fork { self.author.login.as_str() } else { repo.name.org() }
    }

    pub fn node_kind(&self) -> NodeKind {
        if self.pull.is_some() { NodeKind::PullRequest } else { NodeKind::Issue }
    }

    pub fn node_id(&self, repo: &Repo) -> String {
        node_id(self.node_kind(), &[repo.id, self.number])
    }

    pub fn item_node_id(&self, repo: &Repo, kind: NodeKind, id: u64) -> String {
        node_id(kind, &[repo.id, self.number, id])
    }

    pub fn inline_comments(&self) -> impl DoubleEndedIterator<Item = (&Review, &Comment)> {
        self.reviews.values().flat_map(|review| review.comments().map(move |it| (review, it)))
    }
}

impl Pull {
    /// From a fork, and ready for review.
    pub fn new(repo: &Repo, head: Oid, base: &str, base_tip: Oid) -> Self {
        let mut pull = Self {
            head,
            base: base.to_owned(),
            base_oid: base_tip,
            draft: false,
            stated_conflict: false,
            compatible: Files::new(),
            maintainer_can_modify: false,
            files: Vec::new(),
            size: Size::default(),
            requested: Vec::new(),
            branch: None,
            branch_deleted: false,
            merge: None,
            resolved: HashSet::new(),
            stack: None,
            traces: Arc::default(),
        };
        pull.remeasure(repo, base_tip);
        pull
    }

    pub fn traces(&self) -> MutexGuard<'_, Traces> {
        self.traces.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn conflicts(&self, repo: &Repo) -> bool {
        let merge = |tip: &Oid| repo.git.merge(*tip, self.head, &self.compatible);
        self.stated_conflict || repo.branches.get(&self.base).and_then(merge).is_none()
    }

    /// For a head that no fixture described.
    pub fn list_files(&mut self, repo: &Repo) {
        let kept = self.changes_at(repo, self.head).into_iter().filter(|it| it.new.is_some());
        self.files = kept.map(|change| change.path.as_str().into()).collect();
    }

    /// What a commit of this pull request changes.
    pub fn changes_at(&self, repo: &Repo, commit: Oid) -> Vec<FileChange> {
        repo.git.changes(repo.git.compare(self.base_oid, commit).merge_base, commit)
    }

    /// Measures the head against the base's tip, after either has been replaced.
    pub fn remeasure(&mut self, repo: &Repo, base_tip: Oid) {
        let history = repo.git.compare(base_tip, self.head);
        let changes = repo.git.changes(history.merge_base, self.head);
        self.base_oid = base_tip;
        self.size = Size {
            commits: history.ahead,
            files: changes.len(),
            additions: changes.iter().map(|change| change.additions).sum(),
            deletions: changes.iter().map(|change| change.deletions).sum(),
        };
    }
}

impl Reviewer {
    pub fn name(&self) -> String {
        match self {
            Self::User(user) => user.login.to_string(),
            Self::Team(team) => format!("{}/{}", team.org, team.slug),
        }
    }
}

impl Comment {
    pub fn new(site: &mut Site, author: &Account, body: &str) -> Self {
        Self {
            id: site.next_id(),
            author: author.clone(),
            body: body.to_owned(),
            created_at: site.now(),
            place: None,
            edits: Versions::default(),
        }
    }

    /// Returns the old body.
    pub fn rewrite(&mut self, body: &str, now: Timestamp) -> String {
        self.edits.rewrite(&mut self.body, self.created_at, body, now)
    }

    pub fn updated_at(&self) -> Timestamp {
        self.edits.latest().unwrap_or(self.created_at)
    }
}

impl Review {
    pub fn comments(&self) -> impl DoubleEndedIterator<Item = &Comment> {
        self.inline.iter().chain(&self.attached)
    }

    pub fn state(&self) -> &'static str {
        if self.dismissed { "dismissed" } else { self.verdict.as_str() }
    }
}
