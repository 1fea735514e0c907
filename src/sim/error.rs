//! Why a step cannot happen, in a fixture author's words.

use crate::domain::{Login, RepoName};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SimError {
    #[error("`{0}` is not a repository name: write it as `org/name`")]
    BadRepoName(String),
    #[error("there is already a repository named {0}")]
    RepoExists(RepoName),
    #[error("there is no repository named {0}")]
    NoRepo(RepoName),
    #[error("{0} is archived, so nothing in it can change")]
    Archived(RepoName),
    #[error("there is no pull request or issue #{0} yet")]
    NoThread(u64),
    #[error("#{0} is an issue, and this step needs a pull request")]
    NotAPullRequest(u64),
    #[error("{0} has no comment on this thread")]
    NoComment(Login),
    #[error("{0} has no approval or request for changes to dismiss")]
    NoReview(Login),
    #[error(
        "{0} cannot be assigned: GitHub takes up to ten of the collaborators, the author and the commenters"
    )]
    NotAssignable(Login),
    #[error("`{0}` is not a file path: write it from the repository's root, like `pkg/a.go`")]
    BadPath(String),
    #[error("`{0}` would be both a file and a directory")]
    PathClash(String),
    #[error("`{0}` is not a branch name")]
    BadBranch(String),
    #[error("`{0}` is not a label: a name has 1 to 50 characters")]
    BadLabel(String),
    #[error("`lines` of `{0}` is over a million")]
    TooManyLines(String),
    #[error("there is no milestone `{0}`: list it in `repo.milestones`")]
    NoMilestone(String),
    #[error("#{0} is already merged")]
    AlreadyMerged(u64),
    #[error("GitHub refuses to merge #{0}: {1}")]
    NotMergeable(u64, String),
    #[error("#{0} is not in a merge queue")]
    NotQueued(u64),
    #[error("#{0} cannot conflict with `{1}`, which is not its base")]
    NotTheBase(u64, String),
    #[error("`{0}` is not read, triage, write, maintain, admin or one of `custom_roles`")]
    NoRole(String),
    #[error("there is no branch `{0}`")]
    NoBranch(String),
    #[error("the branch `{0}` has been deleted")]
    BranchDeleted(String),
    #[error("`{0}` cannot be both the head and the base")]
    HeadIsBase(String),
    #[error("`{0}` is already the head of #{1}, which is open")]
    BranchInUse(String, u64),
    #[error(
        "a stack takes 2 to 100 open pull requests from branches of the repository, each based on the one before"
    )]
    BadStack,
    #[error("#{0} is in a stack, so GitHub keeps its base")]
    Stacked(u64),
    #[error("#{0} has been transferred to {1}")]
    Transferred(u64, RepoName),
}
