//! Which repositories a setting is for: `org/repo`, `org`, or `*` for all.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::section::CheckedKey;
use super::split::Split;
use crate::domain::RepoName;
use crate::yaml::Located;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Scope(String);

impl TryFrom<String> for Scope {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        // A full stop after an organisation's name is punctuation, and would match nothing.
        let has_stop = text.split('/').next().is_some_and(|org| org.ends_with('.'));
        if text == "*" || is_gerrit(&text) || (text.splitn(2, '/').all(is_name) && !has_stop) {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err(format!("{text:?} is not `org`, `org/repo` or `*`"))
        }
    }
}

/// Prow also serves Gerrit, whose projects it names by their address. No repository is one.
pub fn is_gerrit(scope: &str) -> bool {
    let address = scope.strip_prefix("https://").or(scope.strip_prefix("http://"));
    let host = address.unwrap_or(scope).split('/').next().unwrap_or_default().to_lowercase();
    let is_named_so = ["gerrit", "-review."].iter().any(|word| host.contains(word));
    // GitHub's own address is a slip, which would turn the repository's rules off.
    host.contains('.') && !host.contains("github") && (address.is_some() || is_named_so)
}

impl Scope {
    /// The scopes that hold `repo`, narrowest first.
    pub fn around(repo: &RepoName) -> [Self; 3] {
        [repo.as_str(), repo.org(), "*"].map(Self::named)
    }

    /// For looking a name up. It need not be well formed.
    pub fn named(text: &str) -> Self {
        Self(text.to_ascii_lowercase())
    }

    pub fn repo(&self) -> Option<RepoName> {
        self.0.contains('/').then(|| RepoName::new(&self.0))
    }

    pub fn is_org(&self) -> bool {
        self.0 != "*" && !self.0.contains('/')
    }

    /// The wider scopes that hold this one.
    pub fn wider(&self) -> impl Iterator<Item = Self> {
        let org = self.0.split_once('/').map(|(org, _)| org);
        org.into_iter().chain((self.0 != "*").then_some("*")).map(|text| Self(text.to_owned()))
    }

    pub fn holds(&self, repo: &RepoName) -> bool {
        Self::around(repo).contains(self)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub fn is_listed(scopes: &[Scope], repo: &RepoName) -> bool {
    Scope::around(repo).iter().any(|scope| scopes.contains(scope))
}

/// An entry of a list: options, and the `repos` that they are for.
pub type ForRepos<T> = Split<Repos, T>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repos {
    pub repos: Vec<Scope>,
}

/// The first entry that names the repository, else its organisation, else `*`. It wins whole.
pub fn entry_for<T: Clone + Default>(entries: &[ForRepos<T>], repo: &RepoName) -> T {
    entry_if_any(entries, repo).unwrap_or_default()
}

pub fn entry_if_any<T: Clone>(entries: &[ForRepos<T>], repo: &RepoName) -> Option<T> {
    let naming = |scope| entries.iter().find(|entry| entry.own.repos.contains(&scope));
    let entry = Scope::around(repo).into_iter().find_map(naming);
    entry.map(|entry| entry.rest.clone())
}

/// For entries that name their organisation and repository under two keys.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "OrgAndRepoKeys")]
pub struct OrgAndRepo(pub Scope);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OrgAndRepoKeys {
    org: String,
    repo: Option<String>,
}

impl TryFrom<OrgAndRepoKeys> for OrgAndRepo {
    type Error = String;

    fn try_from(OrgAndRepoKeys { org, repo }: OrgAndRepoKeys) -> Result<Self, String> {
        match repo.filter(|repo| !repo.is_empty()) {
            _ if org.contains('/') => Err("`org` takes an organisation's name alone".into()),
            Some(repo) if repo.contains('/') => {
                Err("`repo` takes a name without its `org/`".into())
            }
            Some(repo) => format!("{org}/{repo}").try_into().map(Self),
            None => org.try_into().map(Self),
        }
    }
}

/// A mapping by scope. Each value has the line of its key.
#[derive(Clone, Debug)]
pub struct ScopeMap<T>(BTreeMap<Scope, Located<T>>);

impl<T> Default for ScopeMap<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> ScopeMap<T> {
    pub fn get(&self, scope: &Scope) -> Option<&T> {
        self.0.get(scope).map(|entry| &entry.value)
    }

    /// The values that apply to `repo`, narrowest first.
    pub fn around(&self, repo: &RepoName) -> impl Iterator<Item = &T> + use<'_, T> {
        Scope::around(repo).into_iter().filter_map(|scope| self.get(&scope))
    }

    pub fn narrowest(&self, repo: &RepoName) -> Option<&T> {
        self.around(repo).next()
    }

    /// For the settings that Prow does not read by organisation.
    pub fn narrowest_but_org(&self, repo: &RepoName) -> Option<&T> {
        let [own, _, all] = Scope::around(repo);
        self.get(&own).or_else(|| self.get(&all))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Scope, &Located<T>)> {
        self.0.iter()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values().map(|entry| &entry.value)
    }
}

impl<T: Clone> ScopeMap<Vec<T>> {
    pub fn union(&self, repo: &RepoName) -> Vec<T> {
        self.around(repo).flatten().cloned().collect()
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ScopeMap<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ByScope(PhantomData))
    }
}

struct ByScope<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ByScope<T> {
    type Value = ScopeMap<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a mapping from `org/repo`, `org` or `*`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<ScopeMap<T>, A::Error> {
        let mut entries: BTreeMap<Scope, Located<T>> = BTreeMap::new();
        while let Some(key) = map.next_key_seed(CheckedKey(|text: String| {
            // Prow spells the default of `repo_milestone` as an empty key.
            let scope = Scope::try_from(if text.is_empty() { "*".into() } else { text })?;
            match entries.get(&scope) {
                Some(first) => Err(format!("`{scope}` is already set on line {}", first.line)),
                None => Ok(scope),
            }
        }))? {
            entries.insert(key.value, Located { line: key.line, value: map.next_value()? });
        }
        Ok(ScopeMap(entries))
    }
}
