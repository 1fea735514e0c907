//! `/lgtm`: a reviewer's word on one head and base.

use std::collections::BTreeSet;

use crate::command::{CommandLine, commit_in};
use crate::config::RepoConfig;
use crate::domain::{
    Actor, Comment, EventKind, Journal, Label, Login, Message, Outcome, Sha, Stance, Subject,
    Verdict, Via,
};
use crate::rules::cue::{Cue, Said};
use crate::rules::help::{CommandSpec, command};
use crate::rules::plugin::{Intent, Plugin, Reads, cancels};
use crate::rules::revisions;
use crate::rules::turn::Turn;

pub struct Lgtm;

pub const LGTM: CommandSpec = command(
    "lgtm",
    "says that the latest commit looks good to you",
    "Collaborators other than the author, who may only cancel",
)
.taking("[COMMIT|cancel]", &["", "4f2a9c1e7b30", "cancel"])
.keywords(&["cancel"]);
pub const REMOVE_LGTM: CommandSpec =
    command("remove-lgtm", "clears everybody's lgtm", "Collaborators and the author");

/// A shorter prefix can be matched by a commit made for the purpose, so it pins nothing by itself.
pub const PINNING_DIGITS: usize = 12;
pub const OUR_UPDATE: &str = "the bot itself brought the branch up to date";

impl Plugin for Lgtm {
    fn plugin(&self) -> &'static str {
        "lgtm"
    }

    fn about(&self) -> &'static str {
        "Keeps the `lgtm` label: a reviewer's word on one commit and base branch. A push takes it off."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        &[LGTM, REMOVE_LGTM]
    }

    fn intent(&self, line: &CommandLine, _: &RepoConfig) -> Intent {
        if cancels(line) { Intent::Blocks } else { Intent::Grants }
    }

    fn counts_reviews(&self, config: &RepoConfig) -> bool {
        config.lgtm.review_acts_as_lgtm
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::OWNERS.when(config.skip_collaborators)
            | Reads::CONTENTS.when(compares_content(config))
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn revised(&self, turn: &mut Turn) {
        let keeps_lgtm = match turn.journal.revisions.as_slice() {
            [.., old, new] if old.retargeted_at != new.retargeted_at => None,
            [.., old, new] if revisions::is_our_update(turn, &old.head, &new.head) => {
                Some(OUR_UPDATE)
            }
            // The webhook that says whose push it was can be lost, or late.
            [.., old, new]
                if new.has_content_of(old)
                    && (turn.input.config.lgtm.store_tree_hash
                        || turn.journal.merge.updating.is_some()) =>
            {
                Some("the content is the same")
            }
            [.., _, _] if is_sticky(turn) => Some("the author is in the sticky team"),
            _ => None,
        };
        if let Some(new) = turn.journal.revisions.last_mut() {
            new.keeps_lgtm = keeps_lgtm.map(String::from);
        }
        if let Some(why) = keeps_lgtm.filter(|_| turn.has_label(&Label::lgtm())) {
            let cue = turn.own_cue("lgtm");
            turn.accept(&cue, format!("kept through the push, as {why}"));
        }
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        for command in &said.commands {
            let pin = command.line.names().next().and_then(commit_in);
            obey(turn, &command.cue, said.comment, Via::Command, !cancels(&command.line), pin);
        }
        if let Some((verdict, cue)) = said.verdict.filter(|_| said.commands.is_empty())
            && !(said.garbled && *verdict == Verdict::Approved)
        {
            obey(turn, cue, said.comment, Via::Review, *verdict == Verdict::Approved, None);
        }
    }

    fn notice(&self, turn: &mut Turn, what: &EventKind, cue: &Cue) {
        let snapshot = turn.input.snapshot;
        let (EventKind::Switched { subject, on }, Some(pull)) = (what, &snapshot.pull) else {
            return;
        };
        if subject.label() != Some(&Label::lgtm()) {
            return;
        }
        if cue.live && cue.actor.as_ref().is_some_and(|actor| turn.is_previous_bot(actor)) {
            // It echoes a command or a push, which we judge for ourselves.
            return;
        }
        if *on {
            // Still on, and untouched since the takeover, so it was standing on this very head.
            let mut later = snapshot.events.iter().filter(|event| event.at > cue.at);
            let inherited = !cue.live
                && !later.any(|it| matches!(&it.what, EventKind::Switched { subject: same, .. } if same == subject))
                && snapshot.updated_at <= turn.input.live_from
                && snapshot.subjects.contains(subject);
            give(
                turn,
                cue,
                Via::Label,
                inherited.then(|| pull.head.clone()),
                "the label was added by hand",
            );
        } else {
            turn.take_stance(cue, Stance::CancelLgtm, "the label was removed by hand");
        }
    }

    fn assume_withdrawal(&self, turn: &mut Turn, author: &Actor, cue: &Cue) {
        let anything_stands = turn.is_pull() && !since_last_cancel(&turn.journal).is_empty();
        if !anything_stands || author != turn.author() && why_entitled(turn, author).is_none() {
            return;
        }
        let outcome = if givers(turn).is_empty() {
            Outcome::Accepted("it may have cancelled an earlier lgtm".to_owned())
        } else {
            Outcome::Refused(Message::new("lgtm_voided"))
        };
        turn.record(cue, outcome, Some(Stance::CancelLgtm));
    }

    fn settle(&self, turn: &mut Turn) {
        let snapshot = turn.input.snapshot;
        let Some(pull) = snapshot.open_pull() else { return };
        if let [.., old, new] = turn.journal.revisions.as_slice()
            && old.retargeted_at == new.retargeted_at
            && revisions::is_our_update(turn, &old.head, &new.head)
            && let Some(new) = turn.journal.revisions.last_mut()
        {
            new.keeps_lgtm.get_or_insert_with(|| OUR_UPDATE.to_owned());
        }
        let givers = givers(turn);
        if givers.is_empty() && turn.has_label(&Label::lgtm()) {
            explain_removal(turn, &pull.head);
        }
        turn.derive_label(
            Label::lgtm(),
            givers.len() >= turn.input.config.lgtm.minimum_reviewers.max(1),
        );
        turn.lgtm = Some(givers.into_iter().collect());
    }
}

