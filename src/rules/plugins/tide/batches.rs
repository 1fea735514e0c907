//! A pull request's part in a pool that makes batches: what it tells the pool, and what it does
//! on the pool's word.

use std::collections::BTreeSet;

use jiff::SignedDuration;

use crate::config::{Batch, MergeBlocks, Tide};
use crate::domain::{
    Addressee, BlockerKind as Kind, CommentKey, MergeVerdict, Message, PoolEntry, PoolPlace,
    PoolStanding, Pull,
};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effects, Record};
use crate::rules::jobs;
use crate::rules::verdict::{self, Demands};
use crate::rules::view::Present;

/// For whichever of the pool's read and ours has lagged to catch up.
const LOOK_AGAIN: SignedDuration = SignedDuration::from_secs(10);

/// Turns the place that it would have without batches into the one that the pool gives it.
pub fn join(
    now: &Present,
    effects: &mut Effects,
    pull: &Pull,
    tide: &Tide,
    verdict: &mut MergeVerdict,
) {
    let has_queue = pull.merging.as_ref().is_some_and(|github| github.has_queue);
    let Some(batch) = tide.batch.as_ref().filter(|_| verdict.place.is_some() && !has_queue) else {
        return;
    };
    let (standing, entry) =
        (&now.input.pool.standing, Box::new(entry(now, pull, tide, batch, verdict)));
    if matches!(standing, PoolStanding::Alone(_)) {
        verdict.entry = Some(entry);
        return;
    }
    let has_passed = verdict.place != Some(PoolPlace::Testing)
        && verdict.blockers.iter().all(|it| matches!(it.kind, Kind::StaleBase | Kind::Behind));
    let is_new = |at| effects.waits(now, at, verdict::TIME_TO_QUEUE);
    if !has_passed || verdict::checks_due_from(now).is_some_and(is_new) {
        verdict.place = None;
        return;
    }
    verdict.place = Some(PoolPlace::Batched);
    for blocker in &mut verdict.blockers {
        blocker.remedy = format!("The pool sees to it. {standing}");
    }
    if let PoolStanding::Landing { head, method, onto, jobs, .. } = standing {
        let is_covered = entry.alone.is_none() && entry.jobs.is_subset(jobs);
        if is_covered && (head, *method, onto) == (&pull.head, verdict.method, &pull.base_tip) {
            // The batch has passed for it, on this very base.
            (verdict.place, verdict.blockers) = (Some(PoolPlace::Ready), Vec::new());
        } else {
            effects.wake_in(LOOK_AGAIN);
        }
    }
    verdict.entry = Some(entry);
}

fn entry(
    now: &Present,
    pull: &Pull,
    tide: &Tide,
    batch: &Batch,
    verdict: &MergeVerdict,
) -> PoolEntry {
    let mut required = verdict::required_jobs(now, &tide.contexts(&pull.base_branch));
    required.retain(|job| !jobs::has_passed_on_any_base(now, job));
    PoolEntry {
        jobs: required.iter().map(|job| job.name.clone()).collect(),
        workflows: if batch.test_branch {
            minded_workflows(now, pull, tide)
        } else {
            BTreeSet::new()
        },
        fresh_on: verdict.blockers.is_empty().then(|| pull.base_tip.clone()),
        alone: why_alone(now, pull, tide, batch),
        reread_for: match now.input.pool.standing {
            // A read that lags may lack the very hold that the reread is for.
            PoolStanding::Passed(_) if now.lags() => None,
            PoolStanding::Passed(batch) | PoolStanding::Landing { batch, .. } => Some(batch),
            _ => None,
        },
        retested_at: now.journal.merge.retested_at,
        test_branch: batch.test_branch,
        forks: batch.forks,
    }
}

fn minded_workflows(now: &Present, pull: &Pull, tide: &Tide) -> BTreeSet<String> {
    let Some(checks) = now.checks() else { return BTreeSet::new() };
    let (demands, mut contexts) = (Demands::new(now, pull, Some(tide)), checks.contexts());
    contexts.retain(|context| demands.minds(context.name));
    let minded = checks.runs.iter().filter(|run| contexts.iter().any(|it| it.run == Some(run.id)));
    minded.map(|run| run.name.clone()).collect()
}

