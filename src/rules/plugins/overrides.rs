//! `/override`: somebody in charge passes a check by hand, for one head.

use std::collections::BTreeSet;

use crate::command::{self, ReviewCommand};
use crate::config::RepoConfig;
use crate::domain::{
    Action, CheckRun, CheckState, Checks, Context, Ending, GivenFor, Grant, GrantKind, Granted,
    Message, Pull, Reach, Revision, StatusOrder, StatusState,
};
use crate::rules::cause::Cause;
use crate::rules::effects::Effects;
use crate::rules::help::{CommandSpec, command};
use crate::rules::jobs;
use crate::rules::ledger::{self, Standing};
use crate::rules::override_mark::OverrideMark;
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::text::Command;
use crate::rules::timeline::head_seen;
use crate::rules::view::{Known, Moment, Present};

pub struct Override;

const WHO: &str = "Admins, and whoever `override` in the config names";
const COMMANDS: &[CommandSpec] = &[
    command(
        "override",
        "passes checks on the latest commit until they report again; a job of the config is run again if the base moves",
        WHO,
    )
    .taking("NAME...", &["unit \"Build and test\""]),
    command("override-sticky", "passes them until the next push, whatever they or the base do", WHO)
        .taking("NAME...", &["e2e"]),
    command("override-cancel", "fails the overridden checks named, or all of them", WHO)
        .taking("[NAME...]", &["", "e2e"]),
];

impl Plugin for Override {
    fn name(&self) -> &'static str {
        "override"
    }

    fn about(&self) -> &'static str {
        "Passes a status or check run by hand. One unknown name refuses the whole override."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::CHECKS
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { cause, actor, review, .. } = command;
        match review {
            _ if !moment.is_pull || moment.is_merged() => {
                effects.ignore(cause, "only an open pull request has checks")
            }
            Some(ReviewCommand::Override { .. }) if !moment.live => effects
                .ignore(cause, "it counts only through the status that it left, if it left one"),
            Some(ReviewCommand::Override { .. }) if !moment.is_open() => {
                effects.ignore(cause, "only an open pull request has checks")
            }
            Some(ReviewCommand::Override { sticky }) => match moment.may_override(actor) {
                Known::Is(true) => give(moment, effects, command, *sticky),
                Known::Is(false) => effects.refuse(cause, not_allowed(moment)),
                Known::Unknown => effects.refuse(cause, Message::new("read_late")),
            },
            _ if ledger::may_cancel(moment, GrantKind::Override, actor) => {
                cancel(moment, effects, command)
            }
            _ => effects.refuse(cause, not_allowed(moment)),
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Grants, keep_results)]
    }
}

fn not_allowed(moment: &Moment) -> Message {
    let options = &moment.config.overrides;
    let refusal =
        Message::new("override_not_allowed").with("owners", options.allow_top_level_owners);
    refusal.with("teams", &options.allowed_teams)
}

/// The checks among `valid` that the text names, by context or by job, and the other words.
fn resolve<'a>(
    moment: &Moment,
    text: &'a str,
    valid: &BTreeSet<String>,
) -> (BTreeSet<String>, Vec<&'a str>) {
    let find = |name: &str| valid.iter().find(|it| it.eq_ignore_ascii_case(name));
    let as_written = |name: &str| {
        let mut jobs =
            moment.config.presubmits.iter().filter(|it| it.name.eq_ignore_ascii_case(name));
        find(name).or_else(|| jobs.find_map(|job| find(&job.context))).cloned()
    };
    let context_of = |name: &str| {
        as_written(name).or_else(|| as_written(name.trim_matches(['`', '.', ':', ';', '!'])))
    };
    let text = if context_of(text).is_some() { text } else { command::without_courtesy(text) };
    let parts = text.split('"').enumerate().flat_map(|(index, part)| match index % 2 {
        0 => part.split([' ', '\t', ',']).collect(),
        _ => vec![part],
    });
    let names = match context_of(text) {
        Some(_) => vec![text],
        None => parts.filter(|name| !name.is_empty()).collect(),
    };
    let unknown = names.iter().copied().filter(|name| context_of(name).is_none()).collect();
    (names.into_iter().filter_map(context_of).collect(), unknown)
}

