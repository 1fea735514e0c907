//! The commands that give or take back a grant or a hold, as typed values.

use super::spelling::is_one_edit;
use super::{CommandLine, prose};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReviewCommand {
    /// `commit` is the start of a commit's id, in lower case.
    Lgtm {
        commit: Option<String>,
    },
    CancelLgtm,
    /// `files` holds the globs of `/approve files`.
    Approve {
        no_issue: bool,
        files: Option<Vec<String>>,
    },
    CancelApproval,
    Hold,
    LiftHold {
        all: bool,
    },
    OkToTest,
    CancelOkToTest,
    Override {
        sticky: bool,
    },
    CancelOverride,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unclear {
    /// `cancel` is misspelt, in quotes or behind other words, or another word stands for it.
    GarbledCancel,
    ExtraWords,
}

/// The names that hold or cancel without a keyword.
pub(super) const BLOCKING_NAMES: [&str; 4] =
    ["hold", "remove-lgtm", "remove-approve", "override-cancel"];

/// What people try who do not know the keyword. Later in a sentence, they are about the change.
const GUESSES_AT_CANCEL: [&str; 11] = [
    "undo", "remove", "revert", "rescind", "revoke", "retract", "withdraw", "unset", "reset",
    "off", "false",
];

impl ReviewCommand {
    /// A hold or a cancel. Every other one is a grant.
    pub fn blocks(&self) -> bool {
        use ReviewCommand::{CancelApproval, CancelLgtm, CancelOkToTest, CancelOverride, Hold};
        matches!(self, Hold | CancelLgtm | CancelApproval | CancelOkToTest | CancelOverride)
    }

    pub(super) fn is_cancel_or_lift(&self) -> bool {
        self.blocks() && *self != Self::Hold || matches!(self, Self::LiftHold { .. })
    }

    /// Nothing if the line is some other command.
    pub(super) fn parse(line: &CommandLine) -> Option<Result<Self, Unclear>> {
        let rest = line.rest.as_str();
        Some(match line.name.as_str() {
            "lgtm" => lgtm(rest),
            "remove-lgtm" => Ok(Self::CancelLgtm),
            "approve" => approve(rest),
            "remove-approve" => Ok(Self::CancelApproval),
            "hold" => after_keyword(rest, "cancel")
                .filter(|it| ends_word(it))
                .map_or(Ok(Self::Hold), lift),
            "unhold" | "remove-hold" => lift(after_keyword(rest, "cancel").unwrap_or(rest)),
            "ok-to-test" => cancels(rest).and_then(|cancels| match cancels {
                true => Ok(Self::CancelOkToTest),
                false => only_if(prose::is_courtesy(rest), Self::OkToTest),
            }),
            "override" => Ok(Self::Override { sticky: false }),
            "override-sticky" => Ok(Self::Override { sticky: true }),
            "override-cancel" => Ok(Self::CancelOverride),
            _ => return None,
        })
    }
}

fn only_if(is_plain: bool, command: ReviewCommand) -> Result<ReviewCommand, Unclear> {
    is_plain.then_some(command).ok_or(Unclear::ExtraWords)
}

/// What follows the keyword, if the text starts with it.
fn after_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, after) = text.trim_start().split_at_checked(keyword.len())?;
    let ends_there = !after.starts_with(|c: char| c.is_ascii_alphanumeric());
    (start.eq_ignore_ascii_case(keyword) && ends_there).then_some(after)
}

/// Whether the word before the text ends there, unlike `cancel` in `cancel_token` or `cancel.go`.
fn ends_word(text: &str) -> bool {
    let after_marks = text.trim_start_matches(['.', '-']);
    let is_gap = |c: char| c.is_whitespace() || !c.is_ascii() || ",:;!?".contains(c);
    after_marks.chars().next().is_none_or(is_gap) || text.len() - after_marks.len() > 1
}

fn cancels(text: &str) -> Result<bool, Unclear> {
    let is_gap = |c: char| c.is_whitespace() || ",.:;!/-–—…".contains(c);
    if after_keyword(text.trim_start_matches(is_gap), "cancel").is_some() {
        return Ok(true);
    }
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_cancel = |word: &str| word.to_ascii_lowercase().starts_with("cancel");
    let means_cancel = |word: &str| {
        is_one_edit("cancel", word)
            || is_cancel(word)
            || GUESSES_AT_CANCEL.iter().any(|it| word.eq_ignore_ascii_case(it))
    };
    match words.next().is_some_and(means_cancel) || words.any(is_cancel) {
        true => Err(Unclear::GarbledCancel),
        false => Ok(false),
    }
}

fn lgtm(text: &str) -> Result<ReviewCommand, Unclear> {
    let (first, others) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let commit = commit_in(first);
    let rest = if commit.is_some() { others } else { text };
    if cancels(rest)? {
        return Ok(ReviewCommand::CancelLgtm);
    }
    let is_plain = prose::is_thanks(rest) && !first.ends_with('?');
    only_if(is_plain, ReviewCommand::Lgtm { commit: commit.map(str::to_ascii_lowercase) })
}

fn approve(text: &str) -> Result<ReviewCommand, Unclear> {
    let after_no_issue = after_keyword(text, "no-issue");
    let (no_issue, rest) = (after_no_issue.is_some(), after_no_issue.unwrap_or(text));
    if cancels(rest)? {
        return Ok(ReviewCommand::CancelApproval);
    }
    let Some(globs) = after_keyword(rest, "files") else {
        let command = ReviewCommand::Approve { no_issue, files: None };
        return only_if(!prose::has_reservation(rest), command);
    };
    let globs = prose::without_courtesy(globs).split_whitespace();
    let globs = globs.map(|glob| glob.trim_end_matches(',').trim_matches('`').to_owned());
    Ok(ReviewCommand::Approve { no_issue, files: Some(globs.collect()) })
}

fn lift(rest: &str) -> Result<ReviewCommand, Unclear> {
    let all = after_keyword(rest, "all").is_some_and(prose::is_thanks);
    only_if(!prose::asks_or_sets_condition(rest), ReviewCommand::LiftHold { all })
}

/// The commit that a word names: bare, quoted, or at the end of a link.
fn commit_in(word: &str) -> Option<&str> {
    let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
    let word =
        word.rsplit_once("/commits/").or(word.rsplit_once("/commit/")).map_or(word, |it| it.1);
    // Seven letters without a digit are more likely a word, such as "defaced".
    let shortest = if word.bytes().any(|b| b.is_ascii_digit()) { 7 } else { 8 };
    let is_hex = word.bytes().all(|b| b.is_ascii_hexdigit());
    (is_hex && (shortest..=64).contains(&word.len())).then_some(word)
}
