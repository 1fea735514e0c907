//! Every change that the bot makes to a thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::none_if;
use super::transport::{Request, Response};
use super::wire::in_path;
use super::{Error, Installation, Result};
use crate::domain::{
    CommentId, Edit, Label, Login, MergeStep, NodeId, Number, RepoName, RunId, RunStart, Sha,
    StatusOrder,
};

/// Lets a write start only if it will be over, one way or another, before the lease is. Whoever
/// takes the work over can then trust what they read.
pub struct Fence {
    pub(super) write_timeout: Duration,
    leased_until: Mutex<Instant>,
    shut: AtomicBool,
}

impl Fence {
    pub fn new(write_timeout: Duration, leased_until: Instant) -> Self {
        Self { write_timeout, leased_until: Mutex::new(leased_until), shut: AtomicBool::new(false) }
    }

    /// For shadow mode: no write passes from here on.
    pub fn shut(&self) {
        self.shut.store(true, Ordering::SeqCst);
    }

    pub fn extend(&self, leased_until: Instant) {
        *self.leased_until.lock().unwrap_or_else(PoisonError::into_inner) = leased_until;
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.shut.load(Ordering::SeqCst) {
            return Err(Error::Shadowed);
        }
        let leased_until = *self.leased_until.lock().unwrap_or_else(PoisonError::into_inner);
        if Instant::now() + self.write_timeout < leased_until { Ok(()) } else { Err(Error::Fenced) }
    }
}

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub installation: &'a Installation,
    pub repo: &'a RepoName,
    pub number: Number,
    pub fence: &'a Fence,
}

