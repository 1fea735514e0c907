//! Jobs that the App asks a runner to start.

use serde_json::Value;

use crate::sim::world::World;

impl World {
    /// Notes the `job` on the thread that `pull_request` names, and returns that thread's number.
    pub fn start_job(&mut self, index: usize, payload: &Value) -> Option<u64> {
        // A workflow's inputs are all strings.
        let named = &payload["pull_request"];
        let number = named.as_u64().or_else(|| named.as_str()?.parse().ok())?;
        let scene = self.scene_at(index, number).ok()?;
        scene.thread.started_jobs.extend(payload["job"].as_str().map(str::to_owned));
        Some(number)
    }
}
