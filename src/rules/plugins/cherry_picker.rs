//! `/cherry-pick`: backports a pull request once it has merged.

use std::collections::BTreeSet;

use super::release_note;
use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{
    Action, Actor, Addressee, BackportOrder, CommentKey, Grant, GrantKind, Granted, Message, Reach,
};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effect, Effects, LedgerEffect};
use crate::rules::help::{CommandSpec, MEMBERS, command};
use crate::rules::plugin::{Intent, LabelChange, Plugin, Settle, Stage};
use crate::rules::text::Command;
use crate::rules::view::{Known, Moment, Present};

pub struct CherryPicker;

const COMMANDS: &[CommandSpec] = &[
    command("cherry-pick", "opens a backport to the branch once this has merged; further branches follow from that one", MEMBERS)
        .taking("BRANCH...", &["release-1.2", "release-1.2 release-1.1"]),
    command("cherrypick", "does the same", MEMBERS).taking("BRANCH...", &["release-1.2"]),
];
/// The first line of a backport's description says where it is to go next.
const ONWARD: (&str, &str) = ("<!-- bowsprit:onward ", " -->");
const MAX_REQUESTS: usize = 20;

impl Plugin for CherryPicker {
    fn name(&self) -> &'static str {
        "cherrypicker"
    }

    fn about(&self) -> &'static str {
        "Opens backports. A `cherrypick/BRANCH` label asks for one too. Enabled under `external_plugins`."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::Grants
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        if is_allowed(moment, effects, &command.cause, command.actor) {
            request(moment, effects, &command.cause, command.line.names().collect(), false);
        }
    }

    fn on_label(&self, moment: &Moment, change: &LabelChange, effects: &mut Effects) {
        let (cause, prefix) = (change.cause, &moment.config.cherrypicker.label_prefix);
        let actor =
            cause.actor.as_ref().filter(|it| change.label.has_prefix(prefix) && !moment.is_us(it));
        let Some(actor) = actor else { return };
        let target = &change.label.as_str()[prefix.len()..];
        if !change.on {
            effects.cancel_quietly(cause, GrantKind::Backport, Reach::Subject(target.to_owned()));
        } else if is_allowed(moment, effects, cause, actor) {
            request(moment, effects, cause, vec![target], true);
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, send_onward), (Stage::Merge, open_backports)]
    }
}

/// A backport of ours asks for the next one in its description.
fn send_onward(now: &Present, effects: &mut Effects) {
    let opening = &now.snapshot.opening;
    let is_ours = now.is_new_to_us()
        && now.is_pull
        && now.is_us(&opening.author)
        && !opening.edited
        && (now.snapshot.is_open() || now.news.merged);
    let first_line = opening.body.lines().next().filter(|_| is_ours);
    let marked = first_line.and_then(|line| line.strip_prefix(ONWARD.0)?.strip_suffix(ONWARD.1));
    let mut branches = marked.into_iter().flat_map(|it| it.split(' ')).map(String::from);
    if let Some(target) = branches.next().filter(|it| now.facts.branch(it).is_some()) {
        let why = format!("a backport to {target} follows the merge");
        let backport = Granted::Backport { target, onward: branches.collect(), by_label: false };
        effects.give(
            &Cause::of_comment(opening, true, "backport onward").unanswered(),
            backport,
            why,
        );
    }
}

