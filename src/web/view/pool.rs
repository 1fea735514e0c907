//! A repository's merge pools, each in the order in which it will really merge.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::row;
use crate::config::RepoConfig;
use crate::domain::{MergeVerdict, PoolPlace, PullState, ThreadState};
use crate::pool::Pool;
use crate::store::StoredPool;

type Member<'a> = (&'a ThreadState, &'a PullState, &'a MergeVerdict);

/// One entry for each base branch that has members, or batches to tell of.
pub fn pools(
    members: &[ThreadState],
    journals: &[StoredPool],
    config: &RepoConfig,
    now: Timestamp,
) -> Vec<Value> {
    let mut branches: BTreeMap<&str, Vec<Member>> = BTreeMap::new();
    branches.extend(journals.iter().map(|stored| (stored.branch.as_str(), Vec::new())));
    for thread in members {
        if let Some(pull @ PullState { verdict: Some(verdict), .. }) = &thread.pull {
            branches.entry(&pull.base_branch).or_default().push((thread, pull, verdict));
        }
    }
    let branch = |(name, members)| {
        let journal = journals.iter().find(|stored| stored.branch == name);
        branch(name, members, journal.map(|stored| &stored.pool), config, now)
    };
    branches.into_iter().map(branch).collect()
}

fn branch(
    name: &str,
    mut members: Vec<Member>,
    journal: Option<&Pool>,
    config: &RepoConfig,
    now: Timestamp,
) -> Value {
    let outlook = journal.map(|pool| pool.outlook(now));
    let places = outlook.as_ref().map_or(&[][..], |outlook| &outlook.members);
    let place_of = |thread: &ThreadState| places.iter().position(|it| it.number == thread.number);
    members.sort_by_key(|(thread, _, verdict)| {
        (place_of(thread).unwrap_or(usize::MAX), rank(verdict), verdict.tier, thread.number)
    });
    let rows = members.iter().map(|(thread, pull, _)| {
        let (mut row, place) = (row(thread, pull, config), place_of(thread).map(|it| &places[it]));
        row["batching"] = json!(place.map(|place| json!({
            "standing": place.standing.name(),
            "note": place.standing.to_string(),
            "expected_at": place.expected_at,
        })));
        row
    });
    json!({"name": name, "pulls": Value::from_iter(rows), "batches": outlook})
}

/// GitHub's queue goes before all that has yet to join it, and in its own order.
fn rank(verdict: &MergeVerdict) -> impl Ord + use<> {
    let place = match verdict.place {
        Some(PoolPlace::Testing) if verdict.is_overtaken => Some(PoolPlace::Stale),
        place => place,
    };
    (verdict.queued.is_none(), verdict.queued.map(|it| (!it.jumped, it.at)), place)
}
