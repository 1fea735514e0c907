//! `Issue` and `PullRequest`.

use super::arguments::Arguments;
use super::connection::{capped, id_key, keyed, listing, names};
use super::git::{git_object, ref_at};
use super::output::{
    Object, Output, Resolved, constant, database_id, full_database_id, leaf, null, object, record,
};
use super::people::{actor, reviewer};
use super::repository::{Repository, labels, milestone};
use super::timeline::edit_history;
use crate::sim::Reading;
use crate::sim::payload::thread_url;
use crate::sim::world::{FileChange, Pull, Repo, Thread};

const MOST_FILES: usize = 3000;
const MOST_COMMITS: usize = 250;

#[derive(Clone, Copy)]
pub struct ThreadNode<'w> {
    pub repository: Repository<'w>,
    pub thread: &'w Thread,
}

impl<'w> Object<'w> for ThreadNode<'w> {
    fn type_name(&self) -> &'static str {
        if self.thread.pull.is_some() { "PullRequest" } else { "Issue" }
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let thread = self.thread;
        Ok(match name {
            "id" => leaf(thread.node_id(self.repo())),
            "databaseId" => database_id(thread.id),
            "fullDatabaseId" => full_database_id(thread.id),
            "number" => leaf(thread.number),
            "url" => leaf(thread_url(self.repo(), thread)),
            "repository" => object(self.repository),
            "title" => leaf(&thread.title),
            "body" => leaf(&thread.body),
            "state" => constant(thread.state()),
            "closed" => leaf(thread.closed_at.is_some()),
            "closedAt" => leaf(thread.closed_at),
            "createdAt" => leaf(thread.created_at),
            "updatedAt" => leaf(thread.updated_at),
            "lastEditedAt" => leaf(thread.edits.latest()),
            "userContentEdits" => edit_history(&thread.edits, arguments)?,
            "author" => actor(&thread.author),
            "viewerDidAuthor" => leaf(self.repository.is_viewer(&thread.author)),
            "milestone" => thread.milestone.as_ref().map_or_else(null, milestone),
            "isPinned" if thread.pull.is_none() => leaf(thread.pinned),
            "stateReason" if thread.pull.is_none() => {
                thread.state_reason.map_or_else(null, constant)
            }
            "labels" => {
                self.note_reading();
                labels(thread.labels.iter(), arguments)?
            }
            "assignees" => listing(names!("User"), &thread.assignees, arguments, actor)?,
            "timelineItems" => self.timeline(arguments)?,
            "comments" => {
                let items = thread.comments.values().map(|it| (id_key(it.id), it)).collect();
                keyed(names!("IssueComment"), items, arguments, |it| self.comment(it))?
            }
            _ => match &thread.pull {
                Some(pull) => self.pull_field(pull, name, arguments)?,
                None => self.no_field(name)?,
            },
        })
    }
}

impl<'w> ThreadNode<'w> {
    pub fn repo(self) -> &'w Repo {
        &self.repository.project.repo
    }

    fn note_reading(self) {
        if let (Some(pull), None) = (&self.thread.pull, self.repository.person) {
            let labels = self.thread.labels.iter().map(|label| label.name.to_string()).collect();
            let (at, head) = (self.repository.site.now(), pull.head.to_string());
            pull.traces().last_read = Some(Reading { at, head, labels });
        }
    }

    /// A fork has only its names, and goes with its owner's account.
    fn head_repository(self, pull: &Pull) -> Output<'w> {
        let (name, owner) = (self.repo().name.name(), &self.thread.author);
        if pull.branch.is_some() {
            object(self.repository)
        } else if owner.is_ghost() {
            null()
        } else {
            let full_name = leaf(format!("{}/{name}", owner.login));
            record(
                "Repository",
                [("name", leaf(name)), ("nameWithOwner", full_name), ("owner", actor(owner))],
            )
        }
    }

    fn pull_field(self, pull: &'w Pull, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let repo = self.repo();
        Ok(match name {
            "isDraft" => leaf(pull.draft),
            "merged" => leaf(pull.merge.is_some()),
            "mergedAt" => leaf(pull.merge.as_ref().map(|merge| merge.at)),
            "mergedBy" => pull.merge.as_ref().map_or_else(null, |merge| actor(&merge.by)),
            "mergeCommit" => {
                pull.merge.as_ref().map_or_else(null, |it| git_object(repo, it.commit))
            }
            "isCrossRepository" => leaf(pull.branch.is_none()),
            "headRef" if pull.branch_deleted => null(),
            "headRef" => match &pull.branch {
                Some(branch) => self.repository.branch(branch),
                None => ref_at(repo, &self.thread.head_branch(), pull.head),
            },
            "files" => {
                let files = pull.changes_at(repo, pull.head);
                capped(
                    names!("PullRequestChangedFile"),
                    files,
                    MOST_FILES,
                    arguments,
                    changed_file,
                )?
            }
            "maintainerCanModify" => leaf(pull.maintainer_can_modify),
            "headRepository" => self.head_repository(pull),
            "headRefOid" => leaf(pull.head),
            "headRefName" => leaf(self.thread.head_branch()),
            "baseRefName" => leaf(&pull.base),
            "baseRefOid" => leaf(pull.base_oid),
            "baseRef" => self.repository.branch(&pull.base),
            "changedFiles" => leaf(pull.size.files),
            "additions" => leaf(pull.size.additions),
            "deletions" => leaf(pull.size.deletions),
            "commits" => {
                let commits = pull.size.commits.iter().collect();
                capped(names!("PullRequestCommit"), commits, MOST_COMMITS, arguments, |it| {
                    record("PullRequestCommit", [("commit", git_object(repo, *it))])
                })?
            }
            "reviewRequests" => {
                listing(names!("ReviewRequest"), &pull.requested, arguments, |it| {
                    record("ReviewRequest", [("requestedReviewer", reviewer(it))])
                })?
            }
            "reviews" => {
                let in_state = arguments.filter("states")?;
                let wanted = self.thread.reviews.values().filter(|it| in_state(it.state()));
                let items = wanted.map(|it| (id_key(it.summary.id), it)).collect();
                keyed(names!("PullRequestReview"), items, arguments, |it| self.review(it))?
            }
            _ => return self.merge_field(pull, name, arguments),
        })
    }
}

fn changed_file<'w>(change: FileChange) -> Output<'w> {
    let change_type = match change.status() {
        "removed" => "deleted",
        status => status,
    };
    record(
        "PullRequestChangedFile",
        [
            ("path", leaf(&change.path)),
            ("additions", leaf(change.additions)),
            ("deletions", leaf(change.deletions)),
            ("changeType", constant(change_type)),
        ],
    )
}
