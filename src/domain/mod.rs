//! The values that every other layer speaks in. No I/O.
//!
//! [`Journal`], [`ThreadState`], [`Action`] and [`Note`] are stored as JSON, so a new field needs
//! a default and an old one keeps its name.

mod actor;
mod checks;
mod conversation;
mod facts;
mod ids;
mod journal;
mod message;
mod names;
mod plan;
mod revision;
mod snapshot;
mod state;
mod verdict;

pub use actor::{Actor, ActorKind};
pub use checks::{CheckState, Checks, CommitStatus, WorkflowRun};
pub use conversation::{
    Comment, Event, Happening, Note, ReceivedNote, Source, SourceKind, Subject, Verdict,
};
pub use facts::{Answer, Collaborator, Facts, Question};
pub use ids::{CommentId, InstallationId, NodeId, Number, RepoId, RunId, Sha, ThreadKey, UserId};
pub use journal::{Entry, Journal, Outcome, Posted, Seen, Stance, Via};
pub use message::{CommentKey, Message};
pub use names::{Label, Login, RepoName};
pub use plan::{Action, Addressee, Plan, Remark};
pub use revision::Revision;
pub use snapshot::{ChangedFile, Pull, Repository, Reread, Snapshot, Status};
pub use state::{
    Approval, Approver, Broken, CheckRecord, IssueRule, OwnersGroup, PathCoverage, PullState,
    ThreadState,
};
pub use verdict::{Blocker, BlockerKind, MergeMethod, MergeVerdict, PoolPlace};
