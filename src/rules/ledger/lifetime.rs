//! How long each kind of grant lives. The manual's table is written from this one.

use crate::domain::{GrantKind, Granted};

/// It has no defaults, so a new kind of grant must answer every question.
pub struct Lifetime {
    pub push: OnPush,
    pub retarget: Fate,
    /// What a later commit on the base branch does.
    pub base_move: OnBaseMove,
    /// What a later result of the check that it is about does.
    pub newer_result: Fate,
    /// Closing ends no grant, but some commands are not taken while it lasts.
    pub while_closed: WhileClosed,
    /// What deleting its comment, or dismissing its review, does.
    pub source_gone: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Stands,
    Ends,
}

/// The bot's own update of the branch ends only what every push ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnPush {
    Stands,
    /// Not for an author in the sticky team, nor for the same content in a stack or with
    /// `store_tree_hash`.
    EndsUnlessKept,
    /// For an untrusted author, with `ok_to_test_per_commit`.
    EndsIfPerCommit,
    /// On the branches of the cherry-pick-approved plugin.
    EndsOnReleaseBranch,
    Ends,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnBaseMove {
    Stands,
    /// It stands, but a presubmit is run again before the merge.
    NeedsNewRun,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WhileClosed {
    Taken,
    Ignored,
}

/// Who can cancel a kind of grant in a comment. A comment of theirs that was deleted before it
/// could be read is taken to have done so.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CancelledBy {
    Nobody,
    ItsGiver,
    AuthorAndReviewers,
    TrustedPeople,
    Overriders,
    /// Whoever may use `/remove-label` on its label.
    LabelKeepers,
}

impl Lifetime {
    #[rustfmt::skip]
    pub fn of(what: &Granted) -> Self {
        use Fate::{Ends, Stands};
        use OnBaseMove as Base;
        use WhileClosed::{Ignored, Taken};
        let (push, retarget, base_move, newer_result, while_closed, source_gone) = match what {
            Granted::Lgtm                           => (OnPush::EndsUnlessKept,      Ends,   Base::Stands,      Stands, Ignored, Ends),
            Granted::Approval { .. }                => (OnPush::Stands,              Stands, Base::Stands,      Stands, Taken,   Ends),
            Granted::ApprovedLabel                  => (OnPush::Stands,              Stands, Base::Stands,      Stands, Taken,   Stands),
            Granted::Review(_)                      => (OnPush::Stands,              Stands, Base::Stands,      Stands, Taken,   Ends),
            Granted::OkToTest { .. }                => (OnPush::EndsIfPerCommit,     Stands, Base::Stands,      Stands, Ignored, Ends),
            Granted::Override { sticky: false, .. } => (OnPush::Ends,                Ends,   Base::NeedsNewRun, Ends,   Ignored, Ends),
            Granted::Override { sticky: true, .. }  => (OnPush::Ends,                Stands, Base::Stands,      Stands, Ignored, Ends),
            Granted::CherryPickApproval             => (OnPush::EndsOnReleaseBranch, Ends,   Base::Stands,      Stands, Taken,   Ends),
            Granted::Backport { .. }                => (OnPush::Stands,              Stands, Base::Stands,      Stands, Taken,   Ends),
            Granted::HoldLifted { .. }              => (OnPush::Stands,              Stands, Base::Stands,      Stands, Taken,   Stands),
        };
        Self { push, retarget, base_move, newer_result, while_closed, source_gone }
    }
}

impl CancelledBy {
    pub fn of(kind: GrantKind) -> Self {
        match kind {
            GrantKind::Lgtm => Self::AuthorAndReviewers,
            GrantKind::Approval => Self::ItsGiver,
            GrantKind::OkToTest => Self::TrustedPeople,
            GrantKind::Override => Self::Overriders,
            GrantKind::CherryPickApproval => Self::LabelKeepers,
            GrantKind::ApprovedLabel
            | GrantKind::Review
            | GrantKind::Backport
            | GrantKind::HoldLifted => Self::Nobody,
        }
    }
}
