//! The pattern at the start of a CODEOWNERS line. It is nearly gitignore's, but brackets are plain
//! characters and `docs/*` stops at the files directly in `docs`.

use std::str::Chars;

/// Stands for any number of a path's names, or none.
const ANY_DEPTH: &str = "**";

#[derive(Debug)]
pub(super) struct Pattern {
    /// One glob for each name of a matching path, with slashes between. Nothing is left implied.
    globs: Box<str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Run,
    AnyOne,
    Char(char),
}

#[derive(Clone)]
struct Tokens<'a>(Chars<'a>);

impl Iterator for Tokens<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        Some(match self.0.next()? {
            '*' => Token::Run,
            '?' => Token::AnyOne,
            '\\' => Token::Char(self.0.next().unwrap_or('\\')),
            other => Token::Char(other),
        })
    }
}

impl Pattern {
    /// The error says why GitHub skips the line.
    pub fn new(written: &str) -> Result<Self, &'static str> {
        if written.starts_with('!') {
            return Err("CODEOWNERS has no `!`; a line without owners takes ownership away");
        } else if written.starts_with("\\#") {
            return Err("a pattern cannot start with `\\#`");
        } else if written.contains("***") {
            return Err("a pattern cannot have three stars in a row");
        }
        let unclosed = written.strip_suffix('/').unwrap_or(written);
        let is_directory = unclosed.len() < written.len();
        let above = if unclosed.contains('/') || unclosed.is_empty() { "" } else { "**/" };
        let names = unclosed.strip_prefix('/').unwrap_or(unclosed);
        let below = match names.rsplit('/').next() {
            Some(ANY_DEPTH) => "/*",
            _ if is_directory => "/*/**",
            Some("*") => "",
            _ => "/**",
        };
        Ok(Self { globs: [above, names, below].concat().into() })
    }

    pub fn matches(&self, path: &str) -> bool {
        let name_fits = |glob: &str, name: &str| {
            let char_fits = |token, c| token == Token::AnyOne || token == Token::Char(c);
            fits(Tokens(glob.chars()), name.chars(), Token::Run, char_fits)
        };
        fits(self.globs.split('/'), path.split('/'), ANY_DEPTH, name_fits)
    }

    /// Each starts or ends some name in every path that matches.
    pub fn clues(&self) -> impl Iterator<Item = &str> {
        let ends = self.globs.split('/').flat_map(|glob| {
            let mut plain = glob.split(['*', '?', '\\']);
            [plain.next(), plain.next_back()]
        });
        ends.flatten().filter(|end| !end.is_empty())
    }
}

/// Only the latest `run` is ever made longer, so no pattern can take exponential time.
fn fits<P: Copy + PartialEq, T>(
    mut pattern: impl Iterator<Item = P> + Clone,
    mut text: impl Iterator<Item = T> + Clone,
    run: P,
    part_fits: impl Fn(P, T) -> bool,
) -> bool {
    let mut after_run = None;
    loop {
        let part = pattern.next();
        if part == Some(run) {
            after_run = Some((pattern.clone(), text.clone()));
            continue;
        }
        let goes_on = match (part, text.next()) {
            (part, None) => return part.is_none(),
            (part, Some(item)) => part.is_some_and(|part| part_fits(part, item)),
        };
        if !goes_on {
            let Some((pattern_then, text_then)) = &mut after_run else { return false };
            text_then.next();
            (pattern, text) = (pattern_then.clone(), text_then.clone());
        }
    }
}
