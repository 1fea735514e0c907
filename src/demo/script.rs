//! The demo's cast, repositories and stories, as `data/` spells them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::workflow;
use crate::domain::{Login, RepoName};
use crate::sim::{Action, Push, Remark, RepoSpec, WorkflowState};
use crate::yaml;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fleet {
    pub cast: Vec<Member>,
    pub projects: Vec<Project>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Member {
    pub login: Login,
    pub role: String,
    #[serde(default)]
    pub admin: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub repo: RepoSpec,
    /// Its workflows. The later ones are the flakier.
    pub jobs: Vec<String>,
    /// Workflows that fail on a batch with this file.
    #[serde(default)]
    pub broken_by: BTreeMap<String, String>,
    /// What has merged, oldest first: a title, a path, and an approver of that path.
    #[serde(default)]
    pub merged: Vec<(String, String, Login)>,
}

/// One pull request or issue.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Story {
    pub repo: RepoName,
    /// The jobs that the bot starts on it are still running when the demo opens.
    #[serde(default)]
    pub slow_jobs: bool,
    /// By how long ago.
    pub beats: BTreeMap<SignedDuration, Vec<Step>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Say((Login, String)),
    /// Every workflow passes.
    Green,
    /// Every workflow passes but these.
    Jobs(BTreeMap<String, WorkflowState>),
    /// Every workflow takes this state.
    AllJobs(WorkflowState),
    Push,
    /// Any step of a fixture.
    Do(Box<Action>),
}

pub struct Beat<'a> {
    pub ago: SignedDuration,
    pub story: usize,
    pub steps: &'a [Step],
}

impl Fleet {
    pub fn load() -> Result<Self> {
        Ok(yaml::parse(include_str!("data/fleet.yaml"))
            .map_err(|error| error.in_file("fleet.yaml"))?)
    }

    pub fn project(&self, repo: &RepoName) -> Option<&Project> {
        self.projects.iter().find(|project| project.repo.name == *repo)
    }

    pub fn jobs_of(&self, repo: &RepoName) -> &[String] {
        self.project(repo).map_or(&[], |project| &project.jobs)
    }
}

pub fn stories() -> Result<Vec<Story>> {
    Ok(yaml::parse(include_str!("data/stories.yaml"))
        .map_err(|error| error.in_file("stories.yaml"))?)
}

pub fn in_order(stories: &[Story]) -> Vec<Beat<'_>> {
    let beats = stories.iter().enumerate().flat_map(|(story, Story { beats, .. })| {
        beats.iter().map(move |(ago, steps)| Beat { ago: *ago, story, steps })
    });
    let mut beats: Vec<_> = beats.collect();
    beats.sort_by_key(|beat| Reverse(beat.ago));
    beats
}

impl Step {
    pub fn actions(&self, jobs: &[String]) -> Vec<Action> {
        let all = |state: &dyn Fn(&String) -> WorkflowState| {
            jobs.iter().map(|name| workflow(name, state(name))).collect()
        };
        match self {
            Self::Say((user, body)) => {
                vec![Action::Comment(Remark { user: user.clone(), body: body.clone() })]
            }
            Self::Green => all(&|_| WorkflowState::Success),
            Self::Jobs(but) => {
                all(&|name| but.get(name).copied().unwrap_or(WorkflowState::Success))
            }
            Self::AllJobs(state) => all(&|_| *state),
            Self::Push => vec![Action::Push(Push::default())],
            Self::Do(action) => vec![(**action).clone()],
        }
    }
}
