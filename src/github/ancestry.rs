//! Works out from two histories what a comparison would say, for when GitHub cannot compare.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::graphql::Query;
use super::heavy::Halvings;
use super::wire::{Account, Connection, Oid, actor};
use super::{Error, Installation, Result};
use crate::domain::{Commit, Repository, Sha};

const MOST_COMMITS: usize = 5000;

pub struct Ancestry {
    pub merge_base: Sha,
    /// The commits that only the head has, parents first.
    pub ahead: Vec<Commit>,
}

#[derive(Deserialize)]
struct Listed {
    oid: Sha,
    message: String,
    author: Option<Author>,
    committer: Option<Author>,
    parents: Connection<Oid>,
}

#[derive(Deserialize)]
struct Author {
    user: Option<Account>,
}

/// The commits read so far. Histories come in the order of dates, which can be forged, so only
/// the links to parents are believed.
#[derive(Default)]
struct Graph(BTreeMap<Sha, Listed>);

impl Graph {
    fn parents(&self, commit: &Sha) -> impl Iterator<Item = &Sha> + use<'_> {
        self.0.get(commit).into_iter().flat_map(|it| &it.parents.nodes).map(|parent| &parent.oid)
    }

    /// The commit and its known ancestors, parents first.
    fn history<'a>(&'a self, tip: &'a Sha) -> Vec<&'a Sha> {
        let (mut order, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![(tip, false)]);
        while let Some((commit, parents_are_listed)) = pending.pop() {
            if parents_are_listed {
                order.push(commit);
            } else if seen.insert(commit) {
                pending.push((commit, true));
                pending.extend(self.parents(commit).map(|parent| (parent, false)));
            }
        }
        order
    }

    /// Nothing while an unread commit could change the answer.
    fn ancestry(&self, base: &Sha, head: &Sha) -> Option<Ancestry> {
        let (of_base, of_head) = (BTreeSet::from_iter(self.history(base)), self.history(head));
        let (common, ahead): (Vec<&Sha>, Vec<_>) =
            of_head.iter().partition(|commit| of_base.contains(*commit));
        let mut behind = of_base.iter().filter(|commit| !common.contains(commit));
        let older: BTreeSet<_> = common.iter().flat_map(|commit| self.parents(commit)).collect();
        let newest: Vec<_> = common.iter().filter(|commit| !older.contains(*commit)).collect();
        let ([merge_base], true) = (&newest[..], behind.all(|it| self.0.contains_key(*it))) else {
            return None;
        };
        let commit = |sha: &Sha| {
            self.0.get(sha).map(|listed| Commit {
                sha: sha.clone(),
                message: listed.message.clone(),
                author: actor(listed.author.as_ref().and_then(|author| author.user.as_ref())),
                committer: actor(listed.committer.as_ref().and_then(|it| it.user.as_ref())),
                is_merge: listed.parents.total_count > 1,
            })
        };
        let ahead = ahead.into_iter().map(commit).collect::<Option<_>>()?;
        Some(Ancestry { merge_base: (**merge_base).clone(), ahead })
    }
}

impl Installation {
    pub(super) async fn ancestry(
        &self,
        repo: &Repository,
        base: &Sha,
        head: &Sha,
    ) -> Result<Ancestry> {
        let (mut graph, mut halvings) = (Graph::default(), Halvings::default());
        let mut unfinished = vec![(base, None), (head, None)];
        while !unfinished.is_empty() && graph.0.len() < MOST_COMMITS {
            for (tip, after) in std::mem::take(&mut unfinished) {
                let query =
                    Query::new("Ancestry", &[include_str!("queries/ancestry.graphql")], repo);
                let query = query.with("oid", tip).with("after", after);
                let data = self.query_page(query, &mut halvings).await?;
                let page: Connection<Listed> = data.field(&data.repo()["object"], "history")?;
                unfinished.extend(page.page_info.next().map(|after| (tip, Some(after))));
                let whole = page
                    .nodes
                    .into_iter()
                    .filter(|it| it.parents.nodes.len() == it.parents.total_count);
                graph.0.extend(whole.map(|listed| (listed.oid.clone(), listed)));
            }
            if let Some(ancestry) = graph.ancestry(base, head) {
                return Ok(ancestry);
            }
        }
        let cause = "GitHub cannot compare them, and their histories show no single merge base";
        Err(Error::unclear(&format!("comparing {} with {}", head.short(), base.short()), cause))
    }
}
