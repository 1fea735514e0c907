//! Statuses and workflow runs. They belong to a commit, not to a pull request.

use std::collections::HashMap;

use jiff::Timestamp;

use super::Oid;
use crate::sim::{StatusState, WorkflowState};

#[derive(Default)]
pub struct Checks {
    statuses: HashMap<Oid, Vec<CommitStatus>>,
    runs: HashMap<u64, Run>,
    run_ids: HashMap<Oid, Vec<u64>>,
}

#[derive(Clone)]
pub struct CommitStatus {
    pub id: u64,
    pub context: String,
    pub state: StatusState,
    pub description: Option<String>,
    pub target_url: Option<String>,
    pub created_at: Timestamp,
}

#[derive(Clone)]
pub struct Run {
    pub id: u64,
    pub name: String,
    pub head: Oid,
    /// The pull request that set it off.
    pub number: u64,
    pub state: WorkflowState,
    pub attempt: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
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
            WorkflowState::Failure => Some("failure"),
        }
    }

    pub fn has_finished(&self) -> bool {
        matches!(self.state, WorkflowState::Success | WorkflowState::Failure)
    }
}
