//! Keeps merge commits out of pull requests.

use crate::config::RepoConfig;
use crate::domain::{Evidence, Label, Message};
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::turn::Turn;

pub struct MergeCommitBlocker;

impl Plugin for MergeCommitBlocker {
    fn plugin(&self) -> &'static str {
        "mergecommitblocker"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/contains-merge-commits` on while a pull request holds a merge commit."
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::FILES | Reads::CONTENTS.when(config.updates_branches())
    }

    fn settle(&self, turn: &mut Turn) {
        let Some(pull) = turn.open_pull() else { return };
        note_own_merge(turn);
        let own = &turn.journal.merge.own_merges;
        let merge =
            turn.commits().iter().find(|commit| commit.is_merge && !own.contains(&commit.sha));
        let problem = merge.map(|commit| {
            let notice = Message::new("merge_commits")
                .with("commit", commit.sha.short())
                .with("branch", &pull.base_branch);
            ("it holds a merge commit", notice)
        });
        turn.flag_with_notice(Label::new("do-not-merge/contains-merge-commits"), problem);
    }
}

/// The commit of the update that the bot asked for: by its webhook, or else by its content.
fn note_own_merge(turn: &mut Turn) {
    let Some((asked, _)) = &turn.journal.merge.updating else { return };
    let announced = turn.input.evidence.iter().find_map(|received| match &received.evidence {
        Evidence::Updated { from, to } if from == asked => Some(to),
        _ => None,
    });
    let alike = match turn.journal.revisions.as_slice() {
        [.., old, new] if old.head == *asked && new.has_content_of(old) => Some(&new.head),
        _ => None,
    };
    let own = announced.or(alike).filter(|it| !turn.journal.merge.own_merges.contains(it)).cloned();
    turn.journal.merge.own_merges.extend(own);
}
