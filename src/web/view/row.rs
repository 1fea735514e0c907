//! A pull request in one line.

use serde_json::{Value, json};

use super::blockers::blocker;
use super::checks::{Fate, reported};
use crate::config::RepoConfig;
use crate::domain::{Approval, CheckState, Context, Label, PullState, ThreadState};
use crate::store::board::{Stage, waiting_for};

pub fn row(thread: &ThreadState, pull: &PullState, config: &RepoConfig) -> Value {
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
        "lgtm": pull.lgtm.as_ref().map(|by| json!({"given": has(Label::lgtm()), "by": by})),
        "approval": pull.approval.as_ref().map(approval),
        "hold": {"held": has(Label::hold()), "by": pull.holders},
        "checks": tally(&reported(pull, config)),
        "blocker": blockers.first().map(|first| blocker(thread, first)),
        "waiting_for": blockers.first().and_then(|first| waiting_for(thread, first)),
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

fn tally(checks: &[(Fate, Context)]) -> Option<Value> {
    use CheckState::{Failed, Passed, Pending, Unreleased};
    let is_there = |state: &CheckState| checks.iter().any(|(_, check)| check.state == *state);
    let worst = [Failed, Unreleased, Pending, Passed].into_iter().find(is_there)?;
    let count = |wanted| checks.iter().filter(|(fate, _)| *fate == wanted).count();
    Some(json!({
        "state": worst,
        "passed": checks.iter().filter(|(_, check)| check.state == Passed).count(),
        "skipped": count(Fate::Skipped),
        "overridden": count(Fate::Overridden),
        "total": checks.len(),
    }))
}
