//! The step that a verdict calls for: merging, queueing, updating the branch or testing again.

use jiff::SignedDuration;
use serde_json::json;

use super::pool::{UPDATE_TIME, is_in_queue};
use crate::config;
use crate::domain::{
    BlockerKind as Kind, MergeRefusal, MergeStep, MergeVerdict, PoolPlace, Pull, Subject,
};
use crate::rules::turn::Turn;
use crate::rules::{jobs, verdict};

const CONFLICT_READS_IN_TURN: u32 = 2;
const QUEUE_TRIES: u32 = 3;

/// Whether it set tests going.
pub fn take(turn: &mut Turn, pull: &Pull, tide: &config::Tide, verdict: &MergeVerdict) -> bool {
    let cue = turn.own_cue("merge");
    match (verdict.place, turn.input.turn_for) {
        (None, _) if is_in_queue(pull) => leave_queue(turn, verdict),
        (Some(PoolPlace::Ready), Some(_)) => {
            // Something announced may be a hold, and a merge cannot be taken back.
            let is_unsure = pull.conflicts.is_none()
                && turn.journal.merge.unknown_reads <= CONFLICT_READS_IN_TURN;
            let awaits_labels = !shows_labels(turn, tide);
            if awaits_labels {
                turn.wake_in(SignedDuration::from_secs(1));
            }
            turn.keeps_turn = is_unsure || awaits_labels || turn.lags;
            if !turn.keeps_turn {
                turn.merge_step = Some(merge(turn, pull, tide, verdict));
            }
        }
        (Some(PoolPlace::Stale), Some(PoolPlace::Stale)) => {
            if verdict.blockers.iter().any(|it| it.kind == Kind::Behind) {
                turn.accept(
                    &cue,
                    format!("bringing the branch up to date with {}", pull.base_branch),
                );
                turn.journal.merge.updating =
                    Some((pull.head.clone(), turn.input.snapshot.read_at));
                turn.merge_step = Some(MergeStep::UpdateBranch);
                turn.wake_in(UPDATE_TIME);
                return true;
            }
            for job in verdict::stale_jobs(turn, pull, tide) {
                turn.accept(
                    &cue,
                    format!("running {} on the latest {}", job.name, pull.base_branch),
                );
                jobs::start(turn, &turn.cue_for_author("merge", "jobs"), job);
            }
            return true;
        }
        _ => {}
    }
    false
}

fn leave_queue(turn: &mut Turn, verdict: &MergeVerdict) {
    let reason = verdict.blockers.first().map_or("", |blocker| &blocker.reason);
    turn.accept(&turn.own_cue("merge"), format!("leaving the merge queue. {reason}"));
    turn.merge_step = Some(MergeStep::Dequeue);
    let record = &mut turn.journal.merge;
    let only_awaits_checks = verdict.blockers.iter().all(|it| it.kind == Kind::CheckPending);
    if record.enqueued.take().is_some() && only_awaits_checks {
        record.requeues = record.requeues.saturating_add(1);
        // A workflow that runs on `enqueued` would otherwise send it in and out for ever.
        if record.requeues >= QUEUE_TRIES {
            let reason = "a check starts each time that it enters the merge queue".to_owned();
            let at = turn.input.snapshot.read_at;
            record.refusal = Some(MergeRefusal { reason, at, expires: false });
        }
    }
}

/// Whether GitHub already shows the labels that the verdict rests on, and not just our plan.
fn shows_labels(turn: &Turn, tide: &config::Tide) -> bool {
    let mut named =
        tide.queries.iter().flat_map(|it| it.labels.iter().flatten().chain(&it.missing_labels));
    named.all(|label| {
        turn.has_label(label)
            == turn.input.snapshot.subjects.contains(&Subject::Label(label.clone()))
    })
}

fn merge(turn: &Turn, pull: &Pull, tide: &config::Tide, verdict: &MergeVerdict) -> MergeStep {
    if pull.merging.as_ref().is_some_and(|github| github.has_queue) {
        return MergeStep::Enqueue;
    }
    let (repo, number, author) =
        (&turn.input.snapshot.repo.name, turn.input.snapshot.key.number, &turn.author().login);
    let labels: Vec<_> = turn.labels().map(|name| json!({"Name": name})).collect();
    let raw = json!({
        "Number": number, "Title": turn.title, "Body": turn.body, "Author": {"Login": author},
        "BaseRef": {"Name": pull.base_branch}, "HeadRefName": pull.head_branch, "HeadRefOID": pull.head,
        "Repository": {"Name": repo.name(), "NameWithOwner": repo, "Owner": {"Login": repo.org()}},
        "Labels": {"Nodes": labels}, "Milestone": turn.milestone.as_ref().map(|title| json!({"Title": title})),
    });
    let data = json!({
        "Number": number, "Title": turn.title, "Body": turn.body, "AuthorLogin": author, "Org": repo.org(),
        "Repo": repo.name(), "NameWithOwner": repo, "BaseRefName": pull.base_branch,
        "HeadRefName": pull.head_branch, "HeadRefOID": pull.head, "GitHub": raw,
    });
    let render = |template: &Option<config::GoTemplate>| {
        template.as_ref()?.render(&data, &str::to_owned).ok()
    };
    let title = render(&tide.commit_title).filter(|title| !title.trim().is_empty());
    MergeStep::Merge { method: verdict.method, title, body: render(&tide.commit_body) }
}
