//! The verdict in the 140 characters of a commit status.

use crate::domain::{Blocker, BlockerKind as Kind, StatusState};

/// Every need at once, as briefly as it can be said. Tools look for `Not mergeable.` and `Needs`.
pub fn summary(blockers: &[Blocker]) -> (StatusState, String) {
    let state = if blockers.iter().any(|it| it.kind.is_error()) {
        StatusState::Error
    } else {
        StatusState::Pending
    };
    (state, format!("Not mergeable. {}", needs(blockers)))
}

pub fn needs(blockers: &[Blocker]) -> String {
    let groups: Vec<_> = blockers.chunk_by(|a, b| group(a.kind) == group(b.kind)).collect();
    let phrases = groups.iter().map(|alike| {
        let names = alike.iter().map(|it| it.subject.as_str()).collect::<Vec<_>>().join(", ");
        match alike[0].kind {
            Kind::Lgtm | Kind::Approval | Kind::MissingLabel => format!("Needs {names}."),
            Kind::Hold => "On hold.".to_owned(),
            Kind::ForbiddenLabel => format!("Has {names}."),
            Kind::BlockerIssue => format!("Blocked by {names}."),
            Kind::Dependency => format!("Depends on {names}."),
            Kind::CheckFailed => format!("Failed: {names}."),
            // Naming them would cost a write for each one that finishes.
            Kind::CheckPending if groups.len() > 1 || alike.len() > 3 => {
                "Checks are running.".to_owned()
            }
            Kind::CheckPending => format!("Waiting for {names}."),
            Kind::CheckMissing => format!("Not reported: {names}."),
            Kind::CheckUnreleased => "Workflows await /ok-to-test.".to_owned(),
            Kind::StaleBase => format!("To be run on the latest base: {names}."),
            _ => alike[0].reason.clone(),
        }
    });
    phrases.collect::<Vec<_>>().join(" ")
}

fn group(kind: Kind) -> Kind {
    if matches!(kind, Kind::Lgtm | Kind::Approval) { Kind::MissingLabel } else { kind }
}
