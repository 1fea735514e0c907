//! `/hold`: anyone can keep a pull request from merging.

use jiff::Timestamp;

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Actor, EventKind, Label, Login, Message, Stance, Subject};
use crate::rules::cue::{Cue, Said};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Intent, Plugin, Reads, cancels};
use crate::rules::turn::Turn;

pub struct Hold;

const LIFTERS: &str = "Anyone; with `owned`, each holder their own";
const COMMANDS: &[CommandSpec] = &[
    command("hold", "keeps a pull request from merging", ANYONE)
        .taking("[REASON|cancel [all]]", &["", "until the benchmark is in", "cancel", "cancel all"])
        .keywords(&["cancel"]),
    command("unhold", "lifts a hold", LIFTERS),
    command("remove-hold", "lifts a hold", LIFTERS),
];

fn lifts(line: &CommandLine) -> bool {
    line.name == "unhold" || cancels(line)
}

fn lifts_all(line: &CommandLine) -> bool {
    let mut words = line.words().skip_while(|word| word.eq_ignore_ascii_case("cancel"));
    words.next().is_some_and(|word| word.eq_ignore_ascii_case("all")) && words.next().is_none()
}

impl Plugin for Hold {
    fn plugin(&self) -> &'static str {
        "hold"
    }

    fn about(&self) -> &'static str {
        "Keeps the `do-not-merge/hold` label. With `owned`, each hold is lifted by its holder, and an approver of a changed path may lift them all."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, line: &CommandLine, _: &RepoConfig) -> Intent {
        if lifts(line) { Intent::Grants } else { Intent::Blocks }
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::OWNERS.when(config.hold.owned)
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let (owned, actor) = (turn.input.config.hold.owned, &said.comment.author);
        for command in &said.commands {
            let (cue, held) = (&command.cue, !lifts(&command.line));
            if !turn.is_pull() {
                turn.ignore(cue, "only pull requests can be held");
                continue;
            }
            // A closed one keeps its labels, but its holders count if it is reopened.
            if !owned && (cue.live || turn.input.snapshot.is_open()) {
                turn.switch_label(cue, Label::hold(), held);
            }
            match (held, owned) {
                (true, _) => turn.take_stance(cue, Stance::Hold, "anyone may hold a pull request"),
                (false, false) => {
                    turn.take_stance(cue, Stance::CancelAllHolds, "anyone may lift a hold")
                }
                (false, true) => lift(turn, cue, actor, lifts_all(&command.line)),
            }
        }
    }

    fn notice(&self, turn: &mut Turn, what: &EventKind, cue: &Cue) {
        let (EventKind::Switched { subject, on }, Some(actor)) = (what, &cue.actor) else { return };
        if subject.label() != Some(&Label::hold()) || !turn.is_pull() {
            return;
        }
        // An old removal may be one that we refused and undid, on a database that is gone.
        let is_judged = cue.live
            || !turn.is_previous_bot(actor) && turn.input.snapshot.subjects.contains(subject);
        match on {
            // The old bot's label only echoes a command, which has its own holder.
            true if !holders(turn).is_empty() && turn.is_previous_bot(actor) => {}
            false if cue.live && turn.input.config.hold.owned && turn.is_previous_bot(actor) => {}
            true => turn.take_stance(cue, Stance::Hold, "the label was added by hand"),
            false if turn.input.config.hold.owned && is_judged => {
                lift(turn, cue, actor, may_lift_all(turn, actor))
            }
            false => turn.take_stance(cue, Stance::CancelAllHolds, "the label was removed by hand"),
        }
    }

    fn settle(&self, turn: &mut Turn) {
        recover_label_hold(turn, Timestamp::MAX);
        let holders = holders(turn);
        // With no record of any hold, a label that is on is somebody's, and stays.
        let is_recorded = turn
            .journal
            .stances()
            .iter()
            .any(|(.., stance)| matches!(stance, Stance::Hold | Stance::CancelAllHolds));
        if turn.input.config.hold.owned && turn.open_pull().is_some() && is_recorded {
            turn.derive_label(Label::hold(), !holders.is_empty());
        }
        if turn.has_label(&Label::hold()) {
            turn.holders = logins(&holders);
        }
    }
}

