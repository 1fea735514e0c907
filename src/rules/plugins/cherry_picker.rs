//! `/cherry-pick`: backports a pull request once it has merged.

use std::collections::BTreeSet;

use super::release_note;
use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{
    Action, Actor, Addressee, BackportOrder, BackportRequest, CommentKey, EventKind, Evidence,
    Message, SourceKind, Status,
};
use crate::rules::cue::{Command, Cue, Said};
use crate::rules::help::{CommandSpec, MEMBERS, command};
use crate::rules::plugin::{Intent, Plugin};
use crate::rules::turn::Turn;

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
    fn plugin(&self) -> &'static str {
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

    fn revised(&self, turn: &mut Turn) {
        let opening = &turn.input.snapshot.opening;
        let is_ours = turn.journal.revisions.len() == 1
            && opening.author.is_app(turn.input.app_slug)
            && !opening.edited
            && (turn.input.snapshot.is_open() || turn.merged);
        let marked = opening
            .body
            .lines()
            .next()
            .and_then(|line| line.strip_prefix(ONWARD.0)?.strip_suffix(ONWARD.1));
        if let Some(branches) = marked.filter(|_| is_ours) {
            let cue = Cue::of_comment(opening, true, "backport onward");
            request(
                turn,
                &Cue { reply_to: None, ..cue },
                &opening.author,
                branches.split(' ').collect(),
                false,
            );
        }
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        for Command { line, cue } in &said.commands {
            if is_allowed(turn, cue, &said.comment.author) {
                request(turn, cue, &said.comment.author, line.names().collect(), false);
            }
        }
        // A label that the bot adds for this comment will have no event of ours to notice.
        for action in turn.outbox.clone() {
            if let Action::Switch { subject, on: true, asker: Some(asker) } = action
                && asker.url == said.comment.url
            {
                let cue =
                    Cue::of_comment(said.comment, said.live, &format!("added {}", subject.name()));
                self.notice(turn, &EventKind::Switched { subject, on: true }, &cue);
            }
        }
    }

    fn notice(&self, turn: &mut Turn, what: &EventKind, cue: &Cue) {
        let (EventKind::Switched { subject, on }, Some(actor)) = (what, &cue.actor) else { return };
        let prefix = &turn.input.config.cherrypicker.label_prefix;
        let Some(target) = subject
            .label()
            .filter(|it| it.has_prefix(prefix))
            .map(|it| &it.as_str()[prefix.len()..])
        else {
            return;
        };
        if !on {
            turn.journal.backports.retain(|it| !(it.by_label && it.target == target));
        } else if is_allowed(turn, cue, actor) {
            request(turn, cue, actor, vec![target], true);
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let (snapshot, options) = (turn.input.snapshot, &turn.input.config.cherrypicker);
        for received in turn.input.evidence {
            if let Evidence::Withdrawn(deleted) = &received.evidence
                && deleted.source.kind != SourceKind::Review
            {
                turn.journal.backports.retain(|it| it.by_label || it.asker.url != deleted.url);
            }
        }
        let labels: Vec<_> = turn.labels().cloned().collect();
        turn.journal.backports.retain(|it| {
            !it.by_label
                || labels.contains(&format!("{}{}", options.label_prefix, it.target).into())
        });
        let Some((pull, (commit, _))) =
            snapshot.pull.as_ref().and_then(|pull| Some((pull, pull.merged.as_ref()?)))
        else {
            return;
        };
        let number = snapshot.key.number;
        let title = snapshot
            .title
            .strip_prefix(&format!("[{}] ", pull.base_branch))
            .unwrap_or(&snapshot.title);
        let mut requests: Vec<BackportRequest> = Vec::new();
        for request in std::mem::take(&mut turn.journal.backports) {
            // One for each branch: the latest of those that go furthest.
            match requests.iter_mut().find(|it| it.target == request.target) {
                Some(chosen) if chosen.onward.len() > request.onward.len() => {}
                Some(chosen) => *chosen = request,
                None => requests.push(request),
            }
        }
        for BackportRequest { target, onward, asker, .. } in requests {
            let marker = (!onward.is_empty())
                .then(|| format!("{}{}{}", ONWARD.0, onward.join(" "), ONWARD.1));
            let body = Message::new("backport")
                .with("marker", marker)
                .with("number", number)
                .with("target", &target)
                .with("note", release_note::note(&snapshot.opening.body));
            let order = BackportOrder {
                branch: format!("cherry-pick-{number}-to-{target}"),
                merge_commit: commit.clone(),
                title: format!("[{target}] {title}").chars().take(256).collect(),
                body,
                labels: turn
                    .labels()
                    .filter(|label| label.has_prefix("kind/"))
                    .chain(&options.labels)
                    .cloned()
                    .collect(),
                assignee: (options.use_prow_assignments && asker.actor.is_person())
                    .then(|| asker.actor.login.clone()),
                issue_on_conflict: options.create_issue_on_conflict,
                target,
            };
            turn.outbox.push(Action::Backport { order, asker });
        }
    }
}

/// Refuses the cue if not.
fn is_allowed(turn: &mut Turn, cue: &Cue, actor: &Actor) -> bool {
    // What was asked of a pull request that merged before the takeover has been done, or not.
    if !turn.is_pull() || !cue.live && !turn.input.snapshot.is_open() && !turn.merged {
        return false;
    }
    let is_allowed = turn.input.config.cherrypicker.allow_all || turn.is_member(actor);
    if !is_allowed {
        turn.refuse(cue, Message::new("members_only").with("org", turn.org()));
    }
    is_allowed
}

fn is_branch_name(name: &str) -> bool {
    !name.contains("..")
        && !name.contains("--")
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./+".contains(c))
}

fn request(turn: &mut Turn, cue: &Cue, actor: &Actor, branches: Vec<&str>, by_label: bool) {
    let snapshot = turn.input.snapshot;
    let Some(pull) = &snapshot.pull else { return };
    let exists = |name: &&&str| is_branch_name(name) && turn.input.facts.branch(name).is_some();
    let unknown = branches.iter().take(MAX_REQUESTS).find(|name| !exists(name));
    let asked = turn.journal.backports.iter().map(|it| it.target.as_str());
    let targets: BTreeSet<_> = asked.chain(branches.first().copied()).collect();
    let refusal = match branches.first() {
        _ if snapshot.status == Status::Closed => Message::new("backport_closed"),
        _ if branches.len().max(targets.len()) > MAX_REQUESTS => {
            Message::new("backport_too_many").with("limit", MAX_REQUESTS)
        }
        Some(_) if branches.contains(&pull.base_branch.as_str()) => {
            Message::new("backport_same_branch")
        }
        Some(target) if unknown.is_none() => {
            let key = CommentKey::about(
                "backport",
                format!("{}-{}-{target}", cue.source, cue.at.as_second()),
            );
            // Each stays on record, so that taking one back leaves the others.
            turn.journal
                .backports
                .retain(|it| it.asker.key != key || it.onward.len() + 1 > branches.len());
            turn.journal.backports.push(BackportRequest {
                target: (*target).to_owned(),
                onward: branches[1..].iter().map(|name| (*name).to_owned()).collect(),
                asker: Addressee { key, actor: actor.clone(), url: cue.url.clone() },
                by_label,
            });
            turn.accept(cue, format!("a backport to {target} follows the merge"));
            if snapshot.is_open() && !by_label {
                turn.tell(cue, Message::new("backport_promised").with("target", target));
            }
            return;
        }
        _ => Message::new("backport_no_branch").with("target", unknown),
    };
    turn.refuse(cue, refusal);
}
