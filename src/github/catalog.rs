//! A repository's labels and milestones, and the issues that await triage.

use serde::Deserialize;

use super::graphql::{Data, Query};
use super::wire::{Connection, Named};
use super::{Installation, Listed, Result};
use crate::domain::{Answer, Catalog, Label, Question, Repository};

/// They ride along with a sweep's request.
pub(super) const FIRST_PAGES: &str = "
    labels(first: 100) { pageInfo { hasNextPage endCursor } nodes { name } }
    milestones(first: 100, states: [OPEN]) { pageInfo { hasNextPage endCursor } nodes { title } }";

#[derive(Deserialize)]
struct Titled {
    title: String,
}

/// Nothing unless the first pages hold it all.
pub(super) fn on_first_pages(data: &Data) -> Option<Catalog> {
    let labels: Connection<Named> = data.field(data.repo(), "labels").ok()?;
    let milestones: Connection<Titled> = data.field(data.repo(), "milestones").ok()?;
    let is_whole = labels.page_info.next().or(milestones.page_info.next()).is_none();
    is_whole.then(|| Catalog {
        labels: labels.nodes.into_iter().map(|label| label.name).collect(),
        milestones: milestones.nodes.into_iter().map(|milestone| milestone.title).collect(),
    })
}

impl Installation {
    pub async fn catalog(&self, repo: &Repository) -> Result<Catalog> {
        let mut catalog = Catalog::default();
        for (_, answer) in self.answer(repo, vec![Question::Labels, Question::Milestones]).await? {
            match answer {
                Answer::Labels(labels) => catalog.labels.extend(labels.iter().cloned()),
                Answer::Milestones(open) => {
                    catalog.milestones.extend(open.iter().map(|it| it.title.clone()))
                }
                _ => {}
            }
        }
        Ok(catalog)
    }

    /// Those that have any of the labels.
    pub async fn open_issues(&self, repo: &Repository, labels: &[&Label]) -> Result<Vec<Listed>> {
        let text = include_str!("queries/open_issues.graphql");
        let query = || Query::new("OpenIssues", &[text], repo).with("labels", labels);
        Ok(self.every_page(query, "/issues").await?.nodes)
    }
}
