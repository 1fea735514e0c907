//! A head commit's workflow runs, check runs and statuses.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::graphql::{Data, Query};
use super::heavy::Halvings;
use super::wire::Connection;
use super::{Error, Installation, Result};
use crate::domain::{
    AppId, CheckRun, CheckState, Checks, CommitStatus, NodeId, Repository, RunId, Sha, StatusState,
    WorkflowRun,
};

pub const HEAD_FRAGMENT: &str = include_str!("queries/head.graphql");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Head {
    pub oid: Sha,
    status: Option<Statuses>,
    check_suites: Option<Connection<Suite>>,
}

#[derive(Deserialize)]
struct Statuses {
    contexts: Vec<Status>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    context: String,
    state: String,
    description: Option<String>,
    target_url: Option<String>,
    created_at: Timestamp,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suite {
    id: NodeId,
    status: String,
    conclusion: Option<String>,
    updated_at: Timestamp,
    app: Option<App>,
    workflow_run: Option<Run>,
    check_runs: Option<Connection<Job>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct App {
    database_id: Option<AppId>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    url: String,
    run_attempt: Option<u32>,
    event: String,
    workflow: Workflow,
}

#[derive(Deserialize)]
struct Workflow {
    id: NodeId,
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Job {
    name: String,
    status: String,
    conclusion: Option<String>,
    details_url: Option<String>,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
}

/// GitHub does not even show other runs on a pull request, such as one started by hand.
pub fn counts_for_a_pull(event: &str) -> bool {
    matches!(
        event,
        "push"
            | "pull_request"
            | "pull_request_review"
            | "pull_request_target"
            | "deployment"
            | "deployment_status"
    )
}

pub fn run_state(status: &str, conclusion: Option<&str>) -> CheckState {
    match conclusion {
        Some("ACTION_REQUIRED") => CheckState::Unreleased,
        conclusion => state(status, conclusion),
    }
}

pub fn state(status: &str, conclusion: Option<&str>) -> CheckState {
    match (status, conclusion) {
        ("COMPLETED", Some("SUCCESS" | "SKIPPED" | "NEUTRAL")) => CheckState::Passed,
        ("COMPLETED", _) => CheckState::Failed,
        _ => CheckState::Pending,
    }
}

impl Suite {
    fn run(&self) -> Option<WorkflowRun> {
        let run = self.workflow_run.as_ref()?;
        Some(WorkflowRun {
            // From the address, because run ids have outgrown the 32 bits of `databaseId`.
            id: RunId(run.url.rsplit('/').next()?.parse().ok()?),
            name: run.workflow.name.clone(),
            attempt: run.run_attempt.unwrap_or(WorkflowRun::UNREAD_ATTEMPT),
            state: run_state(&self.status, self.conclusion.as_deref()),
            updated_at: self.updated_at,
            url: run.url.clone(),
            of_pull: run.event.starts_with("pull_request"),
        })
    }

    /// Those that have not started are the newest.
    fn latest_jobs(&self, run: Option<RunId>, app_id: AppId) -> impl Iterator<Item = CheckRun> {
        let mut latest: BTreeMap<&str, &Job> = BTreeMap::new();
        let started = |job: &Job| job.started_at.or(job.completed_at).unwrap_or(Timestamp::MAX);
        for job in self.check_runs.iter().flat_map(|jobs| &jobs.nodes) {
            if latest.get(job.name.as_str()).is_none_or(|known| started(known) <= started(job)) {
                latest.insert(&job.name, job);
            }
        }
        latest.into_values().map(move |job| CheckRun {
            name: job.name.clone(),
            state: state(&job.status, job.conclusion.as_deref()),
            url: job.details_url.clone(),
            at: job.completed_at.or(job.started_at).unwrap_or(self.updated_at),
            run,
            ours: self.app.as_ref().is_some_and(|app| app.database_id == Some(app_id)),
        })
    }
}

impl Status {
    fn translated(&self) -> CommitStatus {
        CommitStatus {
            context: self.context.clone(),
            state: match self.state.as_str() {
                "SUCCESS" => StatusState::Success,
                "FAILURE" => StatusState::Failure,
                "ERROR" => StatusState::Error,
                _ => StatusState::Pending,
            },
            description: self.description.clone().unwrap_or_default(),
            url: self.target_url.clone(),
            at: self.created_at,
        }
    }
}

impl Head {
    fn of(data: &Data) -> Result<Self> {
        data.field(data.repo(), "object")
    }

    fn checks(&self, app_id: AppId) -> Checks {
        let mut checks = Checks::default();
        let mut latest: BTreeMap<_, (WorkflowRun, &Suite)> = BTreeMap::new();
        for suite in self.check_suites.iter().flat_map(|suites| &suites.nodes) {
            let app = suite.app.as_ref().and_then(|app| app.database_id);
            let jobs = suite.check_runs.iter().flat_map(|jobs| &jobs.nodes);
            checks.apps.extend(jobs.map(|job| (job.name.clone(), app)));
            if let Some((found, run)) = suite.run().zip(suite.workflow_run.as_ref()) {
                let key = (&run.workflow.name, &run.workflow.id, &run.event);
                let is_latest = latest.get(&key).is_none_or(|(known, _)| known.id < found.id);
                if is_latest && counts_for_a_pull(&run.event) {
                    latest.insert(key, (found, suite));
                }
            } else {
                // GitHub opens a suite for every installed App, and most stay empty for ever.
                checks.check_runs.extend(suite.latest_jobs(None, app_id));
                checks.apps_changed_at = checks.apps_changed_at.max(Some(suite.updated_at));
            }
        }
        for (run, suite) in latest.into_values() {
            checks.check_runs.extend(suite.latest_jobs(Some(run.id), app_id));
            checks.runs.push(run);
        }
        let has_gaps = |suite: &Suite| suite.check_runs.as_ref().is_some_and(|jobs| jobs.gaps > 0);
        checks.has_gaps = (self.check_suites.as_ref())
            .is_some_and(|suites| suites.gaps > 0 || suites.nodes.iter().any(has_gaps));
        let statuses = self.status.iter().flat_map(|status| &status.contexts);
        checks.statuses = statuses.map(Status::translated).collect();
        checks.statuses.sort_by(|a, b| a.context.cmp(&b.context));
        checks
    }
}

impl Installation {
    /// All that is known of commit `oid`, starting from `known` if that is a first page of it.
    pub(super) async fn checks(
        &self,
        repo: &Repository,
        oid: &Sha,
        with_check_runs: bool,
        known: Option<Head>,
    ) -> Result<Checks> {
        let query = |after: Option<String>| {
            let parts = [include_str!("queries/commit.graphql"), HEAD_FRAGMENT];
            let query = Query::new("HeadCommit", &parts, repo).with("oid", oid);
            query.with("checkRuns", with_check_runs).with("suitesAfter", after)
        };
        let mut halvings = Halvings::default();
        let mut head = match known.filter(|head| head.oid == *oid) {
            Some(head) => head,
            None => Head::of(&self.query_page(query(None), &mut halvings).await?)?,
        };
        while let Some(suites) = &mut head.check_suites
            && let Some(after) = suites.page_info.next()
        {
            let page = Head::of(&self.query_page(query(Some(after)), &mut halvings).await?)?;
            suites.extend(page.check_suites.unwrap_or_default());
            head.status = page.status;
        }
        for suite in head.check_suites.iter_mut().flat_map(|suites| &mut suites.nodes) {
            self.read_remaining_jobs(repo, suite).await?;
        }
        let mut checks = head.checks(self.app_id());
        if with_check_runs {
            self.read_attempts(repo, oid, &mut checks.runs).await?;
        }
        Ok(checks)
    }

    /// For a server whose GraphQL does not tell them. Without them a rerun could be repeated.
    async fn read_attempts(
        &self,
        repo: &Repository,
        oid: &Sha,
        runs: &mut [WorkflowRun],
    ) -> Result<()> {
        #[derive(Deserialize)]
        struct Page {
            workflow_runs: Vec<Listed>,
        }
        #[derive(Deserialize)]
        struct Listed {
            id: RunId,
            run_attempt: u32,
        }
        if runs.iter().all(|run| run.attempt != WorkflowRun::UNREAD_ATTEMPT) {
            return Ok(());
        }
        let path = format!("/repos/{}/actions/runs?head_sha={oid}", repo.name);
        let listed = self.pages::<Page>(&path).await?.into_iter().flat_map(|it| it.workflow_runs);
        let attempts: BTreeMap<_, _> = listed.map(|run| (run.id, run.run_attempt)).collect();
        for run in runs {
            let missing = || Error::unclear(&path, format!("run {} is not listed yet", run.id));
            run.attempt = *attempts.get(&run.id).ok_or_else(missing)?;
        }
        Ok(())
    }

    async fn read_remaining_jobs(&self, repo: &Repository, suite: &mut Suite) -> Result<()> {
        let Some(jobs) = &mut suite.check_runs else { return Ok(()) };
        let mut halvings = Halvings::default();
        while let Some(after) = jobs.page_info.next() {
            let query =
                Query::new("CheckRuns", &[include_str!("queries/check_runs.graphql")], repo);
            let query = query.with("suite", &suite.id).with("after", after);
            let data = self.query_page(query, &mut halvings).await?;
            jobs.extend(data.field(&data.root["suite"], "checkRuns")?);
        }
        Ok(())
    }
}
