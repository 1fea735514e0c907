//! A repository's figures for the last few weeks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::domain::{Flake, Login};
use crate::store::board::Record;

const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
const WEEKS: i32 = 8;
pub const WINDOW: SignedDuration = SignedDuration::from_secs(WEEK.as_secs() * WEEKS as i64);
const MAX_BARS: usize = 10;

pub fn insights(records: &[Record], awaited: &[(Login, i64)], now: Timestamp) -> Value {
    let (load, flaky) = (review_load(records, awaited, now), flaky(records, now));
    json!({
        "since": now - WINDOW,
        "first_review": durations(records, |record| record.first_review_at, now),
        "merge": durations(records, |record| record.merged_at, now),
        "review_load": load[..load.len().min(MAX_BARS)],
        "review_load_total": load.len(),
        "flaky": flaky[..flaky.len().min(MAX_BARS)],
        "flaky_total": flaky.len(),
    })
}

/// From opening to `end`, counted in the week of the end.
fn durations(records: &[Record], end: fn(&Record) -> Option<Timestamp>, now: Timestamp) -> Value {
    let between = |from: Timestamp, until: Timestamp| {
        let ended = records.iter().filter_map(|record| Some((record.created_at, end(record)?)));
        let ended = ended.filter(|(_, end)| (from..until).contains(end));
        let mut seconds: Vec<_> =
            ended.map(|(start, end)| end.duration_since(start).as_secs().max(0)).collect();
        seconds.sort_unstable();
        let (median, p90) = (percentile(&seconds, 50), percentile(&seconds, 90));
        json!({"since": from, "count": seconds.len(), "median_seconds": median, "p90_seconds": p90})
    };
    // The last week has no end, since GitHub's clock may be ahead of ours.
    let until =
        |weeks_ago: i32| if weeks_ago == 0 { Timestamp::MAX } else { now - WEEK * weeks_ago };
    let mut whole = between(now - WINDOW, until(0));
    whole["weeks"] =
        (0..WEEKS).rev().map(|ago| between(now - WEEK * (ago + 1), until(ago))).collect();
    whole
}

/// By nearest rank.
fn percentile(sorted: &[i64], percent: usize) -> Option<i64> {
    sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).copied()
}

fn review_load(records: &[Record], awaited: &[(Login, i64)], now: Timestamp) -> Vec<Value> {
    let mut load: BTreeMap<&Login, (i64, i64)> = BTreeMap::new();
    let reviews = records.iter().flat_map(|record| &record.reviews);
    for (login, _) in reviews.filter(|(_, at)| *at >= now - WINDOW) {
        load.entry(login).or_default().0 += 1;
    }
    for (login, waiting) in awaited {
        load.entry(login).or_default().1 = *waiting;
    }
    let mut load: Vec<_> = load.into_iter().collect();
    load.sort_by_key(|(_, (reviewed, waiting))| Reverse(reviewed + waiting));
    let bar = |(login, (reviewed, waiting))| json!({"login": login, "reviewed": reviewed, "waiting": waiting});
    load.into_iter().map(bar).collect()
}

fn flaky(records: &[Record], now: Timestamp) -> Vec<Value> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for record in records {
        // One without a date is known to be recent only if its pull request is.
        let is_recent = |flake: &&Flake| flake.at.unwrap_or(record.created_at) >= now - WINDOW;
        for flake in record.flaky.iter().filter(is_recent) {
            *counts.entry(&flake.name).or_default() += 1;
        }
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, commits)| Reverse(*commits));
    counts.into_iter().map(|(name, commits)| json!({"name": name, "commits": commits})).collect()
}
