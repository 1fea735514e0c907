//! Asks for a label of some family, such as `kind/`.

use crate::config::{RepoConfig, RequiredLabel};
use crate::domain::Message;
use crate::rules::effects::Effects;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::verdict::TIME_TO_QUEUE;
use crate::rules::view::Present;

pub struct RequireMatchingLabel;

const COMMANDS: &[CommandSpec] =
    &[command("check-required-labels", "checks the labels again", ANYONE)];

impl Plugin for RequireMatchingLabel {
    fn name(&self) -> &'static str {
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

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::RequiredLabels, keep_labels)]
    }
}

fn keep_labels(now: &Present, effects: &mut Effects) {
    // It was read only for the dashboard's backlog, and a label would stir it up.
    if !now.is_pull && !now.has_activity() {
        return;
    }
    drop_labels_of_old_base(now, effects);
    let snapshot = now.snapshot;
    let base = snapshot.pull.as_ref().map(|pull| pull.base_branch.as_str());
    let rules: Vec<_> =
        now.config.require_matching_label.iter().filter(|rule| rule.applies_to(base)).collect();
    let is_met = |now: &Present, rule: &RequiredLabel| {
        now.labels().any(|label| rule.regexp.is_match(label.as_str()))
    };
    let opened_at = now.journal.opened_at.unwrap_or(snapshot.opening.at);
    for rule in &rules {
        // Two rules may share a label, which any unmet one keeps on.
        let unmet =
            rules.iter().find(|it| it.missing_label == rule.missing_label && !is_met(now, it));
        let label = rule.missing_label.clone();
        let Some(unmet) = unmet else {
            effects.flag_with_comment(label, None);
            continue;
        };
        // A label that blocks the merge must be on by the first moment that one could happen.
        let mut queries = now.config.tide.iter().flat_map(|tide| &tide.queries);
        let grace = match queries.any(|query| query.missing_labels.contains(&label)) {
            true => unmet.grace_period.min(TIME_TO_QUEUE.unsigned_abs()),
            false => unmet.grace_period,
        };
        if !snapshot.is_open() || !now.has_label(&label) && effects.waits(now, opened_at, grace) {
            continue;
        }
        let why = format!("no label matches {}", unmet.regexp.as_str());
        match &unmet.missing_comment {
            Some(text) => effects.flag_with_comment(
                label,
                Some((&why, Message::new("configured").with("text", text))),
            ),
            None => effects.flag(label, Some(&why)),
        }
    }
}

/// No rule of the new base would ever take these off.
fn drop_labels_of_old_base(now: &Present, effects: &mut Effects) {
    let ([.., old, new], true) = (now.journal.revisions.as_slice(), now.news.revised) else {
        return;
    };
    let rules = &now.config.require_matching_label;
    for rule in rules.iter().filter(|rule| rule.applies_to(Some(&old.base_branch))) {
        let label = &rule.missing_label;
        if !rules
            .iter()
            .any(|it| it.missing_label == *label && it.applies_to(Some(&new.base_branch)))
        {
            effects.remove_standing(&label.as_str().to_ascii_lowercase());
            effects.switch_label(&now.own_cause(format!("label {label}")), label.clone(), false);
        }
    }
}
