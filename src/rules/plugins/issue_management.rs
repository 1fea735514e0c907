//! Linking, pinning and transferring issues.

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Addressee, CommentKey, Edit, Message, RepoName, ThreadRef};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effect, Effects};
use crate::rules::help::{CommandSpec, MEMBERS, command};
use crate::rules::plugin::{Intent, Plugin};
use crate::rules::text::Command;
use crate::rules::view::{Known, Moment};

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
    fn name(&self) -> &'static str {
        "issue-management"
    }

    fn about(&self) -> &'static str {
        "Links issues to a pull request, and pins or transfers issues."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::UsesAuthority
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { line, cause, actor, .. } = command;
        let (links, pins) = (line.name.ends_with("link-issue"), line.name.ends_with("pin-issue"));
        let on = !line.name.starts_with("un");
        if links != moment.is_pull {
            effects.refuse(
                cause,
                Message::new(if links { "only_on_pulls" } else { "only_on_issues" }),
            );
        } else if pins
            && actor.is_person()
            && moment.is_root_approver(&actor.login) == Known::Is(true)
        {
            effects.accept(cause, "the commenter approves the root");
            effects.edit(cause, Edit::Pin(on));
        } else if pins {
            effects.refuse(cause, Message::new("root_approvers_only"));
        } else if !moment.is_member(actor) {
            effects.refuse(cause, Message::new("members_only").with("org", moment.org()));
        } else if links {
            link(moment, effects, cause, line, on);
        } else if command.is_first_of(&["transfer", "transfer-issue"]) {
            transfer(moment, effects, cause, &line.rest);
        } else {
            effects.ignore(cause, "one comment transfers an issue once");
        }
    }
}

fn link(moment: &Moment, effects: &mut Effects, cause: &Cause, line: &CommandLine, on: bool) {
    if line.names().count() > MAX_LINKS {
        return effects.refuse(cause, Message::new("too_many_issues").with("limit", MAX_LINKS));
    }
    let here = moment.repo;
    let mut lines: Vec<String> = moment.body().split('\n').map(String::from).collect();
    let found = prose(&lines).find_map(|(index, line)| Some((index, linked_on(line, here)?)));
    let (place, before) = found.map_or((None, Vec::new()), |(index, issues)| (Some(index), issues));
    let asker = &cause.actor.as_ref().unwrap_or(moment.author).login;
    let (mut issues, mut bad) = (before.clone(), Vec::new());
    for name in line.names() {
        let is_issue =
            |issue: &ThreadRef| moment.facts.thread(issue, asker).is_some_and(|it| !it.is_pull);
        match ThreadRef::parse(name, here) {
            Some(issue) if issues.contains(&issue) => {
                issues.retain(|linked| on || *linked != issue)
            }
            Some(issue) if on && is_issue(&issue) => issues.push(issue),
            _ => bad.push(name),
        }
    }
    if !bad.is_empty() || line.rest.is_empty() {
        effects.refuse(
            cause,
            Message::new("link_issue_unknown").with("names", bad).with("linking", on),
        );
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
    effects.accept(cause, "a member may link issues");
    effects.edit(
        cause,
        moment.body_edit(lines.join("\n").trim_start_matches('\n').trim_end().to_owned()),
    );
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

fn transfer(moment: &Moment, effects: &mut Effects, cause: &Cause, target: &str) {
    let name = match target.contains('/') {
        true => RepoName::new(target),
        false => RepoName::new(&format!("{}/{target}", moment.org())),
    };
    if name == *moment.repo {
        return arrive(moment, effects, cause);
    }
    let is_other = name.is_well_formed() && name.org().eq_ignore_ascii_case(moment.org());
    let Some(node) = is_other.then(|| moment.facts.repository(&name)).flatten() else {
        return effects.refuse(cause, Message::new("transfer_unknown").with("org", moment.org()));
    };
    effects.accept(cause, "a member may transfer an issue");
    // It is done after every other reply has been posted, so a refusal needs a reply of its own.
    let reply_to = cause
        .reply_to
        .clone()
        .map(|to| Addressee { key: CommentKey::about("transfer", cause.position.source), ..to });
    effects.edit(&Cause { reply_to, ..cause.clone() }, Edit::Transfer { name, node: node.clone() });
}

/// A transferred issue is a new thread with an old conversation. All that was said up to the
/// command that brought it here has been acted on, and an earlier transfer would send it back.
fn arrive(moment: &Moment, effects: &mut Effects, cause: &Cause) {
    effects.ignore(cause, "it is in that repository already");
    if moment.is_new_to_us() {
        effects.push(Effect::ForgetCommands);
    }
}
