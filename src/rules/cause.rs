//! What a judgement is about: who did what, when, and where an answer goes.

use jiff::Timestamp;

use crate::domain::{
    Actor, Addressee, Comment, CommentKey, Event, GivenFor, Origin, Position, Source,
};

/// A command, a review, an event, or something that the bot noticed by itself.
#[derive(Clone, Debug)]
pub struct Cause {
    pub position: Position,
    /// Absent for the bot itself.
    pub actor: Option<Actor>,
    pub url: String,
    pub text: String,
    pub origin: Origin,
    pub given_for: GivenFor,
    /// False for history from before the repository was taken over.
    pub live: bool,
    pub reply_to: Option<Addressee>,
    /// Whether a reply quotes `text`.
    pub quoted: bool,
}

impl Cause {
    pub fn of_comment(comment: &Comment, live: bool, text: &str) -> Self {
        let reply_to = Addressee {
            key: CommentKey::reply_to(comment.source),
            actor: comment.author.clone(),
            url: comment.url.clone(),
        };
        Self {
            position: Position { at: comment.at, source: comment.source, line: 0, sequence: 0 },
            actor: Some(comment.author.clone()),
            url: comment.url.clone(),
            text: text.to_owned(),
            origin: match comment.source {
                Source::BODY => Origin::Description,
                _ => Origin::Comment(comment.node.clone()),
            },
            given_for: comment.commit.clone().map_or(GivenFor::WhatWasThere, GivenFor::Commit),
            live,
            reply_to: Some(reply_to),
            quoted: false,
        }
    }

    pub fn of_event(event: &Event, live: bool, url: &str, text: String) -> Self {
        let reply_to = Addressee {
            key: CommentKey::about("event", &event.node),
            actor: event.actor.clone(),
            url: url.to_owned(),
        };
        Self {
            position: Position { source: event.after, ..Position::at(event.at) },
            actor: Some(event.actor.clone()),
            live,
            reply_to: Some(reply_to),
            ..Self::of_our_own(event.at, url, text)
        }
    }

    pub fn of_our_own(at: Timestamp, url: &str, text: String) -> Self {
        Self {
            position: Position::at(at),
            actor: None,
            url: url.to_owned(),
            text,
            origin: Origin::Label,
            given_for: GivenFor::WhatWasThere,
            live: true,
            reply_to: None,
            quoted: false,
        }
    }

    pub fn at(&self) -> Timestamp {
        self.position.at
    }

    /// The same cause, taken as somebody else's doing.
    pub fn by(&self, actor: &Actor) -> Self {
        let reply_to = self.reply_to.clone().map(|to| Addressee { actor: actor.clone(), ..to });
        Self { actor: Some(actor.clone()), reply_to, ..self.clone() }
    }

    /// The same cause, of which nobody is told anything.
    pub fn unanswered(&self) -> Self {
        Self { reply_to: None, ..self.clone() }
    }

    /// The same cause, about a commit that it names.
    pub fn for_commit(&self, given_for: GivenFor) -> Self {
        Self { given_for, ..self.clone() }
    }
}
