//! Tells a slip of the finger from another bot's command.

use std::iter;

use super::CommandLine;

/// Nearly any short word is one edit from a keyword shorter than this, such as `?`.
const MIN_GUESSABLE_KEYWORD: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spelling {
    Exact,
    NearMiss(String),
    Unknown,
}

/// `enabled` pairs each command's name with the keywords that may follow it.
pub fn spelling(line: &CommandLine, enabled: &[(&str, &[&str])]) -> Spelling {
    let arguments = line.words().map(|word| word.trim_end_matches(['.', ',', ':', ';', '!']));
    let words: Vec<&str> = iter::once(line.name.as_str()).chain(arguments).collect();
    if let Some((name, keywords)) = enabled.iter().find(|(name, _)| *name == line.name) {
        return match intended_keyword(&words[1..], keywords) {
            Some(keyword) if !keyword.eq_ignore_ascii_case(words[1]) => {
                Spelling::NearMiss(format!("/{name} {keyword}"))
            }
            _ => Spelling::Exact,
        };
    }
    if line.name.contains('/') {
        return Spelling::Unknown;
    }
    let hyphenated = enabled.iter().find_map(|(name, keywords)| {
        let keyword = line.name.strip_prefix(name)?.strip_prefix('-')?;
        keywords.contains(&keyword).then(|| format!("/{name} {keyword}"))
    });
    if let Some(meant) = hyphenated {
        return Spelling::NearMiss(meant);
    }
    let spaced =
        enabled.iter().filter_map(|command| Some((command, spelled_by(command.0, &words)?)));
    let mistyped = || enabled.iter().find(|(name, _)| is_one_edit(name, &line.name));
    let intended = spaced.max_by_key(|&(_, used)| used).or_else(|| Some((mistyped()?, 1)));
    let Some(((name, keywords), used)) = intended else {
        return Spelling::Unknown;
    };
    Spelling::NearMiss(match intended_keyword(&words[used..], keywords) {
        Some(keyword) => format!("/{name} {keyword}"),
        None => format!("/{name}"),
    })
}

fn intended_keyword<'a>(words: &[&str], keywords: &[&'a str]) -> Option<&'a str> {
    let first = words.first()?;
    let find = |test: &dyn Fn(&str) -> bool| keywords.iter().copied().find(|keyword| test(keyword));
    find(&|keyword| keyword.eq_ignore_ascii_case(first))
        .or_else(|| find(&|keyword| spelled_by(keyword, words).is_some()))
        .or_else(|| {
            find(&|keyword| keyword.len() >= MIN_GUESSABLE_KEYWORD && is_one_edit(keyword, first))
        })
}

/// How many of the first words make `known` when hyphens join them.
fn spelled_by(known: &str, words: &[&str]) -> Option<usize> {
    let most = known.split('-').count().min(words.len());
    (1..=most).find(|&count| words[..count].join("-").eq_ignore_ascii_case(known))
}

pub fn is_one_edit(known: &str, typed: &str) -> bool {
    typed.chars().count().abs_diff(known.len()) <= 1
        && strsim::osa_distance(known, &typed.to_ascii_lowercase()) == 1
}
