//! Where a pull request stands in its pool, and when a wait or a refusal is over.

use jiff::SignedDuration;

use crate::config;
use crate::domain::{
    BlockerKind as Kind, CheckState, Journal, MergeRefusal, MergeVerdict, Message, PoolPlace, Pull,
};
use crate::rules::turn::Turn;
use crate::rules::{jobs, verdict};

pub const REFUSAL: &str = "merge-refused";
const FIRST_RETRY: SignedDuration = SignedDuration::from_mins(10);
/// For GitHub to push an update, and then for its checks to finish.
pub const UPDATE_TIME: SignedDuration = SignedDuration::from_mins(5);
const TESTING_TIME: SignedDuration = SignedDuration::from_hours(2);
/// For the checks of the head before our update to show on the new one.
const REAPPEARING_TIME: SignedDuration = SignedDuration::from_mins(15);
const UPDATE_TRIES: u32 = 3;

/// Ends the waits that our own update of the branch could otherwise keep up for ever.
pub fn follow_update(turn: &mut Turn, pull: &Pull) {
    let Some((from, at)) = turn.journal.merge.updating.clone() else { return };
    if from == pull.head {
        if !turn.waits(at, UPDATE_TIME) {
            let record = &mut turn.journal.merge;
            (record.updating, record.refusals) = (None, record.refusals.saturating_add(1));
            if record.refusals >= UPDATE_TRIES {
                let reason = "it did not update the branch".to_owned();
                let at = turn.input.snapshot.read_at;
                record.refusal = Some(MergeRefusal { reason, at, expires: true });
            }
        }
        return;
    }
    // A workflow that ran on `opened` or on a label never comes for the update. That some other
    // has passed shows that Actions is not simply down.
    let runs = turn.checks.as_ref().map(|checks| checks.runs.clone()).unwrap_or_default();
    if runs.iter().any(|run| run.state == CheckState::Passed) && !turn.waits(at, REAPPEARING_TIME) {
        let Journal { ci, check_history, .. } = &mut turn.journal;
        ci.seen.retain(|name| {
            runs.iter().any(|run| run.name == *name)
                || check_history.iter().any(|it| it.head == pull.head && it.name == *name)
        });
    }
}

pub fn is_in_queue(pull: &Pull) -> bool {
    pull.merging.as_ref().is_some_and(|github| github.in_queue)
}

pub fn review_refusal(turn: &mut Turn, pull: &Pull) {
    let read_at = turn.input.snapshot.read_at;
    if turn.pushed {
        turn.remove_notice(REFUSAL);
    }
    if let Some(refusal) = turn.journal.merge.refusal.clone() {
        let wait = FIRST_RETRY * (1 << turn.journal.merge.refusals.saturating_sub(1).min(5));
        if turn.stirred_by.is_some()
            || is_in_queue(pull)
            || refusal.expires && !turn.waits(refusal.at, wait)
        {
            turn.journal.merge.refusal = None;
        }
    }
    if !is_in_queue(pull) && turn.journal.merge.enqueued.take().is_some() {
        let reason = "it was taken out of the merge queue".to_owned();
        turn.journal.merge.refusal = Some(MergeRefusal { reason, at: read_at, expires: false });
    }
    if let Some(refusal) = &turn.journal.merge.refusal {
        turn.post_notice(
            REFUSAL,
            Message::new("merge_refused")
                .with("reason", &refusal.reason)
                .with("expires", refusal.expires),
        );
    }
}

pub fn place(
    turn: &mut Turn,
    pull: &Pull,
    tide: &config::Tide,
    verdict: &MergeVerdict,
) -> Option<PoolPlace> {
    let has = |kind| verdict.blockers.iter().any(|it| it.kind == kind);
    // A job that somebody else started is never marked as timed out, and must not hold the pool.
    let mut running = jobs::presubmits(turn);
    running.retain(|job| {
        let result = jobs::result(turn, job).filter(|it| it.state.is_awaited());
        result.is_some_and(|result| turn.waits(result.at, job.timeout))
    });
    let is_presubmit = |name: &str| running.iter().any(|job| job.context == name);
    let has_unrun_jobs = || {
        verdict::stale_jobs(turn, pull, tide).iter().any(|job| jobs::result(turn, job).is_none())
    };
    let is_queued_untested = is_in_queue(pull) && has_unrun_jobs();
    let updating = turn.journal.merge.updating.clone();
    let is_updating = updating.is_some_and(|(from, at)| {
        turn.waits(at, if from == pull.head { UPDATE_TIME } else { TESTING_TIME })
    });
    let lacks_only_tests = verdict.blockers.iter().all(|blocker| match blocker.kind {
        Kind::StaleBase | Kind::Behind => true,
        Kind::CheckPending => is_updating || is_presubmit(&blocker.subject),
        Kind::CheckMissing | Kind::NoChecks => is_updating,
        _ => false,
    });
    let awaits_update = is_updating
        && turn.journal.merge.updating.as_ref().is_some_and(|(from, _)| *from == pull.head);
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
