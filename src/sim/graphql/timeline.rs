//! A thread's comments, reviews and events.

use jiff::Timestamp;

use super::arguments::Arguments;
use super::connection::{id_key, keyed, listing, names};
use super::git::git_object;
use super::output::{
    Object, Output, Resolved, constant, database_id, full_database_id, leaf, null, object, record,
};
use super::people::{actor, reviewer};
use super::repository::label;
use super::thread::ThreadNode;
use crate::sim::payload::item_url;
use crate::sim::world::{Comment, Event, EventKind, NodeKind, Review, Versions};

/// A comment, an inline comment or a review.
struct Writing<'w> {
    parent: ThreadNode<'w>,
    kind: NodeKind,
    text: &'w Comment,
    review: Option<&'w Review>,
}

struct EventNode<'w> {
    parent: ThreadNode<'w>,
    event: &'w Event,
}

enum Item<'w> {
    Comment(&'w Comment),
    Review(&'w Review),
    Event(&'w Event),
}

impl<'w> ThreadNode<'w> {
    pub fn comment(self, text: &'w Comment) -> Output<'w> {
        object(Writing { parent: self, kind: NodeKind::Comment, text, review: None })
    }

    pub fn review(self, review: &'w Review) -> Output<'w> {
        let text = &review.summary;
        object(Writing { parent: self, kind: NodeKind::Review, text, review: Some(review) })
    }

    pub fn inline_comment(self, review: &'w Review, text: &'w Comment) -> Output<'w> {
        object(Writing { parent: self, kind: NodeKind::InlineComment, text, review: Some(review) })
    }

    pub fn event(self, event: &'w Event) -> Output<'w> {
        object(EventNode { parent: self, event })
    }

    /// Leaves out inline comments and the reviews that hold them, as GitHub may.
    pub fn timeline(self, arguments: &Arguments) -> Resolved<'w> {
        let since = arguments.optional("since")?.unwrap_or(Timestamp::MIN);
        let has_type = arguments.filter("itemTypes")?;
        let thread = self.thread;
        let reviews = thread.reviews.values().filter(|review| review.inline.is_none());
        let items = (thread.comments.values().map(Item::Comment))
            .chain(reviews.map(Item::Review))
            .chain(thread.events.values().map(Item::Event));
        let wanted = items.filter_map(|item| {
            let (id, at, item_type) = match item {
                Item::Comment(it) => (it.id, it.created_at, "ISSUE_COMMENT"),
                Item::Review(it) => (it.summary.id, it.summary.created_at, "PULL_REQUEST_REVIEW"),
                Item::Event(it) => (it.id, it.at, event_names(&it.kind).1),
            };
            (at >= since && has_type(item_type)).then_some((id_key(id), item))
        });
        let names = match thread.pull {
            Some(_) => names!("PullRequestTimelineItems"),
            None => names!("IssueTimelineItems"),
        };
        keyed(names, wanted.collect(), arguments, |item| match item {
            Item::Comment(it) => self.comment(it),
            Item::Review(it) => self.review(it),
            Item::Event(it) => self.event(it),
        })
    }
}

impl<'w> Object<'w> for Writing<'w> {
    fn type_name(&self) -> &'static str {
        match self.kind {
            NodeKind::Review => "PullRequestReview",
            NodeKind::InlineComment => "PullRequestReviewComment",
            _ => "IssueComment",
        }
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let Self { parent, kind, text, review } = *self;
        let repo = parent.repo();
        let is_review = kind == NodeKind::Review;
        Ok(match (name, review) {
            ("id", _) => leaf(parent.thread.item_node_id(repo, kind, text.id)),
            ("databaseId", _) => database_id(text.id),
            ("fullDatabaseId", _) => full_database_id(text.id),
            ("url", _) => leaf(item_url(repo, parent.thread, kind, text.id)),
            ("body", _) => leaf(&text.body),
            ("createdAt" | "publishedAt", _) => leaf(text.created_at),
            ("updatedAt", _) => leaf(text.updated_at()),
            ("lastEditedAt", _) => leaf(text.edits.latest()),
            ("userContentEdits", _) => edit_history(&text.edits, arguments)?,
            ("author", _) => actor(&text.author),
            ("viewerDidAuthor", _) => leaf(parent.repository.is_viewer(&text.author)),
            ("commit", Some(review)) => git_object(repo, review.commit),
            ("pullRequestReview", Some(review)) if !is_review => parent.review(review),
            ("originalCommit", Some(review)) if !is_review => git_object(repo, review.commit),
            ("path", Some(_)) if !is_review => {
                let anywhere = parent.thread.pull.iter().flat_map(|pull| &pull.files).next();
                let anywhere = anywhere.map_or("README.md", |file| &file.path);
                leaf(text.place.as_ref().map_or(anywhere, |place| &place.path))
            }
            ("line", Some(_)) if !is_review => leaf(text.place.as_ref().map_or(1, |it| it.line)),
            ("state", Some(review)) if is_review => constant(review.state()),
            ("submittedAt", _) if is_review => leaf(text.created_at),
            ("comments", Some(review)) if is_review => {
                let node = |comment| parent.inline_comment(review, comment);
                listing(names!("PullRequestReviewComment"), review.comments(), arguments, node)?
            }
            _ => return self.no_field(name),
        })
    }
}

impl<'w> Object<'w> for EventNode<'w> {
    fn type_name(&self) -> &'static str {
        event_names(&self.event.kind).0
    }

    fn field(&self, name: &str, _: &Arguments) -> Resolved<'w> {
        use EventKind as Kind;
        let Self { parent, event } = *self;
        let repo = parent.repo();
        Ok(match (name, &event.kind) {
            ("id", _) => leaf(parent.thread.item_node_id(repo, NodeKind::Event, event.id)),
            ("createdAt", _) => leaf(event.at),
            ("actor", _) => actor(&event.actor),
            ("label", Kind::Labeled(it) | Kind::Unlabeled(it)) => label(it),
            ("assignee", Kind::Assigned(it) | Kind::Unassigned(it)) => actor(it),
            ("requestedReviewer", Kind::ReviewRequested(it) | Kind::ReviewRequestRemoved(it)) => {
                reviewer(it)
            }
            ("beforeCommit", Kind::ForcePushed { before, .. }) => git_object(repo, *before),
            ("afterCommit", Kind::ForcePushed { after, .. }) => git_object(repo, *after),
            ("previousRefName", Kind::BaseChanged { from, .. }) => leaf(from),
            ("currentRefName", Kind::BaseChanged { to, .. }) => leaf(to),
            ("previousTitle", Kind::Renamed { from, .. }) => leaf(from),
            ("currentTitle", Kind::Renamed { to, .. }) => leaf(to),
            ("deletedCommentAuthor", Kind::CommentDeleted { author }) => actor(author),
            ("milestoneTitle", Kind::Milestoned(it) | Kind::Demilestoned(it)) => leaf(it),
            ("commit", Kind::Merged { commit, .. }) => git_object(repo, *commit),
            ("mergeRefName", Kind::Merged { base, .. }) => leaf(base),
            ("reason", Kind::Dequeued(reason)) => leaf(reason.to_ascii_lowercase()),
            ("headRefName", Kind::HeadDeleted(branch)) => leaf(branch),
            ("previousReviewState", Kind::ReviewDismissed { was, .. }) => constant(was.as_str()),
            ("review", Kind::ReviewDismissed { review, .. }) => {
                parent.thread.reviews.get(review).map_or_else(null, |it| parent.review(it))
            }
            _ => return self.no_field(name),
        })
    }
}

