//! The walk from a path up to the root.

use std::collections::BTreeSet;
use std::ptr;
use std::sync::Arc;

use super::format::{OwnersFile, Rule};
use super::roster::{People, Roster};
use super::source::Content;
use super::{Broken, Origin, Source};
use crate::domain::{Label, Login};

#[derive(Debug)]
pub(super) struct File {
    pub path: String,
    pub source: Arc<Source>,
}

impl File {
    pub fn intact(&self) -> Option<&OwnersFile> {
        match &self.source.content {
            Ok(Content::Owners(file)) => Some(file),
            _ => None,
        }
    }

    pub fn broken(&self) -> Option<Broken> {
        self.source.problem().map(|problem| problem.in_file(&self.path))
    }

    pub fn has_no_parent_owners(&self) -> bool {
        self.intact().is_some_and(|file| file.no_parent_owners)
    }

    fn rules(&self) -> &[Rule] {
        self.intact().map_or(&[], |file| &file.rules)
    }

    /// `path` must be in or below this file's directory.
    pub fn relative<'p>(&self, path: &'p str) -> &'p str {
        &path[self.path.rfind('/').map_or(0, |slash| slash + 1)..]
    }

    pub fn rules_for(&self, path: &str) -> impl Iterator<Item = &Rule> {
        let relative = self.relative(path);
        self.rules()
            .iter()
            .filter(move |rule| rule.filter.as_ref().is_none_or(|f| f.matches(relative)))
    }
}

/// A file on a path's way up, with those of its rules that match the path.
pub(super) struct Step<'a> {
    pub file: &'a File,
    pub rules: Vec<&'a Rule>,
}

/// What one walk met, nearest first, and the broken file that cut it short.
struct Walk<'a, T> {
    met: Vec<(&'a File, &'a Rule, T)>,
    broken: Option<&'a File>,
}

fn walk<'a, T>(steps: &[Step<'a>], mut offer: impl FnMut(&'a Rule) -> Option<T>) -> Walk<'a, T> {
    let mut met = Vec::new();
    for Step { file, rules } in steps {
        if file.intact().is_none() {
            return Walk { met, broken: Some(file) };
        }
        met.extend(rules.iter().filter_map(|&rule| Some((*file, rule, offer(rule)?))));
        if file.has_no_parent_owners() && !met.is_empty() {
            break;
        }
    }
    Walk { met, broken: None }
}

/// Those who hold one role for a path.
#[derive(Default)]
pub(super) struct Role<'a> {
    pub all: People,
    pub nearest: People,
    pub nearest_file: Option<&'a File>,
    pub origins: Arc<[Origin]>,
    pub broken: Option<&'a File>,
}

impl<'a> Role<'a> {
    fn find(steps: &[Step<'a>], roster: &mut Roster<'a>, names: fn(&Rule) -> &[Login]) -> Self {
        let Walk { met, broken } = walk(steps, |rule| {
            Some(roster.expand(names(rule))).filter(|people| !people.is_empty())
        });
        let nearest_file = met.first().map(|&(file, ..)| file);
        let nearest_count = met.chunk_by(|a, b| a.0.path == b.0.path).next().map_or(0, <[_]>::len);
        let sets: Vec<&People> = met.iter().map(|(.., people)| people).collect();
        let origins = met.iter().map(|(file, rule, people)| Origin {
            file: file.path.clone(),
            filter: rule.filter.as_ref().map(|filter| filter.pattern.clone()),
            logins: Arc::clone(people),
        });
        Self {
            all: roster.union(&sets),
            nearest: roster.union(&sets[..nearest_count]),
            nearest_file,
            origins: origins.collect(),
            broken,
        }
    }
}

/// All that is the same for paths that meet the same files and match the same rules.
#[derive(Default)]
pub(super) struct Shared<'a> {
    pub approvers: Role<'a>,
    pub reviewers: Role<'a>,
    pub required_reviewers: Role<'a>,
    pub labels: Arc<BTreeSet<Label>>,
}

impl<'a> Shared<'a> {
    pub fn find(steps: &[Step<'a>], roster: &mut Roster<'a>) -> Self {
        let mut approvers = Role::find(steps, roster, |rule| &rule.approvers);
        if approvers.broken.is_some() {
            approvers = Role { broken: approvers.broken, ..Role::default() };
        }
        let labels = walk(steps, |rule| Some(&rule.labels).filter(|labels| !labels.is_empty()));
        Self {
            approvers,
            reviewers: Role::find(steps, roster, |rule| &rule.reviewers),
            required_reviewers: Role::find(steps, roster, |rule| &rule.required_reviewers),
            labels: Arc::new(
                labels.met.into_iter().flat_map(|(.., labels)| labels.clone()).collect(),
            ),
        }
    }
}

/// Equal for paths that take the same steps. Two files may share one cached source, so a rule's
/// address alone would not do.
pub(super) fn identity(steps: &[Step<'_>]) -> Vec<(*const File, Option<*const Rule>)> {
    let mut identity = Vec::new();
    for step in steps {
        let file = ptr::from_ref(step.file);
        identity.push((file, None));
        identity.extend(step.rules.iter().map(|&rule| (file, Some(ptr::from_ref(rule)))));
    }
    identity
}
