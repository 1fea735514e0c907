//! Lets a test be CI for any commit, whether or not it is a pull request's head.

use jiff::Timestamp;

use super::activity::{EXTERNAL_CI, move_run, post_status};
use super::world::{CommitStatus, Oid, Run, World};
use super::{Sim, SimError, StatusState, WorkflowState};
use crate::domain::{Login, RepoName};

/// A presubmit that the App dispatched, or a workflow run that its push started.
#[derive(Clone, Debug)]
pub struct Test {
    pub repo: RepoName,
    /// The context, or the workflow's name.
    pub name: String,
    /// The one to report on.
    pub commit: String,
    /// What is really tested: for a presubmit, the commit merged into its base. Absent if they
    /// conflict.
    pub tree: Option<String>,
    pub started_at: Timestamp,
    pub(super) started: Started,
}

#[derive(Clone, Debug)]
pub(super) enum Started {
    Job { base: String },
    Run(u64),
}

impl Sim {
    /// Those started since the last call.
    pub fn take_tests(&self) -> Vec<Test> {
        std::mem::take(&mut self.world().site.tests)
    }

    /// False, and nothing is reported, if the App has cancelled it.
    pub fn finish_test(&self, test: &Test, passes: bool) -> Result<bool, SimError> {
        let mut world = self.world();
        let index = world.index_of(&test.repo)?;
        world.keep_version(index);
        let World { site, projects, .. } = &mut *world;
        let repo = &mut projects[index].repo;
        match &test.started {
            Started::Run(id) => {
                let run = repo.checks.run(*id).filter(|run| !run.has_finished()).cloned();
                let Some(run) = run else { return Ok(false) };
                let state = if passes { WorkflowState::Success } else { WorkflowState::Failure };
                move_run(site, repo, &site.bot.clone(), Run { state, ..run });
            }
            Started::Job { base } => {
                let commit = Oid::parse(&test.commit);
                let commit = commit.ok_or_else(|| SimError::NoBranch(test.commit.clone()))?;
                let id = site.next_id();
                let status = CommitStatus {
                    id,
                    creator: site.account(&Login::new(EXTERNAL_CI)),
                    context: test.name.clone(),
                    state: if passes { StatusState::Success } else { StatusState::Failure },
                    description: Some(format!("Finished. BaseSHA:{base}")),
                    target_url: Some(format!("https://ci.example.com/jobs/{id}")),
                    created_at: site.now(),
                };
                post_status(site, repo, commit, status);
            }
        }
        Ok(true)
    }

    /// The tree of a branch or a commit.
    pub fn tree(&self, repo: &RepoName, at: &str) -> Result<String, SimError> {
        self.at_commit(repo, at, |git, commit| git.peel(commit).to_string())
    }

    /// `root` is the id of a tree or a commit.
    pub fn has_file(&self, repo: &RepoName, root: &str, path: &str) -> Result<bool, SimError> {
        let world = self.world();
        let git = &world.projects[world.index_of(repo)?].repo.git;
        Ok(Oid::parse(root).and_then(|root| git.entry(root, path)).is_some())
    }

    /// The full names of the branches and other refs that the App has made and not deleted.
    pub fn own_refs(&self, repo: &RepoName) -> Result<Vec<String>, SimError> {
        let world = self.world();
        Ok(world.projects[world.index_of(repo)?].repo.own_refs.keys().cloned().collect())
    }

    /// The commits whose code the App has let run with secrets: each with which it created a
    /// branch, and each that it pushed without a skip marker.
    pub fn exposed_commits(&self) -> Vec<String> {
        self.world().site.exposed.iter().map(Oid::to_string).collect()
    }

    /// A ruleset for every branch, with a rule such as `creation`, which alone is enforced.
    pub fn add_rule_to_all_branches(&self, repo: &RepoName, kind: &str) -> Result<(), SimError> {
        let mut world = self.world();
        let index = world.index_of(repo)?;
        world.projects[index].repo.protection.on_all_branches.push(kind.to_owned());
        Ok(())
    }
}
