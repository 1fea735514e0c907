//! Whether a repository that asks for batches can have them.

use std::collections::BTreeSet;

use super::Finding;
use crate::config::{Batch, RepoConfig, Tide};
use crate::domain::Repository;
use crate::github::{self, Installation};

/// Of the default branch, and of each branch that a query names.
pub async fn examine(
    github: &Installation,
    repo: &Repository,
    config: &RepoConfig,
) -> Vec<Finding> {
    let Some(tide @ Tide { batch: Some(batch), .. }) = &config.tide else { return Vec::new() };
    let unanswered =
        |error| vec![Finding::unanswered("batches", format!("{}: {error}", repo.name))];
    hindrances(github, repo, tide, batch).await.unwrap_or_else(unanswered)
}

async fn hindrances(
    github: &Installation,
    repo: &Repository,
    tide: &Tide,
    batch: &Batch,
) -> github::Result<Vec<Finding>> {
    let named = tide.queries.iter().flat_map(|query| query.included_branches.iter().cloned());
    let mut branches = BTreeSet::from_iter(named);
    branches.extend(github.pool_view(repo, "HEAD", &[], None).await?.default_branch);
    let mut findings = Vec::new();
    for branch in branches {
        findings.extend(github.batch_hindrance(repo, &branch, batch).await?.map(|why| {
            Finding::warning(
                "batches",
                format!("{} gets no batches into {branch}. {why}", repo.name),
                "Lift that rule, or exclude `bowsprit/**/*` from a ruleset that covers all branches.",
            )
        }));
    }
    Ok(findings)
}
