//! Rerunning and releasing workflow runs.

use serde_json::json;

use crate::sim::EffectKind;
use crate::sim::WorkflowState::{ActionRequired, Failure, Queued, Success};
use crate::sim::activity::Scene;
use crate::sim::http::{Answer, Reply};
use crate::sim::world::Run;

pub fn start(scene: &mut Scene<'_>, run: Run, verb: &str) -> Answer {
    let refuse = |message| Err(Reply::error(403, message));
    let effect = match (verb, run.state) {
        ("approve", ActionRequired) => EffectKind::Released(run.name.clone()),
        ("approve", _) => return refuse("This run is not waiting for approval"),
        ("rerun", Success | Failure) | ("rerun-failed-jobs", Failure) => {
            EffectKind::Rerun(run.name.clone())
        }
        ("rerun" | "rerun-failed-jobs", Queued) => {
            return refuse("This workflow is already running");
        }
        ("rerun" | "rerun-failed-jobs", _) => return refuse("This workflow run cannot be retried"),
        _ => return Err(Reply::not_found()),
    };
    scene.note_effect(effect);
    scene.thread.started_jobs.push(run.name.clone());
    scene.move_run(&scene.site.bot.clone(), run, Queued);
    Ok(Reply::json(201, json!({})))
}
