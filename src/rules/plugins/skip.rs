//! `/skip`: clears the statuses of jobs that nobody needs to wait for.

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{StatusOrder, StatusState};
use crate::rules::cue::{Command, Said};
use crate::rules::help::{CommandSpec, command};
use crate::rules::jobs;
use crate::rules::plugin::{Intent, Plugin, Reads};
use crate::rules::turn::{Turn, Wish};
use crate::rules::verdict::Demands;

pub struct Skip;

const COMMANDS: &[CommandSpec] = &[command(
    "skip",
    "passes the failed and pending statuses of optional presubmits",
    "The author and trusted people",
)];

impl Plugin for Skip {
    fn plugin(&self) -> &'static str {
        "skip"
    }

    fn about(&self) -> &'static str {
        "Tidies away the statuses of optional jobs. Required jobs and check runs are left alone."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::Grants
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::CHECKS
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let Some((Command { cue, .. }, pull)) = said.commands.first().zip(turn.open_pull()) else {
            return;
        };
        let actor = &said.comment.author;
        if actor != turn.author() && !turn.trusts(actor) {
            return turn.refuse(cue, super::trigger::who_is_trusted(turn, "skip_not_allowed"));
        }
        turn.accept(cue, "the author or a trusted person may skip optional jobs");
        // One that runs before the merge is required there, however optional it is otherwise.
        for job in jobs::presubmits(turn)
            .into_iter()
            .filter(|job| (job.optional || job.skip_report) && !job.run_before_merge)
        {
            let status = turn.checks.as_ref().and_then(|checks| checks.status(&job.context));
            let is_open =
                status.is_some_and(|it| it.state != StatusState::Success && it.at <= cue.at);
            let is_required = || Demands::requires(turn, pull, &job.context);
            if is_open && turn.wished(&Wish::Job(job.name.clone())).is_none() && !is_required() {
                jobs::stand_in(turn, job);
                turn.set_status(StatusOrder::new(
                    &pull.head,
                    &job.context,
                    StatusState::Success,
                    "Skipped.",
                ));
            }
        }
    }
}
