//! A plan in the making. Only the decision itself holds one; plugins see views of it.

mod apply;
mod disagreements;
mod expected;
mod history;
mod jobs;
mod outbox;
mod reactions;
mod shadow;
mod state;
mod takeover;

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

pub use self::expected::Expected;
pub use self::history::{intervention, record_checks};
use super::cause::Cause;
use super::effects::Request;
use super::input::Input;
use super::ledger::Withheld;
use super::plugin::{Reads, reads};
use super::timeline::{News, Timeline};
use super::verdict;
use super::view::{Present, Thread};
use crate::domain::{
    Action, Approval, Journal, Label, Login, MergeStep, MergeVerdict, Outcome, PathCoverage, Plan,
    Pull, StatusOrder,
};

/// How often GitHub is asked again whether there is a conflict, each time after a longer wait.
const CONFLICT_READS: u32 = 9;

pub struct Draft<'a> {
    pub thread: &'a Thread<'a>,
    pub input: Input<'a>,
    pub timeline: &'a Timeline,
    pub news: News,
    pub journal: Journal,
    pub expected: Expected,
    pub requests: Vec<(Cause, Request)>,
    /// The new texts that held a command.
    pub commented: Vec<Cause>,
    pub withheld: Vec<Withheld>,
    pub findings: Findings,
    pub writes: Writes,
}

/// What the stages so far have found.
#[derive(Default)]
pub struct Findings {
    /// The labels that came on in this decision, by anybody's doing.
    pub gained_labels: BTreeSet<Label>,
    pub lgtm: Option<Vec<Login>>,
    pub approval: Option<Approval>,
    pub paths: Vec<PathCoverage>,
    pub holders: Vec<Login>,
    pub verdict: Option<MergeVerdict>,
    pub started_tests: bool,
    pub changes_verdicts: bool,
}

/// What is to be done. [`Plan`] explains each.
#[derive(Default)]
pub struct Writes {
    pub outbox: Vec<Action>,
    pub derived_labels: BTreeMap<Label, bool>,
    pub derived_statuses: Vec<StatusOrder>,
    pub merge_step: Option<MergeStep>,
    pub keeps_turn: bool,
    pub wake_at: Option<Timestamp>,
}

impl<'a> Draft<'a> {
    /// At the timeline's start, with what is left in the outbox taken as done.
    pub fn start(
        thread: &'a Thread<'a>,
        input: Input<'a>,
        timeline: &'a Timeline,
        journal: Journal,
        news: News,
    ) -> Self {
        let mut draft = Self {
            thread,
            input,
            timeline,
            news,
            journal,
            expected: Expected::before(timeline, input),
            requests: Vec::new(),
            commented: Vec::new(),
            withheld: Vec::new(),
            findings: Findings::default(),
            writes: Writes::default(),
        };
        draft.journal.merge.is_unclear = false;
        draft.resume_outbox();
        draft.journal_revision();
        if let Some(pull) = input.snapshot.open_pull() {
            if let Some(checks) = &pull.checks {
                record_checks(&mut draft.journal, draft.input.config, &pull.head, checks);
            }
            draft.watch_jobs(pull);
            draft.await_conflict_check(pull);
        }
        draft
    }

    pub fn present(&self) -> Present<'_> {
        Present::of(self)
    }

    /// At the timeline's end, GitHub's answer is the better word on what is on.
    pub fn reach_present(&mut self) {
        self.expected.subjects = self.input.snapshot.subjects.clone();
        self.expect_queued_switches();
    }

    pub fn wake_in(&mut self, wait: SignedDuration) {
        let at = self.input.now.saturating_add(wait).unwrap_or(Timestamp::MAX);
        self.writes.wake_at = Some(self.writes.wake_at.map_or(at, |earlier| earlier.min(at)));
    }

    pub fn into_plan(mut self) -> Plan {
        if let (Some(pull), None) = (self.input.snapshot.open_pull(), &self.findings.verdict) {
            self.findings.verdict = Some(verdict::advise(&self.present(), pull));
        }
        self.drop_needless_writes();
        self.react();
        self.journal.has_timer = self.writes.wake_at.is_some();
        self.follow_old_notifier();
        let disagreements = disagreements::with_prow(&self.present());
        let differences = if self.input.config.shadow { self.stay_in_shadow() } else { Vec::new() };
        let state = self.state(differences, disagreements);
        let Self { journal, findings, writes, timeline, .. } = self;
        Plan {
            journal,
            state,
            paths: findings.paths,
            derived_labels: writes.derived_labels,
            derived_statuses: writes.derived_statuses,
            outbox: writes.outbox,
            merge_step: writes.merge_step,
            keeps_turn: writes.keeps_turn,
            changes_verdicts: findings.changes_verdicts,
            wake_at: writes.wake_at,
            unconfirmed_evidence: timeline.unconfirmed.clone(),
        }
    }

    fn journal_revision(&mut self) {
        let (what, revision) = match self.journal.revisions.as_slice() {
            _ if !self.news.revised => return,
            [.., old, new] if old.retargeted_at != new.retargeted_at => ("retargeted at", new),
            [_, .., new] => ("pushed", new),
            [first] => ("first seen at", first),
            [] => return,
        };
        let cause = self.present().own_cause(format!("{what} {}", revision.head.short()));
        let why = format!("reviews count for this commit, against {}", revision.base_branch);
        self.judge(&cause, Outcome::Accepted(why));
    }

    fn await_conflict_check(&mut self, pull: &Pull) {
        let record = &mut self.journal.merge;
        record.conflicts = pull.conflicts.or(record.conflicts);
        let is_unknown = pull.conflicts.is_none() && reads(self.input.config).has(Reads::CONFLICTS);
        let tries = if is_unknown { record.unknown_reads.saturating_add(1) } else { 0 };
        record.unknown_reads = tries;
        if (1..=CONFLICT_READS).contains(&tries) {
            self.wake_in(SignedDuration::from_secs(2 << tries));
        }
    }
}
