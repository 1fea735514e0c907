//! Commits, and the pushes, statuses and workflow runs that name them.

use serde_json::{Value, json};

use super::{Payloads, WEB, escaped, links, merged, opaque_id, repo_api_url, repo_url, user};
use crate::sim::world::{
    Account, Commit, CommitStatus, FileChange, Group, Oid, Repo, Run, Signature,
};

const RUN_LINKS: &[(&str, &str)] = &[
    ("url", ""),
    ("jobs_url", "/jobs"),
    ("logs_url", "/logs"),
    ("artifacts_url", "/artifacts"),
    ("cancel_url", "/cancel"),
    ("rerun_url", "/rerun"),
];

pub fn run_path(repo: &Repo, run: &Run) -> String {
    format!("/{}/actions/runs/{}", repo.name, run.id)
}

impl Payloads<'_> {
    pub fn commit(self, oid: Oid) -> Value {
        let Some(commit) = self.repo.git.commit(oid) else {
            return Value::Null;
        };
        let api = repo_api_url(self.repo);
        let address = |oid: &Oid| self.commit_address("commits", *oid);
        let own = json!({"url": format!("{api}/git/commits/{oid}"), "comment_count": 0});
        let fields = json!({
            "node_id": opaque_id(oid.short()),
            "comments_url": format!("{api}/commits/{oid}/comments"),
            "author": commit.author.account.as_ref().map(user),
            "committer": commit.committer.account.as_ref().map(user),
            "parents": commit.parents.iter().map(address).collect::<Value>(),
            "commit": merged([self.commit_content(commit), own]),
        });
        merged([address(&oid), fields])
    }

    /// As the git database has it, with no accounts.
    pub fn git_commit(self, oid: Oid) -> Value {
        let Some(commit) = self.repo.git.commit(oid) else {
            return Value::Null;
        };
        let address = |oid: &Oid| self.commit_address("git/commits", *oid);
        let parents: Value = commit.parents.iter().map(address).collect();
        let fields = json!({"node_id": opaque_id(oid.short()), "parents": parents});
        merged([address(&oid), fields, self.commit_content(commit)])
    }

    fn commit_address(self, section: &str, oid: Oid) -> Value {
        json!({
            "sha": oid,
            "url": format!("{}/{section}/{oid}", repo_api_url(self.repo)),
            "html_url": format!("{}/commit/{oid}", repo_url(self.repo)),
        })
    }

    fn commit_content(self, commit: &Commit) -> Value {
        let dated = |it: &Signature| merged([git_user(it), json!({"date": it.at})]);
        let tree_url = format!("{}/git/trees/{}", repo_api_url(self.repo), commit.tree);
        json!({
            "author": dated(&commit.author),
            "committer": dated(&commit.committer),
            "message": commit.message,
            "tree": {"sha": commit.tree, "url": tree_url},
            "verification": {
                "verified": false, "reason": "unsigned",
                "signature": null, "payload": null, "verified_at": null,
            },
        })
    }

    pub fn git_ref(self, reference: &str, tip: Oid) -> Value {
        let api = repo_api_url(self.repo);
        json!({
            "ref": reference,
            "node_id": opaque_id(tip.short()),
            "url": format!("{api}/git/{}", escaped(reference)),
            "object": {"type": "commit", "sha": tip, "url": format!("{api}/git/commits/{tip}")},
        })
    }

    /// Names its pull request only in its branch.
    pub fn merge_group(self, action: &str, base: &str, group: &Group) -> Value {
        json!({
            "action": action,
            "merge_group": {
                "head_sha": group.head,
                "head_ref": format!("refs/heads/{}", group.branch),
                "base_sha": group.onto,
                "base_ref": format!("refs/heads/{base}"),
                "head_commit": self.simple_commit(group.head),
            },
        })
    }

    /// Without `patch`, which GitHub may leave out of any file.
    pub fn file_change(self, head: Oid, change: &FileChange) -> Value {
        let (web, path) = (repo_url(self.repo), escaped(&change.path));
        let mut file = json!({
            "sha": change.new.or(change.old).map(|entry| entry.oid),
            "filename": change.path,
            "status": change.status(),
            "additions": change.additions,
            "deletions": change.deletions,
            "changes": change.additions + change.deletions,
            "blob_url": format!("{web}/blob/{head}/{path}"),
            "raw_url": format!("{web}/raw/{head}/{path}"),
            "contents_url": format!("{}/contents/{path}?ref={head}", repo_api_url(self.repo)),
        });
        if let Some(from) = &change.renamed_from {
            file["previous_filename"] = from.as_str().into();
        }
        file
    }

    pub fn push(self, branch: &str, before: Oid, after: Oid, pusher: &Account) -> Value {
        let (git, created, deleted) = (&self.repo.git, before == Oid::ZERO, after == Oid::ZERO);
        let is_move = !created && !deleted;
        let changes = if is_move { git.changes(before, after) } else { Vec::new() };
        let paths = |status| {
            let matching = changes.iter().filter(|change| change.status() == status);
            matching.map(|change| change.path.as_str()).collect::<Value>()
        };
        let files = json!({
            "distinct": true,
            "url": format!("{}/commit/{after}", repo_url(self.repo)),
            "added": paths("added"),
            "removed": paths("removed"),
            "modified": paths("modified"),
        });
        let commit = (!deleted).then(|| merged([self.simple_commit(after), files]));
        // This one event gives these two times as numbers.
        let times = json!({
            "created_at": self.repo.created_at.as_second(),
            "pushed_at": self.site.now().as_second(),
        });
        json!({
            "ref": format!("refs/heads/{branch}"),
            "before": before,
            "after": after,
            "created": created,
            "deleted": deleted,
            "forced": is_move && !git.is_ancestor(before, after),
            "base_ref": null,
            "compare": format!("{}/compare/{before}...{after}", repo_url(self.repo)),
            "commits": Vec::from_iter(commit.as_ref().filter(|_| is_move)),
            "head_commit": commit,
            "pusher": {"name": pusher.login, "email": pusher.email()},
            "repository": merged([self.repository(), times]),
        })
    }

    /// Names no pull request.
    pub fn status(self, sha: Oid, status: &CommitStatus) -> Value {
        json!({
            "id": status.id,
            "sha": sha,
            "name": self.repo.name,
            "context": status.context,
            "state": status.state,
            "description": status.description,
            "target_url": status.target_url,
            "commit": self.commit(sha),
            "branches": [],
            "created_at": status.created_at,
            "updated_at": status.created_at,
        })
    }

    /// Names no pull request, as for one from a fork.
    pub fn workflow_run(self, action: &str, run: &Run, actor: &Account) -> Value {
        let (api, workflow) = (repo_api_url(self.repo), self.workflow(run));
        let state = json!({
            "id": run.id,
            "node_id": opaque_id(run.id),
            "name": run.name,
            "display_title": self.repo.git.commit(run.head).map(|commit| commit.headline()),
            "event": run.event,
            "status": run.status(),
            "conclusion": run.conclusion(),
            "run_number": run.number,
            "run_attempt": run.attempt,
            "created_at": run.created_at,
            "run_started_at": run.created_at,
            "updated_at": run.updated_at,
            "actor": user(&run.actor),
            "triggering_actor": user(actor),
        });
        let relations = json!({
            "html_url": format!("{WEB}{}", run_path(self.repo, run)),
            "head_branch": run.branch,
            "head_sha": run.head,
            "head_commit": self.simple_commit(run.head),
            "pull_requests": [],
            "path": workflow["path"],
            "workflow_id": workflow["id"],
            "workflow_url": workflow["url"],
            "check_suite_id": run.id,
            "check_suite_node_id": opaque_id(run.id),
            "check_suite_url": format!("{api}/check-suites/{}", run.id),
            "previous_attempt_url": null,
            "repository": self.minimal_repository(),
            "head_repository": self.minimal_repository(),
        });
        let urls = links(&format!("{api}/actions/runs/{}", run.id), RUN_LINKS);
        let run = merged([state, relations, urls]);
        json!({"action": action, "workflow": workflow, "workflow_run": run})
    }

    fn workflow(self, run: &Run) -> Value {
        let (id, name) = (run.workflow_id(), &run.name);
        let (web, file) = (repo_url(self.repo), escaped(name));
        json!({
            "id": id,
            "node_id": opaque_id(id),
            "name": name,
            "path": format!(".github/workflows/{file}.yaml"),
            "state": "active",
            "created_at": self.repo.created_at,
            "updated_at": self.repo.created_at,
            "url": format!("{}/actions/workflows/{id}", repo_api_url(self.repo)),
            "html_url": format!("{web}/actions/workflows/{file}.yaml"),
            "badge_url": format!("{web}/workflows/{file}/badge.svg"),
        })
    }

    fn simple_commit(self, oid: Oid) -> Value {
        let Some(commit) = self.repo.git.commit(oid) else {
            return Value::Null;
        };
        json!({
            "id": oid,
            "tree_id": commit.tree,
            "message": commit.message,
            "timestamp": commit.committer.at,
            "author": git_user(&commit.author),
            "committer": git_user(&commit.committer),
        })
    }
}

fn git_user(signature: &Signature) -> Value {
    json!({"name": signature.name, "email": signature.email})
}
