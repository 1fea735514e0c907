//! `/skip`: clears the statuses of jobs that nobody needs to wait for.

use crate::command::CommandLine;
use crate::config::{Presubmit, RepoConfig};
use crate::domain::{StatusOrder, StatusState};
use crate::rules::effects::{Effects, Request};
use crate::rules::help::{CommandSpec, command};
use crate::rules::jobs;
use crate::rules::plugin::{Intent, Plugin, Reads, Settle, Stage};
use crate::rules::text::Command;
use crate::rules::verdict::Demands;
use crate::rules::view::{Moment, Present};

pub struct Skip;

const COMMANDS: &[CommandSpec] = &[command(
    "skip",
    "passes the failed and pending statuses of optional jobs",
    "The author and trusted people",
)];

impl Plugin for Skip {
    fn name(&self) -> &'static str {
        "skip"
    }

    fn about(&self) -> &'static str {
        "Tidies away the statuses of optional jobs. Required jobs and check runs are left alone."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::UsesAuthority
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::CHECKS
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { cause, actor, .. } = command;
        if !moment.is_pull || !moment.is_open() {
            return effects.ignore(cause, "only an open pull request has jobs");
        }
        if !command.is_first_of(&["skip"]) {
            return;
        }
        if *actor != moment.author && !moment.trusts(actor) {
            return effects
                .refuse(cause, super::trigger::who_is_trusted(moment, "skip_not_allowed"));
        }
        effects.accept(cause, "the author or a trusted person may skip optional jobs");
        effects.request(cause, Request::Skip);
    }

    /// Before jobs start, so that one which the same comment starts is not skipped.
    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Grants, skip)]
    }
}

fn skip(now: &Present, effects: &mut Effects) {
    let asked = now.requested(|request| matches!(request, Request::Skip));
    let Some((cause, pull)) = asked.zip(now.open_pull()) else { return };
    // One that runs before the merge is required there, however optional it is otherwise.
    let is_optional = |job: &&Presubmit| (job.optional || job.skip_report) && !job.run_before_merge;
    for job in jobs::presubmits(now).into_iter().filter(is_optional) {
        let status = now.checks().and_then(|checks| checks.status(&job.context));
        let is_open =
            status.is_some_and(|it| it.state != StatusState::Success && it.at <= cause.at());
        if is_open && !Demands::requires(now, pull, &job.context) {
            effects.stand_in_for(job);
            effects.set_status(StatusOrder::new(
                &pull.head,
                &job.context,
                StatusState::Success,
                jobs::SKIPPED,
            ));
        }
    }
}
