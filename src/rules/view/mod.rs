//! What a plugin may read: a command sees its own [`Moment`], and settling sees the [`Present`].

mod moment;
mod people;
mod present;

use std::cell::OnceCell;
use std::collections::BTreeSet;

pub use self::moment::{Known, Moment};
pub use self::present::Present;
use super::input::Input;
use crate::config::RepoConfig;
use crate::domain::{Actor, ChangedFile, Commit, Facts, Login, Number, RepoName};
use crate::owners::Ownership;

/// What is the same at every moment of a thread.
pub struct Thread<'a> {
    pub config: &'a RepoConfig,
    pub facts: &'a Facts,
    pub repo: &'a RepoName,
    pub repo_url: &'a str,
    pub url: &'a str,
    pub number: Number,
    pub author: &'a Actor,
    pub is_pull: bool,
    input: Input<'a>,
    ownership: OnceCell<Vec<Ownership>>,
}

impl<'a> Thread<'a> {
    pub fn new(input: Input<'a>) -> Self {
        let snapshot = input.snapshot;
        Self {
            config: input.config,
            facts: input.facts,
            repo: &snapshot.repo.name,
            repo_url: &snapshot.repo_url,
            url: &snapshot.opening.url,
            number: snapshot.key.number,
            author: &snapshot.opening.author,
            is_pull: snapshot.pull.is_some(),
            input,
            ownership: OnceCell::new(),
        }
    }

    pub fn org(&self) -> &'a str {
        self.repo.org()
    }

    pub fn is_default_branch(&self, name: &str) -> bool {
        self.input.snapshot.is_default_branch(name)
    }

    /// There is no journal of it yet.
    pub fn is_new_to_us(&self) -> bool {
        self.input.journal.opened_at.is_none()
    }

    /// Equal for equal changes to a path. Absent unless an enabled plugin reads contents.
    pub fn content_of(&self, path: &str) -> Option<String> {
        self.input.changes?.contents.as_ref()?.get(path).cloned()
    }

    /// Both paths of a rename.
    fn present_paths(&self) -> BTreeSet<&'a str> {
        self.input.changes.map(|changes| ChangedFile::paths(&changes.files)).unwrap_or_default()
    }

    fn present_ownership(&self) -> &[Ownership] {
        self.ownership.get_or_init(|| {
            let people = |name: &Login| self.people_behind(name);
            let code_owners = |name: &Login| self.code_owners_behind(name);
            self.input.changes.map_or_else(Vec::new, |changes| {
                changes.owners.resolve_apart(self.present_paths(), &people, &code_owners)
            })
        })
    }

    fn present_commits(&self) -> &'a [Commit] {
        let ends = self.input.changes.zip(self.input.snapshot.open_pull());
        ends.map_or(&[], |(changes, pull)| self.facts.commits(&changes.merge_base, &pull.head))
    }
}
