//! Builds and sends GraphQL queries. Values travel as variables, never as query text.

use http::Method;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::fence::Fence;
use super::heavy::Halvings;
use super::transport::{READ_TIMEOUT, Request, TOO_QUICKLY};
use super::wire::Connection;
use super::{Error, Installation, Result};
use crate::domain::Repository;

/// Somebody's private App, a team that we may not see, a queue without its permission, and rules
/// that GitHub enforces by itself. No grant rests on any of them.
const MAY_BE_HIDDEN: [&str; 5] =
    ["app", "requestedReviewer", "mergeQueueEntry", "refUpdateRule", "rules"];

/// Starts the alias of a repository that a user named, which may be behind an IP allow list.
pub const ELSEWHERE: &str = "maybeElsewhere";

/// A query about one repository. Its text has comment lines such as `# +repo`, where fields whose
/// number varies are put in. A field aliased `maybe...` may be missing, and one of
/// [`MAY_BE_HIDDEN`] forbidden; any other error fails.
pub struct Query {
    name: &'static str,
    pub(super) text: String,
    variables: Map<String, Value>,
}

pub struct Data {
    request: String,
    pub root: Value,
    /// GitHub's clock.
    pub date: Timestamp,
}

#[derive(Deserialize)]
struct Envelope {
    #[serde(default)]
    data: Value,
    errors: Option<Vec<Problem>>,
}

#[derive(Deserialize)]
struct Problem {
    #[serde(rename = "type")]
    kind: Option<String>,
    message: String,
    path: Option<Vec<Value>>,
}

impl Problem {
    fn is_tolerable(&self, data: &Value) -> bool {
        if self.explains_a_null_entry(data) {
            return true;
        }
        let mut fields = self.path.iter().flatten().rev().filter_map(Value::as_str);
        match self.kind.as_deref() {
            Some("NOT_FOUND") => fields.next().is_some_and(|field| field.starts_with("maybe")),
            Some("FORBIDDEN") => {
                fields.any(|field| MAY_BE_HIDDEN.contains(&field) || field.starts_with(ELSEWHERE))
            }
            _ => false,
        }
    }

    /// Whoever reads the list decides what a missing entry means.
    fn explains_a_null_entry(&self, data: &Value) -> bool {
        let (mut place, mut is_entry) = (data, false);
        for step in self.path.iter().flatten() {
            match (place, step) {
                (Value::Array(list), Value::Number(index)) if is_entry => {
                    let entry = index.as_u64().and_then(|index| list.get(index as usize));
                    let Some(entry) = entry else { return false };
                    if entry.is_null() {
                        return true;
                    }
                    place = entry;
                }
                (_, Value::String(field)) => (place, is_entry) = (&place[field], is_list(field)),
                _ => return false,
            }
        }
        false
    }

    fn is_about_weight(&self) -> bool {
        matches!(self.kind.as_deref(), Some("RESOURCE_LIMITS_EXCEEDED" | "MAX_NODE_LIMIT_EXCEEDED"))
            || self.kind.as_deref() != Some("NOT_FOUND")
                && self.message.to_ascii_lowercase().contains("timeout")
    }

    fn is_rate_limit(&self) -> bool {
        self.kind.as_deref().is_some_and(|kind| kind.starts_with("RATE_LIMIT"))
            || self.message == TOO_QUICKLY
    }
}

fn is_list(field: &str) -> bool {
    matches!(field, "nodes" | "edges")
}

fn has_a_null_entry(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_a_null_entry),
        Value::Object(fields) => fields.iter().any(|(name, value)| {
            is_list(name) && value.as_array().is_some_and(|list| list.contains(&Value::Null))
                || has_a_null_entry(value)
        }),
        _ => false,
    }
}

impl Query {
    pub fn new(name: &'static str, parts: &[&str], repo: &Repository) -> Self {
        Self::across_repositories(name, &parts.concat()).with("repo", &repo.node)
    }

    pub fn across_repositories(name: &'static str, text: &str) -> Self {
        Self { name, text: text.to_owned(), variables: Map::new() }
    }

    pub(super) fn with_text(&self, text: String) -> Self {
        Self { name: self.name, text, variables: self.variables.clone() }
    }

    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.variables.insert(name.to_owned(), json!(value));
        self
    }

    /// Adds `field` at `slot`. Its `$?` becomes a new variable of type `kind`.
    pub fn select(&mut self, slot: &str, field: &str, kind: &str, value: impl Serialize) {
        let variable = self.variable(kind, value);
        self.insert(slot, &field.replace("$?", &variable));
    }

    /// Declares a variable, and gives its name with the `$`.
    pub fn variable(&mut self, kind: &str, value: impl Serialize) -> String {
        let name = format!("v{}", self.variables.len());
        self.insert("variables", &format!("${name}: {kind}"));
        self.variables.insert(name.clone(), json!(value));
        format!("${name}")
    }

    pub fn insert(&mut self, slot: &str, text: &str) {
        if let Some(place) = self.text.find(&format!("# +{slot}\n")) {
            self.text.insert_str(place, &format!("{text}\n"));
        }
    }
}

