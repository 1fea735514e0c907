//! Cherry-picks a merged pull request without a clone. GitHub has no call for that, so a scratch
//! commit is given the target's tree and the parent of the change, and the change is merged into it.

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::none_if;
use super::graphql::Query;
use super::wire::{Connection, Oid};
use super::{BranchMerge, Result, Writer};
use crate::domain::{BackportOrder, Number, Repository, Sha};

/// `[skip ci]` keeps workflows off a commit that is no real state of the project.
const SCRATCH: &str = "Scratch commit for a cherry-pick [skip ci]";

pub enum Picked {
    /// The branch holds the change, and has no pull request yet.
    Pushed,
    AlreadyOpen(Number),
    NoSuchTarget,
    /// The backport's branch holds somebody else's work.
    BranchTaken,
    Conflicts,
    /// The target has the change already.
    Empty,
    /// It was merged by rebasing more commits than can be traced.
    Untraceable,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Surroundings {
    target: Option<Target>,
    own: Option<Value>,
    pull_requests: Connection<OpenPull>,
    pull_request: MergedPull,
}

#[derive(Deserialize)]
struct Target {
    target: Tip,
}

#[derive(Deserialize)]
struct Tip {
    oid: Sha,
    tree: Oid,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OpenPull {
    number: Number,
    is_cross_repository: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MergedPull {
    commits: Connection<Listed>,
    merge_commit: MergeCommit,
}

#[derive(Deserialize)]
struct Listed {
    commit: Written,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    message: String,
    parents: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Count {
    total_count: usize,
}

#[derive(Deserialize)]
struct MergeCommit {
    parents: Connection<Oid>,
    history: Connection<Landed>,
}

#[derive(Deserialize)]
struct Landed {
    oid: Sha,
    message: String,
}

#[derive(Deserialize)]
struct Opened {
    number: Number,
}

impl MergedPull {
    /// The base branch's commit just before the change, whichever way it was merged.
    fn before(&self) -> Option<&Sha> {
        let MergeCommit { parents, history } = &self.merge_commit;
        let first_parent = parents.nodes.first().map(|parent| &parent.oid);
        // A rebase drops merge commits and empty ones, and keeps the message of every other.
        let commits = self.commits.nodes.iter().rev().map(|listed| &listed.commit);
        let mut own = commits.filter(|commit| commit.parents.total_count < 2);
        let is_own = |landed: &&Landed| own.any(|own| own.message.trim() == landed.message.trim());
        let rebased = history.nodes.iter().take_while(is_own).count();
        match rebased {
            _ if parents.total_count > 1 => first_parent,
            0 | 1 => first_parent,
            _ if self.commits.total_count > self.commits.nodes.len() || history.gaps > 0 => None,
            count => history.nodes.get(count).map(|landed| &landed.oid),
        }
    }

    /// A DCO check on the backport needs the sign-offs.
    fn trailers(&self) -> Vec<&str> {
        let lines = self.commits.nodes.iter().flat_map(|listed| listed.commit.message.lines());
        let is_trailer = |line: &&str| {
            let line = line.to_ascii_lowercase();
            line.starts_with("signed-off-by:") || line.starts_with("co-authored-by:")
        };
        let mut trailers: Vec<_> = lines.filter(is_trailer).collect();
        trailers.sort_unstable();
        trailers.dedup();
        trailers
    }
}

impl Writer<'_> {
    /// Safe to repeat from any point: until the pull request is open, the branch is only ours.
    pub async fn cherry_pick(&self, repo: &Repository, order: &BackportOrder) -> Result<Picked> {
        let query = Query::new("Merged", &[include_str!("queries/merged.graphql")], repo)
            .with("number", self.number)
            .with("target", format!("refs/heads/{}", order.target))
            .with("own", format!("refs/heads/{}", order.branch))
            .with("branch", &order.branch)
            .with("base", &order.target);
        let data = self.installation.query(query).await?;
        let found: Surroundings = data.decode(data.repo())?;
        if let Some(open) = found.pull_requests.nodes.iter().find(|pull| !pull.is_cross_repository)
        {
            return Ok(Picked::AlreadyOpen(open.number));
        }
        let Some(Target { target: tip }) = found.target else { return Ok(Picked::NoSuchTarget) };
        let picked_from =
            format!("{}\n\n(cherry picked from commit {})", order.title, order.merge_commit);
        let is_ours =
            |message: &str| message.starts_with(&picked_from) || message.starts_with(SCRATCH);
        if found.own.is_some_and(|own| !own["target"]["message"].as_str().is_some_and(is_ours)) {
            return Ok(Picked::BranchTaken);
        }
        let Some(before) = found.pull_request.before() else { return Ok(Picked::Untraceable) };

        let reference = format!("refs/heads/{}", order.branch);
        let scratch = self.commit(SCRATCH, &tip.tree.oid, std::slice::from_ref(before)).await?;
        self.set_ref(&reference, &scratch).await?;
        let tree = match self.merge_into(&order.branch, &order.merge_commit, SCRATCH).await? {
            BranchMerge::Conflicts => Err(Picked::Conflicts),
            BranchMerge::AlreadyThere => Err(Picked::Empty),
            BranchMerge::Made { tree, .. } => Ok(tree),
        };
        let tree = match tree
            .and_then(|tree| if tree == tip.tree.oid { Err(Picked::Empty) } else { Ok(tree) })
        {
            Ok(tree) => tree,
            Err(outcome) => {
                none_if(self.delete_branch(&order.branch).await, &[404, 422])?;
                return Ok(outcome);
            }
        };
        let message = format!("{picked_from}\n\n{}", found.pull_request.trailers().join("\n"));
        let picked = self.commit(message.trim_end(), &tree, &[tip.oid]).await?;
        self.force_ref(&reference, &picked).await?;
        Ok(Picked::Pushed)
    }

    pub async fn open_pull(&self, order: &BackportOrder, body: &str) -> Result<Number> {
        let pull =
            json!({"title": order.title, "head": order.branch, "base": order.target, "body": body});
        Ok(self.send(Method::POST, "pulls", Some(pull)).await?.json::<Opened>()?.number)
    }

    /// Unless one of the newest open issues is this one, from an attempt with an unknown outcome.
    pub async fn open_issue_once(
        &self,
        repo: &Repository,
        title: &str,
        body: &str,
    ) -> Result<Number> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Issue {
            number: Number,
            body: String,
            viewer_did_author: bool,
        }
        let query =
            Query::new("NewestIssues", &[include_str!("queries/newest_issues.graphql")], repo);
        let data = self.installation.query(query).await?;
        let newest: Connection<Issue> = data.field(data.repo(), "issues")?;
        if let Some(issue) = newest.nodes.iter().find(|it| it.viewer_did_author && it.body == body)
        {
            return Ok(issue.number);
        }
        let issue = json!({"title": title, "body": body});
        Ok(self.send(Method::POST, "issues", Some(issue)).await?.json::<Opened>()?.number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rebase_that_dropped_empty_commits_is_traced_to_its_start() {
        let own = ["First", "Run CI again", "Second", "Run CI again"]
            .map(|message| json!({"commit": {"message": message, "parents": {"totalCount": 1}}}));
        let landed = ["Second", "First", "Older"].map(|it| json!({"oid": it, "message": it}));
        let pull: MergedPull = serde_json::from_value(json!({
            "commits": {"totalCount": 4, "nodes": own},
            "mergeCommit": {
                "parents": {"totalCount": 1, "nodes": [{"oid": "First"}]},
                "history": {"nodes": landed},
            },
        }))
        .unwrap();
        assert_eq!(pull.before().unwrap().0, "Older");
    }
}
