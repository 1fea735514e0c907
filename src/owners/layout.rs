//! Which of a repository's files name owners.

use std::collections::{BTreeSet, HashMap};
use std::iter;
use std::sync::LazyLock;

use regex::Regex;

use super::codeowners::PLACES;

pub const PRECONFIGURED_DENYLIST: [&str; 3] = [r"\.git$", "_output$", "vendor/.*/.*"];

#[derive(Clone, Debug)]
pub struct Layout {
    pub owners_file: String,
    pub aliases_file: String,
    /// Nothing is read in or below a directory whose path matches.
    pub denylist: Vec<Regex>,
    pub markdown_front_matter: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceKind {
    Owners,
    Aliases,
    Markdown,
    CodeOwners,
}

impl Default for Layout {
    fn default() -> Self {
        static DENYLIST: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            PRECONFIGURED_DENYLIST.map(|pattern| Regex::new(pattern).expect("a valid pattern"))
        });
        Self {
            owners_file: "OWNERS".into(),
            aliases_file: "OWNERS_ALIASES".into(),
            denylist: DENYLIST.to_vec(),
            markdown_front_matter: false,
        }
    }
}

impl Layout {
    /// Every file that could bear on these paths, whether or not it exists.
    pub fn sources<'a>(&self, changed: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
        let mut sources = BTreeSet::from([self.aliases_file.clone()]);
        sources.extend(self.codeowners_places().map(String::from));
        let mut is_read = HashMap::new();
        for path in changed {
            let all_read = directories(path).all(|directory| {
                *is_read.entry(directory).or_insert_with(|| {
                    let read = !self.denies(directory);
                    sources.extend(read.then(|| self.owners_file_in(directory)));
                    read
                })
            });
            if all_read && self.reads_front_matter(path) {
                sources.insert(path.to_owned());
            }
        }
        sources
    }

    /// Whether a change to this file could alter anybody's ownership.
    pub fn could_name_owners(&self, path: &str) -> bool {
        match self.kind(path) {
            SourceKind::Aliases | SourceKind::CodeOwners => true,
            SourceKind::Markdown if !self.reads_front_matter(path) => false,
            _ => !directories(path).any(|directory| self.denies(directory)),
        }
    }

    pub fn kind(&self, path: &str) -> SourceKind {
        if path == self.aliases_file {
            SourceKind::Aliases
        } else if path.rsplit('/').next() == Some(&self.owners_file) {
            SourceKind::Owners
        } else if PLACES.contains(&path) {
            SourceKind::CodeOwners
        } else {
            SourceKind::Markdown
        }
    }

    /// The one CODEOWNERS file that counts. An OWNERS file in the root leaves it nothing to decide.
    pub fn codeowners_in_force(&self, exists: impl Fn(&str) -> bool) -> Option<&'static str> {
        self.codeowners_places().find(|path| exists(path)).filter(|_| !exists(&self.owners_file))
    }

    /// The config may have given OWNERS files that very name.
    fn codeowners_places(&self) -> impl Iterator<Item = &'static str> {
        PLACES.into_iter().filter(|path| self.kind(path) == SourceKind::CodeOwners)
    }

    fn owners_file_in(&self, directory: &str) -> String {
        let slash = if directory.is_empty() { "" } else { "/" };
        format!("{directory}{slash}{}", self.owners_file)
    }

    fn reads_front_matter(&self, path: &str) -> bool {
        self.markdown_front_matter && path.ends_with(".md")
    }

    fn denies(&self, directory: &str) -> bool {
        !directory.is_empty() && self.denylist.iter().any(|pattern| pattern.is_match(directory))
    }
}

/// The directories that hold `path`, from the root, which is `""`, down.
pub(super) fn directories(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    iter::once("").chain(path.match_indices('/').map(|(slash, _)| &path[..slash]))
}

pub(super) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}
