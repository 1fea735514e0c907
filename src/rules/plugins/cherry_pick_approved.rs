//! A release manager's approving review approves a cherry-pick.

use super::approve;
use crate::config::{self, RepoConfig};
use crate::domain::{CheckState, GrantKind, Granted, Label, Message, Reach, Status, Verdict};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effects, Request};
use crate::rules::plugin::{LabelChange, Plugin, Reads, Settle, Stage};
use crate::rules::text::Text;
use crate::rules::view::{Known, Moment, Present};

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
    fn name(&self) -> &'static str {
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

    fn rebuilds_history(&self) -> bool {
        true
    }

    /// After its commands, as the same review may give the lgtm and the approval that it needs.
    fn after_text(&self, moment: &Moment, text: &Text, effects: &mut Effects) {
        let base = moment.revisions().last().map(|revision| &revision.base_branch);
        let options = moment.config.cherry_pick_approved.as_ref();
        let options = options.filter(|it| it.approvers.contains(&text.comment.author.login));
        let options = options.filter(|it| base.is_some_and(|base| it.guards(base)));
        let Some(((verdict, cause), options)) = text.verdict().zip(options) else { return };
        if verdict == Verdict::ChangesRequested {
            return effects.cancel_quietly(&cause, GrantKind::CherryPickApproval, Reach::Own);
        }
        let answered = Cause { reply_to: text.cause("").reply_to, ..cause.clone() };
        match obstacle(moment, options, &cause) {
            Known::Is(None) if moment.live => {
                effects.request(&answered, Request::CherryPickApproval)
            }
            Known::Is(Some(obstacle)) => decline(effects, &cause, &obstacle),
            _ => effects.withhold(&answered, GrantKind::CherryPickApproval),
        }
    }

    fn on_label(&self, moment: &Moment, change: &LabelChange, effects: &mut Effects) {
        follow_label(moment, change, effects);
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Checks, approve_requested), (Stage::Gates, keep_label)]
    }
}

/// What stood against the review when it was given.
fn obstacle(
    moment: &Moment,
    options: &config::CherryPickApproved,
    cause: &Cause,
) -> Known<Option<String>> {
    if !moment.is_open() {
        return Known::Is(Some("it is closed".to_owned()));
    }
    let Known::Is(checks) = moment.checks() else { return Known::Unknown };
    let has = |plugin| moment.config.plugins.contains(plugin);
    let is_on = |label: Label| match () {
        () if label == Label::hold() && has("hold") => Known::Is(!moment.holders().is_empty()),
        () if label == Label::lgtm() && has("lgtm") => Known::Is(super::lgtm::is_given(moment)),
        () if label == Label::approved() && has("approve") => approve::is_given(moment),
        () if label == Label::needs_ok_to_test() && has("trigger") => {
            Known::Is(super::trigger::awaits_ok_to_test(moment))
        }
        () => Known::Is(moment.has_label(&label)),
    };
    let needed = [
        (Label::lgtm(), options.allow_missing_lgtm_label),
        (Label::approved(), options.allow_missing_approved_label),
    ];
    for (label, _) in needed.into_iter().filter(|(_, is_waived)| !is_waived) {
        match is_on(label.clone()) {
            Known::Is(true) => {}
            lacking => return lacking.map(|_| Some(format!("it lacks {label}"))),
        }
    }
    if let Some(veto) = VETOES.iter().find(|name| is_on(Label::new(name)) == Known::Is(true)) {
        return Known::Is(Some(format!("it has {veto}")));
    }
    let own_status = moment.config.tide.as_ref().map(|tide| tide.status_context.as_str());
    let mut contexts = checks.contexts();
    contexts.retain(|it| Some(it.name) != own_status);
    // One that has reported since may have been failing, and these plugins' vetoes come and go.
    let has_fleeting_vetoes = ["wip", "release-note", "needs-rebase"].into_iter().any(has);
    if contexts.iter().any(|it| it.at > cause.at())
        || has_fleeting_vetoes && !moment.is_read_on_time()
    {
        return Known::Unknown;
    }
    let overrides = moment.standing(GrantKind::Override);
    let failed = contexts
        .iter()
        .find(|it| it.state == CheckState::Failed && overrides.on(it.name).is_none());
    let failed = failed.map(|it| it.name).or_else(|| super::overrides::left_failed(moment, checks));
    Known::Is(failed.map(|name| format!("{name} has failed")))
}

fn decline(effects: &mut Effects, cause: &Cause, obstacle: &str) {
    effects.ignore(cause, format!("the cherry-pick is not approved, as {obstacle}"));
}

/// The vetoes that follow from the changes are only known once those have been read.
fn approve_requested(now: &Present, effects: &mut Effects) {
    let vetoes = VETOES.iter().map(|name| Label::new(name));
    let veto = vetoes
        .filter(|label| ![Label::hold(), Label::needs_ok_to_test()].contains(label))
        .find(|label| now.has_label(label));
    for (cause, _) in
        now.requests.iter().filter(|(_, it)| matches!(it, Request::CherryPickApproval))
    {
        match &veto {
            Some(veto) => decline(effects, cause, &format!("it has {veto}")),
            // It may have set a veto, which would still stand had it been read.
            None if now.journal.ledger.has_lost_comment => {
                effects.refuse(cause, Message::new("cherry_pick_after_lost_comment"))
            }
            None => effects.give(
                &cause.unanswered(),
                Granted::CherryPickApproval,
                "approves the cherry-pick, as a listed approver",
            ),
        }
    }
}

/// Whichever of the two plugins is enabled takes the label for the grant. If both are, this one does.
pub fn follow_label(moment: &Moment, change: &LabelChange, effects: &mut Effects) {
    let (cause, is_ours) =
        (change.cause, change.cause.actor.as_ref().is_none_or(|it| moment.is_us(it)));
    match change.on {
        _ if *change.label != Label::cherry_pick_approved() || is_ours => {}
        true => {
            effects.give(cause, Granted::CherryPickApproval, "the label approves the cherry-pick")
        }
        false => effects.cancel(
            cause,
            GrantKind::CherryPickApproval,
            Reach::All,
            "the label was removed",
        ),
    }
}

pub fn keep_label(now: &Present, effects: &mut Effects) {
    if !now.is_pull || now.snapshot.status == Status::Merged {
        return;
    }
    let (label, is_approved) =
        (Label::cherry_pick_approved(), !now.standing(GrantKind::CherryPickApproval).is_empty());
    if now.has_label(&label) && !is_approved {
        effects.accept(
            &now.own_cause(format!("label {label}")),
            "removed, as no approval of this cherry-pick stands",
        );
    }
    if is_approved && !now.has_label(&label) {
        effects.derive_label(super::cherry_pick_unapproved::label(), false);
    }
    effects.derive_label(label, is_approved);
}
