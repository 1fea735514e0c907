//! What a plugin returns. It can add to the list, but not read it, and the decision applies it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::cause::Cause;
use super::view::Present;
use crate::command::CommandLine;
use crate::config::Presubmit;
use crate::domain::{
    Action, Approval, CommentKey, DeferredRetest, Edit, GrantKind, Granted, Label, Login,
    MergeRecord, MergeStep, MergeVerdict, Message, Outcome, PathCoverage, PathRecord, Reach, Rerun,
    RunId, RunStart, Sha, StatusOrder, Subject, WorkflowRun,
};

#[derive(Default)]
pub struct Effects(Vec<Effect>);

pub enum Effect {
    /// Goes in the journal. A refusal is also said on the thread.
    Judge(Cause, Outcome),
    Tell(Cause, Message),
    Ledger(Cause, LedgerEffect),
    Request(Cause, Request),
    Switch(Cause, Subject, bool),
    DeriveLabel(Label, bool),
    /// The label, and why it is on, if it is.
    Flag(Label, Option<String>),
    /// With what a standing comment says of it.
    FlagWithComment(Label, Option<(String, Message)>),
    /// A new edition replaces the comment that stands, so that people are notified.
    PostStanding {
        topic: String,
        edition: u32,
        message: Message,
    },
    RemoveStanding(String),
    Edit(Cause, Edit),
    SetStatus(StatusOrder),
    DeriveStatus(StatusOrder),
    Job(JobEffect),
    Queue(Action),
    /// Drops every one-off action decided so far.
    ForgetCommands,
    Keep(Record),
    Find(Finding),
    WakeIn(SignedDuration),
}

/// Each with the reason for the journal, where it gets an entry.
pub enum LedgerEffect {
    Give(Granted, String),
    /// It changes nothing now, but may count later.
    GiveInVain(Granted, String),
    Cancel(GrantKind, Reach, Option<String>),
    Hold(String),
    /// It was read too late to tell whether it counts.
    Withhold(GrantKind),
    /// Every standing grant of the kind has been carried out.
    UseUp(GrantKind),
}

pub enum JobEffect {
    Start(Cause, String),
    StartRun(Cause, WorkflowRun, RunStart),
    /// A status of our own takes the place of this job's result.
    StandIn(String),
    /// Takes back every start that is still queued, with the reason for their statuses.
    CallOffAll(&'static str),
}

/// Something that was allowed at its own moment, and that is done to the thread as it is now.
#[derive(Clone, Debug)]
pub enum Request {
    Test {
        line: CommandLine,
        asker: Tester,
    },
    /// With the reason.
    AutomaticJobs(&'static str),
    /// For an lgtm label that no plugin keeps.
    JobsForLgtm,
    Skip,
    Reviewers,
    CherryPickApproval,
    Why,
}

#[derive(Clone, Copy, Debug)]
pub struct Tester {
    pub why_allowed: &'static str,
    /// They are trusted, and asked with the present head in sight.
    pub vouches_for_head: bool,
    pub said_nothing_else: bool,
}

/// A plugin's own part of the journal.
pub enum Record {
    Merge(MergeRecord),
    OwnMerge(Sha),
    Retested(Timestamp),
    Rerun(Rerun),
    DeferredRetests(Vec<DeferredRetest>),
    Told(CommentKey),
    SeenChecks(BTreeSet<String>),
    Released(RunId, u32),
    Reported { failures: BTreeSet<(String, Timestamp)>, reports: u32 },
    HelpReplies(Vec<CommentKey>),
    Paths(BTreeMap<String, PathRecord>),
    ReleaseNoteWaived(bool),
    ReviewersChosen,
}

/// What later stages and the plan are told.
pub enum Finding {
    Lgtm(Vec<Login>),
    Approval(Approval, Vec<PathCoverage>),
    Holders(Vec<Login>),
    Verdict(MergeVerdict),
    MergeStep(MergeStep),
    KeepsTurn,
    /// The pool has set tests going.
    StartedTests,
    ChangesVerdicts,
}

impl Effects {
    pub fn push(&mut self, effect: Effect) {
        self.0.push(effect);
    }

    pub fn accept(&mut self, cause: &Cause, why: impl Into<String>) {
        self.push(Effect::Judge(cause.clone(), Outcome::Accepted(why.into())));
    }

    pub fn accept_in_vain(&mut self, cause: &Cause, why: impl Into<String>) {
        self.push(Effect::Judge(cause.clone(), Outcome::InVain(why.into())));
    }

    pub fn ignore(&mut self, cause: &Cause, why: impl Into<String>) {
        self.push(Effect::Judge(cause.clone(), Outcome::Ignored(why.into())));
    }

    pub fn refuse(&mut self, cause: &Cause, message: Message) {
        self.push(Effect::Judge(cause.clone(), Outcome::Refused(message)));
    }

    /// Says something that is no refusal.
    pub fn tell(&mut self, cause: &Cause, message: Message) {
        self.push(Effect::Tell(cause.clone(), message));
    }

    /// The ledger refuses it if it has ended already, or may have.
    pub fn give(&mut self, cause: &Cause, what: Granted, why: impl Into<String>) {
        self.push(Effect::Ledger(cause.clone(), LedgerEffect::Give(what, why.into())));
    }

