//! Takes into the ledger the grants and holds that only a label or a status shows: after an
//! upgrade, on a new database, or when their plugin has just been enabled.

use std::collections::BTreeSet;

use super::record::grant;
use super::{holders, is_about};
use crate::config::RepoConfig;
use crate::domain::{
    Actor, Cancel, CheckState, Ending, Entry, GivenFor, GrantKind, Granted, Hold, Label, Ledger,
    Origin, Outcome, Position, Reach,
};
use crate::rules::cause::Cause;
use crate::rules::draft::Draft;
use crate::rules::override_mark::OverrideMark;

/// Lgtm and approval are left out: a label that nobody is known to have given is no review.
pub fn kept_labels(config: &RepoConfig) -> BTreeSet<Label> {
    let has = |plugin| config.plugins.contains(plugin);
    let labels = [
        (Label::hold(), has("hold")),
        (Label::ok_to_test(), has("trigger") && !config.trigger.ignore_ok_to_test),
        (
            Label::cherry_pick_approved(),
            has("cherry-pick-approved") || has("cherry-pick-unapproved"),
        ),
    ];
    labels.into_iter().filter(|(_, is_kept)| *is_kept).map(|(label, _)| label).collect()
}

/// A label that the last decision did not derive was the truth until now. Call it before anything
/// new is judged. A thread that is new to us has its whole history judged instead.
pub fn inherit_labels(draft: &mut Draft) {
    let kept = kept_labels(draft.input.config);
    let kept_before = std::mem::replace(&mut draft.journal.ledger.kept_labels, kept.clone());
    let Some(last_revision) = draft.input.journal.revisions.len().checked_sub(1) else { return };
    let given_for = GivenFor::Revision(last_revision);
    let cause = Cause { origin: Origin::Inherited, given_for, ..draft.present().own_cause("") };
    for label in kept.difference(&kept_before) {
        let (is_on, position) = (draft.expected.has_label(label), end_of(&draft.journal.ledger));
        let what = match label {
            _ if *label == Label::ok_to_test() => Granted::OkToTest { workflows: None },
            _ if *label == Label::cherry_pick_approved() => Granted::CherryPickApproval,
            _ => Granted::HoldLifted { all: true },
        };
        let is_held = !holders(&draft.journal, None).is_empty();
        let ledger = &mut draft.journal.ledger;
        match (what.kind(), is_on) {
            (GrantKind::HoldLifted, true) if !is_held => {
                ledger.holds.push(Hold {
                    by: Actor::nobody(),
                    position,
                    text: format!("label {label}"),
                });
            }
            (GrantKind::HoldLifted, false) if is_held && !draft.input.config.hold.owned => {
                ledger.grants.push(grant(&cause, what, position));
            }
            (GrantKind::HoldLifted, _) => {}
            (_, true) => ledger.grants.push(grant(&cause, what, position)),
            (kind, false) if ledger.grants.iter().any(|it| it.kind() == kind) => {
                ledger.cancels.push(Cancel {
                    kind,
                    by: Actor::nobody(),
                    position,
                    reach: Reach::All,
                });
            }
            (_, false) => {}
        }
    }
}

/// After all that the ledger holds, and before all that is still to be judged.
fn end_of(ledger: &Ledger) -> Position {
    let grants = ledger.grants.iter().map(|grant| grant.position);
    let others = ledger
        .cancels
        .iter()
        .map(|it| it.position)
        .chain(ledger.holds.iter().map(|it| it.position));
    let last = grants.chain(others).max().unwrap_or(Position::at(jiff::Timestamp::UNIX_EPOCH));
    Position { sequence: ledger.next_sequence(), ..last }
}

/// From the statuses and check runs that the bot wrote on this head, and has no record of.
pub fn inherit_overrides(draft: &mut Draft) {
    let has_plugin = draft.input.config.plugins.contains("override");
    let Some((pull, checks)) =
        draft.input.snapshot.open_pull().zip(draft.expected.checks.as_ref()).filter(|_| has_plugin)
    else {
        return;
    };
    let statuses =
        checks.statuses.iter().filter_map(|it| Some((&it.context, it.at, OverrideMark::on(it)?)));
    let unsigned = || OverrideMark { by: Actor::nobody().login, sticky: false, base: None };
    let check_runs =
        checks.check_runs.iter().filter(|it| it.ours && it.state == CheckState::Passed);
    let given_for = GivenFor::Commit(pull.head.clone());
    for (context, at, mark) in statuses.chain(check_runs.map(|it| (&it.name, it.at, unsigned()))) {
        let ledger = &mut draft.journal.ledger;
        if ledger
            .grants
            .iter()
            .any(|grant| is_about(grant, context) && grant.given_for == given_for)
        {
            continue;
        }
        let cause = Cause {
            actor: Some(Actor { login: mark.by, ..Actor::nobody() }),
            origin: Origin::Inherited,
            given_for: given_for.clone(),
            ..Cause::of_our_own(at, &draft.input.snapshot.opening.url, String::new())
        };
        // Anyone who can write a status can write these words, so only its command makes it sticky.
        let base = if mark.sticky { Some(pull.base_tip.clone()) } else { mark.base };
        let what = Granted::Override { context: context.clone(), sticky: false, base };
        ledger.grants.push(grant(
            &cause,
            what,
            Position { sequence: ledger.next_sequence(), ..cause.position },
        ));
    }
}

/// Finds the command behind each override that has just been inherited, so that its deletion counts.
/// Call it once the history has been judged.
pub fn trace_overrides(draft: &mut Draft) {
    let (known_before, journal) = (draft.input.journal.ledger.grants.len(), &mut draft.journal);
    for grant in journal
        .ledger
        .grants
        .iter_mut()
        .skip(known_before)
        .filter(|it| it.origin == Origin::Inherited)
    {
        let Granted::Override { context, sticky, .. } = &mut grant.what else { continue };
        let is_giver = |actor: &Actor| {
            actor.login == grant.by.login || grant.by.login == Actor::nobody().login
        };
        let commands = journal.entries.iter().filter(|entry| {
            ["/override ", "/override-sticky "].iter().any(|name| entry.text.starts_with(name))
                && !matches!(entry.outcome, Outcome::Refused(_))
                && entry.actor.as_ref().is_some_and(is_giver)
                && entry.at <= grant.position.at
        });
        // It may have named the job, and not its context.
        let likeliest = |entry: &&Entry| (entry.text.contains(context.as_str()), entry.at);
        let Some(entry) = commands.max_by_key(likeliest) else { continue };
        let comment = journal.seen.iter().find(|seen| seen.source == entry.source);
        *sticky = entry.text.starts_with("/override-sticky ");
        grant.origin = comment.map_or(Origin::Inherited, |it| Origin::Comment(it.node.clone()));
        (grant.position.source, grant.position.line) = (entry.source, entry.line);
        // A closed pull request's checks are not read, so the deletion can be older news.
        if comment.is_some_and(|it| it.accounted_for) {
            grant.ended = Some(Ending::Deleted);
        }
    }
}
