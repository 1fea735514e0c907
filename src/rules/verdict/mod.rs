//! The one evaluation that feeds the status, the dashboard and the merge.

mod checks;
mod elsewhere;
mod protection;
mod query;
mod status;

use jiff::{SignedDuration, Timestamp};

pub use self::checks::{Demands, may_run_tests, required_jobs, running, stale_jobs};
pub use self::protection::in_force as protection_in_force;
pub use self::status::summary;
use crate::config::{MergeBlocks, RepoFile, Tide};
use crate::domain::{
    Blocker, BlockerKind as Kind, Ejection, MergeFacts, MergeMethod, MergeVerdict, Pull,
};
use crate::rules::view::Present;

/// One quick status must not pass for all of CI while the rest is still being queued.
pub const TIME_TO_QUEUE: SignedDuration = SignedDuration::from_secs(20);

/// The last thing that sets workflows going: a push, a retarget, a reopening or leaving draft.
pub fn checks_due_from(now: &Present) -> Option<Timestamp> {
    let (revision, journal) = (now.revision()?, &now.journal);
    let others = [revision.retargeted_at, journal.opened_at, journal.readied_at];
    others.into_iter().flatten().chain([revision.pushed_by]).max()
}

/// Where nothing merges by itself: what a person would wait for.
pub fn advise(now: &Present, pull: &Pull) -> MergeVerdict {
    let mut blockers = in_itself(now, pull);
    blockers.extend(query::unmet(now, pull, &query::customary(now)));
    blockers.extend(Demands::new(now, pull, None).unmet(now, pull));
    blockers.extend(elsewhere::layer_below(now, pull));
    blockers.sort_by_key(|blocker| blocker.kind);
    MergeVerdict { blockers, ..MergeVerdict::default() }
}

/// Leaves the place in the pool, and the status, to the caller.
pub fn assess(now: &Present, pull: &Pull, tide: &Tide) -> MergeVerdict {
    let demands = Demands::new(now, pull, Some(tide));
    let mut blockers = in_itself(now, pull);
    blockers.extend(
        query::unmet_of_each(now, pull, &tide.queries).into_iter().next().unwrap_or_default(),
    );
    blockers.extend(demands.unmet(now, pull));
    blockers.extend(ejection(now).map(|out| thrown_out(now, out)));
    blockers.extend(elsewhere::blocker_issues(now, pull, tide));
    blockers.extend(elsewhere::layer_below(now, pull));
    blockers.extend(elsewhere::dependencies(now));
    blockers.extend(crate::rules::repo_jobs::blocker(now, pull, tide));
    if now.config.repo_file_broken {
        let reason = format!("{} cannot be read.", RepoFile::PATH);
        let remedy = "Somebody mends it on the default branch, by a push or a merge by hand.";
        blockers.push(Blocker::new(Kind::Config, RepoFile::PATH, reason, remedy));
    }
    // What is missing may be a hold, a cancel or a failure.
    blockers.extend(now.snapshot.gaps.iter().map(|list| {
        let reason = format!("GitHub does not show one of its {list}.");
        Blocker::new(
            Kind::Refused,
            list,
            reason,
            "The bot asks again. If it stays so, a person merges.",
        )
    }));
    let method = method(now, pull, tide, &mut blockers);
    if let Some(github) = &pull.merging {
        by_github(now, pull, tide, github, demands.include_own_status, &mut blockers);
    }
    let is_new = checks_due_from(now).is_some_and(|at| now.snapshot.read_at < at + TIME_TO_QUEUE);
    if is_new && blockers.is_empty() {
        let reason = "More checks may be about to start.".to_owned();
        blockers.push(Blocker::new(Kind::NoChecks, "new commit", reason, "A few seconds pass."));
    }
    blockers.sort_by_key(|blocker| blocker.kind);
    let tier = tide.priority.iter().position(|needs| query::has_all(now, needs));
    MergeVerdict {
        governed: true,
        blockers,
        method,
        tier: tier.unwrap_or(tide.priority.len()),
        queued: pull.merging.as_ref().and_then(|github| github.queued),
        ..MergeVerdict::default()
    }
}

/// While it keeps the pull request out of its pool.
pub fn ejection<'a>(now: &Present<'a>) -> Option<&'a Ejection> {
    let (head, retested_at) = (&now.open_pull()?.head, now.journal.merge.retested_at);
    now.input.pool.ejection.as_ref().filter(|out| out.binds(head, retested_at))
}

