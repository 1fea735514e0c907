//! Keeps the journal's record of which head stood on which base, and since when.

use jiff::Timestamp;

use super::{News, Timeline};
use crate::domain::{
    EventKind, Evidence, Follows, GivenFor, Journal, Login, Pull, Revision, Sha, Source, digest,
};
use crate::rules::input::Input;

/// By its webhook, or by the event that a force push leaves.
#[derive(Clone, Copy)]
struct Push<'a> {
    before: Option<&'a Sha>,
    head: Option<&'a Sha>,
    at: Timestamp,
    by: Option<&'a Login>,
}

/// The newest revision whose head was surely there when something was given. It may have been
/// about a later one, but not an earlier.
pub fn head_seen(revisions: &[Revision], at: Timestamp, given_for: &GivenFor) -> Option<usize> {
    newest(revisions, given_for, |revision, commit| revision.had_head_at(at, commit))
}

/// Like [`head_seen`], for the head and the base branch together.
pub fn revision_seen(revisions: &[Revision], at: Timestamp, given_for: &GivenFor) -> Option<usize> {
    newest(revisions, given_for, |revision, commit| revision.was_there_at(at, commit))
}

fn newest(
    revisions: &[Revision],
    given_for: &GivenFor,
    was_there: impl Fn(&Revision, Option<&Sha>) -> bool,
) -> Option<usize> {
    match given_for {
        GivenFor::Revision(index) => (*index < revisions.len()).then_some(*index),
        GivenFor::Commit(commit) => revisions.iter().rposition(|it| was_there(it, Some(commit))),
        GivenFor::WhatWasThere => revisions.iter().rposition(|it| was_there(it, None)),
    }
}

pub fn follow(
    input: Input,
    pull: &Pull,
    journal: &mut Journal,
    timeline: &mut Timeline,
    news: &mut News,
) {
    let last = journal.revisions.last().cloned();
    let forced: Vec<_> = forced_pushes(timeline).collect();
    let retargets: Vec<_> = retargets(timeline).collect();
    let is_same_head = last.as_ref().is_some_and(|last| {
        last.head == pull.head && forced.iter().all(|push| push.at <= last.pushed_by)
    });
    let mut revision = match &last {
        Some(last) if is_same_head => last.clone(),
        _ => Revision {
            head: pull.head.clone(),
            base_branch: pull.base_branch.clone(),
            pushed_by: input.snapshot.read_at,
            timed: false,
            not_before: forced
                .last()
                .map(|it| it.at)
                .max(last.as_ref().and_then(|it| it.not_before)),
            retargeted_at: last.as_ref().and_then(|last| last.retargeted_at),
            content: None,
            measured_at: None,
            follows: Follows::Unknown,
            is_own_update: false,
            stacked_on: None,
            first_sequence: 0,
            pusher: None,
        },
    };
    // Evidence older than the last known push is about an earlier visit to this head.
    let floor = revision.not_before.max(forced.last().map(|push| push.at));
    let pushes = announced_pushes(input).chain(forced.last().copied());
    let push = pushes
        .filter(|it| it.head == Some(&pull.head) && Some(it.at) >= floor)
        .max_by_key(|it| it.at);
    if let Some(Push { at, by, .. }) = push.filter(|_| !revision.timed) {
        (revision.pushed_by, revision.timed, revision.not_before) = (at, true, Some(at));
        revision.pusher = by.cloned();
    }

    let content = content_of(input);
    // A push to a layer below, or its merge, can change what this one brings, as another base would.
    let has_drifted = is_same_head
        && journal.revisions.iter().any(|it| it.stacked_on.is_some())
        && content.is_some()
        && content != revision.content;
    let is_retargeted = last.as_ref().is_some_and(|last| has_another_base(input, pull, last))
        || has_drifted
        || retargets.last().copied() > revision.retargeted_at;
    if is_retargeted {
        revision.base_branch.clone_from(&pull.base_branch);
        revision.retargeted_at = Some(retargets.last().copied().unwrap_or(input.snapshot.read_at));
        let is_all = is_same_head && retargets.len() <= 1;
        revision.follows = if is_all { Follows::Directly } else { Follows::AfterOthers };
        revision.is_own_update = false;
    }

    news.revised = !is_same_head || is_retargeted;
    if news.revised || input.snapshot.is_open() {
        revision.stacked_on = pull.layer.as_ref().map(|layer| layer.own_base.name.clone());
    }
    if news.revised || pull.layer.is_some() && revision.content.is_none() {
        revision.measured_at = content.as_ref().map(|_| input.snapshot.read_at);
        revision.content = content;
    }
    if news.revised {
        revision.first_sequence = journal.ledger.next_sequence();
    } else {
        journal.revisions.pop();
    }
    if let Some(earlier) = journal.revisions.last() {
        link(input, pull, earlier, &mut revision, &forced);
    }
    if news.revised {
        news.opened = last.is_none() && is_opening_live(input);
        news.pushed = last.is_some()
            || news.opened
            || announced_pushes(input).any(|it| it.head == Some(&pull.head));
        if let Some(last) = last.filter(|last| last.head != pull.head) {
            journal.forget_head(&last.head, &pull.head);
        }
    }

    // A push that GitHub has announced but does not show yet is worth another look.
    let awaited = input.evidence.iter().filter(|received| {
        matches!(&received.evidence, Evidence::Pushed { head, at, .. } if *head != pull.head && *at >= revision.pushed_by)
            && received.is_fresh(input.now)
    });
    timeline.unconfirmed.extend(awaited.map(|received| received.evidence.key()));
    journal.revisions.push(revision);
}

