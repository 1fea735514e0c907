//! Jobs in the repository's own files, whose definitions a pull request can change.

use super::effects::Effects;
use super::view::Present;
use super::{jobs, verdict};
use crate::config::{JobFiles, Presubmit, RepoJobs, Tide};
use crate::domain::{Blocker, BlockerKind as Kind, Context, Message, Pull};

const TOPIC: &str = "job-files";

/// An lgtm or a `/test` lets other jobs run once. Where `/ok-to-test` is off, they are all there is.
pub fn may_start(now: &Present, job: &Presubmit) -> bool {
    !job.is_in_repo || is_trusted(now)
}

fn is_trusted(now: &Present) -> bool {
    now.config.trigger.ignore_ok_to_test || now.trusts_pull()
}

/// Whether this is somebody else's check, which the pull request would make optional by giving its
/// name to a job.
pub fn would_hide(now: &Present, context: &Context) -> bool {
    let is_its_result = |job: &Presubmit| {
        let names_a_base = |text| jobs::base_in(text).is_some();
        context.description.is_some_and(|it| names_a_base(it) || jobs::record(now, job).is_some())
    };
    let hides = |job: &Presubmit| {
        let is_ignored = job.is_in_repo && (job.optional || job.skip_report);
        is_ignored && context.is_named(&job.context) && (job.skip_report || !is_its_result(job))
    };
    jobs::presubmits(now).into_iter().any(hides) && are_changed(now)
}

/// The jobs that it must pass are then its own, and not those of a batch.
pub fn are_changed(now: &Present) -> bool {
    !matches!(now.config.repo_jobs, RepoJobs::Off)
        && now.changed_paths().into_iter().any(JobFiles::could_be_in)
}

pub fn blocker(now: &Present, pull: &Pull, tide: &Tide) -> Option<Blocker> {
    let unreadable = |file: &str, reason| {
        let remedy = "A pull request mends the file. That one is judged by the mended jobs.";
        Some(Blocker::new(Kind::Config, file, reason, remedy))
    };
    match &now.config.repo_jobs {
        RepoJobs::Off => None,
        RepoJobs::Unread(_) => {
            unreadable(JobFiles::FILE, "Its jobs have not been read.".to_owned())
        }
        RepoJobs::Broken(broken) => unreadable(&broken.file, format!("Cannot read {broken}.")),
        RepoJobs::Read => {
            let required = verdict::required_jobs(now, &tide.contexts(&pull.base_branch));
            // One that changes them may have removed every job that it would have to pass.
            let has_a_say = required.iter().any(|job| job.is_in_repo) || are_changed(now);
            if !has_a_say || is_trusted(now) {
                return None;
            }
            let reason =
                "The repository's own jobs run only for a trusted pull request.".to_owned();
            let remedy = "A trusted person vouches for the pull request.";
            let blocker = Blocker::new(Kind::CheckUnreleased, JobFiles::FILE, reason, remedy);
            Some(blocker.cleared_by("/ok-to-test"))
        }
    }
}

/// Tells only a pull request that changes the files, and not all those on a broken base.
pub fn point_out_mistake(now: &Present, effects: &mut Effects) {
    match &now.config.repo_jobs {
        RepoJobs::Broken(problem) if are_changed(now) => effects
            .post_standing(TOPIC, Message::new("repo_config_broken").with("problem", problem)),
        _ => effects.remove_standing(TOPIC),
    }
}
