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

pub fn duties(thread: &ThreadState, paths: &[PathCoverage]) -> BTreeSet<(Login, Duty)> {
    let Some(pull) = thread.pull.as_ref().filter(|_| thread.status == Status::Open) else {
        return BTreeSet::new();
    };
    let is_draft = Stage::of(thread) == Stage::Draft;
    let own = if is_draft || is_authors_move(pull) { Duty::Act } else { Duty::Wait };
    let mut duties = BTreeSet::from([(thread.author.clone(), own)]);
    duties.extend(pull.holders.iter().map(|holder| (holder.clone(), Duty::Release)));
    if is_draft {
        return duties;
    }

    let asked = || pull.reviewers.iter().chain(&thread.assignees);
    let reviews = blockers(pull, &[BlockerKind::Lgtm, BlockerKind::Review]);
    // Reviewing ends a review request, but whoever reviewed an older head is waited for again.
    let involved = || asked().chain(pull.reviews.iter().map(|(login, _)| login));
    for login in reviews.flat_map(|blocker| blocker.people.iter().chain(involved())) {
        if *login != thread.author && !reviewers_of_head(pull).any(|done| done == login) {
            duties.insert((login.clone(), Duty::Review));
        }
    }
    let left = || paths.iter().filter(|path| path.needs_approval && path.approved_by.is_empty());
    for blocker in blockers(pull, &[BlockerKind::Approval]) {
        let able = asked().filter(|login| left().any(|path| path.approvers.contains(login)));
        duties
            .extend(blocker.people.iter().chain(able).map(|login| (login.clone(), Duty::Approve)));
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
    let has_approved = |login: &Login| {
        let mut approvers = pull.approval.iter().flat_map(|approval| &approval.approvers);
        approvers.any(|approver| approver.login == *login)
    };
    // Somebody has looked at this head, and has said yes to nothing.
    let has_feedback = blockers(pull, &[Lgtm, Review]).next().is_some()
        && reviewers_of_head(pull).any(|login| !has_approved(login));
    has_feedback || blockers(pull, &[Conflict, Method, CheckFailed, ForbiddenLabel]).any(is_theirs)
}
