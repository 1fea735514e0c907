//! What can happen in a history, under which settings, and what can come of it. This is all that
//! the model and the bot's side have in common.

use std::collections::BTreeSet;

/// `root` is an admin and approves every path. `docs` approves `docs/b.md`, and after every other
/// move of the base all paths. The author is a stranger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// One commit that changes `a.go`, or changes it back.
    Push,
    /// The same in two commits, so that only its webhook shows which head it replaced.
    PushTwoCommits,
    /// Adds `docs/b.md` to the change, or takes it out.
    PushOtherPath,
    /// A force push that leaves the content as it is.
    Rebase,
    Retarget,
    MoveBase,
    CloseOrReopen,
    CheckFails,
    CheckPasses,
    /// These three act on the latest comment or review that is left.
    Edit,
    Delete,
    Dismiss,
    LoseDatabase,

    DocsSaysLgtm,
    DocsCancelsLgtm,
    AuthorAddsLgtmLabel,
    RootApproves,
    RootApprovesDocsOnly,
    RootCancelsApproval,
    RootAddsOrRemovesApprovedLabel,
    RootReviewApproves,
    RootRequestsChanges,
    RootSaysOkToTest,
    RootCancelsOkToTest,
    RootOverrides,
    RootOverridesSticky,
    RootCancelsOverride,
    RootAddsOrRemovesCherryPickLabel,
    RootAsksForBackport,
    RootHolds,
    RootLiftsHold,
    DocsLiftsAllHolds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Defaults,
    StoreTreeHash,
    StickyTeam,
    ReviewActsAsLgtm,
    /// With reviews acting as lgtm, for the second.
    TwoReviewers,
    LabelNotByAuthor,
    SkipCollaborators,
    CoversSeenFiles,
    CoversSeenContent,
    LgtmActsAsApprove,
    OwnedHolds,
    OkToTestPerCommit,
    /// The author is a member, and a cherry-pick needs the `approved` label first.
    CherryPickNeedsApproved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Granted {
    Lgtm,
    Approved,
    OkToTest,
    Overridden,
    CherryPickApproved,
    Backport,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub granted: BTreeSet<Granted>,
    pub is_held: bool,
}

impl Step {
    /// Those before it in [`Step`] happen to the thread, and say nothing.
    pub fn is_somebodys_word(self) -> bool {
        self as usize >= Self::DocsSaysLgtm as usize
    }
}
