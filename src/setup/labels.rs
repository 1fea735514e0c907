//! How a repository's labels fall short of its config.

use crate::config::RepoConfig;
use crate::domain::RepoName;
use crate::github::admin::RepoLabel;
use crate::github::{Installation, Result};
use crate::rules::needs::{self, LabelSpec};

/// What GitHub gives a label that comes to exist by being added to a thread.
const UNCHOSEN_COLOR: &str = "ededed";

pub struct Gap {
    pub label: LabelSpec,
    /// It is there, but nobody has given it a colour or a description.
    pub exists: bool,
}

/// A colour or a description that somebody chose is never a gap.
pub async fn gaps(github: &Installation, repo: &RepoName, config: &RepoConfig) -> Result<Vec<Gap>> {
    let wanted = needs::labels(config);
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let present = github.described_labels(repo).await?;
    let gap = |label: LabelSpec| match present.iter().find(|it| it.name == label.name) {
        None => Some(Gap { label, exists: false }),
        Some(found) => is_bare(found).then_some(Gap { label, exists: true }),
    };
    Ok(wanted.into_iter().filter_map(gap).collect())
}

fn is_bare(label: &RepoLabel) -> bool {
    label.color.eq_ignore_ascii_case(UNCHOSEN_COLOR)
        && label.description.as_deref().is_none_or(str::is_empty)
}

impl Gap {
    pub async fn close(&self, github: &Installation, repo: &RepoName) -> Result<()> {
        match self.exists {
            true => github.describe_label(repo, &self.label).await,
            false => github.create_label(repo, &self.label).await,
        }
    }
}
