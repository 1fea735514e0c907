//! Which checks must pass, and which have not.

use super::status::OK_TO_TEST;
use crate::config::{ContextPolicy, MergeBlocks, Presubmit, Tide};
use crate::domain::{
    Blocker, BlockerKind as Kind, CheckState, Checks, Context, Label, Pull, StatusState,
};
use crate::rules::plugins::{REPO_CONFIG_STATUS, is_own_status};
use crate::rules::view::Present;
use crate::rules::{jobs, repo_jobs};

pub struct Demands<'a> {
    tide: Option<&'a Tide>,
    /// With what branch protection and rulesets require.
    policy: ContextPolicy,
    pub include_own_status: bool,
}

fn lists(names: &[String], name: &str) -> bool {
    names.iter().any(|listed| listed.eq_ignore_ascii_case(name))
}

/// The presubmits that must have passed on the base as it is now.
pub fn required_jobs<'a>(now: &Present<'a>, policy: &ContextPolicy) -> Vec<&'a Presubmit> {
    let paths = now.changed_paths();
    let is_needed = |job: &Presubmit| {
        job.is_automatic(&paths) || job.is_manual() && policy.manual_jobs_required
    };
    let mut required = jobs::presubmits(now);
    required.retain(|job| {
        !job.skip_report && (job.run_before_merge || !job.optional && is_needed(job))
    });
    required
}

/// Those that the pool runs when the pull request's turn comes.
pub fn stale_jobs<'a>(now: &Present<'a>, pull: &Pull, tide: &Tide) -> Vec<&'a Presubmit> {
    let mut stale = required_jobs(now, &tide.contexts(&pull.base_branch));
    stale.retain(|job| match jobs::result(now, job) {
        Some(result) => result.state == CheckState::Passed && !result.is_fresh,
        None => may_run_tests(now),
    });
    stale
}

/// Until somebody has vouched for the code, it is not the pool's to run.
pub fn may_run_tests(now: &Present) -> bool {
    now.findings.lgtm.as_ref().is_some_and(|givers| !givers.is_empty()) || now.trusts_pull()
}

impl<'a> Demands<'a> {
    /// Without what branch protection adds.
    pub fn of_config(tide: Option<&'a Tide>, base: &str) -> Self {
        let policy = tide.map(|tide| tide.contexts(base)).unwrap_or_default();
        Self { tide, policy, include_own_status: false }
    }

    pub fn new(now: &Present, pull: &Pull, tide: Option<&'a Tide>) -> Self {
        let unprotected = Self::of_config(tide, &pull.base_branch);
        let Some(tide) = tide else { return unprotected };
        let mut policy = unprotected.policy;
        let protected =
            now.facts.branch(&pull.base_branch).into_iter().flat_map(|it| &it.required_checks);
        let (own, others): (Vec<_>, Vec<_>) =
            protected.cloned().partition(|it| it.eq_ignore_ascii_case(&tide.status_context));
        policy.required.extend(others);
        policy.required.sort();
        policy.required.dedup();
        Self { tide: Some(tide), policy, include_own_status: !own.is_empty() }
    }

    /// Whether the config or GitHub lists the context as required.
    pub fn requires(now: &Present, pull: &Pull, name: &str) -> bool {
        let (base, tide) = (&pull.base_branch, now.config.tide.as_ref());
        tide.is_some_and(|tide| lists(&tide.contexts(base).required, name))
            || now.facts.branch(base).is_some_and(|rules| {
                rules.required_checks.iter().any(|it| it.eq_ignore_ascii_case(name))
            })
    }

    /// Whether a context that is no presubmit must pass, once it has been reported.
    pub fn minds(&self, name: &str) -> bool {
        let is_own = self.tide.is_some_and(|tide| tide.status_context.eq_ignore_ascii_case(name));
        // Merging a broken file would stop every merge, its repair included.
        !is_own && (self.policy.minds(name) || name.eq_ignore_ascii_case(REPO_CONFIG_STATUS))
    }

