//! Where a repository's branches and tags stand, and the pushes that brought them there.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::error::none_if;
use super::{Installation, Result};
use crate::domain::{Push, Repository, Sha};

#[derive(Deserialize)]
pub struct Home {
    pub html_url: String,
    pub default_branch: String,
}

#[derive(Deserialize)]
struct Pointer {
    #[serde(rename = "ref", default)]
    name: String,
    object: Object,
}

#[derive(Deserialize)]
struct Object {
    #[serde(rename = "type")]
    kind: String,
    sha: Sha,
}

#[derive(Deserialize)]
struct Move {
    before: Sha,
    after: Sha,
}

/// A tag can be of a tag.
const MOST_NESTED_TAGS: usize = 5;

impl Installation {
    pub async fn home(&self, repo: &Repository) -> Result<Home> {
        self.get(&format!("/repos/{}", repo.name)).await?.json()
    }

    /// Every branch and tag, by full name. GitHub does not page this list.
    pub async fn refs(&self, repo: &Repository) -> Result<BTreeMap<String, Sha>> {
        let mut refs = BTreeMap::new();
        for kind in ["heads", "tags"] {
            let path = format!("/repos/{}/git/matching-refs/{kind}", repo.name);
            // That is the answer for an empty repository.
            let Some(response) = none_if(self.get(&path).await, &[409])? else { continue };
            let pointers = response.json::<Vec<Pointer>>()?.into_iter();
            let of_commits =
                pointers.filter(|it| ["commit", "tag"].contains(&it.object.kind.as_str()));
            refs.extend(of_commits.map(|it| (it.name, it.object.sha)));
        }
        Ok(refs)
    }

    /// A branch's last hundred, newest first. Older servers keep no such list.
    pub async fn pushes(&self, repo: &Repository, reference: &str) -> Result<Vec<Push>> {
        let name = utf8_percent_encode(reference, NON_ALPHANUMERIC);
        let path = format!("/repos/{}/activity?ref={name}&per_page=100", repo.name);
        let Some(response) = none_if(self.get(&path).await, &[404, 422])? else {
            return Ok(Vec::new());
        };
        let push = |Move { before, after }| Push {
            before: Some(before).filter(|sha| sha.0.bytes().any(|digit| digit != b'0')),
            after,
        };
        Ok(response.json::<Vec<Move>>()?.into_iter().map(push).collect())
    }

    /// From what a tag's ref points to. Nothing for a tag of a tree or a blob.
    pub async fn tagged_commit(&self, repo: &Repository, tip: &Sha) -> Result<Option<Sha>> {
        let mut sha = tip.clone();
        for _ in 0..MOST_NESTED_TAGS {
            let path = format!("/repos/{}/git/tags/{sha}", repo.name);
            // A lightweight tag has no object of its own.
            let Some(response) = none_if(self.get(&path).await, &[404, 422])? else {
                return Ok(Some(sha));
            };
            let Object { kind, sha: tagged } = response.json::<Pointer>()?.object;
            if kind != "tag" {
                return Ok((kind == "commit").then_some(tagged));
            }
            sha = tagged;
        }
        Ok(None)
    }
}
