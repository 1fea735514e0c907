//! Hands a presubmit to its runner.

use serde_json::{Value, json};

use super::Engine;
use crate::config::{Presubmit, Runner};
use crate::domain::{Number, Sha};
use crate::github::{self, Writer};

pub struct JobStart<'a> {
    /// The same in every attempt to start it, so that a runner can tell a repeat.
    pub id: &'a str,
    pub job: &'a Presubmit,
    pub pull_request: Number,
    pub head: &'a Sha,
    pub base_branch: &'a str,
    pub base: &'a Sha,
    pub default_branch: Option<&'a str>,
    /// For a batch, its members and their heads, in the order in which they merge.
    pub pulls: &'a [(Number, Sha)],
}

impl Engine {
    pub(super) async fn call_runner(
        &self,
        writer: Writer<'_>,
        start: JobStart<'_>,
    ) -> github::Result<()> {
        let job = start.job;
        let mut payload = json!({
            "id": start.id,
            "job": job.name,
            "context": job.context,
            "report": !job.skip_report,
            "repository": writer.repo,
            "pull_request": start.pull_request,
            "head_sha": start.head,
            "base_ref": start.base_branch,
            "base_sha": start.base,
        });
        // GitHub refuses an input that a workflow does not declare.
        if !start.pulls.is_empty() && !matches!(job.runner, Runner::Workflow { .. }) {
            let pull = |(number, head): &(_, _)| json!({"number": number, "sha": head});
            payload["pulls"] = start.pulls.iter().map(pull).collect();
        }
        match &job.runner {
            Runner::RepositoryDispatch { event_type } => {
                writer.dispatch(event_type, &payload).await
            }
            Runner::Workflow { file, git_ref } => {
                let as_text = |(key, value): (&String, &Value)| {
                    (key.clone(), json!(value.as_str().map_or(value.to_string(), String::from)))
                };
                let inputs =
                    Value::Object(payload.as_object().into_iter().flatten().map(as_text).collect());
                let git_ref = git_ref.as_deref().or(start.default_branch);
                writer.dispatch_workflow(file, git_ref.unwrap_or(start.base_branch), &inputs).await
            }
            Runner::Http { url } => {
                let (body, secret) = (payload.to_string(), &self.webhook_secret);
                let delivery = ("presubmit", start.id);
                self.outbound.post(("the runner", url), delivery, body.as_bytes(), secret).await
            }
        }
    }
}