/// Only an open pull request is followed down to the base of its stack.
fn has_another_base(input: Input, pull: &Pull, last: &Revision) -> bool {
    last.own_base() != pull.own_base().0
        || input.snapshot.is_open() && last.base_branch != pull.base_branch
}

/// Works out how the revision came from the one before it, as far as the evidence has come in.
fn link(input: Input, pull: &Pull, earlier: &Revision, revision: &mut Revision, forced: &[Push]) {
    let is_this_push =
        |it: &Push| (it.before, it.head) == (Some(&earlier.head), Some(&revision.head));
    if revision.follows == Follows::Unknown {
        revision.follows = match forced {
            [] if announced_pushes(input).any(|it| is_this_push(&it)) => Follows::Directly,
            [] if pull.first_parent.as_ref() == Some(&earlier.head) => Follows::Directly,
            [] => Follows::Unknown,
            [only] if is_this_push(only) => Follows::Directly,
            _ => Follows::AfterOthers,
        };
    }
    // A runner may push with the App's credentials, so the sender alone proves nothing.
    let updating = input.journal.merge.updating.as_ref();
    let was_asked_for = updating.is_some_and(|(head, _)| *head == earlier.head);
    let is_announced = input.evidence.iter().any(|received| {
        matches!(&received.evidence, Evidence::Updated { from, to } if (from, to) == (&earlier.head, &revision.head))
    });
    // The webhook that says whose push it was can be lost, or late.
    revision.is_own_update |= was_asked_for && (is_announced || revision.has_content_of(earlier));
}

fn is_opening_live(input: Input) -> bool {
    let is_announced =
        |it: &Evidence| matches!(it, Evidence::Written(text) if text.source == Source::BODY);
    input.snapshot.opening.at >= input.live_from
        || input.evidence.iter().any(|it| is_announced(&it.evidence))
}

/// Equal for two heads that make the same change to the same files.
fn content_of(input: Input) -> Option<String> {
    let contents = input.changes?.contents.as_ref()?;
    Some(digest(contents.iter().flat_map(|(path, content)| [path, content])))
}

fn forced_pushes(timeline: &Timeline) -> impl Iterator<Item = Push<'_>> {
    timeline.events().filter_map(|(event, _)| match &event.what {
        EventKind::ForcePushed { before, head } => {
            let by = Some(&event.actor.login);
            Some(Push { before: before.as_ref(), head: head.as_ref(), at: event.at, by })
        }
        _ => None,
    })
}

fn retargets(timeline: &Timeline) -> impl Iterator<Item = Timestamp> {
    let events = timeline.events().map(|(event, _)| event);
    events.filter(|event| matches!(event.what, EventKind::Retargeted)).map(|event| event.at)
}

fn announced_pushes(input: Input<'_>) -> impl Iterator<Item = Push<'_>> {
    input.evidence.iter().filter_map(|received| match &received.evidence {
        Evidence::Pushed { before, head, at, by } => {
            Some(Push { before: before.as_ref(), head: Some(head), at: *at, by: by.as_ref() })
        }
        _ => None,
    })
}
