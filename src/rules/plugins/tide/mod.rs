//! Merging: keeps the status, the place in the pool, and takes the step that the verdict calls for.

mod batches;
mod flakes;
mod pool;
mod status;
mod steps;

use std::collections::BTreeSet;

use jiff::SignedDuration;

use self::pool::{QUEUE_POLL, REFUSAL, is_in_queue};
use crate::config::{self, RepoConfig};
use crate::domain::{
    BlockerKind as Kind, MergeFacts, MergeRecord, MergeVerdict, PoolPlace, Pull, Status,
};
use crate::rules::effects::{Effects, Finding, Record};
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::verdict;
use crate::rules::view::Present;

pub struct Tide;

/// How often to look at what sends us no webhook that we act on.
const SLOW_POLL: SignedDuration = SignedDuration::from_mins(15);

impl Plugin for Tide {
    fn name(&self) -> &'static str {
        "tide"
    }

    fn about(&self) -> &'static str {
        "Keeps the merge status, and merges what meets a query in `tide.queries`. `Depends-on: #12` in a description makes it wait for that pull request."
    }

    fn counts_reviews(&self, _: &RepoConfig) -> bool {
        true
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        let Some(tide) = &config.tide else { return Reads::empty() };
        Reads::CHECKS
            | Reads::MERGING
            | Reads::CONFLICTS
            | Reads::FILES
            | Reads::ISSUES.when(tide.blocker_label.is_some())
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[
            (Stage::RequiredLabels, follow_waits),
            (Stage::Reruns, flakes::rerun),
            (Stage::Merge, take_step),
            (Stage::MergeStatus, report),
            (Stage::MergeStatus, batches::tell),
        ]
    }
}

/// Brings the record up to date, so that the verdict can rest on it.
fn follow_waits(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return effects.remove_standing(REFUSAL) };
    if now.news.readied {
        effects.accept(
            &now.own_cause("ready for review"),
            "checks that skip drafts get a moment to start",
        );
    }
    let (mut record, mut seen) = (now.journal.merge.clone(), checks_seen(now));
    pool::follow_update(now, effects, pull, &mut record, &mut seen);
    pool::review_refusal(now, effects, pull, &mut record);
    if let Some(MergeFacts { must_catch_up: Some(must_catch_up), blocked, .. }) = pull.merging {
        (record.must_catch_up, record.is_blocked) = (must_catch_up, blocked);
    }
    effects.keep(Record::Merge(record));
    effects.keep(Record::SeenChecks(seen));
}

fn take_step(now: &Present, effects: &mut Effects) {
    let Some(tide) = &now.config.tide else { return };
    let Some(pull) = now.open_pull() else { return watch_blocker_issue(now, effects, tide) };
    let mut verdict = verdict::assess(now, pull, tide);
    verdict.place = pool::place(now, effects, pull, tide, &verdict);
    verdict.is_overtaken = pool::is_overtaken(now, pull, &verdict);
    batches::join(now, effects, pull, tide, &mut verdict);
    steps::take(now, effects, pull, tide, &verdict);
    effects.find(Finding::Verdict(verdict));
}

fn report(now: &Present, effects: &mut Effects) {
    let (Some(tide), Some(pull), Some(verdict)) =
        (&now.config.tide, now.open_pull(), &now.findings.verdict)
    else {
        return;
    };
    let mut verdict = match now.findings.started_tests {
        true => MergeVerdict {
            place: Some(PoolPlace::Testing),
            entry: verdict.entry.clone(),
            ..verdict::assess(now, pull, tide)
        },
        false => verdict.clone(),
    };
    set_timers(now, effects, pull, &verdict);
    let (state, mut text) = status::describe(pull, tide, &verdict, &now.input.pool.standing);
    if tide.display_all_queries {
        text += &verdict::alternatives(now, pull, tide);
    }
    verdict.status = Some((state, text));
    status::post(now, effects, pull, tide, &verdict);
    effects.find(Finding::Verdict(verdict));
}

fn watch_blocker_issue(now: &Present, effects: &mut Effects, tide: &config::Tide) {
    let Some(label) = tide.blocker_label.as_ref().filter(|_| !now.is_pull) else { return };
    let snapshot = now.snapshot;
    // By what GitHub shows, since that is what the pull requests will be told.
    let is_labelled = snapshot.subjects.iter().any(|subject| subject.label() == Some(label));
    let blocks_as =
        (is_labelled && snapshot.status == Status::Open).then(|| snapshot.title.clone());
    let was_labelled = is_labelled
        || now.journal.switched.iter().any(|(subject, _)| subject.label() == Some(label));
    if blocks_as != now.journal.merge.blocks_as || now.is_new_to_us() && was_labelled {
        effects.find(Finding::ChangesVerdicts);
    }
    effects.keep(Record::Merge(MergeRecord { blocks_as, ..now.journal.merge.clone() }));
    if now.has_label(label) != is_labelled {
        effects.wake_in(SignedDuration::ZERO);
    }
}

/// Of Actions only whole runs, since the names of their jobs can differ from attempt to attempt.
fn checks_seen(now: &Present) -> BTreeSet<String> {
    let names = now.checks().into_iter().flat_map(|checks| {
        let of_apps = checks.check_runs.iter().filter(|check| check.run.is_none() && !check.ours);
        checks.runs.iter().map(|run| &run.name).chain(of_apps.map(|check| &check.name))
    });
    names.chain(&now.journal.ci.seen).cloned().collect()
}

fn set_timers(now: &Present, effects: &mut Effects, pull: &Pull, verdict: &MergeVerdict) {
    let has = |kind| verdict.blockers.iter().any(|it| it.kind == kind);
    let is_all_that_is_left = |kind| verdict.blockers.len() == 1 && has(kind);
    if let Some(at) = verdict::checks_due_from(now).filter(|_| is_all_that_is_left(Kind::NoChecks))
    {
        effects.waits(now, at, verdict::TIME_TO_QUEUE);
    }
    let awaits_settings = is_all_that_is_left(Kind::Method)
        || is_all_that_is_left(Kind::Refused) && now.journal.merge.refusal.is_none();
    // Resolving one leaves nothing that a sweep would see, should its webhook be lost.
    let awaits_resolving = has(Kind::Conversation)
        && verdict
            .blockers
            .iter()
            .all(|it| it.kind == Kind::Conversation || it.kind >= Kind::CheckMissing);
    if has(Kind::Dependency)
        || has(Kind::Stack)
        || awaits_resolving
        || awaits_settings
        || !now.snapshot.gaps.is_empty()
    {
        effects.wake_in(SLOW_POLL);
    }
    if is_in_queue(pull) {
        effects.wake_in(QUEUE_POLL);
    }
}
