//! Carries out a fixture's steps.

use super::branches::push_to_base;
use super::{Landing, Scene};
use crate::domain::RepoName;
use crate::sim::fixture::DEFAULT_BRANCH;
use crate::sim::world::{Account, World};
use crate::sim::{Action, BasePush, Merge, SimError, StateChange};

impl World {
    pub fn perform(
        &mut self,
        name: &RepoName,
        number: u64,
        action: &Action,
    ) -> Result<u64, SimError> {
        let index = self.index_of(name)?;
        self.run_background_merges();
        self.keep_version(index);
        let project = &mut self.projects[index];
        if project.repo.archived {
            return Err(SimError::Archived(name.clone()));
        }
        let moved = project.threads.iter().find(|thread| thread.number == number);
        if let Some(to) = moved.and_then(|thread| thread.transferred_to.clone())
            && !matches!(action, Action::Open(_) | Action::OpenIssue(_) | Action::BasePush(_))
        {
            return Err(SimError::Transferred(number, to));
        }
        let pull = project.thread(number).and_then(|thread| thread.pull.as_ref());
        let is_own_base = |step: &BasePush| match &step.branch {
            Some(branch) => pull.is_some_and(|pull| pull.base == *branch),
            None => pull.is_some() || step.conflicts,
        };
        let number = match action {
            Action::Open(step) => self.open_pull_request(index, step),
            Action::OpenIssue(step) => self.open_issue(index, step),
            Action::Stack(step) => self.stack(index, &step.pulls).map(|()| number),
            Action::BasePush(step) if !is_own_base(step) => {
                let branch = step.branch.as_deref().unwrap_or(DEFAULT_BRANCH);
                if step.conflicts {
                    return Err(SimError::NotTheBase(number, branch.to_owned()));
                }
                push_to_base(&mut self.site, &mut project.repo, branch, step).map(|()| number)
            }
            _ => self.scene_at(index, number)?.perform(action).map(|()| number),
        }?;
        self.settle(index);
        Ok(number)
    }
}

impl Scene<'_> {
    fn perform(&mut self, action: &Action) -> Result<(), SimError> {
        let actor = &self.actor(action);
        match action {
            Action::Open(_) | Action::OpenIssue(_) | Action::Stack(_) => {}
            Action::Resolve(_) => self.set_resolved(actor, true)?,
            Action::Unresolve(_) => self.set_resolved(actor, false)?,
            Action::Comment(step) => _ = self.post_comment(actor, &step.body),
            Action::ReviewComment(step) => self.post_inline_comment(actor, &step.body)?,
            Action::Review(step) => self.review(actor, step)?,
            Action::EditComment(step) => self.edit_latest(actor, &step.of, &step.body)?,
            Action::DeleteComment(step) => self.delete_latest(actor, &step.of)?,
            Action::Dismiss(step) => self.dismiss_latest(actor, &step.of)?,
            Action::Push(step) => self.push(step)?,
            Action::Edit(step) => self.edit(actor, step)?,
            Action::Ready(_) => self.set_draft(actor, false)?,
            Action::Draft(_) => self.set_draft(actor, true)?,
            Action::Close(_) => _ = self.close(actor, None),
            Action::Reopen(_) => _ = self.reopen(actor)?,
            Action::Merge(step) => {
                let method = step.method.unwrap_or(self.repo.first_merge_method());
                self.merge(&Landing::plain(actor, method))?;
            }
            Action::Enqueue(_) => self.enqueue(actor, false)?,
            Action::Dequeue(_) => self.dequeue(actor)?,
            Action::Check(step) => self.set_check(step)?,
            Action::Milestone(step) => self.set_milestone_by_title(actor, step.title.as_deref())?,
            Action::Label(step) => _ = self.add_label(actor, &step.name)?,
            Action::Unlabel(step) => _ = self.remove_label(actor, &step.name),
            Action::Assign(step) => _ = self.assign(actor, &step.login)?,
            Action::Unassign(step) => _ = self.unassign(actor, &step.login),
            Action::Status(step) => self.set_status(step)?,
            Action::Workflow(step) => self.set_workflow(step)?,
            Action::BasePush(step) => self.push_to_own_base(step)?,
        }
        Ok(())
    }

    /// Whoever the step names, or else the author.
    fn actor(&mut self, action: &Action) -> Account {
        let named = match action {
            Action::Comment(step) | Action::ReviewComment(step) => Some(&step.user),
            Action::Review(step) => Some(&step.user),
            Action::EditComment(step) => Some(&step.user),
            Action::DeleteComment(step) | Action::Dismiss(step) => Some(&step.user),
            Action::Label(step) | Action::Unlabel(step) => Some(&step.user),
            Action::Assign(step) | Action::Unassign(step) => Some(&step.user),
            Action::Milestone(step) => Some(&step.user),
            Action::Ready(StateChange { user })
            | Action::Draft(StateChange { user })
            | Action::Close(StateChange { user })
            | Action::Merge(Merge { user, .. })
            | Action::Enqueue(StateChange { user })
            | Action::Dequeue(StateChange { user })
            | Action::Resolve(StateChange { user })
            | Action::Unresolve(StateChange { user })
            | Action::Reopen(StateChange { user }) => user.as_ref(),
            _ => None,
        };
        named.map_or_else(|| self.thread.author.clone(), |login| self.site.account(login))
    }
}