    pub fn unmet(&self, now: &Present, pull: &Pull) -> Vec<Blocker> {
        let Some(checks) = now.checks() else { return Vec::new() };
        let mut blockers = self.of_presubmits(now, pull);
        blockers.extend(self.of_others(now, checks));
        let Some(tide) = self.tide else { return blockers };

        let sources = now.facts.branch(&pull.base_branch).into_iter().flat_map(|it| &it.sources);
        for (name, app) in sources.filter(|(name, app)| checks.is_only_from_others(name, **app)) {
            let reason =
                format!("{name} has not been reported by the App that the branch's rules name.");
            let remedy =
                format!("App {app} reports it, or an admin changes its source in the rules.");
            blockers.push(Blocker::new(Kind::CheckMissing, name, reason, &remedy));
        }
        // The bot's own statuses are no sign that CI has run, nor is a job that has only started.
        let has_reported = (checks.contexts().iter())
            .any(|it| !it.state.is_awaited() && !is_own_status(it.name, now.config));
        if blockers.is_empty() && !has_reported && !tide.allow_no_checks {
            let reason = "No check has reported on the latest commit.".to_owned();
            blockers.push(Blocker::new(
                Kind::NoChecks,
                "checks",
                reason,
                "CI reports, or the operator sets tide.allow_no_checks.",
            ));
        }
        blockers.extend(behind(now, pull, tide, checks));
        blockers
    }

    fn of_presubmits(&self, now: &Present, pull: &Pull) -> Vec<Blocker> {
        let required = required_jobs(now, &self.policy);
        let stale = self.tide.map(|tide| stale_jobs(now, pull, tide)).unwrap_or_default();
        let blocker = |job: &Presubmit| {
            let is_in = |list: &[&Presubmit]| list.iter().any(|it| it.name == job.name);
            let is_required = is_in(&required) || lists(&self.policy.required, &job.context);
            let state = jobs::result(now, job).map(|result| result.state);
            if is_in(&stale) {
                let reason = format!(
                    "{} has not passed on the present tip of {}.",
                    job.context, pull.base_branch
                );
                return Some(Blocker::new(
                    Kind::StaleBase,
                    &job.context,
                    reason,
                    "The bot runs it when its turn comes.",
                ));
            }
            let matters = is_required || state.is_some() && !job.optional && !job.skip_report;
            let awaits_trust = state.is_none() && now.has_label(&Label::needs_ok_to_test());
            let command = if awaits_trust { OK_TO_TEST.to_owned() } else { job.rerun_command() };
            unless_passed(now, &job.context, state, Some(command)).filter(|_| matters)
        };
        jobs::presubmits(now).into_iter().filter_map(blocker).collect()
    }

