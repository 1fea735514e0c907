//! Open issues and pull requests, those that have been quiet for longest first.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::graphql::Query;
use super::heavy::Halvings;
use super::wire::Connection;
use super::{Installation, Result};
use crate::domain::{Label, Number, Repository, ThreadOutline};

pub struct OpenThread {
    pub number: Number,
    pub updated_at: Timestamp,
    pub outline: ThreadOutline,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    number: Number,
    updated_at: Timestamp,
    labels: Option<Connection<Named>>,
    milestone: Option<IgnoredAny>,
    assignees: Connection<IgnoredAny>,
}

#[derive(Deserialize)]
struct Named {
    name: Label,
}

impl Installation {
    /// Those last updated by `quiet_since` that have `label`, if one is given.
    pub async fn open_threads(
        &self,
        repo: &Repository,
        label: Option<&Label>,
        quiet_since: Timestamp,
    ) -> Result<Vec<OpenThread>> {
        let mut threads = Vec::new();
        for (list, is_pull) in [("issues", false), ("pullRequests", true)] {
            let (mut after, mut halvings) = (None, Halvings::default());
            loop {
                let text = include_str!("queries/open_threads.graphql");
                let query = Query::new("OpenThreads", &[text], repo)
                    .with("pulls", is_pull)
                    .with("issues", !is_pull)
                    .with("labels", label.map(|label| [label]))
                    .with("after", &after);
                let data = self.query_page(query, &mut halvings).await?;
                let page: Connection<Node> = data.field(data.repo(), list)?;
                let is_quiet = |node: &Node| node.updated_at <= quiet_since;
                after = page.page_info.next().filter(|_| page.nodes.iter().all(is_quiet));
                threads.extend(page.nodes.into_iter().filter(is_quiet).map(|it| it.of(is_pull)));
                if after.is_none() {
                    break;
                }
            }
        }
        threads.sort_by_key(|thread| thread.updated_at);
        Ok(threads)
    }
}

impl Node {
    fn of(self, is_pull: bool) -> OpenThread {
        let outline = ThreadOutline {
            is_pull,
            labels: self.labels.into_iter().flat_map(|it| it.nodes).map(|it| it.name).collect(),
            has_milestone: self.milestone.is_some(),
            is_assigned: !self.assignees.nodes.is_empty(),
        };
        OpenThread { number: self.number, updated_at: self.updated_at, outline }
    }
}
