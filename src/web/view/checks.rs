//! Each check as it stands, with what it did on each commit.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::domain::{CheckRecord, CheckState, PullState, Sha};

/// Those that need attention come first.
pub fn checks(pull: &PullState, history: &[CheckRecord]) -> Value {
    let names: BTreeSet<_> = history.iter().map(|record| record.name.as_str()).collect();
    let check = |name: &str| {
        let own: Vec<_> = history.iter().filter(|record| record.name == name).collect();
        let latest = own.iter().rfind(|record| record.head == pull.head);
        let state = latest.map(|record| record.state);
        let shown = json!({
            "name": name,
            "state": state,
            "url": latest.and_then(|record| record.url.as_ref()),
            "rerun_command": own.last().and_then(|record| record.rerun_command.as_ref()),
            "commits": commits(&own),
        });
        (urgency(state), shown)
    };
    let mut checks: Vec<_> = names.into_iter().map(check).collect();
    checks.sort_by_key(|(urgency, _)| *urgency);
    checks.into_iter().map(|(_, shown)| shown).collect()
}

fn urgency(state: Option<CheckState>) -> u8 {
    match state {
        Some(CheckState::Failed) => 0,
        Some(CheckState::Unreleased) => 1,
        Some(CheckState::Pending) => 2,
        Some(CheckState::Passed) => 3,
        None => 4,
    }
}

/// Oldest first. A wait is shown only while no result has followed it.
fn commits(records: &[&CheckRecord]) -> Vec<Value> {
    let is_result =
        |record: &CheckRecord| matches!(record.state, CheckState::Passed | CheckState::Failed);
    let commit = |head: &Sha, records: &[&CheckRecord]| {
        let runs = records
            .iter()
            .enumerate()
            .filter(|(at, record)| is_result(record) || at + 1 == records.len());
        let runs = runs
            .map(|(_, record)| json!({"state": record.state, "at": record.at, "url": record.url}));
        let mut after_failure =
            records.iter().skip_while(|record| record.state != CheckState::Failed);
        let flaky = after_failure.any(|record| record.state == CheckState::Passed);
        json!({"sha": head, "runs": runs.collect::<Vec<_>>(), "flaky": flaky})
    };
    let by_head = records.chunk_by(|a, b| a.head == b.head);
    by_head.filter_map(|records| Some(commit(&records.first()?.head, records))).collect()
}
