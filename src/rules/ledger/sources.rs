//! What follows when a comment is deleted, a review is dismissed, or a check reports again.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::lifetime::{CancelledBy, Fate, Lifetime};
use super::record::{Withheld, may_cancel, record};
use super::{ending, is_about, since_given_in_stack};
use crate::domain::{
    Actor, Checks, CommentKey, Ending, Grant, GrantKind, Journal, Label, MAX_LAG, Message, NodeId,
    Outcome, Reach, Reread, SourceKind,
};
use crate::rules::cause::Cause;
use crate::rules::draft::Draft;
use crate::rules::effects::LedgerEffect;
use crate::rules::override_mark::OverrideMark;
use crate::rules::timeline::Timeline;
use crate::rules::view::Moment;

/// How soon a comment that one read lacked is looked for again.
const SECOND_LOOK: SignedDuration = SignedDuration::from_secs(10);

/// The comments that each snapshot reads again, as their deletion may leave no other trace: those
/// that grants rest on, and the notifier.
pub fn watched_nodes(journal: &Journal) -> BTreeSet<NodeId> {
    let grants = journal
        .ledger
        .grants
        .iter()
        .filter(|it| it.ended.is_none() && ending_of_source(it).is_some());
    let notifier = CommentKey::notifier();
    let notifiers = journal.posted_as(&notifier).map(|posted| &posted.node);
    grants.filter_map(|grant| grant.origin.node()).chain(notifiers).cloned().collect()
}

/// Matches a nameless deletion with a comment that we have read and that is now gone.
pub fn account_for_deletion(draft: &mut Draft, author: &Actor) -> bool {
    if draft.thread.is_us(author) || draft.thread.is_previous_bot(author) {
        return true;
    }
    let mut candidates: Vec<_> = (draft.journal.seen.iter_mut())
        .filter(|it| {
            it.source.kind == SourceKind::Comment && it.author == *author && !it.accounted_for
        })
        .collect();
    let known = candidates.iter().position(|seen| draft.timeline.withdrawn.contains(&seen.source));
    let gone =
        known.or_else(|| candidates.iter().position(|it| !draft.input.facts.exists(&it.node)));
    let Some(index) = gone else { return false };
    candidates[index].accounted_for = true;
    let source = candidates[index].source;
    // At once, so that nothing later on the timeline can rest on what it gave.
    for index in 0..draft.journal.ledger.grants.len() {
        let grant = &mut draft.journal.ledger.grants[index];
        let is_missing = grant.ended.is_none() && grant.missing_since.is_some();
        if is_missing && grant.position.source == source {
            grant.ended = ending_of_source(grant);
            let grant = grant.clone();
            journal_ending(draft, &grant);
        }
    }
    true
}

/// Something that the cause's actor wrote can no longer be read. It is taken to have held every
/// cancel that they may give.
pub fn assume_cancels(draft: &mut Draft, cause: &Cause, author: &Actor) {
    // The previous bot knew what it said, and has kept the labels accordingly.
    if !draft.thread.is_pull || !cause.live && draft.timeline.is_taken_over {
        return;
    }
    draft.journal.ledger.has_lost_comment = true;
    let unended = draft.journal.ledger.grants.iter().filter(|grant| grant.ended.is_none());
    let mut kinds: BTreeSet<_> = unended.map(Grant::kind).collect();
    // The author approves without a word, and an override may be on a head that was not read.
    let plugins = &draft.input.config.plugins;
    kinds.extend(plugins.contains("approve").then_some(GrantKind::Approval));
    kinds.extend(plugins.contains("override").then_some(GrantKind::Override));
    for kind in kinds {
        let moment = Moment::of(draft, cause);
        if !may_cancel(&moment, kind, author) {
            continue;
        }
        let only_own = CancelledBy::of(kind) == CancelledBy::ItsGiver;
        let standing = moment.standing(kind);
        let ends_one = standing.grants.iter().any(|grant| !only_own || grant.by == *author)
            || kind == GrantKind::Approval
                && standing.author_approves_implicitly(&moment)
                && author == moment.author;
        let reach = if only_own { Reach::Own } else { Reach::All };
        record(draft, cause, LedgerEffect::Cancel(kind, reach, None));
        if ends_one {
            let message = voided(kind);
            draft.judge(&cause.unanswered(), Outcome::Refused(message.clone()));
            draft.withheld.push(Withheld { kind, cause: cause.clone(), message });
        }
    }
}

/// In history, the bot took this label off. Unless a cancel shows why, one has been deleted since.
pub fn assume_cancel_behind(draft: &mut Draft, cause: &Cause, label: &Label) {
    use GrantKind::{Approval, CherryPickApproval, Lgtm, OkToTest};
    let mut kinds = [Lgtm, Approval, OkToTest, CherryPickApproval].into_iter();
    let Some(kind) = kinds.find(|kind| kind.label().as_ref() == Some(label)) else { return };
    let moment = Moment::of(draft, cause);
    let last_cancel = moment.standing(kind).cancels.last().map(|cancel| cancel.position.at);
    if last_cancel.is_some_and(|at| cause.at().duration_since(at) < MAX_LAG) {
        return;
    }
    // The cancel may have been the author's, of the approval that they give without a word.
    let for_author = cause.by(moment.author);
    let canceller = if moment.still_shows(label) { cause } else { &for_author };
    record(draft, canceller, LedgerEffect::Cancel(kind, Reach::All, None));
    draft.withheld.push(Withheld {
        kind,
        cause: for_author,
        message: Message::new("label_unexplained").with("label", label),
    });
}

