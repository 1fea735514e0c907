//! The thread as it will be once what has been decided so far is carried out.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::domain::{
    CheckRun, CheckState, Checks, CommitStatus, Edit, Label, RunId, RunStart, Sha, StatusOrder,
    Subject,
};
use crate::rules::input::Input;
use crate::rules::timeline::Timeline;

pub struct Expected {
    /// The labels, assignees and requested reviewers that are on.
    pub subjects: BTreeSet<Subject>,
    pub open: bool,
    pub title: String,
    pub body: String,
    pub milestone: Option<String>,
    pub checks: Option<Checks>,
    /// Of an open pull request.
    head: Option<Sha>,
    /// The time that our own writes are taken to have.
    read_at: Timestamp,
}

impl Expected {
    pub(super) fn before(timeline: &Timeline, input: Input) -> Self {
        let snapshot = input.snapshot;
        Self {
            subjects: timeline.subjects_before(input),
            open: timeline.was_open(input),
            title: snapshot.title.clone(),
            body: snapshot.opening.body.clone(),
            milestone: snapshot.milestone.clone(),
            checks: snapshot.pull.as_ref().and_then(|pull| pull.checks.clone()),
            head: snapshot.open_pull().map(|pull| pull.head.clone()),
            read_at: snapshot.read_at,
        }
    }

    pub fn has_label(&self, label: &Label) -> bool {
        self.subjects.contains(&Subject::Label(label.clone()))
    }

    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        self.subjects.iter().filter_map(Subject::label)
    }

    /// Whether that changed anything.
    pub(super) fn switch(&mut self, subject: &Subject, on: bool) -> bool {
        if on { self.subjects.insert(subject.clone()) } else { self.subjects.remove(subject) }
    }

    pub(super) fn edit(&mut self, edit: &Edit) {
        match edit {
            Edit::Title(title) => self.title.clone_from(title),
            Edit::Body { to, .. } => self.body.clone_from(to),
            Edit::Milestone(milestone) => {
                self.milestone = milestone.as_ref().map(|it| it.title.clone())
            }
            Edit::Close { .. } => self.open = false,
            Edit::Reopen => self.open = true,
            Edit::Pin(_) | Edit::Transfer { .. } => {}
        }
    }

    fn checks_of(&mut self, commit: &Sha) -> Option<&mut Checks> {
        self.checks.as_mut().filter(|_| self.head.as_ref() == Some(commit))
    }

    pub(super) fn set_status(&mut self, status: &StatusOrder) {
        let at = self.read_at;
        let Some(checks) = self.checks_of(&status.commit) else { return };
        let StatusOrder { context, state, description, url, .. } = status.clone();
        checks.statuses.retain(|shown| !shown.context.eq_ignore_ascii_case(&context));
        checks.statuses.push(CommitStatus { context, state, description, url, at });
    }

    pub(super) fn set_check(&mut self, head: &Sha, name: &str, passed: bool) {
        let at = self.read_at;
        let Some(checks) = self.checks_of(head) else { return };
        let state = if passed { CheckState::Passed } else { CheckState::Failed };
        checks.check_runs.retain(|check| !(check.ours && check.name == name));
        let name = name.to_owned();
        checks.check_runs.push(CheckRun { name, state, url: None, at, run: None, ours: true });
    }

    pub(super) fn start_run(&mut self, id: RunId, start: RunStart) {
        let Some(checks) = &mut self.checks else { return };
        for run in checks.runs.iter_mut().filter(|run| run.id == id) {
            run.state = CheckState::Pending;
            run.attempt += u32::from(start != RunStart::Release);
            run.updated_at = self.read_at;
        }
        let is_rerun = |state| start == RunStart::Whole || state == CheckState::Failed;
        checks.check_runs.retain(|check| check.run != Some(id) || !is_rerun(check.state));
    }
}
