//! Which grants and holds stand, and why each other one has ended. Nothing else decides that.

mod inherit;
mod lifetime;
mod record;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use self::inherit::{inherit_labels, inherit_overrides, kept_labels, trace_overrides};
use self::lifetime::{Fate, OnPush};
pub use self::lifetime::{Lifetime, OnBaseMove};
pub use self::record::{Withheld, explain_withheld, may_cancel, record};
pub use self::sources::{
    account_for_deletion, assume_cancel_behind, assume_cancels, end_override, record_endings,
    watched_nodes,
};
use super::timeline;
use super::view::Thread;
use crate::domain::{
    Actor, Cancel, Ending, Follows, GivenFor, Grant, GrantKind, Granted, Journal, Origin, Position,
    Reach, Revision, UserId,
};

/// The grants of one kind, in GitHub's order.
pub struct Standing<'a> {
    pub grants: Vec<&'a Grant>,
    pub ended: Vec<(&'a Grant, Ending)>,
    pub cancels: Vec<&'a Cancel>,
}

/// The latest of each sort of thing that ends earlier grants.
#[derive(Default)]
struct Latest<'a> {
    cancel_of_all: Option<Position>,
    cancel_of_own: BTreeMap<UserId, Position>,
    cancel_of_subject: BTreeMap<&'a str, Position>,
    dismissed_review: BTreeMap<UserId, Position>,
}

impl<'a> Standing<'a> {
    /// Grants and cancels after `up_to` are left out. Pushes and deletions never are.
    pub fn of(
        thread: &Thread,
        journal: &'a Journal,
        kind: GrantKind,
        up_to: Option<Position>,
    ) -> Self {
        let ledger = &journal.ledger;
        let is_in = |of, position| of == kind && up_to.is_none_or(|end| position <= end);
        let mut cancels: Vec<_> =
            ledger.cancels.iter().filter(|it| is_in(it.kind, it.position)).collect();
        let mut given: Vec<_> =
            ledger.grants.iter().filter(|it| is_in(it.kind(), it.position)).collect();
        cancels.sort_by_key(|cancel| cancel.position);
        given.sort_by_key(|grant| grant.position);

        let latest = Latest::of(&cancels, &ledger.grants);
        let mut standing = Self { grants: Vec::new(), ended: Vec::new(), cancels };
        for grant in given {
            match latest.ending(grant).or_else(|| ending(thread, &journal.revisions, grant)) {
                Some(ending) => standing.ended.push((grant, ending)),
                None => standing.grants.push(grant),
            }
        }
        standing
    }

    pub fn is_empty(&self) -> bool {
        self.grants.is_empty()
    }

    /// For approvals: whether the author's counts without a word from them.
    pub fn author_approves_implicitly(&self, thread: &Thread) -> bool {
        !thread.config.approve.require_self_approval
            && !thread.config.approve.forbid_self_approval
            && self.cancels.iter().all(|cancel| cancel.by != *thread.author)
    }

    /// The latest standing grant on a subject, such as a check.
    pub fn on(&self, subject: &str) -> Option<&'a Grant> {
        self.grants.iter().copied().rfind(|grant| is_about(grant, subject))
    }
}

pub fn is_about(grant: &Grant, subject: &str) -> bool {
    grant.what.subject().is_some_and(|its| its.eq_ignore_ascii_case(subject))
}

impl<'a> Latest<'a> {
    fn of(cancels_in_order: &[&'a Cancel], grants: &[Grant]) -> Self {
        let mut latest = Self::default();
        for Cancel { by, position, reach, .. } in cancels_in_order {
            match reach {
                Reach::All => latest.cancel_of_all.replace(*position),
                Reach::Own => latest.cancel_of_own.insert(by.id, *position),
                Reach::Subject(subject) => latest.cancel_of_subject.insert(subject, *position),
            };
        }
        let is_dismissed = |it: &&Grant| {
            matches!(it.origin, Origin::Review(_)) && it.ended == Some(Ending::Dismissed)
        };
        for review in grants.iter().filter(is_dismissed) {
            let known = latest.dismissed_review.entry(review.by.id).or_insert(review.position);
            *known = review.position.max(*known);
        }
        latest
    }

    fn ending(&self, grant: &Grant) -> Option<Ending> {
        let of_subject = self.cancel_of_subject.iter().filter(|(it, _)| is_about(grant, it));
        let own = self.cancel_of_own.get(&grant.by.id);
        let mut cancels = of_subject.map(|(_, at)| at).chain(own).chain(&self.cancel_of_all);
        // On GitHub a verdict replaces its author's last one, which a dismissal does not bring back.
        let is_replaced = matches!(grant.origin, Origin::Review(_))
            && self.dismissed_review.get(&grant.by.id) > Some(&grant.position);
        match cancels.any(|cancel| *cancel > grant.position) {
            true => Some(Ending::Cancelled),
            false => is_replaced.then_some(Ending::Dismissed),
        }
    }
}

/// What has ended a grant by its lifetime, or may have.
fn ending(thread: &Thread, revisions: &[Revision], grant: &Grant) -> Option<Ending> {
    let lifetime = Lifetime::of(&grant.what);
    let is_retargeted = || {
        let latest = revisions.last()?;
        let was_on_this_base = match grant.given_for {
            GivenFor::Revision(index) => {
                revisions.get(index)?.retargeted_at == latest.retargeted_at
            }
            _ => latest.had_base_at(grant.position.at),
        };
        (lifetime.retarget == Fate::Ends && !was_on_this_base).then_some(Ending::Retargeted)
    };
    (grant.ended)
        .or_else(|| (!is_allowed(thread, grant)).then_some(Ending::NoLongerAllowed))
        .or_else(|| {
            let ending =
                is_retargeted().or_else(|| ending_by_push(thread, revisions, grant, lifetime.push));
            ending.filter(|_| !is_only_restacked(revisions, grant))
        })
        .or_else(|| {
            let is_own_work =
                grant.what == Granted::Lgtm && thread.is_excluded_committer(&grant.by);
            is_own_work.then_some(Ending::NoLongerAllowed)
        })
}

/// The revisions from the one that it was given for, if that is a layer of a stack and the grant is
/// of a kind that a restack leaves standing.
fn since_given_in_stack<'a>(revisions: &'a [Revision], grant: &Grant) -> Option<&'a [Revision]> {
    let seen = timeline::revision_seen(revisions, grant.position.at, &grant.given_for)?;
    let is_kept = Lifetime::of(&grant.what).push == OnPush::EndsUnlessKept;
    let layer = revisions.get(seen).filter(|it| is_kept && it.stacked_on.is_some())?;
    // What it brings depends on the branch below, which its author may have moved since the grant.
    let is_measured = layer.own_base() == layer.base_branch
        || layer.measured_at.is_some_and(|at| at < grant.position.at);
    is_measured.then(|| &revisions[seen..])
}

