//! `merge-async`. Its answer proves nothing, since the rules are judged only in the background.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::pulls::NewMerge;
use crate::sim::activity::Scene;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::world::{BackgroundMerge, Oid, Progress, Site};

const TIME_TO_MERGE: SignedDuration = SignedDuration::from_secs(2);

pub fn start(scene: &mut Scene<'_>, project: usize, request: &Request) -> Answer {
    let pull = scene.thread.pull.as_ref().filter(|_| !request.is_for_enterprise_server());
    let (pull, number) = (pull.ok_or_else(Reply::not_found)?, scene.thread.number);
    let new: NewMerge = request.json_or_default()?;
    if let Some(merge) = &pull.merge {
        return Ok(Reply::json(200, merged(merge.commit)));
    }
    if pull.draft || scene.thread.closed_at.is_some() {
        return Err(Reply::json(400, failed("The pull request is closed, or a draft.")));
    }
    let mut earlier = scene.site.background_merges.iter();
    if let Some(pending) = earlier
        .find(|it| (it.project, it.number, &it.progress) == (project, number, &Progress::Pending))
    {
        return Err(Reply::json(409, describe(pending)));
    }
    let merge = BackgroundMerge {
        uuid: format!("merge-{}", scene.site.next_id()),
        project,
        number,
        head: new.sha.as_deref().and_then(Oid::parse).unwrap_or(pull.head),
        landing: new.landing(scene.site),
        enqueues: new.merge_action.as_deref() == Some("merge_queue"),
        due_at: scene.site.now() + TIME_TO_MERGE + scene.site.quirks.background_merge_takes,
        progress: Progress::Pending,
    };
    let reply = Reply::json(202, describe(&merge));
    scene.site.background_merges.push(merge);
    Ok(reply)
}

pub fn progress(site: &Site, uuid: &str) -> Answer {
    let merge = site.background_merges.iter().find(|it| it.uuid == uuid);
    Ok(Reply::json(200, describe(merge.ok_or_else(Reply::not_found)?)))
}

fn describe(merge: &BackgroundMerge) -> Value {
    match &merge.progress {
        Progress::Pending => json!({"status": "pending", "details": {
            "message": "The merge is under way.", "uuid": merge.uuid, "expected_head_sha": merge.head,
            "merge_method": merge.landing.method,
            "merge_action": if merge.enqueues { "merge_queue" } else { "direct_merge" },
        }}),
        Progress::Merged(commit) => merged(*commit),
        Progress::Enqueued => {
            json!({"status": "enqueued", "details": {"message": "It is in the queue."}})
        }
        Progress::Failed(message) => failed(message),
    }
}

fn merged(commit: Oid) -> Value {
    json!({"status": "merged", "details": {"message": "It is merged.", "sha": commit}})
}

fn failed(message: &str) -> Value {
    json!({"status": "failed", "details": {"message": message}})
}
