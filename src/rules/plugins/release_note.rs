//! Asks every pull request for a release note, or for the word that it needs none.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::command::{CommandLine, prose_of};
use crate::config::RepoConfig;
use crate::domain::{Actor, Label, Message, Number, Pull, ThreadRef};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effects, Record};
use crate::rules::help::{ANYONE, CommandSpec, MEMBERS, command};
use crate::rules::plugin::{Intent, Plugin, Settle, Stage};
use crate::rules::text::{Command, Text};
use crate::rules::view::{Moment, Present};

pub struct ReleaseNote;

const NEEDED: &str = "do-not-merge/release-note-label-needed";
const NONE: &str = "release-note-none";
const NOTE: &str = "release-note";
const ACTION: &str = "release-note-action-required";
const DEPRECATION: &str = "kind/deprecation";
const MAX_PARENTS: usize = 50;
const COMMANDS: &[CommandSpec] = &[
    command("release-note-none", "says that this needs no release note", "The author and members"),
    command(
        "release-note-edit",
        "replaces the release note with the `release-note` block in your comment",
        MEMBERS,
    ),
    command("release-note", "is answered with where the note belongs", ANYONE),
    command("release-note-action-required", "is answered with where the note belongs", ANYONE),
];

impl Plugin for ReleaseNote {
    fn name(&self) -> &'static str {
        "release-note"
    }

    fn about(&self) -> &'static str {
        "Keeps one release-note label, by the `release-note` code block in the description. Without one, `do-not-merge/release-note-label-needed`."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::UsesAuthority
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { line, cause, actor, text, .. } = command;
        match line.name.as_str() {
            _ if !moment.is_pull => effects.ignore(cause, "only a pull request has a release note"),
            "release-note-none" => waive(moment, effects, cause, actor),
            "release-note-edit" => rewrite(moment, effects, cause, text),
            _ => effects.refuse(cause, Message::new("release_note_in_body")),
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Grants, keep_labels)]
    }
}

fn keep_labels(now: &Present, effects: &mut Effects) {
    let Some(pull) = &now.snapshot.pull else { return };
    let is_waived = now.journal.release_note_waived || now.has_label(&Label::new(NONE));
    let (mut wanted, mut parents_lacking) = (label_for(&now.expected.body), Vec::new());
    let is_deprecation = now.has_label(&Label::new(DEPRECATION));
    match wanted {
        None | Some(NONE) if is_deprecation => wanted = Some(NEEDED),
        None if is_waived => wanted = Some(NONE),
        None => match parents_without_a_note(now, pull) {
            Some(lacking) if lacking.is_empty() => {}
            lacking => (wanted, parents_lacking) = (Some(NEEDED), lacking.unwrap_or_default()),
        },
        Some(_) => {}
    }
    // Once the label shows it, the label remembers it, and taking the label off ends it.
    let is_shown = now.shows_label(&Label::new(NONE));
    let is_pending = now.journal.release_note_waived && wanted == Some(NONE) && !is_shown;
    effects.keep(Record::ReleaseNoteWaived(is_pending));
    if !now.snapshot.is_open() && (wanted == Some(NEEDED) || !now.has_activity()) {
        return;
    }
    for label in [NONE, NOTE, ACTION] {
        effects.flag(
            Label::new(label),
            (wanted == Some(label)).then_some("that is what the release note says"),
        );
    }
    let comment = Message::new("release_note_needed")
        .with("url", &now.config.release_note.guidelines_url)
        .with("deprecation", is_deprecation)
        .with("parents", parents_lacking);
    effects.flag_with_comment(
        Label::new(NEEDED),
        (wanted == Some(NEEDED)).then_some(("it has no release note", comment)),
    );
}

/// Where the text of the first release-note block is. One in an HTML comment or in another block is
/// only an example. Unlike Markdown, this lets a block end on the line of its last words.
fn block(body: &str) -> Option<Range<usize>> {
    static OPENER: LazyLock<Regex> = LazyLock::new(|| {
        let heading = r"(?<heading>Release note\*\*:\s*(?:<!--[^<>]*-->\s*)?)";
        let line_start = r"(?:^|</summary>|<details>)[ \t]*(?:[-*+] +)?";
        let fence = r"(?<fence>`{3,}|~{3,})(?<info>[^`\r\n]*)$";
        let hidden = r"<!--(?s:.*?)(?:-->|\z)|`[^`\r\n]+`";
        Regex::new(&format!("(?mR)(?:{heading}|{line_start}){fence}|{hidden}"))
            .expect("a fixed pattern")
    });
    let mut next = 0;
    loop {
        let opener = OPENER.captures_at(body, next)?;
        next = opener.get(0)?.end();
        let Some(fence) = opener.name("fence").map(|fence| fence.as_str()) else { continue };
        let (start, info) = (next, opener["info"].trim().to_ascii_lowercase());
        let end = start + body[start..].find(fence)?;
        if info.starts_with(NOTE) || opener.name("heading").is_some() {
            return Some(start..end);
        }
        next = end + fence.len();
    }
}

