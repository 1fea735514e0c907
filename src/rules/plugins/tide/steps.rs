//! The step that a verdict calls for: merging, queueing, updating the branch or testing again.

use jiff::SignedDuration;
use serde_json::json;

use super::pool::{QUEUE_POLL, UPDATE_TIME, is_in_queue};
use crate::config;
use crate::domain::{
    BlockerKind as Kind, MergeRecord, MergeRefusal, MergeStep, MergeVerdict, PoolPlace, Pull,
};
use crate::rules::effects::{Effects, Finding, Record};
use crate::rules::verdict;
use crate::rules::view::Present;

const CONFLICT_READS_IN_TURN: u32 = 2;
const QUEUE_TRIES: u32 = 3;

pub fn take(
    now: &Present,
    effects: &mut Effects,
    pull: &Pull,
    tide: &config::Tide,
    verdict: &MergeVerdict,
) {
    let cause = now.own_cause("merge");
    let is_behind = verdict.blockers.iter().any(|it| it.kind == Kind::Behind);
    match (verdict.place, now.input.turn_for) {
        // Where people do the merging, the queue is theirs.
        (None, _) if is_in_queue(pull) && tide.merge => leave_queue(now, effects, verdict),
        (Some(PoolPlace::Ready), Some(_)) => {
            // Something announced may be a hold, and a merge cannot be taken back.
            let is_unsure = pull.conflicts.is_none()
                && now.journal.merge.unknown_reads <= CONFLICT_READS_IN_TURN;
            let awaits_labels = !shows_labels(now, tide);
            if awaits_labels {
                effects.wake_in(SignedDuration::from_secs(1));
            }
            if is_unsure || awaits_labels || now.news.lags {
                return effects.find(Finding::KeepsTurn);
            }
            let step = merge(now, pull, tide, verdict);
            if matches!(step, MergeStep::Enqueue) {
                effects.wake_in(QUEUE_POLL);
            }
            effects.find(Finding::MergeStep(step));
        }
        // Merging the base into a layer would break the stack's line of commits.
        (Some(PoolPlace::Stale), Some(PoolPlace::Stale))
            if is_behind && pull.is_in_githubs_stack() =>
        {
            let reason =
                format!("the stack is behind {}, and no App can rebase it", pull.base_branch);
            let refusal = Some(MergeRefusal { reason, at: now.snapshot.read_at, expires: false });
            effects.keep(Record::Merge(MergeRecord { refusal, ..now.journal.merge.clone() }));
            effects.find(Finding::KeepsTurn);
            effects.wake_in(SignedDuration::ZERO);
        }
        (Some(PoolPlace::Stale), Some(PoolPlace::Stale)) => {
            effects.find(Finding::StartedTests);
            if is_behind {
                effects.accept(
                    &cause,
                    format!("bringing the branch up to date with {}", pull.base_branch),
                );
                let updating = Some((pull.head.clone(), now.snapshot.read_at));
                effects.keep(Record::Merge(MergeRecord { updating, ..now.journal.merge.clone() }));
                effects.find(Finding::MergeStep(MergeStep::UpdateBranch));
                return effects.wake_in(UPDATE_TIME);
            }
            for job in verdict::stale_jobs(now, pull, tide) {
                effects.accept(
                    &cause,
                    format!("running {} on the latest {}", job.name, pull.base_branch),
                );
                effects.start_job(&now.cause_for_author("merge", "jobs"), job);
            }
        }
        _ => {}
    }
}

fn leave_queue(now: &Present, effects: &mut Effects, verdict: &MergeVerdict) {
    let reason = verdict.blockers.first().map_or("", |blocker| &blocker.reason);
    effects.accept(&now.own_cause("merge"), format!("leaving the merge queue. {reason}"));
    effects.find(Finding::MergeStep(MergeStep::Dequeue));
    let mut record = now.journal.merge.clone();
    let only_awaits_checks = verdict.blockers.iter().all(|it| it.kind == Kind::CheckPending);
    if record.enqueued.take().is_some() && only_awaits_checks {
        record.requeues = record.requeues.saturating_add(1);
        // A workflow that runs on `enqueued` would otherwise send it in and out for ever.
        if record.requeues >= QUEUE_TRIES {
            let reason = "a check starts each time that it enters the merge queue".to_owned();
            let at = now.snapshot.read_at;
            record.refusal = Some(MergeRefusal { reason, at, expires: false });
        }
    }
    effects.keep(Record::Merge(record));
}

/// Whether GitHub already shows the labels that the verdict rests on, and not just our plan.
fn shows_labels(now: &Present, tide: &config::Tide) -> bool {
    let mut named =
        tide.queries.iter().flat_map(|it| it.labels.iter().flatten().chain(&it.missing_labels));
    named.all(|label| now.has_label(label) == now.shows_label(label))
}

fn merge(now: &Present, pull: &Pull, tide: &config::Tide, verdict: &MergeVerdict) -> MergeStep {
    if pull.merging.as_ref().is_some_and(|github| github.has_queue) {
        return MergeStep::Enqueue;
    }
    let (repo, number, author) =
        (&now.snapshot.repo.name, now.snapshot.key.number, &now.author.login);
    let labels: Vec<_> = now.labels().map(|name| json!({"Name": name})).collect();
    let raw = json!({
        "Number": number, "Title": now.expected.title, "Body": now.expected.body, "Author": {"Login": author},
        "BaseRef": {"Name": pull.base_branch}, "HeadRefName": pull.head_branch, "HeadRefOID": pull.head,
        "Repository": {"Name": repo.name(), "NameWithOwner": repo, "Owner": {"Login": repo.org()}},
        "Labels": {"Nodes": labels}, "Milestone": now.expected.milestone.as_ref().map(|title| json!({"Title": title})),
    });
    let data = json!({
        "Number": number, "Title": now.expected.title, "Body": now.expected.body, "AuthorLogin": author, "Org": repo.org(),
        "Repo": repo.name(), "NameWithOwner": repo, "BaseRefName": pull.base_branch,
        "HeadRefName": pull.head_branch, "HeadRefOID": pull.head, "GitHub": raw,
    });
    let render = |template: &Option<config::GoTemplate>| {
        template.as_ref()?.render(&data, &str::to_owned).ok()
    };
    let title = render(&tide.commit_title).filter(|title| !title.trim().is_empty());
    MergeStep::Merge { method: verdict.method, title, body: render(&tide.commit_body) }
}
