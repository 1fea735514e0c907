//! Hands a job to its runner.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Engine, Result};
use crate::cluster;
use crate::config::{Occasion, Presubmit, Runner, Tested};
use crate::domain::{Order, Progress, Purpose, RepoId, Sha, TrackedRun, digest};
use crate::github::{self, Writer};

pub struct JobStart<'a> {
    /// The same in every attempt to start it, so that a runner can tell a repeat.
    pub id: &'a str,
    /// Tells it from a start of the same id before the database was lost.
    pub era: String,
    pub job: &'a Presubmit,
    pub purpose: Purpose,
    pub tested: Tested<'a>,
    /// The commit to report on.
    pub head: &'a Sha,
    pub default_branch: Option<&'a str>,
}

impl JobStart<'_> {
    pub fn tracked(&self, now: Timestamp) -> TrackedRun {
        let (job, id) = (self.job, self.name());
        TrackedRun {
            progress: Progress::Unsent(self.order(&id)),
            id,
            job: job.name.clone(),
            context: (!job.skip_report).then(|| job.context.clone()),
            commit: self.head.clone(),
            base: self.tested.base.clone(),
            purpose: self.purpose,
            deadline: now + SignedDuration::try_from(job.timeout).unwrap_or_default(),
            is_called_off: false,
            shown: None,
        }
    }

    /// Shaped like a UUID, as Prow's own names are.
    fn name(&self) -> String {
        let hex = digest([self.id, &self.era, &self.tested.base.0]);
        [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
    }

    fn order(&self, name: &str) -> Order {
        match &self.job.runner {
            Runner::RepositoryDispatch { event_type } => {
                Order::Dispatch { event_type: event_type.clone(), payload: self.payload() }
            }
            Runner::Workflow { file, git_ref } => {
                let as_text = |(key, value): (&String, &Value)| {
                    (key.clone(), json!(value.as_str().map_or(value.to_string(), String::from)))
                };
                let payload = self.payload();
                let inputs = payload.as_object().into_iter().flatten().map(as_text).collect();
                let git_ref = git_ref.as_deref().or(self.default_branch);
                let git_ref = git_ref.unwrap_or(self.tested.base_ref).to_owned();
                Order::Workflow { file: file.clone(), git_ref, inputs: Value::Object(inputs) }
            }
            Runner::Http { .. } => {
                let event = if self.purpose == Purpose::Push { "postsubmit" } else { "presubmit" };
                Order::Post { event: event.to_owned(), payload: self.payload() }
            }
            Runner::ProwJob { .. } => {
                self.job.prowjob(name, &self.tested).map_or_else(Order::Impossible, Order::ProwJob)
            }
            Runner::ProwComment => {
                Order::Impossible("a comment can ask Prow to test only one pull request".to_owned())
            }
        }
    }

    fn payload(&self) -> Value {
        let (job, Tested { repo, base_ref, base, occasion, .. }) = (self.job, self.tested);
        let mut payload = json!({
            "id": self.id,
            "job": job.name,
            "context": job.context,
            "report": !job.skip_report,
            "repository": repo,
            // No two running batches end alike, so a runner that cancels a pull request's older
            // run only ever cancels an abandoned one.
            "pull_request": occasion.pulls().last().map_or(0, |pull| pull.number.0),
            "head_sha": self.head,
            "base_ref": base_ref,
            "base_sha": base,
        });
        match occasion {
            // GitHub refuses an input that a workflow does not declare.
            _ if matches!(job.runner, Runner::Workflow { .. }) => {}
            Occasion::Batch(pulls) => {
                let pulls = pulls.iter().map(|it| json!({"number": it.number, "sha": it.head}));
                payload["pulls"] = pulls.collect();
            }
            Occasion::Presubmit(_) | Occasion::Postsubmit { .. } => {}
        }
        payload
    }
}

impl Engine {
    /// The reason, if the start is refused. A pull request's ProwJob is only queued here, so that
    /// no thread waits for the cluster.
    pub(super) async fn call_runner(
        &self,
        (repo, writer): (RepoId, Writer<'_>),
        start: JobStart<'_>,
    ) -> Result<Option<String>> {
        let now = self.clock.now();
        let mut run = start.tracked(now);
        let Progress::Unsent(order) = &run.progress else { return Ok(None) };
        let Some(namespace) = run.namespace().map(String::from) else {
            return self.send(writer, order, Some(&start.job.runner)).await;
        };
        // A batch that cannot be started must not pass for one that has failed.
        if run.purpose == Purpose::Batch {
            if let Some(refusal) = self.send(writer, order, None).await? {
                return Ok(Some(refusal));
            }
            run.progress = Progress::Running { namespace };
        }
        self.store.track(repo, run, now).await?;
        Ok(None)
    }

    /// The reason, if it is refused. `runner` is the job's, as the config has it now.
    pub(super) async fn send(
        &self,
        writer: Writer<'_>,
        order: &Order,
        runner: Option<&Runner>,
    ) -> Result<Option<String>> {
        let sent = match (order, runner) {
            (Order::Dispatch { event_type, payload }, _) => {
                writer.dispatch(event_type, payload).await
            }
            (Order::Workflow { file, git_ref, inputs }, _) => {
                writer.dispatch_workflow(file, git_ref, inputs).await
            }
            (Order::Post { event, payload }, Some(Runner::Http { url })) => {
                let (body, secret) = (payload.to_string(), &self.webhook_secret);
                let delivery = (event.as_str(), payload["id"].as_str().unwrap_or_default());
                self.outbound.post(("the runner", url), delivery, body.as_bytes(), secret).await
            }
            (Order::Post { .. }, _) => {
                return Ok(Some("its runner has left the config".to_owned()));
            }
            (Order::Impossible(reason), _) => return Ok(Some(reason.clone())),
            (Order::ProwJob(prowjob), _) => {
                return match self.cluster.create(prowjob, self.clock.now()).await {
                    Err(cluster::Error::Refused(cause)) => Ok(Some(cause)),
                    other => Ok(other.map(|()| None)?),
                };
            }
        };
        match sent {
            Err(github::Error::Refused { message, .. }) => Ok(Some(message)),
            other => Ok(other.map(|()| None)?),
        }
    }
}
