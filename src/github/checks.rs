//! A head commit with its workflow runs and statuses.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::graphql::Query;
use super::wire::{Connection, Oid};
use super::{Installation, Result};
use crate::domain::{
    CheckState, Checks, CommitStatus, NodeId, Repository, RunId, Sha, WorkflowRun,
};

pub const HEAD_FRAGMENT: &str = include_str!("queries/head.graphql");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Head {
    pub oid: Sha,
    pub tree: Oid,
    status: Option<Statuses>,
    check_suites: Option<Connection<Suite>>,
}

#[derive(Deserialize)]
struct Statuses {
    contexts: Vec<Context>,
}

#[derive(Deserialize)]
struct Context {
    context: String,
    state: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suite {
    status: String,
    conclusion: Option<String>,
    updated_at: Timestamp,
    workflow_run: Option<Run>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    resource_path: String,
    run_attempt: u32,
    event: String,
    workflow: Workflow,
}

#[derive(Deserialize)]
struct Workflow {
    id: NodeId,
    name: String,
}

impl Suite {
    fn state(&self) -> CheckState {
        match (self.status.as_str(), self.conclusion.as_deref()) {
            (_, Some("ACTION_REQUIRED")) => CheckState::Unreleased,
            ("COMPLETED", Some("SUCCESS" | "SKIPPED" | "NEUTRAL")) => CheckState::Passed,
            ("COMPLETED", _) => CheckState::Failed,
            _ => CheckState::Pending,
        }
    }
}

impl Head {
    fn next_page(&self) -> Option<String> {
        self.check_suites.as_ref()?.page_info.next()
    }

    pub fn checks(&self) -> Checks {
        let mut latest: BTreeMap<_, WorkflowRun> = BTreeMap::new();
        for suite in self.check_suites.iter().flat_map(|suites| &suites.nodes) {
            let Some(run) = &suite.workflow_run else { continue };
            // From the path, because run ids have outgrown the 32 bits of `databaseId`.
            let Some(id) =
                run.resource_path.rsplit('/').next().and_then(|id| id.parse().ok()).map(RunId)
            else {
                continue;
            };
            let key = (&run.workflow.name, &run.workflow.id, &run.event);
            if latest.get(&key).is_none_or(|known| known.id < id) {
                let (name, attempt) = (run.workflow.name.clone(), run.run_attempt);
                latest.insert(
                    key,
                    WorkflowRun {
                        id,
                        name,
                        attempt,
                        state: suite.state(),
                        updated_at: suite.updated_at,
                    },
                );
            }
        }
        let contexts = self.status.iter().flat_map(|status| &status.contexts);
        let status = |Context { context, state }: &Context| CommitStatus {
            context: context.clone(),
            state: match state.as_str() {
                "SUCCESS" => CheckState::Passed,
                "FAILURE" | "ERROR" => CheckState::Failed,
                _ => CheckState::Pending,
            },
        };
        let mut statuses: Vec<_> = contexts.map(status).collect();
        statuses.sort_by(|a, b| a.context.cmp(&b.context));
        Checks { runs: latest.into_values().collect(), statuses }
    }
}

impl Installation {
    /// The whole of commit `oid`, starting from `known` if that is a first page of it.
    pub(super) async fn head(
        &self,
        repo: &Repository,
        oid: &Sha,
        checks: bool,
        known: Option<Head>,
    ) -> Result<Head> {
        let mut head = match known.filter(|head| head.oid == *oid) {
            Some(head) => head,
            None => self.head_page(repo, oid, checks, None).await?,
        };
        while let Some(after) = head.next_page() {
            let page = self.head_page(repo, oid, checks, Some(after)).await?;
            let earlier = std::mem::replace(&mut head, page).check_suites;
            if let (Some(suites), Some(earlier)) = (&mut head.check_suites, earlier) {
                suites.nodes.extend(earlier.nodes);
            }
        }
        Ok(head)
    }

    async fn head_page(
        &self,
        repo: &Repository,
        oid: &Sha,
        checks: bool,
        after: Option<String>,
    ) -> Result<Head> {
        let query = Query::new(
            "HeadCommit",
            &[include_str!("queries/commit.graphql"), HEAD_FRAGMENT],
            repo,
        );
        let data = self
            .query(query.with("oid", oid).with("checks", checks).with("suitesAfter", after))
            .await?;
        data.field(data.repo(), "object")
    }
}
