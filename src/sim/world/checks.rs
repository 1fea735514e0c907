//! Statuses, check runs and workflow runs. They belong to a commit, not to a pull request.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::{Account, Oid};
use crate::sim::{StatusState, WorkflowState};

#[derive(Clone, Default)]
pub struct Checks {
    statuses: HashMap<Oid, Vec<CommitStatus>>,
    check_runs: HashMap<Oid, Vec<CheckRun>>,
    runs: HashMap<u64, Run>,
    run_ids: HashMap<Oid, Vec<u64>>,
}

#[derive(Clone)]
pub struct CommitStatus {
    pub id: u64,
    pub creator: Account,
    pub context: String,
    pub state: StatusState,
    pub description: Option<String>,
    pub target_url: Option<String>,
    pub created_at: Timestamp,
}

/// A check run that no workflow made.
#[derive(Clone)]
pub struct CheckRun {
    pub id: u64,
    /// The account of the App that made it.
    pub app: Account,
    pub head: Oid,
    pub name: String,
    /// The conclusion, or until there is one `queued` or `in_progress`.
    pub state: &'static str,
    pub details_url: Option<String>,
    pub external_id: Option<String>,
    pub title: Option<String>,
    pub summary: Option<String>,
    pub at: Timestamp,
}

#[derive(Clone)]
pub struct Run {
    pub id: u64,
    pub name: String,
    pub head: Oid,
    /// The pull request that set it off, or 0.
    pub number: u64,
    pub branch: String,
    pub actor: Account,
    pub event: &'static str,
    pub state: WorkflowState,
    /// That is why it failed.
    pub is_cancelled: bool,
    /// A second job, which failed at this time.
    pub failed_job: Option<(String, Timestamp)>,
    pub attempt: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// What a status or check run means to branch protection. The worst is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    Pending,
    Failed,
}

impl Checks {
    /// The latest of each context.
    pub fn statuses(&self, commit: Oid) -> &[CommitStatus] {
        self.statuses.get(&commit).map_or(&[], Vec::as_slice)
    }

    pub fn set_status(&mut self, commit: Oid, status: CommitStatus) {
        let statuses = self.statuses.entry(commit).or_default();
        statuses.retain(|old| !old.context.eq_ignore_ascii_case(&status.context));
        statuses.push(status);
    }

    /// The latest of each App and name.
    pub fn check_runs(&self, commit: Oid) -> &[CheckRun] {
        self.check_runs.get(&commit).map_or(&[], Vec::as_slice)
    }

    pub fn add_check_run(&mut self, run: CheckRun) {
        let runs = self.check_runs.entry(run.head).or_default();
        runs.retain(|old| old.app != run.app || old.name != run.name);
        runs.push(run);
    }

    /// Name to the state of its latest check run, whoever made it.
    pub fn latest_states(&self, commit: Oid) -> BTreeMap<&str, &'static str> {
        let released = self
            .runs(commit)
            .filter(|run| run.state != WorkflowState::ActionRequired && run.counts());
        let of_workflows = released
            .map(|it| (it.updated_at, it.id, &it.name, it.conclusion().unwrap_or("queued")));
        let of_apps = self.check_runs(commit).iter().map(|it| (it.at, it.id, &it.name, it.state));
        let mut all: Vec<_> = of_workflows.chain(of_apps).collect();
        all.sort();
        all.into_iter().map(|(_, _, name, state)| (name.as_str(), state)).collect()
    }

    pub fn outcomes(&self, commit: Oid) -> impl Iterator<Item = (&str, Outcome)> {
        let statuses = self.statuses(commit).iter().map(|it| (&*it.context, it.state.as_str()));
        statuses.chain(self.latest_states(commit)).map(|(name, state)| match state {
            "success" | "neutral" | "skipped" => (name, Outcome::Passed),
            "pending" | "queued" | "in_progress" => (name, Outcome::Pending),
            _ => (name, Outcome::Failed),
        })
    }

    /// Where a status and a check run share the name, both must pass.
    pub fn outcome(&self, commit: Oid, name: &str) -> Option<Outcome> {
        let named = self.outcomes(commit).filter(|(it, _)| it.eq_ignore_ascii_case(name));
        named.map(|(_, outcome)| outcome).max()
    }

    /// Whether this App has reported under the name.
    pub fn has_reported(&self, commit: Oid, name: &str, app: &Account) -> bool {
        let statuses = self.statuses(commit).iter().map(|it| (&it.context, &it.creator));
        let mut all = statuses.chain(self.check_runs(commit).iter().map(|it| (&it.name, &it.app)));
        all.any(|(reported, by)| reported.eq_ignore_ascii_case(name) && by == app)
    }

    pub fn runs(&self, commit: Oid) -> impl Iterator<Item = &Run> {
        self.run_ids.get(&commit).into_iter().flatten().filter_map(|id| self.run(*id))
    }

    pub fn run(&self, id: u64) -> Option<&Run> {
        self.runs.get(&id)
    }

    pub fn save_run(&mut self, run: Run) {
        let (id, head) = (run.id, run.head);
        if self.runs.insert(id, run).is_none() {
            self.run_ids.entry(head).or_default().push(id);
        }
    }
}

impl CheckRun {
    pub fn status(&self) -> &'static str {
        if self.conclusion().is_some() { "completed" } else { self.state }
    }

    pub fn conclusion(&self) -> Option<&'static str> {
        Some(self.state).filter(|state| !matches!(*state, "queued" | "in_progress"))
    }

    pub fn completed_at(&self) -> Option<Timestamp> {
        self.conclusion().map(|_| self.at)
    }

    /// An App has one suite on a commit. The id stays exact in a JavaScript number.
    pub fn suite_id(&self) -> u64 {
        (self.head.short() >> 16) + self.app.id
    }
}

impl Run {
    /// The same for every run of one workflow.
    pub fn workflow_id(&self) -> u64 {
        let mix = |id: u32, byte: u8| id.wrapping_mul(31).wrapping_add(byte.into());
        self.name.bytes().fold(1, mix).into()
    }

    /// A run awaiting release counts as completed.
    pub fn status(&self) -> &'static str {
        if self.conclusion().is_some() { "completed" } else { "queued" }
    }

    pub fn conclusion(&self) -> Option<&'static str> {
        match self.state {
            WorkflowState::Queued => None,
            WorkflowState::ActionRequired => Some("action_required"),
            WorkflowState::Success => Some("success"),
            WorkflowState::Failure if self.is_cancelled => Some("cancelled"),
            WorkflowState::Failure => Some("failure"),
        }
    }

    /// Whether a pull request shows it, and protection heeds it.
    fn counts(&self) -> bool {
        !matches!(self.event, "workflow_dispatch" | "repository_dispatch" | "schedule")
    }

    pub fn has_finished(&self) -> bool {
        matches!(self.state, WorkflowState::Success | WorkflowState::Failure)
    }
}
