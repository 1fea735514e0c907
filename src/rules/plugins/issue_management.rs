//! Linking, pinning and transferring issues.

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Addressee, CommentKey, Edit, Message, RepoName, ThreadRef};
use crate::rules::cue::{Command, Cue, Said};
use crate::rules::help::{CommandSpec, MEMBERS, command};
use crate::rules::plugin::{Intent, Plugin};
use crate::rules::turn::Turn;

pub struct IssueManagement;

const MAX_LINKS: usize = 30;
const ROOT: &str = "Approvers in the root OWNERS";
const COMMANDS: &[CommandSpec] = &[
    command("link-issue", "makes this pull request close the issues", MEMBERS)
        .taking("ISSUE...", &["12 acme/gears#7"]),
    command("unlink-issue", "takes issues off the Fixes line", MEMBERS).taking("ISSUE...", &["12"]),
    command("pin-issue", "pins this issue", ROOT),
    command("unpin-issue", "unpins this issue", ROOT),
    command(
        "transfer-issue",
        "moves this issue to another repository of the organisation",
        MEMBERS,
    )
    .taking("REPO", &["gears"]),
    command("transfer", "is short for `/transfer-issue`", MEMBERS).taking("REPO", &["gears"]),
];

impl Plugin for IssueManagement {
    fn plugin(&self) -> &'static str {
        "issue-management"
    }

    fn about(&self) -> &'static str {
        "Links issues to a pull request, and pins or transfers issues."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::Grants
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        let actor = &said.comment.author;
        let mut transferred = false;
        for Command { line, cue } in &said.commands {
            let (links, pins) =
                (line.name.ends_with("link-issue"), line.name.ends_with("pin-issue"));
            let on = !line.name.starts_with("un");
            if links != turn.is_pull() {
                turn.refuse(
                    cue,
                    Message::new(if links { "only_on_pulls" } else { "only_on_issues" }),
                );
            } else if pins {
                let tip = turn.input.snapshot.default_branch.as_ref().map(|(_, tip)| tip);
                if actor.is_person()
                    && tip.is_some_and(|tip| turn.root_approvers(tip).contains(&actor.login))
                {
                    turn.accept(cue, "the commenter approves the root");
                    turn.edit(cue, Edit::Pin(on));
                } else {
                    turn.refuse(cue, Message::new("root_approvers_only"));
                }
            } else if !turn.is_member(actor) {
                turn.refuse(cue, Message::new("members_only").with("org", turn.org()));
            } else if links {
                link(turn, cue, line, on);
            } else if std::mem::replace(&mut transferred, true) {
                turn.ignore(cue, "one comment transfers an issue once");
            } else {
                transfer(turn, cue, &line.rest);
            }
        }
    }
}

fn link(turn: &mut Turn, cue: &Cue, line: &CommandLine, on: bool) {
    if line.names().count() > MAX_LINKS {
        return turn.refuse(cue, Message::new("too_many_issues").with("limit", MAX_LINKS));
    }
    let here = &turn.input.snapshot.repo.name;
    let mut lines: Vec<String> = turn.body.split('\n').map(String::from).collect();
    let found = prose(&lines).find_map(|(index, line)| Some((index, linked_on(line, here)?)));
    let (place, before) = found.map_or((None, Vec::new()), |(index, issues)| (Some(index), issues));
    let asker = &cue.actor.as_ref().unwrap_or(turn.author()).login;
    let (mut issues, mut bad) = (before.clone(), Vec::new());
    for name in line.names() {
        let is_issue =
            |issue: &ThreadRef| turn.input.facts.thread(issue, asker).is_some_and(|it| !it.is_pull);
        match ThreadRef::parse(name, here) {
            Some(issue) if issues.contains(&issue) => {
                issues.retain(|linked| on || *linked != issue)
            }
            Some(issue) if on && is_issue(&issue) => issues.push(issue),
            _ => bad.push(name),
        }
    }
    if !bad.is_empty() || line.rest.is_empty() {
        turn.refuse(cue, Message::new("link_issue_unknown").with("names", bad).with("linking", on));
    }
    if issues == before {
        return;
    }
    // GitHub closes only the issue right after the keyword, so each has its own.
    let text = issues.iter().map(|issue| issue.short(here)).collect::<Vec<_>>().join(", fixes ");
    match place {
        Some(index) if issues.is_empty() => drop(lines.remove(index)),
        Some(index) => lines[index] = format!("Fixes {text}"),
        None => lines.push(format!("\nFixes {text}")),
    }
    turn.accept(cue, "a member may link issues");
    turn.edit_body(cue, lines.join("\n").trim_start_matches('\n').trim_end().to_owned());
}

/// Less those in a code block or an HTML comment, where templates keep examples that close nothing.
fn prose(lines: &[String]) -> impl Iterator<Item = (usize, &String)> {
    let (mut in_code, mut in_comment) = (false, false);
    lines.iter().enumerate().filter(move |(_, line)| {
        let is_prose = !in_code && !in_comment;
        in_code ^= !in_comment && ["```", "~~~"].iter().any(|it| line.trim_start().starts_with(it));
        let (opens, closes) = (line.rfind("<!--"), line.rfind("-->"));
        if !in_code && opens != closes {
            in_comment = opens > closes;
        }
        is_prose
    })
}

/// The issues of a line that holds nothing but `Fixes` and issues, so that rewriting it loses nothing.
fn linked_on(line: &str, here: &RepoName) -> Option<Vec<ThreadRef>> {
    let is_keyword = |word: &&str| word.trim_end_matches(':').eq_ignore_ascii_case("fixes");
    let mut words = line.split([' ', ',', '\r']).filter(|word| !word.is_empty());
    words.next().filter(is_keyword)?;
    words
        .filter(|word| !is_keyword(word) && *word != "#")
        .map(|word| ThreadRef::parse(word, here))
        .collect()
}

fn transfer(turn: &mut Turn, cue: &Cue, target: &str) {
    let name = match target.contains('/') {
        true => RepoName::new(target),
        false => RepoName::new(&format!("{}/{target}", turn.org())),
    };
    if name == turn.input.snapshot.repo.name {
        return arrive(turn, cue);
    }
    let is_other = name.is_well_formed() && name.org().eq_ignore_ascii_case(turn.org());
    let Some(node) = is_other.then(|| turn.input.facts.repository(&name)).flatten() else {
        return turn.refuse(cue, Message::new("transfer_unknown").with("org", turn.org()));
    };
    turn.accept(cue, "a member may transfer an issue");
    // It is done after every other reply has been posted, so a refusal needs a reply of its own.
    let reply_to = cue
        .reply_to
        .clone()
        .map(|to| Addressee { key: CommentKey::about("transfer", cue.source), ..to });
    turn.edit(&Cue { reply_to, ..cue.clone() }, Edit::Transfer { name, node: node.clone() });
}

/// A transferred issue is a new thread with an old conversation. All that was said up to the
/// command that brought it here has been acted on, and an earlier transfer would send it back.
fn arrive(turn: &mut Turn, cue: &Cue) {
    turn.ignore(cue, "it is in that repository already");
    if turn.input.journal.opened_at.is_none() {
        turn.forget_commands();
    }
}
