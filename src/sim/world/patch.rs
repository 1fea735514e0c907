//! Three-way merges, a whole file at a time.

use std::collections::BTreeMap;

use super::{Entry, Git, Oid};

/// Path to its entry, or to `None` where there is no file.
pub type Files = BTreeMap<String, Option<Entry>>;

/// Changes laid over a commit. Nothing is stored until [`Git::patched_tree`].
#[derive(Clone, PartialEq, Eq)]
pub struct Patch {
    onto: Oid,
    /// Only those that differ from `onto`.
    files: Files,
}

impl Patch {
    pub fn empty(onto: Oid) -> Self {
        Self { onto, files: Files::new() }
    }

    /// Adds what changed between two commits, unless that conflicts. A file whose version here is
    /// in `yielding` gives way instead.
    pub fn apply(mut self, git: &Git, (from, to): (Oid, Oid), yielding: &Files) -> Option<Self> {
        for (path, (old, new)) in git.differences(from, to) {
            let current = self.entry(git, &path);
            let fits = current == old || current == new || yielding.get(&path) == Some(&current);
            let mut parents = path.match_indices('/').filter_map(|(end, _)| path.get(..end));
            let is_file = |path| self.entry(git, path).is_some_and(|it| !it.is_directory());
            if !fits || (new.is_some() && parents.any(is_file)) {
                return None;
            }
            if git.entry(self.onto, &path) == new {
                self.files.remove(&path);
            } else {
                self.files.insert(path, new);
            }
        }
        Some(self)
    }

    fn entry(&self, git: &Git, path: &str) -> Option<Entry> {
        self.files.get(path).copied().unwrap_or_else(|| git.entry(self.onto, path))
    }
}

impl Git {
    /// `None` if the two conflict.
    pub fn merge(&self, ours: Oid, theirs: Oid, yielding: &Files) -> Option<Patch> {
        let fork = self.compare(ours, theirs).merge_base;
        Patch::empty(ours).apply(self, (fork, theirs), yielding)
    }

    /// Each commit that only `theirs` has, with where replaying it on `ours` leads. Merge commits
    /// are dropped, so this fails if one of them carried a change of its own.
    pub fn rebase(&self, ours: Oid, theirs: Oid, yielding: &Files) -> Option<Vec<(Oid, Patch)>> {
        let (mut patch, mut steps) = (Patch::empty(ours), Vec::new());
        for oid in self.compare(ours, theirs).ahead {
            if let [parent] = self.commit(oid)?.parents[..] {
                patch = patch.apply(self, (parent, oid), yielding)?;
                steps.push((oid, patch.clone()));
            }
        }
        (patch == self.merge(ours, theirs, yielding)?).then_some(steps)
    }

    /// `None` if a path would be both a file and a directory.
    pub fn patched_tree(&mut self, patch: &Patch) -> Option<Oid> {
        let edits = patch.files.iter().map(|(path, entry)| (path.as_str(), *entry)).collect();
        self.edit_tree(Some(patch.onto), &edits).ok()
    }
}