/// The checks that could be overridden then, and those that have reported since and cannot.
fn overridable(
    moment: &Moment,
    revision: &Revision,
    checks: &Checks,
    cause: &Cause,
    sticky: bool,
) -> [BTreeSet<String>; 2] {
    let (config, base, contexts) = (moment.config, &revision.base_branch, checks.contexts());
    let protected = moment.facts.branch(base).into_iter().flat_map(|it| it.required_checks.clone());
    let configured = config.tide.iter().flat_map(|tide| tide.contexts(base).required);
    let always_run = config
        .presubmits
        .iter()
        .filter(|it| it.runs_on(base) && it.always_runs() && !it.skip_report);
    let is_running = |name: &&String| checks.runs.iter().any(|run| run.name == **name);
    let vanished = moment.checks_seen().iter().filter(|name| !is_running(name)).cloned();
    let required = protected.chain(configured).chain(always_run.map(|job| job.context.clone()));

    let (earlier, later): (Vec<&Context>, Vec<&Context>) =
        contexts.iter().partition(|it| it.at <= cause.at());
    let mut later: BTreeSet<_> = later.iter().map(|it| it.name.to_owned()).collect();
    // A sticky override is also of use on a check that passes for now.
    let shown = earlier
        .iter()
        .filter(|it| sticky || it.state != CheckState::Passed || is_our_pass(checks, it));
    let mut valid: BTreeSet<_> = shown.map(|it| it.name.to_owned()).collect();
    if sticky {
        valid.extend(required.chain(moment.checks_heard_of().map(String::from)));
        later.retain(|name| !valid.contains(name));
    } else {
        valid.extend(
            required.chain(vanished).filter(|name| !contexts.iter().any(|it| it.is_named(name))),
        );
        let standing = moment.standing(GrantKind::Override);
        valid.retain(|name| !later.contains(name) && standing.on(name).is_none());
    }
    // The verdict is not a check, and would be written again at once.
    valid.retain(|name| {
        config.tide.as_ref().is_none_or(|it| !it.status_context.eq_ignore_ascii_case(name))
    });
    [valid, later]
}

/// A check that an override has left failed by ending, whether or not GitHub shows that yet.
pub fn left_failed<'a>(moment: &Moment<'a>, checks: &Checks) -> Option<&'a str> {
    let (standing, revisions) = (moment.standing(GrantKind::Override), moment.revisions());
    let (head, contexts) = (&revisions.last()?.head, checks.contexts());
    let on_this_head = standing.ended.iter().map(|(grant, _)| *grant).filter(|grant| {
        let seen = head_seen(revisions, grant.position.at, &grant.given_for);
        seen.is_some_and(|seen| revisions[seen].head == *head)
    });
    let has_result =
        |name: &str| contexts.iter().any(|it| it.is_named(name) && !is_our_pass(checks, it));
    let mut names = on_this_head.filter_map(|grant| grant.what.subject());
    names.find(|name| standing.on(name).is_none() && !has_result(name))
}

/// It shows an override, which may have ended since it was written.
fn is_our_pass(checks: &Checks, context: &Context) -> bool {
    let is_this = |it: &CheckRun| {
        it.ours && context.is_named(&it.name) && (it.at, None) == (context.at, context.run)
    };
    context.state == CheckState::Passed
        && match context.description {
            Some(_) => checks.status(context.name).and_then(OverrideMark::on).is_some(),
            None => checks.check_runs.iter().any(is_this),
        }
}

