//! GitHub's own stacks: making one, merging in the background, and restacking what is left.

use std::sync::Arc;

use super::Landing;
use crate::sim::world::{Oid, Progress, Stack, Thread, World};
use crate::sim::{EffectKind, Push, SimError};

impl World {
    /// It sends no webhook, as the published schemas have none for it.
    pub(super) fn stack(&mut self, index: usize, numbers: &[u64]) -> Result<(), SimError> {
        let project = &self.projects[index];
        let open = |number: &u64| {
            project.thread(*number).filter(|it| it.closed_at.is_none())?.pull.as_ref()
        };
        let pulls: Vec<_> =
            numbers.iter().map(open).collect::<Option<_>>().ok_or(SimError::BadStack)?;
        let is_chain = pulls.windows(2).all(|it| it[0].branch.as_ref() == Some(&it[1].base));
        if !(2..=100).contains(&pulls.len())
            || !is_chain
            || pulls.iter().any(|it| it.branch.is_none())
        {
            return Err(SimError::BadStack);
        }
        let stack = Arc::new(Stack { base: pulls[0].base.clone(), pulls: numbers.to_vec() });
        for number in numbers {
            self.scene_at(index, *number)?.thread.pull_mut()?.stack = Some(Arc::clone(&stack));
        }
        Ok(())
    }

    pub fn run_background_merges(&mut self) {
        for position in 0..self.site.background_merges.len() {
            let merge = &self.site.background_merges[position];
            if merge.progress == Progress::Pending && merge.due_at <= self.site.now() {
                let (index, number, head) = (merge.project, merge.number, merge.head);
                let landing = Some(merge.landing.clone()).filter(|_| !merge.enqueues);
                self.keep_version(index);
                let progress = self.merge_up_to(index, number, head, landing.as_ref());
                self.site.background_merges[position].progress =
                    progress.unwrap_or_else(|error| match error {
                        SimError::NotMergeable(_, why) => Progress::Failed(why),
                        other => Progress::Failed(other.to_string()),
                    });
                self.settle(index);
            }
        }
    }

    /// The open layers below ride along, whatever their heads are. Without a landing it is queued.
    fn merge_up_to(
        &mut self,
        index: usize,
        number: u64,
        head: Oid,
        landing: Option<&Landing>,
    ) -> Result<Progress, SimError> {
        let mut scene = self.scene_at(index, number)?;
        let pull = scene.thread.pull()?;
        if pull.head != head {
            return Err(SimError::NotMergeable(number, "Head branch was modified.".to_owned()));
        }
        let layers = pull.stack.as_ref().map_or(vec![number], |stack| stack.pulls.clone());
        let Some(landing) = landing else {
            scene.enqueue(&scene.site.bot.clone(), false)?;
            scene.note_effect(EffectKind::Enqueued);
            return Ok(Progress::Enqueued);
        };
        let mut tip = head;
        for layer in layers.split_inclusive(|it| *it == number).next().unwrap_or_default() {
            let mut scene = self.scene_at(index, *layer)?;
            if scene.thread.merge().is_none() {
                if let Some(why) = scene.candidate()?.refusal_to_merge(landing.method) {
                    return Err(SimError::NotMergeable(*layer, why));
                }
                tip = scene.merge(landing)?;
                scene.note_effect(EffectKind::Merged(landing.method));
                self.restack(index);
            }
        }
        Ok(Progress::Merged(tip))
    }

    /// Once a layer has merged, the next gets the stack's base, and all that are left are rebased.
    pub(super) fn restack(&mut self, index: usize) {
        let project = &self.projects[index];
        let is_due = |thread: &Thread| {
            let (pull, number) = (thread.pull.as_ref()?, thread.number);
            let stack = pull
                .stack
                .as_ref()
                .filter(|it| it.base != pull.base && thread.closed_at.is_none())?;
            let (below, left) =
                stack.pulls.split_at(stack.pulls.iter().position(|it| *it == number)?);
            let has_merged = |it: &u64| project.thread(*it).is_some_and(|it| it.merge().is_some());
            below.iter().all(has_merged).then(|| (stack.base.clone(), left.to_vec()))
        };
        for (base, left) in Vec::from_iter(project.threads.iter().filter_map(is_due)) {
            for (position, number) in left.into_iter().enumerate() {
                let Ok(mut scene) = self.scene_at(index, number) else { continue };
                // The retarget leaves no event of the kind that a person's does.
                if let Some(pull) = scene.thread.pull.as_mut().filter(|_| position == 0) {
                    pull.base.clone_from(&base);
                }
                if scene.push(&Push { same_content: true, ..Push::default() }).is_err() {
                    break;
                }
            }
        }
    }
}
