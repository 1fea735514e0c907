//! The merge queues of a repository's branches.

use jiff::Timestamp;

use super::{Account, Oid};

/// The entries of all branches, each branch's in the order they will merge.
#[derive(Clone, Default)]
pub struct Queue(pub Vec<QueueEntry>);

#[derive(Clone)]
pub struct QueueEntry {
    pub id: u64,
    pub number: u64,
    pub base: String,
    /// The pull request's head when it joined.
    pub head: Oid,
    pub by: Account,
    pub at: Timestamp,
    pub jump: bool,
    pub group: Option<Group>,
}

/// A pull request, merged on trial onto those ahead of it.
#[derive(Clone)]
pub struct Group {
    pub branch: String,
    pub onto: Oid,
    pub head: Oid,
}

impl Queue {
    pub fn entry(&self, number: u64) -> Option<&QueueEntry> {
        self.0.iter().find(|entry| entry.number == number)
    }

    pub fn entry_mut(&mut self, number: u64) -> Option<&mut QueueEntry> {
        self.0.iter_mut().find(|entry| entry.number == number)
    }

    pub fn group(&self, number: u64) -> Option<&Group> {
        self.entry(number)?.group.as_ref()
    }

    /// The entries of the same branch that go first.
    pub fn ahead_of<'q>(&'q self, entry: &'q QueueEntry) -> impl Iterator<Item = &'q QueueEntry> {
        let earlier = self.0.iter().take_while(|it| it.number != entry.number);
        earlier.filter(|it| it.base == entry.base)
    }

    pub fn remove(&mut self, number: u64) -> Option<QueueEntry> {
        let position = self.0.iter().position(|entry| entry.number == number)?;
        Some(self.0.remove(position))
    }
}
