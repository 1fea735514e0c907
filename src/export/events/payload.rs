//! Reads saved webhook payloads. A saved body has lost its event's name, so its keys tell.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::domain::{Broken, Label, Login, Number, RepoName, Sha, StatusState};
use crate::yaml::{self, Node, Problem, null_as_default};

#[derive(Deserialize)]
pub struct Payload {
    #[serde(default)]
    pub action: String,
    pub repository: Repository,
    pub sender: Option<User>,
    pub issue: Option<Thread>,
    pub pull_request: Option<Thread>,
    pub comment: Option<Text>,
    pub review: Option<Text>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub changes: Changes,
    pub label: Option<Named>,
    pub assignee: Option<User>,
    pub milestone: Option<Titled>,
    pub before: Option<Sha>,
    pub check_run: Option<Run>,
    pub workflow_run: Option<Run>,
    #[serde(skip)]
    pub status: Option<CommitStatus>,
}

#[derive(Deserialize)]
pub struct Repository {
    pub full_name: RepoName,
    #[serde(default)]
    pub private: bool,
    pub default_branch: Option<String>,
}

#[derive(Deserialize)]
pub struct User {
    pub login: Login,
}

#[derive(Deserialize)]
pub struct Named {
    pub name: Label,
}

#[derive(Deserialize)]
pub struct Titled {
    pub title: String,
}

#[derive(Deserialize)]
pub struct Thread {
    pub number: Number,
    pub title: String,
    pub body: Option<String>,
    pub user: Option<User>,
    pub author_association: Option<String>,
    pub updated_at: Timestamp,
    #[serde(default, deserialize_with = "null_as_default")]
    pub labels: Vec<Named>,
    pub draft: Option<bool>,
    pub merged_at: Option<Timestamp>,
    pub merged: Option<bool>,
    pub head: Option<End>,
    pub base: Option<End>,
    /// Marks an `issue` that is a pull request.
    pub pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct End {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: Sha,
    pub repo: Option<Repository>,
}

#[derive(Deserialize)]
pub struct Text {
    pub id: u64,
    pub user: Option<User>,
    pub author_association: Option<String>,
    pub body: Option<String>,
    pub state: Option<String>,
    pub created_at: Option<Timestamp>,
    pub submitted_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
pub struct Changes {
    pub title: Option<Was>,
    pub body: Option<Was>,
    pub base: Option<OldBase>,
}

#[derive(Deserialize)]
pub struct Was {
    pub from: Option<String>,
}

#[derive(Deserialize)]
pub struct OldBase {
    #[serde(rename = "ref")]
    pub branch: Was,
}

#[derive(Deserialize)]
pub struct Run {
    pub name: Option<String>,
    pub head_sha: Sha,
    pub conclusion: Option<String>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct CommitStatus {
    pub sha: Sha,
    pub context: String,
    pub state: StatusState,
    pub description: Option<String>,
    pub updated_at: Timestamp,
}

impl Payload {
    pub fn thread(&self) -> Option<&Thread> {
        self.pull_request.as_ref().or(self.issue.as_ref())
    }

    pub fn text(&self) -> Option<&Text> {
        self.comment.as_ref().or(self.review.as_ref())
    }

    /// When it happened, on GitHub's clock.
    pub fn at(&self) -> Timestamp {
        let thread = self.thread().map(|thread| thread.updated_at);
        let at = match (self.text(), self.action.as_str()) {
            (Some(text), "created" | "submitted") => text.submitted_at.or(text.created_at),
            (Some(text), "edited") => text.updated_at,
            (Some(text), _) => text.updated_at.max(text.submitted_at).max(thread),
            (None, _) => None,
        };
        let run = self.check_run.as_ref().or(self.workflow_run.as_ref());
        let run = run.and_then(|run| run.completed_at.or(run.updated_at).or(run.started_at));
        at.or(thread).or(run).or(self.status.as_ref().map(|it| it.updated_at)).unwrap_or_default()
    }
}

/// Payloads, and how many of other kinds were passed over.
#[derive(Default)]
pub struct Payloads {
    pub(super) useful: Vec<Payload>,
    pub passed_over: usize,
}

impl Payloads {
    /// Takes one payload, several in a row, or a list of them.
    pub fn add(&mut self, file: &str, text: &str) -> Result<(), Broken> {
        self.add_all(&without_headers(text)).map_err(|problem| problem.in_file(file))
    }

    fn add_all(&mut self, text: &str) -> Result<(), Problem> {
        if text.trim().is_empty() {
            return Err(Problem::at(1, "it is empty; expected a webhook payload"));
        }
        for node in yaml::json_documents(text)? {
            match &node.value {
                yaml::Value::List(items) => items.iter().try_for_each(|item| self.add_one(item))?,
                _ => self.add_one(&node)?,
            }
        }
        Ok(())
    }

    fn add_one(&mut self, node: &Node) -> Result<(), Problem> {
        // As the deliveries API wraps it, or as `{"event": ..., "payload": ...}`.
        let node = ["request", "payload"]
            .iter()
            .fold(node, |node, key| node.entry(key).map_or(node, |entry| &entry.value));
        let has = |key: &&str| node.entry(key).is_some_and(|entry| !entry.value.is_null());
        let is_status = ["sha", "context", "state"].iter().all(has);
        if is_status || ["issue", "pull_request", "check_run", "workflow_run"].iter().any(has) {
            let mut payload: Payload = yaml::read(node)?;
            payload.status = is_status.then(|| yaml::read(node)).transpose()?;
            let name = &payload.repository.full_name;
            if !name.is_well_formed() {
                return Err(Problem::at(node.line, format!("`{name}` is not an `org/name`")));
            }
            if payload.thread().is_some() && payload.action.is_empty() {
                return Err(Problem::at(node.line, "missing field `action`"));
            }
            self.useful.push(payload);
        } else if ["sender", "repository", "installation", "zen"].iter().any(has) {
            self.passed_over += 1;
        } else {
            let cause = "this is no webhook payload: it has neither `repository` nor `sender`";
            return Err(Problem::at(node.line, cause));
        }
        Ok(())
    }
}

/// The delivery page shows the headers above the payload. Lines keep their numbers.
fn without_headers(text: &str) -> String {
    match text.split_once("\n{") {
        Some((head, rest)) if !head.contains('{') && head.to_lowercase().contains("x-github-") => {
            format!("{}\n{{{rest}", "\n".repeat(head.matches('\n').count()))
        }
        _ => text.to_owned(),
    }
}