fn why_alone(now: &Present, pull: &Pull, tide: &Tide, batch: &Batch) -> Option<String> {
    let changes_ci = || {
        let is_ci =
            |path: &&str| path.get(..8).is_some_and(|it| it.eq_ignore_ascii_case(".github/"));
        now.changed_paths().iter().any(is_ci)
    };
    let has_workflows = now.checks().is_some_and(|checks| !checks.runs.is_empty());
    // A batch's result is on the batch's commit, where GitHub's own rules do not look.
    let unrun = verdict::stale_jobs(now, pull, tide).into_iter().find(|job| {
        jobs::result(now, job).is_none()
            && (!job.run_before_merge || Demands::requires(now, pull, &job.context))
    });
    Some(if now.journal.merge.must_catch_up {
        format!("{} requires branches to be up to date.", pull.base_branch)
    } else if let Some(why) = may_be_refused(now, pull, tide) {
        why
    } else if let Some(why) = jobs::why_no_batch(now, pull, tide) {
        why
    } else if pull.from_fork && changes_ci() {
        "It is from a fork, and changes .github/.".to_owned()
    } else if pull.from_fork && batch.test_branch && !batch.forks {
        "It is from a fork.".to_owned()
    } else if has_workflows && tide.update_branch && !batch.test_branch {
        "Its workflows cannot run on a batch without tide.batch.test_branch.".to_owned()
    } else {
        format!("{} has yet to run on it.", unrun?.context)
    })
}

/// A refusal in mid-landing would leave the base on a tree that nobody has tested.
fn may_be_refused(now: &Present, pull: &Pull, tide: &Tide) -> Option<String> {
    if !now.journal.merge.is_blocked || tide.merge_blocks == MergeBlocks::Ignore {
        return None;
    }
    if !Demands::new(now, pull, Some(tide)).include_own_status {
        return Some("GitHub says that the branch's rules block it.".to_owned());
    }
    // Our own status is enough for GitHub to say so, and would hide any other reason.
    let rule = verdict::protection_in_force(now, pull).find_map(|it| it.other_rules.first())?;
    Some(format!("Only GitHub can judge the rule {rule}."))
}

/// Passes the pool's news on to the author, once.
pub fn tell(now: &Present, effects: &mut Effects) {
    let Some(pull) = &now.snapshot.pull else { return };
    let thrown_out = verdict::ejection(now).map(|out| {
        let message = Message::new("thrown_out")
            .with("base", &out.tested_on)
            .with("commit", &out.commit)
            .with("failures", out.failures)
            .with("check", &out.check.name)
            .with("url", &out.check.url)
            .with("timed_out", out.check.timed_out)
            .with("can_retest", now.config.plugins.contains("trigger"));
        let why = format!("thrown out of the merge pool, as it failed {}", out.check.name);
        (CommentKey::about("thrown-out", &out.commit), out.batch, why, message)
    });
    let stopped = now.input.pool.stop.as_ref().map(|stop| {
        let message = Message::new("landing_stopped")
            .with("batch", stop.batch)
            .with("reason", &stop.reason)
            .with("landed", &stop.landed)
            .with("left", &stop.left);
        let why = format!("its landing stopped here. {}", stop.reason);
        (CommentKey::about("landing-stopped", stop.batch), stop.batch, why, message)
    });
    for (key, batch, why, message) in thrown_out.into_iter().chain(stopped) {
        if !now.journal.ci.told.contains(&key) {
            effects.keep(Record::Told(key.clone()));
            let cause = now.own_cause(format!("batch {batch}"));
            let author = Addressee { key, actor: now.author.clone(), url: cause.url.clone() };
            effects.accept(&cause, why);
            let cause = Cause { reply_to: Some(author), ..cause };
            effects.tell(&cause, message.with("branch", &pull.base_branch));
        }
    }
}
