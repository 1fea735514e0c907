//! Each person's last word on approval.

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet};

use super::seen;
use crate::config::LabelOverride;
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
    grants: Vec<Grant>,
}

/// One `/approve`, or one approving review.
struct Grant {
    /// Absent for every path.
    files: Option<Vec<GlobSet>>,
    revision_seen: Option<usize>,
}

impl Grant {
    fn names(&self, path: &str) -> bool {
        self.files.as_ref().is_none_or(|files| files.iter().any(|globs| globs.is_match(path)))
    }
}

impl Word {
    fn new(actor: &Actor, url: &str) -> Self {
        Self { actor: actor.clone(), url: url.to_owned(), no_issue: false, grants: Vec::new() }
    }

    /// Whether it was meant for the path, even if that has changed since.
    pub fn names(&self, path: &str) -> bool {
        self.grants.iter().any(|grant| grant.names(path))
    }

    pub fn reaches(&self, turn: &Turn, path: &str) -> bool {
        self.grants
            .iter()
            .any(|grant| grant.names(path) && seen::includes(turn, grant.revision_seen, path))
    }
}

pub fn may_override(turn: &Turn, actor: &Actor) -> bool {
    match turn.input.config.approve.label_override {
        LabelOverride::Anyone => true,
        LabelOverride::Admins => turn.is_admin(actor),
        LabelOverride::Nobody => false,
    }
}

impl Standing {
    pub fn of(turn: &Turn) -> Self {
        let options = &turn.input.config.approve;
        let mut words: BTreeMap<UserId, Word> = BTreeMap::new();
        let mut overridden_by = None;
        if !options.require_self_approval {
            let author = turn.author();
            let grants = vec![Grant { files: None, revision_seen: Some(usize::MAX) }];
            words.insert(
                author.id,
                Word { grants, ..Word::new(author, &turn.input.snapshot.opening.url) },
            );
        }
        for (entry, actor, stance) in turn.journal.stances() {
            match stance {
                // The config may have been tightened since these were given.
                Stance::Approve { via: Via::Review, .. } if options.ignore_review_state => {}
                Stance::Approve { via: Via::Lgtm, .. } if !options.lgtm_acts_as_approve => {}
                Stance::OverrideApproval
                    if turn.is_previous_bot(actor) || !may_override(turn, actor) => {}
                Stance::Approve { no_issue, files, commit, .. } => {
                    let word = words.entry(actor.id).or_insert_with(|| Word::new(actor, ""));
                    (word.actor, word.url) = (actor.clone(), entry.url.clone());
                    word.no_issue |= no_issue;
                    let globs = || files.iter().filter_map(|glob| compile(glob).ok()).collect();
                    word.grants.push(Grant {
                        files: (!files.is_empty()).then(globs),
                        revision_seen: seen::revision_seen(turn, entry, commit.as_ref()),
                    });
                }
                Stance::CancelApproval => drop(words.remove(&actor.id)),
                Stance::OverrideApproval => overridden_by = Some(actor.login.clone()),
                Stance::CancelOverride => overridden_by = None,
                _ => {}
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
