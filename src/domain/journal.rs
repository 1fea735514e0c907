//! What GitHub cannot tell later, and the audit trail.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    Actor, CheckRecord, CiRecord, CommentId, CommentKey, Flake, Label, Ledger, Login, MergeRecord,
    Message, NodeId, OldNotifier, PathRecord, Revision, Sha, Source, SourceKind, Subject, UserId,
};

/// Timeline items can appear after later ones, so each read goes back this far.
const OVERLAP: SignedDuration = SignedDuration::from_mins(2);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Journal {
    /// 0 for a journal from before the ledger.
    pub format: u32,
    /// In the order judged, which is GitHub's order unless GitHub showed something late.
    pub entries: Vec<Entry>,
    pub revisions: Vec<Revision>,
    pub ledger: Ledger,
    /// Of the base branch, as last seen.
    pub base_tip: Option<Sha>,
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
    pub flaky: Vec<Flake>,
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
    /// When it was last seen to leave draft.
    pub readied_at: Option<Timestamp>,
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
    /// What it gave has gone with its comment or review.
    pub withdrawn: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Accepted(String),
    /// Obeyed, but it changed nothing.
    InVain(String),
    /// Without effect, and not worth a reply.
    Ignored(String),
    Refused(Message),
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
    pub const FORMAT: u32 = 1;

    /// From what any release has stored.
    pub fn from_json(json: &str) -> serde_json::Result<Self> {
        let mut journal: Self = serde_json::from_str(json)?;
        if journal.format == 0 {
            journal.ledger = super::upgrade::ledger_of(&journal, json)?;
            journal.format = Self::FORMAT;
        }
        Ok(journal)
    }

    /// Where the next read of the timeline starts.
    pub fn read_from(&self) -> Option<Timestamp> {
        self.read_to.and_then(|at| at.checked_sub(OVERLAP).ok())
    }

    /// Drops what was only about the head that a push has replaced.
    pub fn forget_head(&mut self, old: &Sha, new: &Sha) {
        let Self { ci, merge, .. } = self;
        ci.jobs.clear();
        ci.released.clear();
        ci.reruns.clear();
        ci.deferred_retests.clear();
        self.added_by_hand.clear();
        // The same change calls for the same checks, so after our own update they are awaited.
        if merge.updating.as_ref().is_none_or(|(from, _)| from != old) {
            ci.seen.clear();
            merge.updating = None;
        }
        (merge.refusal, merge.refusals, merge.unknown_reads) = (None, 0, 0);
        (merge.conflicts, merge.requeues) = (None, 0);
        merge.enqueued.take_if(|head| head != new);
    }

    pub fn was_switched_after(&self, subject: &Subject, at: Timestamp) -> bool {
        self.switched.iter().any(|(known, latest)| known == subject && *latest > at)
    }

    pub fn posted_as(&self, key: &CommentKey) -> impl Iterator<Item = &Posted> {
        self.posted.iter().filter(move |posted| posted.key == *key)
    }

    pub fn seen_reviews(&self) -> BTreeSet<CommentId> {
        let sources = self.seen.iter().map(|seen| seen.source);
        sources.filter(|source| source.kind == SourceKind::Review).map(|source| source.id).collect()
    }
}