fn give(
    moment: &Moment,
    effects: &mut Effects,
    Command { line, cause, actor, .. }: &Command,
    sticky: bool,
) {
    // A retarget has ended it. The ledger refuses it, but keeps it, as it would have on time.
    if !sticky && moment.base_branch() == Known::Unknown && line.names().next().is_some() {
        let cause = cause.for_commit(GivenFor::WhatWasThere);
        for context in line.names().map(str::to_owned) {
            effects.give(&cause, Granted::Override { context, sticky, base: None }, "");
        }
        return;
    }
    let (Known::Is(revision), Known::Is(checks)) = (moment.revision(), moment.checks()) else {
        return effects.refuse(cause, Message::new("before_push"));
    };
    let [valid, reported_since] = overridable(moment, revision, checks, cause, sticky);
    let (chosen, unknown) = resolve(moment, &line.rest, &valid);
    let (overtaken, _) = resolve(moment, &line.rest, &reported_since);
    if !overtaken.is_empty() {
        return effects.refuse(cause, Message::new("override_overtaken").with("names", overtaken));
    }
    if chosen.is_empty() || !unknown.is_empty() {
        return effects.refuse(cause, unknown_names(&unknown, &valid, false));
    }
    let rules = moment.facts.branch(&revision.base_branch);
    let tied = Vec::from_iter(
        chosen.iter().filter(|name| rules.is_some_and(|it| it.source_of(name).is_some())),
    );
    if !tied.is_empty() {
        return effects.refuse(cause, Message::new("override_tied").with("names", tied));
    }
    let cause = cause.for_commit(GivenFor::Commit(revision.head.clone()));
    let base = moment.base_tip().value().cloned();
    for context in &chosen {
        let what = Granted::Override { context: context.clone(), sticky, base: base.clone() };
        effects.give(&cause, what, format!("{context} is overridden by {}", actor.login));
    }
    effects.tell(&cause, Message::new("overridden").with("names", chosen).with("cancelled", false));
}

fn cancel(moment: &Moment, effects: &mut Effects, Command { line, cause, .. }: &Command) {
    let standing = moment.standing(GrantKind::Override);
    let overridden =
        standing.grants.iter().filter_map(|it| it.what.subject()).map(String::from).collect();
    let (mut chosen, mut unknown) = resolve(moment, &line.rest, &overridden);
    // One word that names nothing is a slip. Anything more is the reason for cancelling.
    let is_one_name = unknown.len() == 1 && !line.rest.starts_with([',', '.', ':', ';', '!']);
    if chosen.is_empty() && (!is_one_name || command::is_courtesy(&line.rest)) {
        (chosen, unknown) = (overridden.clone(), Vec::new());
        effects.cancel_quietly(cause, GrantKind::Override, Reach::All);
    }
    // While it is closed, we do not see the overrides that the ledger has yet to inherit.
    for name in chosen.iter().map(String::as_str).chain(unknown.iter().copied()) {
        effects.cancel_quietly(cause, GrantKind::Override, Reach::Subject(name.to_owned()));
    }
    if !chosen.is_empty() {
        effects.accept(cause, "whoever may override may cancel");
    }
    match chosen.is_empty() {
        _ if !moment.is_open() => effects.tell(cause, Message::new("override_cancel_closed")),
        true => effects.refuse(cause, unknown_names(&unknown, &overridden, true)),
        false => effects
            .tell(cause, Message::new("overridden").with("names", chosen).with("cancelled", true)),
    }
}

fn unknown_names(unknown: &[&str], valid: &BTreeSet<String>, cancelling: bool) -> Message {
    Message::new("override_unknown")
        .with("unknown", unknown)
        .with("valid", valid)
        .with("cancelling", cancelling)
}

