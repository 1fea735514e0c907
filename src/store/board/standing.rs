//! Sorts a pull request by what it waits for, and by whom.

use std::collections::BTreeSet;

use serde::{Serialize, Serializer};

use crate::domain::{
    Blocker, BlockerKind, Label, Login, PathCoverage, PullState, Status, ThreadState,
};

const WIP: &str = "do-not-merge/work-in-progress";

/// Each pull request is at exactly one, named after its most telling blocker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Draft,
    /// It conflicts, or a check has failed.
    Author,
    Review,
    Approval,
    Checks,
    Blocked,
    Ready,
    Merged,
    Closed,
}

impl Stage {
    pub const ALL: [Self; 9] = [
        Self::Draft,
        Self::Author,
        Self::Review,
        Self::Approval,
        Self::Checks,
        Self::Blocked,
        Self::Ready,
        Self::Merged,
        Self::Closed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Author => "author",
            Self::Review => "review",
            Self::Approval => "approval",
            Self::Checks => "checks",
            Self::Blocked => "blocked",
            Self::Ready => "ready",
            Self::Merged => "merged",
            Self::Closed => "closed",
        }
    }

    /// As a row shows it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Draft => "Draft",
            Self::Author => "Needs author",
            Self::Review => "Needs review",
            Self::Approval => "Needs approval",
            Self::Checks => "Awaits checks",
            Self::Blocked => "Blocked",
            Self::Ready => "Ready",
            Self::Merged => "Merged",
            Self::Closed => "Closed",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|stage| stage.name() == name)
    }

    pub fn is_open(self) -> bool {
        self < Self::Merged
    }

    pub fn of(thread: &ThreadState) -> Self {
        use BlockerKind as Kind;
        let pull = thread.pull.as_ref();
        match (thread.status, pull.and_then(|pull| pull.verdict.as_ref())) {
            (Status::Merged, _) => Self::Merged,
            (Status::Closed, _) => Self::Closed,
            _ if pull.is_some_and(|pull| pull.draft)
                || thread.labels.contains(&Label::new(WIP)) =>
            {
                Self::Draft
            }
            // Not judged yet, which must never pass for ready.
            (_, None) => Self::Review,
            (_, Some(verdict)) if verdict.place.is_some() => Self::Ready,
            (_, Some(verdict)) => match verdict.blockers.first().map(|blocker| blocker.kind) {
                None => Self::Ready,
                Some(Kind::Draft) => Self::Draft,
                Some(Kind::Conflict | Kind::Method | Kind::CheckFailed) => Self::Author,
                Some(Kind::Lgtm | Kind::Review) => Self::Review,
                Some(Kind::Approval) => Self::Approval,
                Some(kind) if kind >= Kind::CheckUnreleased => Self::Checks,
                Some(_) => Self::Blocked,
            },
        }
    }
}

impl Serialize for Stage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What an open pull request asks of one person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    Review,
    Approve,
    /// Its author has the next move.
    Act,
    /// Their hold stands.
    Release,
    /// Its author can only wait.
    Wait,
}

impl Duty {
    pub const ALL: [Self; 5] = [Self::Review, Self::Approve, Self::Act, Self::Release, Self::Wait];

    pub fn name(self) -> &'static str {
        match self {
            Self::Review => "review",
            Self::Approve => "approve",
            Self::Act => "act",
            Self::Release => "release",
            Self::Wait => "wait",
        }
    }
}

/// Whom a blocker waits for, and for what. Every page names these people and no others, and each
/// has the pull request on a list.
pub fn awaited<'a>(
    thread: &'a ThreadState,
    blocker: &'a Blocker,
) -> impl Iterator<Item = (&'a Login, Duty)> {
    let is_draft = Stage::of(thread) == Stage::Draft;
    let duty = |login: &Login| match blocker.kind {
        BlockerKind::Hold => Duty::Release,
        BlockerKind::Approval => Duty::Approve,
        _ if *login == thread.author => Duty::Act,
        _ => Duty::Review,
    };
    let all = blocker.people.iter().map(move |login| (login, duty(login)));
    all.filter(move |(_, duty)| !is_draft || matches!(duty, Duty::Act | Duty::Release))
}

