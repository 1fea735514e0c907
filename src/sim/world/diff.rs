//! How two commits differ, in history and in files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::git::Tree;
use super::{Entry, Git, Oid};

pub struct History {
    pub merge_base: Oid,
    /// Commits that only the head has, oldest first.
    pub ahead: Vec<Oid>,
    pub behind: usize,
}

pub struct FileChange {
    pub path: String,
    pub renamed_from: Option<String>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    pub additions: u64,
    pub deletions: u64,
}

/// Path to its entry before and after.
type Differences = BTreeMap<String, (Option<Entry>, Option<Entry>)>;

const FROM_BASE: u8 = 1;
const FROM_HEAD: u8 = 2;
const FROM_BOTH: u8 = FROM_BASE | FROM_HEAD;

impl Git {
    /// Walks back from both commits, youngest first, until only shared history is left.
    pub fn compare(&self, base: Oid, head: Oid) -> History {
        let key = |oid| (self.generation(oid), oid);
        let mut frontier = BTreeMap::from([(key(base), FROM_BASE)]);
        *frontier.entry(key(head)).or_default() |= FROM_HEAD;
        let (mut merge_base, mut ahead, mut behind) = (None, Vec::new(), 0);
        while let Some(((_, oid), reached)) = frontier.pop_last() {
            match reached {
                FROM_BASE => behind += 1,
                FROM_HEAD => ahead.push(oid),
                _ => merge_base = merge_base.or(Some(oid)),
            }
            for parent in self.commit(oid).iter().flat_map(|commit| &commit.parents) {
                *frontier.entry(key(*parent)).or_default() |= reached;
            }
            if merge_base.is_some() && frontier.values().all(|reached| *reached == FROM_BOTH) {
                break;
            }
        }
        ahead.reverse();
        History { merge_base: merge_base.unwrap_or(base), ahead, behind }
    }

    pub fn is_ancestor(&self, ancestor: Oid, of: Oid) -> bool {
        self.compare(ancestor, of).behind == 0
    }

    /// A commit and all its ancestors, youngest first.
    pub fn log(&self, tip: Oid) -> Vec<Oid> {
        let key = |oid: &Oid| (self.generation(*oid), *oid);
        let (mut frontier, mut log) = (BTreeSet::from([key(&tip)]), Vec::new());
        while let Some((_, oid)) = frontier.pop_last() {
            frontier.extend(self.commit(oid).iter().flat_map(|it| &it.parents).map(key));
            log.push(oid);
        }
        log
    }

    pub fn differences(&self, old: Oid, new: Oid) -> Differences {
        let mut differences = Differences::new();
        self.diff_trees(Some(self.peel(old)), Some(self.peel(new)), "", &mut differences);
        differences
    }

    /// In order of path.
    pub fn changes(&self, base: Oid, head: Oid) -> Vec<FileChange> {
        let differences = self.differences(base, head);
        let mut moved = HashSet::new();
        let mut changes = Vec::new();
        for (path, &(old, new)) in &differences {
            let stated = self.commit(head).and_then(|commit| commit.stated.get(path));
            let source = stated.and_then(|stated| stated.from.as_ref()).and_then(|from| {
                let &(entry, left) = differences.get(from)?;
                (left.is_none() && moved.insert(from)).then_some((from.clone(), entry))
            });
            let (renamed_from, old) = source.map_or((None, old), |(from, old)| (Some(from), old));
            let (additions, deletions) = match stated.and_then(|stated| stated.lines) {
                Some(lines) => (lines.into(), 0),
                None => (self.lines_only_in(new, old), self.lines_only_in(old, new)),
            };
            let path = path.clone();
            changes.push(FileChange { path, renamed_from, old, new, additions, deletions });
        }
        changes.retain(|change| !moved.contains(&change.path));
        changes
    }

    fn diff_trees(&self, old: Option<Oid>, new: Option<Oid>, prefix: &str, out: &mut Differences) {
        if old == new {
            return;
        }
        let empty = Tree::new();
        let [old, new] = [old, new].map(|oid| oid.and_then(|oid| self.tree(oid)).unwrap_or(&empty));
        let kept = old.iter().map(|(name, entry)| (name, Some(*entry), new.get(name).copied()));
        let added = new.iter().filter(|(name, _)| !old.contains_key(*name));
        let added = added.map(|(name, entry)| (name, None, Some(*entry)));
        for (name, old, new) in kept.chain(added).filter(|(_, old, new)| old != new) {
            let subtree = |it: Option<Entry>| it.filter(|it| it.is_directory()).map(|it| it.oid);
            self.diff_trees(subtree(old), subtree(new), &format!("{prefix}{name}/"), out);
            let [old, new] = [old, new].map(|entry| entry.filter(|it| !it.is_directory()));
            if old != new {
                out.insert(format!("{prefix}{name}"), (old, new));
            }
        }
    }

    fn lines_only_in(&self, file: Option<Entry>, other: Option<Entry>) -> u64 {
        let lines = |it: Option<Entry>| it.and_then(|it| self.blob(it.oid)).unwrap_or("").lines();
        let mut surplus: HashMap<&str, i64> = HashMap::new();
        lines(file).for_each(|line| *surplus.entry(line).or_default() += 1);
        lines(other).for_each(|line| *surplus.entry(line).or_default() -= 1);
        surplus.into_values().filter_map(|count| u64::try_from(count).ok()).sum()
    }
}

impl FileChange {
    pub fn status(&self) -> &'static str {
        match (&self.renamed_from, self.old, self.new) {
            (Some(_), ..) => "renamed",
            (_, None, _) => "added",
            (_, _, None) => "removed",
            _ => "modified",
        }
    }
}