fn thrown_out(now: &Present, out: &Ejection) -> Blocker {
    let (check, base) = (&out.check.name, out.tested_on.short());
    let blocker = Blocker::new(
        Kind::CheckFailed,
        format!("{check} in a batch"),
        format!("It did not pass {check} on top of {base}, and was thrown out of the merge pool."),
        "The author fixes it, or it is tried again.",
    );
    let command = now.config.plugins.contains("trigger").then(|| "/retest".to_owned());
    Blocker { command, ..blocker.awaiting([now.author.login.clone()]) }
}

/// What the other queries for this branch would take instead, while none is met.
pub fn alternatives(now: &Present, pull: &Pull, tide: &Tide) -> String {
    let each = query::unmet_of_each(now, pull, &tide.queries);
    let others = each.iter().take_while(|unmet| !unmet.is_empty()).skip(1);
    let others = others.filter(|unmet| unmet.iter().all(|it| it.kind != Kind::Branch));
    others.map(|unmet| format!(" Or else: {}", status::needs(unmet))).collect()
}

fn in_itself(now: &Present, pull: &Pull) -> Vec<Blocker> {
    let (base, _) = pull.own_base();
    let conflict = (now.journal.merge.conflicts == Some(true)).then(|| {
        Blocker::new(
            Kind::Conflict,
            base,
            format!("It conflicts with {base}."),
            "The author rebases it.",
        )
    });
    let draft = pull.draft.then(|| {
        Blocker::new(
            Kind::Draft,
            "draft",
            "It is a draft.".to_owned(),
            "The author marks it ready for review.",
        )
    });
    conflict
        .into_iter()
        .chain(draft)
        .map(|blocker| blocker.awaiting([now.author.login.clone()]))
        .chain(query::objections(now))
        .collect()
}

fn method(now: &Present, pull: &Pull, tide: &Tide, blockers: &mut Vec<Blocker>) -> MergeMethod {
    let labelled: Vec<_> =
        tide.method_labels.iter().filter(|(label, _)| now.has_label(label)).collect();
    let method = labelled.first().map_or_else(|| tide.merge_method(&pull.base_branch), |it| it.1);
    let name = format!("{method:?}").to_lowercase();
    let problem = match &pull.merging {
        // The queue has a method of its own.
        Some(github) if github.has_queue => None,
        _ if labelled.len() > 1 => Some((
            "It has more than one merge method label.".to_owned(),
            "Somebody removes all but one.",
        )),
        Some(github) if !github.allowed_methods.contains(&method) => Some((
            format!("The repository does not allow the {name} method."),
            "An admin allows it, or a label or the config picks another.",
        )),
        _ if tide.merge_blocks != MergeBlocks::Ignore
            && protection::in_force(now, pull).any(|it| it.forbidden_methods.contains(&method)) =>
        {
            Some((
                format!("The branch's rules do not allow the {name} method."),
                "An admin allows it, or a label or the config picks another.",
            ))
        }
        Some(github)
            if method == MergeMethod::Rebase
                && pull.conflicts == Some(false)
                && !github.can_be_rebased =>
        {
            Some((
                "Its commits cannot be rebased on the base.".to_owned(),
                "The author rebases it, or a label picks another method.",
            ))
        }
        _ => None,
    };
    blockers
        .extend(problem.map(|(reason, remedy)| Blocker::new(Kind::Method, name, reason, remedy)));
    method
}

fn by_github(
    now: &Present,
    pull: &Pull,
    tide: &Tide,
    github: &MergeFacts,
    waits_for_us: bool,
    blockers: &mut Vec<Blocker>,
) {
    if tide.merge_blocks != MergeBlocks::Ignore {
        let mut unmet = protection::unmet(now, pull, github);
        // A query may ask for the same review.
        unmet.retain(|it| {
            it.subject != "review" || blockers.iter().all(|known| known.subject != it.subject)
        });
        blockers.extend(unmet);
    }
    // Where GitHub requires our own status, it says "blocked" for as long as we do.
    if github.blocked
        && tide.merge_blocks == MergeBlocks::Block
        && !waits_for_us
        && !github.has_queue
        && blockers.is_empty()
    {
        let reason = "GitHub says that the branch's rules block it.".to_owned();
        blockers.push(Blocker::new(
            Kind::Refused,
            "rules",
            reason,
            "The merge box on GitHub says which rule.",
        ));
    }
    if let Some(refusal) = &now.journal.merge.refusal {
        let remedy = match refusal.expires {
            true => "It is tried again later, and after any push, review or command.",
            false => "It is tried again after any push, review or command.",
        };
        blockers.push(Blocker::new(
            Kind::Refused,
            "merge",
            format!("GitHub refused: {}", refusal.reason),
            remedy,
        ));
    }
}
