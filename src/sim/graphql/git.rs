//! Refs and git objects, with the statuses and check suites of commits.

use super::arguments::Arguments;
use super::connection::{listing, names};
use super::output::{Object, Output, Resolved, constant, database_id, leaf, null, object, record};
use crate::sim::WorkflowState;
use crate::sim::payload::{WEB, opaque_id, repo_url, run_path};
use crate::sim::world::{CommitStatus, Entry, Oid, Repo, Run};

/// GraphQL cuts a blob's text off here.
const LONGEST_TEXT: usize = 512_000;

struct GitObject<'w> {
    repo: &'w Repo,
    oid: Oid,
    type_name: &'static str,
}

struct CheckSuite<'w> {
    repo: &'w Repo,
    run: &'w Run,
}

pub fn git_ref<'w>(repo: &'w Repo, qualified_name: &str) -> Output<'w> {
    let name = qualified_name.strip_prefix("refs/heads/").unwrap_or(qualified_name);
    repo.branches.get(name).map_or_else(null, |tip| {
        let target = git_object(repo, *tip);
        record("Ref", [("name", leaf(name)), ("prefix", leaf("refs/heads/")), ("target", target)])
    })
}

/// Null if the repository has no such object.
pub fn git_object(repo: &Repo, oid: Oid) -> Output<'_> {
    let git = &repo.git;
    let type_name = (git.commit(oid).map(|_| "Commit"))
        .or_else(|| git.tree(oid).map(|_| "Tree"))
        .or_else(|| git.blob(oid).map(|_| "Blob"));
    type_name.map_or_else(null, |type_name| object(GitObject { repo, oid, type_name }))
}

impl<'w> Object<'w> for GitObject<'w> {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let Self { repo, oid, .. } = *self;
        let text = || repo.git.blob(oid).unwrap_or_default();
        let is_binary = || text().contains('\0');
        Ok(match (self.type_name, name) {
            (_, "id") => leaf(opaque_id(oid.short())),
            (_, "oid") => leaf(oid),
            ("Blob", "byteSize") => leaf(text().len()),
            ("Blob", "isBinary") => leaf(is_binary()),
            ("Blob", "isTruncated") => leaf(text().len() > LONGEST_TEXT),
            ("Blob", "text") if is_binary() => null(),
            ("Blob", "text") => leaf(text().get(..text().floor_char_boundary(LONGEST_TEXT))),
            ("Tree", "entries") => {
                let entries = repo.git.tree(oid).into_iter().flatten();
                Output::List(entries.map(|(name, it)| tree_entry(repo, name, *it)).collect())
            }
            ("Commit", "url") => leaf(format!("{}/commit/{oid}", repo_url(repo))),
            ("Commit", "tree") => git_object(repo, repo.git.peel(oid)),
            ("Commit", "file") => {
                let path: String = arguments.required("path")?;
                match repo.git.entry(oid, &path) {
                    Some(entry) => tree_entry(repo, &path, entry),
                    None => Output::Missing(format!("Could not resolve file for path '{path}'.")),
                }
            }
            ("Commit", "status") => match repo.checks.statuses(oid) {
                [] => null(),
                all => record(
                    "Status",
                    [("contexts", Output::List(all.iter().map(context).collect()))],
                ),
            },
            ("Commit", "checkSuites") => {
                let suite = |run| object(CheckSuite { repo, run });
                listing(names!("CheckSuite"), repo.checks.runs(oid), arguments, suite)?
            }
            _ => return self.no_field(name),
        })
    }
}

fn tree_entry<'w>(repo: &'w Repo, path: &str, entry: Entry) -> Output<'w> {
    record(
        "TreeEntry",
        [
            ("name", leaf(path.rsplit('/').next())),
            ("path", leaf(path)),
            ("mode", leaf(entry.mode as u32)),
            ("oid", leaf(entry.oid)),
            ("type", leaf(entry.object_type())),
            ("size", leaf(repo.git.blob(entry.oid).map_or(0, str::len))),
            ("object", git_object(repo, entry.oid)),
        ],
    )
}

fn context<'w>(status: &CommitStatus) -> Output<'w> {
    record(
        "StatusContext",
        [
            ("id", leaf(opaque_id(status.id))),
            ("context", leaf(&status.context)),
            ("state", constant(status.state.as_str())),
            ("description", leaf(&status.description)),
            ("targetUrl", leaf(&status.target_url)),
            ("createdAt", leaf(status.created_at)),
        ],
    )
}

impl<'w> Object<'w> for CheckSuite<'w> {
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
            "workflowRun" => self.workflow_run(),
            "checkRuns" => {
                let released = (run.state != WorkflowState::ActionRequired).then_some(());
                listing(names!("CheckRun"), released, arguments, |()| self.check_run())?
            }
            _ => return self.no_field(name),
        })
    }
}

impl<'w> CheckSuite<'w> {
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
                ("event", leaf("pull_request")),
                ("createdAt", leaf(run.created_at)),
                ("updatedAt", leaf(run.updated_at)),
                ("workflow", record("Workflow", workflow)),
            ],
        )
    }

    fn check_run(&self) -> Output<'w> {
        let run = self.run;
        let url = format!("{WEB}{}/job/{}", run_path(self.repo, run), run.attempt);
        record(
            "CheckRun",
            [
                ("databaseId", database_id(run.id)),
                ("name", leaf(&run.name)),
                ("status", constant(run.status())),
                ("conclusion", run.conclusion().map_or_else(null, constant)),
                ("completedAt", leaf(run.has_finished().then_some(run.updated_at))),
                ("detailsUrl", leaf(&url)),
                ("url", leaf(url)),
            ],
        )
    }
}
