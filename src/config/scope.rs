//! Which repositories a setting is for: `org/repo`, `org`, or `*` for all.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::domain::RepoName;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Scope(String);

impl TryFrom<String> for Scope {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if text == "*" || text.splitn(2, '/').all(is_name) {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err(format!("{text:?} is not `org`, `org/repo` or `*`"))
        }
    }
}

impl Scope {
    /// The scopes that hold `repo`, narrowest first.
    pub fn around(repo: &RepoName) -> [Self; 3] {
        [repo.as_str(), repo.org(), "*"].map(|text| Self(text.to_ascii_lowercase()))
    }

    pub fn repo(&self) -> Option<RepoName> {
        self.0.contains('/').then(|| RepoName::new(&self.0))
    }
}

pub fn is_listed(scopes: &[Scope], repo: &RepoName) -> bool {
    Scope::around(repo).iter().any(|scope| scopes.contains(scope))
}

/// The first entry that names the repository, else its organisation, else `*`. It wins whole.
pub fn entry_for<T: Clone + Default>(
    entries: &[T],
    scopes: impl Fn(&T) -> &Vec<Scope>,
    repo: &RepoName,
) -> T {
    let naming = |scope| entries.iter().find(|entry| scopes(entry).contains(&scope));
    Scope::around(repo).into_iter().find_map(naming).cloned().unwrap_or_default()
}

/// The values that apply to `repo`, narrowest first.
pub fn every_value<'a, T>(
    map: &'a BTreeMap<Scope, T>,
    repo: &RepoName,
) -> impl Iterator<Item = &'a T> + use<'a, T> {
    Scope::around(repo).into_iter().filter_map(|scope| map.get(&scope))
}
