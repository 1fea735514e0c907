//! What a `PullRequest` says about merging it.

use super::arguments::Arguments;
use super::connection::{listing, names};
use super::git::git_object;
use super::output::{Object, Output, Resolved, leaf, null, object, record};
use super::people::actor;
use super::repository::Repository;
use super::thread::ThreadNode;
use crate::sim::payload::opaque_id;
use crate::sim::world::{Candidate, MergeabilityJob, Pull, QueueEntry, Stack};

#[derive(PartialEq)]
enum Mergeability {
    Unknown,
    StaleConflict,
    WorkedOut,
}

impl<'w> ThreadNode<'w> {
    pub(super) fn merge_field(
        self,
        pull: &'w Pull,
        name: &str,
        arguments: &Arguments,
    ) -> Resolved<'w> {
        let (site, repo) = (self.repository.site, self.repo());
        let candidate = Candidate { site, repo, thread: self.thread, pull };
        let entry = repo.queue.entry(self.thread.number);
        let is_worked_out = || mergeability(candidate) == Mergeability::WorkedOut;
        Ok(match name {
            "mergeable" if mergeability(candidate) == Mergeability::StaleConflict => {
                leaf("CONFLICTING")
            }
            "mergeable" | "mergeStateStatus" if !is_worked_out() => leaf("UNKNOWN"),
            "mergeable" => leaf(if pull.conflicts(repo) { "CONFLICTING" } else { "MERGEABLE" }),
            "mergeStateStatus" => leaf(candidate.merge_state()),
            "canBeRebased" => leaf(is_worked_out() && candidate.can_be_rebased()),
            "reviewDecision" => leaf(candidate.review_decision()),
            "isMergeQueueEnabled" => leaf(candidate.rules().merge_queue),
            "isInMergeQueue" => leaf(entry.is_some()),
            "mergeQueueEntry" => entry.map_or_else(null, |entry| self.queue_entry(entry)),
            "latestOpinionatedReviews" => {
                listing(names!("PullRequestReview"), candidate.opinions(), arguments, |it| {
                    self.review(it)
                })?
            }
            "reviewThreads" => {
                let names = names!("PullRequestReviewThread");
                listing(names, self.thread.inline_comments(), arguments, |(_, first)| {
                    let is_resolved = leaf(pull.resolved.contains(&first.id));
                    record(
                        "PullRequestReviewThread",
                        [("id", leaf(opaque_id(first.id))), ("isResolved", is_resolved)],
                    )
                })?
            }
            "stack" => pull
                .stack
                .as_deref()
                .map_or_else(null, |stack| object(StackNode(self.repository, stack))),
            _ => return self.no_field(name),
        })
    }

    pub(super) fn queue_entry(self, entry: &'w QueueEntry) -> Output<'w> {
        let (repo, group) = (self.repo(), entry.group.as_ref());
        record(
            "MergeQueueEntry",
            [
                ("id", leaf(opaque_id(entry.id))),
                ("position", leaf(repo.queue.ahead_of(entry).count() + 1)),
                ("state", leaf(group.map_or("QUEUED", |_| "AWAITING_CHECKS"))),
                ("enqueuedAt", leaf(entry.at)),
                ("enqueuer", actor(&entry.by)),
                ("jump", leaf(entry.jump)),
                ("baseCommit", group.map_or_else(null, |it| git_object(repo, it.onto))),
                ("headCommit", group.map_or_else(null, |it| git_object(repo, it.head))),
                ("pullRequest", object(self)),
            ],
        )
    }
}

struct StackNode<'w>(Repository<'w>, &'w Stack);

impl<'w> Object<'w> for StackNode<'w> {
    fn type_name(&self) -> &'static str {
        "PullRequestStack"
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let Self(repository, stack) = *self;
        let entry = |(position, number): (u64, &u64)| {
            let pull =
                repository.project.thread(*number).map(|thread| ThreadNode { repository, thread });
            record(
                "PullRequestStackEntry",
                [("position", leaf(position)), ("pullRequest", pull.map_or_else(null, object))],
            )
        };
        match name {
            "baseRefName" => Ok(leaf(&stack.base)),
            "entries" => {
                listing(names!("PullRequestStackEntry"), (1..).zip(&stack.pulls), arguments, entry)
            }
            _ => self.no_field(name),
        }
    }
}

/// Asking starts the work, which is done by the next call at the earliest. A merged pull request
/// has no answer.
fn mergeability(Candidate { site, repo, pull, .. }: Candidate<'_>) -> Mergeability {
    let Some(&tip) = repo.branches.get(&pull.base).filter(|_| pull.merge.is_none()) else {
        return Mergeability::Unknown;
    };
    let (ends, last) = ((pull.head, tip), &mut pull.traces().mergeability);
    let job = last.filter(|job| job.ends == ends).unwrap_or_else(|| MergeabilityJob {
        ends,
        started: (site.calls, site.now()),
        conflicts: site.quirks.stale_conflicts && pull.conflicts(repo),
        conflicted: last.is_some_and(|job| job.conflicts),
    });
    *last = Some(job);
    let (call, at) = job.started;
    let is_due = site.now() >= at + site.quirks.mergeability_takes;
    match is_due && (!repo.lazy_mergeability || call < site.calls) {
        true => Mergeability::WorkedOut,
        false if job.conflicted => Mergeability::StaleConflict,
        false => Mergeability::Unknown,
    }
}
