//! From everything known about a thread to a plan.

use std::collections::BTreeSet;

use super::conversation::{self, Item, News};
use super::cue::Cue;
use super::feature::enabled;
use super::turn::{Input, Turn};
use super::{hearing, revisions};
use crate::domain::{
    Action, Actor, CheckState, Comment, Event, Happening, Plan, PullState, Reread, Source,
    SourceKind, Subject, ThreadState,
};

/// The plan stands only if `input.facts` has no unanswered question afterwards.
pub fn decide(input: Input) -> Plan {
    let mut turn = Turn::new(input);
    let mut news = conversation::gather(&mut turn);
    if let Some(pull) = &input.snapshot.pull
        && revisions::follow(&mut turn, pull, &mut news)
    {
        enabled(input.config).for_each(|feature| feature.revised(&mut turn));
    }
    rewind(&mut turn, &news);
    for item in &news.items {
        match item {
            Item::Text { comment, live } => {
                forget_answered_request(&mut turn, comment, *live);
                hearing::hear(&mut turn, comment, *live);
            }
            Item::Event { event, live } => notice(&mut turn, event, *live, &news.withdrawn),
        }
    }
    withdraw_grants(&mut turn, &news.withdrawn);
    turn.on = expected_subjects(&turn);
    enabled(input.config).for_each(|feature| feature.settle(&mut turn));
    drop_finished_actions(&mut turn);
    Plan {
        state: state(&mut turn),
        paths: Vec::new(),
        journal: turn.journal,
        derived_labels: turn.derived_labels,
        outbox: turn.outbox,
        unconfirmed_notes: news.unconfirmed_notes,
    }
}

/// A command found late is judged against the thread of its own time.
fn rewind(turn: &mut Turn, news: &News) {
    for (event, _) in news.events().rev().filter(|(_, live)| *live) {
        match &event.what {
            Happening::Switched { subject, on } => drop(turn.set(subject, !on)),
            Happening::Closed => turn.open = true,
            Happening::Reopened => turn.open = false,
            _ => {}
        }
    }
    for action in turn.input.outbox {
        if let Action::Switch { subject, on, .. } = action {
            turn.set(subject, *on);
        }
    }
}

/// GitHub clears a review request, without an event, when the review comes in.
fn forget_answered_request(turn: &mut Turn, comment: &Comment, live: bool) {
    // A lone inline comment comes wrapped in an empty review, which answers no request.
    let is_review = comment.verdict.is_some() || !comment.body.is_empty();
    if live && is_review && comment.source.kind == SourceKind::Review {
        let request = Subject::Reviewer(comment.author.login.clone());
        turn.note_switch(&Cue::of_comment(comment, live, "review"), &request, false);
    }
}

fn notice(turn: &mut Turn, event: &Event, live: bool, withdrawn: &BTreeSet<Source>) {
    let text = match &event.what {
        Happening::Switched { subject, on: true } => format!("added {}", subject.name()),
        Happening::Switched { subject, on: false } => format!("removed {}", subject.name()),
        Happening::ForcePushed { .. } => "force-pushed".to_owned(),
        Happening::Retargeted => "changed the base".to_owned(),
        Happening::Closed => "closed".to_owned(),
        Happening::Reopened => "reopened".to_owned(),
        Happening::CommentDeleted { .. } => "comment deleted before it could be read".to_owned(),
    };
    let cue = Cue::of_event(event, live, &turn.input.snapshot.opening.url, text);
    let features = || enabled(turn.input.config);
    let features: Vec<_> =
        features().filter(|feature| live || feature.rebuilds_history()).collect();
    match &event.what {
        Happening::Switched { subject, on } => {
            turn.note_switch(&cue, subject, *on);
        }
        Happening::Closed if live => turn.open = false,
        Happening::Reopened if live => (turn.open, turn.pushed) = (true, true),
        Happening::CommentDeleted { author }
            if live && !account_for_deletion(turn, author, withdrawn) =>
        {
            let cue = cue.addressed_to(author);
            features.iter().for_each(|feature| feature.assume_withdrawal(turn, author, &cue));
        }
        _ => {}
    }
    features.iter().for_each(|feature| feature.notice(turn, &event.what, &cue));
}

/// Matches a nameless deletion with a comment that we have read and that is now gone.
fn account_for_deletion(turn: &mut Turn, author: &Actor, withdrawn: &BTreeSet<Source>) -> bool {
    let Input { facts, app_slug, .. } = turn.input;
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
    gone.is_some() || author.is_app(app_slug)
}

fn withdraw_grants(turn: &mut Turn, withdrawn: &BTreeSet<Source>) {
    let reread = &turn.input.snapshot.reread;
    let mut lapsed = Vec::new();
    for entry in turn.journal.entries.iter_mut().filter(|entry| !entry.withdrawn) {
        let Some(node) = &entry.rests_on else { continue };
        if withdrawn.contains(&entry.source)
            || matches!(reread.get(node), Some(Reread::Gone | Reread::Dismissed))
        {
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

/// What will be on once the outbox has been carried out.
fn expected_subjects(turn: &Turn) -> BTreeSet<Subject> {
    let mut subjects = turn.input.snapshot.subjects.clone();
    for action in &turn.outbox {
        match action {
            Action::Switch { subject, on: true, .. } => subjects.insert(subject.clone()),
            Action::Switch { subject, on: false, .. } => subjects.remove(subject),
            _ => false,
        };
    }
    subjects
}

/// This is the look before a write is repeated: whatever GitHub already shows is done.
fn drop_finished_actions(turn: &mut Turn) {
    let snapshot = turn.input.snapshot;
    let checks = snapshot.open_pull().and_then(|pull| pull.checks.as_ref());
    let journal = &turn.journal;
    let derived = &turn.derived_labels;
    turn.outbox.retain(|action| match action {
        Action::Switch { subject, on, .. } => {
            snapshot.subjects.contains(subject) != *on
                && subject.label().is_none_or(|label| !derived.contains_key(label))
        }
        Action::Rerun { run, attempt, .. } => (checks.iter().flat_map(|checks| &checks.runs))
            .any(|now| (now.id, now.attempt, now.state) == (*run, *attempt, CheckState::Failed)),
        Action::Reply { to, .. } => journal.posted_as(&to.key).next().is_none(),
    });
}

fn state(turn: &mut Turn) -> ThreadState {
    let snapshot = turn.input.snapshot;
    let logins = |of: fn(&Subject) -> Option<&_>| turn.on.iter().filter_map(of).cloned().collect();
    ThreadState {
        repo: snapshot.repo.name.clone(),
        number: snapshot.key.number,
        url: snapshot.opening.url.clone(),
        title: snapshot.title.clone(),
        author: snapshot.opening.author.login.clone(),
        status: snapshot.status,
        created_at: snapshot.opening.at,
        updated_at: snapshot.updated_at,
        labels: turn.labels().cloned().collect(),
        assignees: logins(Subject::assignee),
        milestone: None,
        pull: snapshot.pull.as_ref().map(|pull| PullState {
            head: pull.head.clone(),
            base_branch: pull.base_branch.clone(),
            base_tip: pull.base_tip.clone(),
            draft: pull.draft,
            reviewers: logins(Subject::reviewer),
            checks: pull.checks.clone(),
            lgtm: turn.lgtm.take(),
            approval: turn.approval.take(),
            holders: Vec::new(),
            verdict: None,
            pushed_at: None,
            reviews: Vec::new(),
            first_review_at: None,
            merged_at: None,
            flaky: Vec::new(),
        }),
    }
}
