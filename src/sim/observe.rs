//! What the simulator reports to whoever drives it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::activity::Scene;
use super::world::Reviewer;
use super::{MergeMethod, WorkflowState};
use crate::domain::RepoName;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Webhook {
    /// `X-GitHub-Delivery`, which a redelivery keeps.
    pub guid: String,
    /// `X-GitHub-Event`.
    pub event: String,
    pub body: Vec<u8>,
    /// `X-Hub-Signature-256`.
    pub signature: String,
}

/// A request that reached `/_sink/`, which stands in for any server other than GitHub.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sunk {
    /// From `/_sink/` on, without the query.
    pub path: String,
    /// By name, in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

/// Calls to GitHub, with 304s and failures but without token exchanges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Requests {
    pub reads: u64,
    pub writes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub repo: RepoName,
    /// 0 if the change concerns no thread.
    pub number: u64,
    pub kind: EffectKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum EffectKind {
    CommentPosted {
        id: u64,
        body: String,
    },
    CommentEdited {
        id: u64,
        body: String,
    },
    CommentDeleted {
        id: u64,
    },
    LabelAdded(String),
    LabelRemoved(String),
    Assigned(String),
    Unassigned(String),
    /// A login or `org/team`.
    ReviewRequested(String),
    ReviewUnrequested(String),
    Rerun(String),
    Released(String),
    Retitled(String),
    BodyEdited(String),
    /// `reason` is an issue's `state_reason`.
    Closed {
        reason: Option<String>,
    },
    Reopened,
    MilestoneSet(String),
    MilestoneCleared,
    StatusSet {
        context: String,
        state: String,
        description: Option<String>,
    },
    /// `state` is the conclusion, or until there is one the status.
    CheckRunCreated {
        name: String,
        state: String,
    },
    /// `payload` is the `client_payload` or the `inputs`. If it names no job, `job` is the event
    /// type or the workflow's file.
    Dispatched {
        job: String,
        payload: Value,
    },
    BranchDeleted(String),
    Reviewed {
        body: String,
        comments: Vec<String>,
    },
    /// In REST's spelling, such as `+1`.
    Reacted(String),
    Pinned,
    Unpinned,
    /// To this `org/name`.
    Transferred(String),
    Merged(MergeMethod),
    /// The base was merged into the head.
    BranchUpdated,
    Enqueued,
    Dequeued,
    BranchCreated(String),
    BranchMoved(String),
    /// In the repository, not on a thread.
    LabelCreated(String),
    LabelUpdated(String),
    PullRequestOpened {
        number: u64,
        base: String,
        title: String,
        body: String,
    },
}

/// A merge that the App made, or that a merge queue made of the App's entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MergeRecord {
    pub repo: RepoName,
    pub number: u64,
    pub at: Timestamp,
    pub head: String,
    pub base: String,
    /// The base's tip until then.
    pub base_before: String,
    /// Whether the head had that tip in its history.
    pub up_to_date: bool,
    pub method: MergeMethod,
    pub queued: bool,
    /// The base's new tip, with the first line of its message and the rest.
    pub commit: String,
    pub commit_title: String,
    pub commit_message: String,
    /// The pull request just before: its labels, and the statuses and checks on its head.
    pub view: ThreadView,
    /// The workflow runs on the head, unreleased ones too.
    pub runs: BTreeMap<String, WorkflowState>,
    pub last_read: Option<Reading>,
}

/// A pull request when the App last asked GraphQL for its labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    pub at: Timestamp,
    pub head: String,
    pub labels: Vec<String>,
}

