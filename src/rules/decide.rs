//! From everything known about a thread to a plan.

use std::collections::BTreeSet;

use jiff::SignedDuration;

use super::conversation::{self, Item, News};
use super::cue::Cue;
use super::plugin::{Reads, enabled, reads};
use super::turn::{Input, Turn};
use super::withdrawals::{account_for_deletion, withdraw_grants};
use super::{hearing, history, jobs, outbox, revisions, shadow, takeover, verdict};
use crate::domain::{
    Action, Comment, Edit, Event, EventKind, Plan, Pull, PullState, Source, SourceKind, Subject,
    ThreadState,
};

/// How often GitHub is asked again whether there is a conflict, each time after a longer wait.
const CONFLICT_READS: u32 = 3;

/// The plan stands only if `input.facts` has no unanswered question afterwards.
pub fn decide(input: Input) -> Plan {
    let mut turn = Turn::new(input);
    let mut news = conversation::gather(&mut turn);
    outbox::resume(&mut turn);
    shadow::leave(&mut turn);
    compare_with_last_turn(&mut turn);
    if let Some(pull) = &input.snapshot.pull
        && revisions::follow(&mut turn, pull, &mut news)
    {
        enabled(input.config).for_each(|plugin| plugin.revised(&mut turn));
    }
    turn.lags = !news.unconfirmed_evidence.is_empty();
    if let Some(pull) = turn.open_pull() {
        history::record_checks(&mut turn, pull);
        jobs::watch(&mut turn, pull);
        await_conflict_check(&mut turn, pull);
    }
    rewind(&mut turn, &news);
    for item in &news.items {
        match item {
            Item::Text { comment, live } => {
                forget_answered_request(&mut turn, comment, *live);
                let judged_before = turn.journal.entries.len();
                hearing::hear(&mut turn, comment, *live);
                history::record_review(&mut turn, comment, judged_before);
            }
            Item::Event { event, live } => notice(&mut turn, event, *live, &news.withdrawn),
        }
    }
    withdraw_grants(&mut turn, &news.withdrawn);
    turn.on = outbox::expected_subjects(&turn);
    enabled(input.config).for_each(|plugin| plugin.settle(&mut turn));
    if let Some(pull) = turn.open_pull().filter(|_| turn.verdict.is_none()) {
        turn.verdict = Some(verdict::advise(&turn, pull));
    }
    outbox::finish(&mut turn);
    turn.journal.has_timer = turn.wake_at.is_some();
    takeover::follow_old_notifier(&mut turn);
    let differences = if input.config.shadow { shadow::stay(&mut turn) } else { Vec::new() };
    Plan {
        state: ThreadState { differences, ..state(&mut turn) },
        paths: turn.paths,
        journal: turn.journal,
        derived_labels: turn.derived_labels,
        derived_statuses: turn.derived_statuses,
        outbox: turn.outbox,
        merge_step: turn.merge_step,
        keeps_turn: turn.keeps_turn,
        changes_verdicts: turn.changes_verdicts,
        wake_at: turn.wake_at,
        unconfirmed_evidence: news.unconfirmed_evidence,
    }
}

/// Finds the changes of state that the timeline, as we read it, does not show.
fn compare_with_last_turn(turn: &mut Turn) {
    let Input { snapshot, journal: last, live_from, .. } = turn.input;
    let pull = snapshot.pull.as_ref();
    let merged_at = pull.and_then(|pull| pull.merged.as_ref()).map(|(_, at)| *at);
    turn.reopened = last.was_closed && snapshot.is_open();
    turn.pushed = turn.reopened;
    turn.readied = last.was_draft && pull.is_some_and(|pull| !pull.draft);
    turn.merged = !last.was_merged && merged_at.is_some_and(|at| at >= live_from);
    let journal = &mut turn.journal;
    (journal.was_closed, journal.was_merged) = (!snapshot.is_open(), merged_at.is_some());
    journal.merge.is_unclear = false;
    journal.was_draft = pull.is_some_and(|pull| pull.draft);
    journal.opened_at = match turn.reopened {
        true => Some(snapshot.read_at),
        false => last.opened_at.or(Some(snapshot.opening.at)),
    };
}

fn await_conflict_check(turn: &mut Turn, pull: &Pull) {
    turn.journal.merge.conflicts = pull.conflicts.or(turn.journal.merge.conflicts);
    let is_unknown = pull.conflicts.is_none() && reads(turn.input.config).has(Reads::CONFLICTS);
    let tries = if is_unknown { turn.journal.merge.unknown_reads.saturating_add(1) } else { 0 };
    turn.journal.merge.unknown_reads = tries;
    if (1..=CONFLICT_READS).contains(&tries) {
        turn.wake_in(SignedDuration::from_secs(2 << tries));
    }
}

