//! Each check as it stands, with what it did on each commit.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::config::RepoConfig;
use crate::domain::{CheckRecord, CheckState, Context, PullState, Sha};

/// What has reported on the head, less the bot's own merge status, which only repeats the verdict.
pub fn reported<'a>(pull: &'a PullState, config: &RepoConfig) -> Vec<Context<'a>> {
    let own = config.tide.as_ref().map(|tide| tide.status_context.as_str());
    let all = pull.checks.iter().flat_map(|checks| checks.contexts());
    all.filter(|context| own.is_none_or(|own| !context.is_named(own))).collect()
}

/// Those that need attention come first.
pub fn checks(pull: &PullState, config: &RepoConfig, history: &[CheckRecord]) -> Value {
    let mut now = reported(pull, config);
    now.sort_by_key(|context| urgency(Some(context.state)));
    // A workflow stands in for its jobs while it waits, and is no check of its own afterwards.
    let past = history
        .iter()
        .filter(|record| !record.state.is_awaited())
        .map(|record| record.name.as_str());
    let names: BTreeSet<_> = now.iter().map(|context| context.name).chain(past).collect();
    let check = |name: &str| {
        let own: Vec<_> = history.iter().filter(|record| record.name == name).collect();
        let worst = now.iter().find(|context| context.name == name);
        // A closed pull request's checks are no longer read.
        let last = own.last().filter(|record| pull.checks.is_none() && record.head == pull.head);
        let state = worst.map(|context| context.state).or(last.map(|record| record.state));
        let shown = json!({
            "name": name,
            "state": state,
            "url": worst.and_then(|context| context.url),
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
    let commit = |head: &Sha, records: &[&CheckRecord]| {
        let runs = records
            .iter()
            .enumerate()
            .filter(|(at, record)| !record.state.is_awaited() || at + 1 == records.len());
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
