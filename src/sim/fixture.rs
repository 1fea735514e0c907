//! The fixture format: a repository, and the things people do in it.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::domain::{Label, Login, RepoName};

pub(super) const DEFAULT_BRANCH: &str = "main";

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct RepoSpec {
    pub name: RepoName,
    /// Path to text. Every base branch starts with these.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// Path to target.
    #[serde(default)]
    pub symlinks: BTreeMap<String, String>,
    /// Members of the organisation, who have write access too.
    #[serde(default)]
    pub members: Vec<Login>,
    #[serde(default)]
    pub collaborators: Vec<Login>,
    #[serde(default)]
    pub admins: Vec<Login>,
    /// Slug to logins.
    #[serde(default)]
    pub teams: BTreeMap<String, Vec<Login>>,
    #[serde(default)]
    pub labels: Vec<Label>,
    #[serde(default)]
    pub milestones: Vec<String>,
    #[serde(default)]
    pub private: bool,
}

impl RepoSpec {
    /// An empty public repository.
    pub fn new(name: RepoName) -> Self {
        Self {
            name,
            files: BTreeMap::new(),
            symlinks: BTreeMap::new(),
            members: Vec::new(),
            collaborators: Vec::new(),
            admins: Vec::new(),
            teams: BTreeMap::new(),
            labels: Vec::new(),
            milestones: Vec::new(),
            private: false,
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Action {
    Open(Open),
    OpenIssue(OpenIssue),
    Comment(Remark),
    ReviewComment(Remark),
    Review(Review),
    EditComment(EditComment),
    DeleteComment(Retraction),
    Dismiss(Retraction),
    Push(Push),
    Edit(Edit),
    Ready(StateChange),
    Draft(StateChange),
    Close(StateChange),
    Reopen(StateChange),
    Label(LabelChange),
    Unlabel(LabelChange),
    Assign(Assignment),
    Unassign(Assignment),
    Status(Status),
    Workflow(Workflow),
    BasePush(BasePush),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Open {
    pub author: Login,
    #[serde(deserialize_with = "files")]
    pub files: Vec<FileSpec>,
    #[serde(default = "default_title")]
    pub title: String,
    #[serde(default)]
    pub body: String,
    #[serde(default = "default_base")]
    pub base: String,
    #[serde(default)]
    pub draft: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct OpenIssue {
    pub author: Login,
    #[serde(default = "default_title")]
    pub title: String,
    #[serde(default)]
    pub body: String,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Remark {
    pub user: Login,
    pub body: String,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub user: Login,
    pub state: ReviewState,
    #[serde(default)]
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Commented,
}

/// `user` rewrites the latest comment `of` a login, or failing that its latest review.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct EditComment {
    pub user: Login,
    pub of: Login,
    pub body: String,
}

/// `user` deletes the latest comment, or dismisses the latest review, `of` a login.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Retraction {
    pub user: Login,
    pub of: Login,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Push {
    /// The whole new change list. By default, the same paths.
    #[serde(deserialize_with = "some_files", skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<FileSpec>>,
    /// A squash or clean rebase, which implies `force`.
    pub same_content: bool,
    /// Replaces the branch with one commit on the tip of the base.
    pub force: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edit {
    pub title: Option<String>,
    pub body: Option<String>,
    pub base: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct StateChange {
    /// By default, the author.
    pub user: Option<Login>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct LabelChange {
    pub user: Login,
    pub name: Label,
}

/// `user` assigns or unassigns `login`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    pub user: Login,
    pub login: Login,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Status {
    pub context: String,
    pub state: StatusState,
    pub description: Option<String>,
    pub target_url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StatusState {
    Pending,
    Success,
    Failure,
    Error,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    pub name: String,
    pub state: WorkflowState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkflowState {
    Queued,
    ActionRequired,
    Success,
    Failure,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct BasePush {
    /// Path to text. Null deletes the path.
    pub files: BTreeMap<String, Option<String>>,
    /// Whether the pull request now conflicts with its base.
    pub conflicts: bool,
}

/// One changed file. A fixture may give just its path.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct FileSpec {
    pub path: String,
    /// Lines added.
    #[serde(default = "default_lines")]
    pub lines: u32,
    /// The path before a rename.
    pub from: Option<String>,
    /// The new content.
    pub text: Option<String>,
}

impl From<&str> for FileSpec {
    fn from(path: &str) -> Self {
        Self { path: path.to_owned(), lines: default_lines(), from: None, text: None }
    }
}

/// Not an untagged enum, whose errors would not name a misspelt field.
struct PathOrFile(FileSpec);

impl<'de> Deserialize<'de> for PathOrFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FileVisitor).map(Self)
    }
}

struct FileVisitor;

impl<'de> Visitor<'de> for FileVisitor {
    type Value = FileSpec;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a path, or {path, lines, from, text}")
    }

    fn visit_str<E: de::Error>(self, path: &str) -> Result<FileSpec, E> {
        Ok(path.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<FileSpec, A::Error> {
        FileSpec::deserialize(MapAccessDeserializer::new(map))
    }
}

fn files<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<FileSpec>, D::Error> {
    let files = Vec::<PathOrFile>::deserialize(deserializer)?;
    Ok(files.into_iter().map(|file| file.0).collect())
}

fn some_files<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<FileSpec>>, D::Error> {
    files(input).map(Some)
}

fn default_title() -> String {
    "A change".to_owned()
}

fn default_base() -> String {
    DEFAULT_BRANCH.to_owned()
}

fn default_lines() -> u32 {
    1
}

impl ReviewState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::ChangesRequested => "changes_requested",
            Self::Commented => "commented",
        }
    }
}

impl StatusState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Success => "success",
            Self::Failure => "failure",
            Self::Error => "error",
        }
    }
}
