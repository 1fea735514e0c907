//! Enters grants, cancels and holds in the ledger, and says why one that is entered does not count.

use super::ending;
use super::lifetime::{CancelledBy, Lifetime, WhileClosed};
use crate::domain::{
    Actor, Cancel, Ending, Grant, GrantKind, Granted, Hold, Message, Origin, Outcome, Position,
    Reach,
};
use crate::rules::cause::Cause;
use crate::rules::draft::Draft;
use crate::rules::effects::LedgerEffect;
use crate::rules::view::{Known, Moment};

/// A grant that does not count for want of knowledge. Its giver is told once the whole timeline
/// has been judged, unless it has been given again by then.
pub struct Withheld {
    pub kind: GrantKind,
    pub cause: Cause,
    pub message: Message,
}

pub fn record(draft: &mut Draft, cause: &Cause, effect: LedgerEffect) {
    let position = Position { sequence: draft.journal.ledger.next_sequence(), ..cause.position };
    let by = cause.actor.clone().unwrap_or_else(Actor::nobody);
    match effect {
        LedgerEffect::Give(what, why) => {
            give(draft, cause, grant(cause, what, position), Outcome::Accepted(why))
        }
        LedgerEffect::GiveInVain(what, why) => {
            give(draft, cause, grant(cause, what, position), Outcome::InVain(why))
        }
        LedgerEffect::Cancel(kind, reach, why) => {
            let cancel = Cancel { kind, by, position, reach };
            let outcome = why.map(|why| match ends_any(&Moment::of(draft, cause), &cancel) {
                true => Outcome::Accepted(why),
                false => Outcome::InVain(nothing_to_cancel(kind).to_owned()),
            });
            draft.journal.ledger.cancels.push(cancel);
            outcome.into_iter().for_each(|outcome| draft.judge(cause, outcome));
        }
        LedgerEffect::Hold(why) => {
            draft.journal.ledger.holds.push(Hold { by, position, text: cause.text.clone() });
            draft.judge(cause, Outcome::Accepted(why));
        }
        LedgerEffect::Withhold(kind) => {
            let message = Message::new("read_late");
            draft.judge(&cause.unanswered(), Outcome::Refused(message.clone()));
            draft.withheld.push(Withheld { kind, cause: cause.clone(), message });
        }
        LedgerEffect::UseUp(kind) => {
            let grants = draft.journal.ledger.grants.iter_mut();
            let unended = grants.filter(|it| it.kind() == kind && it.ended.is_none());
            unended.for_each(|grant| grant.ended = Some(Ending::CarriedOut));
        }
    }
}

/// Call it before the cancel is entered. True where that cannot be told.
fn ends_any(moment: &Moment, Cancel { kind, by, reach, .. }: &Cancel) -> bool {
    // A push may have ended an lgtm since, and the other cancels also put a label right.
    let can_tell =
        *kind == GrantKind::Approval || *kind == GrantKind::Lgtm && moment.is_read_on_time();
    if !can_tell {
        return true;
    }
    let standing = moment.standing(*kind);
    standing.grants.iter().any(|grant| *reach != Reach::Own || grant.by == *by)
        || *kind == GrantKind::Approval
            && by == moment.author
            && standing.author_approves_implicitly(moment)
}

fn nothing_to_cancel(kind: GrantKind) -> &'static str {
    match kind {
        GrantKind::Lgtm => "there was no lgtm to clear",
        _ => "they had no approval to take back",
    }
}

pub(super) fn grant(cause: &Cause, what: Granted, position: Position) -> Grant {
    Grant {
        what,
        by: cause.actor.clone().unwrap_or_else(Actor::nobody),
        position,
        url: cause.url.clone(),
        origin: cause.origin.clone(),
        given_for: cause.given_for.clone(),
        ended: None,
        missing_since: None,
    }
}

/// It is entered even when refused: a late webhook may yet show that it followed the push.
fn give(draft: &mut Draft, cause: &Cause, mut grant: Grant, outcome: Outcome) {
    let (kind, is_label) = (grant.kind(), grant.origin == Origin::Label);
    // The previous bot's label echoes a command, which we judge for ourselves.
    if is_label && cause.live && kind.label().is_some() && draft.thread.is_previous_bot(&grant.by) {
        return;
    }
    if !is_label
        && !draft.expected.open
        && Lifetime::of(&grant.what).while_closed == WhileClosed::Ignored
    {
        return draft
            .judge(cause, Outcome::Ignored("it counts only on an open pull request".to_owned()));
    }
    grant.ended = super::sources::known_ending(draft.timeline, &grant);
    let head = draft.journal.revisions.last().map(|revision| revision.head.clone());
    let outcome = match ending(draft.thread, &draft.journal.revisions, &grant) {
        Some(ending @ (Ending::Pushed | Ending::MaybePushed | Ending::Retargeted)) => {
            let message = match kind {
                GrantKind::Lgtm => Message::new("lgtm_before_push").with("head", head),
                _ => Message::new("before_push"),
            };
            let message = message.with("sure", ending != Ending::MaybePushed);
            if !cause.live {
                draft.withheld.push(Withheld {
                    kind,
                    cause: cause.clone(),
                    message: message.clone(),
                });
            }
            Outcome::Refused(message)
        }
        _ => outcome,
    };
    if kind != GrantKind::Review {
        draft.judge(cause, outcome);
    }
    if grant.ended.is_some() {
        super::sources::journal_ending(draft, &grant);
    }
    draft.journal.ledger.grants.push(grant);
}

/// The one rule for who may cancel, be it in a comment that we read or in one that is lost.
pub fn may_cancel(moment: &Moment, kind: GrantKind, actor: &Actor) -> bool {
    let config = moment.config;
    let has_right = match CancelledBy::of(kind) {
        CancelledBy::Nobody => Known::Is(false),
        CancelledBy::ItsGiver => Known::Is(true),
        CancelledBy::AuthorAndReviewers if actor == moment.author => Known::Is(true),
        CancelledBy::AuthorAndReviewers => moment.why_reviewer(actor).map(|why| why.is_some()),
        CancelledBy::TrustedPeople => Known::Is(moment.trusts(actor)),
        CancelledBy::Overriders => moment.may_override(actor),
        CancelledBy::LabelKeepers => Known::Is(kind.label().is_some_and(|label| {
            let is_listed = config.additional_labels.contains(&label)
                || config.restricted_labels.iter().any(|rule| rule.label == label);
            config.plugins.contains("label") && is_listed && moment.may_switch(actor, &label)
        })),
    };
    has_right.allows_cancel()
}

pub fn explain_withheld(draft: &mut Draft) {
    let mut told = Vec::new();
    for Withheld { kind, cause, message } in std::mem::take(&mut draft.withheld).into_iter().rev() {
        let now = draft.present();
        let is_theirs = |grant: &Grant| {
            CancelledBy::of(kind) != CancelledBy::ItsGiver
                || cause.origin == Origin::Label && !cause.live
                || cause.actor.as_ref() == Some(&grant.by)
        };
        let is_given_again = now.standing(kind).grants.into_iter().any(is_theirs);
        // Of history, only what changes a label now is worth a word.
        let is_news = cause.live
            || now.open_pull().is_some() && kind.label().is_some_and(|it| now.shows_label(&it));
        let subject = (kind, cause.actor.as_ref().filter(|_| cause.live).map(|actor| actor.id));
        if is_news && !is_given_again && !told.contains(&subject) {
            told.push(subject);
            draft.tell(&Cause { live: true, ..cause }, message);
        }
    }
}