/// What a row says in place of the blocker's reason, where names tell more.
pub fn waiting_for(thread: &ThreadState, blocker: &Blocker) -> Option<String> {
    let lead = match blocker.kind {
        BlockerKind::Hold => "Held by",
        BlockerKind::Lgtm | BlockerKind::Approval => "Waiting for",
        _ => return None,
    };
    let names = Vec::from_iter(awaited(thread, blocker).map(|(login, _)| login.as_str()));
    (!names.is_empty()).then(|| format!("{lead} {}", names.join(", ")))
}

pub fn duties(thread: &ThreadState, paths: &[PathCoverage]) -> BTreeSet<(Login, Duty)> {
    let Some(pull) = thread.pull.as_ref().filter(|_| thread.status == Status::Open) else {
        return BTreeSet::new();
    };
    let all = pull.verdict.iter().flat_map(|verdict| &verdict.blockers);
    let named = all.flat_map(|blocker| awaited(thread, blocker));
    let mut duties = BTreeSet::from_iter(named.map(|(login, duty)| (login.clone(), duty)));
    let is_draft = Stage::of(thread) == Stage::Draft;
    let is_named = duties.contains(&(thread.author.clone(), Duty::Act));
    let own = if is_draft || is_named || is_authors_move(pull) { Duty::Act } else { Duty::Wait };
    duties.insert((thread.author.clone(), own));
    duties.extend(pull.holders.iter().map(|holder| (holder.clone(), Duty::Release)));
    if is_draft {
        return duties;
    }

    let asked = || pull.reviewers.iter().chain(&thread.assignees);
    if blockers(pull, &[BlockerKind::Lgtm, BlockerKind::Review]).next().is_some() {
        // Reviewing ends a review request, but whoever reviewed an older head is waited for again.
        let involved = asked().chain(pull.reviews.iter().map(|(login, _)| login));
        let is_due = |login: &&Login| {
            **login != thread.author && !reviewers_of_head(pull).any(|done| done == *login)
        };
        duties.extend(involved.filter(is_due).map(|login| (login.clone(), Duty::Review)));
    }
    let left = || paths.iter().filter(|path| path.needs_approval && path.approved_by.is_empty());
    if blockers(pull, &[BlockerKind::Approval]).next().is_some() {
        let able = asked().filter(|login| left().any(|path| path.approvers.contains(login)));
        duties.extend(able.map(|login| (login.clone(), Duty::Approve)));
    }
    duties
}

fn blockers<'a>(
    pull: &'a PullState,
    kinds: &'a [BlockerKind],
) -> impl Iterator<Item = &'a Blocker> {
    let all = pull.verdict.iter().flat_map(|verdict| &verdict.blockers);
    all.filter(|blocker| kinds.contains(&blocker.kind))
}

fn reviewers_of_head(pull: &PullState) -> impl Iterator<Item = &Login> {
    let recent =
        pull.reviews.iter().filter(|(_, at)| pull.pushed_at.is_none_or(|push| *at >= push));
    recent.map(|(login, _)| login)
}

fn is_authors_move(pull: &PullState) -> bool {
    use BlockerKind::{CheckFailed, Conflict, ForbiddenLabel, Lgtm, Method, Review};
    // It takes a member to clear that label.
    let is_theirs = |blocker: &Blocker| blocker.subject != "needs-ok-to-test";
    let has_said_yes = |login: &Login| {
        let mut approvers = pull.approval.iter().flat_map(|approval| &approval.approvers);
        approvers.any(|approver| approver.login == *login)
            || pull.lgtm.iter().flatten().any(|giver| giver == login)
    };
    // Somebody has looked at this head, has said yes to nothing, and has not been asked again.
    let has_feedback = blockers(pull, &[Lgtm, Review]).next().is_some()
        && reviewers_of_head(pull).any(|it| !has_said_yes(it) && !pull.reviewers.contains(it));
    has_feedback || blockers(pull, &[Conflict, Method, CheckFailed, ForbiddenLabel]).any(is_theirs)
}
