//! Numbered pages and their `Link` header.

use crate::sim::http::{Reply, Request};

const DEFAULT_SIZE: usize = 30;
const LARGEST_SIZE: usize = 100;

#[derive(Clone, Copy)]
pub struct Page {
    /// From 1.
    pub number: usize,
    pub size: usize,
}

impl Page {
    pub fn of(request: &Request) -> Self {
        let positive = |name| request.parameter(name)?.parse().ok().filter(|value| *value > 0);
        Self {
            number: positive("page").unwrap_or(1),
            size: positive("per_page").unwrap_or(DEFAULT_SIZE).min(LARGEST_SIZE),
        }
    }

    pub fn select<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        items.into_iter().skip((self.number - 1).saturating_mul(self.size)).take(self.size)
    }

    pub fn link(self, reply: Reply, total: usize, request: &Request) -> Reply {
        let last = total.div_ceil(self.size);
        let mut relations = Vec::new();
        if self.number > 1 {
            relations.extend([("prev", self.number - 1), ("first", 1)]);
        }
        if self.number < last {
            relations.extend([("next", self.number + 1), ("last", last)]);
        }
        let link = |(relation, page): &(&str, usize)| {
            format!("<{}>; rel=\"{relation}\"", request.url_with("page", &page.to_string()))
        };
        let links: Vec<_> = relations.iter().map(link).collect();
        if links.is_empty() { reply } else { reply.with("link", links.join(", ")) }
    }
}
