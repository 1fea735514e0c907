//! Holds the standing approvals against the changed paths.

use super::approvers::{self, Approver};
use super::citation::cites_issue;
use super::seen::SeenPaths;
use crate::domain::{Actor, IssueRule, Message, Revision};
use crate::owners::{Ownership, Requirement};
use crate::rules::ledger::Standing;
use crate::rules::view::{Known, Moment, Thread};

pub fn may_approve(thread: &Thread, actor: &Actor, path: &Ownership) -> bool {
    match path.requirement {
        _ if actor == thread.author && bars_author(thread, path) => false,
        Requirement::Blocked(_) => false,
        Requirement::Admin(_) => thread.is_admin(actor),
        Requirement::Collaborator => thread.can_write(actor),
        Requirement::Approver | Requirement::Nothing => path.approvers.contains(&actor.login),
    }
}

/// As on GitHub, a code owner does not approve their own change.
pub fn bars_author(thread: &Thread, path: &Ownership) -> bool {
    thread.config.approve.forbid_self_approval || path.code_owners().is_some()
}

/// Each glob of `/approve files` must reach a changed path that its author owns.
pub fn check_globs(moment: &Moment, actor: &Actor, globs: &[String]) -> Known<Result<(), Message>> {
    moment.ownership().map(|ownership| {
        let owned: Vec<_> =
            ownership.iter().filter(|path| may_approve(moment, actor, path)).collect();
        let matches_nothing = |glob: &&String| {
            owned.is_empty()
                || !approvers::compile(glob)
                    .is_ok_and(|glob| owned.iter().any(|it| glob.is_match(&it.path)))
        };
        let unmatched: Vec<_> = globs.iter().filter(matches_nothing).collect();
        match globs.is_empty() || !unmatched.is_empty() {
            true => Err(Message::new("approve_files_unmatched").with("globs", unmatched)),
            false => Ok(()),
        }
    })
}

pub struct Coverage<'a> {
    thread: &'a Thread<'a>,
    ownership: &'a [Ownership],
    pub approvers: Vec<Approver>,
    seen: &'a SeenPaths,
}

impl<'a> Coverage<'a> {
    pub fn of(
        thread: &'a Thread,
        ownership: &'a [Ownership],
        standing: &Standing,
        revisions: &[Revision],
        seen: &'a SeenPaths,
    ) -> Self {
        Self { thread, ownership, approvers: Approver::all(thread, standing, revisions), seen }
    }

    /// The path's own approvers who have approved it: those who cover it, and those who came too early.
    pub fn approvers_of(&self, path: &Ownership) -> (Vec<&Approver>, Vec<&Approver>) {
        let approvers = self.approvers.iter().filter(|it| {
            needs_approval(path)
                && it.names(&path.path)
                && may_approve(self.thread, &it.actor, path)
        });
        approvers.partition(|approver| approver.covers(&path.path, self.seen))
    }

    pub fn is_complete(&self, body: &str) -> bool {
        let is_left = |path| needs_approval(path) && self.approvers_of(path).0.is_empty();
        self.is_earned(self.ownership.iter().any(is_left), self.issue_rule(body))
    }

    pub fn is_earned(&self, is_any_path_left: bool, issue: IssueRule) -> bool {
        !self.ownership.is_empty() && !is_any_path_left && issue != IssueRule::Missing
    }

    pub fn issue_rule(&self, body: &str) -> IssueRule {
        let waives = |it: &Approver| {
            it.no_issue
                && self.ownership.iter().any(|path| may_approve(self.thread, &it.actor, path))
        };
        if !self.thread.config.approve.issue_required {
            IssueRule::NotRequired
        } else if cites_issue(self.thread, body) {
            IssueRule::Cited
        } else if self.approvers.iter().any(waives) {
            IssueRule::Waived
        } else {
            IssueRule::Missing
        }
    }
}

pub fn needs_approval(path: &Ownership) -> bool {
    !matches!(path.requirement, Requirement::Nothing)
}
