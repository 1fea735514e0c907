//! The merge status, on the head and on the merge queue's groups.

use std::collections::BTreeSet;

use super::pool::is_in_queue;
use crate::config::{self, MergeBlocks};
use crate::domain::{
    Evidence, MergeVerdict, PoolPlace, PoolStanding, Pull, Sha, StatusOrder, StatusState,
};
use crate::rules::effects::Effects;
use crate::rules::verdict;
use crate::rules::view::Present;

pub fn describe(
    pull: &Pull,
    tide: &config::Tide,
    verdict: &MergeVerdict,
    standing: &PoolStanding,
) -> (StatusState, String) {
    let is_noted = tide.merge_blocks == MergeBlocks::Permit
        && pull.merging.as_ref().is_some_and(|it| it.blocked && !it.has_queue);
    let clear = match verdict.place {
        // The queue tests against the latest base by itself.
        _ if is_in_queue(pull) && verdict.place.is_some() => "In the merge pool.",
        // Pending, or the merge button would land it untested where GitHub requires this status.
        Some(PoolPlace::Batched) => {
            return (StatusState::Pending, format!("In the merge pool. {standing}"));
        }
        _ if !verdict.blockers.is_empty() => {
            let (state, needs) = verdict::summary(&verdict.blockers);
            let is_alone =
                verdict.place.is_some() && matches!(standing, PoolStanding::Alone(Some(_)));
            return (state, if is_alone { format!("{needs} {standing}") } else { needs });
        }
        Some(PoolPlace::HandedOver) => "Ready to merge.",
        _ if is_noted => "In the merge pool, though GitHub's own rules may still block it.",
        _ => "In the merge pool.",
    };
    (StatusState::Success, clear.to_owned())
}

pub fn post(
    now: &Present,
    effects: &mut Effects,
    pull: &Pull,
    tide: &config::Tide,
    verdict: &MergeVerdict,
) {
    let (snapshot, siblings) = (now.snapshot, now.input.siblings);
    let Some(own) = &verdict.status else { return };
    let all = siblings.iter().map(|it| (it.number, &it.status)).chain([(snapshot.key.number, own)]);
    let Some((number, (state, text))) =
        all.min_by_key(|(number, (state, _))| (std::cmp::Reverse(*state), *number))
    else {
        return;
    };
    let text = if siblings.is_empty() { text.clone() } else { format!("#{number}: {text}") };
    let page = now
        .input
        .public_url
        .map(|root| format!("{}/pr/{}/{number}", root.trim_end_matches('/'), snapshot.repo.name));
    let url = page.as_deref().or(tide.target_url.as_deref());
    // A pass lets people and GitHub merge, so it waits for a read that lacks nothing.
    if *state != StatusState::Success || !now.lags() {
        let status = StatusOrder::new(&pull.head, &tide.status_context, *state, &text);
        effects.derive_status(status.linking(url));
    }

    for commit in unanswered_groups(now, pull, tide) {
        let (state, text) = match verdict.place {
            Some(_) if now.lags() => continue,
            Some(_) => (StatusState::Success, "Nothing blocks it."),
            None => (StatusState::Failure, own.1.as_str()),
        };
        effects
            .set_status(StatusOrder::new(&commit, &tide.status_context, state, text).linking(url));
    }
}

/// Those that a webhook announced, and the one that GitHub shows, in case its webhook was lost.
fn unanswered_groups(now: &Present, pull: &Pull, tide: &config::Tide) -> BTreeSet<Sha> {
    let announced = now.input.evidence.iter().filter_map(|received| match &received.evidence {
        Evidence::Grouped(commit) => Some(commit),
        _ => None,
    });
    let is_ours = |context: &String| context.eq_ignore_ascii_case(&tide.status_context);
    let shown = pull.merging.as_ref().and_then(|github| github.group.as_ref());
    let shown =
        shown.filter(|group| group.head != pull.head && !group.contexts.iter().any(is_ours));
    announced.chain(shown.map(|group| &group.head)).cloned().collect()
}
