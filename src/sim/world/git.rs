//! A content-addressed store of blobs, trees and commits. Commits share the trees they leave alone.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use aws_lc_rs::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::Account;
use crate::sim::SimError;

/// Bounds the recursion over trees.
const DEEPEST_PATH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Oid([u8; 20]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    File = 0o100_644,
    Executable = 0o100_755,
    Symlink = 0o120_000,
    Directory = 0o040_000,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: Mode,
    pub oid: Oid,
}

pub type Tree = BTreeMap<Arc<str>, Entry>;

/// Path to its new entry, or to `None` to delete it.
pub type Edits<'a> = BTreeMap<&'a str, Option<Entry>>;

pub struct Commit {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub author: Signature,
    pub committer: Signature,
    pub message: String,
    /// By path. Takes the place of git's rename detection and line counts.
    pub stated: HashMap<String, StatedChange>,
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    pub email: String,
    pub at: Timestamp,
    /// Whose address that is, if anyone's.
    pub account: Option<Account>,
}

/// What a fixture says of a changed file.
#[derive(Clone)]
pub struct StatedChange {
    /// `None` to count them.
    pub lines: Option<u32>,
    pub from: Option<String>,
}

#[derive(Clone, Default)]
pub struct Git {
    blobs: HashMap<Oid, Arc<str>>,
    trees: HashMap<Oid, Arc<Tree>>,
    /// Each with its generation, which is above that of every ancestor.
    commits: HashMap<Oid, (Arc<Commit>, usize)>,
}

impl Git {
    pub fn blob(&self, oid: Oid) -> Option<&str> {
        self.blobs.get(&oid).map(Arc::as_ref)
    }

    pub fn tree(&self, oid: Oid) -> Option<&Tree> {
        self.trees.get(&oid).map(Arc::as_ref)
    }

    pub fn commit(&self, oid: Oid) -> Option<&Commit> {
        self.commits.get(&oid).map(|(commit, _)| commit.as_ref())
    }

    /// Takes only a full id.
    pub fn find_commit(&self, sha: &str) -> Option<Oid> {
        Oid::parse(sha).filter(|oid| self.commits.contains_key(oid))
    }

    pub fn generation(&self, commit: Oid) -> usize {
        self.commits.get(&commit).map_or(0, |(_, generation)| *generation)
    }

    /// The tree of a commit, or else the object itself.
    pub fn peel(&self, oid: Oid) -> Oid {
        self.commit(oid).map_or(oid, |commit| commit.tree)
    }

    /// Looks below a commit or tree, without following symbolic links.
    pub fn entry(&self, root: Oid, path: &str) -> Option<Entry> {
        let root = Entry { mode: Mode::Directory, oid: self.peel(root) };
        let mut names = path.split('/').filter(|name| !name.is_empty());
        names.try_fold(root, |parent, name| self.tree(parent.oid)?.get(name).copied())
    }

    pub fn add_blob(&mut self, mode: Mode, text: String) -> Entry {
        let oid = Oid::of("blob", text.as_bytes());
        self.blobs.insert(oid, text.into());
        Entry { mode, oid }
    }

    pub fn add_commit(&mut self, commit: Commit) -> Oid {
        let Commit { tree, parents, message, .. } = &commit;
        // The count stands in for the time, which a simulated clock can hold still.
        let content = format!("{tree}\n{parents:?}\n{}\n\n{message}", self.commits.len());
        let oid = Oid::of("commit", content.as_bytes());
        let generation = parents.iter().map(|parent| self.generation(*parent) + 1).max();
        self.commits.insert(oid, (Arc::new(commit), generation.unwrap_or(0)));
        oid
    }

    /// The tree that results from editing a commit or tree, or nothing.
    pub fn edit_tree(&mut self, root: Option<Oid>, edits: &Edits<'_>) -> Result<Oid, SimError> {
        let is_name = |name| !matches!(name, "" | "." | "..");
        for path in edits.keys() {
            if !path.split('/').all(is_name) || path.split('/').count() > DEEPEST_PATH {
                return Err(SimError::BadPath((*path).to_owned()));
            }
        }
        self.edit_directory(root.map(|oid| self.peel(oid)), "", edits)
    }

    fn edit_directory(
        &mut self,
        old: Option<Oid>,
        prefix: &str,
        edits: &Edits<'_>,
    ) -> Result<Oid, SimError> {
        let mut tree = old.and_then(|oid| self.tree(oid)).cloned().unwrap_or_default();
        let clash = |name: &str| SimError::PathClash(format!("{prefix}{name}"));
        let mut below: BTreeMap<&str, Edits<'_>> = BTreeMap::new();
        for (&path, &entry) in edits {
            if let Some((directory, rest)) = path.split_once('/') {
                below.entry(directory).or_default().insert(rest, entry);
            } else if let Some(entry) = entry {
                if tree.insert(path.into(), entry).is_some_and(Entry::is_directory) {
                    return Err(clash(path));
                }
            } else {
                tree.remove(path);
            }
        }
        for (name, edits) in below {
            let old = tree.remove(name);
            if old.is_some_and(|entry| !entry.is_directory()) {
                return Err(clash(name));
            }
            let prefix = format!("{prefix}{name}/");
            let oid = self.edit_directory(old.map(|entry| entry.oid), &prefix, &edits)?;
            if self.tree(oid).is_some_and(|subtree| !subtree.is_empty()) {
                tree.insert(name.into(), Entry { mode: Mode::Directory, oid });
            }
        }
        Ok(self.add_tree(tree))
    }

    fn add_tree(&mut self, tree: Tree) -> Oid {
        let mut content = Vec::new();
        for (name, entry) in &tree {
            content.extend_from_slice(&(entry.mode as u32).to_be_bytes());
            content.extend_from_slice(name.as_bytes());
            content.push(0);
            content.extend_from_slice(&entry.oid.0);
        }
        let oid = Oid::of("tree", &content);
        self.trees.insert(oid, Arc::new(tree));
        oid
    }
}

impl Commit {
    pub fn new(by: Signature, tree: Oid, parents: Vec<Oid>, message: String) -> Self {
        Self { tree, parents, author: by.clone(), committer: by, message, stated: HashMap::new() }
    }

    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub fn body(&self) -> &str {
        self.message.split_once('\n').map_or("", |(_, body)| body.trim())
    }
}

impl Entry {
    pub fn is_directory(self) -> bool {
        self.mode == Mode::Directory
    }

    pub fn object_type(self) -> &'static str {
        if self.is_directory() { "tree" } else { "blob" }
    }
}

impl Oid {
    /// What a push names for a branch that is not there.
    pub const ZERO: Self = Self([0; 20]);

    fn of(kind: &str, content: &[u8]) -> Self {
        let mut sha = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
        sha.update(format!("{kind} {}\0", content.len()).as_bytes());
        sha.update(content);
        Self(sha.finish().as_ref().try_into().unwrap_or_default())
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut bytes = [0; 20];
        hex::decode_to_slice(text, &mut bytes).ok().map(|()| Self(bytes))
    }

    /// A number that is as good as unique, for node ids.
    pub fn short(self) -> u64 {
        self.0.iter().take(8).fold(0, |number, byte| number << 8 | u64::from(*byte))
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl Serialize for Oid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
