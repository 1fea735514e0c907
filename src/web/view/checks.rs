//! Each check as it stands, with what it did on each commit.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::Commands;
use crate::config::RepoConfig;
use crate::domain::{
    CheckRecord, CheckState, Context, Granted, Intervention, Journal, Login, PullState, Sha,
    Status, ThreadState,
};
use crate::rules;

/// What became of a check, or of one run of it. Those that need attention come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Failed,
    Unreleased,
    Pending,
    Overridden,
    Skipped,
    Passed,
    /// A push came before its result.
    Superseded,
    /// The pull request was closed before its result.
    Unfinished,
}

impl Fate {
    fn of(state: CheckState, intervention: Option<Intervention>) -> Self {
        match (state, intervention) {
            (CheckState::Passed, Some(Intervention::Overridden)) => Self::Overridden,
            (CheckState::Passed, Some(Intervention::Skipped)) => Self::Skipped,
            (CheckState::Passed, _) => Self::Passed,
            (CheckState::Failed, _) => Self::Failed,
            (CheckState::Pending, _) => Self::Pending,
            (CheckState::Unreleased, _) => Self::Unreleased,
        }
    }
}

/// What has reported on the head, less the bot's own merge status, which only repeats the verdict.
pub fn reported<'a>(pull: &'a PullState, config: &RepoConfig) -> Vec<(Fate, Context<'a>)> {
    let Some(checks) = &pull.checks else { return Vec::new() };
    let own = config.tide.as_ref().map(|tide| tide.status_context.as_str());
    let others = checks.contexts().into_iter().filter(|it| own.is_none_or(|own| !it.is_named(own)));
    others.map(|it| (Fate::of(it.state, rules::intervention(checks, &it)), it)).collect()
}

pub fn checks(
    thread: &ThreadState,
    pull: &PullState,
    journal: &Journal,
    commands: &Commands,
) -> Value {
    let history = History { journal, head: &pull.head, is_open: thread.status == Status::Open };
    let mut now = reported(pull, commands.config);
    now.retain(|_| history.is_open);
    now.sort_by_key(|(fate, _)| *fate);
    // A workflow stands in for its jobs while it waits, and is no check of its own afterwards.
    let past = journal.check_history.iter().filter(|record| !record.state.is_awaited());
    let past = past.map(|record| record.name.as_str());
    let names: BTreeSet<_> = now.iter().map(|(_, context)| context.name).chain(past).collect();
    let check = |name: &str| {
        let own = Vec::from_iter(journal.check_history.iter().filter(|it| it.name == name));
        let worst = now.iter().find(|(_, context)| context.name == name);
        // A closed pull request's checks are no longer read.
        let last = own.last().filter(|record| !history.is_open && record.head == pull.head);
        let fate = worst.map(|(fate, _)| *fate).or(last.map(|record| history.fate(record)));
        let rerun = own.last().and_then(|record| record.rerun_command.as_ref()).filter(|command| {
            worst.is_some_and(|(fate, context)| can_run_again(pull, *fate, context))
                && commands.offers(command, thread).contains(command)
        });
        let shown = json!({
            "name": name,
            "state": worst.map(|(_, context)| context.state).or(last.map(|record| record.state)),
            "fate": fate,
            "overridden_by": history.overrider(fate, name, Timestamp::MAX),
            "url": worst.and_then(|(_, context)| context.url),
            "rerun_command": rerun,
            "commits": history.commits(&own),
        });
        ((fate.is_none(), fate), shown)
    };
    let mut checks: Vec<_> = names.into_iter().map(check).collect();
    checks.sort_by_key(|(urgency, _)| *urgency);
    checks.into_iter().map(|(_, shown)| shown).collect()
}

/// GitHub reruns a workflow only once all of its jobs have ended.
fn can_run_again(pull: &PullState, fate: Fate, context: &Context) -> bool {
    let mut runs = pull.checks.iter().flat_map(|checks| &checks.runs);
    matches!(fate, Fate::Failed | Fate::Passed)
        && !runs.any(|run| Some(run.id) == context.run && run.state.is_awaited())
}

struct History<'a> {
    journal: &'a Journal,
    head: &'a Sha,
    is_open: bool,
}

impl History<'_> {
    fn fate(&self, record: &CheckRecord) -> Fate {
        match record.state.is_awaited() {
            true if record.head != *self.head => Fate::Superseded,
            true if !self.is_open => Fate::Unfinished,
            _ => Fate::of(record.state, record.intervention),
        }
    }

    /// Who had last overridden the check by then, if that is its fate.
    fn overrider(&self, fate: Option<Fate>, name: &str, by: Timestamp) -> Option<&Login> {
        let overrides = self.journal.ledger.grants.iter().filter(|grant| {
            matches!(&grant.what, Granted::Override { context, .. } if context.eq_ignore_ascii_case(name))
                && grant.position.at <= by
        });
        let latest = overrides.max_by_key(|grant| grant.position);
        latest.filter(|_| fate == Some(Fate::Overridden)).map(|grant| &grant.by.login)
    }

    /// Oldest first. A wait is shown only while no result has followed it.
    fn commits(&self, records: &[&CheckRecord]) -> Vec<Value> {
        let run = |record: &CheckRecord| {
            let fate = self.fate(record);
            let by = self.overrider(Some(fate), &record.name, record.at);
            let CheckRecord { state, at, url, .. } = record;
            json!({"state": state, "fate": fate, "overridden_by": by, "at": at, "url": url})
        };
        let commit = |records: &[&CheckRecord]| {
            let (last, earlier) = records.split_last()?;
            let runs = earlier.iter().filter(|record| !record.state.is_awaited()).chain([last]);
            let real = records.iter().filter(|record| record.intervention.is_none());
            let mut after_failure = real.skip_while(|record| record.state != CheckState::Failed);
            let flaky = after_failure.any(|record| record.state == CheckState::Passed);
            let runs = Value::from_iter(runs.map(|record| run(record)));
            Some(json!({"sha": last.head, "runs": runs, "flaky": flaky}))
        };
        records.chunk_by(|a, b| a.head == b.head).filter_map(commit).collect()
    }
}
