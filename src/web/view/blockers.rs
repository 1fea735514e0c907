//! What stands in a pull request's way, and what people have said against it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Commands;
use crate::domain::{Blocker, Grant, Granted, Journal, PullState, ThreadState, Verdict};
use crate::store::board::awaited;

/// As the rules give it, naming only those who have it on a list.
pub fn blocker(thread: &ThreadState, blocker: &Blocker) -> Value {
    let mut shown = json!(blocker);
    shown["people"] = awaited(thread, blocker).map(|(login, _)| json!(login)).collect();
    shown
}

pub fn blockers(thread: &ThreadState, pull: &PullState, commands: &Commands) -> Value {
    let with_commands = |it: &Blocker| {
        let (mut shown, command) = (blocker(thread, it), it.command.as_deref());
        shown["commands"] = json!(command.map_or(Vec::new(), |it| commands.offers(it, thread)));
        if command.is_some_and(|it| commands.must_be_ok_to_test(it, thread)) {
            shown["remedy"] =
                json!(format!("{} First a trusted person must allow its tests.", it.remedy));
        }
        shown
    };
    pull.verdict.iter().flat_map(|verdict| &verdict.blockers).map(with_commands).collect()
}

/// The latest hold of each holder.
pub fn holds(pull: &PullState, journal: &Journal) -> Value {
    let latest = pull.holders.iter().filter_map(|holder| {
        let own = journal.ledger.holds.iter().filter(|hold| hold.by.login == *holder);
        own.max_by_key(|hold| hold.position)
    });
    let shown = latest.map(|hold| {
        let reason = hold.text.strip_prefix("/hold").unwrap_or_default();
        let reason = reason.trim_start_matches([' ', ',', '.', ':', ';', '-']);
        let reason = Some(reason).filter(|reason| !reason.is_empty());
        json!({"by": hold.by.login, "at": hold.position.at, "reason": reason})
    });
    shown.collect()
}

/// As on GitHub, a request stands until its reviewer approves or it is dismissed.
pub fn changes_requested(journal: &Journal) -> Value {
    let grants = journal.ledger.grants.iter();
    let mut reviews = Vec::from_iter(grants.filter(|it| matches!(it.what, Granted::Review(_))));
    reviews.sort_by_key(|review| review.position);
    let latest = BTreeMap::from_iter(reviews.into_iter().map(|review| (review.by.id, review)));
    let stands =
        |it: &&Grant| it.what == Granted::Review(Verdict::ChangesRequested) && it.ended.is_none();
    let shown = |it: &Grant| json!({"by": it.by.login, "at": it.position.at, "url": it.url});
    latest.into_values().filter(stands).map(shown).collect()
}
