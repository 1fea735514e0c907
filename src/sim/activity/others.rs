//! The threads that a fixture says are already there.

use jiff::SignedDuration;

use crate::sim::world::{Merge, Reviewer, Thread, World};
use crate::sim::{Open, OtherThread, SimError, ThreadState};

const AGE: SignedDuration = SignedDuration::from_hours(24);

impl World {
    /// Adds those still waiting, without webhooks and without moving any base.
    pub(super) fn add_others(&mut self, index: usize) -> Result<(), SimError> {
        for spec in std::mem::take(&mut self.projects[index].others) {
            let mut thread = self.new_other(index, &spec)?;
            let at = thread.created_at.checked_sub(AGE).unwrap_or(thread.created_at);
            (thread.created_at, thread.updated_at) = (at, at);
            thread.closed_at = (spec.state != ThreadState::Open).then_some(at);
            for name in &spec.labels {
                let label = self.projects[index].repo.label(&mut self.site, name)?;
                if !thread.labels.contains(&label) {
                    thread.labels.push(label);
                }
            }
            for login in &spec.reviewers {
                thread.pull_mut()?.requested.push(Reviewer::User(self.site.account(login)));
            }
            if spec.state == ThreadState::Merged {
                let by = thread.author.clone();
                let pull = thread.pull_mut()?;
                pull.merge = Some(Merge { by, at, commit: pull.head });
            }
            self.projects[index].threads.push(thread);
        }
        Ok(())
    }

    fn new_other(&mut self, index: usize, spec: &OtherThread) -> Result<Thread, SimError> {
        let number = self.next_number(index);
        if spec.issue {
            let author = self.site.account(&spec.author);
            return Ok(Thread::new(&mut self.site, number, author, &spec.title, ""));
        }
        let step = Open {
            author: spec.author.clone(),
            files: vec![format!("change-{number}.txt").as_str().into()],
            title: spec.title.clone(),
            body: String::new(),
            base: spec.base.clone(),
            draft: false,
            commits: Vec::new(),
            branch: None,
            maintainer_can_modify: true,
        };
        self.new_pull_request(index, &step)
    }
}
