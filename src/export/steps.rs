//! Turns deeds into steps, leaving out what a fixture cannot say.

use std::collections::BTreeSet;

use super::story::{Access, Deed, Notes, Story, What};
use crate::config::RepoConfig;
use crate::domain::{Login, Sha};
use crate::sim::{
    Action, Assignment, EditComment, Open, OpenIssue, Push, Remark, Retraction, Review,
    ReviewState, StatusState,
};

/// A comment or review that stands, and the step that made it.
struct Written {
    id: String,
    by: Login,
    is_comment: bool,
    has_verdict: bool,
    step: usize,
}

struct Script<'a> {
    /// A step that is taken back leaves a gap, so that positions hold.
    steps: Vec<Option<Action>>,
    written: Vec<Written>,
    head: Option<Sha>,
    is_merged: bool,
    /// They can be assigned without having access.
    taking_part: BTreeSet<Login>,
    access: &'a Access,
    config: &'a RepoConfig,
    notes: &'a mut Notes,
}

pub fn write(
    story: &mut Story,
    revisions: Vec<Push>,
    access: &Access,
    config: &RepoConfig,
) -> Vec<Action> {
    let mut revisions = revisions.into_iter();
    let mut script = Script {
        steps: vec![Some(opening(story, revisions.next().unwrap_or_default()))],
        written: Vec::new(),
        head: story.pull.as_ref().and_then(|pull| pull.head.clone()),
        is_merged: false,
        taking_part: [story.author.clone()].into(),
        access,
        config,
        notes: &mut story.notes,
    };
    for Deed { by, what, .. } in std::mem::take(&mut story.deeds) {
        let step = match what {
            What::Push { head } => {
                script.head = Some(head);
                revisions.next().filter(|_| !script.is_merged).map(Action::Push)
            }
            what => script.step(by, what),
        };
        script.steps.push(step);
    }
    script.steps.into_iter().flatten().collect()
}

fn opening(story: &Story, first: Push) -> Action {
    let (author, title, body) = (story.author.clone(), story.title.clone(), story.body.clone());
    let Some(pull) = &story.pull else {
        return Action::OpenIssue(OpenIssue { author, title, body });
    };
    Action::Open(Open {
        author,
        files: first.files.unwrap_or_default(),
        title,
        body,
        base: pull.base.clone(),
        draft: pull.draft,
        commits: first.commits,
        branch: pull.branch.clone(),
        maintainer_can_modify: true,
    })
}

impl Script<'_> {
    fn step(&mut self, user: Login, what: What) -> Option<Action> {
        let step = self.steps.len();
        match what {
            What::Comment { id, body, inline } => {
                let by = user.clone();
                self.taking_part.extend((!inline).then(|| by.clone()));
                self.written.push(Written { id, by, is_comment: true, has_verdict: false, step });
                let remark = Remark { user, body };
                Some(if inline { Action::ReviewComment(remark) } else { Action::Comment(remark) })
            }
            What::Review { id, state, body, comments } => {
                let (by, has_verdict) = (user.clone(), state != ReviewState::Commented);
                self.written.push(Written { id, by, is_comment: false, has_verdict, step });
                Some(Action::Review(Review { user, state, body, comments }))
            }
            What::Rewrite { id, body } => {
                let (index, is_latest) = self.find(&id)?;
                let of = self.written[index].by.clone();
                if !is_latest {
                    self.notes.add(format!("An edit of an older comment by @{of} is left out."));
                }
                is_latest.then_some(Action::EditComment(EditComment { user, of, body }))
            }
            What::Retract { id } => self.retract(user, &id),
            What::Result { head, action } => {
                (Some(head) == self.head && !self.is_the_bots(&action)).then_some(action)
            }
            What::Step(action) => self.possible(action),
            What::Push { .. } => None,
        }
    }

    /// Its place, and whether it is the one that a step naming its author would act on.
    fn find(&self, id: &str) -> Option<(usize, bool)> {
        let index = self.written.iter().position(|text| text.id == id)?;
        let text = &self.written[index];
        let is_rival = |other: &Written| {
            other.by == text.by
                && (other.is_comment, other.has_verdict) == (text.is_comment, text.has_verdict)
        };
        Some((index, !self.written[index + 1..].iter().any(is_rival)))
    }

    fn retract(&mut self, user: Login, id: &str) -> Option<Action> {
        let (index, is_latest) = self.find(id)?;
        let Written { by: of, is_comment, has_verdict, step, .. } = self.written.remove(index);
        if is_latest && (is_comment || has_verdict) {
            let action = if is_comment { Action::DeleteComment } else { Action::Dismiss };
            return Some(action(Retraction { user, of }));
        }
        self.notes.add(format!(
            "An older comment or review by @{of} was withdrawn, and is left out altogether."
        ));
        self.steps[step] = None;
        // Its edit would otherwise fall on another comment.
        let edits_it = |it: &Action| matches!(it, Action::EditComment(edit) if edit.of == of);
        let next = self.written[index..].iter().find(|it| it.by == of).map(|it| it.step);
        let until = next.unwrap_or(self.steps.len());
        self.steps[step..until].iter_mut().for_each(|it| drop(it.take_if(|it| edits_it(it))));
        None
    }

    /// The merge verdict, and the mark that a job has started.
    fn is_the_bots(&self, action: &Action) -> bool {
        let Action::Status(status) = action else { return false };
        let is = |context: &str| status.context.eq_ignore_ascii_case(context);
        let is_job = self.config.presubmits.iter().any(|job| is(&job.context));
        is(self.config.tide.as_ref().map_or("tide", |tide| &tide.status_context))
            || (is_job && status.state == StatusState::Pending)
    }

    fn possible(&mut self, action: Action) -> Option<Action> {
        match &action {
            Action::Merge(_) | Action::Close(_) | Action::Reopen(_) if self.is_merged => {
                return None;
            }
            Action::Merge(_) => self.is_merged = true,
            Action::Assign(Assignment { login, .. })
                if !self.taking_part.contains(login) && !self.access.has(login) =>
            {
                self.notes.add(format!("@{login} was assigned, but lacks the access for that."));
                return None;
            }
            _ => {}
        }
        Some(action)
    }
}
