//! `/kind`, `/sig`, `/label` and the rest.

use std::collections::BTreeSet;

use crate::command::CommandLine;
use crate::config::{RepoConfig, RestrictedLabel};
use crate::domain::{Label, Message, Source, Subject};
use crate::rules::effects::Effects;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::ledger;
use crate::rules::plugin::{Intent, Plugin, Settle, Stage};
use crate::rules::text::{Command, Text};
use crate::rules::view::{Moment, Present, Thread};

pub struct Labels;

macro_rules! label_commands {
    ($($prefix:literal $example:literal),*) => {&[
        command("label", "adds one of the labels that the config lists", ANYONE).taking("LABEL", &["api-review"]),
        command("remove-label", "removes one of the labels that the config lists", ANYONE).taking("LABEL", &["api-review"]),
        $(
            command($prefix, concat!("adds ", $prefix, " labels"), ANYONE).taking("NAME...", &[$example]),
            command(concat!("remove-", $prefix), concat!("removes ", $prefix, " labels"), ANYONE).taking("NAME...", &[$example]),
        )*
    ]};
}

const COMMANDS: &[CommandSpec] = label_commands!(
    "area" "cli", "committee" "steering", "kind" "bug", "language" "de", "priority" "backlog",
    "sig" "node", "triage" "accepted", "wg" "batch"
);

/// Removing the last label of one of these families adds `needs-` and its name.
const REQUIRED_FAMILIES: [&str; 4] = ["kind", "priority", "sig", "triage"];
const CHOICES_SHOWN: usize = 40;
const MEMBERS_ONLY: &str = "triage/accepted";

impl Plugin for Labels {
    fn name(&self) -> &'static str {
        "label"
    }

    fn about(&self) -> &'static str {
        "Adds and removes labels that the repository has. Only members may add `triage/accepted`, and `restricted_labels` guards others."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, line: &CommandLine, config: &RepoConfig) -> Intent {
        let needs_authority = |label: &Label| {
            family(line) == "label"
                || *label == Label::new(MEMBERS_ONLY)
                || restrictions(config, label).next().is_some()
        };
        let labels = [vec![as_one_label(line)], as_several_labels(line)].concat();
        match labels.iter().any(needs_authority) {
            true if labels.iter().any(|it| *it == Label::hold() && !removes(line)) => {
                Intent::Blocks
            }
            true if labels.iter().any(|it| is_in_ledger(config, it)) => Intent::Grants,
            true => Intent::UsesAuthority,
            false => Intent::Neutral,
        }
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let labels = named_labels(moment, command.line);
        if moment.live || labels.iter().any(|label| is_in_ledger(moment.config, label)) {
            obey(moment, effects, command, labels);
        }
    }

    fn after_text(&self, moment: &Moment, text: &Text, effects: &mut Effects) {
        for command in text.commands().filter(|it| moment.live && removes(it.line)) {
            ask_for_replacement(moment, effects, &command);
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Reviewers, assign_keepers)]
    }
}

fn assign_keepers(now: &Present, effects: &mut Effects) {
    if now.snapshot.open_pull().is_none() {
        return;
    }
    for rule in &now.config.restricted_labels {
        let Some(gained) =
            rule.assign_on.iter().find(|on| now.findings.gained_labels.contains(&on.label))
        else {
            continue;
        };
        let cause = now.own_cause(format!("label {}", gained.label));
        effects.accept(&cause, format!("assigning those who may set {}", rule.label));
        for login in &rule.allowed_users {
            effects.switch(&cause, Subject::Assignee(login.clone()), true);
        }
    }
}

fn removes(line: &CommandLine) -> bool {
    line.name.starts_with("remove-")
}

fn family(line: &CommandLine) -> &str {
    line.name.trim_start_matches("remove-")
}

/// A label's name may have blanks in it, so the whole line is tried first.
fn named_labels(thread: &Thread, line: &CommandLine) -> Vec<Label> {
    let (whole, several) = (as_one_label(line), as_several_labels(line));
    let is_one = match family(line) {
        _ if several.len() < 2 => false,
        // A sentence that mentions a listed label must not set it.
        "label" => {
            let listed = listed(thread.config);
            listed.contains(&whole) || !several.iter().all(|label| listed.contains(label))
        }
        _ => thread.facts.repo_label(&whole).is_some(),
    };
    if is_one { vec![whole] } else { several }
}

fn as_one_label(line: &CommandLine) -> Label {
    label_called(line, &Vec::from_iter(line.words()).join(" "))
}

fn as_several_labels(line: &CommandLine) -> Vec<Label> {
    match family(line) {
        "label" if line.rest.contains(',') => {
            let names = line.rest.split(',').filter(|name| !name.trim().is_empty());
            names.map(|name| label_called(line, name)).collect()
        }
        _ => line.names().map(|name| label_called(line, name)).collect(),
    }
}

/// People quote a name, as the bot's own lists do.
fn label_called(line: &CommandLine, name: &str) -> Label {
    let name = name.trim().trim_matches(['"', '`', '“', '”']);
    match family(line) {
        "label" => Label::new(name),
        family => format!("{family}/{}", name.to_lowercase()).into(),
    }
}

/// Those that `/label` takes.
fn listed(config: &RepoConfig) -> BTreeSet<&Label> {
    let restricted = config.restricted_labels.iter().map(|rule| &rule.label);
    config.additional_labels.iter().chain(restricted).collect()
}

