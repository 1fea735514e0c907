//! Prow's labels.yaml: the labels that repositories should have, and those that they once had.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::scope::{Scope, ScopeMap};
use super::section::{Partial, Section};
use crate::domain::{Broken, Label, RepoName};
use crate::yaml::{self, Problem};

/// GitHub's limits.
const MAX_NAME_CHARS: usize = 50;
const MAX_DESCRIPTION_CHARS: usize = 100;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LabelsFile {
    default: List,
    orgs: ScopeMap<List>,
    repos: ScopeMap<List>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct List {
    labels: Vec<ListedLabel>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Partial<Keys>")]
pub struct ListedLabel {
    pub name: Label,
    /// Six hexadecimal digits.
    pub color: String,
    pub description: String,
    /// From then on it should not exist.
    pub delete_after: Option<Timestamp>,
    pub former_names: Vec<Label>,
    line: usize,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Keys {
    name: String,
    color: String,
    description: String,
    delete_after: Option<Timestamp>,
    previously: Vec<Partial<Keys>>,
}

impl Section for Keys {
    const UNREAD: &'static str = "addedBy isExternalPlugin prowPlugin target";
}

impl Keys {
    fn former_names(&self) -> Vec<Label> {
        let names =
            |old: &Self| [Label::new(&old.name)].into_iter().chain(old.former_names()).collect();
        self.previously.iter().flat_map(|old| -> Vec<_> { names(&old.read) }).collect()
    }
}

impl TryFrom<Partial<Keys>> for ListedLabel {
    type Error = String;

    fn try_from(Partial { read: keys, line, .. }: Partial<Keys>) -> Result<Self, String> {
        let (name, color) = (Label::new(&keys.name), keys.color.trim_start_matches('#'));
        if !(1..=MAX_NAME_CHARS).contains(&name.as_str().chars().count()) {
            return Err(format!("a label needs a `name` of 1 to {MAX_NAME_CHARS} characters"));
        }
        let is_color = color.len() == 6 && color.bytes().all(|it| it.is_ascii_hexdigit());
        let needs_none = color.is_empty() && keys.delete_after.is_some();
        if !is_color && !needs_none {
            return Err(format!("`{name}` needs a `color` of six hexadecimal digits, without a #"));
        }
        if keys.description.chars().count() > MAX_DESCRIPTION_CHARS {
            return Err(format!(
                "the description of `{name}` has more than {MAX_DESCRIPTION_CHARS} characters"
            ));
        }
        let (color, former_names) = (color.to_ascii_lowercase(), keys.former_names());
        let Keys { description, delete_after, .. } = keys;
        Ok(Self { name, color, description, delete_after, former_names, line })
    }
}

impl LabelsFile {
    pub fn parse(file: &str, text: &str) -> Result<Self, Broken> {
        let parsed: Self = yaml::parse(text).map_err(|problem| problem.in_file(file))?;
        let scopes = parsed.orgs.entries().chain(parsed.repos.entries()).map(|(scope, _)| scope);
        for scope in scopes.chain([&Scope::named("*")]) {
            let repo = scope.repo().unwrap_or_else(|| RepoName::new(&format!("{scope}/*")));
            check_unique(parsed.for_repo(&repo)).map_err(|problem| problem.in_file(file))?;
        }
        Ok(parsed)
    }

    pub fn for_repo(&self, repo: &RepoName) -> impl Iterator<Item = &ListedLabel> + use<'_> {
        let lists = self.orgs.around(repo).chain(self.repos.around(repo));
        self.default.labels.iter().chain(lists.flat_map(|list| &list.labels))
    }
}

/// A name that is both present and former would be renamed away, and then made again.
fn check_unique<'a>(labels: impl Iterator<Item = &'a ListedLabel>) -> Result<(), Problem> {
    let mut lines = BTreeMap::new();
    for label in labels {
        for name in [&label.name].into_iter().chain(&label.former_names) {
            if let Some(first) = lines.insert(name, label.line) {
                let cause =
                    format!("the label on line {first} already has or had the name `{name}`");
                return Err(Problem::at(label.line, cause));
            }
        }
    }
    Ok(())
}
