//! `/approve`: every changed path needs the word of one of its own approvers.

mod coverage;
mod standing;

use self::standing::Standing;
use super::lgtm::{LGTM, REMOVE_LGTM};
use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Actor, Happening, Label, Message, Outcome, Stance, Verdict, Via};
use crate::rules::cue::{Command, Cue, Said};
use crate::rules::feature::{CommandSpec, Feature, Reads, Sway, cancels, has_keyword};
use crate::rules::turn::Turn;

pub struct Approve;

const APPROVE: CommandSpec = CommandSpec {
    name: "approve",
    keywords: &["cancel", "no-issue", "files"],
    summary: "approves the changed paths that you own",
};
const REMOVE_APPROVE: CommandSpec =
    CommandSpec { name: "remove-approve", keywords: &[], summary: "takes back your approval" };

impl Feature for Approve {
    fn plugin(&self) -> &'static str {
        "approve"
    }

    fn commands(&self, config: &RepoConfig) -> &'static [CommandSpec] {
        match config.approve.lgtm_acts_as_approve {
            true => &[APPROVE, REMOVE_APPROVE, LGTM, REMOVE_LGTM],
            false => &[APPROVE, REMOVE_APPROVE],
        }
    }

    fn sway(&self, line: &CommandLine, _: &RepoConfig) -> Sway {
        if cancels(line) { Sway::Blocks } else { Sway::Grants }
    }

    fn counts_reviews(&self, config: &RepoConfig) -> bool {
        !config.approve.ignore_review_state
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads { changes: true, ..Reads::default() }
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let author = &said.comment.author;
        // A review that names files approves those files, not everything.
        let narrowed = said.garbled
            || said.commands.iter().any(|command| named_files(&command.line).is_some());
        match said.verdict {
            Some((Verdict::Approved, cue)) if !narrowed => {
                approve(turn, cue, author, Via::Review, false, Vec::new())
            }
            Some((Verdict::ChangesRequested, cue)) => cancel(turn, cue),
            _ => {}
        }
        for command in &said.commands {
            obey(turn, command, author);
        }
    }

    fn notice(&self, turn: &mut Turn, what: &Happening, cue: &Cue) {
        let (Happening::Switched { subject, on }, Some(actor)) = (what, &cue.actor) else { return };
        if subject.label() != Some(&Label::approved()) || !turn.is_pull() {
            return;
        }
        if !on {
            turn.take_stance(cue, Stance::CancelOverride, "from here on the label follows OWNERS");
        } else if actor.is_person() && !turn.input.previous_bots.contains(&actor.login) {
            turn.take_stance(cue, Stance::OverrideApproval, "a person's label overrides OWNERS");
        } else {
            turn.ignore(cue, "only a person's label overrides OWNERS");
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
            let approval = coverage::assess(turn, pull, &Standing::of(turn));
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

fn obey(turn: &mut Turn, Command { line, cue }: &Command, author: &Actor) {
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
    approve(turn, cue, author, via, has_keyword(line, "no-issue"), files.unwrap_or_default());
}

fn approve(
    turn: &mut Turn,
    cue: &Cue,
    actor: &Actor,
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
    turn.take_stance(cue, Stance::Approve { via, no_issue, files }, why);
}

fn cancel(turn: &mut Turn, cue: &Cue) {
    turn.take_stance(cue, Stance::CancelApproval, "takes back their own approval");
}
