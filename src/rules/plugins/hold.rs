//! `/hold`: anyone can keep a pull request from merging.

use crate::command::ReviewCommand;
use crate::config::RepoConfig;
use crate::domain::{Actor, GrantKind, Granted, Label, Login, MAX_LAG, Message, Position};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effects, Finding};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::ledger;
use crate::rules::plugin::{LabelChange, Plugin, Reads, Settle, Stage};
use crate::rules::text::Command;
use crate::rules::view::{Known, Moment, Present};

pub struct Hold;

const LIFTERS: &str = "Anyone; with `owned`, each holder their own";
const COMMANDS: &[CommandSpec] = &[
    command("hold", "keeps a pull request from merging", ANYONE)
        .taking("[REASON|cancel [all]]", &["", "until the benchmark is in", "cancel", "cancel all"])
        .keywords(&["cancel"]),
    command("unhold", "lifts a hold", LIFTERS),
    command("remove-hold", "lifts a hold", LIFTERS),
];
const EVERY_HOLD: Granted = Granted::HoldLifted { all: true };

impl Plugin for Hold {
    fn name(&self) -> &'static str {
        "hold"
    }

    fn about(&self) -> &'static str {
        "Keeps the `do-not-merge/hold` label. With `owned`, each hold is lifted by its holder, and an approver of a changed path may lift them all."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::OWNERS.when(config.hold.owned)
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { cause, actor, review, .. } = command;
        match review {
            _ if !moment.is_pull => effects.ignore(cause, "only pull requests can be held"),
            Some(ReviewCommand::LiftHold { all }) => lift(moment, effects, cause, actor, *all),
            _ => effects.hold(cause, "anyone may hold a pull request"),
        }
    }

    fn on_label(&self, moment: &Moment, change: &LabelChange, effects: &mut Effects) {
        let (cause, on) = (change.cause, change.on);
        match &cause.actor {
            _ if *change.label != Label::hold() => {}
            // An OWNERS file put it on.
            None => effects.hold(&cause.by(moment.author), "the label is a hold"),
            Some(actor) if moment.is_us(actor) || moment.is_previous_bot(actor) => {
                follow_bots_label(moment, effects, cause, actor, on)
            }
            Some(_) if on => effects.hold(cause, "the label was added by hand"),
            Some(actor) => lift(moment, effects, cause, actor, change.by_hand),
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Grants, keep_label)]
    }
}

/// A bot's label echoes a command, which has its own holder. Ours is only met in history, where it
/// is all that is left of a command that was deleted or that can no longer be judged.
fn follow_bots_label(moment: &Moment, effects: &mut Effects, cause: &Cause, bot: &Actor, on: bool) {
    let is_held = !moment.holders().is_empty();
    match (on, moment.is_us(bot)) {
        (true, true) if !is_held && moment.still_shows(&Label::hold()) => effects
            .hold(&cause.by(&Actor::nobody()), "the label is a hold whose holder is not known"),
        (true, false) if !is_held => effects.hold(cause, "the previous bot added the label"),
        (false, true) if is_held => {
            // We may not have seen a hold that came just before.
            let position = Position::at(cause.at().saturating_sub(MAX_LAG).unwrap_or(cause.at()));
            effects.give(
                &Cause { position, ..cause.clone() },
                EVERY_HOLD,
                "the holds had been lifted",
            );
        }
        (false, false) if !cause.live || !moment.config.hold.owned => {
            effects.give(cause, EVERY_HOLD, "the previous bot removed the label")
        }
        _ => {}
    }
}

fn lift(moment: &Moment, effects: &mut Effects, cause: &Cause, actor: &Actor, all: bool) {
    // It is entered all the same, since a hold from before it may still come to light.
    let lift_all = |effects: &mut Effects, why| match moment.holders().is_empty() {
        true if !moment.has_label(&Label::hold()) => {
            effects.give_in_vain(cause, EVERY_HOLD, "nobody holds it")
        }
        _ => effects.give(cause, EVERY_HOLD, why),
    };
    if !moment.config.hold.owned {
        return lift_all(effects, "anyone may lift a hold");
    }
    let may_lift_all = if all { may_lift_all(moment, actor) } else { Known::Is(false) };
    if may_lift_all == Known::Is(true) {
        return lift_all(effects, "an approver may lift every hold");
    }
    let (own, others): (Vec<_>, Vec<_>) = moment.holders().into_iter().partition(|it| *it == actor);
    let still_held = match may_lift_all {
        Known::Unknown => Message::new("read_late"),
        _ => Message::new("hold_owned")
            .with("holders", logins(&others))
            .with("lifted", !own.is_empty()),
    };
    match (own.is_empty(), others.is_empty()) {
        (true, true) => effects.accept_in_vain(cause, "nobody holds it"),
        (true, false) => effects.refuse(cause, still_held),
        (false, is_last) => {
            effects.give(cause, Granted::HoldLifted { all: false }, "lifts their own hold");
            if !is_last {
                effects.tell(cause, still_held);
            }
        }
    }
}

fn may_lift_all(moment: &Moment, actor: &Actor) -> Known<bool> {
    match moment.ownership().map(|paths| paths.iter().any(|it| it.approvers.contains(&actor.login)))
    {
        _ if !actor.is_person() => Known::Is(false),
        Known::Is(true) => Known::Is(true),
        _ if moment.is_admin(actor) => Known::Is(true),
        // A closed pull request has no changed paths to own.
        _ if !moment.is_open() => Known::Is(false),
        no_or_unknown => no_or_unknown,
    }
}

fn keep_label(now: &Present, effects: &mut Effects) {
    // With no record of any hold, a label that is on is somebody's, and stays.
    let is_recorded =
        !now.journal.ledger.holds.is_empty() || !now.standing(GrantKind::HoldLifted).is_empty();
    if is_recorded && (now.snapshot.is_open() || now.has_activity()) {
        let holders = ledger::holders(now.journal, None);
        effects.derive_label(Label::hold(), !holders.is_empty());
        let named: Vec<_> = holders.into_iter().filter(|it| **it != Actor::nobody()).collect();
        effects.find(Finding::Holders(logins(&named)));
    }
}

fn logins(actors: &[&Actor]) -> Vec<Login> {
    actors.iter().map(|actor| actor.login.clone()).collect()
}
