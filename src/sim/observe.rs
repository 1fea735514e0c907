//! What the simulator reports to whoever drives it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::activity::Scene;
use super::world::Reviewer;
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

/// Calls to GitHub, with 304s and failures but without token exchanges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Requests {
    pub reads: u64,
    pub writes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub repo: RepoName,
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
        Self {
            labels: sorted(thread.labels.iter().map(|label| label.name.to_string())),
            assignees: sorted(thread.assignees.iter().map(|user| user.login.to_string())),
            reviewers: sorted(pull.flat_map(|pull| &pull.requested).map(Reviewer::name)),
            state: thread.state().to_owned(),
            title: thread.title.clone(),
            milestone: None,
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