    fn of_others(&self, now: &Present, checks: &Checks) -> Vec<Blocker> {
        let (contexts, presubmits) = (checks.contexts(), jobs::presubmits(now));
        let is_other = |name: &str| {
            !presubmits.iter().any(|job| job.context.eq_ignore_ascii_case(name)) && self.minds(name)
        };
        let can_rerun = now.config.runs_workflows && now.config.plugins.contains("trigger");
        // Judged beside the presubmit of its name: the pull request's own workflow, which is no
        // result of it, and a check run that has started or failed since its status passed.
        let is_namesake = |context: &Context| {
            let is_pulls_own =
                checks.runs.iter().any(|run| Some(run.id) == context.run && run.of_pull);
            let is_later = (checks.status(context.name))
                .is_some_and(|it| it.state == StatusState::Success && it.at < context.at);
            (if is_pulls_own { self.minds(context.name) } else { is_later })
                && (presubmits.iter())
                    .any(|job| context.is_named(&job.context) && !job.optional && !job.skip_report)
        };
        let is_hidden = |it: &Context| repo_jobs::would_hide(now, it) && self.minds(it.name);
        // No command can run a job of an earlier base again, and it says nothing about this one.
        let is_of_old_base = |context: &Context| {
            let retargeted_at = now.revision().and_then(|it| it.retargeted_at);
            let named = now.config.presubmits.iter().filter(|job| context.is_named(&job.context));
            // Other CI may use the name, so it must be from a run that we started on this head.
            let is_ours = named.filter_map(|job| jobs::record(now, job)).any(|run| {
                context.at >= run.started_at
                    && retargeted_at.is_some_and(|at| context.at <= at || !run.owed.is_empty())
            });
            is_ours
                && !jobs::is_the_pulls_own(now, context.run)
                && !lists(&self.policy.required, context.name)
        };
        let minded = contexts.iter().filter(|it| {
            is_other(it.name) && !is_of_old_base(it) || is_namesake(it) || is_hidden(it)
        });
        let reported = minded.filter_map(|context| {
            let command = context.run.filter(|_| can_rerun).map(|_| "/retest".to_owned());
            unless_passed(now, context.name, Some(context.state), command)
        });
        let is_there = |name: &str| contexts.iter().any(|it| it.is_named(name));
        let vanished = now
            .journal
            .ci
            .seen
            .iter()
            .filter(|name| !checks.runs.iter().any(|run| run.name == **name));
        let absent = self
            .policy
            .required
            .iter()
            .chain(vanished)
            .filter(|name| is_other(name) && !is_there(name));
        let mut blockers: Vec<_> = reported
            .chain(absent.filter_map(|name| unless_passed(now, name, None, None)))
            .collect();
        blockers.sort_by(|a, b| (a.kind, &a.subject).cmp(&(b.kind, &b.subject)));
        blockers.dedup();
        blockers
    }
}

fn behind(now: &Present, pull: &Pull, tide: &Tide, checks: &Checks) -> Option<Blocker> {
    let is_behind = now.input.changes.is_some_and(|changes| changes.merge_base != pull.base_tip);
    let has_queue = pull.merging.as_ref().is_some_and(|github| github.has_queue);
    let (base, must_catch_up) = (&pull.base_branch, now.journal.merge.must_catch_up);
    if !is_behind || has_queue || pull.is_upper_layer() {
        None
    } else if tide.update_branch && (must_catch_up || !checks.runs.is_empty()) {
        let reason = format!("The branch is behind {base}.");
        Some(Blocker::new(Kind::Behind, base, reason, "The bot updates it when its turn comes."))
    } else {
        let reason = format!("The rules of {base} need the branch to be up to date.");
        let remedy = "The author updates it, or the operator sets tide.update_branch.";
        let blocker = Blocker::new(Kind::OutOfDate, base, reason, remedy);
        (must_catch_up && tide.merge_blocks != MergeBlocks::Ignore)
            .then(|| blocker.awaiting([now.author.login.clone()]))
    }
}

pub fn running(name: &str) -> Blocker {
    let remedy = "Nobody need act; it has only to finish.";
    Blocker::new(Kind::CheckPending, name, format!("{name} is running."), remedy)
}

fn unless_passed(
    now: &Present,
    name: &str,
    state: Option<CheckState>,
    rerun: Option<String>,
) -> Option<Blocker> {
    let (kind, what, remedy, command) = match state {
        Some(CheckState::Passed) => return None,
        Some(CheckState::Failed) => {
            (Kind::CheckFailed, "has failed", "The author fixes it, or it is run again.", rerun)
        }
        Some(CheckState::Pending) => return Some(running(name)),
        Some(CheckState::Unreleased) => (
            Kind::CheckUnreleased,
            "waits for permission to run",
            "A maintainer reads the change, and lets its tests run.",
            Some(OK_TO_TEST.to_owned()),
        ),
        None => (Kind::CheckMissing, "has not reported", "It runs and passes.", rerun),
    };
    let blocker =
        Blocker { command, ..Blocker::new(kind, name, format!("{name} {what}."), remedy) };
    Some(blocker.awaiting((kind == Kind::CheckFailed).then(|| now.author.login.clone())))
}
