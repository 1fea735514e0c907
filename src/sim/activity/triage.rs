//! Labels, milestones, assignees and review requests. Each change says whether it changed anything.

use serde_json::json;

use super::Scene;
use crate::domain::{Label, Login};
use crate::sim::world::{Account, EventKind, Milestone, RepoLabel, Reviewer};
use crate::sim::{SimError, payload};

const MOST_ASSIGNEES: usize = 10;

impl Scene<'_> {
    pub fn add_label(
        &mut self,
        actor: &Account,
        name: &Label,
    ) -> Result<Option<RepoLabel>, SimError> {
        let label = self.repo.label(self.site, name)?;
        if self.thread.labels.contains(&label) {
            return Ok(None);
        }
        self.thread.labels.push(label.clone());
        self.log(actor, EventKind::Labeled(label.clone()));
        self.announce("labeled", actor, json!({"label": self.payloads().label(&label)}));
        Ok(Some(label))
    }

    pub fn remove_label(&mut self, actor: &Account, name: &Label) -> Option<RepoLabel> {
        let label = take(&mut self.thread.labels, |label| label.name == *name)?;
        self.log(actor, EventKind::Unlabeled(label.clone()));
        self.announce("unlabeled", actor, json!({"label": self.payloads().label(&label)}));
        Some(label)
    }

    pub(super) fn set_milestone_by_title(
        &mut self,
        actor: &Account,
        title: Option<&str>,
    ) -> Result<(), SimError> {
        let find = |title: &str| {
            let found = self.repo.milestones.iter().find(|it| it.title == title);
            found.cloned().ok_or_else(|| SimError::NoMilestone(title.to_owned()))
        };
        let milestone = title.map(find).transpose()?;
        self.set_milestone(actor, milestone);
        Ok(())
    }

    pub fn set_milestone(&mut self, actor: &Account, new: Option<Milestone>) -> bool {
        if self.thread.milestone == new {
            return false;
        }
        if let Some(old) = self.thread.milestone.take() {
            let details = json!({"milestone": self.payloads().milestone(&old)});
            self.log(actor, EventKind::Demilestoned(old.title));
            self.announce("demilestoned", actor, details);
        }
        if let Some(new) = new {
            let details = json!({"milestone": self.payloads().milestone(&new)});
            self.log(actor, EventKind::Milestoned(new.title.clone()));
            self.thread.milestone = Some(new);
            self.announce("milestoned", actor, details);
        }
        true
    }

    pub fn assign(&mut self, actor: &Account, login: &Login) -> Result<Option<Account>, SimError> {
        if self.thread.assignees.iter().any(|user| user.login == *login) {
            return Ok(None);
        }
        let user = self.site.known_account(login).filter(|user| self.can_assign(user)).cloned();
        let user = user.ok_or_else(|| SimError::NotAssignable(login.clone()))?;
        self.thread.assignees.push(user.clone());
        self.log(actor, EventKind::Assigned(user.clone()));
        self.announce("assigned", actor, json!({"assignee": payload::user(&user)}));
        Ok(Some(user))
    }

    fn can_assign(&self, user: &Account) -> bool {
        let takes_part = *user == self.thread.author || self.thread.commenters.contains(&user.id);
        (takes_part || self.site.permission(self.repo, &user.login).is_some())
            && !user.is_ghost()
            && self.thread.assignees.len() < MOST_ASSIGNEES
    }

    pub fn unassign(&mut self, actor: &Account, login: &Login) -> Option<Account> {
        let user = take(&mut self.thread.assignees, |user| user.login == *login)?;
        self.log(actor, EventKind::Unassigned(user.clone()));
        self.announce("unassigned", actor, json!({"assignee": payload::user(&user)}));
        Some(user)
    }

    pub fn request_review(&mut self, actor: &Account, reviewer: &Reviewer) -> bool {
        let pull = self.thread.pull.as_mut();
        let Some(pull) = pull.filter(|pull| !pull.requested.contains(reviewer)) else {
            return false;
        };
        pull.requested.push(reviewer.clone());
        self.log(actor, EventKind::ReviewRequested(reviewer.clone()));
        self.announce("review_requested", actor, payload::requested(reviewer));
        true
    }

    pub fn unrequest_review(&mut self, actor: &Account, reviewer: &Reviewer) -> bool {
        let pull = self.thread.pull.as_mut();
        if pull.and_then(|pull| take(&mut pull.requested, |it| it == reviewer)).is_none() {
            return false;
        }
        self.log(actor, EventKind::ReviewRequestRemoved(reviewer.clone()));
        self.announce("review_request_removed", actor, payload::requested(reviewer));
        true
    }
}

fn take<T>(items: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool) -> Option<T> {
    let position = items.iter().position(is_wanted)?;
    Some(items.remove(position))
}
