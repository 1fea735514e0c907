//! Opening, editing and closing threads.

use std::mem::replace;

use serde_json::json;

use super::Scene;
use super::branches::Proposal;
use crate::sim::world::{Account, EventKind, Pull, Thread, World};
use crate::sim::{Edit, Open, OpenIssue, SimError};

impl World {
    pub(super) fn open_pull_request(&mut self, index: usize, step: &Open) -> Result<u64, SimError> {
        let thread = self.new_pull_request(index, step)?;
        self.open(index, thread)
    }

    pub(super) fn new_pull_request(
        &mut self,
        index: usize,
        step: &Open,
    ) -> Result<Thread, SimError> {
        if step.branch.as_ref() == Some(&step.base) {
            return Err(SimError::HeadIsBase(step.base.clone()));
        }
        let open = self.projects[index].threads.iter().filter(|it| it.closed_at.is_none());
        let mut heads = open.filter_map(|it| Some((it.pull.as_ref()?.branch.as_ref()?, it.number)));
        if let Some((branch, number)) = heads.find(|it| Some(it.0) == step.branch.as_ref()) {
            return Err(SimError::BranchInUse(branch.clone(), number));
        }
        let author = self.site.account(&step.author);
        let repo = &mut self.projects[index].repo;
        let proposal = Proposal {
            author: &author,
            base: &step.base,
            files: &step.files,
            commits: &step.commits,
            previous: None,
            rebase: true,
            same_content: false,
        };
        let (head, base_oid) = proposal.commit(&mut self.site, repo)?;
        if let Some(branch) = &step.branch {
            repo.branch(branch)?;
            repo.branches.insert(branch.clone(), head);
            repo.protection.head_branches.insert(branch.clone());
        }
        let pull = Pull {
            draft: step.draft,
            files: step.files.clone(),
            branch: step.branch.clone(),
            maintainer_can_modify: step.maintainer_can_modify && step.branch.is_none(),
            ..Pull::new(repo, head, &step.base, base_oid)
        };
        let number = self.next_number(index);
        let thread = Thread::new(&mut self.site, number, author, &step.title, &step.body);
        Ok(Thread { pull: Some(pull), ..thread })
    }

    pub(super) fn open_issue(&mut self, index: usize, step: &OpenIssue) -> Result<u64, SimError> {
        let (author, number) = (self.site.account(&step.author), self.next_number(index));
        let thread = Thread::new(&mut self.site, number, author, &step.title, &step.body);
        self.open(index, thread)
    }

    pub fn next_number(&self, index: usize) -> u64 {
        self.projects[index].threads.len() as u64 + 1
    }

    pub fn open(&mut self, index: usize, thread: Thread) -> Result<u64, SimError> {
        let (number, author) = (thread.number, thread.author.clone());
        self.projects[index].threads.push(thread);
        self.add_others(index)?;
        self.scene_at(index, number)?.announce("opened", &author, json!({}));
        Ok(number)
    }
}

impl Scene<'_> {
    pub fn edit(&mut self, actor: &Account, step: &Edit) -> Result<(), SimError> {
        let mut changes = json!({});
        if let Some(to) = step.base.clone()
            && to != self.thread.pull()?.base
        {
            if self.thread.pull()?.stack.is_some() {
                return Err(SimError::Stacked(self.thread.number));
            }
            let tip = self.repo.branch(&to)?;
            let pull = self.thread.pull_mut()?;
            let from = replace(&mut pull.base, to.clone());
            changes["base"] = json!({"ref": {"from": from}, "sha": {"from": pull.base_oid}});
            pull.remeasure(self.repo, tip);
            self.log(actor, EventKind::BaseChanged { from, to });
        }
        if let Some(to) = step.title.clone().filter(|title| *title != self.thread.title) {
            let from = replace(&mut self.thread.title, to.clone());
            changes["title"] = json!({"from": from});
            self.log(actor, EventKind::Renamed { from, to });
        }
        if let Some(body) = step.body.clone().filter(|body| *body != self.thread.body) {
            let thread = &mut *self.thread;
            let from =
                thread.edits.rewrite(&mut thread.body, thread.created_at, &body, self.site.now());
            changes["body"] = json!({"from": from});
            self.touch();
        }
        if changes != json!({}) {
            self.announce("edited", actor, json!({"changes": changes}));
        }
        Ok(())
    }

    pub(super) fn set_draft(&mut self, actor: &Account, draft: bool) -> Result<(), SimError> {
        if replace(&mut self.thread.pull_mut()?.draft, draft) != draft {
            let (kind, action) = match draft {
                true => (EventKind::ConvertedToDraft, "converted_to_draft"),
                false => (EventKind::ReadyForReview, "ready_for_review"),
            };
            self.log(actor, kind);
            self.announce(action, actor, json!({}));
        }
        Ok(())
    }

    /// Returns whether it was open. Only an issue keeps a reason.
    pub fn close(&mut self, actor: &Account, reason: Option<&'static str>) -> bool {
        if self.thread.closed_at.is_some() {
            return false;
        }
        self.thread.closed_at = Some(self.site.now());
        self.thread.state_reason =
            self.thread.pull.is_none().then_some(reason.unwrap_or("completed"));
        self.log(actor, EventKind::Closed);
        self.announce("closed", actor, json!({}));
        true
    }

    /// Returns whether it was closed.
    pub fn reopen(&mut self, actor: &Account) -> Result<bool, SimError> {
        self.check_branch_is_live()?;
        if self.thread.closed_at.take().is_none() {
            return Ok(false);
        }
        self.thread.state_reason = self.thread.pull.is_none().then_some("reopened");
        self.log(actor, EventKind::Reopened);
        self.announce("reopened", actor, json!({}));
        Ok(true)
    }

    /// Fails for a pull request that is merged, or has lost its head or its base.
    pub fn check_branch_is_live(&self) -> Result<(), SimError> {
        match &self.thread.pull {
            Some(pull) if pull.merge.is_some() => Err(SimError::AlreadyMerged(self.thread.number)),
            Some(pull) if pull.branch_deleted => {
                Err(SimError::BranchDeleted(self.thread.head_branch()))
            }
            Some(pull) if !self.repo.branches.contains_key(&pull.base) => {
                Err(SimError::BranchDeleted(pull.base.clone()))
            }
            _ => Ok(()),
        }
    }
}
