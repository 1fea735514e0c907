//! What is remembered for the dashboard's sake: results per commit, and who reviewed when.

use super::jobs;
use super::turn::Turn;
use crate::domain::{CheckRecord, CheckState, Comment, Pull, SourceKind, Stance};

const MAX_CHECK_RECORDS: usize = 400;

/// Call it before any job is restarted, which would hide the result that it replaces.
pub fn record_checks(turn: &mut Turn, pull: &Pull) {
    let Some(checks) = &pull.checks else { return };
    let config = turn.input.config;
    let own_status = config.tide.as_ref().map(|tide| tide.status_context.as_str());
    let mut contexts = checks.contexts();
    contexts.retain(|context| own_status.is_none_or(|own| !context.is_named(own)));
    let mut named = std::collections::BTreeSet::new();
    // Two contexts of one name would look like one that keeps changing its mind.
    for context in contexts.iter().filter(|context| named.insert(context.name)) {
        let history = &mut turn.journal.check_history;
        let earlier =
            || history.iter().rev().filter(|it| it.head == pull.head && it.name == context.name);
        let is_known = |last: &CheckRecord| {
            last.state == context.state && (last.at == context.at || last.state.is_awaited())
        };
        if earlier().next().is_some_and(is_known) {
            continue;
        }
        let is_real = context
            .description
            .is_none_or(|text| !text.starts_with("Overridden") && !text.starts_with("Skipped"));
        let has_been = |state| earlier().any(|it| it.state == state);
        if context.state == CheckState::Passed
            && is_real
            && has_been(CheckState::Failed)
            && !has_been(CheckState::Passed)
        {
            turn.journal.flaky.push(context.name.to_owned());
        }
        let presubmit = config.presubmits.iter().find(|job| context.is_named(&job.context));
        let run =
            checks.runs.iter().find(|run| Some(run.id) == context.run && config.runs_workflows);
        let command = presubmit
            .map(|job| job.rerun_command())
            .or(run.map(|run| format!("/test {}", jobs::word_for(run))));
        history.push(CheckRecord {
            head: pull.head.clone(),
            name: context.name.to_owned(),
            state: context.state,
            at: context.at,
            url: context.url.map(String::from),
            rerun_command: command.filter(|_| config.plugins.contains("trigger")),
        });
    }
    let history = &mut turn.journal.check_history;
    history.drain(..history.len().saturating_sub(MAX_CHECK_RECORDS));
}

/// `judged_before` is how many entries the journal had before this comment was heard.
pub fn record_review(turn: &mut Turn, comment: &Comment, judged_before: usize) {
    let mut stances =
        turn.journal.entries[judged_before..].iter().filter_map(|entry| entry.stance.as_ref());
    let is_review = comment.source.kind == SourceKind::Review || stances.any(Stance::is_grant);
    if is_review && turn.is_pull() && comment.author.is_person() && comment.author != *turn.author()
    {
        let journal = &mut turn.journal;
        let latest = journal.reviews.entry(comment.author.login.clone()).or_insert(comment.at);
        *latest = comment.at.max(*latest);
        journal.first_review_at =
            Some(journal.first_review_at.map_or(comment.at, |at| at.min(comment.at)));
    }
}