fn obey(turn: &mut Turn, cue: &Cue, comment: &Comment, via: Via, gives: bool, pin: Option<&str>) {
    let (snapshot, actor) = (turn.input.snapshot, &comment.author);
    let Some(pull) = snapshot.pull.as_ref().filter(|_| turn.open || !gives) else {
        return turn.ignore(cue, "only an open pull request takes an lgtm");
    };
    if actor == turn.author() {
        return match gives {
            true => turn.refuse(cue, Message::new("lgtm_own")),
            false => turn.take_stance(cue, Stance::CancelLgtm, "the author may clear the lgtm"),
        };
    }
    let Some(why) = why_entitled(turn, actor) else {
        let message = Message::new("lgtm_not_allowed")
            .with("by_owners", turn.input.config.skip_collaborators);
        return turn.refuse(cue, message);
    };
    if cue.live && !turn.input.config.skip_collaborators {
        turn.switch_quietly(cue, Subject::Assignee(actor.login.clone()), true);
    }
    match pin.map(str::to_ascii_lowercase) {
        _ if !gives => {
            turn.take_stance(cue, Stance::CancelLgtm, format!("clears every lgtm, as {why}"))
        }
        Some(pin) if !pull.head.0.starts_with(&pin) => {
            turn.refuse(
                cue,
                Message::new("lgtm_other_commit").with("named", pin).with("head", &pull.head),
            );
        }
        Some(pin) if pin.len() >= PINNING_DIGITS => {
            give(turn, cue, via, Some(pull.head.clone()), why)
        }
        _ => give(turn, cue, via, comment.commit.clone(), why),
    }
}

fn why_entitled(turn: &Turn, actor: &Actor) -> Option<&'static str> {
    if !turn.input.config.skip_collaborators {
        return turn.input.facts.access(actor).map(|_| "they are a collaborator");
    }
    let ownership = turn.ownership();
    let mut owners = ownership.iter().flat_map(|path| [&path.approvers, &path.reviewers]);
    owners
        .any(|named| named.contains(&actor.login))
        .then_some("they review or approve a changed path")
}

