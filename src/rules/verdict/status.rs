//! The verdict in the 140 characters of a commit status.

use crate::domain::{Blocker, BlockerKind as Kind, StatusOrder, StatusState};

pub const OK_TO_TEST: &str = "/ok-to-test";
const OPENING: &str = "Not mergeable.";
const CUT: &str = "For more, comment /why.";
/// What is left once the opening, and the number of a pull request that shares its head, are there.
const ROOM: usize = StatusOrder::MAX_DESCRIPTION_CHARS - OPENING.len() - " #123456: ".len();

/// Every need at once, as briefly as it can be said. Tools look for `Not mergeable.` and `Needs`.
pub fn summary(blockers: &[Blocker]) -> (StatusState, String) {
    let state = if blockers.iter().any(|it| it.kind.is_error()) {
        StatusState::Error
    } else {
        StatusState::Pending
    };
    (state, format!("{OPENING} {}", needs(blockers)))
}

/// What a person must do first comes first. To fit, the names of checks go, and then the last needs.
pub fn needs(blockers: &[Blocker]) -> String {
    let mut ordered: Vec<_> = blockers.iter().collect();
    // Nothing is tested, and so little is reviewed, until the tests may run.
    ordered.sort_by_key(|it| (!it.kind.is_error(), !awaits_trust(it)));
    let groups: Vec<_> = ordered.chunk_by(|a, b| group(a) == group(b)).collect();
    let naming = |most: usize| -> Vec<String> {
        groups.iter().flat_map(|alike| sentences(alike, most, groups.len() == 1)).collect()
    };
    let fits = |text: &String| text.chars().count() <= ROOM;
    let shortest = naming(0);
    let whole = [usize::MAX, 3, 1, 0].into_iter().map(|most| naming(most).join(" "));
    let cut = (1..shortest.len().min(ROOM))
        .rev()
        .map(|kept| format!("{} {CUT}", shortest[..kept].join(" ")));
    whole.chain(cut).find(fits).unwrap_or_else(|| shortest.join(" "))
}

fn awaits_trust(blocker: &Blocker) -> bool {
    blocker.command.as_deref() == Some(OK_TO_TEST)
}

fn group(blocker: &Blocker) -> Kind {
    match blocker.kind {
        _ if awaits_trust(blocker) => Kind::CheckUnreleased,
        Kind::Lgtm | Kind::Approval => Kind::MissingLabel,
        other => other,
    }
}

fn sentences(alike: &[&Blocker], most: usize, is_all: bool) -> Vec<String> {
    let subjects: Vec<_> = alike.iter().map(|it| it.subject.as_str()).collect();
    let names = |one: &str, many: &str| match subjects.len() {
        count if count <= most => subjects.join(", "),
        count if most > 0 => format!("{} and {} more", subjects[..most].join(", "), count - most),
        1 => one.to_owned(),
        count => format!("{count} {many}"),
    };
    let checks = || names("a check", "checks");
    vec![match group(alike[0]) {
        Kind::MissingLabel => format!("Needs {}.", subjects.join(", ")),
        Kind::Hold => "On hold.".to_owned(),
        Kind::BlockerIssue => format!("Blocked by {}.", names("an issue", "issues")),
        Kind::Dependency => format!("Depends on {}.", names("a pull request", "pull requests")),
        Kind::CheckFailed => format!("Failed: {}.", checks()),
        // Naming them would cost a write for each one that finishes.
        Kind::CheckPending if !is_all || alike.len() > 3 => "Checks are running.".to_owned(),
        Kind::CheckPending => format!("Waiting for {}.", checks()),
        Kind::CheckMissing => format!("Not reported: {}.", checks()),
        Kind::CheckUnreleased => format!("Tests wait for a maintainer's {OK_TO_TEST}."),
        Kind::StaleBase => format!("To be run on the latest base: {}.", checks()),
        _ => return alike.iter().map(|it| with_command(it)).collect(),
    }]
}

fn with_command(blocker: &Blocker) -> String {
    match &blocker.command {
        Some(command) => format!("{} ({command}).", blocker.reason.trim_end_matches('.')),
        None => blocker.reason.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocker(kind: Kind, subject: &str) -> Blocker {
        Blocker::new(kind, subject, format!("It is held up by {subject}."), "")
    }

    fn jobs(kind: Kind) -> Vec<Blocker> {
        (1..=9).map(|n| blocker(kind, &format!("pull-widgets-integration-{n}"))).collect()
    }

    #[test]
    fn the_names_of_checks_give_way_to_what_a_person_must_do() {
        let mut blockers = jobs(Kind::CheckFailed);
        blockers.push(blocker(Kind::Lgtm, "lgtm"));
        assert_eq!(
            needs(&blockers),
            "Failed: pull-widgets-integration-1, pull-widgets-integration-2, pull-widgets-integration-3 and 6 more. Needs lgtm."
        );
        blockers.extend(jobs(Kind::CheckMissing).into_iter().map(|it| it.cleared_by(OK_TO_TEST)));
        assert_eq!(
            needs(&blockers),
            "Tests wait for a maintainer's /ok-to-test. Failed: pull-widgets-integration-1 and 8 more. Needs lgtm."
        );
    }

    #[test]
    fn what_cannot_fit_is_left_to_why() {
        assert_eq!(
            summary(&jobs(Kind::ForbiddenLabel)).1,
            "Not mergeable. It is held up by pull-widgets-integration-1. It is held up by pull-widgets-integration-2. For more, comment /why."
        );
    }
}
