//! What is remembered for the dashboard's sake: results per commit, and who reviewed when.

use super::Draft;
use crate::config::RepoConfig;
use crate::domain::{
    CheckRecord, CheckState, Checks, Comment, Context, Flake, GrantKind, Intervention, Journal,
    Sha, SourceKind,
};
use crate::rules::jobs;
use crate::rules::override_mark::OverrideMark;

const MAX_CHECK_RECORDS: usize = 400;

/// What the bot did to give a check the state that it shows, if it is not the check's own.
pub fn intervention(checks: &Checks, context: &Context) -> Option<Intervention> {
    if context.description.is_none() {
        let mut ours = checks.check_runs.iter().filter(|it| it.ours && context.is_named(&it.name));
        let is_ours = context.run.is_none()
            && ours.any(|it| (it.at, it.state) == (context.at, context.state));
        return is_ours.then_some(match context.state {
            CheckState::Passed => Intervention::Overridden,
            _ => Intervention::OverrideEnded,
        });
    }
    match checks.status(context.name)? {
        status if OverrideMark::on(status).is_some() => Some(Intervention::Overridden),
        status if OverrideMark::is_cancelled_on(status) => Some(Intervention::OverrideEnded),
        status => (status.description == jobs::SKIPPED).then_some(Intervention::Skipped),
    }
}

/// Call it before any job is restarted, which would hide the result that it replaces.
pub fn record_checks(journal: &mut Journal, config: &RepoConfig, head: &Sha, checks: &Checks) {
    let own_status = config.tide.as_ref().map(|tide| tide.status_context.as_str());
    let mut contexts = checks.contexts();
    contexts.retain(|context| own_status.is_none_or(|own| !context.is_named(own)));
    let mut named = std::collections::BTreeSet::new();
    // Two contexts of one name would look like one that keeps changing its mind.
    for context in contexts.iter().filter(|context| named.insert(context.name)) {
        let history = &mut journal.check_history;
        let earlier =
            || history.iter().rev().filter(|it| it.head == *head && it.name == context.name);
        let is_known = |last: &CheckRecord| {
            last.state == context.state && (last.at == context.at || last.state.is_awaited())
        };
        if earlier().next().is_some_and(is_known) {
            continue;
        }
        let intervention = intervention(checks, context);
        let has_been = |state| earlier().any(|it| it.state == state && it.intervention.is_none());
        if context.state == CheckState::Passed
            && intervention.is_none()
            && has_been(CheckState::Failed)
            && !has_been(CheckState::Passed)
        {
            journal.flaky.push(Flake { name: context.name.to_owned(), at: Some(context.at) });
        }
        let presubmit = config.presubmits.iter().find(|job| context.is_named(&job.context));
        let run =
            checks.runs.iter().find(|run| Some(run.id) == context.run && config.runs_workflows);
        let command = presubmit
            .map(|job| job.rerun_command())
            .or(run.map(|run| format!("/test {}", jobs::word_for(run))));
        history.push(CheckRecord {
            head: head.clone(),
            name: context.name.to_owned(),
            state: context.state,
            at: context.at,
            url: context.url.map(String::from),
            rerun_command: command.filter(|_| config.plugins.contains("trigger")),
            intervention,
        });
    }
    let history = &mut journal.check_history;
    history.drain(..history.len().saturating_sub(MAX_CHECK_RECORDS));
}

impl Draft<'_> {
    /// `given_before` is how many grants the ledger had before this comment was judged.
    pub fn record_review(&mut self, comment: &Comment, given_before: usize) {
        let mut kinds = self.journal.ledger.grants[given_before..].iter().map(|grant| grant.kind());
        let is_review = comment.source.kind == SourceKind::Review
            || kinds.any(|kind| matches!(kind, GrantKind::Lgtm | GrantKind::Approval));
        if is_review
            && self.thread.is_pull
            && comment.author.is_person()
            && comment.author != *self.thread.author
        {
            let journal = &mut self.journal;
            let latest = journal.reviews.entry(comment.author.login.clone()).or_insert(comment.at);
            *latest = comment.at.max(*latest);
            journal.first_review_at =
                Some(journal.first_review_at.map_or(comment.at, |at| at.min(comment.at)));
        }
    }
}
