//! What the rules want done.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Actor, CommentKey, Journal, Label, Message, PathCoverage, RunId, Subject, ThreadState,
};

#[derive(Debug)]
pub struct Plan {
    pub journal: Journal,
    pub state: ThreadState,
    /// Empty unless it is an open pull request and approve is on.
    pub paths: Vec<PathCoverage>,
    /// Labels that follow from the journal: on or off. Never queued, always recomputed.
    pub derived_labels: BTreeMap<Label, bool>,
    /// Every one-off action still to do, those left from earlier runs included.
    pub outbox: Vec<Action>,
    /// The keys of notes that GitHub's answer does not bear out yet. They are kept for a retry.
    pub unconfirmed_notes: Vec<String>,
}

/// The one comment in which everything about a text or an occasion is said.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Addressee {
    pub key: CommentKey,
    pub actor: Actor,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    /// The command that this answers.
    pub command: Option<String>,
    pub message: Message,
}

/// `asker` hears of it if GitHub refuses.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Switch {
        subject: Subject,
        on: bool,
        asker: Option<Addressee>,
    },
    /// Done once the run is past `attempt`.
    Rerun {
        run: RunId,
        attempt: u32,
        name: String,
        asker: Addressee,
    },
    Reply {
        to: Addressee,
        remarks: Vec<Remark>,
    },
}

impl Action {
    /// Adds a remark to the addressee's reply in `outbox`, starting one if need be.
    pub fn tell(outbox: &mut Vec<Self>, addressee: &Addressee, remark: Remark) {
        let reply = outbox.iter_mut().find_map(|action| match action {
            Self::Reply { to, remarks } if to.key == addressee.key => Some(remarks),
            _ => None,
        });
        match reply {
            Some(remarks) if remarks.contains(&remark) => {}
            Some(remarks) => remarks.push(remark),
            None => outbox.push(Self::Reply { to: addressee.clone(), remarks: vec![remark] }),
        }
    }
}
