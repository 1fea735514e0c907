//! `covers`: an approval reaches only what was there to be seen when it was given.

use crate::config::Covers;
use crate::domain::{Entry, PathRecord, Sha, Source};
use crate::rules::turn::Turn;

/// Notes in which revision each changed path was added, and last changed.
pub fn record_paths(turn: &mut Turn) {
    let known = std::mem::take(&mut turn.journal.paths);
    if turn.input.config.approve.covers == Covers::Everything {
        return;
    }
    let now = turn.journal.revisions.len().saturating_sub(1);
    let contents = turn.input.changes.and_then(|changes| changes.contents.as_ref());
    for path in turn.changed_paths() {
        let content = contents.and_then(|contents| contents.get(path)).cloned();
        let before = known.get(path);
        let unchanged = before.filter(|before| content.is_some() && before.content == content);
        let record = PathRecord {
            added_in: before.map_or(now, |before| before.added_in),
            changed_in: unchanged.map_or(now, |before| before.changed_in),
            content,
        };
        turn.journal.paths.insert(path.to_owned(), record);
    }
}

/// The newest revision that was surely there when an approval was given.
pub fn revision_seen(turn: &Turn, entry: &Entry, commit: Option<&Sha>) -> Option<usize> {
    let seen = turn.journal.revisions.iter().rposition(|it| it.was_seen_by(entry.at, commit));
    seen.or((entry.source == Source::BODY).then_some(0))
}

pub fn includes(turn: &Turn, revision_seen: Option<usize>, path: &str) -> bool {
    let since = match turn.input.config.approve.covers {
        Covers::Everything => return true,
        Covers::SeenFiles => turn.journal.paths.get(path).map(|record| record.added_in),
        Covers::SeenContent => turn.journal.paths.get(path).map(|record| record.changed_in),
    };
    since.is_some() && revision_seen >= since
}
