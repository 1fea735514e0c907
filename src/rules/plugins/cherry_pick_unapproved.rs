//! Release branches take only what has been approved for them.

use super::cherry_pick_approved::{self, CherryPickApproved};
use crate::domain::{GrantKind, Label, Message};
use crate::rules::effects::Effects;
use crate::rules::plugin::{LabelChange, Plugin, Settle, Stage};
use crate::rules::view::{Moment, Present, Thread};

pub struct CherryPickUnapproved;

impl Plugin for CherryPickUnapproved {
    fn name(&self) -> &'static str {
        "cherry-pick-unapproved"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/cherry-pick-not-approved` on a pull request into a release branch until it has `cherry-pick-approved`."
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn on_label(&self, moment: &Moment, change: &LabelChange, effects: &mut Effects) {
        if is_alone(moment) {
            cherry_pick_approved::follow_label(moment, change, effects);
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Gates, keep_labels)]
    }
}

pub fn label() -> Label {
    Label::new("do-not-merge/cherry-pick-not-approved")
}

/// Then the approval's own label is this plugin's to keep.
fn is_alone(thread: &Thread) -> bool {
    !thread.config.plugins.contains(CherryPickApproved.name())
}

fn keep_labels(now: &Present, effects: &mut Effects) {
    if is_alone(now) {
        cherry_pick_approved::keep_label(now, effects);
    }
    let Some(pull) = now.open_pull() else { return };
    let options = &now.config.cherry_pick_unapproved;
    let is_approved = !now.standing(GrantKind::CherryPickApproval).is_empty();
    let problem = (options.guards(&pull.base_branch) && !is_approved).then(|| {
        let comment = match &options.comment {
            Some(text) => Message::new("configured").with("text", text),
            None => Message::new("cherry_pick_unapproved").with("branch", &pull.base_branch),
        };
        ("it is for a release branch", comment)
    });
    effects.flag_with_comment(label(), problem);
}
