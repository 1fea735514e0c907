//! Which checks a checkout's workflows report on a pull request.

use std::collections::{BTreeMap, BTreeSet};

use crate::yaml::{self, Node, Problem};

pub const FOLDER: &str = ".github/workflows";
const TEST_BRANCHES: &str = "bowsprit/batch/";

/// A required check that never reports would block every merge, so only the certain ones are.
#[derive(Default)]
pub struct Workflows {
    /// On every pull request.
    pub always: BTreeSet<String>,
    /// On every pull request for the branch.
    pub by_branch: BTreeMap<String, BTreeSet<String>>,
    /// On some, such as those that change certain paths.
    pub sometimes: BTreeSet<String>,
    /// Jobs whose checks are named only as they run, by their ids.
    pub unnamed: BTreeSet<String>,
    /// Some workflow runs whatever paths a pull request changes.
    pub any_is_unfiltered: bool,
    /// The files of those that test pull requests, and whether each runs on a batch's branch too.
    pub run_on_batches: BTreeMap<String, bool>,
}

enum Runs<'a> {
    Always,
    OnBranches(Vec<&'a str>),
    Sometimes,
}

impl Workflows {
    pub fn read(&mut self, file: &str, text: &str) -> Result<(), Problem> {
        let Some(root) = yaml::document(text)? else { return Ok(()) };
        let Some(on) = root.entry("on").map(|entry| &entry.value) else {
            return Err(Problem { line: None, cause: "it has no `on` key".to_owned() });
        };
        let Some(filters) = event(on, "pull_request").or(event(on, "pull_request_target")) else {
            return Ok(());
        };
        if event(on, "pull_request").is_some() {
            let branches = event(on, "push").and_then(|push| list(push, "branches"));
            let is_ready = branches.iter().flatten().any(|it| it.starts_with(TEST_BRANCHES));
            self.run_on_batches.insert(file.to_owned(), is_ready);
        }
        let runs = when(filters);
        self.any_is_unfiltered |= !has_path_filter(filters);
        for job in root.entry("jobs").iter().flat_map(|jobs| jobs.value.entries()) {
            let Some(name) = check_name(job.name(), &job.value) else {
                self.unnamed.insert(job.name().to_owned());
                continue;
            };
            match &runs {
                Runs::Always => _ = self.always.insert(name),
                Runs::Sometimes => _ = self.sometimes.insert(name),
                Runs::OnBranches(branches) => branches.iter().for_each(|branch| {
                    self.by_branch.entry((*branch).to_owned()).or_default().insert(name.clone());
                }),
            }
        }
        Ok(())
    }

    /// Two workflows may have a job of one name, and a config may class it only once.
    pub fn settle_namesakes(&mut self) {
        let folded = |names: &BTreeSet<String>| -> BTreeSet<String> {
            names.iter().map(|name| name.to_lowercase()).collect()
        };
        let mut required = folded(&self.always);
        self.by_branch.retain(|_, names| {
            names.retain(|name| !required.contains(&name.to_lowercase()));
            !names.is_empty()
        });
        required.extend(self.by_branch.values().flat_map(folded));
        self.sometimes.retain(|name| !required.contains(&name.to_lowercase()));
    }

    pub fn all_run_on_batches(&self) -> bool {
        !self.run_on_batches.is_empty() && self.run_on_batches.values().all(|runs| *runs)
    }
}

/// The node that holds the event's filters, if it has any.
fn event<'a>(on: &'a Node, name: &str) -> Option<&'a Node> {
    let listed = || on.items().iter().chain([on]).find(|it| it.text() == Some(name));
    on.entry(name).map(|entry| &entry.value).or_else(listed)
}

fn list<'a>(filters: &'a Node, key: &str) -> Option<Vec<&'a str>> {
    let value = Some(&filters.entry(key)?.value).filter(|value| !value.is_null())?;
    Some(value.items().iter().chain([value]).filter_map(Node::text).collect())
}

fn has_path_filter(filters: &Node) -> bool {
    list(filters, "paths").or(list(filters, "paths-ignore")).is_some()
}

fn when(filters: &Node) -> Runs<'_> {
    let misses_a_commit = list(filters, "types")
        .is_some_and(|types| !["opened", "synchronize"].iter().all(|it| types.contains(it)));
    if has_path_filter(filters) || misses_a_commit || list(filters, "branches-ignore").is_some() {
        return Runs::Sometimes;
    }
    let Some(mut branches) = list(filters, "branches") else { return Runs::Always };
    if branches.iter().any(|branch| branch.starts_with('!')) {
        return Runs::Sometimes;
    } else if branches.contains(&"**") {
        return Runs::Always;
    }
    branches.retain(|branch| !branch.contains(['*', '?', '+', '[', '\\']));
    if branches.is_empty() { Runs::Sometimes } else { Runs::OnBranches(branches) }
}

/// Nothing for a matrix, a call to another workflow, or a name with an expression in it.
fn check_name(id: &str, job: &Node) -> Option<String> {
    let has_matrix = job.entry("strategy").is_some_and(|it| it.value.entry("matrix").is_some());
    let name = job.entry("name").filter(|it| !it.value.is_null()).and_then(|it| it.value.text());
    let name = name.map(str::trim).filter(|name| !name.is_empty()).unwrap_or(id);
    let is_plain = !name.contains("${{") && !name.contains(['*', '^', '\n']);
    (is_plain && !has_matrix && job.entry("uses").is_none()).then(|| name.to_owned())
}
