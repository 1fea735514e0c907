//! Finds the few lines that could match a path, so that a long file is not read once for each.

use std::collections::HashMap;

use super::pattern::Pattern;

/// Each pattern's place in the file, under one of its clues.
#[derive(Debug, Default)]
pub(super) struct Index {
    by_clue: HashMap<Box<str>, Vec<usize>>,
    /// Such as `*` and `*test*`.
    without_clue: Vec<usize>,
}

impl Index {
    pub fn add(&mut self, place: usize, pattern: &Pattern) {
        let crowd = |clue: &&str| self.by_clue.get(*clue).map_or(0, Vec::len);
        match pattern.clues().min_by_key(crowd) {
            Some(clue) => self.by_clue.entry(clue.into()).or_default().push(place),
            None => self.without_clue.push(place),
        }
    }

    /// Lists of places, each in rising order. Every pattern that matches is in one.
    pub fn candidates(&self, path: &str) -> impl Iterator<Item = &[usize]> {
        let ends = path
            .split('/')
            .flat_map(|name| name.char_indices().flat_map(|(at, _)| [&name[..at], &name[at..]]));
        let lists = ends.filter_map(|end| self.by_clue.get(end));
        lists.chain([&self.without_clue]).map(Vec::as_slice)
    }
}
