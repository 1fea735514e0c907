//! config.yaml, and job files, which have the same shape.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::scope::{self, Scope};
use crate::domain::RepoName;
use crate::yaml::null_as_default;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ProwFile {
    #[serde(deserialize_with = "null_as_default")]
    pub(super) owners_dir_denylist: Denylist,
    #[serde(deserialize_with = "null_as_default")]
    presubmits: BTreeMap<RepoName, Option<Vec<IgnoredAny>>>,
    #[serde(flatten)]
    other: BTreeMap<String, IgnoredAny>,
}

impl ProwFile {
    pub fn add_jobs(&mut self, job_file: Self) {
        for (repo, jobs) in job_file.presubmits {
            let known = self.presubmits.entry(repo).or_default();
            known.get_or_insert_default().extend(jobs.into_iter().flatten());
        }
        self.other.extend(job_file.other);
    }

    pub fn unread_sections(&self) -> impl Iterator<Item = &str> {
        let presubmits = (!self.presubmits.is_empty()).then_some("presubmits");
        self.other.keys().map(String::as_str).chain(presubmits)
    }

    pub(super) fn has_presubmits(&self, repo: &RepoName) -> bool {
        matches!(self.presubmits.get(repo), Some(Some(jobs)) if !jobs.is_empty())
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Denylist {
    #[serde(deserialize_with = "null_as_default")]
    default: Vec<Pattern>,
    #[serde(deserialize_with = "null_as_default")]
    repos: BTreeMap<Scope, Vec<Pattern>>,
    ignore_preconfigured_defaults: bool,
}

impl Denylist {
    pub fn apply(&self, preconfigured: &mut Vec<Regex>, repo: &RepoName) {
        if self.ignore_preconfigured_defaults {
            preconfigured.clear();
        }
        let patterns = self.default.iter().chain(scope::every_value(&self.repos, repo).flatten());
        preconfigured.extend(patterns.map(|pattern| pattern.0.clone()));
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        crate::owners::compile_regex(&text).map(Self)
    }
}
