//! Merging: keeps the status, the place in the pool, and takes the step that the verdict calls for.

use jiff::SignedDuration;
use serde_json::json;

use crate::config::{self, MergeBlocks, RepoConfig};
use crate::domain::{
    BlockerKind as Kind, CheckState, Journal, MergeRefusal, MergeStep, MergeVerdict, Message, Note,
    PoolPlace, Pull, Stance, Status, StatusOrder, StatusState, Subject,
};
use crate::rules::cue::Said;
use crate::rules::feature::{Feature, Reads};
use crate::rules::turn::Turn;
use crate::rules::{jobs, verdict};

pub struct Tide;

const REFUSAL: &str = "merge-refused";
const FIRST_RETRY: SignedDuration = SignedDuration::from_mins(10);
/// For GitHub to push an update, and then for its checks to finish.
const UPDATE_TIME: SignedDuration = SignedDuration::from_mins(5);
const TESTING_TIME: SignedDuration = SignedDuration::from_hours(2);
/// For the checks of the head before our update to show on the new one.
const REAPPEARING_TIME: SignedDuration = SignedDuration::from_mins(15);
const UPDATE_TRIES: u32 = 3;
/// How often to look at what sends us no webhook that we act on.
const SLOW_POLL: SignedDuration = SignedDuration::from_mins(15);
const QUEUE_POLL: SignedDuration = SignedDuration::from_mins(5);
const CONFLICT_READS_IN_TURN: u32 = 2;

