//! Reads one pull request as the service would. It shows what the list of permissions cannot: a
//! field that this GitHub lacks, or refuses to the App.

use std::collections::BTreeSet;

use super::Finding;
use crate::config::Config;
use crate::domain::{Number, Question, Repository};
use crate::github::SnapshotRequest;
use crate::rules::{self, Reads};
use crate::setup::survey::Holding;

/// Each costs a request, and most repositories of a large organisation have no open pull request.
const REPOSITORIES_TRIED: usize = 20;

/// Nothing if no open pull request is found.
pub async fn examine(holding: &Holding, repos: &[&Repository], config: &Config) -> Option<Finding> {
    for repo in repos.iter().take(REPOSITORIES_TRIED) {
        match read_newest(holding, repo, config).await {
            Ok(None) => {}
            Ok(Some(number)) => {
                let message = format!("{}#{number} reads as the bot needs it", repo.name);
                return Some(Finding::ok("reading", message));
            }
            Err(error) => {
                return Some(Finding::problem(
                    "reading",
                    format!("cannot read the pull requests of {}: {error}", repo.name),
                    "Grant any permission that is reported missing, and run this again. If it \
                     still fails, the bot cannot work there: report this message as a bug.",
                ));
            }
        }
    }
    None
}

async fn read_newest(
    holding: &Holding,
    repo: &Repository,
    config: &Config,
) -> anyhow::Result<Option<Number>> {
    let github = &holding.github;
    let Some(number) = github.open_pulls(repo).await?.first().map(|pull| pull.number) else {
        return Ok(None);
    };
    let reads = rules::reads(&holding.config_of(repo, config).await?);
    let request = SnapshotRequest {
        repo,
        number,
        since: None,
        seen_reviews: BTreeSet::new(),
        reread: Vec::new(),
        checks: reads.has(Reads::CHECKS),
        merging: reads.has(Reads::MERGING),
        long_lived_branches: &[],
        questions: Vec::new(),
    };
    let Some((snapshot, _)) = github.snapshot(&request).await? else { return Ok(None) };
    let Some(pull) = snapshot.open_pull() else { return Ok(None) };
    github.activity(repo, Some(snapshot.read_at), &[&pull.base_branch], &[], None).await?;

    let mut questions = vec![Question::Collaborator(snapshot.opening.author.login.clone())];
    questions.extend(request.merging.then(|| Question::Branch(pull.base_branch.clone())));
    github.answer(repo, questions).await?;
    Ok(Some(number))
}
