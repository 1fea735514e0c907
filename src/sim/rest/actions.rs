//! Listing, rerunning, releasing and cancelling workflow runs.

use serde_json::json;

use super::paging::Page;
use crate::sim::EffectKind;
use crate::sim::WorkflowState::{ActionRequired, Failure, Queued, Success};
use crate::sim::activity::{Scene, move_run};
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::Payloads;
use crate::sim::world::{Project, Repo, Run, Site};

/// Only those of one commit.
pub fn list(site: &Site, project: &Project, request: &Request) -> Answer {
    let (repo, page) = (&project.repo, Page::of(request));
    let head = request.parameter("head_sha").and_then(|sha| repo.resolve_commit(sha));
    let runs = Vec::from_iter(repo.checks.runs(head.ok_or_else(Reply::not_found)?));
    let describe = |run: &&Run| {
        Payloads { site, repo }.workflow_run("", run, &run.actor)["workflow_run"].take()
    };
    let listed = Vec::from_iter(page.select(&runs).map(describe));
    let reply = Reply::json(200, json!({"total_count": runs.len(), "workflow_runs": listed}));
    Ok(page.link(reply, runs.len(), request))
}

pub fn cancel(site: &mut Site, repo: &mut Repo, run: Run) -> Answer {
    if run.conclusion().is_some() {
        return Err(Reply::error(409, "Cannot cancel a workflow run that is completed."));
    }
    move_run(site, repo, &site.bot.clone(), Run { state: Failure, is_cancelled: true, ..run });
    Ok(Reply::json(202, json!({})))
}

pub fn start(scene: &mut Scene<'_>, run: Run, verb: &str, request: &Request) -> Answer {
    let refuse = |message| Err(Reply::error(403, message));
    let is_own_branch = scene.thread.pull.as_ref().is_some_and(|pull| pull.branch.is_some());
    let effect = match (verb, run.state) {
        // As on 3.19 and before.
        ("approve", _) if request.is_for_enterprise_server() => return Err(Reply::not_found()),
        ("approve", _) if is_own_branch => {
            return refuse("This run is not from a fork pull request");
        }
        ("approve", ActionRequired) => EffectKind::Released(run.name.clone()),
        ("rerun", ActionRequired) if is_own_branch => EffectKind::Released(run.name.clone()),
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
