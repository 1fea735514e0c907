//! The things that rules judge.

use jiff::Timestamp;

use crate::command::CommandLine;
use crate::domain::{Actor, Addressee, Comment, CommentKey, Event, NodeId, Source, Verdict};

/// The line that places an event after every command of the comment before it.
const AFTER_THE_TEXT: u32 = u32::MAX;

/// A command, verdict or event: who, when, and where an answer goes.
#[derive(Clone, Debug)]
pub struct Cue {
    pub at: Timestamp,
    pub source: Source,
    pub line: u32,
    pub actor: Option<Actor>,
    pub url: String,
    pub text: String,
    /// The comment or review that it stands in.
    pub node: Option<NodeId>,
    /// False for history from before the repository was taken over.
    pub live: bool,
    pub reply_to: Option<Addressee>,
    /// Whether a reply quotes `text`.
    pub quoted: bool,
}

pub struct Command {
    pub line: CommandLine,
    pub cue: Cue,
}

/// One text, as one plugin hears it.
pub struct Said<'a> {
    pub comment: &'a Comment,
    /// As first written, where that is known.
    pub body: &'a str,
    pub live: bool,
    pub commands: Vec<&'a Command>,
    /// It also holds a command of this plugin's that could not be obeyed.
    pub garbled: bool,
    pub verdict: Option<&'a (Verdict, Cue)>,
}

impl Cue {
    pub fn of_comment(comment: &Comment, live: bool, text: &str) -> Self {
        let reply_to = Addressee {
            key: CommentKey::reply_to(comment.source),
            actor: comment.author.clone(),
            url: comment.url.clone(),
        };
        Self {
            at: comment.at,
            source: comment.source,
            line: 0,
            actor: Some(comment.author.clone()),
            url: comment.url.clone(),
            text: text.to_owned(),
            node: Some(comment.node.clone()),
            live,
            reply_to: live.then_some(reply_to),
            quoted: false,
        }
    }

    pub fn of_command(comment: &Comment, live: bool, line: &CommandLine) -> Self {
        Self { line: line.line, quoted: true, ..Self::of_comment(comment, live, &line.to_string()) }
    }

    pub fn of_event(event: &Event, live: bool, url: &str, text: String) -> Self {
        let reply_to = Addressee {
            key: CommentKey::about("event", &event.node),
            actor: event.actor.clone(),
            url: url.to_owned(),
        };
        Self {
            actor: Some(event.actor.clone()),
            source: event.after,
            live,
            reply_to: live.then_some(reply_to),
            ..Self::of_our_own(event.at, url, text)
        }
    }

    pub fn of_our_own(at: Timestamp, url: &str, text: String) -> Self {
        Self {
            at,
            source: Source::BODY,
            line: AFTER_THE_TEXT,
            actor: None,
            url: url.to_owned(),
            text,
            node: None,
            live: true,
            reply_to: None,
            quoted: false,
        }
    }

    /// The same cue, answered to somebody else.
    pub fn addressed_to(&self, actor: &Actor) -> Self {
        let reply_to = self.reply_to.clone().map(|to| Addressee { actor: actor.clone(), ..to });
        Self { actor: Some(actor.clone()), reply_to, ..self.clone() }
    }
}
