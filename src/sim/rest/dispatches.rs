//! Repository and workflow dispatches. The workflow's file need not be in the fixture.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::sim::EffectKind;
use crate::sim::activity::notify;
use crate::sim::fixture::DEFAULT_BRANCH;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::world::World;

const LONGEST_EVENT_TYPE: usize = 100;
const MOST_PAYLOAD_KEYS: usize = 10;
const LARGEST_PAYLOAD: usize = 65_535;
const MOST_INPUTS: usize = 25;

#[derive(Deserialize)]
struct RepositoryDispatch {
    event_type: String,
    #[serde(default)]
    client_payload: Map<String, Value>,
}

#[derive(Deserialize)]
struct WorkflowDispatch {
    #[serde(rename = "ref")]
    reference: String,
    #[serde(default)]
    inputs: BTreeMap<String, String>,
}

pub fn to_repository(world: &mut World, index: usize, request: &Request) -> Answer {
    let RepositoryDispatch { event_type, client_payload } = request.json()?;
    if !(1..=LONGEST_EVENT_TYPE).contains(&event_type.chars().count()) {
        return Err(Reply::error(422, "event_type must have 1 to 100 characters"));
    }
    if client_payload.len() > MOST_PAYLOAD_KEYS {
        return Err(Reply::error(422, "No more than 10 properties are allowed in client_payload"));
    }
    let payload = Value::from(client_payload);
    if payload.to_string().len() > LARGEST_PAYLOAD {
        return Err(Reply::error(422, "client_payload is too large"));
    }
    let echo = json!({"action": event_type, "branch": DEFAULT_BRANCH, "client_payload": payload});
    announce(world, index, "repository_dispatch", echo);
    Ok(start(world, index, &event_type, payload))
}

pub fn to_workflow(world: &mut World, index: usize, file: &str, request: &Request) -> Answer {
    let WorkflowDispatch { reference, inputs } = request.json()?;
    let branch = reference.strip_prefix("refs/heads/").unwrap_or(&reference);
    if !world.projects[index].repo.branches.contains_key(branch) {
        return Err(Reply::error(422, &format!("No ref found for: {reference}")));
    }
    if inputs.len() > MOST_INPUTS {
        return Err(Reply::error(422, "No more than 25 properties are allowed in inputs"));
    }
    let echo = json!({
        "ref": format!("refs/heads/{branch}"),
        "workflow": format!(".github/workflows/{file}"),
        "inputs": inputs,
    });
    announce(world, index, "workflow_dispatch", echo);
    Ok(start(world, index, file, json!(inputs)))
}

fn announce(world: &mut World, index: usize, event: &'static str, details: Value) {
    let sender = world.site.bot.clone();
    notify(&mut world.site, &world.projects[index].repo, event, &sender, |_| details);
}

fn start(world: &mut World, index: usize, default_job: &str, payload: Value) -> Reply {
    let number = world.start_job(index, &payload);
    let job = payload["job"].as_str().unwrap_or(default_job).to_owned();
    let effect = EffectKind::Dispatched { job, payload };
    world.site.note_effect(&world.projects[index].repo, number, effect);
    Reply::empty(204)
}
