//! Holds queued actions against what GitHub shows. This is the look before a write is repeated.

use std::collections::BTreeSet;

use super::jobs;
use super::turn::Turn;
use crate::domain::{
    Action, CheckState, Checks, Edit, JobOrder, Message, Remark, RunStart, Snapshot, Status,
    StatusOrder, StatusState, Subject,
};

/// Takes what is left from earlier runs as if it were done, so that nothing is decided twice.
pub fn resume(turn: &mut Turn) {
    drop_finished(turn);
    for action in turn.outbox.clone() {
        match action {
            Action::Edit { edit, .. } => turn.expect_edit(&edit),
            Action::SetStatus { status, .. }
            | Action::StartJob { job: JobOrder { pending: Some(status), .. }, .. } => {
                turn.expect_status(&status);
            }
            Action::StartJob { job, .. } => jobs::expect_repeat(turn, &job),
            Action::SetCheck { head, name, passed, .. } => turn.expect_check(&head, &name, passed),
            Action::Workflow { run, start, .. } => jobs::expect_run(turn, run, start),
            _ => {}
        }
    }
}

/// What will be on once the outbox has been carried out.
pub fn expected_subjects(turn: &Turn) -> BTreeSet<Subject> {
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

/// Drops what the decision has made needless.
pub fn finish(turn: &mut Turn) {
    let (snapshot, journal, derived) = (turn.input.snapshot, &turn.journal, &turn.derived_labels);
    turn.outbox.retain(|action| match action {
        Action::Switch { subject, on, .. } => {
            snapshot.subjects.contains(subject) != *on
                && subject.label().is_none_or(|label| !derived.contains_key(label))
        }
        Action::Edit { edit, .. } => !is_shown(edit, snapshot),
        Action::Reply { to, .. } => journal.posted_as(&to.key).next().is_none(),
        _ => true,
    });
}

/// Takes back the queued word that `edit` is done, as it will not be.
pub fn unconfirm(outbox: &mut Vec<Action>, edit: &Edit) {
    outbox.retain_mut(|action| {
        let Action::Reply { remarks, .. } = action else { return true };
        remarks.retain(|remark| Some(remark.message.template.as_str()) != edit.confirmation());
        !remarks.is_empty()
    });
}

fn drop_finished(turn: &mut Turn) {
    let snapshot = turn.input.snapshot;
    let pull = snapshot.open_pull();
    let unread = Checks::default();
    let checks = pull.and_then(|pull| pull.checks.as_ref()).unwrap_or(&unread);
    let shows = |status: &StatusOrder| {
        checks.status(&status.context).filter(|shown| {
            (shown.state, &shown.description) == (status.state, &status.description)
        })
    };
    let mut overtaken = Vec::new();
    let mut outbox = Vec::new();
    for action in turn.input.outbox {
        let mut action = action.clone();
        let is_left = match &mut action {
            Action::Edit { edit, .. } if is_shown(edit, snapshot) => false,
            Action::Edit { edit: Edit::Body { from, .. }, asker }
                if *from != snapshot.opening.body =>
            {
                overtaken.extend(asker.take());
                false
            }
            Action::Workflow { run, attempt, start, .. } => checks.runs.iter().any(|now| {
                (now.id, now.attempt) == (*run, *attempt)
                    && match start {
                        RunStart::Release => now.state == CheckState::Unreleased,
                        _ => !now.state.is_awaited(),
                    }
            }),
            Action::StartJob { job, .. } => {
                let context = turn
                    .input
                    .config
                    .presubmits
                    .iter()
                    .find(|it| it.name == job.name)
                    .map(|it| &it.context);
                let since = context
                    .and_then(|context| checks.status(context))
                    .filter(|it| it.at > job.started_at);
                job.pending.take_if(|pending| shows(pending).is_some());
                // A dispatch leaves no trace, so only a result shows that it went through.
                let has_reported = since.is_some_and(|it| it.state != StatusState::Pending)
                    && job.pending.is_none();
                turn.is_head(&job.head) && !has_reported
            }
            Action::SetStatus { status, decided_at } if turn.is_head(&status.commit) => {
                shows(status).is_none()
                    && checks.status(&status.context).is_none_or(|it| it.at <= *decided_at)
            }
            Action::SetCheck { head, name, passed, .. } => {
                // Several may share a name, and one that passes says nothing of the others.
                let contexts = checks.contexts();
                let mut named =
                    contexts.iter().filter(|it| it.is_named(name) && it.description.is_none());
                turn.is_head(head) && named.all(|it| it.state == CheckState::Passed) != *passed
            }
            _ => true,
        };
        outbox.extend(is_left.then_some(action));
    }
    for asker in overtaken {
        Action::tell(
            &mut outbox,
            &asker,
            Remark { command: None, message: Message::new("body_changed") },
        );
    }
    turn.outbox = outbox;
}

fn is_shown(edit: &Edit, snapshot: &Snapshot) -> bool {
    match edit {
        Edit::Title(title) => snapshot.title == *title,
        Edit::Body { to, .. } => snapshot.opening.body == *to,
        Edit::Milestone(wanted) => {
            snapshot.milestone.as_ref() == wanted.as_ref().map(|it| &it.title)
        }
        Edit::Close { .. } => !snapshot.is_open(),
        Edit::Reopen => snapshot.status != Status::Closed,
        Edit::Pin(_) | Edit::Transfer { .. } => false,
    }
}
