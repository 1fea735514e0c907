//! What one webhook says about one check.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CheckRun, CheckState, Checks, CommitStatus, WorkflowRun};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckReport {
    Status(CommitStatus),
    CheckRun(CheckRun),
    Run(WorkflowRun),
}

impl CheckReport {
    /// Equal for two reports of one check.
    pub fn key(&self) -> String {
        match self {
            Self::Status(status) => format!("status-{}", status.context.to_ascii_lowercase()),
            Self::CheckRun(it) => format!("check-{}-{}", it.run.map_or(0, |run| run.0), it.name),
            Self::Run(run) => format!("run-{}", run.id),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Status(status) => &status.context,
            Self::CheckRun(check) => &check.name,
            Self::Run(run) => &run.name,
        }
    }

    /// Also for two runs of one workflow.
    pub fn is_of_same_check(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Run(one), Self::Run(other)) => {
                (&one.name, one.of_pull) == (&other.name, other.of_pull)
            }
            _ => self.key() == other.key(),
        }
    }

    pub fn at(&self) -> Timestamp {
        match self {
            Self::Status(status) => status.at,
            Self::CheckRun(check) => check.at,
            Self::Run(run) => run.updated_at,
        }
    }

    pub fn state(&self) -> CheckState {
        match self {
            Self::Status(status) => status.state.into(),
            Self::CheckRun(check) => check.state,
            Self::Run(run) => run.state,
        }
    }

    /// Whether `checks` hold this report or a later one. GitHub's times are whole seconds, and
    /// within one a result is taken to follow its start.
    pub fn is_shown_by(&self, checks: &Checks) -> bool {
        let (reported, reported_at) = (self.state(), self.at());
        let is_as_new = |state: CheckState, at: Timestamp| match reported.is_awaited() {
            true => state == reported || at >= reported_at,
            false => at > reported_at || at == reported_at && state == reported,
        };
        match self {
            Self::Status(status) => (checks.status(&status.context))
                .is_some_and(|it| it.at >= status.at && is_as_new(it.state.into(), it.at)),
            Self::CheckRun(check) => {
                // A job counts for nothing without its run, nor its start after the run's end.
                let is_moot = check.run.is_some_and(|id| {
                    let run = checks.runs.iter().find(|run| run.id == id);
                    let is_over =
                        |run: &WorkflowRun| !run.state.is_awaited() && run.updated_at >= check.at;
                    run.is_none_or(|run| check.state.is_awaited() && is_over(run))
                });
                let mut named = checks.check_runs.iter().filter(|it| it.name == check.name);
                is_moot || named.any(|it| it.run == check.run && is_as_new(it.state, it.at))
            }
            Self::Run(run) => checks.runs.iter().any(|it| match it.id == run.id {
                true if it.attempt == run.attempt => {
                    it.state == run.state || is_as_new(it.state, it.updated_at)
                }
                true => it.attempt > run.attempt,
                false => it.id > run.id && (&it.name, it.of_pull) == (&run.name, run.of_pull),
            }),
        }
    }
}

impl Checks {
    /// As the next read will show it.
    pub fn take_in(&mut self, report: CheckReport) {
        match report {
            CheckReport::Status(status) => {
                self.statuses.retain(|it| !it.context.eq_ignore_ascii_case(&status.context));
                self.statuses.push(status);
                self.statuses.sort_by(|a, b| a.context.cmp(&b.context));
            }
            CheckReport::CheckRun(check) => {
                self.apps_changed_at =
                    self.apps_changed_at.max(check.run.is_none().then_some(check.at));
                self.check_runs.retain(|it| (&it.name, it.run) != (&check.name, check.run));
                self.check_runs.push(check);
            }
            CheckReport::Run(run) => {
                self.runs.retain(|it| (&it.name, it.of_pull) != (&run.name, run.of_pull));
                self.runs.push(run);
                self.runs.sort_by(|a, b| a.name.cmp(&b.name));
                let runs = &self.runs;
                self.check_runs.retain(|job| {
                    let is_current =
                        |run: &WorkflowRun| run.state.is_awaited() || !job.state.is_awaited();
                    job.run.is_none_or(|id| runs.iter().any(|run| run.id == id && is_current(run)))
                });
            }
        }
    }

    pub fn reports(&self) -> impl Iterator<Item = CheckReport> {
        let statuses = self.statuses.iter().cloned().map(CheckReport::Status);
        let check_runs = self.check_runs.iter().cloned().map(CheckReport::CheckRun);
        statuses.chain(check_runs).chain(self.runs.iter().cloned().map(CheckReport::Run))
    }
}
