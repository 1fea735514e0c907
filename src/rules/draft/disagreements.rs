//! In shadow mode: where the merge verdict and the jobs are not what Prow's statuses show.

use crate::domain::{BlockerKind as Kind, Checks, Disagreement, Pull, StatusState};
use crate::rules::view::Present;
use crate::rules::{jobs, repo_jobs};

/// Whatever ours is called.
const PROWS_MERGE_STATUS: &str = "tide";

pub fn with_prow(now: &Present) -> Vec<Disagreement> {
    let pull = now.open_pull().filter(|_| now.config.shadow);
    // As GitHub shows them, without the starts that this decision only pretends.
    let Some((pull, checks)) = pull.and_then(|pull| Some((pull, pull.checks.as_ref()?))) else {
        return Vec::new();
    };
    about_merging(now, checks).into_iter().chain(about_jobs(now, pull, checks)).collect()
}

/// Both bots take a pull request into the pool before they test it on the latest base.
fn about_merging(now: &Present, checks: &Checks) -> Option<Disagreement> {
    let verdict = now.findings.verdict.as_ref().filter(|verdict| verdict.governed);
    let mut blockers = verdict.iter().flat_map(|verdict| &verdict.blockers);
    let blocker = blockers.find(|it| !matches!(it.kind, Kind::StaleBase | Kind::Behind));
    let (wanted, status) =
        (verdict.is_some() && blocker.is_none(), checks.status(PROWS_MERGE_STATUS));
    if wanted == status.is_some_and(|status| status.state == StatusState::Success) {
        return None;
    }
    let reason = match (status, blocker) {
        (None, _) => "Prow has set no merge status on it.".to_owned(),
        (Some(status), _) if wanted => format!("Prow says: {}", status.description),
        (_, Some(blocker)) => blocker.reason.clone(),
        (_, None) => "No merge query covers the repository.".to_owned(),
    };
    Some(Disagreement { job: None, wanted, reason })
}

fn about_jobs(now: &Present, pull: &Pull, checks: &Checks) -> Vec<Disagreement> {
    let disagreement = |job: &str, wanted, reason: &str| Disagreement {
        job: Some(job.to_owned()),
        wanted,
        reason: reason.to_owned(),
    };
    let starts_jobs =
        now.config.plugins.contains("trigger") && !pull.draft && pull.conflicts != Some(true);
    let mut unrun = jobs::automatic(now);
    unrun.retain(|job| {
        let is_ours = !job.skip_report && !job.is_left_to_prow() && repo_jobs::may_start(now, job);
        starts_jobs && is_ours && checks.status(&job.context).is_none() && now.trusts_pull()
    });
    let unrun = unrun.into_iter().map(|job| {
        disagreement(&job.context, true, "It is automatic here, and Prow has not run it.")
    });
    let known = jobs::presubmits(now);
    // Only Prow's jobs name their base.
    let unknown = checks.statuses.iter().filter(|status| {
        jobs::base_in(&status.description).is_some()
            && !known.iter().any(|job| job.context.eq_ignore_ascii_case(&status.context))
    });
    let unknown = unknown.map(|status| {
        disagreement(&status.context, false, "Prow has run it, and the config has no such job.")
    });
    unrun.chain(unknown).collect()
}
