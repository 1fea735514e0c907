//! The call that merges a pull request of one of GitHub's stacks. It only starts the merge.

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::error::none_if;
use super::transport::Response;
use super::wire::in_path;
use super::writes::merge_request;
use super::{Result, Writer};
use crate::domain::{Field, Landmark, MergeStep, Sha};

#[derive(Deserialize)]
#[serde(tag = "status", content = "details", rename_all = "snake_case")]
pub enum MergeProgress {
    Pending { uuid: String },
    Merged { sha: Sha },
    Enqueued {},
    Failed { message: String },
}

impl Writer<'_> {
    /// It also merges every open layer below, so only the lowest may be named.
    pub async fn start_merge(&self, step: &MergeStep, head: &Sha) -> Result<MergeProgress> {
        let mut body = merge_request(step, head);
        let action =
            if matches!(step, MergeStep::Enqueue) { "merge_queue" } else { "direct_merge" };
        body["merge_action"] = json!(action);
        let path = format!("pulls/{}/merge-async", self.number);
        let request = self.request(Method::PUT, &path, Some(body));
        let response = self.installation.exchange(&request, Some(self.fence)).await?;
        // These two also say how it stands: refused, or still pending from a try whose answer was lost.
        let tells_progress = matches!(response.status.as_u16(), 400 | 409);
        self.progress(&if tells_progress { response } else { response.into_success()? })
    }

    /// Nothing once GitHub has forgotten the request.
    pub async fn merge_progress(&self, uuid: &str) -> Result<Option<MergeProgress>> {
        let path =
            format!("/repos/{}/pulls/{}/merge-async/{}", self.repo, self.number, in_path(uuid));
        let response = none_if(self.installation.get(&path).await, &[404])?;
        response.map(|response| self.progress(&response)).transpose()
    }

    fn progress(&self, response: &Response) -> Result<MergeProgress> {
        let progress = response.json()?;
        match progress {
            MergeProgress::Merged { .. } => self.did_set([Field::Open(false)], response)?,
            MergeProgress::Enqueued {} => self.raise_floor(Landmark::Queued(true)),
            MergeProgress::Pending { .. } | MergeProgress::Failed { .. } => {}
        }
        Ok(progress)
    }
}
