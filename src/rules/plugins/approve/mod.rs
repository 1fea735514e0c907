//! `/approve`: every changed path needs the word of one of its own approvers.

mod approvers;
mod citation;
mod coverage;
mod needs;
mod objections;
mod report;
mod scope;
mod seen;

use self::coverage::Coverage;
use self::seen::SeenPaths;
use super::lgtm::{self, LGTM, PINNING_DIGITS, REMOVE_LGTM};
use crate::command::ReviewCommand;
use crate::config::{Covers, LabelOverride, RepoConfig};
use crate::domain::{Actor, GivenFor, GrantKind, Granted, Label, Message, Reach, Sha, Verdict};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effects, Finding, Record};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{LabelChange, Plugin, Reads, Settle, Stage};
use crate::rules::text::{Command, Text};
use crate::rules::view::{Known, Moment, Present};

pub struct Approve;

const APPROVE: CommandSpec = command(
    "approve",
    "approves the changed paths that you own",
    "Anyone, but it counts only for the paths that they own",
)
.taking("[no-issue|cancel|files GLOB...]", &["", "no-issue", "files docs/**", "cancel"])
.keywords(&["cancel", "no-issue", "files"]);
const REMOVE_APPROVE: CommandSpec = command("remove-approve", "takes back your approval", ANYONE);

impl Plugin for Approve {
    fn name(&self) -> &'static str {
        "approve"
    }

    fn about(&self) -> &'static str {
        "Keeps the `approved` label and the comment that lists the approvals. Every changed path needs one of its own approvers, from OWNERS or CODEOWNERS."
    }

    fn commands(&self, config: &RepoConfig) -> &'static [CommandSpec] {
        match config.approve.lgtm_acts_as_approve {
            true => &[APPROVE, REMOVE_APPROVE, LGTM, REMOVE_LGTM],
            false => &[APPROVE, REMOVE_APPROVE],
        }
    }

    fn counts_reviews(&self, config: &RepoConfig) -> bool {
        !config.approve.ignore_review_state || config.approve.changes_requested_blocks
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::OWNERS | Reads::CONTENTS.when(config.approve.covers == Covers::SeenContent)
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn on_review(
        &self,
        moment: &Moment,
        verdict: Verdict,
        text: &Text,
        cause: &Cause,
        effects: &mut Effects,
    ) {
        let is_refused = |name: &str| text.refused.contains(name);
        // A review that names files approves those files, not everything.
        let is_narrowed = is_refused(APPROVE.syntax.name)
            || is_refused(REMOVE_APPROVE.syntax.name)
            || moment.config.approve.lgtm_acts_as_approve
                && lgtm::NAMES.into_iter().any(is_refused)
            || text
                .commands()
                .any(|it| matches!(it.review, Some(ReviewCommand::Approve { files: Some(_), .. })));
        match verdict {
            _ if moment.config.approve.ignore_review_state => {}
            Verdict::Approved if is_narrowed => {}
            Verdict::Approved => {
                approve(moment, effects, cause, &text.comment.author, of_every_path(false))
            }
            Verdict::ChangesRequested => cancel(effects, cause),
        }
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { cause, actor, review, .. } = command;
        match review {
            _ if !moment.is_pull => effects.ignore(cause, "only a pull request can be approved"),
            Some(ReviewCommand::Approve { no_issue, files }) => {
                match files.as_ref().map(|globs| coverage::check_globs(moment, actor, globs)) {
                    Some(Known::Unknown) => effects.withhold(cause, GrantKind::Approval),
                    Some(Known::Is(Err(refusal))) => effects.refuse(cause, refusal),
                    _ => {
                        let (no_issue, files) = (*no_issue, files.clone().unwrap_or_default());
                        approve(
                            moment,
                            effects,
                            cause,
                            actor,
                            Granted::Approval { no_issue, files, by_lgtm: false },
                        );
                    }
                }
            }
            Some(ReviewCommand::Lgtm { commit }) => {
                let older = commit.as_deref().and_then(|named| older_head(moment, named));
                let cause =
                    cause.for_commit(older.map_or(cause.given_for.clone(), GivenFor::Commit));
                approve(moment, effects, &cause, actor, of_every_path(true));
            }
            _ => cancel(effects, cause),
        }
    }

    fn on_label(&self, moment: &Moment, change: &LabelChange, effects: &mut Effects) {
        let (cause, setting) = (change.cause, moment.config.approve.label_override);
        let Some(actor) = cause.actor.as_ref().filter(|it| change.by_hand && !moment.is_us(it))
        else {
            return;
        };
        match change.on {
            _ if *change.label != Label::approved() => {}
            false => effects.cancel(
                cause,
                GrantKind::ApprovedLabel,
                Reach::All,
                "from here on the label follows the approvals",
            ),
            true if !actor.is_person() || moment.is_previous_bot(actor) => {
                effects.ignore(cause, "only a person's label stands in for the owners")
            }
            true if moment.may_approve_by_hand(actor) => effects.give(
                cause,
                Granted::ApprovedLabel,
                "a person's label stands in for the owners",
            ),
            true => {
                let refusal = Message::new("approved_label_refused")
                    .with("author", setting != LabelOverride::Nobody && actor == moment.author)
                    .with("admins", setting == LabelOverride::Admins && !moment.is_admin(actor));
                effects.refuse(cause, refusal);
            }
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Grants, keep_label)]
    }
}

