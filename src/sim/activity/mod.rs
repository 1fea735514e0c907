//! Changes to the world, each with its timeline event and webhook.

mod admin;
mod branches;
mod checks;
mod conversation;
mod dispatch;
mod issue_moves;
mod lifecycle;
mod merging;
mod others;
mod pushes;
mod queue;
mod refs;
mod stacks;
mod steps;
mod triage;

use serde_json::{Value, json};

pub use self::checks::{EXTERNAL_CI, move_run, post_check_run, post_status};
pub use self::merging::Landing;
pub use self::pushes::start_workflows;
pub use self::refs::advance;

use super::payload::{self, Payloads};
use super::world::{Account, Candidate, Event, EventKind, Project, Repo, Site, Thread, World};
use super::{EffectKind, SimError};
use crate::domain::RepoName;

/// One thread, with everything that a change to it may touch.
pub struct Scene<'w> {
    pub site: &'w mut Site,
    pub repo: &'w mut Repo,
    pub thread: &'w mut Thread,
}

impl World {
    pub fn scene(&mut self, repo: &RepoName, number: u64) -> Result<Scene<'_>, SimError> {
        self.scene_at(self.index_of(repo)?, number)
    }

    /// Lets GitHub do what follows from a step or a write.
    pub fn settle(&mut self, index: usize) {
        let merges = self.site.merges.len();
        let has_moved = !self.projects[index].repo.moved.is_empty();
        self.follow_branches(index);
        self.run_queue(index);
        if has_moved || self.site.merges.len() > merges {
            self.restack(index);
        }
        self.follow_branches(index);
    }

    pub fn scene_at(&mut self, index: usize, number: u64) -> Result<Scene<'_>, SimError> {
        let Project { repo, threads, .. } = &mut self.projects[index];
        let thread = Project::position(number).and_then(|position| threads.get_mut(position));
        Ok(Scene { site: &mut self.site, repo, thread: thread.ok_or(SimError::NoThread(number))? })
    }
}

impl Scene<'_> {
    pub fn candidate(&self) -> Result<Candidate<'_>, SimError> {
        Ok(Candidate {
            site: self.site,
            repo: self.repo,
            thread: self.thread,
            pull: self.thread.pull()?,
        })
    }

    pub fn payloads(&self) -> Payloads<'_> {
        Payloads { site: self.site, repo: self.repo }
    }

    /// Notes a change made by the App.
    pub fn note_effect(&mut self, kind: EffectKind) {
        self.site.note_effect(self.repo, Some(self.thread.number), kind);
    }

    fn touch(&mut self) {
        self.thread.updated_at = self.site.now();
    }

    fn log(&mut self, actor: &Account, kind: EventKind) {
        let (id, at) = (self.site.next_id(), self.site.now());
        self.thread.events.insert(id, Event { id, actor: actor.clone(), at, kind });
        self.touch();
    }

    /// Sends `pull_request` or `issues`.
    fn announce(&mut self, action: &str, sender: &Account, details: Value) {
        let thread = &*self.thread;
        let event = if thread.pull.is_some() { "pull_request" } else { "issues" };
        notify(self.site, self.repo, event, sender, |payloads| {
            let subject = match &thread.pull {
                Some(pull) => payload::object([
                    ("number", thread.number.into()),
                    ("pull_request", payloads.pull_request(thread, pull)),
                ]),
                None => payload::object([("issue", payloads.issue(thread))]),
            };
            payload::merged([subject, json!({"action": action}), details])
        });
    }
}

/// Sends a webhook about a repository, if the App is installed on it and subscribes.
pub fn notify(
    site: &mut Site,
    repo: &Repo,
    event: &'static str,
    sender: &Account,
    details: impl FnOnce(Payloads<'_>) -> Value,
) {
    if let Some(installation) = site.installation_of(repo).filter(|it| it.access.hears(event)) {
        let payloads = Payloads { site, repo };
        let body = payload::merged([payloads.envelope(installation, sender), details(payloads)]);
        site.send_webhook(event, &body);
    }
}
