//! GitHub's CODEOWNERS file: a pattern and its owners on each line, and the last match decides.

mod index;
mod pattern;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use self::index::Index;
use self::pattern::Pattern;
use crate::domain::Login;
use crate::yaml::{self, Problem};

/// GitHub uses the first of these that exists, and no other.
pub const PLACES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
/// GitHub's limit.
pub const MAX_BYTES: usize = 3 << 20;
const MAX_FAULTS: usize = 1000;
/// About what a line takes in memory, beyond its text.
const LINE_COST: usize = 160;

#[derive(Debug, Default)]
pub(super) struct CodeOwners {
    lines: Vec<Line>,
    index: Index,
    /// Lines that are skipped, and words that can be no owner.
    pub faults: Vec<Problem>,
    /// Owners that GitHub takes, but that no App can look up.
    pub addresses: Vec<Problem>,
}

#[derive(Debug)]
pub(super) struct Line {
    pub number: usize,
    pub written: Box<str>,
    pattern: Pattern,
    /// Lines with the same owners share them.
    pub owners: Arc<Named>,
}

#[derive(Debug, Default)]
pub(super) struct Named {
    pub logins: Vec<Login>,
    /// Email addresses and mistakes. They keep the line from being one without owners.
    pub others: Vec<String>,
}

/// A line's pattern, and its owners up to any comment. Nothing for a blank line or a comment.
pub fn split_line(line: &str) -> Option<(&str, &str)> {
    // Files that were joined keep each one's byte order mark.
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let mut is_escaped = false;
    let end = line.find(|c: char| {
        let ends = c.is_whitespace() && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        ends
    });
    let (pattern, rest) = line.split_at(end.unwrap_or(line.len()));
    let owners = rest.split('#').next().unwrap_or_default().trim();
    (!pattern.is_empty() && !pattern.starts_with('#')).then_some((pattern, owners))
}

impl CodeOwners {
    pub fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let (text, malformed) = yaml::decode_replacing(bytes);
        let text = text.replace("\r\n", "\n");
        let (mut file, mut shared) = (Self::default(), HashMap::new());
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            if line.contains('\0') {
                return Err(Problem::at(number, "not text; save the file as UTF-8"));
            }
            let Some((written, owners)) = split_line(line) else { continue };
            // A stray byte in a comment does no harm.
            if let Some(problem) = &malformed
                && [written, owners].iter().any(|it| it.contains(char::REPLACEMENT_CHARACTER))
            {
                return Err(Problem::at(number, &*problem.cause));
            }
            match Pattern::new(written) {
                Ok(pattern) => {
                    let owners = shared.entry(owners).or_insert_with(|| Arc::new(named(owners)));
                    let (written, owners) = (written.into(), Arc::clone(owners));
                    file.add(Line { number, written, pattern, owners });
                }
                Err(why) => note(&mut file.faults, number, || {
                    format!("the line for `{written}` is skipped: {why}")
                }),
            }
        }
        Ok(file)
    }

    fn add(&mut self, line: Line) {
        for word in &line.owners.others {
            match is_address(word) {
                true => note(&mut self.addresses, line.number, || {
                    format!(
                        "`{word}` cannot approve: GitHub does not tell whose address it is, so write `@login`"
                    )
                }),
                false => note(&mut self.faults, line.number, || {
                    format!(
                        "`{word}` is no owner: write `@login` or `@org/team`, with blanks between owners"
                    )
                }),
            }
        }
        self.index.add(self.lines.len(), &line.pattern);
        self.lines.push(line);
    }

    pub fn cost(&self, bytes: usize) -> usize {
        3 * bytes + self.lines.len() * LINE_COST
    }

    pub fn logins(&self) -> impl Iterator<Item = &Login> {
        self.lines.iter().flat_map(|line| &line.owners.logins)
    }

    pub fn deciding_line(&self, path: &str) -> Option<&Line> {
        self.last_match(path).map(|place| &self.lines[place])
    }

    fn last_match(&self, path: &str) -> Option<usize> {
        self.index.candidates(path).fold(None, |last, places| {
            let mut later = places.iter().rev().copied().take_while(|place| Some(*place) > last);
            later.find(|place| self.lines[*place].pattern.matches(path)).or(last)
        })
    }

    /// The lines that decide none of these files, each with a later line that takes one from it.
    pub fn idle_lines(&self, files: &BTreeSet<String>) -> Vec<(&Line, Option<&Line>)> {
        let mut decides = vec![false; self.lines.len()];
        let mut overruled_by = vec![None; self.lines.len()];
        for path in files {
            let Some(last) = self.last_match(path) else { continue };
            decides[last] = true;
            for &place in self.index.candidates(path).flatten() {
                if overruled_by[place].is_none() && self.lines[place].pattern.matches(path) {
                    overruled_by[place] = Some(&self.lines[last]);
                }
            }
        }
        let lines = self.lines.iter().zip(overruled_by).zip(decides);
        lines.filter(|(_, decides)| !decides).map(|(line, _)| line).collect()
    }
}

fn named(owners: &str) -> Named {
    let mut named = Named::default();
    for word in owners.split_whitespace() {
        let login = Login::new(word);
        match word.strip_prefix('@') == Some(login.as_str()) && login.is_well_formed() {
            true => named.logins.push(login),
            false => named.others.push(word.to_owned()),
        }
    }
    named
}

fn is_address(word: &str) -> bool {
    word.split_once('@').is_some_and(|(user, host)| {
        !user.is_empty() && host.contains('.') && !host.contains(['@', ',', ';'])
    })
}

fn note(problems: &mut Vec<Problem>, line: usize, cause: impl FnOnce() -> String) {
    if problems.len() < MAX_FAULTS {
        problems.push(Problem::at(line, cause()));
    }
}