    pub fn give_in_vain(&mut self, cause: &Cause, what: Granted, why: impl Into<String>) {
        self.push(Effect::Ledger(cause.clone(), LedgerEffect::GiveInVain(what, why.into())));
    }

    pub fn cancel(&mut self, cause: &Cause, kind: GrantKind, reach: Reach, why: impl Into<String>) {
        self.push(Effect::Ledger(
            cause.clone(),
            LedgerEffect::Cancel(kind, reach, Some(why.into())),
        ));
    }

    /// Like [`Self::cancel`], where the journal has another entry for the cause.
    pub fn cancel_quietly(&mut self, cause: &Cause, kind: GrantKind, reach: Reach) {
        self.push(Effect::Ledger(cause.clone(), LedgerEffect::Cancel(kind, reach, None)));
    }

    pub fn withhold(&mut self, cause: &Cause, kind: GrantKind) {
        self.push(Effect::Ledger(cause.clone(), LedgerEffect::Withhold(kind)));
    }

    pub fn hold(&mut self, cause: &Cause, why: &str) {
        self.push(Effect::Ledger(cause.clone(), LedgerEffect::Hold(why.to_owned())));
    }

    pub fn request(&mut self, cause: &Cause, request: Request) {
        self.push(Effect::Request(cause.clone(), request));
    }

    /// Switches something that people share with the bot, once. If GitHub refuses, the cause's
    /// addressee is told.
    pub fn switch(&mut self, cause: &Cause, subject: Subject, on: bool) {
        self.push(Effect::Switch(cause.clone(), subject, on));
    }

    pub fn switch_label(&mut self, cause: &Cause, label: Label, on: bool) {
        self.switch(cause, Subject::Label(label), on);
    }

    /// States whether a label that follows from the ledger should be on.
    pub fn derive_label(&mut self, label: Label, on: bool) {
        self.push(Effect::DeriveLabel(label, on));
    }

    /// Keeps a label on exactly while a condition holds. `why` is absent while it does not.
    ///
    /// A `do-not-merge` label that a person added stays until the next push: taking it straight
    /// off could merge what they meant to stop.
    pub fn flag(&mut self, label: Label, why: Option<&str>) {
        self.push(Effect::Flag(label, why.map(String::from)));
    }

    /// Like [`Self::flag`], with a comment that comes and goes with the label.
    pub fn flag_with_comment(&mut self, label: Label, problem: Option<(&str, Message)>) {
        self.push(Effect::FlagWithComment(label, problem.map(|(why, it)| (why.to_owned(), it))));
    }

    /// Posts a comment that stands until it is removed, or edits the one on this topic.
    pub fn post_standing(&mut self, topic: &str, message: Message) {
        self.push(Effect::PostStanding { topic: topic.to_owned(), edition: 0, message });
    }

    pub fn remove_standing(&mut self, topic: &str) {
        self.push(Effect::RemoveStanding(topic.to_owned()));
    }

    /// Replaces any queued edit of the same thing.
    pub fn edit(&mut self, cause: &Cause, edit: Edit) {
        self.push(Effect::Edit(cause.clone(), edit));
    }

    /// Writes a status once. Whatever reports later overwrites it.
    pub fn set_status(&mut self, status: StatusOrder) {
        self.push(Effect::SetStatus(status));
    }

    /// States what a status of our own should be.
    pub fn derive_status(&mut self, status: StatusOrder) {
        self.push(Effect::DeriveStatus(status));
    }

    /// Against the base's present tip.
    pub fn start_job(&mut self, cause: &Cause, job: &Presubmit) {
        self.push(Effect::Job(JobEffect::Start(cause.clone(), job.name.clone())));
    }

    pub fn start_run(&mut self, cause: &Cause, run: &WorkflowRun, start: RunStart) {
        self.push(Effect::Job(JobEffect::StartRun(cause.clone(), run.clone(), start)));
    }

    pub fn stand_in_for(&mut self, job: &Presubmit) {
        self.push(Effect::Job(JobEffect::StandIn(job.name.clone())));
    }

    pub fn queue(&mut self, action: Action) {
        self.push(Effect::Queue(action));
    }

    pub fn keep(&mut self, record: Record) {
        self.push(Effect::Keep(record));
    }

    pub fn find(&mut self, finding: Finding) {
        self.push(Effect::Find(finding));
    }

    pub fn wake_in(&mut self, wait: SignedDuration) {
        self.push(Effect::WakeIn(wait));
    }

    /// Whether `wait` has yet to pass since `start`, on GitHub's clock. If so, the thread is
    /// decided again once it has.
    pub fn waits(
        &mut self,
        now: &Present,
        start: Timestamp,
        wait: impl TryInto<SignedDuration>,
    ) -> bool {
        let left = wait.try_into().unwrap_or_default() - now.snapshot.read_at.duration_since(start);
        if left.is_positive() {
            self.wake_in(left);
        }
        left.is_positive()
    }
}

impl IntoIterator for Effects {
    type Item = Effect;
    type IntoIter = std::vec::IntoIter<Effect>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
