//! Stands in for the servers other than GitHub that the App posts to.

use serde_json::{Value, json};

use super::{Reply, Request};
use crate::domain::RepoName;
use crate::sim::Sunk;
use crate::sim::world::World;

pub fn accept(world: &mut World, sunk: &mut Vec<Sunk>, request: &Request) -> Reply {
    if let Ok(body) = request.json::<Value>()
        && let Some(repo) = body["repository"].as_str()
        && let Ok(index) = world.index_of(&RepoName::new(repo))
    {
        world.start_job(index, &body);
    }
    let headers = request.headers.iter().map(|(name, value)| {
        (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
    });
    sunk.push(Sunk {
        path: request.path.clone(),
        headers: headers.collect(),
        body: request.body.to_vec(),
    });
    Reply::json(200, json!({}))
}
