//! A checkout on disk, seen as Git sees it: by paths from its root, with symlinks not followed.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};

use crate::owners::{MAX_FILE_BYTES, Source, SourceKind};

/// Stands for a file in a directory, with a name that only a catch-all filter matches.
const ANY_FILE: &str = "*";

pub(super) struct Checkout {
    root: PathBuf,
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

    /// `None` unless a regular file is there, with no symlink on the way.
    pub fn read(&self, file: &str, kind: SourceKind) -> anyhow::Result<Option<Source>> {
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
            Some(bytes) if bytes > MAX_FILE_BYTES as u64 => Some(Source::too_large(kind, bytes)),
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
