//! A query that is too heavy for GitHub fails the same way every time. Only a smaller one helps.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::graphql::{Data, Query};
use super::{Error, Installation, Result};

/// Only a connection with a cursor can have smaller pages, since the rest can then be asked for.
/// So a first page that is continued elsewhere says `after: null`.
static PAGE_SIZE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(first|last): (\d+), (after|before):").expect("it is valid"));

/// Takes items a batch at a time, and halves the batches while GitHub finds them too heavy.
pub struct Batches<'a, T> {
    rest: &'a [T],
    size: usize,
}

impl<'a, T> Batches<'a, T> {
    pub fn new(items: &'a [T], size: usize) -> Self {
        Self { rest: items, size }
    }

    pub fn current(&self) -> Option<&'a [T]> {
        self.rest.chunks(self.size).next()
    }

    /// Takes the outcome of asking for the current batch. Nothing means that it has been halved.
    pub fn answered<A>(&mut self, outcome: Result<A>) -> Result<Option<A>> {
        let asked = self.size.min(self.rest.len());
        match outcome {
            Err(Error::TooHeavy { .. }) if asked > 1 => {
                self.size = asked / 2;
                Ok(None)
            }
            outcome => {
                self.rest = &self.rest[asked..];
                outcome.map(Some)
            }
        }
    }
}

/// How often the pages of one read have been halved.
#[derive(Default)]
pub struct Halvings(u32);

impl Halvings {
    fn apply(&self, text: &str) -> String {
        let halve = |found: &Captures| {
            let size = found[2].parse::<u64>().map_or(1, |size| (size >> self.0).max(1));
            format!("{}: {size}, {}:", &found[1], &found[3])
        };
        PAGE_SIZE.replace_all(text, halve).into_owned()
    }
}

impl Installation {
    /// Asks for smaller pages until GitHub answers.
    pub(super) async fn query_page(&self, query: Query, halvings: &mut Halvings) -> Result<Data> {
        loop {
            let text = halvings.apply(&query.text);
            let halved = Halvings(halvings.0 + 1);
            match self.query(query.with_text(text.clone())).await {
                Err(Error::TooHeavy { .. }) if halved.apply(&query.text) != text => {
                    *halvings = halved;
                }
                outcome => return outcome,
            }
        }
    }
}
