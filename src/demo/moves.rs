//! What a visitor can do to a pull request.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::script::Step;
use super::{Demo, STEP_TIME, workflow};
use crate::domain::RepoName;
use crate::sim::{Action, Review, ReviewState, StateChange, WorkflowState};
use crate::web::Refusal;

const MAX_COMMENT_BYTES: usize = 16 << 10;
/// The same move again within this time is the second half of a double click.
const DOUBLE_CLICK: Duration = Duration::from_millis(700);

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Move {
    r#do: String,
    user: String,
    body: String,
}

pub struct LastMove {
    what: (RepoName, u64, Move),
    at: Instant,
}

impl Demo {
    pub(super) fn take_move(
        &self,
        repo: &RepoName,
        number: u64,
        form: Move,
    ) -> Result<(), Refusal> {
        let step = self.step_for(repo, number, &form)?;
        let what = (repo.clone(), number, form);
        let mut last = self.last_move.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_some_and(|it| it.what == what && it.at.elapsed() < DOUBLE_CLICK) {
            return Ok(());
        }
        // A grant must be a whole second later than the push that it covers.
        self.rig.clock.advance(STEP_TIME / 2);
        self.play(repo, number, &step).map_err(|error| Refusal::bad(error.to_string()))?;
        self.start_on_new_head(repo, number);
        self.ci().hurry(repo);
        *last = Some(LastMove { what, at: Instant::now() });
        Ok(())
    }

    fn step_for(&self, repo: &RepoName, number: u64, form: &Move) -> Result<Step, Refusal> {
        if form.body.len() > MAX_COMMENT_BYTES {
            return Err(Refusal::bad("That comment is too long."));
        }
        let user = || {
            let member = self.member(&form.user).map(|member| member.login.clone());
            member.ok_or_else(|| Refusal::bad("Choose one of the cast."))
        };
        let review = |state| {
            if self.rig.sim.view(repo, number).is_ok_and(|view| view.author == form.user) {
                return Err(Refusal::bad("GitHub lets nobody review their own pull request."));
            }
            let (body, comments) = (form.body.clone(), Vec::new());
            Ok(Action::Review(Review { user: user()?, state, body, comments }))
        };
        let action = match (form.r#do.as_str(), self.fleet.jobs_of(repo).last()) {
            ("comment", _) if form.body.trim().is_empty() => {
                return Err(Refusal::bad("Write a comment first, such as /lgtm."));
            }
            ("comment", _) => return Ok(Step::Say((user()?, form.body.clone()))),
            ("push", _) => return Ok(Step::Push),
            ("pass", _) => return Ok(Step::Green),
            ("approve", _) => review(ReviewState::Approved)?,
            ("request-changes", _) => review(ReviewState::ChangesRequested)?,
            ("fail", Some(job)) => workflow(job, WorkflowState::Failure),
            ("ready", _) => Action::Ready(StateChange::default()),
            _ => return Err(Refusal::bad("The demo has no such move.")),
        };
        Ok(Step::Do(Box::new(action)))
    }
}
