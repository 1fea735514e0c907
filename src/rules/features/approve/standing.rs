//! Each person's last word on approval.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet};

use crate::domain::{Actor, ActorKind, Login, Stance, UserId, Via};
use crate::rules::turn::Turn;

pub struct Standing {
    pub words: Vec<Word>,
    /// Who added the label by hand.
    pub overridden_by: Option<Login>,
}

pub struct Word {
    pub actor: Actor,
    pub url: String,
    pub no_issue: bool,
    everything: bool,
    files: Vec<GlobSet>,
}

impl Word {
    fn new(actor: &Actor, url: &str, everything: bool) -> Self {
        Self {
            actor: actor.clone(),
            url: url.to_owned(),
            no_issue: false,
            everything,
            files: Vec::new(),
        }
    }

    pub fn reaches(&self, path: &str) -> bool {
        self.everything || self.files.iter().any(|globs| globs.is_match(path))
    }
}

impl Standing {
    pub fn of(turn: &Turn) -> Self {
        let options = &turn.input.config.approve;
        let mut words: BTreeMap<UserId, Word> = BTreeMap::new();
        let mut overridden_by = None;
        if !options.require_self_approval {
            let author = turn.author();
            words.insert(author.id, Word::new(author, &turn.input.snapshot.opening.url, true));
        }
        for (entry, actor, stance) in turn.journal.stances() {
            match stance {
                // The config may have been tightened since these were given.
                Stance::Approve { via: Via::Review, .. } if options.ignore_review_state => {}
                Stance::Approve { via: Via::Lgtm, .. } if !options.lgtm_acts_as_approve => {}
                Stance::OverrideApproval if turn.input.previous_bots.contains(&actor.login) => {}
                Stance::Approve { no_issue, files, .. } => {
                    let word = words.entry(actor.id).or_insert_with(|| Word::new(actor, "", false));
                    (word.actor, word.url) = (actor.clone(), entry.url.clone());
                    word.no_issue |= no_issue;
                    word.everything |= files.is_empty();
                    word.files.extend(files.iter().filter_map(|glob| compile(glob).ok()));
                }
                Stance::CancelApproval => drop(words.remove(&actor.id)),
                Stance::OverrideApproval => overridden_by = Some(actor.login.clone()),
                Stance::CancelOverride => overridden_by = None,
                Stance::Lgtm { .. } | Stance::CancelLgtm => {}
            }
        }
        let mut words: Vec<_> =
            words.into_values().filter(|word| word.actor.kind != ActorKind::Nobody).collect();
        words.sort_by(|a, b| a.actor.login.cmp(&b.actor.login));
        Self { words, overridden_by }
    }
}

/// `*` stays within a directory, `**` crosses them, and a trailing `/` means all below.
pub fn compile(glob: &str) -> Result<GlobSet, globset::Error> {
    let glob = glob.trim_start_matches("./").trim_start_matches('/');
    let glob = if glob.ends_with('/') { format!("{glob}**") } else { glob.to_owned() };
    GlobSet::new([GlobBuilder::new(&glob).literal_separator(true).build()?])
}
