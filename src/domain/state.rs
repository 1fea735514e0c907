//! The latest verdict on a thread. The notifier and the dashboard are rendered from it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Branch, CheckState, Checks, Flake, Label, Login, MergeVerdict, Number, RepoName, Sha, Status,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ThreadState {
    pub repo: RepoName,
    pub number: Number,
    pub url: String,
    pub title: String,
    pub author: Login,
    pub status: Status,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// As they are once the plan has been carried out.
    pub labels: Vec<Label>,
    pub assignees: Vec<Login>,
    pub milestone: Option<String>,
    pub pull: Option<PullState>,
    /// In shadow mode, how `labels` differs from what GitHub shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<LabelDifference>,
    /// In shadow mode, where the merge verdict and the jobs are not Prow's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disagreements: Vec<Disagreement>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Disagreement {
    /// The job's context. Absent if it is about merging.
    pub job: Option<String>,
    /// Whether the bot would merge, or run the job, where Prow does not. Or else the reverse.
    pub wanted: bool,
    /// Plain text.
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LabelDifference {
    pub label: Label,
    /// Whether the bot would add it, or else remove it.
    pub wanted: bool,
    /// Plain text.
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PullState {
    pub head: Sha,
    pub base_branch: String,
    pub base_tip: Sha,
    /// The base of the stack in which it is an upper layer. That one judges it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stack_base: Option<Branch>,
    pub draft: bool,
    pub reviewers: Vec<Login>,
    pub checks: Option<Checks>,
    /// Who gave the lgtm that stands. Absent where lgtm is off.
    pub lgtm: Option<Vec<Login>>,
    /// Absent where approve is off.
    pub approval: Option<Approval>,
    /// Whose holds stand.
    pub holders: Vec<Login>,
    /// Absent until GitHub has worked it out.
    pub conflicts: Option<bool>,
    /// Absent once it is closed.
    pub verdict: Option<MergeVerdict>,
    /// When the head was pushed, or first seen.
    pub pushed_at: Option<Timestamp>,
    /// Each person's latest review, lgtm or approval. The author is never among them.
    pub reviews: Vec<(Login, Timestamp)>,
    pub first_review_at: Option<Timestamp>,
    pub merged_at: Option<Timestamp>,
    /// The checks that failed and then passed on one commit, once per commit.
    pub flaky: Vec<Flake>,
}

/// One state that one check was seen in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRecord {
    pub head: Sha,
    pub name: String,
    pub state: CheckState,
    pub at: Timestamp,
    pub url: Option<String>,
    /// Absent for a check that the bot cannot start.
    pub rerun_command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intervention: Option<Intervention>,
}

/// How a check came by a state that no run of it gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intervention {
    Overridden,
    OverrideEnded,
    Skipped,
}

/// Who has approved one changed path, and who could.
#[derive(Clone, Debug)]
pub struct PathCoverage {
    pub path: String,
    pub needs_approval: bool,
    pub approved_by: Vec<Login>,
    /// Paths with the same owners share one set.
    pub approvers: Arc<BTreeSet<Login>>,
    pub nearest_approvers: Arc<BTreeSet<Login>>,
    pub code_owners: Option<Arc<CodeOwnersLine>>,
}

/// The line of a CODEOWNERS file that decides a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CodeOwnersLine {
    pub file: String,
    /// Absent, as `pattern` is, where no line matches.
    pub number: Option<usize>,
    pub pattern: Option<String>,
    /// The people and teams that it names.
    pub owners: Vec<Login>,
    /// The owners, as written, behind whom there is nobody who may approve.
    pub unresolved: Vec<String>,
}

/// What a merge takes here, whether or not the pull request has it yet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MergeNeeds {
    /// From how many people.
    pub lgtms: usize,
    /// Whether an approving GitHub review gives an lgtm, and whether it approves.
    pub review_gives_lgtm: bool,
    pub review_approves: bool,
    pub approval: bool,
    /// One label of each list.
    pub labels: Vec<Vec<Label>>,
    pub checks: bool,
    pub bot_merges: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approval {
    pub approved: bool,
    /// Who added the label by hand.
    pub overridden_by: Option<Login>,
    /// Everybody whose last word is an approval, whether or not they own anything.
    pub approvers: Vec<Approver>,
    pub groups: Vec<OwnersGroup>,
    pub suggested: Vec<Login>,
    pub broken: Vec<Broken>,
    pub changed_paths: usize,
    pub issue: IssueRule,
    pub command_help_link: Option<String>,
    pub pr_process_link: Option<String>,
    /// The owners whose request for changes stands.
    #[serde(default)]
    pub objectors: Vec<Login>,
    #[serde(default)]
    pub needs: MergeNeeds,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Approver {
    pub login: Login,
    pub url: String,
    /// They may approve none of the changed paths.
    #[serde(default)]
    pub covers_nothing: bool,
    #[serde(default)]
    pub is_author: bool,
}

/// The changed paths that the notifier lists under one OWNERS file, or one line of CODEOWNERS.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OwnersGroup {
    pub file: String,
    pub url: String,
    pub covered: bool,
    pub covered_by: Vec<Login>,
    pub paths: usize,
    pub paths_left: usize,
    /// The first few of those left.
    pub examples_left: Vec<String>,
    /// Some path here has no approver at all.
    pub unowned: bool,
    /// Those whose approval came before some path here was added or changed.
    pub lapsed: Vec<Login>,
    #[serde(default)]
    pub code_owners: Option<Arc<CodeOwnersLine>>,
    /// Anybody with write access may approve.
    #[serde(default)]
    pub open_to_all: bool,
    /// Some path here has no approver but the author, who does not count.
    #[serde(default)]
    pub only_author: bool,
    /// Some path here has no OWNERS file above it, and there is no CODEOWNERS file.
    #[serde(default)]
    pub lacks_file: bool,
}

/// A file, such as an OWNERS file, that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Broken {
    pub file: String,
    pub line: Option<usize>,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IssueRule {
    NotRequired,
    Cited,
    Waived,
    Missing,
}

impl PullState {
    /// The branch whose rules judge it, with its tip.
    pub fn judging_base(&self) -> (&str, &Sha) {
        let of_stack = self.stack_base.as_ref().map(|base| (&*base.name, &base.tip));
        of_stack.unwrap_or((&self.base_branch, &self.base_tip))
    }
}

impl OwnersGroup {
    /// In a few words, for the middle of a sentence.
    pub fn whose_approval(&self) -> String {
        match self.code_owners.as_ref().and_then(|line| line.pattern.as_ref()) {
            _ if self.open_to_all => "anybody with write access".to_owned(),
            Some(pattern) => format!("a code owner of {pattern}"),
            None => format!("an approver in {}", self.file),
        }
    }
}

impl fmt::Display for CodeOwnersLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number.zip(self.pattern.as_ref()) {
            Some((number, pattern)) => write!(f, "{}, line {number}: {pattern}", self.file),
            None => write!(f, "{}: no line matches", self.file),
        }
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

impl std::error::Error for Broken {}
