//! Starts of jobs that outlive the decision that asked for them. They are stored as JSON.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Number, Sha};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrackedRun {
    /// Fixed by the start. It is a ProwJob's name too.
    pub id: String,
    pub job: String,
    /// Absent for a job that does not report.
    pub context: Option<String>,
    /// What it reports on.
    pub commit: Sha,
    pub base: Sha,
    pub purpose: Purpose,
    pub progress: Progress,
    /// The end of the job's `timeout`.
    pub deadline: Timestamp,
    /// Nothing is left but to abort it.
    pub is_called_off: bool,
    /// A digest of the last status written, so that none is written twice.
    pub shown: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// `sequence` counts the thread's starts.
    Pull {
        number: Number,
        sequence: u32,
    },
    Batch,
    Push,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// An attempt that got no clear answer may have arrived.
    Unsent(Order),
    /// As a ProwJob.
    Running { namespace: String },
}

/// What a runner is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Dispatch {
        event_type: String,
        payload: Value,
    },
    Workflow {
        file: String,
        git_ref: String,
        inputs: Value,
    },
    /// Its address may hold a token, and so stays in the config.
    Post {
        event: String,
        payload: Value,
    },
    ProwJob(Value),
    /// Why nothing can be sent.
    Impossible(String),
}

/// A repository's branches and tags, as of the last push whose postsubmits are under way.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct KnownRefs {
    /// When the repository was taken over. Pushes from a time when it was not ours start nothing.
    pub since: Timestamp,
    /// How many there have been, which gives each start its id.
    pub pushes: u64,
    /// By full name. For an annotated tag, the tag's own id.
    pub tips: BTreeMap<String, Sha>,
    /// When those were seen to move that did so just now.
    pub moved_at: BTreeMap<String, Timestamp>,
}

/// One move of a branch or tag.
#[derive(Clone, Debug, PartialEq)]
pub struct Push {
    /// Absent if it created the ref.
    pub before: Option<Sha>,
    pub after: Sha,
}

impl TrackedRun {
    /// Absent unless it is a ProwJob.
    pub fn namespace(&self) -> Option<&str> {
        match &self.progress {
            Progress::Unsent(Order::ProwJob(prowjob)) => prowjob["metadata"]["namespace"].as_str(),
            Progress::Running { namespace } => Some(namespace),
            Progress::Unsent(_) => None,
        }
    }

    pub fn supersedes(&self, other: &Self) -> bool {
        match (self.purpose, other.purpose) {
            (
                Purpose::Pull { number, sequence },
                Purpose::Pull { number: its, sequence: older },
            ) => (number, &self.job) == (its, &other.job) && sequence > older,
            _ => false,
        }
    }
}

impl Push {
    /// The pushes that led from `before` to `after`, oldest first, if `history` shows them all.
    /// It has the newest first.
    pub fn steps_in(&self, history: &[Self]) -> Option<Vec<Self>> {
        let mut steps: Vec<Self> = Vec::new();
        for push in history.iter().skip_while(|it| it.after != self.after) {
            if steps.last().is_some_and(|later| later.before.as_ref() != Some(&push.after)) {
                return None;
            }
            steps.push(push.clone());
            if push.before == self.before {
                steps.reverse();
                return Some(steps);
            }
        }
        None
    }
}
