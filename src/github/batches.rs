//! What a merge pool reads: its base, its candidates' checks, and what would run on them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::checks::{HEAD_FRAGMENT, Head};
use super::graphql::Query;
use super::heavy::Halvings;
use super::wire::Oid;
use super::{Installation, Result};
use crate::config::Batch;
use crate::domain::{BatchId, Checks, Number, Repository, Sha};
use crate::pool::{self, Tip};

pub struct PoolView {
    /// GitHub's clock.
    pub read_at: Timestamp,
    pub default_branch: Option<String>,
    /// Absent if the branch is gone.
    pub tip: Option<Tip>,
    /// The pull request that was asked about.
    pub has_merged: bool,
    /// A commit that is too new for GitHub to show is left out.
    pub checks: BTreeMap<Sha, Checks>,
}

#[derive(Deserialize)]
struct Base {
    target: Commit,
}

#[derive(Deserialize)]
struct Commit {
    oid: Sha,
    tree: Oid,
}

impl Installation {
    pub async fn pool_view(
        &self,
        repo: &Repository,
        branch: &str,
        commits: &[&Sha],
        merging: Option<Number>,
    ) -> Result<PoolView> {
        // GraphQL rejects a fragment or a variable that goes unused.
        let fragment = if commits.is_empty() { "" } else { HEAD_FRAGMENT };
        let mut query = Query::new("Pool", &[include_str!("queries/pool.graphql"), fragment], repo)
            .with("branch", format!("refs/heads/{branch}"));
        if !commits.is_empty() {
            let of_head = "$checks: Boolean = true $checkRuns: Boolean = true $suitesAfter: String";
            query.insert("variables", of_head);
        }
        for (index, commit) in commits.iter().enumerate() {
            let field = format!("batch{index}: object(oid: $?) {{ ...Head }}");
            query.select("repo", &field, "GitObjectID!", commit);
        }
        if let Some(number) = merging {
            query.select("repo", "maybePull: pullRequest(number: $?) { state }", "Int!", number);
        }
        let data = self.query_page(query, &mut Halvings::default()).await?;
        let mut checks = BTreeMap::new();
        for (index, commit) in commits.iter().copied().enumerate() {
            let first_page: Option<Head> = data.field(data.repo(), &format!("batch{index}"))?;
            if first_page.is_some() {
                checks.insert(commit.clone(), self.checks(repo, commit, true, first_page).await?);
            }
        }
        let base: Option<Base> = data.field(data.repo(), "base")?;
        Ok(PoolView {
            read_at: data.date,
            default_branch: data.repo()["defaultBranchRef"]["name"].as_str().map(String::from),
            tip: base.map(|Base { target }| Tip { commit: target.oid, tree: target.tree.oid }),
            has_merged: data.repo()["maybePull"]["state"] == "MERGED",
            checks,
        })
    }

    /// The text of each workflow file in `commit`, by path.
    pub async fn workflow_files(
        &self,
        repo: &Repository,
        commit: &Sha,
    ) -> Result<BTreeMap<String, String>> {
        let query = Query::new("Workflows", &[include_str!("queries/workflows.graphql")], repo);
        let data = self.query(query.with("commit", commit)).await?;
        // A commit that does not show yet must not pass for one without workflows.
        let folder: Value = data.field(&data.repo()["object"], "maybeFolder")?;
        let file = |entry: &Value| {
            let name = entry["name"].as_str()?;
            let is_workflow = name.ends_with(".yml") || name.ends_with(".yaml");
            let text = entry["object"]["text"].as_str().filter(|_| is_workflow)?;
            Some((format!(".github/workflows/{name}"), text.to_owned()))
        };
        Ok(folder["object"]["entries"].as_array().into_iter().flatten().filter_map(file).collect())
    }

    /// Why the rulesets allow no batches into `base`, if they do not.
    pub async fn batch_hindrance(
        &self,
        repo: &Repository,
        base: &str,
        config: &Batch,
    ) -> Result<Option<String>> {
        let mut on_own = vec![self.rulesets(repo, &pool::scratch_branch(base)).await?];
        if config.test_branch {
            on_own.push(self.rulesets(repo, &pool::test_branch(base, BatchId(1))).await?);
        }
        Ok(pool::hindrance(base, &self.rulesets(repo, base).await?, &on_own))
    }
}
