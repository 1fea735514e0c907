//! The statuses and check suites of a commit.

use std::collections::BTreeMap;

use super::arguments::Arguments;
use super::connection::{listing, names};
use super::output::{Object, Output, Resolved, constant, database_id, leaf, null, object, record};
use super::people::actor;
use crate::sim::WorkflowState;
use crate::sim::payload::{WEB, opaque_id, repo_url, run_path};
use crate::sim::world::{APP_ID, APP_SLUG, CheckRun, CommitStatus, Oid, Repo, Run};

const ACTIONS_APP_ID: u64 = 15_368;

struct WorkflowSuite<'w> {
    repo: &'w Repo,
    run: &'w Run,
}

/// The check runs of one App other than Actions.
struct AppSuite<'w> {
    repo: &'w Repo,
    first: &'w CheckRun,
    runs: Vec<&'w CheckRun>,
}

pub fn status(repo: &Repo, commit: Oid) -> Output<'_> {
    match repo.checks.statuses(commit) {
        [] => null(),
        all => record("Status", [("contexts", Output::List(all.iter().map(context).collect()))]),
    }
}

pub fn suites<'w>(repo: &'w Repo, commit: Oid, arguments: &Arguments) -> Resolved<'w> {
    listing(names!("CheckSuite"), suites_by_id(repo, commit), arguments, |(_, suite)| suite)
}

pub fn suites_by_id(repo: &Repo, commit: Oid) -> Vec<(String, Output<'_>)> {
    let mut of_apps = BTreeMap::new();
    for run in repo.checks.check_runs(commit) {
        let fresh = AppSuite { repo, first: run, runs: Vec::new() };
        of_apps.entry(run.app.id).or_insert(fresh).runs.push(run);
    }
    let of_workflows = repo
        .checks
        .runs(commit)
        .map(|run| (opaque_id(run.id), object(WorkflowSuite { repo, run })));
    of_workflows
        .chain(of_apps.into_values().map(|it| (opaque_id(it.first.suite_id()), object(it))))
        .collect()
}

fn app<'w>(id: u64, slug: &str) -> Output<'w> {
    record("App", [("databaseId", database_id(id)), ("slug", leaf(slug))])
}

fn context(status: &CommitStatus) -> Output<'_> {
    record(
        "StatusContext",
        [
            ("id", leaf(opaque_id(status.id))),
            ("context", leaf(&status.context)),
            ("state", constant(status.state.as_str())),
            ("description", leaf(&status.description)),
            ("targetUrl", leaf(&status.target_url)),
            ("createdAt", leaf(status.created_at)),
            ("creator", actor(&status.creator)),
        ],
    )
}

impl<'w> Object<'w> for WorkflowSuite<'w> {
    fn type_name(&self) -> &'static str {
        "CheckSuite"
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let run = self.run;
        Ok(match name {
            "id" => leaf(opaque_id(run.id)),
            "databaseId" => database_id(run.id),
            "status" => constant(run.status()),
            "conclusion" => run.conclusion().map_or_else(null, constant),
            "createdAt" => leaf(run.created_at),
            "updatedAt" => leaf(run.updated_at),
            "app" => app(ACTIONS_APP_ID, "github-actions"),
            "workflowRun" => self.workflow_run(),
            "checkRuns" => {
                let released = (run.state != WorkflowState::ActionRequired).then(|| run.clone());
                let failed = run.failed_job.clone().map(|(name, updated_at)| Run {
                    name,
                    updated_at,
                    state: WorkflowState::Failure,
                    ..run.clone()
                });
                listing(names!("CheckRun"), released.into_iter().chain(failed), arguments, |job| {
                    self.check_run(&job)
                })?
            }
            _ => return self.no_field(name),
        })
    }
}

impl<'w> WorkflowSuite<'w> {
    fn workflow_run(&self) -> Output<'w> {
        let (run, path) = (self.run, run_path(self.repo, self.run));
        let workflow = [("id", leaf(opaque_id(run.workflow_id()))), ("name", leaf(&run.name))];
        record(
            "WorkflowRun",
            [
                ("id", leaf(opaque_id(run.id))),
                ("databaseId", database_id(run.id)),
                ("url", leaf(format!("{WEB}{path}"))),
                ("resourcePath", leaf(path)),
                ("runAttempt", leaf(run.attempt)),
                ("event", leaf(run.event)),
                ("createdAt", leaf(run.created_at)),
                ("updatedAt", leaf(run.updated_at)),
                ("workflow", record("Workflow", workflow)),
            ],
        )
    }

    /// A job is described as a run of its own name and state would be.
    fn check_run(&self, run: &Run) -> Output<'w> {
        let url = format!("{WEB}{}/job/{}", run_path(self.repo, run), run.attempt);
        record(
            "CheckRun",
            [
                ("databaseId", database_id(run.id)),
                ("name", leaf(&run.name)),
                ("status", constant(run.status())),
                ("conclusion", run.conclusion().map_or_else(null, constant)),
                ("completedAt", leaf(run.has_finished().then_some(run.updated_at))),
                ("startedAt", leaf(run.updated_at)),
                ("detailsUrl", leaf(&url)),
                ("title", null()),
                ("summary", null()),
                ("url", leaf(url)),
            ],
        )
    }
}

impl<'w> Object<'w> for AppSuite<'w> {
    fn type_name(&self) -> &'static str {
        "CheckSuite"
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let first = self.first;
        Ok(match name {
            "id" => leaf(opaque_id(first.suite_id())),
            "databaseId" => database_id(first.suite_id()),
            "app" if first.app.bare_login() == APP_SLUG => app(APP_ID, APP_SLUG),
            // Other Apps are taken to be private, which is the awkward case.
            "app" => Output::Forbidden("Resource not accessible by integration"),
            "status" => constant(self.worst().status()),
            "conclusion" => self.worst().conclusion().map_or_else(null, constant),
            "createdAt" => leaf(first.at),
            "updatedAt" => leaf(self.runs.iter().map(|run| run.at).max()),
            "workflowRun" => null(),
            "checkRuns" => {
                listing(names!("CheckRun"), &self.runs, arguments, |run| self.check_run(run))?
            }
            _ => return self.no_field(name),
        })
    }
}

impl<'w> AppSuite<'w> {
    /// The run that the suite takes its state from.
    fn worst(&self) -> &'w CheckRun {
        let rank = |run: &&CheckRun| match run.conclusion() {
            Some("neutral" | "skipped") => 0,
            Some("success") => 1,
            Some(_) => 2,
            None => 3,
        };
        self.runs.iter().copied().max_by_key(rank).unwrap_or(self.first)
    }

    fn check_run(&self, run: &CheckRun) -> Output<'w> {
        record(
            "CheckRun",
            [
                ("databaseId", database_id(run.id)),
                ("name", leaf(&run.name)),
                ("status", constant(run.status())),
                ("conclusion", run.conclusion().map_or_else(null, constant)),
                ("startedAt", leaf(run.at)),
                ("completedAt", leaf(run.completed_at())),
                ("detailsUrl", leaf(&run.details_url)),
                ("title", leaf(&run.title)),
                ("summary", leaf(&run.summary)),
                ("url", leaf(format!("{}/runs/{}", repo_url(self.repo), run.id))),
            ],
        )
    }
}
