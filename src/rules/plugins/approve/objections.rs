//! `changes_requested_blocks`: an owner's request for changes outweighs every approval.

use std::collections::BTreeMap;

use super::coverage::may_approve;
use crate::domain::{Ending, GivenFor, Grant, GrantKind, Granted, Login, Verdict};
use crate::owners::Ownership;
use crate::rules::ledger::Standing;
use crate::rules::view::Thread;

/// The owners of a changed path whose last review asks for changes, and who have not approved since.
pub fn objectors<'a>(
    thread: &Thread,
    ownership: &[Ownership],
    standing: impl Fn(GrantKind) -> Standing<'a>,
) -> Vec<Login> {
    if !thread.config.approve.changes_requested_blocks {
        return Vec::new();
    }
    let (reviews, approvals) = (standing(GrantKind::Review), standing(GrantKind::Approval));
    let last: BTreeMap<_, _> = reviews.grants.iter().map(|it| (it.by.id, *it)).collect();
    // Taking an approval back does not raise the old objection again.
    let cancelled = approvals.ended.iter().filter(|(_, why)| *why == Ending::Cancelled);
    let given: Vec<_> = cancelled.map(|(grant, _)| grant).chain(&approvals.grants).collect();
    let stands = |review: &&Grant| {
        review.what == Granted::Review(Verdict::ChangesRequested)
            && !given.iter().any(|approval| withdraws(approval, review))
            && ownership.iter().any(|path| may_approve(thread, &review.by, path))
    };
    let mut logins: Vec<_> =
        last.into_values().filter(stands).map(|it| it.by.login.clone()).collect();
    logins.sort();
    logins
}

/// An approval of some files does not, nor one that came with the review, nor an `/lgtm` that may
/// be for an earlier commit.
fn withdraws(approval: &Grant, objection: &Grant) -> bool {
    let Granted::Approval { files, by_lgtm, .. } = &approval.what else { return false };
    approval.by == objection.by
        && approval.position.at > objection.position.at
        && files.is_empty()
        && (!by_lgtm || approval.given_for == GivenFor::WhatWasThere)
}
