//! A release manager's approving review approves a cherry-pick.

use jiff::Timestamp;

use crate::config::RepoConfig;
use crate::domain::{CheckState, Comment, Label, Source, Status, Verdict};
use crate::rules::cue::{Cue, Said};
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::revisions;
use crate::rules::turn::{Turn, Wish};

pub struct CherryPickApproved;

const VETOES: [&str; 10] = [
    "do-not-merge/blocked-paths",
    "do-not-merge/hold",
    "do-not-merge/invalid-owners-file",
    "do-not-merge/contains-merge-commits",
    "do-not-merge/release-note-label-needed",
    "do-not-merge/work-in-progress",
    "cncf-cla: no",
    "bugzilla/invalid-bug",
    "needs-ok-to-test",
    "needs-rebase",
];

impl Plugin for CherryPickApproved {
    fn plugin(&self) -> &'static str {
        "cherry-pick-approved"
    }

    fn about(&self) -> &'static str {
        "Adds `cherry-pick-approved` when a listed approver's review approves a pull request that is otherwise ready. New commits take it off."
    }

    fn counts_reviews(&self, config: &RepoConfig) -> bool {
        config.cherry_pick_approved.is_some()
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::CHECKS.when(config.cherry_pick_approved.is_some())
    }

    fn revised(&self, turn: &mut Turn) {
        // A closed pull request is no exception, as it may be reopened.
        let options = turn.input.config.cherry_pick_approved.as_ref();
        if let [.., old, new] = turn.journal.revisions.as_slice()
            && turn.input.snapshot.status != Status::Merged
            && options.is_some_and(|it| it.guards(&new.base_branch))
            && (new.timed
                || old.retargeted_at != new.retargeted_at
                || turn.will_have_label(&approved_label()))
            && (old.retargeted_at != new.retargeted_at
                || !revisions::is_our_update(turn, &old.head, &new.head))
        {
            let at = new.retargeted_at.map_or(new.pushed_by, |at| at.max(new.pushed_by));
            revoke(turn, at, "it was given for earlier commits, or another base branch");
        }
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let (Some((Verdict::Approved, cue)), Some(options)) = (said.verdict, options(turn)) else {
            return;
        };
        let comment = said.comment;
        let is_current =
            turn.revision().is_some_and(|it| it.was_seen_by(comment.at, comment.commit.as_ref()));
        if options.approvers.contains(&comment.author.login) && is_current && !comment.withdrawn {
            turn.wish(Wish::CherryPickApproval, cue);
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let Some((cue, options)) = turn.wished(&Wish::CherryPickApproval).zip(options(turn)) else {
            return;
        };
        let needed = [
            (Label::lgtm(), options.allow_missing_lgtm_label),
            (Label::approved(), options.allow_missing_approved_label),
        ];
        let lacking = needed.iter().find(|(label, waived)| !waived && !turn.has_label(label));
        let own_status = turn.input.config.tide.as_ref().map(|tide| tide.status_context.as_str());
        let contexts = turn.checks.as_ref().map(|checks| checks.contexts()).unwrap_or_default();
        let failed = contexts
            .iter()
            .find(|it| it.state == CheckState::Failed && Some(it.name) != own_status);
        let obstacle = (lacking.map(|(label, _)| format!("it lacks {label}")))
            .or(VETOES
                .iter()
                .find(|name| turn.has_label(&Label::new(name)))
                .map(|name| format!("it has {name}")))
            .or(failed.map(|context| format!("{} has failed", context.name)));
        match obstacle {
            Some(obstacle) => {
                turn.ignore(&cue, format!("the cherry-pick is not approved, as {obstacle}"))
            }
            None => {
                turn.accept(&cue, "approves the cherry-pick, as a listed approver");
                turn.switch_label(&cue, approved_label(), true);
                turn.switch_label(&cue, Label::new("do-not-merge/cherry-pick-not-approved"), false);
            }
        }
    }
}

pub fn approved_label() -> Label {
    Label::new("cherry-pick-approved")
}

fn options<'a>(turn: &Turn<'a>) -> Option<&'a crate::config::CherryPickApproved> {
    let pull = turn.open_pull()?;
    turn.input.config.cherry_pick_approved.as_ref().filter(|it| it.guards(&pull.base_branch))
}

/// Even while the label is off, so that a command from before `at` cannot put it on when found late.
pub fn revoke(turn: &mut Turn, at: Timestamp, why: &str) {
    let cue = Cue { at, ..turn.own_cue(format!("label {}", approved_label())) };
    if turn.will_have_label(&approved_label()) {
        turn.accept(&cue, format!("removed, as {why}"));
    }
    turn.switch_label(&cue, approved_label(), false);
}

/// Whether a command for `label` may have been about commits that a push has since replaced.
pub fn comes_too_late(turn: &Turn, comment: &Comment, label: &Label) -> bool {
    *label == approved_label()
        && turn.input.config.plugins.contains(CherryPickApproved.plugin())
        && options(turn).is_some()
        && !turn.revision().is_some_and(|it| {
            it.was_seen_by(comment.at, comment.commit.as_ref())
                || comment.source == Source::BODY
                    && revisions::was_opened_with(turn, it, comment.at)
        })
}
