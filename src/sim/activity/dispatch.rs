//! Jobs that the App asks a runner to start.

use serde_json::Value;

use crate::sim::Test;
use crate::sim::ci::Started;
use crate::sim::world::{Files, Oid, World};

impl World {
    /// Notes the `job` on the thread that `pull_request` names, and returns that thread's number.
    /// A batch's job is no thread's.
    pub fn start_job(&mut self, index: usize, payload: &Value) -> Option<u64> {
        self.note_test(index, payload);
        // A workflow's inputs are all strings.
        let named = &payload["pull_request"];
        let number = named.as_u64().or_else(|| named.as_str()?.parse().ok())?;
        let scene = self.scene_at(index, number).ok()?;
        let tested = payload["head_sha"].as_str().and_then(Oid::parse);
        if scene.repo.own_refs.values().any(|commit| Some(*commit) == tested) {
            return None;
        }
        scene.thread.started_jobs.extend(payload["job"].as_str().map(str::to_owned));
        Some(number)
    }

    fn note_test(&mut self, index: usize, payload: &Value) -> Option<()> {
        let repo = &mut self.projects[index].repo;
        let commit = |key: &str| repo.git.find_commit(payload[key].as_str()?);
        let (head, base) = (commit("head_sha")?, commit("base_sha")?);
        let merged = repo.git.merge(base, head, &Files::new());
        self.site.tests.push(Test {
            repo: repo.name.clone(),
            name: payload["context"].as_str()?.to_owned(),
            commit: head.to_string(),
            tree: merged.and_then(|patch| repo.git.patched_tree(&patch)).map(|it| it.to_string()),
            started_at: self.site.now(),
            started: Started::Job { base: base.to_string() },
        });
        Some(())
    }
}
