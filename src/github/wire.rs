//! Shapes that several of GitHub's answers share.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Deserializer};

use crate::domain::{
    Actor, CommentId, InstallationId, Label, NodeId, RepoId, RepoName, Repository, Sha, UserId,
    Verdict,
};

#[derive(Deserialize)]
pub struct RestRepository {
    pub id: RepoId,
    node_id: Option<NodeId>,
    #[serde(deserialize_with = "repo_name")]
    full_name: RepoName,
    private: Option<bool>,
    archived: Option<bool>,
    pub default_branch: Option<String>,
}

impl RestRepository {
    pub fn of(self, installation: InstallationId) -> Repository {
        // The older spelling of a node id, which GitHub still resolves.
        let legacy = || NodeId(BASE64_STANDARD.encode(format!("010:Repository{}", self.id)));
        Repository {
            id: self.id,
            node: self.node_id.unwrap_or_else(legacy),
            installation,
            name: self.full_name,
            private: self.private.unwrap_or(true),
            archived: self.archived.unwrap_or(false),
        }
    }
}

/// It goes into URL paths as it is.
fn repo_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<RepoName, D::Error> {
    let name = RepoName::deserialize(deserializer)?;
    match name.is_well_formed() {
        true => Ok(name),
        false => Err(serde::de::Error::custom("a repository's full_name must be `owner/name`")),
    }
}

/// A REST user or a GraphQL actor.
#[derive(Deserialize)]
pub struct Account {
    #[serde(rename = "type", alias = "__typename")]
    kind: Option<String>,
    #[serde(alias = "databaseId")]
    id: Option<UserId>,
    login: Option<String>,
}

pub fn actor(account: Option<&Account>) -> Actor {
    match account {
        Some(Account { kind, id, login: Some(login) }) => {
            Actor::new(kind.as_deref().unwrap_or("User"), *id, login)
        }
        _ => Actor::nobody(),
    }
}

#[derive(Deserialize)]
#[serde(from = "Listing<T>")]
pub struct Connection<T> {
    pub nodes: Vec<T>,
    /// How many entries were null, as any may be.
    pub gaps: usize,
    pub page_info: PageInfo,
    pub total_count: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing<T> {
    nodes: Vec<Option<T>>,
    #[serde(default)]
    page_info: PageInfo,
    #[serde(default)]
    total_count: usize,
}

impl<T> From<Listing<T>> for Connection<T> {
    fn from(Listing { nodes, page_info, total_count }: Listing<T>) -> Self {
        let gaps = nodes.iter().filter(|node| node.is_none()).count();
        Self { nodes: nodes.into_iter().flatten().collect(), gaps, page_info, total_count }
    }
}

impl<T> Default for Connection<T> {
    fn default() -> Self {
        Self { nodes: Vec::new(), gaps: 0, page_info: PageInfo::default(), total_count: 0 }
    }
}

impl<T> Connection<T> {
    /// Adds a page, and keeps the cursor where it was if the page is empty.
    pub fn extend(&mut self, mut page: Self) {
        page.page_info.end_cursor = page.page_info.end_cursor.or(self.page_info.end_cursor.take());
        self.nodes.extend(page.nodes);
        self.gaps += page.gaps;
        self.page_info = page.page_info;
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PageInfo {
    pub has_next_page: bool,
    pub has_previous_page: bool,
    pub start_cursor: Option<String>,
    pub end_cursor: Option<String>,
}

impl PageInfo {
    pub fn next(&self) -> Option<String> {
        self.end_cursor.clone().filter(|_| self.has_next_page)
    }
}

#[derive(Deserialize)]
pub struct Named {
    pub name: Label,
}

#[derive(Deserialize)]
pub struct Oid {
    pub oid: Sha,
}

#[derive(Deserialize)]
pub struct Ref {
    pub target: Oid,
}

/// GraphQL's `BigInt` comes as a string.
pub fn big_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<CommentId, D::Error> {
    String::deserialize(deserializer)?.parse().map(CommentId).map_err(serde::de::Error::custom)
}

/// A review's state, in either API's letter case.
pub fn verdict(state: &str) -> Option<Verdict> {
    match state.to_ascii_lowercase().as_str() {
        "approved" => Some(Verdict::Approved),
        "changes_requested" => Some(Verdict::ChangesRequested),
        _ => None,
    }
}

/// From GraphQL's `mergeable`.
pub fn conflicts(mergeable: &str) -> Option<bool> {
    (mergeable != "UNKNOWN").then_some(mergeable == "CONFLICTING")
}

/// A branch's name as part of a URL's path.
pub fn in_path(name: &str) -> String {
    const KEPT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, KEPT).to_string().replace("..", "%2E%2E")
}
