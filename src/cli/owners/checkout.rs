//! A checkout on disk, seen as Git sees it: by paths from its root, with symlinks not followed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, ensure};
use walkdir::WalkDir;

use crate::owners::{Layout, Source, SourceKind};

/// Stands for a file in a directory, with a name that only a catch-all filter matches.
const ANY_FILE: &str = "*";

pub type Sources = BTreeMap<String, Arc<Source>>;

/// Every path in a checkout, and the files that name their owners.
pub struct Contents {
    pub files: BTreeSet<String>,
    pub sources: Sources,
}

pub struct Checkout {
    pub root: PathBuf,
    /// Where relative paths start.
    base: PathBuf,
}

impl Checkout {
    pub fn at(root: &Path) -> anyhow::Result<Self> {
        let root =
            root.canonicalize().with_context(|| format!("cannot open the checkout {root:?}"))?;
        ensure!(root.is_dir(), "the checkout {root:?} is not a directory");
        Ok(Self { base: root.clone(), root })
    }

    pub fn around(directory: &Path) -> anyhow::Result<Self> {
        let Self { base, .. } = Self::at(directory)?;
        let root = base.ancestors().find(|above| above.join(".git").exists()).unwrap_or(&base);
        Ok(Self { root: root.to_owned(), base })
    }

    pub fn repo_path(&self, given: &Path) -> anyhow::Result<String> {
        let absolute = without_dots(&self.base.join(given));
        // The way to the checkout may lead through a symlink, as `/tmp` does on macOS.
        let is_root = |above: &&Path| above.canonicalize().is_ok_and(|real| real == self.root);
        let inside = absolute
            .strip_prefix(&self.root)
            .ok()
            .or_else(|| absolute.strip_prefix(absolute.ancestors().filter(is_root).last()?).ok());
        let inside =
            inside.with_context(|| format!("{given:?} is outside the checkout {:?}", self.root))?;
        let parts: Option<Vec<&str>> = inside.iter().map(|part| part.to_str()).collect();
        let mut parts = parts.with_context(|| format!("{given:?} is not valid UTF-8"))?;
        if given.to_string_lossy().ends_with(std::path::is_separator)
            || self.root.join(inside).symlink_metadata().is_ok_and(|found| found.is_dir())
        {
            parts.push(ANY_FILE);
        }
        Ok(parts.join("/"))
    }

    /// The files that bear on these paths.
    pub fn sources<'a>(
        &self,
        layout: &Layout,
        paths: impl IntoIterator<Item = &'a String>,
    ) -> anyhow::Result<Sources> {
        let mut sources = Sources::new();
        for file in layout.sources(paths.into_iter().map(String::as_str)) {
            let source = self.read(&file, layout.kind(&file))?;
            sources.extend(source.map(|source| (file, source.into())));
        }
        let in_force = layout.codeowners_in_force(|file| sources.contains_key(file));
        sources.retain(|file, _| {
            layout.kind(file) != SourceKind::CodeOwners || in_force == Some(file.as_str())
        });
        Ok(sources)
    }

    pub fn contents(&self, layout: &Layout) -> anyhow::Result<Contents> {
        let is_git = self.root.join(".git").exists();
        let files = if is_git { self.files_by_git() } else { self.files_on_disk() };
        let files = files.with_context(|| format!("cannot list the files of {:?}", self.root))?;
        Ok(Contents { sources: self.sources(layout, &files)?, files })
    }

    /// What it prints.
    pub fn git(&self, arguments: &[&str]) -> anyhow::Result<String> {
        let output = Command::new("git").current_dir(&self.root).args(arguments).output();
        let output = output.context("cannot run git")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// What a commit of everything would hold: no ignored files, and no deleted ones.
    fn files_by_git(&self) -> anyhow::Result<BTreeSet<String>> {
        let list = |which: &[&str]| {
            let paths = self.git(&[&["ls-files", "-z"], which].concat())?;
            anyhow::Ok(paths.split_terminator('\0').map(String::from).collect::<BTreeSet<_>>())
        };
        Ok(&list(&["--cached", "--others", "--exclude-standard"])? - &list(&["--deleted"])?)
    }

    fn files_on_disk(&self) -> anyhow::Result<BTreeSet<String>> {
        let mut files = BTreeSet::new();
        for entry in WalkDir::new(&self.root) {
            let entry = entry?;
            if !entry.file_type().is_dir() {
                let parts = entry.path().strip_prefix(&self.root)?.iter();
                files
                    .insert(parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"));
            }
        }
        Ok(files)
    }

    /// `None` unless a regular file is there, with no symlink on the way.
    fn read(&self, file: &str, kind: SourceKind) -> anyhow::Result<Option<Source>> {
        let unreadable = || format!("cannot read {file:?}");
        let mut path = self.root.clone();
        let mut found = None;
        for part in file.split('/') {
            path.push(part);
            match path.symlink_metadata() {
                Ok(metadata) if metadata.is_symlink() => return Ok(None),
                Ok(metadata) => found = Some(metadata),
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
                {
                    return Ok(None);
                }
                Err(error) => return Err(error).with_context(unreadable),
            }
        }
        Ok(match found.filter(fs::Metadata::is_file).map(|metadata| metadata.len()) {
            Some(bytes) if bytes > kind.max_bytes() as u64 => Some(Source::too_large(kind, bytes)),
            Some(_) => Some(Source::parse(kind, &fs::read(path).with_context(unreadable)?)),
            None => None,
        })
    }
}

/// By the text alone, since the path need not exist.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}