impl Feature for Tide {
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
            && turn.input.facts.access(&said.comment.author).is_some()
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
        follow_update(turn, pull);
        review_refusal(turn, pull);
        let mut verdict = verdict::assess(turn, pull, tide);
        verdict.place = place(turn, pull, tide, &verdict);
        if act(turn, pull, tide, &verdict) {
            verdict = MergeVerdict {
                place: Some(PoolPlace::Testing),
                ..verdict::assess(turn, pull, tide)
            };
        }
        set_timers(turn, pull, &verdict);
        let (state, mut text) = status(pull, tide, &verdict);
        if tide.display_all_queries {
            text += &verdict::alternatives(turn, pull, tide);
        }
        verdict.status = Some((state, text));
        post_status(turn, pull, tide, &verdict);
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

/// Ends the waits that our own update of the branch could otherwise keep up for ever.
fn follow_update(turn: &mut Turn, pull: &Pull) {
    let Some((from, at)) = turn.journal.merge.updating.clone() else { return };
    if from == pull.head {
        if !turn.waits(at, UPDATE_TIME) {
            let record = &mut turn.journal.merge;
            (record.updating, record.refusals) = (None, record.refusals.saturating_add(1));
            if record.refusals >= UPDATE_TRIES {
                let reason = "it did not update the branch".to_owned();
                let at = turn.input.snapshot.read_at;
                record.refusal = Some(MergeRefusal { reason, at, expires: true });
            }
        }
        return;
    }
    // A workflow that ran on `opened` or on a label never comes for the update. That some other
    // has passed shows that Actions is not simply down.
    let runs = turn.checks.as_ref().map(|checks| checks.runs.clone()).unwrap_or_default();
    if runs.iter().any(|run| run.state == CheckState::Passed) && !turn.waits(at, REAPPEARING_TIME) {
        let Journal { ci, check_history, .. } = &mut turn.journal;
        ci.seen.retain(|name| {
            runs.iter().any(|run| run.name == *name)
                || check_history.iter().any(|it| it.head == pull.head && it.name == *name)
        });
    }
}

fn is_in_queue(pull: &Pull) -> bool {
    pull.merging.as_ref().is_some_and(|github| github.in_queue)
}

fn review_refusal(turn: &mut Turn, pull: &Pull) {
    let read_at = turn.input.snapshot.read_at;
    if turn.pushed {
        turn.remove_notice(REFUSAL);
    }
    if let Some(refusal) = turn.journal.merge.refusal.clone() {
        let wait = FIRST_RETRY * (1 << turn.journal.merge.refusals.saturating_sub(1).min(5));
        if turn.stirred_by.is_some()
            || is_in_queue(pull)
            || refusal.expires && !turn.waits(refusal.at, wait)
        {
            turn.journal.merge.refusal = None;
        }
    }
    if !is_in_queue(pull) && turn.journal.merge.enqueued.take().is_some() {
        let reason = "it was taken out of the merge queue".to_owned();
        turn.journal.merge.refusal = Some(MergeRefusal { reason, at: read_at, expires: false });
    }
    if let Some(refusal) = &turn.journal.merge.refusal {
        turn.post_notice(
            REFUSAL,
            Message::new("merge_refused")
                .with("reason", &refusal.reason)
                .with("expires", refusal.expires),
        );
    }
}

fn place(
    turn: &mut Turn,
    pull: &Pull,
    tide: &config::Tide,
    verdict: &MergeVerdict,
) -> Option<PoolPlace> {
    let has = |kind| verdict.blockers.iter().any(|it| it.kind == kind);
    // A job that somebody else started is never marked as timed out, and must not hold the pool.
    let mut running = jobs::presubmits(turn);
    running.retain(|job| {
        let result = jobs::result(turn, job).filter(|it| it.state.is_awaited());
        result.is_some_and(|result| turn.waits(result.at, job.timeout))
    });
    let is_presubmit = |name: &str| running.iter().any(|job| job.context == name);
    let has_unrun_jobs = || {
        verdict::stale_jobs(turn, pull, tide).iter().any(|job| jobs::result(turn, job).is_none())
    };
    let is_queued_untested = is_in_queue(pull) && has_unrun_jobs();
    let updating = turn.journal.merge.updating.clone();
    let is_updating = updating.is_some_and(|(from, at)| {
        turn.waits(at, if from == pull.head { UPDATE_TIME } else { TESTING_TIME })
    });
    let lacks_only_tests = verdict.blockers.iter().all(|blocker| match blocker.kind {
        Kind::StaleBase | Kind::Behind => true,
        Kind::CheckPending => is_updating || is_presubmit(&blocker.subject),
        Kind::CheckMissing | Kind::NoChecks => is_updating,
        _ => false,
    });
    let awaits_update = is_updating
        && turn.journal.merge.updating.as_ref().is_some_and(|(from, _)| *from == pull.head);
    let is_running = has(Kind::CheckPending) || has(Kind::CheckMissing) || has(Kind::NoChecks);
    Some(match verdict.blockers.is_empty() {
        _ if !lacks_only_tests => return None,
        // The queue stands in for a test on the latest base, not for the head's own results.
        _ if is_in_queue(pull) && is_running || is_queued_untested => return None,
        _ if is_in_queue(pull) => PoolPlace::HandedOver,
        true if tide.merge => PoolPlace::Ready,
        true => PoolPlace::HandedOver,
        false if awaits_update || is_running && !has(Kind::StaleBase) => PoolPlace::Testing,
        false => PoolPlace::Stale,
    })
}

/// Whether it set tests going.
fn act(turn: &mut Turn, pull: &Pull, tide: &config::Tide, verdict: &MergeVerdict) -> bool {
    let cue = turn.own_cue("merge");
    match (verdict.place, turn.input.turn_for) {
        (None, _) if is_in_queue(pull) => {
            turn.accept(&cue, format!("leaving the merge queue. {}", verdict.blockers[0].reason));
            (turn.journal.merge.enqueued, turn.merge_step) = (None, Some(MergeStep::Dequeue));
        }
        (Some(PoolPlace::Ready), Some(_)) => {
            // Something announced may be a hold, and a merge cannot be taken back.
            let is_unsure = pull.conflicts.is_none()
                && turn.journal.merge.unknown_reads <= CONFLICT_READS_IN_TURN;
            let awaits_labels = !shows_labels(turn, tide);
            if awaits_labels {
                turn.wake_in(SignedDuration::from_secs(1));
            }
            turn.keeps_turn = is_unsure || awaits_labels || turn.lags;
            if !turn.keeps_turn {
                turn.merge_step = Some(merge(turn, pull, tide, verdict));
            }
        }
        (Some(PoolPlace::Stale), Some(PoolPlace::Stale)) => {
            if verdict.blockers.iter().any(|it| it.kind == Kind::Behind) {
                turn.accept(
                    &cue,
                    format!("bringing the branch up to date with {}", pull.base_branch),
                );
                turn.journal.merge.updating =
                    Some((pull.head.clone(), turn.input.snapshot.read_at));
                turn.merge_step = Some(MergeStep::UpdateBranch);
                turn.wake_in(UPDATE_TIME);
                return true;
            }
            for job in verdict::stale_jobs(turn, pull, tide) {
                turn.accept(
                    &cue,
                    format!("running {} on the latest {}", job.name, pull.base_branch),
                );
                jobs::start(turn, &turn.cue_for_author("merge", "jobs"), job);
            }
            return true;
        }
        _ => {}
    }
    false
}

/// Whether GitHub already shows the labels that the verdict rests on, and not just our plan.
fn shows_labels(turn: &Turn, tide: &config::Tide) -> bool {
    let mut named =
        tide.queries.iter().flat_map(|it| it.labels.iter().flatten().chain(&it.missing_labels));
    named.all(|label| {
        turn.has_label(label)
            == turn.input.snapshot.subjects.contains(&Subject::Label(label.clone()))
    })
}

fn merge(turn: &Turn, pull: &Pull, tide: &config::Tide, verdict: &MergeVerdict) -> MergeStep {
    if pull.merging.as_ref().is_some_and(|github| github.has_queue) {
        return MergeStep::Enqueue;
    }
    let (repo, number, author) =
        (&turn.input.snapshot.repo.name, turn.input.snapshot.key.number, &turn.author().login);
    let labels: Vec<_> = turn.labels().map(|name| json!({"Name": name})).collect();
    let raw = json!({
        "Number": number, "Title": turn.title, "Body": turn.body, "Author": {"Login": author},
        "BaseRef": {"Name": pull.base_branch}, "HeadRefName": pull.head_branch, "HeadRefOID": pull.head,
        "Repository": {"Name": repo.name(), "NameWithOwner": repo, "Owner": {"Login": repo.org()}},
        "Labels": {"Nodes": labels}, "Milestone": turn.milestone.as_ref().map(|title| json!({"Title": title})),
    });
    let data = json!({
        "Number": number, "Title": turn.title, "Body": turn.body, "AuthorLogin": author, "Org": repo.org(),
        "Repo": repo.name(), "NameWithOwner": repo, "BaseRefName": pull.base_branch,
        "HeadRefName": pull.head_branch, "HeadRefOID": pull.head, "GitHub": raw,
    });
    let render = |template: &Option<config::GoTemplate>| {
        template.as_ref()?.render(&data, &str::to_owned).ok()
    };
    let title = render(&tide.commit_title).filter(|title| !title.trim().is_empty());
    MergeStep::Merge { method: verdict.method, title, body: render(&tide.commit_body) }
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

fn status(pull: &Pull, tide: &config::Tide, verdict: &MergeVerdict) -> (StatusState, String) {
    let is_noted = tide.merge_blocks == MergeBlocks::Permit
        && pull.merging.as_ref().is_some_and(|it| it.blocked && !it.has_queue);
    let clear = match verdict.place {
        // The queue tests against the latest base by itself.
        _ if is_in_queue(pull) && verdict.place.is_some() => "In the merge pool.",
        _ if !verdict.blockers.is_empty() => return verdict::summary(&verdict.blockers),
        Some(PoolPlace::HandedOver) => "Ready to merge.",
        _ if is_noted => "In the merge pool, though GitHub's own rules may still block it.",
        _ => "In the merge pool.",
    };
    (StatusState::Success, clear.to_owned())
}

fn post_status(turn: &mut Turn, pull: &Pull, tide: &config::Tide, verdict: &MergeVerdict) {
    let (snapshot, siblings) = (turn.input.snapshot, turn.input.siblings);
    let Some(own) = &verdict.status else { return };
    let all = siblings.iter().map(|it| (it.number, &it.status)).chain([(snapshot.key.number, own)]);
    let Some((number, (state, text))) =
        all.min_by_key(|(number, (state, _))| (std::cmp::Reverse(*state), *number))
    else {
        return;
    };
    let text = if siblings.is_empty() { text.clone() } else { format!("#{number}: {text}") };
    let page = turn
        .input
        .public_url
        .map(|root| format!("{}/pr/{}/{number}", root.trim_end_matches('/'), snapshot.repo.name));
    let url = page.as_deref().or(tide.target_url.as_deref());
    turn.derive_status(
        StatusOrder::new(&pull.head, &tide.status_context, *state, &text).linking(url),
    );

    for received in turn.input.notes {
        let Note::Grouped(commit) = &received.note else { continue };
        let (state, text) = match verdict.place {
            Some(_) => (StatusState::Success, "Nothing blocks it."),
            None => (StatusState::Failure, own.1.as_str()),
        };
        turn.set_status(StatusOrder::new(commit, &tide.status_context, state, text).linking(url));
    }
}
