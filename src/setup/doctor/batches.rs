//! Whether a repository that asks for batches can have them.

use std::collections::BTreeSet;

use super::Finding;
use crate::config::{Batch, MergeBlocks, RepoConfig, Tide};
use crate::domain::{Answer, Question, Repository};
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
        let warning = |why: String, remedy| {
            let problem = format!("{} gets no batches into {branch}. {why}", repo.name);
            Finding::warning("batches", problem, remedy)
        };
        findings.extend(github.batch_hindrance(repo, &branch, batch).await?.map(|why| {
            let remedy =
                "Lift that rule, or exclude `bowsprit/**/*` from a ruleset that covers all branches.";
            warning(why, remedy)
        }));
        findings.extend(hidden_rule(github, repo, tide, &branch).await?.map(|rule| {
            let why = format!(
                "It requires the {} status, which hides whether a pull request meets the rule {rule}.",
                tide.status_context
            );
            warning(why, "Lift that rule, or set `github_merge_blocks_policy` to `ignore`.")
        }));
    }
    Ok(findings)
}

/// A rule that only GitHub can judge, where our own status makes it call every pull request blocked.
async fn hidden_rule(
    github: &Installation,
    repo: &Repository,
    tide: &Tide,
    branch: &str,
) -> github::Result<Option<String>> {
    let mut answers = github.answer(repo, vec![Question::Branch(branch.to_owned())]).await?;
    let Some((_, Answer::Branch(Some(rules)))) = answers.pop() else { return Ok(None) };
    let is_hidden = tide.merge_blocks != MergeBlocks::Ignore
        && rules.required_checks.iter().any(|it| it.eq_ignore_ascii_case(&tide.status_context));
    Ok(rules.protection.other_rules.first().filter(|_| is_hidden).cloned())
}
