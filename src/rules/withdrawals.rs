//! What follows when a comment is deleted or a review is dismissed.

use std::collections::BTreeSet;

use super::turn::{Input, Turn};
use crate::domain::{Actor, Entry, Reread, Source, SourceKind, Stance, Via};

/// Matches a nameless deletion with a comment that we have read and that is now gone.
pub fn account_for_deletion(turn: &mut Turn, author: &Actor, withdrawn: &BTreeSet<Source>) -> bool {
    let Input { facts, app_slug, .. } = turn.input;
    if author.is_app(app_slug) || turn.is_previous_bot(author) {
        return true;
    }
    let mut candidates: Vec<_> = (turn.journal.seen.iter_mut())
        .filter(|seen| {
            seen.source.kind == SourceKind::Comment && seen.author == *author && !seen.accounted_for
        })
        .collect();
    let known = candidates.iter().position(|seen| withdrawn.contains(&seen.source));
    let gone = known.or_else(|| candidates.iter().position(|seen| !facts.exists(&seen.node)));
    if let Some(index) = gone {
        candidates[index].accounted_for = true;
    }
    gone.is_some()
}

pub fn withdraw_grants(turn: &mut Turn, withdrawn: &BTreeSet<Source>) {
    let reread = &turn.input.snapshot.reread;
    let is_gone = |entry: &Entry| {
        entry.rests_on.as_ref().is_some_and(|node| {
            withdrawn.contains(&entry.source)
                || matches!(reread.get(node), Some(Reread::Gone | Reread::Dismissed))
        })
    };
    // On GitHub a verdict replaces its author's last one, which a dismissal does not bring back.
    let is_verdict = |entry: &Entry| {
        matches!(
            entry.stance,
            Some(Stance::Approve { via: Via::Review, .. } | Stance::Lgtm { via: Via::Review, .. })
        )
    };
    let dismissed: Vec<_> = (turn.journal.entries.iter())
        .filter(|entry| !entry.withdrawn && is_verdict(entry) && is_gone(entry))
        .map(|entry| (entry.actor.clone(), entry.at))
        .collect();
    let is_replaced = |entry: &Entry| {
        is_verdict(entry) && dismissed.iter().any(|(by, at)| *by == entry.actor && entry.at < *at)
    };
    let mut lapsed = Vec::new();
    for entry in turn.journal.entries.iter_mut().filter(|entry| !entry.withdrawn) {
        if is_gone(entry) || is_replaced(entry) {
            entry.withdrawn = true;
            let whose = entry.actor.as_ref().map(|actor| actor.login.as_str()).unwrap_or_default();
            let how = if entry.source.kind == SourceKind::Review { "dismissed" } else { "deleted" };
            lapsed.push((format!("{whose}'s {}", entry.text), how));
        }
    }
    lapsed.dedup();
    for (what, how) in lapsed {
        let cue = turn.own_cue(what);
        turn.accept(&cue, format!("withdrawn, because it was {how}"));
    }
}