/// Passes each check whose override stands, and fails one that still shows an override that is over.
fn keep_results(now: &Present, effects: &mut Effects) {
    let Some((pull, checks)) = now.open_pull().zip(now.checks()) else { return };
    let standing = now.standing(GrantKind::Override);
    let mut kept = BTreeSet::new();
    let mut is_first_on_its_check =
        |grant: &Grant| kept.insert(grant.what.subject().map(str::to_ascii_lowercase));
    for grant in standing.grants.iter().rev().filter(|grant| is_first_on_its_check(grant)) {
        pass(now, effects, pull, checks, grant);
    }
    for (grant, ending) in
        standing.ended.iter().rev().filter(|(grant, _)| is_first_on_its_check(grant))
    {
        fail(effects, pull, checks, grant, &why_over(&standing, grant, *ending), *ending);
    }
}

fn pass(now: &Present, effects: &mut Effects, pull: &Pull, checks: &Checks, grant: &Grant) {
    let Granted::Override { context, sticky, base } = &grant.what else { return };
    let mark = OverrideMark { by: grant.by.login.clone(), sticky: *sticky, base: base.clone() };
    let contexts = checks.contexts();
    let check_runs: Vec<_> =
        contexts.iter().filter(|it| it.is_named(context) && it.description.is_none()).collect();
    let job =
        jobs::presubmits(now).into_iter().find(|job| job.context.eq_ignore_ascii_case(context));
    let status = checks.status(context);
    // A real pass is left as it is, so that it still counts when the override ends.
    let is_enough = status.is_some_and(|it| {
        it.state == StatusState::Success
            && OverrideMark::on(it).is_none_or(|shown| shown.sticky || !sticky)
    });
    if !is_enough && (status.is_some() || job.is_some() || check_runs.is_empty()) {
        let order =
            StatusOrder::new(&pull.head, context, StatusState::Success, &mark.description());
        effects.derive_status(order.linking(status.and_then(|it| it.url.as_deref())));
        job.inspect(|job| effects.stand_in_for(job));
    }
    if check_runs.iter().any(|it| it.state != CheckState::Passed) {
        let (head, name) = (pull.head.clone(), context.clone());
        effects.queue(Action::SetCheck { head, name, passed: true, summary: mark.summary() });
    }
}

fn fail(
    effects: &mut Effects,
    pull: &Pull,
    checks: &Checks,
    grant: &Grant,
    why: &str,
    ending: Ending,
) {
    let Some(context) = grant.what.subject() else { return };
    let named = || checks.check_runs.iter().filter(|it| it.name.eq_ignore_ascii_case(context));
    let mut others = named().filter(|it| !it.ours).peekable();
    let has_passed_since = ending == Ending::NewerResult
        && others.peek().is_some()
        && others.all(|it| it.state == CheckState::Passed);
    let status = checks.status(context).filter(|status| OverrideMark::on(status).is_some());
    if let Some(status) = status.filter(|_| !has_passed_since) {
        let order = StatusOrder::new(&pull.head, context, StatusState::Failure, why);
        effects.derive_status(order.linking(status.url.as_deref()));
    }
    let contexts = checks.contexts();
    let mut check_runs =
        contexts.iter().filter(|it| it.is_named(context) && it.description.is_none());
    if check_runs.any(|it| is_our_pass(checks, it)) {
        let (head, name) = (pull.head.clone(), context.to_owned());
        effects.queue(Action::SetCheck { head, name, passed: false, summary: why.to_owned() });
    }
}

fn why_over(standing: &Standing, grant: &Grant, ending: Ending) -> String {
    let canceller = standing.cancels.iter().rfind(|cancel| cancel.position > grant.position);
    OverrideMark::cancellation(&match (ending, canceller) {
        (Ending::Cancelled, Some(cancel)) => format!(" by {}", cancel.by.login),
        (Ending::Deleted | Ending::Dismissed, _) => ", as its comment is gone".to_owned(),
        (Ending::NewerResult, _) => ", as the check has reported again".to_owned(),
        _ => ", as it was for another commit or base branch".to_owned(),
    })
}
