//! Opening, editing and closing threads.

use std::mem::replace;

use serde_json::json;

use super::Scene;
use super::branches::Proposal;
use crate::sim::world::{Account, EventKind, Pull, Size, Thread, World};
use crate::sim::{Edit, Open, OpenIssue, SimError};

impl World {
    pub(super) fn open_pull_request(&mut self, index: usize, step: &Open) -> Result<u64, SimError> {
        let author = self.site.account(&step.author);
        let repo = &mut self.projects[index].repo;
        let proposal = Proposal {
            author: &author,
            base: &step.base,
            files: &step.files,
            previous: None,
            rebase: true,
            same_content: false,
        };
        let (head, base_oid) = proposal.commit(&mut self.site, repo)?;
        let mut pull = Pull {
            head,
            base: step.base.clone(),
            base_oid,
            draft: step.draft,
            conflicts: false,
            files: step.files.clone(),
            size: Size::default(),
            requested: Vec::new(),
        };
        pull.remeasure(repo, base_oid);
        let number = self.next_number(index);
        let thread = Thread::new(&mut self.site, number, author, &step.title, &step.body);
        self.open(index, Thread { pull: Some(pull), ..thread })
    }

    pub(super) fn open_issue(&mut self, index: usize, step: &OpenIssue) -> Result<u64, SimError> {
        let (author, number) = (self.site.account(&step.author), self.next_number(index));
        let thread = Thread::new(&mut self.site, number, author, &step.title, &step.body);
        self.open(index, thread)
    }

    fn next_number(&self, index: usize) -> u64 {
        self.projects[index].threads.len() as u64 + 1
    }

    fn open(&mut self, index: usize, thread: Thread) -> Result<u64, SimError> {
        let (number, author) = (thread.number, thread.author.clone());
        self.projects[index].threads.push(thread);
        self.scene_at(index, number)?.announce("opened", &author, json!({}));
        Ok(number)
    }
}

impl Scene<'_> {
    pub(super) fn edit(&mut self, step: &Edit) -> Result<(), SimError> {
        let author = self.thread.author.clone();
        let mut changes = json!({});
        if let Some(to) = step.base.clone()
            && to != self.thread.pull()?.base
        {
            let tip = self.repo.branch(&to)?;
            let pull = self.thread.pull_mut()?;
            let from = replace(&mut pull.base, to.clone());
            changes["base"] = json!({"ref": {"from": from}, "sha": {"from": pull.base_oid}});
            pull.remeasure(self.repo, tip);
            self.log(&author, EventKind::BaseChanged { from, to });
        }
        if let Some(to) = step.title.clone().filter(|title| *title != self.thread.title) {
            let from = replace(&mut self.thread.title, to.clone());
            changes["title"] = json!({"from": from});
            self.log(&author, EventKind::Renamed { from, to });
        }
        if let Some(body) = step.body.clone().filter(|body| *body != self.thread.body) {
            let thread = &mut *self.thread;
            let from =
                thread.edits.rewrite(&mut thread.body, thread.created_at, &body, self.site.now());
            changes["body"] = json!({"from": from});
            self.touch();
        }
        if changes != json!({}) {
            self.announce("edited", &author, json!({"changes": changes}));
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

    pub(super) fn set_closed(&mut self, actor: &Account, closed: bool) {
        if self.thread.closed_at.is_some() != closed {
            self.thread.closed_at = closed.then(|| self.site.now());
            let (kind, action) = match closed {
                true => (EventKind::Closed, "closed"),
                false => (EventKind::Reopened, "reopened"),
            };
            self.log(actor, kind);
            self.announce(action, actor, json!({}));
        }
    }
}