impl Data {
    pub fn repo(&self) -> &Value {
        &self.root["maybeRepo"]
    }

    pub fn decode<T: DeserializeOwned>(&self, part: &Value) -> Result<T> {
        T::deserialize(part).map_err(|error| self.unclear(format!("unreadable answer: {error}")))
    }

    /// Like [`Self::decode`], but a field that was left out is not taken for null.
    pub fn field<T: DeserializeOwned>(&self, parent: &Value, name: &str) -> Result<T> {
        self.decode(
            parent.get(name).ok_or_else(|| self.unclear(format!("the answer lacks {name}")))?,
        )
    }

    pub fn unclear(&self, cause: impl ToString) -> Error {
        Error::unclear(&self.request, cause)
    }
}

impl Installation {
    /// The nodes of the connection at `pointer` below the repository. `$after` is its cursor.
    pub(super) async fn every_page<T: DeserializeOwned>(
        &self,
        query: impl Fn() -> Query,
        pointer: &str,
    ) -> Result<Connection<T>> {
        let (mut all, mut halvings) = (Connection::default(), Halvings::default());
        loop {
            let query = query().with("after", all.page_info.next());
            let data = self.query_page(query, &mut halvings).await?;
            all.extend(data.decode(data.repo().pointer(pointer).unwrap_or(&Value::Null))?);
            if all.page_info.next().is_none() {
                return Ok(all);
            }
        }
    }

    /// An error that names its type is GitHub's refusal. Any other leaves the outcome open.
    pub(super) async fn mutate(&self, name: &str, input: Value, fence: &Fence) -> Result<()> {
        let capitalised = name[..1].to_ascii_uppercase() + &name[1..];
        let text = format!(
            "mutation {capitalised}($input: {capitalised}Input!) {{ {name}(input: $input) {{ clientMutationId }} }}"
        );
        let request = Request {
            method: Method::POST,
            url: self.connection.api.graphql(),
            body: Some(json!({"query": text, "variables": {"input": input}})),
            name: format!("mutation {name}"),
            timeout: fence.write_timeout,
        };
        let response = self.send(&request, Some(fence)).await?;
        let Envelope { errors, .. } = response.json()?;
        match errors.unwrap_or_default().pop() {
            None => Ok(()),
            Some(problem) if problem.is_rate_limit() => {
                Err(self.throttle.back_off(&response, self.connection.clock.now()))
            }
            Some(Problem { kind: Some(kind), message, .. })
                if ["UNPROCESSABLE", "FORBIDDEN", "NOT_FOUND"].contains(&kind.as_str()) =>
            {
                Err(Error::Refused { request: request.name, status: 422, message })
            }
            Some(problem) => Err(Error::unclear(&request.name, problem.message)),
        }
    }

    /// A null in a list is mostly a slip, so it gets a second try.
    pub(super) async fn query(&self, mut query: Query) -> Result<Data> {
        if self.connection.api.is_enterprise_server() {
            // Before 3.22 it has no such field, and rejects the query even where it is skipped.
            query.text = query.text.replace(" runAttempt", "");
        }
        let data = self.query_once(&query).await?;
        if has_a_null_entry(&data.root) { self.query_once(&query).await } else { Ok(data) }
    }

    async fn query_once(&self, query: &Query) -> Result<Data> {
        let request = Request {
            method: Method::POST,
            url: self.connection.api.graphql(),
            body: Some(json!({"query": query.text, "variables": query.variables})),
            name: format!("query {}", query.name),
            timeout: READ_TIMEOUT,
        };
        let response = self.exchange(&request, None).await?;
        let has_timed_out = matches!(response.status.as_u16(), 502 | 504);
        let response = match response.into_success() {
            Err(Error::Unclear { request, cause }) if has_timed_out => {
                return Err(Error::TooHeavy { request, cause });
            }
            // No caller may take a refused query for an answer.
            Err(Error::Refused { request, status, message }) => {
                return Err(Error::unclear(
                    &request,
                    format!("GitHub answered {status}: {message}"),
                ));
            }
            other => other?,
        };
        let Envelope { data, errors } = response.json()?;
        let problems = errors.unwrap_or_default();
        if problems.iter().any(Problem::is_rate_limit) {
            return Err(self.throttle.back_off(&response, self.connection.clock.now()));
        }
        if let Some(problem) = problems.iter().find(|problem| problem.is_about_weight()) {
            return Err(Error::TooHeavy { request: request.name, cause: problem.message.clone() });
        }
        if let Some(problem) = problems.iter().find(|problem| !problem.is_tolerable(&data)) {
            return Err(Error::unclear(&request.name, &problem.message));
        }
        match data.get("maybeRepo") {
            None if !data.is_object() || query.variables.contains_key("repo") => {
                Err(Error::unclear(&request.name, "the answer has no data"))
            }
            Some(Value::Null) => Err(Error::Unreachable {
                request: request.name,
                cause: "it was not found".to_owned(),
            }),
            _ => Ok(Data { request: request.name, root: data, date: response.date()? }),
        }
    }
}
