//! What has moved in a repository: the sweep's one request.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::checks::{HEAD_FRAGMENT, Head};
use super::graphql::{Data, Query};
use super::heavy::Halvings;
use super::wire::{self, Connection, Ref};
use super::{Error, Installation, Result, catalog};
use crate::domain::{Catalog, Checks, Number, RepoName, Repository, Sha};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub number: Number,
    pub updated_at: Timestamp,
}

pub struct Activity {
    /// GitHub's clock at the first page.
    pub read_at: Timestamp,
    pub threads: Vec<Listed>,
    /// To any branch or tag.
    pub pushed_at: Option<Timestamp>,
    /// The tips of those branches that still exist.
    pub tips: BTreeMap<String, Sha>,
    pub checks: BTreeMap<Sha, Checks>,
    /// The repository that holds the config file, and the file's blob and size.
    pub config_file: Option<(RepoName, Sha, u64)>,
    /// Present where threads were asked for, unless it is too long for one page.
    pub catalog: Option<Catalog>,
}

pub(super) fn ask_for_tips(query: &mut Query, branches: &[&str]) -> String {
    let field = |(index, branch)| {
        let name = query.variable("String!", format!("refs/heads/{branch}"));
        format!("tip{index}: ref(qualifiedName: {name}) {{ target {{ oid }} }}\n")
    };
    branches.iter().enumerate().map(field).collect()
}

pub(super) fn tips(data: &Data, repo: &Value, branches: &[&str]) -> Result<BTreeMap<String, Sha>> {
    let mut tips = BTreeMap::new();
    for (index, branch) in branches.iter().enumerate() {
        let tip: Option<Ref> = data.field(repo, &format!("tip{index}"))?;
        tips.extend(tip.map(|tip| (branch.to_string(), tip.target.oid)));
    }
    Ok(tips)
}

/// Asks the organisation's `.github` repository for the file, and gives the field that asks another.
pub(super) fn ask_for_config(query: &mut Query, repo: &Repository, path: &str) -> String {
    let path = query.variable("String!", path);
    let file =
        format!("maybeFile: file(path: {path}) {{ oid object {{ ... on Blob {{ byteSize }} }} }}");
    let field = format!("config: defaultBranchRef {{ target {{ ... on Commit {{ {file} }} }} }}");
    let shared = format!("maybeShared: repository(owner: $?, name: \".github\") {{ {field} }}");
    query.select("root", &shared, "String!", repo.name.org());
    field
}

pub(super) fn config_file(
    data: &Data,
    found: &Value,
    repo: &Repository,
) -> Option<(RepoName, Sha, u64)> {
    let shared = RepoName::new(&format!("{}/.github", repo.name.org()));
    [(repo.name.clone(), found), (shared, &data.root["maybeShared"])].into_iter().find_map(
        |(name, place)| {
            let entry = &place["config"]["target"]["maybeFile"];
            Some((
                name,
                Sha(entry["oid"].as_str()?.to_owned()),
                entry["object"]["byteSize"].as_u64()?,
            ))
        },
    )
}

/// How far one of the two lists has been read: not at all, to a cursor, or far enough.
type Progress = Option<Option<String>>;

