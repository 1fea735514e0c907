//! The fixture format: a repository, a config, and the steps of one thread.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, IgnoredAny, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::expect::Expect;
use crate::config::{Config, PluginsFile, ProwFile};
use crate::domain::Broken;
use crate::sim::{Action, RepoSpec};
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
}

#[derive(Debug)]
pub struct Step {
    /// None for a sweep.
    pub action: Option<Action>,
    pub webhooks: Option<Mishap>,
    pub expect: Option<Expect>,
    line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mishap {
    Lost,
    /// Sent after the next step's.
    Late,
    Twice,
}

impl Fixture {
    pub fn parse_all(file: &str, text: &str) -> Result<Vec<Self>, Broken> {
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
        }
        let opens =
            |step: &Step| matches!(step.action, Some(Action::Open(_) | Action::OpenIssue(_)));
        let (misplaced, cause) = match self.steps.split_first() {
            Some((first, rest)) if opens(first) => match rest.iter().find(|step| opens(step)) {
                Some(again) => (Some(again), "a thread opens once; start another with `---`"),
                None => return Ok(self),
            },
            _ => (self.steps.first(), "the first step must be `open` or `open_issue`"),
        };
        Err(Problem::at(misplaced.and_then(|step| step.line).unwrap_or(node.line), cause))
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

/// By hand, because a flattened enum would lose the lines of errors, and read `007` as a number.
impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(StepVisitor)
    }
}

struct StepVisitor;

impl<'de> Visitor<'de> for StepVisitor {
    type Value = Step;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a step, such as `comment: {user: ada, body: /lgtm}`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Step, A::Error> {
        let (mut action, mut webhooks, mut expect) = (None, None, None);
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "webhooks" => webhooks = map.next_value()?,
                "expect" => expect = map.next_value()?,
                // What Prow's requests were, in threads recorded from it.
                "prow" => drop(map.next_value::<IgnoredAny>()?),
                _ if action.is_some() => {
                    return Err(de::Error::custom(format!(
                        "`{key}` is not `expect` or `webhooks`, and a step takes one action"
                    )));
                }
                "sweep" => action = Some(map.next_value::<IgnoredAny>().map(|_| None)?),
                _ => {
                    let entry = OneEntry { key: Some(key), map: &mut map };
                    action = Some(Some(Action::deserialize(MapAccessDeserializer::new(entry))?));
                }
            }
        }
        let action = action.ok_or_else(|| de::Error::custom("this step has no action"))?;
        Ok(Step { action, webhooks, expect, line: None })
    }
}

/// The entry whose key has just been read, as a map of its own.
struct OneEntry<'a, A> {
    key: Option<String>,
    map: &'a mut A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for OneEntry<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        self.key.take().map(|key| seed.deserialize(key.into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}
