//! Where a pull request stands in its pool, and when a wait or a refusal is over.

use std::collections::BTreeSet;

use jiff::SignedDuration;

use crate::config;
use crate::domain::{
    BlockerKind as Kind, CheckState, MergeRecord, MergeRefusal, MergeVerdict, Message, PoolPlace,
    Pull,
};
use crate::rules::effects::Effects;
use crate::rules::view::Present;
use crate::rules::{jobs, verdict};

pub const REFUSAL: &str = "merge-refused";
pub const QUEUE_POLL: SignedDuration = SignedDuration::from_mins(5);
const FIRST_RETRY: SignedDuration = SignedDuration::from_mins(10);
/// For GitHub to push an update, and then for its checks to finish.
pub const UPDATE_TIME: SignedDuration = SignedDuration::from_mins(5);
const TESTING_TIME: SignedDuration = SignedDuration::from_hours(2);
/// For the checks of the head before our update to show on the new one.
const REAPPEARING_TIME: SignedDuration = SignedDuration::from_mins(15);
const UPDATE_TRIES: u32 = 3;

/// Ends the waits that our own update of the branch could otherwise keep up for ever.
pub fn follow_update(
    now: &Present,
    effects: &mut Effects,
    pull: &Pull,
    record: &mut MergeRecord,
    seen: &mut BTreeSet<String>,
) {
    let Some((from, at)) = record.updating.clone() else { return };
    if from == pull.head {
        if !effects.waits(now, at, UPDATE_TIME) {
            (record.updating, record.refusals) = (None, record.refusals.saturating_add(1));
            if record.refusals >= UPDATE_TRIES {
                let reason = "it did not update the branch".to_owned();
                let at = now.snapshot.read_at;
                record.refusal = Some(MergeRefusal { reason, at, expires: true });
            }
        }
        return;
    }
    // A workflow that ran on `opened` or on a label never comes for the update. That some other
    // has passed shows that Actions is not simply down.
    let runs = now.checks().map(|checks| checks.runs.clone()).unwrap_or_default();
    if runs.iter().any(|run| run.state == CheckState::Passed)
        && !effects.waits(now, at, REAPPEARING_TIME)
    {
        let check_history = &now.journal.check_history;
        seen.retain(|name| {
            runs.iter().any(|run| run.name == *name)
                || check_history.iter().any(|it| it.head == pull.head && it.name == *name)
        });
    }
}

pub fn is_in_queue(pull: &Pull) -> bool {
    pull.merging.as_ref().is_some_and(|github| github.in_queue)
}

pub fn review_refusal(now: &Present, effects: &mut Effects, pull: &Pull, record: &mut MergeRecord) {
    let read_at = now.snapshot.read_at;
    if now.news.pushed {
        effects.remove_standing(REFUSAL);
    }
    if let Some(refusal) = record.refusal.clone() {
        let wait = FIRST_RETRY * (1 << record.refusals.saturating_sub(1).min(5));
        if now.news.last_active.is_some()
            || is_in_queue(pull)
            || refusal.expires && !effects.waits(now, refusal.at, wait)
        {
            record.refusal = None;
        }
    }
    if !is_in_queue(pull) && record.enqueued.take().is_some() {
        let reason = "it was taken out of the merge queue".to_owned();
        record.refusal = Some(MergeRefusal { reason, at: read_at, expires: false });
    }
    if let Some(refusal) = &record.refusal {
        effects.post_standing(
            REFUSAL,
            Message::new("merge_refused")
                .with("reason", &refusal.reason)
                .with("expires", refusal.expires),
        );
    }
}

pub fn place(
    now: &Present,
    effects: &mut Effects,
    pull: &Pull,
    tide: &config::Tide,
    verdict: &MergeVerdict,
) -> Option<PoolPlace> {
    let has = |kind| verdict.blockers.iter().any(|it| it.kind == kind);
    // A job that somebody else started is never marked as timed out, and must not hold the pool.
    let mut running = jobs::presubmits(now);
    running.retain(|job| {
        let result = jobs::result(now, job).filter(|it| it.state.is_awaited());
        result.is_some_and(|result| effects.waits(now, result.at, job.timeout))
    });
    let is_presubmit = |name: &str| running.iter().any(|job| job.context == name);
    let has_unrun_jobs =
        || verdict::stale_jobs(now, pull, tide).iter().any(|job| jobs::result(now, job).is_none());
    let is_queued_untested = is_in_queue(pull) && has_unrun_jobs();
    let updating = now.journal.merge.updating.clone();
    let is_updating = updating.is_some_and(|(from, at)| {
        effects.waits(now, at, if from == pull.head { UPDATE_TIME } else { TESTING_TIME })
    });
    let lacks_only_tests = verdict.blockers.iter().all(|blocker| match blocker.kind {
        Kind::StaleBase | Kind::Behind => true,
        Kind::CheckPending => is_updating || is_presubmit(&blocker.subject),
        Kind::CheckMissing | Kind::NoChecks => is_updating,
        _ => false,
    });
    let awaits_update = is_updating
        && now.journal.merge.updating.as_ref().is_some_and(|(from, _)| *from == pull.head);
    let is_running = has(Kind::CheckPending) || has(Kind::CheckMissing) || has(Kind::NoChecks);
    Some(match verdict.blockers.is_empty() {
        _ if !lacks_only_tests => return None,
        // The queue stands in for a test on the latest base, not for the head's own results.
        _ if is_in_queue(pull) && is_running || is_queued_untested => return None,
        _ if is_in_queue(pull) => PoolPlace::HandedOver,
        true if tide.merge => PoolPlace::Ready,
        true => PoolPlace::HandedOver,
        false if awaits_update || is_running && !has(Kind::StaleBase) => PoolPlace::Testing,
        false => PoolPlace::Stale,
    })
}

/// Whether the tests that hold the pool are of a base that has moved since.
pub fn is_overtaken(now: &Present, pull: &Pull, verdict: &MergeVerdict) -> bool {
    let awaits_update = now.journal.merge.updating.as_ref().is_some_and(|it| it.0 == pull.head);
    let is_behind = verdict.blockers.iter().any(|it| it.kind == Kind::Behind) && !awaits_update;
    let mut results = jobs::presubmits(now)
        .into_iter()
        .filter(|job| !job.optional)
        .filter_map(|job| jobs::result(now, job));
    verdict.place == Some(PoolPlace::Testing)
        && (is_behind || results.any(|result| result.state.is_awaited() && !result.is_fresh))
}