fn open_backports(now: &Present, effects: &mut Effects) {
    let (snapshot, options) = (now.snapshot, &now.config.cherrypicker);
    // The comment that asked for one may have been deleted.
    let pull = snapshot.pull.as_ref().filter(|_| !now.news.lags);
    let Some((pull, (commit, _))) = pull.and_then(|pull| Some((pull, pull.merged.as_ref()?)))
    else {
        return;
    };
    // One for each branch: the latest of those that go furthest.
    let mut requests: Vec<(&Grant, &String, &Vec<String>)> = Vec::new();
    for grant in now.standing(GrantKind::Backport).grants {
        let Granted::Backport { target, onward, .. } = &grant.what else { continue };
        match requests.iter_mut().find(|it| it.1 == target) {
            Some(chosen) if chosen.2.len() > onward.len() => {}
            Some(chosen) => *chosen = (grant, target, onward),
            None => requests.push((grant, target, onward)),
        }
    }
    let title =
        snapshot.title.strip_prefix(&format!("[{}] ", pull.base_branch)).unwrap_or(&snapshot.title);
    for (grant, target, onward) in requests {
        let marker =
            (!onward.is_empty()).then(|| format!("{}{}{}", ONWARD.0, onward.join(" "), ONWARD.1));
        let body = Message::new("backport")
            .with("marker", marker)
            .with("number", now.number)
            .with("target", target)
            .with("note", release_note::note(&snapshot.opening.body));
        let order = BackportOrder {
            target: target.clone(),
            branch: format!("cherry-pick-{}-to-{target}", now.number),
            merge_commit: commit.clone(),
            title: format!("[{target}] {title}").chars().take(256).collect(),
            body,
            labels: now
                .labels()
                .filter(|it| it.has_prefix("kind/"))
                .chain(&options.labels)
                .cloned()
                .collect(),
            assignee: (options.use_prow_assignments && grant.by.is_person())
                .then(|| grant.by.login.clone()),
            issue_on_conflict: options.create_issue_on_conflict,
        };
        let (source, second) = (grant.position.source, grant.position.at.as_second());
        let key = CommentKey::about("backport", format!("{source}-{second}-{target}"));
        let asker = Addressee { key, actor: grant.by.clone(), url: grant.url.clone() };
        effects.queue(Action::Backport { order, asker });
    }
    effects
        .push(Effect::Ledger(now.own_cause("backports"), LedgerEffect::UseUp(GrantKind::Backport)));
}

/// Refuses the cause if not.
fn is_allowed(moment: &Moment, effects: &mut Effects, cause: &Cause, actor: &Actor) -> bool {
    // What was asked of a pull request that merged before the takeover has been done, or not.
    if !moment.is_pull || !moment.live && moment.was_merged_before_us() {
        return false;
    }
    let is_allowed = moment.config.cherrypicker.allow_all || moment.is_member(actor);
    if !is_allowed {
        effects.refuse(cause, Message::new("members_only").with("org", moment.org()));
    }
    is_allowed
}

fn is_branch_name(name: &str) -> bool {
    !name.contains("..")
        && !name.contains("--")
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./+".contains(c))
}

fn request(
    moment: &Moment,
    effects: &mut Effects,
    cause: &Cause,
    branches: Vec<&str>,
    by_label: bool,
) {
    let Known::Is(base) = moment.base_branch() else {
        return effects.withhold(cause, GrantKind::Backport);
    };
    let exists = |name: &&&str| is_branch_name(name) && moment.facts.branch(name).is_some();
    let unknown = branches.iter().take(MAX_REQUESTS).find(|name| !exists(name));
    let asked =
        moment.standing(GrantKind::Backport).grants.into_iter().filter_map(|it| match &it.what {
            Granted::Backport { target, .. } => Some(target.as_str()),
            _ => None,
        });
    let targets: BTreeSet<_> = asked.chain(branches.first().copied()).collect();
    let refusal = match &branches[..] {
        _ if moment.is_closed_unmerged() => Message::new("backport_closed"),
        _ if branches.len().max(targets.len()) > MAX_REQUESTS => {
            Message::new("backport_too_many").with("limit", MAX_REQUESTS)
        }
        _ if branches.contains(&base) => Message::new("backport_same_branch"),
        [target, onward @ ..] if unknown.is_none() => {
            let onward = onward.iter().map(|name| (*name).to_owned()).collect();
            let backport = Granted::Backport { target: (*target).to_owned(), onward, by_label };
            effects.give(cause, backport, format!("a backport to {target} follows the merge"));
            if !moment.is_merged() && !by_label {
                effects.tell(cause, Message::new("backport_promised").with("target", target));
            }
            return;
        }
        _ => Message::new("backport_no_branch").with("target", unknown),
    };
    effects.refuse(cause, refusal);
}