impl Installation {
    /// Threads updated from `since` on (none without it), the tips of `branches`, and the checks
    /// of `heads`. `config_path` is looked for here, then in the organisation's `.github` repository.
    /// Where that is too much for GitHub, the last of `heads` are left out.
    pub async fn activity(
        &self,
        repo: &Repository,
        since: Option<Timestamp>,
        branches: &[&str],
        mut heads: &[&Sha],
        config_path: Option<&str>,
    ) -> Result<Activity> {
        let start: Progress = since.map(|_| None);
        let mut lists = [("pullRequests", start.clone()), ("issues", start)];
        let mut halvings = Halvings::default();
        let mut data = loop {
            let mut query = activity_query(repo, &lists, !heads.is_empty());
            let tips = ask_for_tips(&mut query, branches);
            let config = config_path.map(|path| ask_for_config(&mut query, repo, path));
            query.insert("repo", &(tips + &config.unwrap_or_default()));
            since.inspect(|_| query.insert("repo", catalog::FIRST_PAGES));
            for (index, head) in heads.iter().enumerate() {
                let field = format!("head{index}: object(oid: $?) {{ ...Head }}");
                query.select("repo", &field, "GitObjectID!", head);
            }
            if heads.is_empty() {
                break self.query_page(query, &mut halvings).await?;
            }
            match self.query(query).await {
                Err(Error::TooHeavy { .. }) => heads = &heads[..heads.len() / 2],
                other => break other?,
            }
        };
        let mut activity = Activity {
            read_at: data.date,
            threads: Vec::new(),
            pushed_at: data.field(data.repo(), "pushedAt")?,
            tips: tips(&data, data.repo(), branches)?,
            checks: BTreeMap::new(),
            config_file: config_file(&data, data.repo(), repo),
            catalog: catalog::on_first_pages(&data),
        };
        for (index, oid) in heads.iter().enumerate() {
            if let Some(first_page) =
                data.field::<Option<Head>>(data.repo(), &format!("head{index}"))?
            {
                let checks = self.checks(repo, oid, false, Some(first_page)).await?;
                activity.checks.insert((*oid).clone(), checks);
            }
        }
        loop {
            for (list, progress) in lists.iter_mut().filter(|(_, progress)| progress.is_some()) {
                *progress = take_page(&data, list, since, &mut activity.threads)?;
            }
            if lists.iter().all(|(_, progress)| progress.is_none()) {
                return Ok(activity);
            }
            data = self.query_page(activity_query(repo, &lists, false), &mut halvings).await?;
        }
    }

    /// Whether each open pull request on `base` conflicts, where GitHub has worked that out.
    /// Asking is what sets it to work.
    pub async fn conflicts(
        &self,
        repo: &Repository,
        base: &str,
    ) -> Result<Vec<(Number, Option<bool>)>> {
        #[derive(Deserialize)]
        struct Pull {
            number: Number,
            mergeable: String,
        }
        let query = || {
            Query::new("Conflicts", &[include_str!("queries/conflicts.graphql")], repo)
                .with("base", base)
        };
        let pulls: Vec<Pull> = self.every_page(query, "/pullRequests").await?.nodes;
        Ok(pulls.into_iter().map(|pull| (pull.number, wire::conflicts(&pull.mergeable))).collect())
    }

    pub async fn open_pulls(&self, repo: &Repository) -> Result<Vec<Listed>> {
        let query = || Query::new("OpenPulls", &[include_str!("queries/open_pulls.graphql")], repo);
        Ok(self.every_page(query, "/pullRequests").await?.nodes)
    }
}

fn activity_query(
    repo: &Repository,
    [(_, pulls), (_, issues)]: &[(&str, Progress); 2],
    with_heads: bool,
) -> Query {
    // GraphQL rejects a fragment or a variable that goes unused.
    let text = include_str!("queries/activity.graphql");
    let text = match with_heads {
        true => {
            text.replace(
                "# +variables",
                "$checks: Boolean = true\n$checkRuns: Boolean = false\n$suitesAfter: String\n# +variables",
            ) + HEAD_FRAGMENT
        }
        false => text.to_owned(),
    };
    Query::new("Activity", &[&text], repo)
        .with("pulls", pulls.is_some())
        .with("pullsAfter", pulls)
        .with("issues", issues.is_some())
        .with("issuesAfter", issues)
}

fn take_page(
    data: &Data,
    list: &str,
    since: Option<Timestamp>,
    threads: &mut Vec<Listed>,
) -> Result<Progress> {
    let page: Connection<Listed> = data.field(data.repo(), list)?;
    let is_recent = |thread: &Listed| Some(thread.updated_at) >= since;
    let next = page.page_info.next().filter(|_| page.nodes.iter().all(is_recent));
    threads.extend(page.nodes.into_iter().filter(is_recent));
    Ok(next.map(Some))
}
