//! Pushes to a pull request and to its base.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::{Scene, advance};
use crate::sim::world::{
    Account, Commit, Edits, Entry, EventKind, Git, Mode, Oid, Pull, Repo, Site, StatedChange,
};
use crate::sim::{BasePush, CommitSpec, FileSpec, Push, SimError};

const MOST_LINES: u32 = 1_000_000;

/// A new head for a pull request.
pub struct Proposal<'a> {
    pub author: &'a Account,
    pub base: &'a str,
    /// The whole change list.
    pub files: &'a [FileSpec],
    /// If empty, one is made up.
    pub commits: &'a [CommitSpec],
    pub previous: Option<&'a Pull>,
    /// Start again from the base's tip, instead of adding to the previous head.
    pub rebase: bool,
    pub same_content: bool,
}

impl Proposal<'_> {
    /// Returns the new head and the base's tip.
    pub fn commit(&self, site: &mut Site, repo: &mut Repo) -> Result<(Oid, Oid), SimError> {
        if let Some(file) = self.files.iter().find(|file| file.lines > MOST_LINES) {
            return Err(SimError::TooManyLines(file.path.clone()));
        }
        let tip = self.seed_rename_sources(site, repo)?;
        let (fork, mut parents) = self.ancestry(repo, tip);
        let revision = site.next_id();
        let changed_before: HashSet<_> =
            self.previous.iter().flat_map(|pull| &pull.files).map(|file| &file.path).collect();
        let mut edits: Edits<'_> = self.rename_sources().map(|from| (from, None)).collect();
        for file in self.files {
            let earlier = self.previous.filter(|_| changed_before.contains(&file.path));
            let earlier = earlier.and_then(|pull| repo.git.entry(pull.head, &file.path));
            let entry = match earlier {
                Some(entry) if self.same_content && file.text.is_none() => entry,
                _ => new_content(&mut repo.git, file, fork, earlier, revision),
            };
            edits.insert(&file.path, Some(entry));
        }
        let tree = repo.git.edit_tree(Some(fork), &edits)?;
        let made_up = [CommitSpec::from(format!("Revision {revision}").as_str())];
        let mut head = tip;
        // The first commit makes the whole change, since a fixture does not say which makes what.
        for spec in if self.commits.is_empty() { &made_up } else { self.commits } {
            if spec.merge && parents.len() < 2 {
                parents.push(fork);
            }
            let author = spec.author.as_ref().map(|login| site.account(login));
            let by = site.signature(author.as_ref().unwrap_or(self.author));
            let commit = Commit::new(by, tree, parents, spec.message.clone());
            head = repo.git.add_commit(Commit { stated: self.stated_changes(), ..commit });
            parents = vec![head];
        }
        Ok((head, tip))
    }

    fn stated_changes(&self) -> HashMap<String, StatedChange> {
        let stated =
            |file: &FileSpec| StatedChange { lines: file.stated_lines(), from: file.from.clone() };
        self.files.iter().map(|file| (file.path.clone(), stated(file))).collect()
    }

    fn rename_sources(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter_map(|file| file.from.as_deref())
    }

    /// The new merge base, and the new head's parents.
    fn ancestry(&self, repo: &Repo, tip: Oid) -> (Oid, Vec<Oid>) {
        let git = &repo.git;
        let Some(pull) = self.previous.filter(|_| !self.rebase) else {
            return (tip, vec![tip]);
        };
        let fork = git.compare(tip, pull.head).merge_base;
        // Merging the base in brings what is missing, and is still a fast-forward.
        if pull.conflicts(repo) || self.rename_sources().any(|from| git.entry(fork, from).is_none())
        {
            (tip, vec![pull.head, tip])
        } else {
            (fork, vec![pull.head])
        }
    }

    /// A fixture need not list the files it renames. Returns the base's tip, which has them.
    fn seed_rename_sources(&self, site: &mut Site, repo: &mut Repo) -> Result<Oid, SimError> {
        let tip = repo.branch(self.base)?;
        let mut edits = Edits::new();
        for from in self.rename_sources() {
            if repo.git.entry(tip, from).is_none() {
                edits.insert(from, Some(repo.git.add_blob(Mode::File, format!("# {from}\n"))));
            }
        }
        if edits.is_empty() {
            return Ok(tip);
        }
        let seeded = commit_on(site, repo, tip, &edits)?;
        if tip == repo.origin {
            // As if every branch had started with them, so that a retarget keeps the renames.
            repo.origin = seeded;
            repo.branches.values_mut().filter(|it| **it == tip).for_each(|it| *it = seeded);
        }
        repo.branches.insert(self.base.to_owned(), seeded);
        Ok(seeded)
    }
}

