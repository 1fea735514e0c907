//! GraphQL: a general executor, and a resolver for each type.
//!
//! A mistake in a query is found when execution reaches it. `.ci/schemas` checks whole queries.

mod arguments;
mod branch;
mod checks;
mod connection;
mod cost;
mod execute;
mod git;
mod merging;
mod mutation;
mod output;
mod people;
mod repository;
mod root;
mod search;
mod thread;
mod timeline;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::cost::Cost;
use self::execute::Document;
use super::http::{Answer, Reply, Request};
use super::world::{Caller, World};

const MOST_CACHED: usize = 256;

/// Parsed queries, since a client sends the same few again and again.
#[derive(Default)]
pub struct Documents(HashMap<String, Document>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Call {
    query: String,
    variables: Option<Map<String, Value>>,
    operation_name: Option<String>,
}

pub fn answer(
    world: &mut World,
    documents: &mut Documents,
    caller: &Caller,
    request: &Request,
) -> Answer {
    let Call { query, variables, operation_name } = request.json()?;
    world.site.calls += 1;
    // As on releases before 3.22.
    let is_unknown = |field: &&str| request.is_for_enterprise_server() && query.contains(field);
    if let Some(field) = ["runAttempt", "stack {"].into_iter().find(is_unknown) {
        let message = format!("Field '{}' doesn't exist", field.trim_end_matches([' ', '{']));
        return Ok(Reply::json(200, json!({"errors": [{"message": message}]})));
    }
    let result = documents.parse(query).and_then(|document| {
        let variables = variables.unwrap_or_default();
        execute::run(document, operation_name.as_deref(), variables, world, caller)
    });
    Ok(Reply::json(200, result.unwrap_or_else(|message| json!({"errors": [{"message": message}]}))))
}

/// How many fields of `Mutation` a request's body selects.
pub fn count_mutations(body: &[u8]) -> u64 {
    let count = || {
        // Spares every query a second parse.
        let call =
            serde_json::from_slice::<Call>(body).ok().filter(|it| it.query.contains("mutation"))?;
        let document = graphql_parser::parse_query::<String>(&call.query).ok()?.into_static();
        let variables = call.variables.unwrap_or_default();
        execute::count_mutations(&document, call.operation_name.as_deref(), variables).ok()
    };
    count().unwrap_or(0) as u64
}

impl Documents {
    /// Anything but a sound query costs the least that there is.
    pub fn cost(&mut self, request: &Request) -> Cost {
        let call = request.is_graphql.then(|| request.json::<Call>().ok()).flatten();
        let cost = call.and_then(|Call { query, variables, operation_name }| {
            let document = self.parse(query).ok()?;
            execute::cost(document, operation_name.as_deref(), variables.unwrap_or_default()).ok()
        });
        cost.unwrap_or_default()
    }

    fn parse(&mut self, query: String) -> Result<&Document, String> {
        if self.0.len() >= MOST_CACHED {
            self.0.clear();
        }
        Ok(match self.0.entry(query) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let parsed = graphql_parser::parse_query::<String>(slot.key());
                let document = parsed.map_err(|error| error.to_string())?.into_static();
                slot.insert(document)
            }
        })
    }
}
