//! Asks for a label of some family, such as `kind/`.

use crate::config::{RepoConfig, RequiredLabel};
use crate::domain::Message;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::turn::Turn;
use crate::rules::verdict::TIME_TO_QUEUE;

pub struct RequireMatchingLabel;

const COMMANDS: &[CommandSpec] =
    &[command("check-required-labels", "checks the labels again", ANYONE)];

impl Plugin for RequireMatchingLabel {
    fn plugin(&self) -> &'static str {
        "require-matching-label"
    }

    fn about(&self) -> &'static str {
        "Keeps a label such as `needs-kind` on exactly while no label matches its pattern."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::ISSUES.when(config.require_matching_label.iter().any(|rule| rule.issues))
    }

    fn revised(&self, turn: &mut Turn) {
        let [.., old, new] = turn.journal.revisions.as_slice() else { return };
        let (old, new) = (old.base_branch.clone(), new.base_branch.clone());
        let rules = &turn.input.config.require_matching_label;
        // No rule of the new base would ever take these off.
        for rule in rules.iter().filter(|rule| rule.applies_to(Some(&old))) {
            let label = &rule.missing_label;
            if !rules.iter().any(|it| it.missing_label == *label && it.applies_to(Some(&new))) {
                let cue = turn.own_cue(format!("label {label}"));
                turn.remove_notice(&label.as_str().to_ascii_lowercase());
                turn.switch_label(&cue, label.clone(), false);
            }
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let snapshot = turn.input.snapshot;
        let base = snapshot.pull.as_ref().map(|pull| pull.base_branch.as_str());
        let rules: Vec<_> = turn
            .input
            .config
            .require_matching_label
            .iter()
            .filter(|rule| rule.applies_to(base))
            .collect();
        let is_met = |turn: &Turn, rule: &RequiredLabel| {
            turn.labels().any(|label| rule.regexp.is_match(label.as_str()))
        };
        let opened_at = turn.journal.opened_at.unwrap_or(snapshot.opening.at);
        for rule in &rules {
            // Two rules may share a label, which any unmet one keeps on.
            let unmet =
                rules.iter().find(|it| it.missing_label == rule.missing_label && !is_met(turn, it));
            let label = rule.missing_label.clone();
            let Some(unmet) = unmet else {
                turn.flag_with_notice(label, None);
                continue;
            };
            // A label that blocks the merge must be on by the first moment that one could happen.
            let mut queries = turn.input.config.tide.iter().flat_map(|tide| &tide.queries);
            let grace = match queries.any(|query| query.missing_labels.contains(&label)) {
                true => unmet.grace_period.min(TIME_TO_QUEUE.unsigned_abs()),
                false => unmet.grace_period,
            };
            if !snapshot.is_open() || !turn.has_label(&label) && turn.waits(opened_at, grace) {
                continue;
            }
            let why = format!("no label matches {}", unmet.regexp.as_str());
            match &unmet.missing_comment {
                Some(text) => turn.flag_with_notice(
                    label,
                    Some((&why, Message::new("configured").with("text", text))),
                ),
                None => turn.flag(label, Some(&why)),
            }
        }
    }
}
