//! Takes in what webhooks say of checks, without a read, as long as they only start and pass and
//! nothing can follow from that but the wording of the merge status.

use std::collections::BTreeSet;

use super::verdict;
use crate::config::RepoConfig;
use crate::domain::{
    Blocker, BlockerKind as Kind, CheckReport, CheckState, Checks, Journal, MergeVerdict,
    PoolPlace, PullState, StatusOrder,
};

/// Only a decision on a fresh read can say what follows. The state is then of no further use.
pub struct NeedsRead;

type Result<T> = std::result::Result<T, NeedsRead>;

fn require(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(NeedsRead) }
}

/// Gives the merge status, if that must change. It is never a success.
pub fn take_in_results(
    pull: &mut PullState,
    journal: &mut Journal,
    config: &RepoConfig,
    mut reports: Vec<CheckReport>,
) -> Result<Option<StatusOrder>> {
    let before = pull.checks.clone().ok_or(NeedsRead)?;
    let (mut checks, mut verdict) = (before.clone(), pull.verdict.clone().ok_or(NeedsRead)?);
    // A run starts before its jobs, and ends after them.
    reports.sort_by_key(|report| match report {
        CheckReport::Run(run) if run.state.is_awaited() => 0,
        CheckReport::Run(_) => 2,
        _ => 1,
    });
    for report in reports {
        if !report.is_shown_by(&checks) {
            require(is_plain_progress(&report, &checks, pull, journal, config))?;
            checks.take_in(report);
        }
    }
    let is_complete = |checks: &Checks| running(checks, config).is_empty();
    require(!config.report.summary_comment || !is_complete(&before) && !is_complete(&checks))?;

    // The first pass after the bot's own update starts the wait for workflows that do not come.
    let has_a_pass =
        |checks: &Checks| checks.runs.iter().any(|run| run.state == CheckState::Passed);
    require(journal.merge.updating.is_none() || has_a_pass(&before) == has_a_pass(&checks))?;

    let old = verdict.blockers.clone();
    follow_checks(&mut verdict.blockers, [&before, &checks], pull, config);
    require(!verdict.governed || old == verdict.blockers || keeps_place(&old, &verdict, config))?;
    if verdict.governed && !has_other_needs(&verdict) {
        // So that a sweep reads them, in case the webhook of the last result is lost.
        checks.apps_changed_at = before.apps_changed_at;
    }
    let status = restate(&old, &mut verdict, &mut checks, pull, config)?;
    super::draft::record_checks(journal, config, &pull.head, &checks);
    (pull.checks, pull.verdict) = (Some(checks), Some(verdict));
    Ok(status)
}

/// A first start or pass, of a check that no plugin acts on.
fn is_plain_progress(
    report: &CheckReport,
    checks: &Checks,
    pull: &PullState,
    journal: &Journal,
    config: &RepoConfig,
) -> bool {
    let name = report.name();
    let mut earlier = checks.reports().filter(|known| known.is_of_same_check(report)).peekable();
    let is_known = earlier.peek().is_some();
    if !matches!(report.state(), CheckState::Pending | CheckState::Passed)
        || earlier.any(|known| known.state() != CheckState::Pending)
        || super::plugins::acts_on_status(name, config)
    {
        return false;
    }
    // Listed as missing although it has reported: only a read tells which App this comes from.
    let mut blockers = pull.verdict.iter().flat_map(|verdict| &verdict.blockers);
    if blockers.any(|it| it.kind == Kind::CheckMissing && it.subject.eq_ignore_ascii_case(name))
        && pull.checks.as_ref().is_some_and(|checks| has_reported(checks, name))
    {
        return false;
    }
    if !config.presubmits.iter().any(|job| job.context.eq_ignore_ascii_case(name)) {
        return true;
    }
    match report {
        CheckReport::Status(status) if is_known => {
            report.state().is_awaited()
                || super::jobs::is_result_on(pull.judging_base().1, status, journal, config)
        }
        _ => false,
    }
}

fn has_reported(checks: &Checks, name: &str) -> bool {
    checks.reports().any(|it| it.name().eq_ignore_ascii_case(name))
}

