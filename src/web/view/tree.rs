//! The changed paths as a tree, with owners named once, as high up as they hold.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::domain::{CodeOwnersLine, Login};
use crate::store::board::PathGroup;

/// Directories still count the files that are left out.
const MAX_FILES: usize = 200;
const MAX_ENTRIES_PER_DIRECTORY: usize = 60;
/// Below this, the rest of a path is one name.
const MAX_DEPTH: usize = 7;
const MAX_APPROVERS: usize = 4;

#[derive(Debug, Serialize)]
pub struct Node<'a> {
    pub name: String,
    pub files: usize,
    /// Files that still need approval.
    pub waiting: usize,
    /// Present on the highest node whose files all stand alike.
    pub owners: Option<Owners<'a>>,
    pub children: Vec<Node<'a>>,
    /// Files that none of `children` accounts for.
    pub left_out: usize,
}

#[derive(Debug, Serialize)]
pub struct Owners<'a> {
    pub needs_approval: bool,
    pub approved_by: &'a [Login],
    pub approvers: &'a [Login],
    pub more_approvers: &'a [Login],
    pub code_owners: Option<&'a CodeOwnersLine>,
}

#[derive(Clone, Copy)]
struct File<'a> {
    /// Below the node being built.
    path: &'a str,
    group: &'a PathGroup,
}

impl File<'_> {
    fn is_waiting(&self) -> bool {
        self.group.needs_approval && self.group.approved_by.is_empty()
    }
}

pub fn tree(groups: &[PathGroup]) -> Node<'_> {
    let files =
        groups.iter().flat_map(|group| group.paths.iter().map(move |path| File { path, group }));
    let files: Vec<_> = files.collect();
    let mut root = summary(String::new(), &files, false);
    fill(&mut root, &files, 0, false, &mut { MAX_FILES });
    root
}

fn summary<'a>(name: String, files: &[File<'a>], with_owners: bool) -> Node<'a> {
    let group = files.first().map(|file| file.group);
    let shared = group
        .filter(|group| with_owners && files.iter().all(|file| std::ptr::eq(file.group, *group)));
    let owners = shared.map(|group| {
        let (approvers, more_approvers) =
            group.approvers.split_at(group.approvers.len().min(MAX_APPROVERS));
        Owners {
            needs_approval: group.needs_approval,
            approved_by: &group.approved_by,
            approvers,
            more_approvers,
            code_owners: group.code_owners.as_deref(),
        }
    });
    let waiting = files.iter().filter(|file| file.is_waiting()).count();
    Node { name, files: files.len(), waiting, owners, children: Vec::new(), left_out: 0 }
}

/// `owned` says that a node above names the owners. `room` counts the files that may still be shown.
fn fill<'a>(node: &mut Node<'a>, files: &[File<'a>], depth: usize, owned: bool, room: &mut usize) {
    let mut entries: BTreeMap<(bool, &str), Vec<File>> = BTreeMap::new();
    for file in files {
        let (key, path) = match file.path.split_once('/').filter(|_| depth < MAX_DEPTH) {
            Some((directory, path)) => ((false, directory), path),
            None => ((true, file.path), ""),
        };
        entries.entry(key).or_default().push(File { path, ..*file });
    }
    // What still needs approval gets the room first.
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_key(|(_, files)| !files.iter().any(File::is_waiting));
    for ((is_file, name), mut files) in entries {
        if (*room == 0 && (is_file || depth > 0))
            || node.children.len() == MAX_ENTRIES_PER_DIRECTORY
        {
            node.left_out += files.len();
        } else if is_file {
            *room -= 1;
            node.children.push(summary(name.to_owned(), &files, !owned));
        } else {
            let name = format!("{name}/{}", take_shared_directories(&mut files));
            let mut child = summary(name, &files, !owned);
            let owned = owned || child.owners.is_some();
            fill(&mut child, &files, depth + 1, owned, room);
            node.children.push(child);
        }
    }
}

/// So that a chain of directories with one entry each takes one line.
fn take_shared_directories<'a>(files: &mut [File<'a>]) -> &'a str {
    let parent = |path: &'a str| path.rfind('/').map_or("", |slash| &path[..=slash]);
    let mut shared = files.first().map_or("", |file| parent(file.path));
    for file in files.iter() {
        while !file.path.starts_with(shared) {
            shared = parent(shared.strip_suffix('/').unwrap_or_default());
        }
    }
    for file in files {
        file.path = file.path.strip_prefix(shared).unwrap_or(file.path);
    }
    shared
}