/// Whether the layer makes the change that was reviewed, for the same base. A restack takes several
/// steps, so what it held in between does not matter, unless the grant may have been for that.
fn is_only_restacked(revisions: &[Revision], grant: &Grant) -> bool {
    let Some([seen, later @ ..]) = since_given_in_stack(revisions, grant) else { return false };
    let is_same = |it: &Revision| it.has_content_of(seen) && it.base_branch == seen.base_branch;
    let mut maybe_seen = later.iter().take_while(|it| it.first_sequence <= grant.position.sequence);
    later.last().is_some_and(is_same)
        && maybe_seen.all(|it| is_same(it) && it.follows == Follows::Directly)
}

fn ending_by_push(
    thread: &Thread,
    revisions: &[Revision],
    grant: &Grant,
    on_push: OnPush,
) -> Option<Ending> {
    let (config, latest, at) = (thread.config, revisions.last()?, grant.position.at);
    let keeps = |earlier: &Revision, later: &Revision| {
        let has_same_content = on_push == OnPush::EndsUnlessKept
            && config.lgtm.store_tree_hash
            && later.has_content_of(earlier);
        !later.was_pushed_after(earlier)
            || on_push != OnPush::Ends
                && later.follows == Follows::Directly
                && (later.is_own_update || has_same_content)
    };
    let seen = timeline::head_seen(revisions, at, &grant.given_for);
    let is_kept =
        seen.is_some_and(|seen| revisions[seen..].windows(2).all(|it| keeps(&it[0], &it[1])));
    // Asked last, as the answer can cost a request.
    let minds_pushes = || match on_push {
        OnPush::Stands => false,
        OnPush::EndsUnlessKept => {
            let team = config.lgtm.trusted_team_for_sticky_lgtm.as_deref();
            !team.is_some_and(|team| thread.is_in_team(team, thread.author))
        }
        OnPush::EndsIfPerCommit => {
            config.trigger.ok_to_test_per_commit && !thread.trusts(thread.author)
        }
        OnPush::EndsOnReleaseBranch => {
            config.plugins.contains("cherry-pick-approved")
                && config
                    .cherry_pick_approved
                    .as_ref()
                    .is_some_and(|it| it.guards(&latest.base_branch))
        }
        OnPush::Ends => true,
    };
    let is_sure = grant.given_for != GivenFor::WhatWasThere || latest.not_before > Some(at);
    (!is_kept && minds_pushes()).then_some(if is_sure {
        Ending::Pushed
    } else {
        Ending::MaybePushed
    })
}

/// The config may have been tightened since the grant was given.
fn is_allowed(thread: &Thread, grant: &Grant) -> bool {
    let (config, by) = (thread.config, &grant.by);
    match (&grant.what, &grant.origin) {
        (Granted::Lgtm, Origin::Review(_)) => config.lgtm.review_acts_as_lgtm,
        (Granted::Lgtm, Origin::Label) => {
            thread.is_previous_bot(by) || thread.may_add_by_hand(by, config.lgtm.label_override)
        }
        (Granted::Approval { .. }, Origin::Review(_)) => !config.approve.ignore_review_state,
        (Granted::Approval { by_lgtm: true, .. }, _) => config.approve.lgtm_acts_as_approve,
        (Granted::ApprovedLabel, _) => {
            !thread.is_previous_bot(by) && thread.may_approve_by_hand(by)
        }
        _ => true,
    }
}

/// Those whose holds have not been lifted, each once, in the order in which they held.
pub fn holders(journal: &Journal, up_to: Option<Position>) -> Vec<&Actor> {
    let is_in = |position| up_to.is_none_or(|end| position <= end);
    let mut lifts = BTreeMap::new();
    for grant in journal.ledger.grants.iter().filter(|grant| is_in(grant.position)) {
        if let (Granted::HoldLifted { all }, None) = (&grant.what, grant.ended) {
            let latest = lifts.entry((!all).then_some(grant.by.id)).or_insert(grant.position);
            *latest = grant.position.max(*latest);
        }
    }
    let mut holds: Vec<_> =
        journal.ledger.holds.iter().filter(|hold| is_in(hold.position)).collect();
    holds.retain(|hold| lifts.get(&None).max(lifts.get(&Some(hold.by.id))) < Some(&hold.position));
    holds.sort_by_key(|hold| hold.position);
    let mut named = std::collections::BTreeSet::new();
    holds.into_iter().map(|hold| &hold.by).filter(|by| named.insert(by.id)).collect()
}
