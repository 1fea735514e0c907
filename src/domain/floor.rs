//! GitHub's reads can go back in time. A floor is what the next read must show to be believed.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{CheckReport, Field, Landmark, Number, Sha, Snapshot, SourceKind};

/// How far a read is taken to trail at most. After that, GitHub's word stands.
pub const MAX_LAG: SignedDuration = SignedDuration::from_secs(30);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Known {
    pub landmark: Landmark,
    /// On our clock.
    pub since: Timestamp,
}

/// What an announcement is about.
#[derive(Clone, Debug)]
pub enum Topic {
    Thread(Number),
    Commit(Sha),
    Branch(String),
}

/// A landmark that a webhook or a merge tells of.
#[derive(Clone, Debug)]
pub struct Announcement {
    pub topic: Topic,
    pub landmark: Landmark,
    /// Webhooks overtake each other. Of two about one thing, the higher rank is the newer.
    pub rank: i64,
}

/// What the bot itself has lately read of a thread, and written to it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Floor(Vec<Known>);

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Thread(number) => write!(f, "thread-{number}"),
            Self::Commit(sha) => write!(f, "commit-{sha}"),
            Self::Branch(name) => write!(f, "branch-{name}"),
        }
    }
}

impl Known {
    pub fn is_recent(&self, now: Timestamp) -> bool {
        now < self.since + MAX_LAG
    }

    /// When to read again if it is not shown. The waits double.
    pub fn next_look(&self, now: Timestamp) -> Timestamp {
        let wait = now.duration_since(self.since).max(SignedDuration::from_millis(500));
        (now + wait).min(self.since + MAX_LAG)
    }
}

impl Floor {
    pub fn raise(&mut self, landmark: Landmark, now: Timestamp) {
        let key = landmark.key();
        self.0.retain(|known| known.landmark.key() != key);
        self.0.push(Known { landmark, since: now });
    }

    /// Something that the read should show, and does not. A webhook can have replaced it since.
    pub fn missing_from(
        &self,
        snapshot: &Snapshot,
        announced: &[Known],
        now: Timestamp,
    ) -> Option<&Known> {
        let is_replaced = |known: &Known| {
            announced.iter().any(|later| {
                later.since >= known.since
                    && later.landmark.key() == known.landmark.key()
                    && later.landmark.is_shown_by(snapshot)
            })
        };
        let mut recent = self.0.iter().filter(|known| known.is_recent(now));
        recent.find(|known| !known.landmark.is_shown_by(snapshot) && !is_replaced(known))
    }

    /// Takes in a read that is believed.
    pub fn rise_to(&mut self, snapshot: &Snapshot, now: Timestamp) {
        self.0.retain(|known| known.is_recent(now) && known.landmark.is_shown_by(snapshot));
        for (landmark, at) in landmarks_of(snapshot) {
            if snapshot.read_at < at + MAX_LAG {
                self.raise(landmark, now);
            }
        }
    }
}

/// Each with the time when it came about, or a later one.
fn landmarks_of(snapshot: &Snapshot) -> Vec<(Landmark, Timestamp)> {
    let at = snapshot.updated_at;
    let mut found = vec![(Landmark::Updated(at), at)];
    found.extend(snapshot.events.last().map(|it| (Landmark::Event(it.node.clone()), it.at)));
    let newest = snapshot.comments.iter().rfind(|it| it.source.kind == SourceKind::Comment);
    found.extend(newest.map(|it| (Landmark::Comment { id: it.source.id, at: it.at }, it.at)));
    if let Some(pull) = &snapshot.pull {
        let fields = [Field::Head(pull.head.clone()), Field::Draft(pull.draft)];
        found.extend(fields.map(|field| (Landmark::Set { field, at }, at)));
        // A job that is rerun within the second of its end looks older. Its run's attempt does not.
        let is_job = |it: &CheckReport| matches!(it, CheckReport::CheckRun(it) if it.run.is_some());
        let reports = pull.checks.iter().flat_map(|checks| checks.reports());
        for report in reports.filter(|it| !is_job(it)) {
            let at = report.at();
            found.push((Landmark::Check { commit: pull.head.clone(), report }, at));
        }
    }
    found
}
