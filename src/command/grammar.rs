//! From a line to the commands on it, and what each one means.

use std::iter;

use super::review::{BLOCKING_NAMES, ReviewCommand, Unclear};
use super::spelling::{Spelling, is_one_edit, spelling};
use super::{CommandLine, prose};

/// How an enabled command is written.
#[derive(Clone, Copy)]
pub struct Syntax {
    pub name: &'static str,
    /// A near miss of one of these gets a hint.
    pub keywords: &'static [&'static str],
    pub takes: Takes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    Names,
    /// The rest of its line as written, such as a title.
    Text,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    Review(ReviewCommand),
    /// An enabled command whose arguments are its plugin's to read.
    Other,
    /// The corrected line. It holds only enabled names and keywords, so it is safe to repeat.
    NearMiss(String),
    /// A grant with words that may qualify it.
    ExtraWords,
    /// It stands later on a line that also holds prose, which may only be talking about it.
    InProse,
    /// A command of the plugin with this name, which is off.
    Disabled(&'static str),
    /// Some other bot's.
    Unknown,
}

impl Meaning {
    /// Whether it was probably meant as a hold or a cancel.
    pub fn is_garbled_block(&self) -> bool {
        let Self::NearMiss(meant) = self else { return false };
        meant.ends_with(" cancel") || BLOCKING_NAMES.contains(&&meant[1..])
    }

    fn may_block(&self) -> bool {
        matches!(self, Self::Review(command) if command.blocks()) || self.is_garbled_block()
    }
}

pub fn parse(line: &CommandLine, enabled: &[Syntax]) -> Vec<(CommandLine, Meaning)> {
    if syntax_of(&line.name, enabled).is_some_and(|it| it.takes == Takes::Text)
        && ReviewCommand::parse(line).is_none()
    {
        return with_title(line, enabled);
    }
    let text: String =
        line.to_string().chars().filter(|c| !prose::is_invisible(*c)).map(prose::narrow).collect();
    let starts: Vec<_> = iter::once(0).chain(later_commands(&text, enabled)).collect();
    let part = |from: usize, to: usize| {
        parse_one(CommandLine::new(line.line, &text[from + 1..to]), enabled)
    };
    let ends = starts[1..].iter().copied().chain([text.len()]);
    let mut parts: Vec<_> = iter::zip(&starts, ends).map(|(from, to)| part(*from, to)).collect();
    let last = parts.len() - 1;
    let is_bare = |(index, part)| index == last && is_block(part) || has_no_prose(part, enabled);
    if last == 0 || parts.iter().enumerate().all(is_bare) {
        return parts;
    }
    // Only holds and cancels are picked out of prose. The first command reads up to the first.
    let first_block = (1..=last).find(|index| is_block(&parts[*index]));
    parts[0] = part(0, first_block.map_or(text.len(), |index| starts[index]));
    let is_hinted = !matches!(parts[0].1, Meaning::Unknown) && !is_block(&parts[0]);
    let mut parts = parts.into_iter();
    let first = parts.next();
    let later = parts.filter_map(|part| match is_block(&part) {
        true => Some(part),
        false => is_hinted.then_some((part.0, Meaning::InProse)),
    });
    first.into_iter().chain(later).collect()
}

/// Only a hold or a cancel is looked for after a title. One with prose after it stays in the title too.
fn with_title(line: &CommandLine, enabled: &[Syntax]) -> Vec<(CommandLine, Meaning)> {
    let last = line.rest.rsplit_once(" /").map(|(title, last)| {
        (title.trim_end(), parse_one(CommandLine::new(line.line, last), enabled))
    });
    match last.filter(|(_, last)| is_block(last)) {
        Some((title, last)) => {
            let rest = if has_no_prose(&last, enabled) { title } else { &line.rest }.to_owned();
            vec![parse_one(CommandLine { rest, ..line.clone() }, enabled), last]
        }
        None => vec![parse_one(line.clone(), enabled)],
    }
}

fn is_block((_, meaning): &(CommandLine, Meaning)) -> bool {
    meaning.may_block()
}

fn syntax_of<'a>(name: &str, enabled: &'a [Syntax]) -> Option<&'a Syntax> {
    enabled.iter().find(|syntax| syntax.name == name)
}

