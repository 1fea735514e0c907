//! Cursor paging. A cursor holds its item's sort key, so it outlives changes to the list.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::arguments::Arguments;
use super::output::{Object, Output, Resolved, leaf, object, record};

const LARGEST_PAGE: usize = 100;

pub type Key = (i64, i64);

/// The type names of a connection and of its edges.
pub type Names = (&'static str, &'static str);

macro_rules! names {
    ($node:literal) => {
        (concat!($node, "Connection"), concat!($node, "Edge"))
    };
}
pub(super) use names;

pub struct Connection<'w> {
    names: Names,
    total: usize,
    /// Without `first` or `last`, only the count can be read.
    is_paged: bool,
    has_previous: bool,
    has_next: bool,
    edges: Vec<Edge<'w>>,
}

struct Edge<'w> {
    key: Key,
    node: Output<'w>,
    extra: Vec<(&'static str, Output<'w>)>,
}

pub fn id_key(id: u64) -> Key {
    (0, id.cast_signed())
}

/// Pages through items that are known only by their position.
pub fn listing<'w, T>(
    names: Names,
    items: impl IntoIterator<Item = T>,
    arguments: &Arguments,
    node: impl Fn(T) -> Output<'w>,
) -> Resolved<'w> {
    keyed(names, (0..).map(id_key).zip(items).collect(), arguments, node)
}

/// Counts all the items, but pages through only the first `most`.
pub fn capped<'w, T>(
    names: Names,
    items: Vec<T>,
    most: usize,
    arguments: &Arguments,
    node: impl Fn(T) -> Output<'w>,
) -> Resolved<'w> {
    let total = items.len();
    let listed = (0..).map(id_key).zip(items).take(most).collect();
    let connection = page(names, listed, arguments, |item| (node(item), Vec::new()))?;
    Ok(object(Connection { total, ..connection }))
}

pub fn keyed<'w, T>(
    names: Names,
    items: Vec<(Key, T)>,
    arguments: &Arguments,
    node: impl Fn(T) -> Output<'w>,
) -> Resolved<'w> {
    with_edge_fields(names, items, arguments, |item| (node(item), Vec::new()))
}

/// `edge` gives an item's node, and the fields that its edge has besides.
pub fn with_edge_fields<'w, T>(
    names: Names,
    items: Vec<(Key, T)>,
    arguments: &Arguments,
    edge: impl Fn(T) -> (Output<'w>, Vec<(&'static str, Output<'w>)>),
) -> Resolved<'w> {
    page(names, items, arguments, edge).map(object)
}

fn page<'w, T>(
    names: Names,
    mut items: Vec<(Key, T)>,
    arguments: &Arguments,
    edge: impl Fn(T) -> (Output<'w>, Vec<(&'static str, Output<'w>)>),
) -> Result<Connection<'w>, String> {
    items.sort_by_key(|(key, _)| *key);
    let total = items.len();
    let up_to = |after| items.partition_point(|(key, _)| *key <= after);
    let short_of = |before| items.partition_point(|(key, _)| *key < before);
    let mut start = cursor_argument(arguments, "after")?.map_or(0, up_to);
    let mut end = cursor_argument(arguments, "before")?.map_or(total, short_of).max(start);
    let bounds = (arguments.optional::<usize>("first")?, arguments.optional::<usize>("last")?);
    let is_paged = bounds != (None, None);
    match bounds {
        (None, None) => end = start,
        (Some(first @ 1..=LARGEST_PAGE), None) => end = end.min(start + first),
        (None, Some(last @ 1..=LARGEST_PAGE)) => start = start.max(end.saturating_sub(last)),
        _ => return Err(bad_bounds(names)),
    }
    let edges = items.drain(start..end).map(|(key, item)| {
        let (node, extra) = edge(item);
        Edge { key, node, extra }
    });
    let (has_previous, has_next) = (start > 0, end < total);
    Ok(Connection { names, total, is_paged, has_previous, has_next, edges: edges.collect() })
}

fn bad_bounds((name, _): Names) -> String {
    format!("{name} needs either `first` or `last`, from 1 to {LARGEST_PAGE}")
}

impl<'w> Object<'w> for Connection<'w> {
    fn type_name(&self) -> &'static str {
        self.names.0
    }

    fn field(&self, name: &str, _: &Arguments) -> Resolved<'w> {
        let edge = |edge: &Edge<'w>| {
            let common = [("cursor", leaf(cursor(edge))), ("node", edge.node.clone())];
            record(self.names.1, [&common, edge.extra.as_slice()].concat())
        };
        let is_search = self.names == names!("SearchResultItem");
        Ok(match name {
            "totalCount" if !is_search => leaf(self.total),
            "issueCount" if is_search => leaf(self.total),
            "nodes" | "edges" | "pageInfo" if !self.is_paged => return Err(bad_bounds(self.names)),
            "nodes" => Output::List(self.edges.iter().map(|edge| edge.node.clone()).collect()),
            "edges" => Output::List(self.edges.iter().map(edge).collect()),
            "pageInfo" => record(
                "PageInfo",
                [
                    ("hasNextPage", leaf(self.has_next)),
                    ("hasPreviousPage", leaf(self.has_previous)),
                    ("startCursor", leaf(self.edges.first().map(cursor))),
                    ("endCursor", leaf(self.edges.last().map(cursor))),
                ],
            ),
            _ => return self.no_field(name),
        })
    }
}

fn cursor(edge: &Edge<'_>) -> String {
    STANDARD.encode(format!("{}:{}", edge.key.0, edge.key.1))
}

fn cursor_argument(arguments: &Arguments, name: &str) -> Result<Option<Key>, String> {
    let parse = |cursor: &str| {
        let text = String::from_utf8(STANDARD.decode(cursor).ok()?).ok()?;
        let (major, minor) = text.split_once(':')?;
        major.parse().ok().zip(minor.parse().ok())
    };
    let key = |text: String| parse(&text).ok_or_else(|| format!("`{text}` is not a valid cursor"));
    arguments.optional(name)?.map(key).transpose()
}