impl MergeRecord {
    pub fn had_at_last_read(&self, label: &str) -> bool {
        self.last_read.iter().flat_map(|it| &it.labels).any(|it| it.eq_ignore_ascii_case(label))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitView {
    pub sha: String,
    pub parents: Vec<String>,
    /// As the commit names them.
    pub author: String,
    pub message: String,
}

/// A thread as it stands. Names are sorted, and in their first-known spelling.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ThreadView {
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    /// Logins and `org/team`s whose review is requested.
    pub reviewers: Vec<String>,
    pub state: String,
    pub title: String,
    pub milestone: Option<String>,
    /// The App's comments, oldest first.
    pub comments: Vec<CommentView>,
    /// Context to state, on the head.
    pub statuses: BTreeMap<String, String>,
    /// Context to description, for the statuses on the head that have one.
    #[serde(skip)]
    pub status_descriptions: BTreeMap<String, String>,
    /// Name to the state of the latest check run on the head, those of workflows included.
    #[serde(skip)]
    pub checks: BTreeMap<String, String>,
    #[serde(skip)]
    pub body: String,
    /// The bodies of the App's reviews and inline comments, oldest first.
    #[serde(skip)]
    pub reviews: Vec<String>,
    /// The App's reactions to comments and reviews, oldest first.
    #[serde(skip)]
    pub reactions: Vec<String>,
    #[serde(skip)]
    pub pinned: bool,
    /// As `org/name`.
    #[serde(skip)]
    pub transferred_to: Option<String>,
    #[serde(skip)]
    pub branch_deleted: bool,
    #[serde(skip)]
    pub author: String,
    /// A pull request's base, and its head's branch.
    #[serde(skip)]
    pub base: Option<String>,
    #[serde(skip)]
    pub branch: Option<String>,
    /// The head of its merge group, while it is in a merge queue.
    #[serde(skip)]
    pub merge_group: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CommentView {
    pub id: u64,
    pub body: String,
}

impl ThreadView {
    pub(super) fn of(scene: &Scene<'_>) -> Self {
        let thread = &*scene.thread;
        let pull = thread.pull.iter();
        let statuses = pull.clone().flat_map(|pull| scene.repo.checks.statuses(pull.head));
        let own = thread.comments.values().filter(|comment| comment.author == scene.site.bot);
        let described =
            statuses.clone().filter_map(|it| Some((it.context.clone(), it.description.clone()?)));
        let checks = pull.clone().flat_map(|pull| scene.repo.checks.latest_states(pull.head));
        let reviews = thread.reviews.values().filter(|it| it.summary.author == scene.site.bot);
        let reviewed = reviews.flat_map(|it| std::iter::once(&it.summary).chain(it.comments()));
        Self {
            labels: sorted(thread.labels.iter().map(|label| label.name.to_string())),
            assignees: sorted(thread.assignees.iter().map(|user| user.login.to_string())),
            reviewers: sorted(pull.flat_map(|pull| &pull.requested).map(Reviewer::name)),
            state: thread.state().to_owned(),
            title: thread.title.clone(),
            milestone: thread.milestone.as_ref().map(|it| it.title.clone()),
            status_descriptions: described.collect(),
            checks: checks.map(|(name, state)| (name.to_owned(), state.to_owned())).collect(),
            body: thread.body.clone(),
            reviews: reviewed.map(|it| it.body.clone()).filter(|body| !body.is_empty()).collect(),
            reactions: thread.reactions.iter().map(|(_, it)| (*it).to_owned()).collect(),
            pinned: thread.pinned,
            transferred_to: thread.transferred_to.as_ref().map(RepoName::to_string),
            branch_deleted: thread.pull.as_ref().is_some_and(|pull| pull.branch_deleted),
            author: thread.author.login.to_string(),
            base: thread.pull.as_ref().map(|pull| pull.base.clone()),
            branch: thread.pull.as_ref().map(|_| thread.head_branch()),
            merge_group: scene.repo.queue.group(thread.number).map(|it| it.head.to_string()),
            comments: own.map(|it| CommentView { id: it.id, body: it.body.clone() }).collect(),
            statuses: statuses.map(|it| (it.context.clone(), it.state.as_str().into())).collect(),
        }
    }
}

fn sorted(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}
