//! The answer to the thread query, and its translation.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;

use super::stack::{Base, Stack};
use crate::domain::{
    Comment, CommentId, Event, EventKind, Login, MergeFacts, MergeGroup, MergeMethod, NodeId,
    Protection, Queued, RepoName, Sha, Source, SourceKind, Status, Subject,
};
use crate::github::checks::Head;
use crate::github::wire::{Account, Connection, Named, Oid, actor, big_id, verdict};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RepoFields {
    pub name_with_owner: RepoName,
    pub url: String,
    pub is_private: bool,
    pub is_archived: bool,
    pub default_branch_ref: Option<NamedRef>,
    #[serde(default)]
    merge_commit_allowed: bool,
    #[serde(default)]
    squash_merge_allowed: bool,
    #[serde(default)]
    rebase_merge_allowed: bool,
}

#[derive(Deserialize)]
pub struct NamedRef {
    pub name: String,
    pub target: Oid,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dated {
    pub created_at: Timestamp,
}

#[derive(Deserialize)]
pub struct Titled {
    pub title: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MergeFields {
    merge_state_status: String,
    review_decision: Option<String>,
    can_be_rebased: bool,
    is_merge_queue_enabled: bool,
    is_in_merge_queue: bool,
    merge_queue_entry: Option<QueueEntry>,
    latest_opinionated_reviews: Option<Connection<Opinion>>,
    pub review_threads: Connection<Conversation>,
}

#[derive(Deserialize)]
struct Opinion {
    state: String,
    author: Option<Account>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Conversation {
    id: NodeId,
    is_resolved: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct QueueEntry {
    /// Absent until the queue has built the group.
    enqueued_at: Timestamp,
    jump: bool,
    head_commit: Option<GroupHead>,
}

#[derive(Deserialize)]
struct GroupHead {
    oid: Sha,
    status: Option<GroupStatus>,
}

#[derive(Deserialize)]
struct GroupStatus {
    contexts: Vec<Context>,
}

#[derive(Deserialize)]
struct Context {
    context: String,
}

impl GroupHead {
    fn group(self) -> MergeGroup {
        let contexts = self.status.into_iter().flat_map(|status| status.contexts);
        MergeGroup { head: self.oid, contexts: contexts.map(|it| it.context).collect() }
    }
}

impl MergeFields {
    pub fn with(self, repo: &RepoFields, protection: Protection) -> MergeFacts {
        let methods = [
            (MergeMethod::Merge, repo.merge_commit_allowed),
            (MergeMethod::Squash, repo.squash_merge_allowed),
            (MergeMethod::Rebase, repo.rebase_merge_allowed),
        ];
        let reviewers = |state: &str| {
            let opinions = self.latest_opinionated_reviews.iter().flat_map(|it| &it.nodes);
            opinions
                .filter(|it| it.state == state)
                .map(|it| actor(it.author.as_ref()).login)
                .collect()
        };
        let unresolved = self.review_threads.nodes.iter().filter(|it| !it.is_resolved);
        MergeFacts {
            is_clear: matches!(&*self.merge_state_status, "CLEAN" | "HAS_HOOKS" | "UNSTABLE"),
            protection,
            approving: reviewers("APPROVED"),
            objecting: reviewers("CHANGES_REQUESTED"),
            unresolved_conversations: unresolved.map(|it| it.id.clone()).collect(),
            allowed_methods: methods.into_iter().filter(|it| it.1).map(|it| it.0).collect(),
            can_be_rebased: self.can_be_rebased,
            blocked: self.merge_state_status == "BLOCKED",
            must_catch_up: (self.merge_state_status != "UNKNOWN")
                .then_some(self.merge_state_status == "BEHIND"),
            queued: (self.merge_queue_entry.as_ref())
                .map(|entry| Queued { at: entry.enqueued_at, jumped: entry.jump }),
            review_approved: self.review_decision.as_ref().map(|decision| decision == "APPROVED"),
            review_required: self.review_decision.as_deref() == Some("REVIEW_REQUIRED"),
            has_queue: self.is_merge_queue_enabled,
            in_queue: self.is_in_merge_queue,
            group: self.merge_queue_entry.and_then(|it| it.head_commit).map(GroupHead::group),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    #[serde(rename = "__typename")]
    pub typename: String,
    id: NodeId,
    url: String,
    pub title: String,
    pub milestone: Option<Titled>,
    body: String,
    #[serde(alias = "issueState")]
    pub state: Status,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    last_edited_at: Option<Timestamp>,
    author: Option<Account>,
    pub labels: Connection<Named>,
    assignees: Connection<Person>,
    review_requests: Option<Connection<ReviewRequest>>,
    pub transfers: Option<Connection<Dated>>,
    pub timeline_items: Connection<Item>,
    pub reviews: Option<Connection<Review>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullFields {
    pub is_draft: bool,
    pub head_ref_oid: Sha,
    pub base_ref_name: String,
    pub base_ref_oid: Sha,
    pub base_ref: Option<Base>,
    pub stack: Option<Stack>,
    pub commits: Connection<PullCommit>,
    pub head_ref_name: String,
    pub is_cross_repository: bool,
    pub additions: u64,
    pub deletions: u64,
    pub mergeable: String,
    pub merged_at: Option<Timestamp>,
    pub merge_commit: Option<Oid>,
}

#[derive(Deserialize)]
pub struct PullCommit {
    pub commit: LastCommit,
}

#[derive(Deserialize)]
pub struct LastCommit {
    #[serde(flatten)]
    pub head: Head,
    parents: Connection<Option<Oid>>,
}

impl LastCommit {
    pub fn first_parent_of(&self, head: &Sha) -> Option<Sha> {
        let parent = self.parents.nodes.first()?.as_ref()?;
        (self.head.oid == *head).then(|| parent.oid.clone())
    }
}

/// A user or a team; empty for the kinds that we do not ask about.
#[derive(Deserialize)]
pub struct Person {
    #[serde(alias = "combinedSlug")]
    login: Option<Login>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReviewRequest {
    requested_reviewer: Option<Person>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Text {
    pub id: NodeId,
    #[serde(deserialize_with = "big_id")]
    pub full_database_id: CommentId,
    url: String,
    body: String,
    created_at: Timestamp,
    last_edited_at: Option<Timestamp>,
    author: Option<Account>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    #[serde(flatten)]
    pub text: Text,
    submitted_at: Option<Timestamp>,
    state: String,
    commit: Option<Oid>,
    pub comments: Connection<Text>,
}

#[derive(Deserialize)]
pub struct Watched {
    pub body: Option<String>,
    pub state: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "__typename")]
pub enum Item {
    IssueComment(Text),
    CommentDeletedEvent(Details),
    LabeledEvent(Details),
    UnlabeledEvent(Details),
    AssignedEvent(Details),
    UnassignedEvent(Details),
    ClosedEvent(Details),
    ReopenedEvent(Details),
    ReviewRequestedEvent(Details),
    ReviewRequestRemovedEvent(Details),
    ReviewDismissedEvent(Details),
    HeadRefForcePushedEvent(Details),
    BaseRefChangedEvent(Details),
    RenamedTitleEvent(Details),
    MilestonedEvent(Details),
    DemilestonedEvent(Details),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    id: NodeId,
    created_at: Timestamp,
    actor: Option<Account>,
    deleted_comment_author: Option<Account>,
    label: Option<Named>,
    assignee: Option<Person>,
    requested_reviewer: Option<Person>,
    before_commit: Option<Oid>,
    after_commit: Option<Oid>,
    previous_review_state: Option<String>,
    review: Option<Identified>,
}

#[derive(Deserialize)]
struct Identified {
    id: NodeId,
}

impl Thread {
    pub fn opening(&self) -> Comment {
        Comment {
            source: Source::BODY,
            node: self.id.clone(),
            author: actor(self.author.as_ref()),
            at: self.created_at,
            url: self.url.clone(),
            body: self.body.clone(),
            edited: self.last_edited_at.is_some(),
            withdrawn: false,
            verdict: None,
            commit: None,
        }
    }

    pub fn subjects(&self) -> BTreeSet<Subject> {
        let labels = self.labels.nodes.iter().map(|label| Subject::Label(label.name.clone()));
        let assignees = self.assignees.nodes.iter().filter_map(|person| person.login.clone());
        let requests = self.review_requests.iter().flat_map(|requests| &requests.nodes);
        let reviewers =
            requests.filter_map(|request| request.requested_reviewer.as_ref()?.login.clone());
        labels
            .chain(assignees.map(Subject::Assignee))
            .chain(reviewers.map(Subject::Reviewer))
            .collect()
    }
}

impl Text {
    /// A review's drafts count from when it was submitted, and so do their edits.
    fn into_comment(
        self,
        kind: SourceKind,
        published: Option<Timestamp>,
        commit: Option<Sha>,
    ) -> Comment {
        let at = published.map_or(self.created_at, |at| at.max(self.created_at));
        Comment {
            source: Source { id: self.full_database_id, kind },
            node: self.id,
            author: actor(self.author.as_ref()),
            at,
            url: self.url,
            body: self.body,
            edited: self.last_edited_at.is_some_and(|edited| edited >= at),
            withdrawn: false,
            verdict: None,
            commit,
        }
    }
}

impl Details {
    fn switch(&self, on: bool) -> Option<EventKind> {
        let login = |person: &Option<Person>| person.as_ref()?.login.clone();
        let subject = (self.label.as_ref().map(|label| Subject::Label(label.name.clone())))
            .or_else(|| login(&self.assignee).map(Subject::Assignee))
            .or_else(|| login(&self.requested_reviewer).map(Subject::Reviewer))?;
        Some(EventKind::Switched { subject, on })
    }
}

pub fn conversation(items: Vec<Item>, reviews: Vec<Review>) -> (Vec<Comment>, Vec<Event>) {
    let (mut comments, mut events) = (Vec::<Comment>::new(), Vec::new());
    let mut state_before_dismissal = BTreeMap::new();
    for item in items {
        let (what, details) = match item {
            Item::IssueComment(text) => {
                comments.push(text.into_comment(SourceKind::Comment, None, None));
                continue;
            }
            Item::ReviewDismissedEvent(details) => {
                state_before_dismissal.extend(
                    details.review.map(|review| review.id).zip(details.previous_review_state),
                );
                continue;
            }
            Item::Other => continue,
            Item::LabeledEvent(d) | Item::AssignedEvent(d) | Item::ReviewRequestedEvent(d) => {
                (d.switch(true), d)
            }
            Item::UnlabeledEvent(d)
            | Item::UnassignedEvent(d)
            | Item::ReviewRequestRemovedEvent(d) => (d.switch(false), d),
            Item::CommentDeletedEvent(d) => (
                Some(EventKind::CommentDeleted {
                    author: actor(d.deleted_comment_author.as_ref()),
                }),
                d,
            ),
            Item::HeadRefForcePushedEvent(d) => (
                Some(EventKind::ForcePushed {
                    before: d.before_commit.as_ref().map(|c| c.oid.clone()),
                    head: d.after_commit.as_ref().map(|c| c.oid.clone()),
                }),
                d,
            ),
            Item::BaseRefChangedEvent(d) => (Some(EventKind::Retargeted), d),
            Item::RenamedTitleEvent(d) => (Some(EventKind::Retitled), d),
            Item::MilestonedEvent(d) | Item::DemilestonedEvent(d) => {
                (Some(EventKind::MilestoneChanged), d)
            }
            Item::ClosedEvent(d) => (Some(EventKind::Closed), d),
            Item::ReopenedEvent(d) => (Some(EventKind::Reopened), d),
        };
        events.extend(what.map(|what| Event {
            node: details.id,
            at: details.created_at,
            after: comments.last().map_or(Source::BODY, |comment| comment.source),
            actor: actor(details.actor.as_ref()),
            what,
        }));
    }
    for review in reviews {
        let commit = review.commit.map(|commit| commit.oid);
        let inline = review.comments.nodes.into_iter();
        comments.extend(inline.map(|text| {
            text.into_comment(SourceKind::ReviewComment, review.submitted_at, commit.clone())
        }));
        comments.push(Comment {
            withdrawn: review.state == "DISMISSED",
            verdict: verdict(state_before_dismissal.get(&review.text.id).unwrap_or(&review.state)),
            ..review.text.into_comment(SourceKind::Review, review.submitted_at, commit)
        });
    }
    (comments, events)
}
