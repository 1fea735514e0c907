//! Holds queued actions against what GitHub shows. This is the look before a write is repeated.

use super::Draft;
use crate::config::Runner;
use crate::domain::{
    Action, CheckState, Checks, Edit, JobOrder, Message, Remark, RunStart, Sha, Snapshot, Status,
    StatusOrder, StatusState,
};
use crate::rules::input::Input;

impl Draft<'_> {
    /// Takes what is left from earlier runs as if it were done, so that nothing is decided twice.
    pub(super) fn resume_outbox(&mut self) {
        self.writes.outbox = unfinished(self.input);
        self.leave_shadow();
        self.expect_queued_switches();
        for action in self.writes.outbox.clone() {
            match action {
                Action::Edit { edit, .. } => self.expected.edit(&edit),
                Action::SetStatus { status, .. }
                | Action::StartJob { job: JobOrder { pending: Some(status), .. }, .. } => {
                    self.expected.set_status(&status);
                }
                Action::StartJob { job, .. } => self.expect_repeat(&job),
                Action::SetCheck { head, name, passed, .. } => {
                    self.expected.set_check(&head, &name, passed)
                }
                Action::Workflow { run, start, .. } => self.expected.start_run(run, start),
                _ => {}
            }
        }
    }

    pub(super) fn expect_queued_switches(&mut self) {
        for action in &self.writes.outbox {
            if let Action::Switch { subject, on, .. } = action {
                self.expected.switch(subject, *on);
            }
        }
    }

    /// Those that GitHub shows already, and the switches of labels that are derived after all.
    pub(super) fn drop_needless_writes(&mut self) {
        let (snapshot, derived) = (self.input.snapshot, &self.writes.derived_labels);
        self.writes.outbox.retain(|action| match action {
            Action::Switch { subject, on, .. } => {
                snapshot.subjects.contains(subject) != *on
                    && subject.label().is_none_or(|label| !derived.contains_key(label))
            }
            Action::Edit { edit, .. } => !is_shown(edit, snapshot),
            Action::Reply { to, .. } => self.journal.posted_as(&to.key).next().is_none(),
            _ => true,
        });
    }
}

/// Takes back the queued word that `edit` is done, as it will not be.
pub fn unconfirm(outbox: &mut Vec<Action>, edit: &Edit) {
    outbox.retain_mut(|action| {
        let Action::Reply { remarks, .. } = action else { return true };
        remarks.retain(|remark| Some(remark.message.template.as_str()) != edit.confirmation());
        !remarks.is_empty()
    });
}

fn unfinished(input: Input) -> Vec<Action> {
    let snapshot = input.snapshot;
    let pull = snapshot.open_pull();
    let is_head = |commit: &Sha| pull.is_some_and(|pull| pull.head == *commit);
    let unread = Checks::default();
    let checks = pull.and_then(|pull| pull.checks.as_ref()).unwrap_or(&unread);
    let shows = |status: &StatusOrder| {
        checks.status(&status.context).filter(|shown| {
            (shown.state, &shown.description) == (status.state, &status.description)
        })
    };
    let mut overtaken = Vec::new();
    let mut outbox = Vec::new();
    for action in input.outbox {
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
                let found = input.config.presubmits.iter().find(|it| it.name == job.name);
                // A ProwJob's start is safe to repeat, and the result may be an earlier run's.
                let since = found
                    .filter(|it| !matches!(it.runner, Runner::ProwJob { .. }))
                    .and_then(|it| checks.status(&it.context))
                    .filter(|it| it.at > job.started_at);
                job.pending.take_if(|pending| shows(pending).is_some());
                // A dispatch leaves no trace, so only a result shows that it went through.
                let has_reported = since.is_some_and(|it| it.state != StatusState::Pending)
                    && job.pending.is_none();
                is_head(&job.head) && !has_reported
            }
            Action::SetStatus { status, decided_at } if is_head(&status.commit) => {
                shows(status).is_none()
                    && checks.status(&status.context).is_none_or(|it| it.at <= *decided_at)
            }
            Action::SetCheck { head, name, passed, .. } => {
                // Several may share a name, and one that passes says nothing of the others.
                let contexts = checks.contexts();
                let mut named =
                    contexts.iter().filter(|it| it.is_named(name) && it.description.is_none());
                is_head(head) && named.all(|it| it.state == CheckState::Passed) != *passed
            }
            // It is judged again, as the branch may have moved since.
            Action::DeleteBranch { .. } => false,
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
    outbox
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