fn new_content(
    git: &mut Git,
    file: &FileSpec,
    fork: Oid,
    earlier: Option<Entry>,
    revision: u64,
) -> Entry {
    let original = git.entry(fork, file.from.as_ref().unwrap_or(&file.path));
    let text = file.text.clone().unwrap_or_else(|| {
        let old = earlier.or(original).and_then(|entry| git.blob(entry.oid)).unwrap_or_default();
        let separator = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        // Comments, so that an OWNERS file stays valid.
        let line = format!("# {} at revision {revision}\n", file.path.escape_debug());
        let filler = "#\n".repeat(file.lines.saturating_sub(1) as usize);
        match file.lines {
            0 if file.from.is_some() => old.to_owned(),
            _ => format!("{old}{separator}{line}{filler}"),
        }
    });
    let entry = git.add_blob(Mode::File, text);
    // A file listed as changed must differ, if only in its mode.
    let is_unchanged = git.entry(fork, &file.path) == Some(entry);
    if is_unchanged { Entry { mode: Mode::Executable, ..entry } } else { entry }
}

fn commit_on(
    site: &mut Site,
    repo: &mut Repo,
    parent: Oid,
    edits: &Edits<'_>,
) -> Result<Oid, SimError> {
    let tree = repo.git.edit_tree(Some(parent), edits)?;
    let (by, id) = (site.signature(&site.org_of(repo).owner), site.next_id());
    Ok(repo.git.add_commit(Commit::new(by, tree, vec![parent], format!("Revision {id}"))))
}

/// Leaves every pull request untouched, and so its `updatedAt` and `baseRefOid`.
pub fn push_to_base(
    site: &mut Site,
    repo: &mut Repo,
    branch: &str,
    step: &BasePush,
) -> Result<(), SimError> {
    let before = repo.branch(branch)?;
    let mut edits = Edits::new();
    for (path, text) in &step.files {
        edits.insert(path, text.clone().map(|text| repo.git.add_blob(Mode::File, text)));
    }
    let after = commit_on(site, repo, before, &edits)?;
    let pusher = site.org_of(repo).owner.clone();
    advance(site, repo, branch, after, &pusher);
    Ok(())
}

impl Scene<'_> {
    /// Whether this pull request conflicts is the step's to say. Others go by their files.
    pub(super) fn push_to_own_base(&mut self, step: &BasePush) -> Result<(), SimError> {
        let pull = self.thread.pull_mut()?;
        push_to_base(self.site, self.repo, &pull.base, step)?;
        pull.stated_conflict |= step.conflicts;
        let tip = self.repo.branch(&pull.base)?;
        let versions = step.files.keys().map(|path| (path.clone(), self.repo.git.entry(tip, path)));
        pull.compatible.extend(versions);
        Ok(())
    }

    pub(super) fn push(&mut self, step: &Push) -> Result<(), SimError> {
        let author = self.thread.author.clone();
        self.check_branch_is_live()?;
        let pull = self.thread.pull_mut()?;
        let files = step.files.clone().unwrap_or_else(|| {
            pull.files.iter().map(|file| FileSpec { text: None, ..file.clone() }).collect()
        });
        let forced = step.force || step.same_content;
        let proposal = Proposal {
            author: &author,
            base: &pull.base,
            files: &files,
            commits: &step.commits,
            previous: Some(pull),
            rebase: forced,
            same_content: step.same_content,
        };
        let (after, _) = proposal.commit(self.site, self.repo)?;
        pull.files = files;
        self.move_head(&author, after, forced)
    }

    /// Moves the head's branch too, if it is in this repository.
    pub(super) fn move_head(
        &mut self,
        actor: &Account,
        after: Oid,
        forced: bool,
    ) -> Result<(), SimError> {
        let pull = self.thread.pull_mut()?;
        let tip = self.repo.branch(&pull.base)?;
        let before = std::mem::replace(&mut pull.head, after);
        pull.stated_conflict = false;
        pull.remeasure(self.repo, tip);
        if let Some(branch) = &pull.branch {
            advance(self.site, self.repo, branch, after, actor);
        }
        self.touch();
        if forced {
            self.log(actor, EventKind::ForcePushed { before, after });
        }
        self.announce("synchronize", actor, json!({"before": before, "after": after}));
        Ok(())
    }
}
