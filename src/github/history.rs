//! A thread's whole past, as a person's token can read it.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};

use super::error::none_if;
use super::graphql::Query;
use super::wire::{Account, Connection, Named, Oid, Ref, RestRepository, actor};
use super::{Installation, Result};
use crate::domain::{
    Checks, InstallationId, Login, NodeId, Number, RepoName, Repository, Sha, Status,
};

const FRAGMENTS: &str = include_str!("queries/inline.graphql");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    pub default_branch_ref: Option<Branch>,
    pub merge_commit_allowed: bool,
    pub squash_merge_allowed: bool,
    pub rebase_merge_allowed: bool,
    #[serde(rename = "maybeThread")]
    pub thread: Thread,
}

#[derive(Deserialize)]
pub struct Branch {
    pub name: String,
    pub target: Oid,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    #[serde(flatten)]
    pub opening: Item,
    pub title: String,
    #[serde(alias = "issueState")]
    pub state: Status,
    pub milestone: Option<Titled>,
    pub labels: Connection<Named>,
    pub assignees: Connection<Person>,
    pub timeline_items: Connection<Item>,
    /// The rest is a pull request's.
    pub reviews: Option<Connection<Review>>,
    #[serde(default)]
    pub is_draft: bool,
    #[serde(default)]
    pub is_cross_repository: bool,
    pub head_ref_oid: Option<Sha>,
    pub head_ref_name: Option<String>,
    pub base_ref_name: Option<String>,
    pub base_ref_oid: Option<Sha>,
    pub base_ref: Option<Ref>,
}

#[derive(Deserialize)]
pub struct Titled {
    pub title: String,
}

#[derive(Deserialize)]
pub struct Person {
    /// Absent for an assignee that is no user.
    pub login: Option<Login>,
}

#[derive(Deserialize)]
pub struct Identified {
    pub id: NodeId,
}

/// A text or an event. Which fields it has depends on its kind.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    #[serde(default, rename = "__typename")]
    pub kind: String,
    pub id: NodeId,
    pub created_at: Timestamp,
    #[serde(rename = "author", alias = "actor", deserialize_with = "login")]
    pub by: Login,
    #[serde(default)]
    pub body: String,
    pub last_edited_at: Option<Timestamp>,
    pub label: Option<Named>,
    pub assignee: Option<Person>,
    #[serde(default = "ghost", deserialize_with = "login")]
    pub deleted_comment_author: Login,
    pub review: Option<Identified>,
    pub before_commit: Option<Oid>,
    pub after_commit: Option<Oid>,
    #[serde(rename = "previousTitle", alias = "previousRefName", alias = "previousReviewState")]
    pub previous: Option<String>,
    #[serde(rename = "currentTitle", alias = "currentRefName", alias = "milestoneTitle")]
    pub current: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    #[serde(flatten)]
    pub text: Item,
    pub submitted_at: Option<Timestamp>,
    pub state: String,
    pub commit: Option<Oid>,
    pub comments: Connection<Item>,
}

fn ghost() -> Login {
    actor(None).login
}

fn login<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<Login, D::Error> {
    Ok(actor(Option::<Account>::deserialize(input)?.as_ref()).login)
}

impl Installation {
    pub async fn repository_named(&self, name: &RepoName) -> Result<Option<Repository>> {
        let found = none_if(self.get(&format!("/repos/{name}")).await, &[404])?;
        found.map(|found| Ok(found.json::<RestRepository>()?.of(InstallationId(0)))).transpose()
    }

    /// Nothing if there is no such thread.
    pub async fn history(&self, repo: &Repository, number: Number) -> Result<Option<History>> {
        let page = |timeline: Option<String>, reviews: Option<String>| async move {
            let parts = [include_str!("queries/history.graphql"), FRAGMENTS];
            let query = Query::new("History", &parts, repo).with("number", number);
            let query = query.with("timelineAfter", timeline).with("reviewsAfter", reviews);
            let data = self.query(query).await?;
            let exists = !data.repo()["maybeThread"].is_null();
            exists.then(|| data.decode::<History>(data.repo())).transpose()
        };
        let Some(mut history) = page(None, None).await? else { return Ok(None) };
        let thread = &mut history.thread;
        loop {
            let items = &thread.timeline_items.page_info;
            let reviews = thread.reviews.as_ref().map(|reviews| &reviews.page_info);
            if items.next().is_none() && reviews.is_none_or(|it| it.next().is_none()) {
                break;
            }
            let next = page(items.end_cursor.clone(), reviews.and_then(|it| it.end_cursor.clone()));
            let Some(History { thread: next, .. }) = next.await? else { return Ok(None) };
            thread.timeline_items.extend(next.timeline_items);
            if let Some((all, page)) = thread.reviews.as_mut().zip(next.reviews) {
                all.extend(page);
            }
        }
        for review in thread.reviews.iter_mut().flat_map(|reviews| &mut reviews.nodes) {
            while let Some(after) = review.comments.page_info.next() {
                let parts = [include_str!("queries/review_comments.graphql"), FRAGMENTS];
                let query = Query::new("ReviewComments", &parts, repo).with("after", after);
                let data = self.query(query.with("review", &review.text.id)).await?;
                review.comments.extend(data.field(&data.root["review"], "comments")?);
            }
        }
        Ok(Some(history))
    }

    pub async fn checks_on(&self, repo: &Repository, commit: &Sha) -> Result<Checks> {
        self.checks(repo, commit, true, None).await
    }
}
