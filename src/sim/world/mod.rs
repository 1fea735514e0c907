//! Everything the simulated GitHub knows.

mod app;
mod background;
mod browser;
mod candidate;
mod checks;
mod credentials;
mod diff;
mod git;
mod hooks;
mod ids;
mod past;
mod patch;
mod protection;
mod queue;
mod repo;
mod site;
mod thread;

use std::collections::HashMap;
use std::io;

pub use self::app::{APP_ID, APP_SLUG, App, AppAccess, CLIENT_ID};
pub use self::background::{BackgroundMerge, Progress};
pub use self::browser::Authorization;
pub use self::candidate::{Candidate, NOT_MERGEABLE, rule_violation};
pub use self::checks::{CheckRun, CommitStatus, Outcome, Run};
pub use self::credentials::{Caller, USER_TOKEN_LIFE};
pub use self::diff::FileChange;
pub use self::git::{Commit, Edits, Entry, Git, Mode, Oid, Signature, StatedChange};
pub use self::hooks::Delivery;
pub use self::ids::{NodeKind, node_id, parse_node_id};
pub use self::past::Past;
pub use self::patch::Files;
pub use self::protection::Protection;
pub use self::queue::{Group, Queue, QueueEntry};
#[cfg(test)]
pub use self::repo::Tag;
pub use self::repo::{Milestone, Push, Repo, RepoLabel};
pub use self::site::{Account, AccountKind, Installation, Org, Site, Team};
pub use self::thread::{
    Comment, Event, EventKind, Merge, MergeabilityJob, Place, Pull, Review, Reviewer, Stack,
    Thread, Versions,
};

use super::{OtherThread, SimError};
use crate::clock::Clock;
use crate::domain::RepoName;

const FIRST_REPO_ID: u64 = 700_000_001;

pub struct World {
    pub site: Site,
    /// Only ever grows, so an index into it stays valid.
    pub projects: Vec<Project>,
    /// Former names too, which redirect.
    pub names: HashMap<RepoName, usize>,
    pub past: Past,
}

/// A repository beside its threads, so that both can be borrowed at once.
#[derive(Clone)]
pub struct Project {
    pub repo: Repo,
    /// In order of number, from 1.
    pub threads: Vec<Thread>,
    /// Waiting for number 1 to open.
    pub others: Vec<OtherThread>,
    /// Indexes of the projects that are installed along with this one.
    pub siblings: Vec<usize>,
}

impl World {
    pub fn new(clock: Clock) -> io::Result<Self> {
        let (site, past) = (Site::new(clock.clone())?, Past::new(clock));
        Ok(Self { site, projects: Vec::new(), names: HashMap::new(), past })
    }

    pub fn next_repo_id(&self) -> u64 {
        FIRST_REPO_ID + self.projects.len() as u64
    }

    pub fn index_of(&self, name: &RepoName) -> Result<usize, SimError> {
        self.names.get(name).copied().ok_or_else(|| SimError::NoRepo(name.clone()))
    }

    pub fn index_of_id(&self, id: u64) -> Option<usize> {
        let index = usize::try_from(id.checked_sub(FIRST_REPO_ID)?).ok()?;
        (index < self.projects.len()).then_some(index)
    }

    pub fn is_visible(&self, index: usize, caller: &Caller) -> bool {
        let repo = &self.projects[index].repo;
        let covering = self.site.installation_of(repo);
        let reads = |person: &Account| self.site.permission(repo, &person.login).is_some();
        match caller {
            Caller::Installation(id) => covering.is_some_and(|it| it.id == *id),
            Caller::AppUser(person) => !repo.private || (covering.is_some() && reads(person)),
            Caller::Person(person) => !repo.private || reads(person),
        }
    }

    /// Whether the caller may write to a repository that it can see, under any of these.
    pub fn may_write(&self, index: usize, caller: &Caller, permissions: &[&str]) -> bool {
        let covering = self.site.installation_of(&self.projects[index].repo);
        let own = covering.filter(|it| Some(it.id) == caller.installation());
        own.is_some_and(|it| permissions.iter().any(|name| it.access.allows(name, true)))
    }
}

impl Project {
    pub fn thread(&self, number: u64) -> Option<&Thread> {
        self.threads.get(Self::position(number)?).filter(|it| it.transferred_to.is_none())
    }

    /// Without those that were transferred away.
    pub fn present_threads(&self) -> impl Iterator<Item = &Thread> {
        self.threads.iter().filter(|thread| thread.transferred_to.is_none())
    }

    /// The first pull request that has this commit, by preference as its head, or is queued as it.
    pub fn number_with_commit(&self, commit: Oid) -> Option<u64> {
        let pulls = || self.threads.iter().filter_map(|it| Some((it.number, it.pull.as_ref()?)));
        let at_head = pulls().find(|(_, pull)| pull.head == commit);
        let found = at_head.or_else(|| pulls().find(|(_, it)| it.size.commits.contains(&commit)));
        let heads_group = |it: &&QueueEntry| it.group.as_ref().is_some_and(|it| it.head == commit);
        let queued = || self.repo.queue.0.iter().find(heads_group).map(|entry| entry.number);
        found.map(|(number, _)| number).or_else(queued)
    }

    pub fn position(number: u64) -> Option<usize> {
        usize::try_from(number).ok()?.checked_sub(1)
    }
}