fn running(checks: &Checks, config: &RepoConfig) -> BTreeSet<String> {
    let contexts = checks.contexts().into_iter().filter(|it| it.state == CheckState::Pending);
    contexts
        .filter(|it| !super::is_own_status(it.name, config))
        .map(|it| it.name.to_owned())
        .collect()
}

fn follow_checks(
    blockers: &mut Vec<Blocker>,
    [before, after]: [&Checks; 2],
    pull: &PullState,
    config: &RepoConfig,
) {
    let (was_running, is_running) = (running(before, config), running(after, config));
    let is_new = |name: &str| has_reported(after, name) && !has_reported(before, name);
    let was_missing = |name: &str| {
        blockers
            .iter()
            .any(|it| it.kind == Kind::CheckMissing && it.subject.eq_ignore_ascii_case(name))
    };
    let demands = verdict::Demands::of_config(config.tide.as_ref(), pull.judging_base().0);
    let started =
        is_running.difference(&was_running).filter(|name| demands.minds(name) || was_missing(name));
    let started = Vec::from_iter(started.map(|name| verdict::running(name)));
    let has_result = (after.contexts().iter())
        .any(|it| !it.state.is_awaited() && !super::is_own_status(it.name, config));
    blockers.retain(|it| match it.kind {
        Kind::CheckPending => {
            is_running.contains(&it.subject) || !was_running.contains(&it.subject)
        }
        Kind::CheckMissing => !is_new(&it.subject),
        Kind::NoChecks => started.is_empty() && !has_result,
        _ => true,
    });
    blockers.extend(started);
    // Presubmits come first, in the order of the config.
    let place = |name: &str| config.presubmits.iter().position(|job| job.context == name);
    let order = |it: &Blocker| {
        let running = (it.kind == Kind::CheckPending)
            .then(|| (place(&it.subject).unwrap_or(usize::MAX), it.subject.clone()));
        (it.kind, running)
    };
    blockers.sort_by_cached_key(order);
}

/// Whether something stands in the way that no passing check can clear.
fn has_other_needs(verdict: &MergeVerdict) -> bool {
    verdict.blockers.iter().any(|it| it.kind <= Kind::CheckUnreleased && it.kind != Kind::Refused)
}

fn keeps_place(old: &[Blocker], verdict: &MergeVerdict, config: &RepoConfig) -> bool {
    let mut awaited = (verdict.blockers.iter())
        .filter(|it| matches!(it.kind, Kind::CheckPending | Kind::CheckMissing));
    let is_presubmit = |it: &Blocker| config.presubmits.iter().any(|job| job.context == it.subject);
    match verdict.place {
        _ if old.iter().any(|it| it.kind == Kind::Refused) => false,
        None => has_other_needs(verdict) || awaited.any(|it| !is_presubmit(it)),
        Some(PoolPlace::Testing) => {
            let is_old = |it: &Blocker| old.iter().any(|old| old.subject == it.subject);
            awaited.next().is_some() && verdict.blockers.iter().all(is_old)
        }
        Some(_) => false,
    }
}

fn restate(
    old: &[Blocker],
    verdict: &mut MergeVerdict,
    checks: &mut Checks,
    pull: &PullState,
    config: &RepoConfig,
) -> Result<Option<StatusOrder>> {
    let Some(tide) = config.tide.as_ref().filter(|_| old != verdict.blockers) else {
        return Ok(None);
    };
    let (_, text) = verdict.status.as_ref().ok_or(NeedsRead)?;
    let alternatives = text.strip_prefix(&verdict::summary(old).1).ok_or(NeedsRead)?;
    let (state, summary) = verdict::summary(&verdict.blockers);
    let text = summary + alternatives;
    let mut statuses = checks.statuses.iter_mut();
    let shown = statuses
        .find(|it| it.context.eq_ignore_ascii_case(&tide.status_context))
        .ok_or(NeedsRead)?;
    let order = StatusOrder::new(&pull.head, &tide.status_context, state, &text)
        .linking(shown.url.as_deref());
    verdict.status = Some((state, text));
    let is_shown = (shown.state, &shown.description) == (state, &order.description);
    (shown.state, shown.description) = (state, order.description.clone());
    Ok((!is_shown).then_some(order))
}