fn has_no_prose((line, meaning): &(CommandLine, Meaning), enabled: &[Syntax]) -> bool {
    let keywords = syntax_of(&line.name, enabled).map_or(&[][..], |syntax| syntax.keywords);
    let is_keyword = |word: &&str| keywords.iter().any(|it| it.eq_ignore_ascii_case(word));
    let rest = line.words().skip_while(is_keyword).collect::<Vec<_>>().join(" ");
    match meaning {
        Meaning::Review(ReviewCommand::Lgtm { .. } | ReviewCommand::LiftHold { all: true }) => true,
        Meaning::Review(
            ReviewCommand::Approve { files: Some(_), .. } | ReviewCommand::Override { .. },
        )
        | Meaning::Other => prose::are_arguments(&rest),
        Meaning::Review(_) => prose::is_thanks(&rest),
        _ => false,
    }
}

/// The command's name that a text starts with, and what follows it.
fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
    let name = &text[..end.unwrap_or(text.len())];
    text.split_at(name.split("--").next().unwrap_or(name).trim_end_matches('-').len())
}

/// Where further commands start, outside code and paths.
fn later_commands<'a>(text: &'a str, enabled: &'a [Syntax]) -> impl Iterator<Item = usize> + 'a {
    let (first_name, after_first) = split_name(&text[1..]);
    // As in `/lgtm/hold`.
    let is_known = syntax_of(&first_name.to_ascii_lowercase(), enabled).is_some();
    let glued_at = is_known.then(|| text.len() - after_first.len());
    let mut in_code = false;
    text.match_indices(['/', '`']).skip(1).filter_map(move |(at, mark)| {
        in_code ^= mark == "`";
        let (name, after) = split_name(&text[at + 1..]);
        let name = name.to_ascii_lowercase();
        let follows_gap =
            text[..at].ends_with(|c: char| c.is_whitespace() || ",;:.!(–—…".contains(c));
        let is_path = after.starts_with('/') || is_extension(after);
        let is_ours = || {
            enabled.iter().any(|it| {
                it.name == name || BLOCKING_NAMES.contains(&it.name) && is_one_edit(it.name, &name)
            })
        };
        (mark == "/" && !in_code && (follows_gap || Some(at) == glued_at) && !is_path && is_ours())
            .then_some(at)
    })
}

fn is_extension(text: &str) -> bool {
    text.strip_prefix('.').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_alphanumeric()))
}

fn parse_one(mut line: CommandLine, enabled: &[Syntax]) -> (CommandLine, Meaning) {
    if let Some(parted) = with_name_parted(&line, enabled) {
        line = parted;
    }
    let syntax = syntax_of(&line.name, enabled);
    let review = syntax.and_then(|_| ReviewCommand::parse(&line));
    match (syntax.map(|syntax| syntax.takes), &review) {
        (Some(Takes::Nothing), None) if prose::is_courtesy(&line.rest) => line.rest.clear(),
        (Some(Takes::Names), None) => line.rest = prose::without_courtesy(&line.rest).to_owned(),
        _ => {}
    }
    let known: Vec<_> = enabled.iter().map(|it| (it.name, it.keywords)).collect();
    let meaning = match (review, spelling(&line, &known)) {
        // Whatever follows a cancel is prose, however like a misspelt keyword it makes it look.
        (Some(Ok(command)), _) if command.is_cancel_or_lift() => Meaning::Review(command),
        (_, Spelling::NearMiss(meant)) => Meaning::NearMiss(meant),
        (_, Spelling::Unknown) => Meaning::Unknown,
        (Some(Ok(command)), _) => Meaning::Review(command),
        (Some(Err(Unclear::GarbledCancel)), _) => {
            Meaning::NearMiss(format!("/{} cancel", line.name))
        }
        (Some(Err(Unclear::ExtraWords)), _) => Meaning::ExtraWords,
        (None, Spelling::Exact) => Meaning::Other,
    };
    (line, meaning)
}

/// The line with a blank after its name, where punctuation or prose follows that without one.
fn with_name_parted(line: &CommandLine, enabled: &[Syntax]) -> Option<CommandLine> {
    let (name, glued) = match split_name(&line.name) {
        (name, _) if name.starts_with("hold-") && !name.ends_with("-cancel") => {
            line.name.split_at("hold".len())
        }
        parted => parted,
    };
    let is_path = glued.strip_prefix('/').is_some_and(|it| it.contains(['/', '.']));
    syntax_of(name, enabled).filter(|_| !glued.is_empty() && !is_path)?;
    let rest = format!("{glued} {}", line.rest).trim().to_owned();
    let parted = CommandLine { line: line.line, name: name.to_owned(), rest };
    match ReviewCommand::parse(&parted) {
        Some(Ok(command)) if command.blocks() => Some(parted),
        Some(Ok(ReviewCommand::Override { .. })) => None,
        Some(_) => (!is_extension(glued) && !glued.starts_with('/')).then_some(parted),
        None => (prose::is_courtesy(&parted.rest) && !glued.starts_with('/')).then_some(parted),
    }
}
