//! What has happened since the last decision, in one order, from GitHub's answer and the webhooks.

mod conversation;
mod revisions;

use std::collections::BTreeSet;

use jiff::Timestamp;

pub use self::revisions::{head_seen, revision_seen};
use super::input::Input;
use crate::domain::{Comment, Event, EventKind, Journal, Source, Subject, UserId};

pub struct Timeline {
    /// In GitHub's order.
    pub items: Vec<Item>,
    /// Comments and reviews known to be deleted or dismissed.
    pub withdrawn: BTreeSet<Source>,
    /// The keys of the evidence that GitHub's answer does not bear out yet.
    pub unconfirmed: Vec<String>,
    /// Until now another bot kept the thread, and we have never written to it.
    pub is_taken_over: bool,
}

/// `live` is false for history from before the repository was taken over.
pub enum Item {
    Text { comment: Comment, live: bool },
    Event { event: Event, live: bool },
}

/// How the thread differs from the last decision.
#[derive(Default)]
pub struct News {
    /// Opened, reopened, pushed to or retargeted, and not before the takeover.
    pub pushed: bool,
    /// Of those, opened.
    pub opened: bool,
    pub reopened: bool,
    /// It has a head or a base that is new to us.
    pub revised: bool,
    /// It has left draft.
    pub readied: bool,
    pub merged: bool,
    /// Who last said or did something.
    pub last_active: Option<UserId>,
    /// GitHub has announced something that it does not show yet, or has lost sight of a comment.
    pub lags: bool,
}

impl Item {
    fn order(&self) -> (Timestamp, Source, bool) {
        match self {
            Self::Text { comment, .. } => (comment.at, comment.source, false),
            Self::Event { event, .. } => (event.at, event.after, true),
        }
    }
}

impl Timeline {
    /// Also brings the journal's revisions and bookmarks up to date.
    pub fn read(input: Input, journal: &mut Journal) -> (Self, News) {
        let mut timeline = conversation::gather(input, journal);
        let mut news = changes_of_state(input, journal);
        if let Some(pull) = &input.snapshot.pull {
            revisions::follow(input, pull, journal, &mut timeline, &mut news);
        }
        for item in &timeline.items {
            match item {
                Item::Text { comment, live: true } => news.last_active = Some(comment.author.id),
                Item::Event { event, live: true } if !event.actor.is_app(input.app_slug) => {
                    news.last_active = Some(event.actor.id);
                    news.reopened |= matches!(event.what, EventKind::Reopened);
                }
                _ => {}
            }
        }
        news.pushed |= news.reopened;
        news.lags = !timeline.unconfirmed.is_empty();
        (timeline, news)
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = (&Event, bool)> {
        self.items.iter().filter_map(|item| match item {
            Item::Event { event, live } => Some((event, *live)),
            Item::Text { .. } => None,
        })
    }

    /// Whether the thread was open before the first item.
    pub fn was_open(&self, input: Input) -> bool {
        let first_change = self.events().find_map(|(event, _)| match event.what {
            EventKind::Closed => Some(true),
            EventKind::Reopened => Some(false),
            _ => None,
        });
        first_change.unwrap_or(input.snapshot.is_open())
    }

    /// What was on before the first live item.
    pub fn subjects_before(&self, input: Input) -> BTreeSet<Subject> {
        let mut subjects = input.snapshot.subjects.clone();
        for (event, _) in self.events().rev().filter(|(_, live)| *live) {
            match &event.what {
                EventKind::Switched { subject, on: true } => subjects.remove(subject),
                EventKind::Switched { subject, on: false } => subjects.insert(subject.clone()),
                _ => false,
            };
        }
        subjects
    }

    /// Whether this event of history put on a label that the previous bot, which takes such labels
    /// off at a push, has left on the present head.
    pub fn is_inherited(&self, input: Input, event: &Event) -> bool {
        let EventKind::Switched { subject, on: true } = &event.what else { return false };
        let switches_it = |it: &Event| matches!(&it.what, EventKind::Switched { subject: same, .. } if same == subject);
        self.is_taken_over
            && input.snapshot.updated_at <= input.live_from
            && input.snapshot.subjects.contains(subject)
            && !self.events().any(|(later, _)| later.at > event.at && switches_it(later))
    }
}

/// Those that leave no event that we read.
fn changes_of_state(input: Input, journal: &mut Journal) -> News {
    let Input { snapshot, journal: last, live_from, .. } = input;
    let pull = snapshot.pull.as_ref();
    let merged_at = pull.and_then(|pull| pull.merged.as_ref()).map(|(_, at)| *at);
    let news = News {
        reopened: last.was_closed && snapshot.is_open(),
        readied: last.was_draft && pull.is_some_and(|pull| !pull.draft),
        merged: !last.was_merged && merged_at.is_some_and(|at| at >= live_from),
        ..News::default()
    };
    (journal.was_closed, journal.was_merged) = (!snapshot.is_open(), merged_at.is_some());
    journal.was_draft = pull.is_some_and(|pull| pull.draft);
    journal.base_tip = pull.map(|pull| pull.base_tip.clone());
    journal.readied_at = news.readied.then_some(snapshot.read_at).or(last.readied_at);
    journal.opened_at = match news.reopened {
        true => Some(snapshot.read_at),
        false => last.opened_at.or(Some(snapshot.opening.at)),
    };
    news
}
