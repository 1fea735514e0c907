//! Asks every pull request for a release note, or for the word that it needs none.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::command::CommandLine;
use crate::config::RepoConfig;
use crate::domain::{Actor, Label, Message, Number, Pull, Subject, ThreadRef};
use crate::rules::cue::{Command, Cue, Said};
use crate::rules::help::{ANYONE, CommandSpec, MEMBERS, command};
use crate::rules::plugin::{Intent, Plugin};
use crate::rules::turn::Turn;

pub struct ReleaseNote;

const NEEDED: &str = "do-not-merge/release-note-label-needed";
const NONE: &str = "release-note-none";
const NOTE: &str = "release-note";
const ACTION: &str = "release-note-action-required";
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
    fn plugin(&self) -> &'static str {
        "release-note"
    }

    fn about(&self) -> &'static str {
        "Keeps one release-note label, by the `release-note` code block in the description. Without one, `do-not-merge/release-note-label-needed`."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn intent(&self, _: &CommandLine, _: &RepoConfig) -> Intent {
        Intent::Grants
    }

    fn hear(&self, turn: &mut Turn, said: &Said) {
        for Command { line, cue } in &said.commands {
            match line.name.as_str() {
                _ if !turn.is_pull() => turn.ignore(cue, "only a pull request has a release note"),
                "release-note-none" => waive(turn, cue, &said.comment.author),
                "release-note-edit" => rewrite(turn, cue, said),
                _ => turn.refuse(cue, Message::new("release_note_in_body")),
            }
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let Some(pull) = &turn.input.snapshot.pull else { return };
        let is_waived = turn.journal.release_note_waived || turn.has_label(&Label::new(NONE));
        let (mut wanted, mut parents_lacking) = (label_for(&turn.body), Vec::new());
        let is_deprecation = is_deprecation(turn);
        match wanted {
            None | Some(NONE) if is_deprecation => wanted = Some(NEEDED),
            None if is_waived => wanted = Some(NONE),
            None => match parents_without_a_note(turn, pull) {
                Some(lacking) if lacking.is_empty() => {}
                lacking => (wanted, parents_lacking) = (Some(NEEDED), lacking.unwrap_or_default()),
            },
            Some(_) => {}
        }
        // Once the label shows it, the label remembers it, and taking the label off ends it.
        let is_shown = turn.input.snapshot.subjects.contains(&Subject::Label(Label::new(NONE)));
        turn.journal.release_note_waived &= wanted == Some(NONE) && !is_shown;
        if !turn.input.snapshot.is_open() && (wanted == Some(NEEDED) || !turn.has_stirred()) {
            return;
        }
        for label in [NONE, NOTE, ACTION] {
            turn.flag(
                Label::new(label),
                (wanted == Some(label)).then_some("that is what the release note says"),
            );
        }
        let notice = Message::new("release_note_needed")
            .with("url", &turn.input.config.release_note.guidelines_url)
            .with("deprecation", is_deprecation)
            .with("parents", parents_lacking);
        turn.flag_with_notice(
            Label::new(NEEDED),
            (wanted == Some(NEEDED)).then_some(("it has no release note", notice)),
        );
    }
}

/// Where the text of the first release-note block is. One in an HTML comment is only an example.
fn block(body: &str) -> Option<Range<usize>> {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let comment = r"<!--.*?(?:-->|\z)";
        let opening =
            r"```release-note|Release note\*\*:\s*(?:<!--[^<>]*-->\s*)?```(?:release-note)?";
        Regex::new(&format!("(?s){comment}|(?:{opening})(.*?)```")).expect("a fixed pattern")
    });
    BLOCK.captures_iter(body).find_map(|found| Some(found.get(1)?.range()))
}

pub fn note(body: &str) -> Option<&str> {
    Some(body[block(body)?].trim()).filter(|note| !note.is_empty())
}

fn label_for(body: &str) -> Option<&'static str> {
    let note = note(body)?.to_lowercase();
    Some(match note.trim_matches(|c: char| !c.is_alphanumeric()) {
        "none" | "no" => NONE,
        words if words.contains("action required") => ACTION,
        _ => NOTE,
    })
}

fn is_deprecation(turn: &Turn) -> bool {
    turn.has_label(&Label::new("kind/deprecation"))
}

/// Nothing unless this is a cherry-pick that names what it picks.
fn parents_without_a_note(turn: &Turn, pull: &Pull) -> Option<Vec<Number>> {
    static PARENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"Cherry pick of #([0-9]{1,9}) on release-[0-9]+\.[0-9]+\.")
            .expect("a fixed pattern")
    });
    let snapshot = turn.input.snapshot;
    let parents =
        PARENT.captures_iter(&turn.body).filter_map(|found| found[1].parse().ok().map(Number));
    let mut parents: Vec<_> = parents.take(MAX_PARENTS + 1).collect();
    if !(1..=MAX_PARENTS).contains(&parents.len()) || snapshot.is_default_branch(&pull.base_branch)
    {
        return None;
    }
    parents.retain(|&number| {
        let parent = turn
            .input
            .facts
            .thread(&ThreadRef { repo: snapshot.repo.name.clone(), number }, &turn.author().login);
        !parent.is_some_and(|parent| {
            [NOTE, ACTION].iter().any(|name| parent.labels.contains(&Label::new(name)))
        })
    });
    Some(parents)
}

fn waive(turn: &mut Turn, cue: &Cue, actor: &Actor) {
    if actor != turn.author() && !turn.is_member(actor) {
        turn.refuse(cue, Message::new("release_note_none_not_allowed").with("org", turn.org()));
    } else if is_deprecation(turn) || label_for(&turn.body).is_some_and(|label| label != NONE) {
        turn.refuse(
            cue,
            Message::new("release_note_stands").with("deprecation", is_deprecation(turn)),
        );
    } else {
        turn.accept(cue, "the author or a member may say that it needs no note");
        turn.journal.release_note_waived = true;
    }
}

fn rewrite(turn: &mut Turn, cue: &Cue, said: &Said) {
    if !turn.is_member(&said.comment.author) {
        return turn.refuse(cue, Message::new("members_only").with("org", turn.org()));
    }
    let (Some(note), Some(place)) = (note(said.body), block(&turn.body)) else {
        return turn.refuse(cue, Message::new("release_note_edit_needs_blocks"));
    };
    let mut body = turn.body.clone();
    body.replace_range(place, &format!("\n{note}\n"));
    turn.accept(cue, "a member may rewrite the release note");
    turn.edit_body(cue, body);
}
