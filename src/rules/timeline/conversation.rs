//! Joins GitHub's present answer with what webhooks said, into the new texts and events.

use std::collections::{BTreeMap, BTreeSet};

use super::{Item, Timeline};
use crate::domain::{
    Actor, Comment, CommentKey, Event, EventKind, Evidence, Journal, NodeId, Posted, Reread,
    Snapshot, Source, SourceKind,
};
use crate::rules::input::Input;

/// Also moves the journal's bookmarks past what is returned.
pub fn gather(input: Input, journal: &mut Journal) -> Timeline {
    let events = new_events(input);
    let mut timeline = new_texts(input, &events);
    let item =
        |&event: &&Event| Item::Event { event: event.clone(), live: event.at >= input.live_from };
    timeline.items.extend(events.iter().map(item));
    timeline.items.sort_by_key(Item::order);
    find_own_comments(journal, input);
    advance_bookmark(journal, input, &events);
    timeline
}

fn new_events<'a>(input: Input<'a>) -> Vec<&'a Event> {
    let mut taken: BTreeSet<&NodeId> =
        input.journal.recent_events.iter().map(|(node, _)| node).collect();
    let from = input.journal.read_from();
    let unread = |event: &&Event| from.is_none_or(|from| event.at >= from);
    let events = input.snapshot.events.iter().filter(unread);
    // Our own writes are in the journal, if there was one. Our closing is as good as anybody's.
    let is_news = |event: &&Event| {
        !event.actor.is_app(input.app_slug)
            || event.at < input.live_from
            || matches!(event.what, EventKind::Closed | EventKind::Reopened)
    };
    events.filter(is_news).filter(|event| taken.insert(&event.node)).collect()
}

fn is_taken_over(input: Input) -> bool {
    let actors = input.snapshot.events.iter().map(|event| &event.actor);
    let mut actors = actors.chain(input.snapshot.comments.iter().map(|comment| &comment.author));
    !input.previous_bots.is_empty() && !actors.any(|actor| actor.is_app(input.app_slug))
}

fn new_texts(input: Input, events: &[&Event]) -> Timeline {
    let snapshot = input.snapshot;
    let seen: BTreeSet<Source> = input.journal.seen.iter().map(|seen| seen.source).collect();
    let is_new = |comment: &Comment| {
        // The old bot's comments are answers, and it edits and deletes them as it goes.
        let is_old_bots =
            comment.source != Source::BODY && input.previous_bots.contains(&comment.author.login);
        !seen.contains(&comment.source) && !comment.author.is_app(input.app_slug) && !is_old_bots
    };
    let mut texts: BTreeMap<Source, (Comment, bool)> = (snapshot.comments.iter())
        .chain([&snapshot.opening])
        .filter(|comment| is_new(comment))
        .map(|comment| (comment.source, (comment.clone(), comment.at >= input.live_from)))
        .collect();

    let mut withdrawn = BTreeSet::new();
    for received in input.evidence {
        let Evidence::Withdrawn(last) = &received.evidence else { continue };
        withdrawn.insert(last.source);
        if is_new(last) {
            texts.entry(last.source).or_insert_with(|| (last.clone(), last.at >= input.live_from));
        }
    }

    let mut unconfirmed = Vec::new();
    for received in input.evidence {
        let Evidence::Written(first) = &received.evidence else { continue };
        if !is_new(first) {
            continue;
        }
        let listed = texts.remove(&first.source).map(|(comment, _)| comment);
        let reread = snapshot.reread.get(&first.node);
        let missing = listed.is_none() && matches!(reread, None | Some(Reread::Gone));
        if missing && received.is_fresh(input.now) && !has_deletion(events, &first.author) {
            unconfirmed.push(received.evidence.key());
            continue;
        }
        if missing || reread == Some(&Reread::Dismissed) {
            withdrawn.insert(first.source);
        }
        let comment = Comment {
            body: first.body.clone(),
            edited: first.edited,
            verdict: first.verdict,
            commit: listed.as_ref().and_then(|it| it.commit.clone()).or(first.commit.clone()),
            ..listed.unwrap_or_else(|| first.clone())
        };
        // Its webhook was sent to us, so it is ours to act on whatever its date.
        texts.insert(first.source, (comment, true));
    }

    withdrawn.extend(snapshot.comments.iter().filter(|c| c.withdrawn).map(|c| c.source));
    let items = texts.into_values().map(|(comment, live)| Item::Text { comment, live }).collect();
    Timeline { items, withdrawn, unconfirmed, is_taken_over: is_taken_over(input) }
}

fn has_deletion(events: &[&Event], by: &Actor) -> bool {
    events
        .iter()
        .any(|event| matches!(&event.what, EventKind::CommentDeleted { author } if author == by))
}

fn find_own_comments(journal: &mut Journal, input: Input) {
    let snapshot = input.snapshot;
    for comment in &snapshot.comments {
        let ours =
            comment.source.kind == SourceKind::Comment && comment.author.is_app(input.app_slug);
        let Some(key) = CommentKey::marked_in(&comment.body).filter(|_| ours) else { continue };
        if journal.posted.iter().all(|posted| posted.id != comment.source.id) {
            journal.posted.push(Posted::new(
                key,
                comment.source.id,
                comment.node.clone(),
                &comment.body,
            ));
        }
    }
    journal.posted.sort_by_key(|posted| posted.id);
}

fn advance_bookmark(journal: &mut Journal, input: Input, new_events: &[&Event]) {
    let comments = input.snapshot.comments.iter().filter(|c| c.source.kind == SourceKind::Comment);
    let times = comments.map(|c| c.at).chain(input.snapshot.events.iter().map(|event| event.at));
    // What GitHub left out may be a hold, so the next read starts no later than this one.
    if !input.snapshot.gaps.contains(Snapshot::CONVERSATION) {
        journal.read_to = times.chain(journal.read_to).max();
    }
    journal.recent_events.extend(new_events.iter().map(|event| (event.node.clone(), event.at)));
    let from = journal.read_from();
    journal.recent_events.retain(|(_, at)| from.is_none_or(|from| *at >= from));
}