/// Less any HTML comment, which templates put there as a prompt.
pub fn note(body: &str) -> Option<String> {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?s)<!--.*?-->").expect("a fixed pattern"));
    let note = COMMENT.replace_all(&body[block(body)?], "").trim().to_owned();
    (!note.is_empty()).then_some(note)
}

fn label_for(body: &str) -> Option<&'static str> {
    static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
        let whose =
            "additional|admin|any|extra|further|immediate|manual|operator|other|special|user";
        let before = format!(r"\b(?:no|not|without)[\s*_]+(?:(?:{whose})\s+)*action required");
        let after = r"action required[*_]*[:?][\s*_]*(?:no|none|n/a)[ .*_]*$";
        Regex::new(&format!("(?mR){before}|{after}")).expect("a fixed pattern")
    });
    let note = note(body)?.to_lowercase();
    Some(match note.trim_matches(|c: char| !c.is_alphanumeric()) {
        "none" | "no" => NONE,
        words if DENIAL.replace_all(words, "").contains("action required") => ACTION,
        _ => NOTE,
    })
}

/// Nothing unless this is a cherry-pick that names what it picks.
fn parents_without_a_note(now: &Present, pull: &Pull) -> Option<Vec<Number>> {
    static PARENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"Cherry pick of #([0-9]{1,9}) on release-[0-9]+\.[0-9]+\.")
            .expect("a fixed pattern")
    });
    let snapshot = now.snapshot;
    let prose = prose_of(&now.expected.body);
    let parents =
        PARENT.captures_iter(&prose).filter_map(|found| found[1].parse().ok().map(Number));
    let mut parents: Vec<_> = parents.take(MAX_PARENTS + 1).collect();
    if !(1..=MAX_PARENTS).contains(&parents.len()) || snapshot.is_default_branch(&pull.base_branch)
    {
        return None;
    }
    parents.retain(|&number| {
        let parent = now
            .facts
            .thread(&ThreadRef { repo: snapshot.repo.name.clone(), number }, &now.author.login);
        !parent.is_some_and(|parent| {
            [NOTE, ACTION].iter().any(|name| parent.labels.contains(&Label::new(name)))
        })
    });
    Some(parents)
}

fn waive(moment: &Moment, effects: &mut Effects, cause: &Cause, actor: &Actor) {
    let is_deprecation = moment.has_label(&Label::new(DEPRECATION));
    if actor != moment.author && !moment.is_member(actor) {
        effects
            .refuse(cause, Message::new("release_note_none_not_allowed").with("org", moment.org()));
    } else if is_deprecation || label_for(moment.body()).is_some_and(|label| label != NONE) {
        effects
            .refuse(cause, Message::new("release_note_stands").with("deprecation", is_deprecation));
    } else {
        effects.accept(cause, "the author or a member may say that it needs no note");
        effects.keep(Record::ReleaseNoteWaived(true));
    }
}

fn rewrite(moment: &Moment, effects: &mut Effects, cause: &Cause, text: &Text) {
    if !moment.is_member(&text.comment.author) {
        return effects.refuse(cause, Message::new("members_only").with("org", moment.org()));
    }
    let (Some(note), Some(place)) = (note(text.body), block(moment.body())) else {
        return effects.refuse(cause, Message::new("release_note_edit_needs_blocks"));
    };
    let mut body = moment.body().to_owned();
    body.replace_range(place, &format!("\n{note}\n"));
    effects.accept(cause, "a member may rewrite the release note");
    effects.edit(cause, moment.body_edit(body));
}

#[test]
fn the_label_follows_what_a_reader_sees_between_the_fences() {
    for (body, label) in [
        ("```release-notes\r\nNONE\r\n```", Some(NONE)),
        ("``` Release-Note \nNONE```", Some(NONE)),
        ("~~~release-note\nUse ``` less.\n~~~", Some(NOTE)),
        ("```release-note\n<!-- Write it here. -->\nNone\n```", Some(NONE)),
        ("Put `<!--` first.\n```sh\nls\n```\n```release-note\nFaster.\n```", Some(NOTE)),
        ("**Release note**:\n<!-- Or NONE -->\n```\nFaster.\n```", Some(NOTE)),
        ("```release-note\nSmaller. No user action required.\n```", Some(NOTE)),
        ("```release-note\nSmaller.\nAction required: none\n```", Some(NOTE)),
        ("```release-note\nAction required: no flag is read now.\n```", Some(ACTION)),
        ("```release-note\nNo action required for A. For B, action required.\n```", Some(ACTION)),
        ("```release-note here\n\n```", None),
        ("```release-note\n<!-- Write it here. -->\n```", None),
        ("Add a ```release-note block, like\n```\nthis\n```", None),
        ("````\n```release-note\nAn example.\n```\n````", None),
    ] {
        assert_eq!(label_for(body), label, "{body}");
    }
}
