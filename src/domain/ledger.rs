//! Every grant, cancel and hold on a pull request. The rules say which of them stand.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Actor, Label, NodeId, Sha, Source, Verdict};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub grants: Vec<Grant>,
    pub cancels: Vec<Cancel>,
    pub holds: Vec<Hold>,
    /// Some comment was deleted, or edited beyond recovery, before it could be read.
    pub has_lost_comment: bool,
    /// The labels that followed the ledger in the last decision.
    pub kept_labels: BTreeSet<Label>,
}

/// A place on the timeline. The field order is GitHub's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub at: Timestamp,
    /// The text that held the command; for an event, the comment before it.
    pub source: Source,
    /// 0 for a review's verdict, [`Self::AFTER_THE_TEXT`] for an event.
    pub line: u32,
    /// Orders the commands of one line, and the events of one second.
    pub sequence: usize,
}

/// Somebody's word that brings a merge, a run or a backport nearer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grant {
    pub what: Granted,
    pub by: Actor,
    pub position: Position,
    pub url: String,
    pub origin: Origin,
    pub given_for: GivenFor,
    /// An ending that GitHub may not show again, or that no later evidence can undo.
    pub ended: Option<Ending>,
    /// Since when reads have lacked its comment, with nothing to say that it was deleted.
    pub missing_since: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Granted {
    Lgtm,
    /// `files` holds globs; none means every path.
    Approval {
        no_issue: bool,
        files: Vec<String>,
        by_lgtm: bool,
    },
    /// The `approved` label, added by hand.
    ApprovedLabel,
    /// A review as GitHub counts it, whatever else it means to the bot.
    Review(Verdict),
    /// `workflows` is a digest of the changed workflow files, if a trusted person saw them.
    OkToTest {
        workflows: Option<String>,
    },
    /// `base` is the tip of the base branch at the time, where that is known.
    Override {
        context: String,
        sticky: bool,
        base: Option<Sha>,
    },
    CherryPickApproval,
    /// `onward` is where the backport is to go next.
    Backport {
        target: String,
        onward: Vec<String>,
        by_label: bool,
    },
    /// Of the giver's own hold, or of all.
    HoldLifted {
        all: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GrantKind {
    Lgtm,
    Approval,
    ApprovedLabel,
    Review,
    OkToTest,
    Override,
    CherryPickApproval,
    Backport,
    HoldLifted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A command in a comment, or in the text of a review.
    Comment(NodeId),
    /// A review's verdict.
    Review(NodeId),
    Description,
    Label,
    /// Only the label or status that it left was found, as on a new database.
    Inherited,
}

/// What shows which commit a grant was about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GivenFor {
    /// Nothing but its time.
    WhatWasThere,
    Commit(Sha),
    /// An index into the journal's revisions.
    Revision(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Cancelled,
    Deleted,
    Dismissed,
    Pushed,
    /// GitHub does not show whether it came after the latest push.
    MaybePushed,
    Retargeted,
    /// The check that it overrode has reported again.
    NewerResult,
    /// The config no longer accepts it from that person, or in that way.
    NoLongerAllowed,
    CarriedOut,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cancel {
    pub kind: GrantKind,
    pub by: Actor,
    pub position: Position,
    pub reach: Reach,
}

/// Which of the earlier grants of its kind a cancel ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Own,
    All,
    /// Those with this [`Granted::subject`].
    Subject(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hold {
    pub by: Actor,
    pub position: Position,
    /// The command as written, or what happened.
    pub text: String,
}

impl Ledger {
    /// The next record's [`Position::sequence`].
    pub fn next_sequence(&self) -> usize {
        self.grants.len() + self.cancels.len() + self.holds.len()
    }
}

impl Position {
    pub const AFTER_THE_TEXT: u32 = u32::MAX;

    /// For something that the bot noticed by itself.
    pub fn at(at: Timestamp) -> Self {
        Self { at, source: Source::BODY, line: Self::AFTER_THE_TEXT, sequence: 0 }
    }
}

impl Grant {
    pub fn kind(&self) -> GrantKind {
        self.what.kind()
    }
}

impl Granted {
    pub fn kind(&self) -> GrantKind {
        match self {
            Self::Lgtm => GrantKind::Lgtm,
            Self::Approval { .. } => GrantKind::Approval,
            Self::ApprovedLabel => GrantKind::ApprovedLabel,
            Self::Review(_) => GrantKind::Review,
            Self::OkToTest { .. } => GrantKind::OkToTest,
            Self::Override { .. } => GrantKind::Override,
            Self::CherryPickApproval => GrantKind::CherryPickApproval,
            Self::Backport { .. } => GrantKind::Backport,
            Self::HoldLifted { .. } => GrantKind::HoldLifted,
        }
    }

    /// The name under which it can be cancelled alone.
    pub fn subject(&self) -> Option<&str> {
        match self {
            Self::Override { context, .. } => Some(context),
            Self::Backport { target, by_label: true, .. } => Some(target),
            _ => None,
        }
    }
}

impl GrantKind {
    /// The label that shows it.
    pub fn label(self) -> Option<Label> {
        match self {
            Self::Lgtm => Some(Label::lgtm()),
            Self::Approval | Self::ApprovedLabel => Some(Label::approved()),
            Self::OkToTest => Some(Label::ok_to_test()),
            Self::CherryPickApproval => Some(Label::cherry_pick_approved()),
            Self::Review | Self::Override | Self::Backport | Self::HoldLifted => None,
        }
    }
}

impl Origin {
    /// The comment or review that must still be there for the grant to stand.
    pub fn node(&self) -> Option<&NodeId> {
        match self {
            Self::Comment(node) | Self::Review(node) => Some(node),
            Self::Description | Self::Label | Self::Inherited => None,
        }
    }
}
