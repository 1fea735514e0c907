//! The fixture format: a repository, a config, and steps.

use serde::Deserialize;

use super::step::Step;
use crate::config::{Config, PluginsFile, ProwFile};
use crate::domain::{Broken, Login};
use crate::sim::RepoSpec;
use crate::yaml::{self, Node, Problem};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    name: Option<String>,
    pub repo: RepoSpec,
    #[serde(default)]
    plugins: PluginsFile,
    #[serde(default)]
    config: ProwFile,
    pub steps: Vec<Step>,
    #[serde(skip)]
    file: String,
    #[serde(skip)]
    repo_line: Option<usize>,
    /// What is allowed, but unlikely to be meant.
    #[serde(skip)]
    pub warnings: Vec<Problem>,
}

impl Fixture {
    pub fn parse_all(file: &str, text: &str) -> Result<Vec<Self>, Broken> {
        let is_json = [".json", ".jsonl", ".ndjson"].iter().any(|end| file.ends_with(end));
        let text = if is_json { &yaml::from_json(text) } else { text };
        let parsed = yaml::parse_all::<Self>(text).map_err(|problem| problem.in_file(file))?;
        if parsed.is_empty() {
            return Err(Problem::at(1, "there is no thread here").in_file(file));
        }
        parsed
            .into_iter()
            .map(|(fixture, node)| {
                fixture.checked(file, &node).map_err(|problem| problem.in_file(file))
            })
            .collect()
    }

    fn checked(mut self, file: &str, node: &Node) -> Result<Self, Problem> {
        let section = |name| node.entry(name).map(|entry| &entry.value);
        self.file = file.to_owned();
        self.repo_line = section("repo").map(|repo| repo.line);
        self.plugins.check_sections()?;
        self.config.check_jobs().map_err(|Broken { line, cause, .. }| Problem { line, cause })?;
        for (step, node) in
            self.steps.iter_mut().zip(section("steps").map(Node::items).unwrap_or_default())
        {
            step.line = Some(node.line);
            self.warnings.extend(impossible_actors(node));
        }
        match self.steps.first() {
            Some(first) if first.opens() => Ok(self),
            first => {
                let line = first.and_then(|step| step.line).unwrap_or(node.line);
                Err(Problem::at(line, "the first step must be `open` or `open_issue`"))
            }
        }
    }

    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.file)
    }

    pub fn config(&self) -> Config {
        Config { plugins: self.plugins.clone(), prow: self.config.clone() }
    }

    pub fn blame(&self, step: &Step, cause: impl ToString) -> Broken {
        Broken { file: self.file.clone(), line: step.line, cause: cause.to_string() }
    }

    pub fn blame_repo(&self, cause: impl ToString) -> Broken {
        Broken { file: self.file.clone(), line: self.repo_line, cause: cause.to_string() }
    }
}

/// `ann.` would act as a stranger, and not as `ann`.
fn impossible_actors(step: &Node) -> impl Iterator<Item = Problem> {
    let actors =
        step.entries().iter().flat_map(|it| ["author", "user"].map(|key| it.value.entry(key)));
    actors.flatten().filter_map(|actor| {
        let login = Login::new(actor.value.text().filter(|_| !actor.value.is_null())?);
        let cause = format!("no account on GitHub can be named `{login}`");
        (!login.is_well_formed()).then(|| Problem::at(actor.value.line, cause))
    })
}
