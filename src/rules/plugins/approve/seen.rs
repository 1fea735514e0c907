//! `covers`: an approval reaches only what was there to be seen when it was given.

use std::collections::BTreeMap;

use crate::config::Covers;
use crate::domain::{Follows, Grant, PathRecord, Revision};
use crate::rules::timeline;
use crate::rules::view::Thread;

/// In which revision each changed path was added, and last changed.
pub struct SeenPaths {
    covers: Covers,
    pub records: BTreeMap<String, PathRecord>,
}

impl SeenPaths {
    /// `before` is from the last decision.
    pub fn of<'a>(
        thread: &Thread,
        before: &BTreeMap<String, PathRecord>,
        revisions: &[Revision],
        paths: impl Iterator<Item = &'a str>,
    ) -> Self {
        let (covers, latest) = (thread.config.approve.covers, revisions.len().saturating_sub(1));
        let record = |path: &str| {
            let (content, before) = (thread.content_of(path), before.get(path));
            let unchanged = before.filter(|before| content.is_some() && before.content == content);
            let record = PathRecord {
                added_in: before.map_or(latest, |before| before.added_in),
                changed_in: unchanged.map_or(latest, |before| before.changed_in),
                content,
            };
            (path.to_owned(), record)
        };
        Self {
            covers,
            records: paths.filter(|_| covers != Covers::Everything).map(record).collect(),
        }
    }

    pub fn includes(&self, revision_seen: Option<usize>, path: &str) -> bool {
        let since = match self.covers {
            Covers::Everything => return true,
            Covers::SeenFiles => self.records.get(path).map(|record| record.added_in),
            Covers::SeenContent => self.records.get(path).map(|record| record.changed_in),
        };
        since.is_some() && revision_seen >= since
    }
}

/// Nothing if a revision may have come and gone since, as any path may have been different in it.
pub fn revision_seen(revisions: &[Revision], grant: &Grant) -> Option<usize> {
    let seen = timeline::revision_seen(revisions, grant.position.at, &grant.given_for)?;
    revisions[seen + 1..].iter().all(|it| it.follows == Follows::Directly).then_some(seen)
}
