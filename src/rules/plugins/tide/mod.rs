//! Merging: keeps the status, the place in the pool, and takes the step that the verdict calls for.

mod pool;
mod status;
mod steps;

use jiff::SignedDuration;

use self::pool::{REFUSAL, is_in_queue};
use crate::config::{self, RepoConfig};
use crate::domain::{
    BlockerKind as Kind, MergeStep, MergeVerdict, PoolPlace, Pull, Stance, Status,
};
use crate::rules::cue::Said;
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::turn::Turn;
use crate::rules::verdict;

pub struct Tide;

/// How often to look at what sends us no webhook that we act on.
const SLOW_POLL: SignedDuration = SignedDuration::from_mins(15);
const QUEUE_POLL: SignedDuration = SignedDuration::from_mins(5);

impl Plugin for Tide {
    fn plugin(&self) -> &'static str {
        "tide"
    }

    fn about(&self) -> &'static str {
        "Keeps the merge status, and merges what meets a query in `tide.queries`. `Depends-on: #12` in a description makes it wait for that pull request."
    }

    fn counts_reviews(&self, _: &RepoConfig) -> bool {
        true
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        let Some(tide) = &config.tide else { return Reads::NOTHING };
        let files = Reads::FILES.when(tide.update_branch || !config.presubmits.is_empty());
        Reads::CHECKS
            | Reads::MERGING
            | Reads::CONFLICTS
            | files
            | Reads::ISSUES.when(tide.blocker_label.is_some())
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let queries = turn.input.config.tide.iter().flat_map(|tide| &tide.queries);
        if let Some((verdict, cue)) = said.verdict
            && queries.into_iter().any(|query| query.review_approved_required)
            && turn.input.facts.access(&said.comment.author).is_some_and(|access| access.writes)
        {
            turn.take_stance(
                cue,
                Stance::Reviewed(*verdict),
                "counts towards reviewApprovedRequired",
            );
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let Some(tide) = &turn.input.config.tide else { return };
        let Some(pull) = turn.open_pull() else {
            turn.remove_notice(REFUSAL);
            return watch_blocker_issue(turn, tide);
        };
        if turn.readied {
            let cue = turn.own_cue(verdict::READIED);
            turn.accept(&cue, "checks that skip drafts get a moment to start");
        }
        remember_checks(turn);
        pool::follow_update(turn, pull);
        pool::review_refusal(turn, pull);
        let mut verdict = verdict::assess(turn, pull, tide);
        verdict.place = pool::place(turn, pull, tide, &verdict);
        if steps::take(turn, pull, tide, &verdict) {
            verdict = MergeVerdict {
                place: Some(PoolPlace::Testing),
                ..verdict::assess(turn, pull, tide)
            };
        }
        set_timers(turn, pull, &verdict);
        let (state, mut text) = status::describe(pull, tide, &verdict);
        if tide.display_all_queries {
            text += &verdict::alternatives(turn, pull, tide);
        }
        verdict.status = Some((state, text));
        status::post(turn, pull, tide, &verdict);
        turn.verdict = Some(verdict);
    }
}

fn watch_blocker_issue(turn: &mut Turn, tide: &config::Tide) {
    let Some(label) = tide.blocker_label.as_ref().filter(|_| !turn.is_pull()) else { return };
    let snapshot = turn.input.snapshot;
    // By what GitHub shows, since that is what the pull requests will be told.
    let is_labelled = snapshot.subjects.iter().any(|subject| subject.label() == Some(label));
    let blocks_as =
        (is_labelled && snapshot.status == Status::Open).then(|| snapshot.title.clone());
    let was_labelled = is_labelled
        || turn.journal.switched.iter().any(|(subject, _)| subject.label() == Some(label));
    let is_first_look = turn.input.journal.opened_at.is_none();
    turn.changes_verdicts =
        blocks_as != turn.journal.merge.blocks_as || is_first_look && was_labelled;
    turn.journal.merge.blocks_as = blocks_as;
    if turn.has_label(label) != is_labelled {
        turn.wake_in(SignedDuration::ZERO);
    }
}

/// Of Actions only whole runs, since the names of their jobs can differ from attempt to attempt.
fn remember_checks(turn: &mut Turn) {
    let Some(checks) = &turn.checks else { return };
    let of_apps = checks
        .check_runs
        .iter()
        .filter(|check| check.run.is_none() && !check.ours)
        .map(|check| &check.name);
    turn.journal.ci.seen.extend(checks.runs.iter().map(|run| &run.name).chain(of_apps).cloned());
}

fn set_timers(turn: &mut Turn, pull: &Pull, verdict: &MergeVerdict) {
    let has = |kind| verdict.blockers.iter().any(|it| it.kind == kind);
    let is_all_that_is_left = |kind| verdict.blockers.len() == 1 && has(kind);
    if let Some(at) = verdict::checks_due_from(turn).filter(|_| is_all_that_is_left(Kind::NoChecks))
    {
        turn.waits(at, verdict::TIME_TO_QUEUE);
    }
    let awaits_settings = is_all_that_is_left(Kind::Method)
        || is_all_that_is_left(Kind::Refused) && turn.journal.merge.refusal.is_none();
    if has(Kind::Dependency) || awaits_settings {
        turn.wake_in(SLOW_POLL);
    }
    if is_in_queue(pull) || matches!(turn.merge_step, Some(MergeStep::Enqueue)) {
        turn.wake_in(QUEUE_POLL);
    }
}