/// A command found late is judged against the thread of its own time.
fn rewind(turn: &mut Turn, news: &News) {
    for (event, _) in news.events().rev().filter(|(_, live)| *live) {
        match &event.what {
            EventKind::Switched { subject, on } => drop(turn.set(subject, !on)),
            EventKind::Closed => turn.open = true,
            EventKind::Reopened => turn.open = false,
            _ => {}
        }
    }
    for action in turn.outbox.clone() {
        if let Action::Switch { subject, on, .. } = action {
            turn.set(&subject, on);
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
        EventKind::Switched { subject, on: true } => format!("added {}", subject.name()),
        EventKind::Switched { subject, on: false } => format!("removed {}", subject.name()),
        EventKind::ForcePushed { .. } => "force-pushed".to_owned(),
        EventKind::Retargeted => "changed the base".to_owned(),
        EventKind::Retitled => "changed the title".to_owned(),
        EventKind::MilestoneChanged => "changed the milestone".to_owned(),
        EventKind::Closed => "closed".to_owned(),
        EventKind::Reopened => "reopened".to_owned(),
        EventKind::CommentDeleted { .. } => "comment deleted before it could be read".to_owned(),
    };
    let cue = Cue::of_event(event, live, &turn.input.snapshot.opening.url, text);
    let plugins = || enabled(turn.input.config);
    let plugins: Vec<_> = plugins().filter(|plugin| live || plugin.rebuilds_history()).collect();
    if live {
        turn.stirred_by = Some(event.actor.id);
    }
    // What a person did after a command that was found late is the last word.
    match &event.what {
        EventKind::Switched { subject, on } => {
            turn.note_switch(&cue, subject, *on);
            note_label_by_hand(turn, event, subject, *on);
        }
        EventKind::Retitled if live => turn.forget_edits_like(&Edit::Title(String::new())),
        EventKind::MilestoneChanged if live => turn.forget_edits_like(&Edit::Milestone(None)),
        EventKind::Closed | EventKind::Reopened if live => {
            turn.forget_edits_like(&Edit::Reopen);
            turn.open = matches!(event.what, EventKind::Reopened);
            turn.reopened |= turn.open;
            turn.pushed |= turn.open;
        }
        EventKind::CommentDeleted { author }
            if live && !account_for_deletion(turn, author, withdrawn) =>
        {
            let cue = cue.addressed_to(author);
            plugins.iter().for_each(|plugin| plugin.assume_withdrawal(turn, author, &cue));
        }
        _ => {}
    }
    plugins.iter().for_each(|plugin| plugin.notice(turn, &event.what, &cue));
}

fn note_label_by_hand(turn: &mut Turn, event: &Event, subject: &Subject, on: bool) {
    let Some(label) = subject.label() else { return };
    let by_person = event.actor.is_person() && !turn.is_previous_bot(&event.actor);
    let since_push = turn.revision().is_none_or(|it| !it.timed || event.at >= it.pushed_by);
    turn.note_by_hand(label, on && by_person && since_push && event.at >= turn.input.live_from);
}

fn state(turn: &mut Turn) -> ThreadState {
    let snapshot = turn.input.snapshot;
    let logins = |of: fn(&Subject) -> Option<&_>| turn.on.iter().filter_map(of).cloned().collect();
    ThreadState {
        repo: snapshot.repo.name.clone(),
        number: snapshot.key.number,
        url: snapshot.opening.url.clone(),
        title: turn.title.clone(),
        author: snapshot.opening.author.login.clone(),
        status: snapshot.status,
        created_at: snapshot.opening.at,
        updated_at: snapshot.updated_at,
        labels: turn.labels().cloned().collect(),
        assignees: logins(Subject::assignee),
        milestone: turn.milestone.clone(),
        differences: Vec::new(),
        pull: snapshot.pull.as_ref().map(|pull| PullState {
            head: pull.head.clone(),
            base_branch: pull.base_branch.clone(),
            base_tip: pull.base_tip.clone(),
            draft: pull.draft,
            reviewers: logins(Subject::reviewer),
            checks: turn.checks.clone(),
            lgtm: turn.lgtm.take(),
            approval: turn.approval.take(),
            holders: std::mem::take(&mut turn.holders),
            conflicts: turn.journal.merge.conflicts,
            verdict: turn.verdict.take(),
            pushed_at: turn.journal.revisions.last().map(|revision| revision.pushed_by),
            reviews: turn.journal.reviews.clone().into_iter().collect(),
            first_review_at: turn.journal.first_review_at,
            merged_at: pull.merged.as_ref().map(|(_, at)| *at),
            flaky: turn.journal.flaky.clone(),
        }),
    }
}
