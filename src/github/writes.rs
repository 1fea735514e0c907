//! Every change that the bot makes to a thread.

use http::Method;
use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::none_if;
use super::transport::{Request, Response};
use super::wire::in_path;
use super::{Error, Fence, Installation, MergeProgress, Result};
use crate::domain::{
    CheckReport, CheckRun, CheckState, CommentId, CommitStatus, Edit, Field, Label, Landmark,
    Login, MergeStep, NodeId, Number, Reaction, RepoName, RunId, RunStart, Sha, StatusOrder,
    Subject, digest,
};

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub installation: &'a Installation,
    pub repo: &'a RepoName,
    pub number: Number,
    pub fence: &'a Fence,
}

#[derive(Deserialize)]
struct Written {
    id: CommentId,
    node_id: NodeId,
}

impl Writer<'_> {
    pub(super) async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> Result<Response> {
        self.installation.send(&self.request(method, path, body), Some(self.fence)).await
    }

    pub(super) fn request(&self, method: Method, path: &str, body: Option<Value>) -> Request {
        let path = format!("/repos/{}/{path}", self.repo);
        let request = Request::rest(&self.installation.connection.api, method, &path, body);
        Request { timeout: self.fence.write_timeout, ..request }
    }

    pub(super) fn raise_floor(&self, landmark: Landmark) {
        self.fence.floor().raise(landmark, self.installation.connection.clock.now());
    }

    pub(super) fn did_set(
        &self,
        fields: impl IntoIterator<Item = Field>,
        response: &Response,
    ) -> Result<()> {
        let at = response.date()?;
        fields.into_iter().for_each(|field| self.raise_floor(Landmark::Set { field, at }));
        Ok(())
    }

    pub async fn add_labels(&self, labels: &[Label]) -> Result<()> {
        let path = format!("issues/{}/labels", self.number);
        let response = self.send(Method::POST, &path, Some(json!({"labels": labels}))).await?;
        self.did_set(switched(Subject::Label, labels, true), &response)
    }

    pub async fn remove_label(&self, label: &Label) -> Result<()> {
        let path = format!(
            "issues/{}/labels/{}",
            self.number,
            utf8_percent_encode(label.as_str(), NON_ALPHANUMERIC)
        );
        let response = none_if(self.send(Method::DELETE, &path, None).await, &[404])?;
        response.map_or(Ok(()), |it| self.did_set(switched(Subject::Label, [label], false), &it))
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
        let body = json!({"assignees": logins});
        let response = self.send(post_or_delete(on), &path, Some(body)).await?;
        let assignees = response.json::<Issue>()?.assignees.into_iter().flatten();
        let assigned: Vec<_> = assignees.map(|assignee| assignee.login).collect();
        let changed = logins.iter().filter(|login| assigned.contains(login) == on);
        self.did_set(switched(Subject::Assignee, changed, on), &response)?;
        Ok(assigned)
    }

    /// One bad name fails them all, with 422.
    pub async fn set_reviewers(&self, names: &[Login], on: bool) -> Result<()> {
        let teams: Vec<_> =
            names.iter().filter_map(|name| Some(name.team()?.1.to_ascii_lowercase())).collect();
        let people: Vec<_> = names.iter().filter(|name| name.team().is_none()).collect();
        let path = format!("pulls/{}/requested_reviewers", self.number);
        let body = json!({"reviewers": people, "team_reviewers": teams});
        let response = self.send(post_or_delete(on), &path, Some(body)).await?;
        // A team can be hidden from us, or hand the request on to its members.
        self.did_set(switched(Subject::Reviewer, people, on), &response)
    }

    pub async fn edit(&self, thread: &NodeId, edit: &Edit) -> Result<()> {
        let mutate = |name, input| self.installation.mutate(name, input, self.fence);
        let (body, field) = match edit {
            Edit::Title(title) => (json!({"title": title}), Field::Title(title.clone())),
            Edit::Body { to, .. } => (json!({"body": to}), Field::body(to)),
            Edit::Milestone(milestone) => (
                json!({"milestone": milestone.as_ref().map(|it| it.number)}),
                Field::Milestone(milestone.as_ref().map(|it| it.title.clone())),
            ),
            Edit::Close { not_planned: true } => {
                (json!({"state": "closed", "state_reason": "not_planned"}), Field::Open(false))
            }
            Edit::Close { not_planned: false } => (json!({"state": "closed"}), Field::Open(false)),
            Edit::Reopen => (json!({"state": "open"}), Field::Open(true)),
            Edit::Pin(true) => return mutate("pinIssue", json!({"issueId": thread})).await,
            Edit::Pin(false) => return mutate("unpinIssue", json!({"issueId": thread})).await,
            Edit::Transfer { node, .. } => {
                return mutate("transferIssue", json!({"issueId": thread, "repositoryId": node}))
                    .await;
            }
        };
        let path = format!("issues/{}", self.number);
        self.did_set([field], &self.send(Method::PATCH, &path, Some(body)).await?)
    }

    pub async fn start_run(&self, run: RunId, start: RunStart) -> Result<()> {
        let verb = match start {
            RunStart::FailedJobs => "rerun-failed-jobs",
            RunStart::Whole => "rerun",
            RunStart::Release => "approve",
        };
        let is_enterprise_server = self.installation.connection.api.is_enterprise_server();
        let response = match self
            .send(Method::POST, &format!("actions/runs/{run}/{verb}"), None)
            .await
        {
            Err(Error::Refused { request, status: status @ 404, .. })
                if start == RunStart::Release && is_enterprise_server =>
            {
                let message = "This Enterprise Server lets no App approve a run. Somebody with write access must approve it in the merge box.";
                return Err(Error::Refused { request, status, message: message.to_owned() });
            }
            other => other?,
        };
        self.raise_floor(Landmark::RunStarted { run, at: response.date()? });
        Ok(())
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
        let response = self.send(Method::POST, &format!("statuses/{commit}"), Some(body)).await?;
        let (context, description) = (context.clone(), description.clone());
        let at = made_at(&response, "created_at")?;
        let status = CommitStatus { context, state: *state, description, url: None, at };
        let report = CheckReport::Status(status);
        self.raise_floor(Landmark::Check { commit: commit.clone(), report });
        Ok(())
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
        let at =
            made_at(&self.send(Method::POST, "check-runs", Some(body)).await?, "completed_at")?;
        let state = if passed { CheckState::Passed } else { CheckState::Failed };
        let check = CheckRun { name: name.to_owned(), state, url: None, at, run: None, ours: true };
        self.raise_floor(Landmark::Check {
            commit: head.clone(),
            report: CheckReport::CheckRun(check),
        });
        Ok(())
    }

    pub async fn delete_branch(&self, name: &str) -> Result<()> {
        self.delete_ref(&format!("refs/heads/{name}")).await
    }

    /// GitHub refuses each step but the last if `head` is no longer the head. Updating the branch
    /// and leaving the queue are no progress.
    pub async fn take_merge_step(
        &self,
        step: &MergeStep,
        pull: &NodeId,
        head: &Sha,
    ) -> Result<Option<MergeProgress>> {
        #[derive(Deserialize)]
        struct Merged {
            sha: Sha,
        }
        let mutate = |name, input| self.installation.mutate(name, input, self.fence);
        let put = async |verb, body| {
            self.send(Method::PUT, &format!("pulls/{}/{verb}", self.number), Some(body)).await
        };
        match step {
            MergeStep::Merge { .. } => {
                let response = put("merge", merge_request(step, head)).await?;
                self.did_set([Field::Open(false)], &response)?;
                return Ok(Some(MergeProgress::Merged { sha: response.json::<Merged>()?.sha }));
            }
            MergeStep::UpdateBranch => {
                put("update-branch", json!({"expected_head_sha": head})).await?;
            }
            MergeStep::Enqueue => {
                let input = json!({"pullRequestId": pull, "expectedHeadOid": head});
                mutate("enqueuePullRequest", input).await?;
                self.raise_floor(Landmark::Queued(true));
                return Ok(Some(MergeProgress::Enqueued {}));
            }
            MergeStep::Dequeue => {
                mutate("dequeuePullRequest", json!({"id": pull})).await?;
                self.raise_floor(Landmark::Queued(false));
            }
        }
        Ok(None)
    }

    pub async fn post_comment(&self, body: &str) -> Result<(CommentId, NodeId)> {
        let path = format!("issues/{}/comments", self.number);
        let response = self.send(Method::POST, &path, Some(json!({"body": body}))).await?;
        let Written { id, node_id } = response.json()?;
        self.raise_floor(Landmark::Comment { id, at: made_at(&response, "created_at")? });
        Ok((id, node_id))
    }

    /// Repeating it changes nothing.
    pub async fn react(&self, comment: &NodeId, reaction: Reaction) -> Result<()> {
        let input = json!({"subjectId": comment, "content": reaction});
        self.installation.mutate("addReaction", input, self.fence).await
    }

    /// False if the comment is gone.
    pub async fn edit_comment(&self, id: CommentId, body: &str) -> Result<bool> {
        let edit = self
            .send(Method::PATCH, &format!("issues/comments/{id}"), Some(json!({"body": body})))
            .await;
        let Some(response) = none_if(edit, &[404])? else { return Ok(false) };
        let node = response.json::<Written>()?.node_id;
        self.raise_floor(Landmark::Edited { node, digest: digest([body]) });
        Ok(true)
    }

    pub async fn delete_comment(&self, id: CommentId) -> Result<()> {
        none_if(self.send(Method::DELETE, &format!("issues/comments/{id}"), None).await, &[404])?;
        self.raise_floor(Landmark::Deleted(id));
        Ok(())
    }
}

pub(super) fn merge_request(step: &MergeStep, head: &Sha) -> Value {
    let mut request = json!({"sha": head});
    if let MergeStep::Merge { method, title, body } = step {
        request["merge_method"] = json!(method);
        for (key, text) in [("commit_title", title), ("commit_message", body)] {
            if let Some(text) = text {
                request[key] = json!(text);
            }
        }
    }
    request
}

fn post_or_delete(on: bool) -> Method {
    if on { Method::POST } else { Method::DELETE }
}

fn switched<'a, T: Clone + 'a>(
    subject: fn(T) -> Subject,
    names: impl IntoIterator<Item = &'a T>,
    on: bool,
) -> impl Iterator<Item = Field> {
    names.into_iter().map(move |name| Field::Subject(subject(name.clone()), on))
}

/// The time in this field of what a write made, or else of the answer.
fn made_at(response: &Response, field: &str) -> Result<Timestamp> {
    let made = response.json::<Value>().ok().and_then(|made| made[field].as_str()?.parse().ok());
    made.map_or_else(|| response.date(), Ok)
}
