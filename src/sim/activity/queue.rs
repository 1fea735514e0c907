//! The merge queue: joining it, leaving it, and what GitHub does in between.

use serde_json::json;

use super::refs::remove_branch;
use super::{Landing, Scene, advance, notify};
use crate::domain::Login;
use crate::sim::SimError;
use crate::sim::payload::merged;
use crate::sim::world::{Account, EventKind, Group, Oid, Outcome, QueueEntry, World};

const QUEUE: &str = "github-merge-queue[bot]";

impl World {
    /// An entry depends only on those ahead of it, so one pass in order is enough.
    pub(super) fn run_queue(&mut self, index: usize) {
        let entries = self.projects[index].repo.queue.0.clone();
        for entry in entries {
            if let Ok(mut scene) = self.scene_at(index, entry.number) {
                let queue = scene.site.account(&Login::new(QUEUE));
                if let Some(reason) = scene.work_on(&entry, &queue) {
                    scene.leave_queue(&queue, reason);
                }
            }
        }
    }
}

impl Scene<'_> {
    pub fn enqueue(&mut self, actor: &Account, jump: bool) -> Result<(), SimError> {
        let (candidate, number) = (self.candidate()?, self.thread.number);
        let refusal = if !candidate.rules().merge_queue {
            Some(format!("No merge queue found for branch '{}'", candidate.pull.base))
        } else if self.repo.queue.entry(number).is_some() {
            Some("Pull request is already in the queue".to_owned())
        } else {
            let obstacle = candidate.obstacle(self.repo.first_merge_method());
            obstacle.map(str::to_owned).or_else(|| candidate.unmet_rule())
        };
        if let Some(why) = refusal {
            return Err(SimError::NotMergeable(number, why));
        }
        let (base, head) = (candidate.pull.base.clone(), candidate.pull.head);
        let (id, at, by) = (self.site.next_id(), self.site.now(), actor.clone());
        let entries = &mut self.repo.queue.0;
        let position = if jump { 0 } else { entries.len() };
        entries.insert(position, QueueEntry { id, number, base, head, by, at, jump, group: None });
        self.log(actor, EventKind::Enqueued);
        self.announce("enqueued", actor, json!({}));
        Ok(())
    }

    pub fn dequeue(&mut self, actor: &Account) -> Result<(), SimError> {
        self.leave_queue(actor, "MANUAL").ok_or(SimError::NotQueued(self.thread.number))
    }

    /// Returns why the entry is to leave the queue, if it is.
    fn work_on(&mut self, entry: &QueueEntry, queue: &Account) -> Option<&'static str> {
        let (thread, repo) = (&*self.thread, &*self.repo);
        let pull = thread.pull.as_ref()?;
        if pull.merge.is_some() {
            return Some("ALREADY_MERGED");
        }
        let has_changed = pull.head != entry.head || pull.base != entry.base || pull.draft;
        if has_changed || thread.closed_at.is_some() {
            return Some("MANUAL");
        }
        let ahead = repo.queue.ahead_of(entry).last().and_then(|it| it.group.as_ref());
        let ahead = ahead.map(|group| group.head);
        let onto = ahead.or_else(|| repo.branches.get(&entry.base).copied())?;
        let landing = Landing::plain(&entry.by, repo.first_merge_method());
        let Some(head) = self.group_head(entry, onto, &landing, queue) else {
            return Some("MERGE_CONFLICT");
        };
        let outcome = |name: &String| self.repo.checks.outcome(head, name);
        let required = self.repo.protection.rules(&entry.base).checks();
        match required.map(|name| outcome(name).unwrap_or(Outcome::Pending)).max() {
            Some(Outcome::Failed) => Some("CI_FAILURE"),
            None | Some(Outcome::Passed) if ahead.is_none() => {
                self.land(&landing, head, queue).ok().map(|()| "MERGE")
            }
            _ => None,
        }
    }

    /// Builds the entry's group again unless it is already on `onto`. `None` for a conflict.
    fn group_head(
        &mut self,
        entry: &QueueEntry,
        onto: Oid,
        landing: &Landing,
        queue: &Account,
    ) -> Option<Oid> {
        match &entry.group {
            Some(group) if group.onto == onto => return Some(group.head),
            Some(group) => {
                self.repo.queue.entry_mut(entry.number)?.group = None;
                self.destroy_group(&entry.base, group, "invalidated", queue);
            }
            None => {}
        }
        if self.thread.pull.as_ref()?.stated_conflict {
            return None;
        }
        let head = self.commits_onto(onto, landing)?;
        let branch = format!("gh-readonly-queue/{}/pr-{}-{onto}", entry.base, entry.number);
        let group = Group { branch, onto, head };
        advance(self.site, self.repo, &group.branch, head, queue);
        notify(self.site, self.repo, "merge_group", &entry.by, |payloads| {
            payloads.merge_group("checks_requested", &entry.base, &group)
        });
        self.repo.queue.entry_mut(entry.number)?.group = Some(group);
        Some(head)
    }

    fn leave_queue(&mut self, actor: &Account, reason: &'static str) -> Option<()> {
        let entry = self.repo.queue.remove(self.thread.number)?;
        if let Some(group) = &entry.group {
            let why = if reason == "MERGE" { "merged" } else { "dequeued" };
            self.destroy_group(&entry.base, group, why, actor);
        }
        self.log(actor, EventKind::Dequeued(reason));
        self.announce("dequeued", actor, json!({"reason": reason}));
        Some(())
    }

    fn destroy_group(&mut self, base: &str, group: &Group, reason: &str, actor: &Account) {
        notify(self.site, self.repo, "merge_group", actor, |payloads| {
            merged([payloads.merge_group("destroyed", base, group), json!({"reason": reason})])
        });
        let queue = self.site.account(&Login::new(QUEUE));
        remove_branch(self.site, self.repo, &group.branch, &queue);
    }
}
