//! What GitHub cannot tell later, and the audit trail.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    Actor, BackportRequest, CheckRecord, CiRecord, CommentId, CommentKey, Label, Login,
    MergeRecord, Message, NodeId, OldNotifier, PathRecord, Revision, Sha, Source, SourceKind,
    Subject, UserId, Verdict,
};

/// Timeline items can appear after later ones, so each read goes back this far.
const OVERLAP: SignedDuration = SignedDuration::from_mins(2);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Journal {
    /// In the order judged, which is GitHub's order unless GitHub showed something late.
    pub entries: Vec<Entry>,
    pub revisions: Vec<Revision>,
    pub seen: Vec<Seen>,
    /// The events inside the overlap, so that none is taken twice.
    pub recent_events: Vec<(NodeId, Timestamp)>,
    /// The time of the newest timeline item read.
    pub read_to: Option<Timestamp>,
    /// When each subject was last switched, so that an older command cannot undo that.
    pub switched: Vec<(Subject, Timestamp)>,
    pub posted: Vec<Posted>,
    /// Oldest first, for the last few heads.
    pub check_history: Vec<CheckRecord>,
    pub flaky: Vec<String>,
    /// The comments that should stand, by topic.
    #[serde(rename = "notices")]
    pub standing_comments: BTreeMap<String, StandingComment>,
    /// Blocking labels that a person added, which only a push or a person takes off.
    pub added_by_hand: BTreeSet<Label>,
    /// As last seen. Our own reopening leaves no event that we read.
    pub was_closed: bool,
    pub was_merged: bool,
    pub was_draft: bool,
    pub has_timer: bool,
    /// When it was last opened.
    pub opened_at: Option<Timestamp>,
    /// Each person's latest review, and the first of all.
    pub reviews: BTreeMap<Login, Timestamp>,
    pub first_review_at: Option<Timestamp>,
    /// Kept only where approvals cover no more than was seen.
    pub paths: BTreeMap<String, PathRecord>,
    pub release_note_waived: bool,
    /// Reviewers have been chosen since it was last opened.
    pub reviewers_chosen: bool,
    /// The last decision was made in shadow mode.
    pub shadowed: bool,
    pub old_notifier: Option<OldNotifier>,
    pub ci: CiRecord,
    pub merge: MergeRecord,
    /// Waiting for the merge.
    pub backports: Vec<BackportRequest>,
    /// One-off commands older than this may have run before the thread's journal was pruned.
    pub forgotten_before: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    /// The text that held the command; for an event, the comment before it.
    pub source: Source,
    /// 0 for a review's verdict, `u32::MAX` for an event.
    pub line: u32,
    /// Absent when the bot itself noticed something.
    pub actor: Option<Actor>,
    pub url: String,
    /// The command as first written, or what happened.
    pub text: String,
    pub outcome: Outcome,
    pub stance: Option<Stance>,
    /// The comment or review that must still stand for a grant to count.
    pub rests_on: Option<NodeId>,
    pub withdrawn: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Accepted(String),
    /// Without effect, and not worth a reply.
    Ignored(String),
    Refused(Message),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Command,
    Review,
    Lgtm,
    Label,
}

/// A position that holds until a later one replaces it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    /// `files` holds globs; none means every path.
    Approve {
        via: Via,
        no_issue: bool,
        files: Vec<String>,
        /// The one that a review was made on.
        commit: Option<Sha>,
    },
    CancelApproval,
    /// `revision` indexes [`Journal::revisions`]: the newest when this was judged.
    Lgtm {
        via: Via,
        commit: Option<Sha>,
        revision: usize,
    },
    CancelLgtm,
    OverrideApproval,
    CancelOverride,
    /// A collaborator's verdict as GitHub counts it, whatever it means for `approved`.
    Reviewed(Verdict),
    Hold,
    /// Lifts its author's own.
    CancelHold,
    CancelAllHolds,
}

impl Stance {
    pub fn is_grant(&self) -> bool {
        matches!(
            self,
            Self::Approve { .. } | Self::Lgtm { .. } | Self::OverrideApproval | Self::Reviewed(_)
        )
    }
}

/// A text that has been judged, with or without commands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    pub source: Source,
    pub node: NodeId,
    pub author: Actor,
    /// Its deletion has been matched with one of GitHub's nameless deletion events.
    pub accounted_for: bool,
}

/// A comment of our own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Posted {
    pub key: CommentKey,
    pub id: CommentId,
    pub node: NodeId,
    /// Of its text, so that it is edited only when that changes.
    pub digest: String,
}

/// A comment that stands while a condition holds, and is edited as its details change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StandingComment {
    /// A new key has it deleted and posted anew, which notifies people.
    pub key: CommentKey,
    pub message: Message,
    /// Whose allowance of replies it comes out of.
    pub caused_by: UserId,
}

impl Posted {
    pub fn new(key: CommentKey, id: CommentId, node: NodeId, body: &str) -> Self {
        Self { key, id, node, digest: super::digest([body]) }
    }
}

impl Journal {
    /// Where the next read of the timeline starts.
    pub fn read_from(&self) -> Option<Timestamp> {
        self.read_to.and_then(|at| at.checked_sub(OVERLAP).ok())
    }

    /// The stances that have not been withdrawn, in GitHub's order.
    pub fn stances(&self) -> Vec<(&Entry, &Actor, &Stance)> {
        let standing = self.entries.iter().filter(|entry| !entry.withdrawn);
        let mut stances: Vec<_> = standing
            .filter_map(|entry| Some((entry, entry.actor.as_ref()?, entry.stance.as_ref()?)))
            .collect();
        stances.sort_by_key(|(entry, ..)| (entry.at, entry.source, entry.line));
        stances
    }

    /// The comments that each snapshot reads again: standing grants and the notifier.
    pub fn watched_nodes(&self) -> BTreeSet<NodeId> {
        let standing = self.entries.iter().filter(|entry| !entry.withdrawn);
        let grants = standing.filter_map(|entry| entry.rests_on.clone());
        let notifier = CommentKey::notifier();
        grants.chain(self.posted_as(&notifier).map(|posted| posted.node.clone())).collect()
    }

    pub fn posted_as(&self, key: &CommentKey) -> impl Iterator<Item = &Posted> {
        self.posted.iter().filter(move |posted| posted.key == *key)
    }

    pub fn seen_reviews(&self) -> BTreeSet<CommentId> {
        let sources = self.seen.iter().map(|seen| seen.source);
        sources.filter(|source| source.kind == SourceKind::Review).map(|source| source.id).collect()
    }
}
