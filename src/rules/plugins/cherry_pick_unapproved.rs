//! Release branches take only what has been approved for them.

use super::cherry_pick_approved::{approved_label, revoke};
use crate::domain::{Label, Message};
use crate::rules::plugin::Plugin;
use crate::rules::turn::Turn;

pub struct CherryPickUnapproved;

impl Plugin for CherryPickUnapproved {
    fn plugin(&self) -> &'static str {
        "cherry-pick-unapproved"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/cherry-pick-not-approved` on a pull request into a release branch until it has `cherry-pick-approved`."
    }

    fn revised(&self, turn: &mut Turn) {
        let options = &turn.input.config.cherry_pick_unapproved;
        // The approval was for one branch, be the new one a release branch or not.
        if let [.., old, new] = turn.journal.revisions.as_slice()
            && old.base_branch != new.base_branch
            && options.guards(&old.base_branch)
        {
            let at = new.retargeted_at.unwrap_or(new.pushed_by);
            revoke(turn, at, "it was given for another base branch");
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let Some(pull) = turn.open_pull() else { return };
        let options = &turn.input.config.cherry_pick_unapproved;
        let problem = (options.guards(&pull.base_branch) && !turn.has_label(&approved_label()))
            .then(|| {
                let notice = match &options.comment {
                    Some(text) => Message::new("configured").with("text", text),
                    None => {
                        Message::new("cherry_pick_unapproved").with("branch", &pull.base_branch)
                    }
                };
                ("it is for a release branch", notice)
            });
        turn.flag_with_notice(Label::new("do-not-merge/cherry-pick-not-approved"), problem);
    }
}
