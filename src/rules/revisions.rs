//! Keeps the journal's record of which head stood on which base, and since when.

use jiff::Timestamp;

use super::conversation::News;
use super::turn::Turn;
use crate::domain::{EventKind, Evidence, Pull, Revision, Sha, Source, digest};

/// Whether the pull request has a new revision.
pub fn follow(turn: &mut Turn, pull: &Pull, news: &mut News) -> bool {
    let input = turn.input;
    let last = turn.journal.revisions.last().cloned();
    let forced = news.events().rev().find_map(|(event, _)| match &event.what {
        EventKind::ForcePushed { head, .. } => Some((event.at, head.as_ref() == Some(&pull.head))),
        _ => None,
    });
    let retargeted = (news.events().rev())
        .find_map(|(event, _)| matches!(event.what, EventKind::Retargeted).then_some(event.at));

    // Evidence older than the last known push is about an earlier visit to this head.
    let floor = forced.map(|(at, _)| at).max(last.as_ref().and_then(|last| last.not_before));
    let announced = pushes(turn).filter(|(head, _)| **head == pull.head).map(|(_, at)| at).max();
    let forced_here = forced.filter(|(_, here)| *here).map(|(at, _)| at);
    let pushed_at = announced.max(forced_here).filter(|at| Some(*at) >= floor);

    let same_head = last
        .as_ref()
        .filter(|last| last.head == pull.head && forced.is_none_or(|(at, _)| at <= last.pushed_by));
    let mut revision = match same_head {
        Some(last) => last.clone(),
        None => Revision {
            head: pull.head.clone(),
            base_branch: pull.base_branch.clone(),
            pushed_by: input.snapshot.read_at,
            timed: false,
            not_before: floor,
            retargeted_at: last.as_ref().and_then(|last| last.retargeted_at),
            content: None,
            keeps_lgtm: None,
        },
    };
    if let Some(at) = pushed_at.filter(|_| !revision.timed) {
        (revision.pushed_by, revision.timed, revision.not_before) = (at, true, Some(at));
    }

    let other_base = last.as_ref().is_some_and(|last| last.base_branch != pull.base_branch);
    let moved = other_base || retargeted > revision.retargeted_at;
    if moved {
        revision.base_branch.clone_from(&pull.base_branch);
        revision.retargeted_at = Some(retargeted.unwrap_or(input.snapshot.read_at));
        revision.keeps_lgtm = None;
    }

    // A push that GitHub has announced but does not show yet is worth another look.
    let awaited = input.evidence.iter().filter(|received| {
        matches!(&received.evidence, Evidence::Pushed { head, at, .. } if *head != pull.head && *at >= revision.pushed_by)
            && received.is_fresh(input.now)
    });
    news.unconfirmed_evidence.extend(awaited.map(|received| received.evidence.key()));

    let is_new = same_head.is_none() || moved;
    if is_new {
        revision.content = content_of(turn);
        let what = match (&last, moved) {
            (None, _) => "first seen at",
            (Some(_), true) => "retargeted at",
            (Some(_), false) => "pushed",
        };
        let cue = turn.own_cue(format!("{what} {}", pull.head.short()));
        turn.accept(&cue, format!("reviews count for this commit, against {}", pull.base_branch));
        let heard_opening = input.evidence.iter().any(
            |received| matches!(&received.evidence, Evidence::Written(text) if text.source == Source::BODY),
        );
        turn.opened =
            last.is_none() && (heard_opening || input.snapshot.opening.at >= input.live_from);
        turn.pushed = last.is_some() || announced.is_some() || turn.opened;
        if last.as_ref().is_some_and(|last| last.head != pull.head) {
            forget_head(turn, pull);
        }
    } else {
        turn.journal.revisions.pop();
    }
    turn.journal.revisions.push(revision);
    is_new
}

/// Whether the head is the one before it, brought up to date by the bot itself.
pub fn is_our_update(turn: &Turn, from: &Sha, to: &Sha) -> bool {
    // A runner may push with the App's credentials, so the sender alone proves nothing.
    let was_asked_for = turn.journal.merge.updating.as_ref().is_some_and(|(head, _)| head == from);
    let mut notes = turn.input.evidence.iter().map(|received| &received.evidence);
    was_asked_for
        && notes.any(
            |note| matches!(note, Evidence::Updated { from: old, to: new } if (old, new) == (from, to)),
        )
}

/// Whether the pull request was surely opened with this revision.
pub fn was_opened_with(turn: &Turn, revision: &Revision, opened_at: Timestamp) -> bool {
    // A push can fall in the second of the opening.
    let had_another = pushes(turn).any(|(head, _)| *head != revision.head);
    revision.timed
        && revision.pushed_by <= opened_at
        && revision.retargeted_at.is_none()
        && !had_another
}

/// Equal for two heads that make the same change to the same files.
fn content_of(turn: &Turn) -> Option<String> {
    let contents = turn.input.changes?.contents.as_ref()?;
    Some(digest(contents.iter().flat_map(|(path, content)| [path, content])))
}

fn forget_head(turn: &mut Turn, pull: &Pull) {
    let journal = &mut turn.journal;
    let was_updated = journal
        .merge
        .updating
        .as_ref()
        .zip(journal.revisions.last())
        .is_some_and(|((from, _), last)| *from == last.head);
    journal.ci.jobs.clear();
    journal.ci.released.clear();
    journal.added_by_hand.clear();
    // The same change calls for the same checks, so after our own update they are awaited.
    if !was_updated {
        journal.ci.seen.clear();
        journal.merge.updating = None;
    }
    (journal.merge.refusal, journal.merge.refusals, journal.merge.unknown_reads) = (None, 0, 0);
    (journal.merge.conflicts, journal.merge.requeues) = (None, 0);
    journal.merge.enqueued.take_if(|head| *head != pull.head);
}

fn pushes<'a>(turn: &Turn<'a>) -> impl Iterator<Item = (&'a Sha, Timestamp)> {
    turn.input.evidence.iter().filter_map(|received| match &received.evidence {
        Evidence::Pushed { head, at, .. } => Some((head, *at)),
        _ => None,
    })
}
