//! A section that lists jobs by repository.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use super::scope::is_gerrit;
use crate::domain::RepoName;

#[derive(Clone, Debug)]
pub struct JobLists<T>(BTreeMap<RepoName, Vec<T>>);

/// Kept as written, so that two spellings of one repository add up instead of replacing each other.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Key(String);

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if RepoName::new(&text).is_well_formed() || is_gerrit(&text) {
            Ok(Self(text))
        } else {
            Err(format!("{text:?} is not `org/repo`"))
        }
    }
}

impl<T> Default for JobLists<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for JobLists<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut lists = Self::default();
        for (Key(repo), jobs) in BTreeMap::<Key, Vec<T>>::deserialize(deserializer)? {
            if !is_gerrit(&repo) {
                lists.0.entry(repo.into()).or_default().extend(jobs);
            }
        }
        Ok(lists)
    }
}

impl<T> JobLists<T> {
    pub fn append(&mut self, more: Self) {
        for (repo, jobs) in more.0 {
            self.0.entry(repo).or_default().extend(jobs);
        }
    }

    pub fn of(&self, repo: &RepoName) -> &[T] {
        self.0.get(repo).map_or(&[], Vec::as_slice)
    }

    pub fn by_repo(&self) -> impl Iterator<Item = (&RepoName, &Vec<T>)> {
        self.0.iter()
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut().flatten()
    }
}