fn of_every_path(by_lgtm: bool) -> Granted {
    Granted::Approval { no_issue: false, files: Vec::new(), by_lgtm }
}

/// Nothing for the present head. A name that pins no head stays as it is, and matches none.
fn older_head(moment: &Moment, named: &str) -> Option<Sha> {
    let mut heads = moment.revisions().iter().rev().map(|revision| &revision.head);
    if heads.next()?.0.starts_with(named) {
        return None;
    }
    let pinned = heads.find(|head| named.len() >= PINNING_DIGITS && head.0.starts_with(named));
    Some(pinned.cloned().unwrap_or(Sha(named.to_owned())))
}

fn approve(
    moment: &Moment,
    effects: &mut Effects,
    cause: &Cause,
    actor: &Actor,
    approval: Granted,
) {
    match scope::describe(moment, actor, &approval) {
        Ok(why) => effects.give(cause, approval, why),
        Err(why) => effects.give_in_vain(cause, approval, why),
    }
}

fn cancel(effects: &mut Effects, cause: &Cause) {
    effects.cancel(cause, GrantKind::Approval, Reach::Own, "takes back their own approval");
}

/// Whether the label was due at that moment.
pub fn is_given(moment: &Moment) -> Known<bool> {
    let is_by_hand = !moment.standing(GrantKind::ApprovedLabel).is_empty();
    if is_by_hand && !moment.config.approve.changes_requested_blocks {
        return Known::Is(true);
    }
    moment.ownership().map(|ownership| {
        let paths = ownership.iter().map(|path| path.path.as_str());
        let seen = SeenPaths::of(moment, moment.path_records(), moment.revisions(), paths);
        let standing = moment.standing(GrantKind::Approval);
        let coverage = Coverage::of(moment, ownership, &standing, moment.revisions(), &seen);
        objections::objectors(moment, ownership, |kind| moment.standing(kind)).is_empty()
            && (is_by_hand || coverage.is_complete(moment.body()))
    })
}

fn keep_label(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return };
    let revisions = &now.journal.revisions;
    let seen = SeenPaths::of(now, &now.journal.paths, revisions, now.changed_paths().into_iter());
    let coverage =
        Coverage::of(now, now.ownership(), &now.standing(GrantKind::Approval), revisions, &seen);
    let (approval, paths) = report::of(now, pull, &coverage);
    effects.derive_label(Label::approved(), approval.approved);
    effects.find(Finding::Approval(approval, paths));
    effects.keep(Record::Paths(seen.records));
}