impl Writer<'_> {
    pub(super) async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<Response> {
        let path = format!("/repos/{}/{path}", self.repo);
        let request = Request::rest(&self.installation.connection.api, method, &path, body);
        let request = Request { timeout: self.fence.write_timeout, ..request };
        self.installation.send(&request, Some(self.fence)).await
    }

    pub async fn add_labels(&self, labels: &[Label]) -> Result<()> {
        let path = format!("issues/{}/labels", self.number);
        self.send(Method::POST, &path, Some(json!({"labels": labels}))).await.map(drop)
    }

    pub async fn remove_label(&self, label: &Label) -> Result<()> {
        let path = format!(
            "issues/{}/labels/{}",
            self.number,
            utf8_percent_encode(label.as_str(), NON_ALPHANUMERIC)
        );
        none_if(self.send(Method::DELETE, &path, None).await, &[404]).map(drop)
    }

    /// Everybody who is assigned afterwards: GitHub leaves out the unassignable without a word.
    pub async fn set_assignees(&self, logins: &[Login], on: bool) -> Result<Vec<Login>> {
        #[derive(Deserialize)]
        struct Issue {
            assignees: Option<Vec<Assignee>>,
        }
        #[derive(Deserialize)]
        struct Assignee {
            login: Login,
        }
        let path = format!("issues/{}/assignees", self.number);
        let issue: Issue = self
            .send(post_or_delete(on), &path, Some(json!({"assignees": logins})))
            .await?
            .json()?;
        Ok(issue.assignees.into_iter().flatten().map(|assignee| assignee.login).collect())
    }

    /// One bad name fails them all, with 422.
    pub async fn set_reviewers(&self, names: &[Login], on: bool) -> Result<()> {
        let teams: Vec<_> =
            names.iter().filter_map(|name| Some(name.team()?.1.to_ascii_lowercase())).collect();
        let people: Vec<_> = names.iter().filter(|name| name.team().is_none()).collect();
        let path = format!("pulls/{}/requested_reviewers", self.number);
        self.send(
            post_or_delete(on),
            &path,
            Some(json!({"reviewers": people, "team_reviewers": teams})),
        )
        .await
        .map(drop)
    }

    pub async fn edit(&self, thread: &NodeId, edit: &Edit) -> Result<()> {
        let mutate = |name, input| self.installation.mutate(name, input, self.fence);
        let body = match edit {
            Edit::Title(title) => json!({"title": title}),
            Edit::Body { to, .. } => json!({"body": to}),
            Edit::Milestone(milestone) => {
                json!({"milestone": milestone.as_ref().map(|it| it.number)})
            }
            Edit::Close { not_planned: true } => {
                json!({"state": "closed", "state_reason": "not_planned"})
            }
            Edit::Close { not_planned: false } => json!({"state": "closed"}),
            Edit::Reopen => json!({"state": "open"}),
            Edit::Pin(true) => return mutate("pinIssue", json!({"issueId": thread})).await,
            Edit::Pin(false) => return mutate("unpinIssue", json!({"issueId": thread})).await,
            Edit::Transfer { node, .. } => {
                return mutate("transferIssue", json!({"issueId": thread, "repositoryId": node}))
                    .await;
            }
        };
        self.send(Method::PATCH, &format!("issues/{}", self.number), Some(body)).await.map(drop)
    }

    pub async fn start_run(&self, run: RunId, start: RunStart) -> Result<()> {
        let verb = match start {
            RunStart::FailedJobs => "rerun-failed-jobs",
            RunStart::Whole => "rerun",
            RunStart::Release => "approve",
        };
        self.send(Method::POST, &format!("actions/runs/{run}/{verb}"), None).await.map(drop)
    }

    pub async fn dispatch(&self, event_type: &str, payload: &Value) -> Result<()> {
        let body = json!({"event_type": event_type, "client_payload": payload});
        self.send(Method::POST, "dispatches", Some(body)).await.map(drop)
    }

    pub async fn dispatch_workflow(&self, file: &str, git_ref: &str, inputs: &Value) -> Result<()> {
        let path = format!("actions/workflows/{}/dispatches", in_path(file));
        self.send(Method::POST, &path, Some(json!({"ref": git_ref, "inputs": inputs})))
            .await
            .map(drop)
    }

    pub async fn set_status(&self, status: &StatusOrder) -> Result<()> {
        let StatusOrder { commit, context, state, description, url } = status;
        let body = json!({"context": context, "state": state, "description": description, "target_url": url});
        self.send(Method::POST, &format!("statuses/{commit}"), Some(body)).await.map(drop)
    }

    pub async fn set_check(
        &self,
        head: &Sha,
        name: &str,
        passed: bool,
        summary: &str,
    ) -> Result<()> {
        let body = json!({
            "name": name,
            "head_sha": head,
            "status": "completed",
            "conclusion": if passed { "success" } else { "failure" },
            "output": {"title": summary, "summary": summary},
        });
        self.send(Method::POST, "check-runs", Some(body)).await.map(drop)
    }

    pub async fn delete_branch(&self, name: &str) -> Result<()> {
        self.send(Method::DELETE, &format!("git/refs/heads/{}", in_path(name)), None)
            .await
            .map(drop)
    }

    /// GitHub refuses each step but the last if `head` is no longer the head.
    pub async fn take_merge_step(&self, step: &MergeStep, pull: &NodeId, head: &Sha) -> Result<()> {
        let mutate = |name, input| self.installation.mutate(name, input, self.fence);
        let (verb, body) = match step {
            MergeStep::Merge { method, title, body: message } => {
                let mut body = json!({"sha": head, "merge_method": method});
                for (key, text) in [("commit_title", title), ("commit_message", message)] {
                    if let Some(text) = text {
                        body[key] = json!(text);
                    }
                }
                ("merge", body)
            }
            MergeStep::UpdateBranch => ("update-branch", json!({"expected_head_sha": head})),
            MergeStep::Enqueue => {
                return mutate(
                    "enqueuePullRequest",
                    json!({"pullRequestId": pull, "expectedHeadOid": head}),
                )
                .await;
            }
            MergeStep::Dequeue => return mutate("dequeuePullRequest", json!({"id": pull})).await,
        };
        self.send(Method::PUT, &format!("pulls/{}/{verb}", self.number), Some(body)).await.map(drop)
    }

    pub async fn post_comment(&self, body: &str) -> Result<(CommentId, NodeId)> {
        #[derive(Deserialize)]
        struct Created {
            id: CommentId,
            node_id: NodeId,
        }
        let path = format!("issues/{}/comments", self.number);
        let created: Created =
            self.send(Method::POST, &path, Some(json!({"body": body}))).await?.json()?;
        Ok((created.id, created.node_id))
    }

    /// False if the comment is gone.
    pub async fn edit_comment(&self, id: CommentId, body: &str) -> Result<bool> {
        let edit = self
            .send(Method::PATCH, &format!("issues/comments/{id}"), Some(json!({"body": body})))
            .await;
        Ok(none_if(edit, &[404])?.is_some())
    }

    pub async fn delete_comment(&self, id: CommentId) -> Result<()> {
        none_if(self.send(Method::DELETE, &format!("issues/comments/{id}"), None).await, &[404])
            .map(drop)
    }
}

fn post_or_delete(on: bool) -> Method {
    if on { Method::POST } else { Method::DELETE }
}