/// The stance is kept even when refused: a late webhook may yet show that it followed the push.
fn give(turn: &mut Turn, cue: &Cue, via: Via, commit: Option<Sha>, why: &str) {
    let Some(current) = turn.journal.revisions.last() else { return };
    let stance = Stance::Lgtm { via, commit, revision: turn.journal.revisions.len() - 1 };
    let outcome = if holds(turn, cue.at, &stance) {
        Outcome::Accepted(format!("lgtm for {}, as {why}", current.head.short()))
    } else {
        let surely_older = current.not_before.is_some_and(|floor| cue.at < floor)
            || current.retargeted_at > Some(cue.at);
        Outcome::Refused(
            Message::new("lgtm_before_push").with("head", &current.head).with("sure", surely_older),
        )
    };
    turn.record(cue, outcome, Some(stance));
}

fn holds(turn: &Turn, at: jiff::Timestamp, stance: &Stance) -> bool {
    let Stance::Lgtm { via, commit, revision: judged_at } = stance else { return false };
    if *via == Via::Review && !turn.input.config.lgtm.review_acts_as_lgtm {
        return false;
    }
    for (index, revision) in turn.journal.revisions.iter().enumerate().rev() {
        // Found late, it may be about a head that came and went unseen. Only trust makes that moot.
        if revision.was_seen_by(at, commit.as_ref()) && (index >= *judged_at || is_sticky(turn)) {
            return true;
        }
        if revision.keeps_lgtm.is_none() {
            break;
        }
    }
    false
}

fn since_last_cancel(journal: &Journal) -> Vec<(jiff::Timestamp, &Actor, &Stance)> {
    let newest_first = journal.stances().into_iter().rev();
    newest_first
        .take_while(|(.., stance)| !matches!(stance, Stance::CancelLgtm))
        .filter(|(.., stance)| matches!(stance, Stance::Lgtm { .. }))
        .map(|(entry, actor, stance)| (entry.at, actor, stance))
        .collect()
}

fn givers(turn: &Turn) -> BTreeSet<Login> {
    let mut standing = since_last_cancel(&turn.journal);
    standing.retain(|(at, _, stance)| holds(turn, *at, stance));
    if turn.input.config.lgtm.minimum_reviewers > 1 {
        // Neither the author's own label nor a bot's is a reviewer.
        standing.retain(|(_, actor, _)| {
            actor.is_person() && *actor != turn.author() && !turn.is_previous_bot(actor)
        });
    }
    // By id, so that a new login does not make one person two.
    let mut counted = BTreeSet::new();
    standing
        .into_iter()
        .filter(|(_, actor, _)| counted.insert(actor.id))
        .map(|(_, actor, _)| actor.login.clone())
        .collect()
}

fn is_sticky(turn: &Turn) -> bool {
    let team = turn.input.config.lgtm.trusted_team_for_sticky_lgtm.as_deref();
    team.is_some_and(|team| turn.input.facts.is_in_team(turn.org(), team, turn.author()))
}

fn compares_content(config: &RepoConfig) -> bool {
    config.lgtm.store_tree_hash || config.updates_branches()
}

fn explain_removal(turn: &mut Turn, head: &Sha) {
    let cue = turn.cue_for_author("lgtm", "lgtm-lapsed");
    let revisions = turn.journal.revisions.len();
    if turn.pushed && revisions > 1 && !since_last_cancel(&turn.journal).is_empty() {
        turn.refuse(&cue, Message::new("lgtm_lapsed").with("head", head));
    }
    if turn.input.config.lgtm.store_tree_hash {
        let assignees = turn.input.snapshot.subjects.iter().filter_map(Subject::assignee);
        let author = &turn.author().login;
        for login in assignees.filter(|login| *login != author) {
            turn.switch_quietly(&cue, Subject::Reviewer(login.clone()), true);
        }
    }
}
