//! A pull request in one line.

use serde_json::{Value, json};

use crate::domain::{Approval, CheckState, Checks, Label, PullState, ThreadState};
use crate::store::board::Stage;

pub fn rows(threads: &[ThreadState]) -> Value {
    threads.iter().filter_map(|thread| Some(row(thread, thread.pull.as_ref()?))).collect()
}

pub fn row(thread: &ThreadState, pull: &PullState) -> Value {
    let verdict = pull.verdict.as_ref();
    let blockers = verdict.map_or(&[][..], |verdict| &verdict.blockers);
    let has = |label: Label| thread.labels.contains(&label);
    json!({
        "repo": thread.repo,
        "number": thread.number,
        "title": thread.title,
        "url": thread.url,
        "author": thread.author,
        "state": Stage::of(thread),
        "base_branch": pull.base_branch,
        "created_at": thread.created_at,
        "updated_at": thread.updated_at,
        "merged_at": pull.merged_at,
        "labels": thread.labels,
        "lgtm": pull.lgtm.as_ref().map(|by| json!({"given": !by.is_empty() || has(Label::lgtm()), "by": by})),
        "approval": pull.approval.as_ref().map(approval),
        "hold": {"held": has(Label::hold()), "by": pull.holders},
        "checks": pull.checks.as_ref().and_then(tally),
        "blocker": blockers.first(),
        "blocker_count": blockers.len(),
        "pool": verdict.and_then(|verdict| verdict.place),
    })
}

fn approval(approval: &Approval) -> Value {
    let approvers = approval.approvers.iter().map(|approver| &approver.login);
    json!({
        "approved": approval.approved,
        "by": approvers.collect::<Vec<_>>(),
        "overridden_by": approval.overridden_by,
        "owners_files": approval.groups.len(),
        "owners_files_covered": approval.groups.iter().filter(|group| group.covered).count(),
    })
}

fn tally(checks: &Checks) -> Option<Value> {
    use CheckState::{Failed, Passed, Pending, Unreleased};
    let states: Vec<_> = checks.states().collect();
    let worst =
        [Failed, Unreleased, Pending, Passed].into_iter().find(|state| states.contains(state))?;
    let passed = states.iter().filter(|state| **state == Passed).count();
    Some(json!({"state": worst, "passed": passed, "total": states.len()}))
}