/// Gives an owned hold a holder when another plugin puts its label on. Without an actor in the
/// cue, that is the author.
pub fn count_label(turn: &mut Turn, cue: &Cue, label: &Label) {
    if is_owned_hold(turn, label) {
        let actor = cue.actor.clone().or_else(|| Some(turn.author().clone()));
        turn.take_stance(&Cue { actor, ..cue.clone() }, Stance::Hold, "the label is a hold");
        turn.derived_labels.remove(label);
    }
}

/// Whether only its holders can take this label off.
pub fn has_holders(turn: &Turn, label: &Label) -> bool {
    is_owned_hold(turn, label) && !holders(turn).is_empty()
}

pub fn is_owned_hold(turn: &Turn, label: &Label) -> bool {
    let config = turn.input.config;
    turn.is_pull()
        && *label == Label::hold()
        && config.hold.owned
        && config.plugins.contains(Hold.plugin())
}

/// On a new database, all that is left of [`count_label`] is our label, put on while nobody held.
fn recover_label_hold(turn: &mut Turn, heard_to: Timestamp) {
    let (input, label) = (turn.input, Subject::Label(Label::hold()));
    if input.journal.opened_at.is_some() || !input.snapshot.subjects.contains(&label) {
        return;
    }
    let added = input.snapshot.events.iter().rfind(
        |it| matches!(&it.what, EventKind::Switched { subject, on: true } if *subject == label),
    );
    if let Some(added) = added.filter(|it| it.actor.is_app(input.app_slug) && it.at <= heard_to)
        && holders_at(turn, added.at).is_empty()
    {
        let cue = turn.own_cue(format!("label {}", Label::hold()));
        count_label(turn, &Cue { at: added.at, source: added.after, ..cue }, &Label::hold());
    }
}

fn holders(turn: &Turn) -> Vec<Actor> {
    holders_at(turn, Timestamp::MAX)
}

fn holders_at(turn: &Turn, at: Timestamp) -> Vec<Actor> {
    let mut holders: Vec<Actor> = Vec::new();
    for (_, actor, stance) in turn.journal.stances().into_iter().filter(|(it, ..)| it.at <= at) {
        match stance {
            Stance::Hold if !holders.contains(actor) => holders.push(actor.clone()),
            Stance::CancelHold => holders.retain(|holder| holder != actor),
            Stance::CancelAllHolds => holders.clear(),
            _ => {}
        }
    }
    holders
}

fn logins(actors: &[Actor]) -> Vec<Login> {
    actors.iter().map(|actor| actor.login.clone()).collect()
}

fn may_lift_all(turn: &Turn, actor: &Actor) -> bool {
    let approves = || turn.ownership().iter().any(|path| path.approvers.contains(&actor.login));
    actor.is_person() && (approves() || turn.is_admin(actor))
}

pub fn lift(turn: &mut Turn, cue: &Cue, actor: &Actor, all: bool) {
    recover_label_hold(turn, cue.at);
    if all && may_lift_all(turn, actor) {
        return turn.take_stance(cue, Stance::CancelAllHolds, "an approver may lift every hold");
    }
    let (own, others): (Vec<_>, Vec<_>) =
        holders(turn).into_iter().partition(|holder| holder == actor);
    let still_held =
        Message::new("hold_owned").with("holders", logins(&others)).with("lifted", !own.is_empty());
    match (own.is_empty(), others.is_empty()) {
        (true, true) => turn.ignore(cue, "nobody holds it"),
        (true, false) => turn.refuse(cue, still_held),
        (false, is_last) => {
            turn.take_stance(cue, Stance::CancelHold, "lifts their own hold");
            if !is_last {
                turn.tell(cue, still_held);
            }
        }
    }
}
