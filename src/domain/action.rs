//! Things that are done once. They wait in the outbox until GitHub shows that they are done.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Actor, CommentKey, Label, Login, Message, NodeId, RepoName, RunId, Sha, StatusState, Subject,
};

/// The one comment in which everything about a text or an occasion is said.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Addressee {
    pub key: CommentKey,
    pub actor: Actor,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    /// The command that this answers.
    pub command: Option<String>,
    pub message: Message,
}

/// `asker` hears of it if GitHub refuses.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Switch {
        subject: Subject,
        on: bool,
        asker: Option<Addressee>,
    },
    Edit {
        edit: Edit,
        asker: Option<Addressee>,
    },
    /// Done once the run is past `attempt`, or released.
    Workflow {
        run: RunId,
        attempt: u32,
        name: String,
        start: RunStart,
        asker: Option<Addressee>,
    },
    StartJob {
        job: JobOrder,
        asker: Option<Addressee>,
    },
    /// Dropped if the context has reported after `decided_at`.
    SetStatus {
        status: StatusOrder,
        decided_at: Timestamp,
    },
    /// Stands in for another App's check run of that name.
    SetCheck {
        head: Sha,
        name: String,
        passed: bool,
        summary: String,
    },
    DeleteBranch {
        name: String,
    },
    Backport {
        order: BackportOrder,
        asker: Addressee,
    },
    Reply {
        to: Addressee,
        remarks: Vec<Remark>,
    },
    /// For a command that would otherwise leave no sign of having been read.
    React {
        to: Addressee,
        comment: NodeId,
        reaction: Reaction,
    },
    /// Deletes a comment of ours.
    Retract {
        key: CommentKey,
    },
}

/// Spelt as GitHub's `ReactionContent` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Reaction {
    /// Obeyed.
    ThumbsUp,
    /// It has no meaning there.
    Confused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Title(String),
    /// Dropped if the body is no longer `from`.
    Body {
        from: String,
        to: String,
    },
    Milestone(Option<Milestone>),
    Close {
        not_planned: bool,
    },
    Reopen,
    Pin(bool),
    Transfer {
        name: RepoName,
        node: NodeId,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    pub number: i64,
    pub title: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStart {
    FailedJobs,
    Whole,
    /// A fork's run that waits for permission.
    Release,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobOrder {
    /// The same in every attempt to start it, so that a runner can tell a repeat.
    pub id: String,
    /// Counts the thread's starts.
    #[serde(default)]
    pub sequence: u32,
    pub name: String,
    pub head: Sha,
    pub base_branch: String,
    pub base: Sha,
    /// Still to be written.
    pub pending: Option<StatusOrder>,
    pub started_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatusOrder {
    pub commit: Sha,
    pub context: String,
    pub state: StatusState,
    pub description: String,
    pub url: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BackportOrder {
    pub target: String,
    pub branch: String,
    pub merge_commit: Sha,
    pub title: String,
    pub body: Message,
    pub labels: Vec<Label>,
    pub assignee: Option<Login>,
    pub issue_on_conflict: bool,
}

impl Action {
    /// Adds a remark to the addressee's reply in `outbox`, starting one if need be.
    pub fn tell(outbox: &mut Vec<Self>, addressee: &Addressee, remark: Remark) {
        let reply = outbox.iter_mut().find_map(|action| match action {
            Self::Reply { to, remarks } if to.key == addressee.key => Some(remarks),
            _ => None,
        });
        match reply {
            Some(remarks) if remarks.contains(&remark) => {}
            Some(remarks) => remarks.push(remark),
            None => outbox.push(Self::Reply { to: addressee.clone(), remarks: vec![remark] }),
        }
    }
}

impl Edit {
    /// Whether the two set the same thing, so that only the later one counts.
    pub fn competes_with(&self, other: &Self) -> bool {
        let sets_state = |edit: &Self| matches!(edit, Self::Close { .. } | Self::Reopen);
        std::mem::discriminant(self) == std::mem::discriminant(other)
            || sets_state(self) && sets_state(other)
    }

    /// The template of the reply that says it was done, which is withheld if it was not.
    pub fn confirmation(&self) -> Option<&'static str> {
        match self {
            Self::Close { .. } => Some("closed"),
            Self::Reopen => Some("reopened"),
            _ => None,
        }
    }
}

impl StatusOrder {
    /// GitHub's limit.
    pub const MAX_DESCRIPTION_CHARS: usize = 140;

    pub fn new(commit: &Sha, context: &str, state: StatusState, description: &str) -> Self {
        // GitHub also refuses characters outside the Basic Multilingual Plane.
        let mut chars = description.chars().filter(|c| c.len_utf8() < 4 && !c.is_control());
        let mut description: String = chars.by_ref().take(Self::MAX_DESCRIPTION_CHARS).collect();
        if chars.next().is_some() {
            description.pop();
            description.push('…');
        }
        Self { commit: commit.clone(), context: context.to_owned(), state, description, url: None }
    }

    pub fn linking(self, url: Option<&str>) -> Self {
        Self { url: url.map(String::from), ..self }
    }
}
