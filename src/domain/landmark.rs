//! Things known to have happened on GitHub. A read that does not show one is older than it.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    CheckReport, CheckState, CommentId, EventKind, NodeId, RunId, Sha, Snapshot, Subject, digest,
};

/// A write's event is dated by its start, and its answer by its end.
const WRITE_TIME: SignedDuration = SignedDuration::from_secs(1);

/// Its times are GitHub's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Landmark {
    Updated(Timestamp),
    Event(NodeId),
    Comment {
        id: CommentId,
        at: Timestamp,
    },
    Edited {
        node: NodeId,
        digest: String,
    },
    Deleted(CommentId),
    Set {
        field: Field,
        at: Timestamp,
    },
    Check {
        commit: Sha,
        report: CheckReport,
    },
    RunStarted {
        run: RunId,
        at: Timestamp,
    },
    /// In the merge queue, or out of it.
    Queued(bool),
    Conversation {
        node: NodeId,
        is_resolved: bool,
    },
    /// Of a branch.
    Tip {
        before: Sha,
        after: Sha,
    },
}

/// A part of a thread, with its value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Subject(Subject, bool),
    Open(bool),
    Draft(bool),
    Head(Sha),
    Base(String),
    Title(String),
    /// Its digest.
    Body(String),
    Milestone(Option<String>),
}

impl Landmark {
    /// Equal for two landmarks of which the later replaces the earlier.
    pub fn key(&self) -> String {
        match self {
            Self::Updated(_) => "updated".to_owned(),
            Self::Event(_) => "event".to_owned(),
            Self::Comment { id, .. } | Self::Deleted(id) => format!("comment-{id}"),
            Self::Edited { node, .. } => format!("edited-{node}"),
            Self::Set { field, .. } => field.key(),
            Self::Check { report, .. } => report.key(),
            Self::RunStarted { run, .. } => format!("started-{run}"),
            Self::Queued(_) => "queued".to_owned(),
            Self::Conversation { node, .. } => format!("conversation-{node}"),
            Self::Tip { after, .. } => format!("tip-{after}"),
        }
    }

    pub fn is_shown_by(&self, snapshot: &Snapshot) -> bool {
        let lists = |id| snapshot.comments.iter().any(|comment| comment.source.id == id);
        let events_from = |at| snapshot.events.iter().filter(move |event| event.at >= at);
        let pull = snapshot.open_pull();
        let checks = pull.and_then(|pull| pull.checks.as_ref());
        match self {
            Self::Updated(at) => snapshot.updated_at >= *at,
            Self::Event(node) => snapshot.events.iter().any(|event| event.node == *node),
            Self::Comment { id, at } => {
                lists(*id)
                    || events_from(*at)
                        .any(|it| matches!(it.what, EventKind::CommentDeleted { .. }))
            }
            Self::Edited { node, digest: wanted } => {
                snapshot.text_of(node).is_none_or(|text| digest([text]) == *wanted)
            }
            Self::Deleted(id) => !lists(*id),
            Self::Set { field, at } => {
                field.is_in(snapshot)
                    || snapshot.updated_at > *at
                    || events_from(*at - WRITE_TIME).any(|event| field.is_set_by(&event.what))
            }
            Self::Check { commit, report } => {
                let of_commit = checks.filter(|_| pull.is_some_and(|pull| pull.head == *commit));
                of_commit.is_none_or(|checks| report.is_shown_by(checks))
            }
            Self::RunStarted { run, at } => {
                let mut runs = checks.iter().flat_map(|checks| &checks.runs);
                runs.find(|it| it.id == *run).is_none_or(|it| match it.state {
                    CheckState::Unreleased => it.updated_at > *at,
                    CheckState::Pending => true,
                    _ => it.updated_at >= *at,
                })
            }
            Self::Queued(queued) => {
                pull.and_then(|pull| pull.merging.as_ref()).is_none_or(|it| it.in_queue == *queued)
            }
            Self::Conversation { node, is_resolved } => (pull.and_then(|it| it.merging.as_ref()))
                .is_none_or(|it| it.unresolved_conversations.contains(node) != *is_resolved),
            // Only a comparison can tell a later tip from an earlier one.
            Self::Tip { after, .. } => pull.is_none_or(|pull| pull.base_tip == *after),
        }
    }
}

impl Field {
    pub fn body(text: &str) -> Self {
        Self::Body(digest([text]))
    }

    fn key(&self) -> String {
        match self {
            Self::Subject(subject, _) => return format!("{subject:?}").to_ascii_lowercase(),
            Self::Open(_) => "open",
            Self::Draft(_) => "draft",
            Self::Head(_) => "head",
            Self::Base(_) => "base",
            Self::Title(_) => "title",
            Self::Body(_) => "body",
            Self::Milestone(_) => "milestone",
        }
        .to_owned()
    }

    fn is_in(&self, snapshot: &Snapshot) -> bool {
        let pull = snapshot.pull.as_ref();
        match self {
            Self::Subject(subject, on) => snapshot.subjects.contains(subject) == *on,
            Self::Open(open) => snapshot.is_open() == *open,
            Self::Draft(draft) => pull.is_none_or(|pull| pull.draft == *draft),
            Self::Head(head) => pull.is_none_or(|pull| pull.head == *head),
            Self::Base(branch) => pull.is_none_or(|pull| pull.own_base().0 == branch),
            Self::Title(title) => snapshot.title == *title,
            Self::Body(wanted) => digest([&snapshot.opening.body]) == *wanted,
            Self::Milestone(title) => snapshot.milestone == *title,
        }
    }

    /// This shows a value that somebody has changed again within its second.
    fn is_set_by(&self, event: &EventKind) -> bool {
        match (self, event) {
            (Self::Subject(ours, wanted), EventKind::Switched { subject, on }) => {
                (ours, wanted) == (subject, on)
            }
            (Self::Open(false), EventKind::Closed)
            | (Self::Open(true), EventKind::Reopened)
            | (Self::Title(_), EventKind::Retitled)
            | (Self::Milestone(_), EventKind::MilestoneChanged) => true,
            _ => false,
        }
    }
}
