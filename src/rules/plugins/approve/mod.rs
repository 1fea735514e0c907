//! `/approve`: every changed path needs the word of one of its own approvers.

mod coverage;
mod seen;
mod standing;

use self::standing::Standing;
use super::lgtm::{LGTM, PINNING_DIGITS, REMOVE_LGTM};
use crate::command::{CommandLine, commit_in};
use crate::config::{Covers, LabelOverride, RepoConfig};
use crate::domain::{
    Actor, Comment, EventKind, Label, Message, Outcome, Sha, Stance, Verdict, Via,
};
use crate::rules::cue::{Command, Cue, Said};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Intent, Plugin, Reads, cancels, has_keyword};
use crate::rules::turn::Turn;

pub struct Approve;

const APPROVE: CommandSpec = command(
    "approve",
    "approves the changed paths that you own",
    "Anyone, but only a path's approvers cover it",
)
.taking("[no-issue|cancel|files GLOB...]", &["", "no-issue", "files docs/**", "cancel"])
.keywords(&["cancel", "no-issue", "files"]);
const REMOVE_APPROVE: CommandSpec = command("remove-approve", "takes back your approval", ANYONE);

impl Plugin for Approve {
    fn plugin(&self) -> &'static str {
        "approve"
    }

    fn about(&self) -> &'static str {
        "Keeps the `approved` label and the notifier comment. Every changed path needs one of its own approvers from OWNERS."
    }

    fn commands(&self, config: &RepoConfig) -> &'static [CommandSpec] {
        match config.approve.lgtm_acts_as_approve {
            true => &[APPROVE, REMOVE_APPROVE, LGTM, REMOVE_LGTM],
            false => &[APPROVE, REMOVE_APPROVE],
        }
    }

    fn intent(&self, line: &CommandLine, _: &RepoConfig) -> Intent {
        if cancels(line) { Intent::Blocks } else { Intent::Grants }
    }

    fn counts_reviews(&self, config: &RepoConfig) -> bool {
        !config.approve.ignore_review_state
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::OWNERS | Reads::CONTENTS.when(config.approve.covers == Covers::SeenContent)
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        // A review that names files approves those files, not everything.
        let narrowed = said.garbled
            || said.commands.iter().any(|command| named_files(&command.line).is_some());
        match said.verdict {
            Some((Verdict::Approved, cue)) if !narrowed => {
                let commit = said.comment.commit.clone();
                approve(turn, cue, &said.comment.author, commit, Via::Review, false, Vec::new())
            }
            Some((Verdict::ChangesRequested, cue)) => cancel(turn, cue),
            _ => {}
        }
        for command in &said.commands {
            obey(turn, command, said.comment);
        }
    }

    fn notice(&self, turn: &mut Turn, what: &EventKind, cue: &Cue) {
        let (EventKind::Switched { subject, on }, Some(actor)) = (what, &cue.actor) else { return };
        if subject.label() != Some(&Label::approved()) || !turn.is_pull() {
            return;
        }
        if !on {
            turn.take_stance(cue, Stance::CancelOverride, "from here on the label follows OWNERS");
        } else if !actor.is_person() || turn.is_previous_bot(actor) {
            turn.ignore(cue, "only a person's label overrides OWNERS");
        } else if standing::may_override(turn, actor) {
            turn.take_stance(cue, Stance::OverrideApproval, "a person's label overrides OWNERS");
        } else {
            let admins = turn.input.config.approve.label_override == LabelOverride::Admins;
            turn.refuse(cue, Message::new("approved_label_refused").with("admins", admins));
        }
    }

    fn assume_withdrawal(&self, turn: &mut Turn, author: &Actor, cue: &Cue) {
        if turn.is_pull() && Standing::of(turn).words.iter().any(|word| word.actor == *author) {
            turn.record(
                cue,
                Outcome::Refused(Message::new("approval_voided")),
                Some(Stance::CancelApproval),
            );
        }
    }

    fn settle(&self, turn: &mut Turn) {
        if let Some(pull) = turn.input.snapshot.open_pull() {
            seen::record_paths(turn);
            let (approval, paths) = coverage::assess(turn, pull, &Standing::of(turn));
            turn.paths = paths;
            turn.derive_label(Label::approved(), approval.approved);
            turn.approval = Some(approval);
        }
    }
}

fn named_files(line: &CommandLine) -> Option<Vec<String>> {
    let mut words = line.words().skip_while(|word| word.eq_ignore_ascii_case("no-issue"));
    let asked = line.name == APPROVE.name && words.next()?.eq_ignore_ascii_case("files");
    asked.then(|| {
        words.map(|glob| glob.trim_end_matches(',').trim_matches('`').to_owned()).collect()
    })
}

fn obey(turn: &mut Turn, Command { line, cue }: &Command, comment: &Comment) {
    let author = &comment.author;
    if !turn.is_pull() {
        return turn.ignore(cue, "only a pull request can be approved");
    }
    if cancels(line) {
        return cancel(turn, cue);
    }
    let files = named_files(line);
    if let Some(Err(refusal)) =
        files.as_ref().map(|globs| coverage::check_globs(turn, author, globs))
    {
        return turn.refuse(cue, refusal);
    }
    let via = if line.name == APPROVE.name { Via::Command } else { Via::Lgtm };
    let named = line.names().next().and_then(commit_in).filter(|_| via == Via::Lgtm);
    let commit = named.and_then(|it| older_head(turn, it)).or(comment.commit.clone());
    let no_issue = has_keyword(line, "no-issue");
    approve(turn, cue, author, commit, via, no_issue, files.unwrap_or_default());
}

/// Nothing for the present head. A name that pins no head stays as it is, and matches none.
fn older_head(turn: &Turn, named: &str) -> Option<Sha> {
    let named = named.to_ascii_lowercase();
    let mut heads = turn.journal.revisions.iter().rev().map(|revision| &revision.head);
    if heads.next()?.0.starts_with(&named) {
        return None;
    }
    let pinned = heads.find(|head| named.len() >= PINNING_DIGITS && head.0.starts_with(&named));
    Some(pinned.cloned().unwrap_or(Sha(named)))
}

fn approve(
    turn: &mut Turn,
    cue: &Cue,
    actor: &Actor,
    commit: Option<Sha>,
    via: Via,
    no_issue: bool,
    files: Vec<String>,
) {
    let ownership = turn.ownership();
    let owned = ownership.iter().filter(|path| coverage::may_approve(turn, actor, path)).count();
    let why = match (owned, ownership.len()) {
        (0, _) => "listed as approving, but an approver of no changed path".to_owned(),
        (owned, all) if owned == all => "approves, as an approver of every changed path".to_owned(),
        (owned, all) => format!("approves, as an approver of {owned} of the {all} changed paths"),
    };
    turn.take_stance(cue, Stance::Approve { via, no_issue, files, commit }, why);
}

fn cancel(turn: &mut Turn, cue: &Cue) {
    turn.take_stance(cue, Stance::CancelApproval, "takes back their own approval");
}