/// A new start's pending status is the job's report, though it has this very second.
pub fn end_override(journal: &mut Journal, context: &str) {
    let is_ended = |grant: &&mut Grant| {
        Lifetime::of(&grant.what).newer_result == Fate::Ends && is_about(grant, context)
    };
    for grant in journal.ledger.grants.iter_mut().filter(is_ended) {
        grant.ended.get_or_insert(Ending::NewerResult);
    }
}

fn voided(kind: GrantKind) -> Message {
    match kind {
        GrantKind::Lgtm => Message::new("lgtm_voided"),
        GrantKind::Approval => Message::new("approval_voided"),
        _ => Message::new("grant_voided").with("kind", kind),
    }
}

/// By a webhook, or by the review's own state.
pub(super) fn known_ending(timeline: &Timeline, grant: &Grant) -> Option<Ending> {
    let is_gone =
        grant.origin.node().is_some() && timeline.withdrawn.contains(&grant.position.source);
    is_gone.then(|| ending_of_source(grant)).flatten()
}

fn ending_of_source(grant: &Grant) -> Option<Ending> {
    let is_review = grant.position.source.kind == SourceKind::Review;
    let ending = if is_review { Ending::Dismissed } else { Ending::Deleted };
    (Lifetime::of(&grant.what).source_gone == Fate::Ends).then_some(ending)
}

/// Writes into the ledger the endings that a later read could no longer show.
pub fn record_endings(draft: &mut Draft) {
    let accounted = draft.journal.seen.iter().filter(|seen| seen.accounted_for);
    let deleted: BTreeSet<_> = accounted.map(|seen| seen.source).collect();
    let (snapshot, mut is_missing_one) = (draft.input.snapshot, false);
    for index in 0..draft.journal.ledger.grants.len() {
        let grant = &draft.journal.ledger.grants[index];
        if grant.ended.is_some() {
            continue;
        }
        let reread = grant.origin.node().and_then(|node| snapshot.reread.get(node));
        // A read can lag, so one that lacks the comment is not enough.
        let missing_since = (reread == Some(&Reread::Gone) && ending_of_source(grant).is_some())
            .then(|| grant.missing_since.unwrap_or(snapshot.read_at));
        let is_gone = reread == Some(&Reread::Dismissed)
            || missing_since.is_some_and(|since| {
                deleted.contains(&grant.position.source)
                    || snapshot.read_at.duration_since(since) >= MAX_LAG
            });
        let by_source = known_ending(draft.timeline, grant)
            .or(is_gone.then(|| ending_of_source(grant)).flatten());
        let ended = by_source
            .or_else(|| ending_by_result(draft, grant))
            .or_else(|| ending_by_timed_push(draft, grant));
        is_missing_one |= ended.is_none() && missing_since.is_some();

        let grant = &mut draft.journal.ledger.grants[index];
        (grant.ended, grant.missing_since) = (ended, missing_since);
        if by_source.is_some() {
            let grant = grant.clone();
            journal_ending(draft, &grant);
        }
    }
    if is_missing_one {
        draft.news.lags = true;
        draft.wake_in(SECOND_LOOK);
    }
}

/// Once a push's webhook is in, nothing more can be learnt that would keep the grant. Recording
/// that keeps a later change of config or team from bringing it back.
fn ending_by_timed_push(draft: &Draft, grant: &Grant) -> Option<Ending> {
    let revisions = &draft.journal.revisions;
    let is_timed = revisions.last().is_some_and(|revision| revision.timed);
    // The rest of a restack may still be to come.
    let is_final = is_timed && since_given_in_stack(revisions, grant).is_none();
    ending(draft.thread, revisions, grant).filter(|ending| is_final && *ending == Ending::Pushed)
}

fn ending_by_result(draft: &Draft, grant: &Grant) -> Option<Ending> {
    let (checks, name) = (draft.expected.checks.as_ref()?, grant.what.subject()?);
    let given_at = grant.position.at;
    // Pull requests that share a head share its statuses, and so a cancel.
    let is_cancelled =
        checks.status(name).is_some_and(|it| OverrideMark::is_cancelled_on(it) && it.at > given_at);
    let ends = Lifetime::of(&grant.what).newer_result == Fate::Ends
        && has_reported_since(checks, grant, given_at);
    (grant.kind() == GrantKind::Override && (is_cancelled || ends)).then_some(Ending::NewerResult)
}

fn has_reported_since(checks: &Checks, grant: &Grant, at: Timestamp) -> bool {
    let statuses = checks.statuses.iter().filter(|status| {
        OverrideMark::on(status).is_none() && !OverrideMark::is_cancelled_on(status)
    });
    let statuses = statuses.map(|status| (&status.context, status.at));
    let check_runs = checks.check_runs.iter().filter(|it| !it.ours).map(|it| (&it.name, it.at));
    let runs = checks.runs.iter().map(|run| (&run.name, run.updated_at));
    statuses
        .chain(check_runs)
        .chain(runs)
        .any(|(name, reported)| reported > at && is_about(grant, name))
}

/// Marks the entry that gave the grant, and adds one for its end.
pub(super) fn journal_ending(draft: &mut Draft, grant: &Grant) {
    let place = (grant.position.source, grant.position.line);
    let entries = draft
        .journal
        .entries
        .iter_mut()
        .filter(|it| (it.source, it.line) == place && !it.withdrawn);
    let Some(text) = entries
        .map(|entry| {
            entry.withdrawn = true;
            entry.text.clone()
        })
        .last()
    else {
        return;
    };
    let how = if grant.ended == Some(Ending::Dismissed) { "dismissed" } else { "deleted" };
    let cause = draft.present().own_cause(format!("{}'s {text}", grant.by.login));
    draft.judge(&cause, Outcome::Accepted(format!("withdrawn, because it was {how}")));
}
