//! Stands in for the API server of Prow's cluster. It keeps ProwJobs, and runs none.

use serde_json::{Value, json};

use super::{Reply, Request};
use crate::domain::RepoName;
use crate::sim::world::World;

pub const API: &str = "/apis/prow.k8s.io/v1/namespaces/";

#[derive(Default)]
pub struct Cluster {
    /// Oldest first.
    pub prowjobs: Vec<Value>,
    /// Why it takes no more.
    pub refusal: Option<String>,
}

impl Cluster {
    /// `route` is what follows [`API`].
    pub fn answer(&mut self, world: &mut World, route: &str, request: &Request) -> Reply {
        let body: Value = request.json().unwrap_or_default();
        let name = route.split('/').nth(2).or(body["metadata"]["name"].as_str());
        let found = self.prowjobs.iter_mut().find(|it| it["metadata"]["name"].as_str() == name);
        match (request.method.as_str(), found, &self.refusal) {
            ("POST", Some(_), _) => failure(409, "it already exists"),
            ("POST", None, Some(cause)) => failure(422, &format!("ProwJob is invalid: {cause}")),
            ("POST", None, None) => {
                note_start(world, &body["spec"]);
                self.prowjobs.push(body.clone());
                Reply::json(201, body)
            }
            ("GET", Some(prowjob), _) => Reply::json(200, prowjob.clone()),
            ("PATCH", Some(prowjob), _) => {
                for (key, value) in body["status"].as_object().into_iter().flatten() {
                    prowjob["status"][key] = value.clone();
                }
                Reply::json(200, prowjob.clone())
            }
            _ => failure(404, "not found"),
        }
    }
}

fn failure(code: u16, message: &str) -> Reply {
    Reply::json(
        code,
        json!({"kind": "Status", "status": "Failure", "code": code, "message": message}),
    )
}

fn note_start(world: &mut World, spec: &Value) -> Option<u64> {
    let refs = Some(&spec["refs"]).filter(|_| spec["type"] == "presubmit")?;
    let repo = RepoName::new(&format!("{}/{}", refs["org"].as_str()?, refs["repo"].as_str()?));
    let start = json!({"job": spec["job"], "pull_request": refs["pulls"][0]["number"]});
    world.start_job(world.index_of(&repo).ok()?, &start)
}
