//! What CI says about one commit.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{AppId, RunId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckState {
    /// A fork's run that waits for a maintainer's permission.
    Unreleased,
    Pending,
    Passed,
    Failed,
}

/// A commit status's state, in GitHub's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StatusState {
    Success,
    Pending,
    Failure,
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkflowRun {
    pub id: RunId,
    pub name: String,
    pub attempt: u32,
    pub state: CheckState,
    pub updated_at: Timestamp,
    pub url: String,
    /// Started by the pull request, rather than by a push to its branch.
    pub of_pull: bool,
}

impl WorkflowRun {
    /// Attempts count from 1. A sweep of an Enterprise Server does not read them.
    pub const UNREAD_ATTEMPT: u32 = 0;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommitStatus {
    pub context: String,
    pub state: StatusState,
    pub description: String,
    pub url: Option<String>,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRun {
    pub name: String,
    pub state: CheckState,
    pub url: Option<String>,
    /// When it finished, or else started.
    pub at: Timestamp,
    /// The workflow run that it is a job of.
    pub run: Option<RunId>,
    /// Made by `/override`.
    pub ours: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checks {
    /// The latest run of each workflow and event.
    pub runs: Vec<WorkflowRun>,
    pub statuses: Vec<CommitStatus>,
    /// The latest of each name, per workflow run or App.
    pub check_runs: Vec<CheckRun>,
    /// The last change to a check suite of an App other than Actions.
    pub apps_changed_at: Option<Timestamp>,
    /// The name of each check run with its App, where GitHub shows that.
    #[serde(skip)]
    pub apps: Vec<(String, Option<AppId>)>,
    /// GitHub answered with a null in place of some check.
    #[serde(skip)]
    pub has_gaps: bool,
}

/// A status, a check run or a workflow run, by the name under which it can be required.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub name: &'a str,
    pub state: CheckState,
    pub url: Option<&'a str>,
    pub at: Timestamp,
    /// Absent unless it is a status.
    pub description: Option<&'a str>,
    pub run: Option<RunId>,
}

impl StatusState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Pending => "pending",
            Self::Failure => "failure",
            Self::Error => "error",
        }
    }
}

impl From<StatusState> for CheckState {
    fn from(state: StatusState) -> Self {
        match state {
            StatusState::Success => Self::Passed,
            StatusState::Pending => Self::Pending,
            StatusState::Failure | StatusState::Error => Self::Failed,
        }
    }
}

impl CheckState {
    pub fn is_awaited(self) -> bool {
        matches!(self, Self::Pending | Self::Unreleased)
    }
}

impl Context<'_> {
    /// GitHub ignores the letter case of contexts.
    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

impl Checks {
    pub fn status(&self, context: &str) -> Option<&CommitStatus> {
        self.statuses.iter().find(|status| status.context.eq_ignore_ascii_case(context))
    }

    /// A workflow run is listed beside its jobs only where they do not account for its state.
    pub fn contexts(&self) -> Vec<Context<'_>> {
        let statuses = self.statuses.iter().map(|status| Context {
            name: &status.context,
            state: status.state.into(),
            url: status.url.as_deref(),
            at: status.at,
            description: Some(&status.description),
            run: None,
        });
        let check_runs = self.check_runs.iter().map(|check| Context {
            name: &check.name,
            state: check.state,
            url: check.url.as_deref(),
            at: check.at,
            description: None,
            run: check.run,
        });
        let is_explained = |run: &WorkflowRun| {
            let mut jobs = self.check_runs.iter().filter(|check| check.run == Some(run.id));
            jobs.any(|job| {
                job.state == run.state && (!run.state.is_awaited() || job.name == run.name)
            })
        };
        let runs = self.runs.iter().filter(|run| !is_explained(run)).map(|run| Context {
            name: &run.name,
            state: run.state,
            url: Some(&run.url),
            at: run.updated_at,
            description: None,
            run: Some(run.id),
        });
        let overrides: Vec<_> = self.check_runs.iter().filter(|check| check.ours).collect();
        // An override stands for what it replaced, until that reports again.
        let others = check_runs.zip(&self.check_runs).filter(|(_, check)| !check.ours);
        let (mut contexts, mut replaced) = (statuses.collect::<Vec<_>>(), Vec::new());
        let mut outdated = Vec::new();
        for context in others.map(|(context, _)| context).chain(runs) {
            match overrides.iter().find(|ours| context.is_named(&ours.name)) {
                Some(ours) if ours.state == CheckState::Passed && context.at <= ours.at => {
                    replaced.push(&ours.name);
                }
                ours => {
                    outdated.extend(ours.map(|ours| &ours.name));
                    contexts.push(context);
                }
            }
        }
        let standing = overrides
            .iter()
            .filter(|ours| replaced.contains(&&ours.name) || !outdated.contains(&&ours.name));
        contexts.extend(standing.map(|ours| Context {
            name: &ours.name,
            state: ours.state,
            url: ours.url.as_deref(),
            at: ours.at,
            description: None,
            run: None,
        }));
        contexts
    }

    /// Whether all that has reported under this name is known to come from other Apps. GitHub does
    /// not say which App set a status.
    pub fn is_only_from_others(&self, name: &str, app: AppId) -> bool {
        let mut named = self.apps.iter().filter(|(it, _)| it.eq_ignore_ascii_case(name)).peekable();
        self.status(name).is_none()
            && named.peek().is_some()
            && named.all(|(_, maker)| maker.is_some_and(|maker| maker != app))
    }

    pub fn states(&self) -> impl Iterator<Item = CheckState> {
        self.contexts().into_iter().map(|context| context.state)
    }

    /// Whether a result is still to come.
    pub fn are_awaited(&self) -> bool {
        self.states().any(CheckState::is_awaited)
    }

    /// Compares what a sweep reads, which has no check runs, leaving out the times of our own
    /// writes, which we can only guess.
    pub fn look_alike(&self, other: &Self) -> bool {
        let same_run = |(ours, theirs): (&WorkflowRun, &WorkflowRun)| {
            (ours.id, ours.state) == (theirs.id, theirs.state)
                && [ours.attempt, WorkflowRun::UNREAD_ATTEMPT].contains(&theirs.attempt)
        };
        let same_status = |status: &CommitStatus| {
            other.status(&status.context).is_some_and(|theirs| {
                (theirs.state, &theirs.description) == (status.state, &status.description)
            })
        };
        self.runs.len() == other.runs.len()
            && self.runs.iter().zip(&other.runs).all(same_run)
            && self.apps_changed_at == other.apps_changed_at
            && self.statuses.len() == other.statuses.len()
            && self.statuses.iter().all(same_status)
    }
}
