//! What people said and did on a thread.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Actor, CommentId, Label, Login, MAX_LAG, NodeId, Sha};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    Body,
    Comment,
    Review,
    ReviewComment,
}

/// Where a text was written. The field order breaks ties between texts of one second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Source {
    pub id: CommentId,
    pub kind: SourceKind,
}

impl Source {
    pub const BODY: Self = Self { id: CommentId(0), kind: SourceKind::Body };
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            SourceKind::Body => write!(f, "body"),
            SourceKind::Comment => write!(f, "comment-{}", self.id),
            SourceKind::Review => write!(f, "review-{}", self.id),
            SourceKind::ReviewComment => write!(f, "review-comment-{}", self.id),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approved,
    ChangesRequested,
}

/// One shape for comments, reviews, review comments and the opening body.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comment {
    pub source: Source,
    pub node: NodeId,
    pub author: Actor,
    pub at: Timestamp,
    pub url: String,
    pub body: String,
    /// `body` may not be what was first written.
    pub edited: bool,
    /// Deleted or dismissed.
    pub withdrawn: bool,
    pub verdict: Option<Verdict>,
    /// The commit that a review was made on, or that a pull request was opened with.
    pub commit: Option<Sha>,
}

/// Something that both people and the bot switch on and off.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Label(Label),
    Assignee(Login),
    Reviewer(Login),
}

#[derive(Clone, Debug)]
pub enum EventKind {
    Switched {
        subject: Subject,
        on: bool,
    },
    ForcePushed {
        before: Option<Sha>,
        head: Option<Sha>,
    },
    Retargeted,
    Retitled,
    MilestoneChanged,
    Closed,
    Reopened,
    /// GitHub does not say which.
    CommentDeleted {
        author: Actor,
    },
}

#[derive(Clone, Debug)]
pub struct Event {
    pub node: NodeId,
    pub at: Timestamp,
    /// The comment listed before this event, which places it within its second.
    pub after: Source,
    pub actor: Actor,
    pub what: EventKind,
}

/// What a webhook knows that GitHub cannot tell later.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// As first written.
    Written(Comment),
    /// As it stood when it was deleted or dismissed.
    Withdrawn(Comment),
    Pushed {
        /// The head that it replaced.
        #[serde(default)]
        before: Option<Sha>,
        head: Sha,
        at: Timestamp,
        #[serde(default)]
        by: Option<Login>,
    },
    /// The bot itself brought the branch up to date.
    Updated { from: Sha, to: Sha },
    /// The merge queue wants a verdict on this commit.
    Grouped(Sha),
    /// It is its turn to age, if it is still idle.
    FoundIdle,
}

impl Evidence {
    /// Equal for two deliveries of one fact.
    pub fn key(&self) -> String {
        match self {
            Self::Written(comment) => format!("written-{}", comment.source),
            Self::Withdrawn(comment) => format!("withdrawn-{}", comment.source),
            Self::Pushed { head, at, .. } => format!("pushed-{head}-{}", at.as_second()),
            Self::Updated { to, .. } => format!("updated-{to}"),
            Self::Grouped(commit) => format!("grouped-{commit}"),
            Self::FoundIdle => "found-idle".to_owned(),
        }
    }
}

/// Evidence that no decision has used yet.
#[derive(Clone, Debug)]
pub struct ReceivedEvidence {
    pub evidence: Evidence,
    /// On our clock.
    pub received_at: Timestamp,
}

impl ReceivedEvidence {
    /// GitHub's answers can trail its webhooks. While evidence is fresh, they may yet bear it out.
    pub fn is_fresh(&self, now: Timestamp) -> bool {
        now.duration_since(self.received_at) < MAX_LAG
    }
}

impl Subject {
    pub fn label(&self) -> Option<&Label> {
        if let Self::Label(label) = self { Some(label) } else { None }
    }

    pub fn assignee(&self) -> Option<&Login> {
        if let Self::Assignee(login) = self { Some(login) } else { None }
    }

    pub fn reviewer(&self) -> Option<&Login> {
        if let Self::Reviewer(login) = self { Some(login) } else { None }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Label(label) => label.as_str(),
            Self::Assignee(login) | Self::Reviewer(login) => login.as_str(),
        }
    }
}
