//! What a `PullRequest` says about merging it.

use super::git::git_object;
use super::output::{Object, Output, Resolved, leaf, null, object, record};
use super::people::actor;
use super::thread::ThreadNode;
use crate::sim::payload::opaque_id;
use crate::sim::world::{Candidate, Pull, QueueEntry};

impl<'w> ThreadNode<'w> {
    pub(super) fn merge_field(self, pull: &'w Pull, name: &str) -> Resolved<'w> {
        let (site, repo) = (self.repository.site, self.repo());
        let candidate = Candidate { site, repo, thread: self.thread, pull };
        let entry = repo.queue.entry(self.thread.number);
        Ok(match name {
            "mergeable" | "mergeStateStatus" if !is_worked_out(candidate) => leaf("UNKNOWN"),
            "mergeable" => leaf(if pull.conflicts(repo) { "CONFLICTING" } else { "MERGEABLE" }),
            "mergeStateStatus" => leaf(candidate.merge_state()),
            "canBeRebased" => leaf(is_worked_out(candidate) && candidate.can_be_rebased()),
            "reviewDecision" => leaf(candidate.review_decision()),
            "isMergeQueueEnabled" => leaf(candidate.rules().merge_queue),
            "isInMergeQueue" => leaf(entry.is_some()),
            "mergeQueueEntry" => entry.map_or_else(null, |entry| self.queue_entry(entry)),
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

/// Asking starts the work, which is done by the next call. A merged pull request has no answer.
fn is_worked_out(Candidate { site, repo, pull, .. }: Candidate<'_>) -> bool {
    let Some(&tip) = repo.branches.get(&pull.base).filter(|_| pull.merge.is_none()) else {
        return false;
    };
    let ends = (pull.head, tip);
    let asked = pull.mergeability_asked.get().filter(|(known, _)| *known == ends);
    let first_call = asked.map_or(site.calls, |(_, call)| call);
    pull.mergeability_asked.set(Some((ends, first_call)));
    !repo.lazy_mergeability || first_call < site.calls
}