/// What may follow the command of a family.
fn choices<'a>(thread: &Thread<'a>, family: &str) -> Vec<&'a str> {
    match family {
        "label" => listed(thread.config).into_iter().map(Label::as_str).collect(),
        family => thread.facts.labels_under(&format!("{family}/")),
    }
}

/// False for a command of this plugin's that has no label to set in this repository.
pub fn has_labels_for(thread: &Thread, name: &str) -> bool {
    COMMANDS.iter().all(|spec| spec.syntax.name != name)
        || !choices(thread, name.trim_start_matches("remove-")).is_empty()
}

fn with_choices(moment: &Moment, line: &CommandLine, message: Message) -> Message {
    let family = family(line);
    let prefix = if family == "label" { String::new() } else { format!("{family}/") };
    let label = |name: &str| Label::new(&format!("{prefix}{name}"));
    let mut choices = choices(moment, family);
    choices.retain(|name| match removes(line) {
        true => moment.has_label(&label(name)),
        false => moment.facts.repo_label(&label(name)).is_some(),
    });
    let more = choices.len().saturating_sub(CHOICES_SHOWN);
    choices.truncate(CHOICES_SHOWN);
    message.with("choices", choices).with("more", more)
}

fn restrictions<'a>(
    config: &'a RepoConfig,
    label: &Label,
) -> impl Iterator<Item = &'a RestrictedLabel> {
    config.restricted_labels.iter().filter(move |rule| rule.label == *label)
}

/// The ledger decides whether these are on, so a command for one always reaches it.
fn is_in_ledger(config: &RepoConfig, label: &Label) -> bool {
    ledger::kept_labels(config).contains(label)
        || config.plugins.contains("cherrypicker")
            && label.has_prefix(&config.cherrypicker.label_prefix)
}

fn obey(moment: &Moment, effects: &mut Effects, command: &Command, labels: Vec<Label>) {
    let Command { line, cause, .. } = command;
    if labels.is_empty() && cause.position.source == Source::BODY {
        return effects.ignore(cause, "it names no label, as a template leaves it");
    }
    if labels.is_empty() {
        return effects.refuse(cause, with_choices(moment, line, Message::new("label_unnamed")));
    }
    let on = !removes(line);
    for label in labels {
        match judge(moment, command, &label) {
            Ok(None) => effects.accept_in_vain(cause, format!("{label} is already on")),
            Ok(Some(label)) if moment.is_pull && is_in_ledger(moment.config, &label) => {
                effects.switch_label(cause, label, on)
            }
            Ok(Some(label)) if moment.is_overruled(&label) => {
                effects.ignore(cause, format!("something later has decided about {label}"))
            }
            Ok(Some(label)) => {
                effects
                    .accept(cause, format!("{} {label}", if on { "adding" } else { "removing" }));
                effects.switch_label(cause, label, on);
            }
            Err(message) => effects.refuse(cause, message.with("label", label)),
        }
    }
}

/// The label to switch, as GitHub spells it; none if there is nothing to do.
fn judge(
    moment: &Moment,
    Command { line, actor, text, .. }: &Command,
    label: &Label,
) -> Result<Option<Label>, Message> {
    let (config, facts) = (moment.config, moment.facts);
    let rules: Vec<_> = restrictions(config, label).collect();
    if family(line) == "label" && !listed(config).contains(label) {
        return Err(Message::new("label_not_listed").with("allowed", listed(config)));
    }
    // Each line is judged against the labels from before its comment.
    let spelt = match (removes(line), text.labels_before.get(label)) {
        (true, _) if is_in_ledger(config, label) => label.clone(),
        (false, Some(present)) if is_in_ledger(config, label) => present.clone(),
        (false, Some(_)) => return Ok(None),
        (false, None) => (facts.repo_label(label))
            .ok_or_else(|| with_choices(moment, line, Message::new("label_not_in_repo")))?,
        (true, Some(present)) => present.clone(),
        (true, None) => return Err(with_choices(moment, line, Message::new("label_not_on"))),
    };
    let users: BTreeSet<_> = rules.iter().flat_map(|rule| &rule.allowed_users).collect();
    let teams: BTreeSet<_> = rules.iter().flat_map(|rule| &rule.allowed_teams).collect();
    if !moment.may_switch(actor, label) {
        return Err(Message::new("label_restricted").with("users", &users).with("teams", &teams));
    }
    if !removes(line) && *label == Label::new(MEMBERS_ONLY) && !facts.is_member(moment.org(), actor)
    {
        return Err(Message::new("label_members_only").with("org", moment.org()));
    }
    Ok(Some(spelt))
}

fn ask_for_replacement(
    moment: &Moment,
    effects: &mut Effects,
    Command { line, cause, text, .. }: &Command,
) {
    let family = family(line);
    let in_family = |label: &Label| label.has_prefix(&format!("{family}/"));
    let lost_the_last = text.labels_before.iter().any(in_family) && !moment.labels().any(in_family);
    if !REQUIRED_FAMILIES.contains(&family) || !lost_the_last {
        return;
    }
    if let Some(needs) = moment.facts.repo_label(&format!("needs-{family}").into()) {
        effects.accept(cause, format!("adding {needs}, as that was the last {family} label"));
        effects.switch(cause, Subject::Label(needs), true);
    }
}
