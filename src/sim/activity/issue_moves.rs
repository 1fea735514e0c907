//! Pinning and transferring issues.

use serde_json::json;

use super::Scene;
use crate::sim::SimError;
use crate::sim::world::{Account, EventKind, Thread, World};

impl Scene<'_> {
    /// Returns whether that is a change.
    pub fn set_pinned(&mut self, actor: &Account, pinned: bool) -> bool {
        if std::mem::replace(&mut self.thread.pinned, pinned) == pinned {
            return false;
        }
        let (kind, action) = match pinned {
            true => (EventKind::Pinned, "pinned"),
            false => (EventKind::Unpinned, "unpinned"),
        };
        self.log(actor, kind);
        self.announce(action, actor, json!({}));
        true
    }
}

impl World {
    /// Returns the new number. Labels and the milestone come along if the destination has them.
    pub fn transfer_issue(
        &mut self,
        actor: &Account,
        (from, number): (usize, u64),
        to: usize,
        create_labels: bool,
    ) -> Result<u64, SimError> {
        let new_number = self.next_number(to);
        let Scene { site, thread: old, repo } = self.scene_at(from, number)?;
        repo.comment_threads.retain(|_, thread| *thread != number);
        let mut new = Thread {
            created_at: old.created_at,
            closed_at: old.closed_at,
            state_reason: old.state_reason,
            assignees: old.assignees.clone(),
            commenters: old.commenters.clone(),
            comments: old.comments.clone(),
            ..Thread::new(site, new_number, old.author.clone(), &old.title, &old.body)
        };
        let (labels, milestone) = (old.labels.clone(), old.milestone.clone());

        let repo = &mut self.projects[to].repo;
        for label in labels {
            if create_labels || repo.labels.contains_key(&label.name) {
                new.labels.push(repo.label(&mut self.site, &label.name)?);
            }
        }
        new.milestone = milestone
            .and_then(|old| repo.milestones.iter().find(|it| it.title == old.title).cloned());
        repo.comment_threads.extend(new.comments.keys().map(|id| (*id, new_number)));
        self.open(to, new)?;

        let mut arrival = self.scene_at(to, new_number)?;
        arrival.log(actor, EventKind::Transferred);
        let (payloads, destination) = (arrival.payloads(), arrival.repo.name.clone());
        let changes = json!({"new_issue": payloads.issue(arrival.thread), "new_repository": payloads.repository()});
        let mut departure = self.scene_at(from, number)?;
        departure.thread.transferred_to = Some(destination);
        departure.thread.pinned = false;
        departure.announce("transferred", actor, json!({"changes": changes}));
        Ok(new_number)
    }
}
