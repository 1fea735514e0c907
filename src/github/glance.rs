//! Whether anything has moved in many repositories, for one point.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use super::activity::{self, Listed};
use super::graphql::{Data, Query};
use super::heavy::Batches;
use super::wire::Connection;
use super::{Installation, Result};
use crate::domain::{Repository, Sha};

/// Each takes two connections, of which about 80 are reported to be too many.
pub const REPOSITORIES_PER_GLANCE: usize = 35;

pub struct Glimpse {
    /// Of its pull requests and issues.
    pub updated_at: Option<Timestamp>,
    pub pushed_at: Option<Timestamp>,
    pub tips: BTreeMap<String, Sha>,
    /// The blob of its config file.
    pub config_file: Option<Sha>,
}

impl Installation {
    /// For each repository, with the branches to look at. Nothing for one that is not shown whole.
    pub async fn glance(
        &self,
        repos: &[(&Repository, Vec<&str>)],
        config_path: &str,
    ) -> Result<Vec<Option<Glimpse>>> {
        let (mut glimpses, mut batches) =
            (Vec::new(), Batches::new(repos, REPOSITORIES_PER_GLANCE));
        while let Some(batch) = batches.current() {
            let mut query =
                Query::across_repositories("Glance", include_str!("queries/glance.graphql"));
            let config = activity::ask_for_config(&mut query, batch[0].0, config_path);
            for (index, (repo, branches)) in batch.iter().enumerate() {
                let tips = activity::ask_for_tips(&mut query, branches);
                let fields = format!("... on Repository {{ ...Newest {tips} {config} }}");
                let field = format!("maybeRepo{index}: node(id: $?) {{ {fields} }}");
                query.select("root", &field, "ID!", &repo.node);
            }
            let Some(data) = batches.answered(self.query(query).await)? else { continue };
            for (index, (repo, branches)) in batch.iter().enumerate() {
                glimpses.push(glimpse(
                    &data,
                    &data.root[format!("maybeRepo{index}")],
                    repo,
                    branches,
                )?);
            }
        }
        Ok(glimpses)
    }
}

fn glimpse(
    data: &Data,
    found: &Value,
    repo: &Repository,
    branches: &[&str],
) -> Result<Option<Glimpse>> {
    if found.is_null() {
        return Ok(None);
    }
    let mut newest: Connection<Listed> = data.field(found, "pullRequests")?;
    newest.extend(data.field(found, "issues")?);
    let glimpse = Glimpse {
        updated_at: newest.nodes.iter().map(|thread| thread.updated_at).max(),
        pushed_at: data.field(found, "pushedAt")?,
        tips: activity::tips(data, found, branches)?,
        config_file: activity::config_file(data, found, repo).map(|(_, blob, _)| blob),
    };
    Ok(Some(glimpse).filter(|_| newest.gaps == 0))
}