/// Newest first. Despite its name, `diff` holds the whole text.
pub fn edit_history<'w>(edits: &'w Versions, arguments: &Arguments) -> Resolved<'w> {
    listing(names!("UserContentEdit"), edits.0.iter().rev(), arguments, |(at, text)| {
        record(
            "UserContentEdit",
            [("editedAt", leaf(at)), ("deletedAt", null()), ("diff", leaf(text))],
        )
    })
}

/// The event's type, and its name in `itemTypes`.
fn event_names(kind: &EventKind) -> (&'static str, &'static str) {
    use EventKind as Kind;
    match kind {
        Kind::Labeled(_) => ("LabeledEvent", "LABELED_EVENT"),
        Kind::Unlabeled(_) => ("UnlabeledEvent", "UNLABELED_EVENT"),
        Kind::Assigned(_) => ("AssignedEvent", "ASSIGNED_EVENT"),
        Kind::Unassigned(_) => ("UnassignedEvent", "UNASSIGNED_EVENT"),
        Kind::ReviewRequested(_) => ("ReviewRequestedEvent", "REVIEW_REQUESTED_EVENT"),
        Kind::ReviewRequestRemoved(_) => {
            ("ReviewRequestRemovedEvent", "REVIEW_REQUEST_REMOVED_EVENT")
        }
        Kind::ForcePushed { .. } => ("HeadRefForcePushedEvent", "HEAD_REF_FORCE_PUSHED_EVENT"),
        Kind::BaseChanged { .. } => ("BaseRefChangedEvent", "BASE_REF_CHANGED_EVENT"),
        Kind::Renamed { .. } => ("RenamedTitleEvent", "RENAMED_TITLE_EVENT"),
        Kind::CommentDeleted { .. } => ("CommentDeletedEvent", "COMMENT_DELETED_EVENT"),
        Kind::ReviewDismissed { .. } => ("ReviewDismissedEvent", "REVIEW_DISMISSED_EVENT"),
        Kind::Milestoned(_) => ("MilestonedEvent", "MILESTONED_EVENT"),
        Kind::Demilestoned(_) => ("DemilestonedEvent", "DEMILESTONED_EVENT"),
        Kind::Merged { .. } => ("MergedEvent", "MERGED_EVENT"),
        Kind::HeadDeleted(_) => ("HeadRefDeletedEvent", "HEAD_REF_DELETED_EVENT"),
        Kind::Pinned => ("PinnedEvent", "PINNED_EVENT"),
        Kind::Unpinned => ("UnpinnedEvent", "UNPINNED_EVENT"),
        Kind::Transferred => ("TransferredEvent", "TRANSFERRED_EVENT"),
        Kind::Enqueued => ("AddedToMergeQueueEvent", "ADDED_TO_MERGE_QUEUE_EVENT"),
        Kind::Dequeued(_) => ("RemovedFromMergeQueueEvent", "REMOVED_FROM_MERGE_QUEUE_EVENT"),
        Kind::Closed => ("ClosedEvent", "CLOSED_EVENT"),
        Kind::Reopened => ("ReopenedEvent", "REOPENED_EVENT"),
        Kind::ReadyForReview => ("ReadyForReviewEvent", "READY_FOR_REVIEW_EVENT"),
        Kind::ConvertedToDraft => ("ConvertToDraftEvent", "CONVERT_TO_DRAFT_EVENT"),
    }
}
