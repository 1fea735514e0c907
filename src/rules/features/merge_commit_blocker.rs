//! Keeps merge commits out of pull requests.

use crate::config::RepoConfig;
use crate::domain::{Label, Message};
use crate::rules::feature::{Feature, Reads};
use crate::rules::turn::Turn;

pub struct MergeCommitBlocker;

impl Feature for MergeCommitBlocker {
    fn plugin(&self) -> &'static str {
        "mergecommitblocker"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/contains-merge-commits` on while a pull request holds a merge commit."
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::FILES
    }

    fn revised(&self, turn: &mut Turn) {
        let journal = &mut turn.journal;
        if let ([.., old, new], Some((from, _))) = (&journal.revisions[..], &journal.merge.updating)
            && old.head == *from
        {
            journal.merge.own_merges.push(new.head.clone());
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let Some(pull) = turn.open_pull() else { return };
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
