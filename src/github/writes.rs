//! Every change that the bot makes to a thread.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::none_if;
use super::transport::{Request, Response};
use super::{Error, Installation, Result};
use crate::domain::{CommentId, Label, Login, NodeId, Number, RepoName, RunId};

/// Lets a write start only if it will be over, one way or another, before the lease is. Whoever
/// takes the work over can then trust what they read.
pub struct Fence {
    write_timeout: Duration,
    leased_until: Mutex<Instant>,
}

impl Fence {
    pub fn new(write_timeout: Duration, leased_until: Instant) -> Self {
        Self { write_timeout, leased_until: Mutex::new(leased_until) }
    }

    pub fn extend(&self, leased_until: Instant) {
        *self.leased_until.lock().unwrap_or_else(PoisonError::into_inner) = leased_until;
    }

    pub(super) fn check(&self) -> Result<()> {
        let leased_until = *self.leased_until.lock().unwrap_or_else(PoisonError::into_inner);
        if Instant::now() + self.write_timeout < leased_until { Ok(()) } else { Err(Error::Fenced) }
    }
}

pub struct Writer<'a> {
    pub installation: &'a Installation,
    pub repo: &'a RepoName,
    pub number: Number,
    pub fence: &'a Fence,
}

impl Writer<'_> {
    async fn send(&self, method: Method, path: &str, body: Option<Value>) -> Result<Response> {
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

    pub async fn rerun_failed_jobs(&self, run: RunId) -> Result<()> {
        self.send(Method::POST, &format!("actions/runs/{run}/rerun-failed-jobs"), None)
            .await
            .map(drop)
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
