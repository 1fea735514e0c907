//! What CI says about one commit.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::RunId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    /// A fork's run that waits for a maintainer's permission.
    Unreleased,
    Pending,
    Passed,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkflowRun {
    pub id: RunId,
    pub name: String,
    pub attempt: u32,
    pub state: CheckState,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommitStatus {
    pub context: String,
    pub state: CheckState,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checks {
    /// The latest run of each workflow and event.
    pub runs: Vec<WorkflowRun>,
    pub statuses: Vec<CommitStatus>,
}

impl Checks {
    pub fn states(&self) -> impl Iterator<Item = CheckState> {
        let runs = self.runs.iter().map(|run| run.state);
        runs.chain(self.statuses.iter().map(|status| status.state))
    }

    /// Whether a result is still to come.
    pub fn are_awaited(&self) -> bool {
        self.states().any(|state| matches!(state, CheckState::Pending | CheckState::Unreleased))
    }
}
