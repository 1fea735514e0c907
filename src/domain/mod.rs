//! The values that every other layer speaks in. No I/O.
//!
//! [`Journal`], [`ThreadState`], [`Action`] and [`Evidence`] are stored as JSON, so a new field needs
//! a default and an old one keeps its name.

mod action;
mod actor;
mod catalog;
mod checks;
mod conversation;
mod facts;
mod flake;
mod floor;
mod ids;
mod journal;
mod landmark;
mod ledger;
mod message;
mod names;
mod plan;
mod pool;
mod protection;
mod question;
mod records;
mod report;
mod revision;
mod run;
mod snapshot;
mod stack;
mod state;
mod upgrade;
mod verdict;

pub use action::{
    Action, Addressee, BackportOrder, Edit, JobOrder, Milestone, Reaction, Remark, RunStart,
    StatusOrder,
};
pub use actor::{Actor, ActorKind};
pub use catalog::Catalog;
pub use checks::{CheckRun, CheckState, Checks, CommitStatus, Context, StatusState, WorkflowRun};
pub use conversation::{
    Comment, Event, EventKind, Evidence, ReceivedEvidence, Source, SourceKind, Subject, Verdict,
};
pub use facts::Facts;
pub use flake::Flake;
pub use floor::{Announcement, Floor, Known, MAX_LAG, Topic};
pub use ids::{
    AppId, CommentId, InstallationId, NodeId, Number, RepoId, RunId, Sha, ThreadKey, UserId,
};
pub use journal::{Entry, Journal, Outcome, Posted, Seen, StandingComment};
pub use landmark::{Field, Landmark};
pub use ledger::{
    Cancel, Ending, GivenFor, Grant, GrantKind, Granted, Hold, Ledger, Origin, Position, Reach,
};
pub use message::{CommentKey, Message};
pub use names::{Label, Login, RepoName};
pub use plan::{MergeStep, Plan};
pub use pool::{
    BatchId, Ejection, FailedCheck, PoolEntry, PoolKey, PoolStanding, PoolWord, StoppedLanding,
};
pub use protection::{Protection, RequiredTeam};
pub use question::{
    Answer, BranchRules, Collaborator, Commit, FileContent, OtherThread, Profile, Question,
    ThreadRef,
};
pub use records::{
    BackgroundMerge, CiRecord, DeferredRetest, JobRun, MergeRecord, MergeRefusal, OldNotifier,
    PathRecord, Rerun,
};
pub use report::CheckReport;
pub use revision::{Follows, Revision};
pub use run::{KnownRefs, Order, Progress, Purpose, Push, TrackedRun};
pub use snapshot::{
    ChangedFile, MergeFacts, MergeGroup, Pull, Repository, Reread, Snapshot, Status, ThreadOutline,
};
pub use stack::{Branch, Layer};
pub use state::{
    Approval, Approver, Broken, CheckRecord, CodeOwnersLine, Disagreement, Intervention, IssueRule,
    LabelDifference, MergeNeeds, OwnersGroup, PathCoverage, PullState, ThreadState,
};
pub use verdict::{Blocker, BlockerKind, MergeMethod, MergeVerdict, PoolPlace, Queued};

/// Equal for equal lists of texts.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut hash = aws_lc_rs::digest::Context::new(&aws_lc_rs::digest::SHA256);
    for part in parts {
        hash.update(part.as_ref().as_bytes());
        hash.update(b"\0");
    }
    hex::encode(&hash.finish().as_ref()[..16])
}
