//! GraphQL node ids. Each spells out where its node lives, so finding it needs no index.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Repository,
    Issue,
    PullRequest,
    Comment,
    Review,
    InlineComment,
    Event,
    /// Has an id, but cannot be fetched by it.
    Other,
}

const PREFIXES: [(NodeKind, &str); 7] = [
    (NodeKind::Repository, "R"),
    (NodeKind::Issue, "I"),
    (NodeKind::PullRequest, "PR"),
    (NodeKind::Comment, "IC"),
    (NodeKind::Review, "PRR"),
    (NodeKind::InlineComment, "PRRC"),
    (NodeKind::Event, "E"),
];

/// `path` is the repository's id, the thread's number and the item's id, as far as they apply.
pub fn node_id(kind: NodeKind, path: &[u64]) -> String {
    let prefix = PREFIXES.iter().find(|(it, _)| *it == kind).map_or("N", |(_, prefix)| prefix);
    let path: Vec<_> = path.iter().map(u64::to_string).collect();
    format!("{prefix}_{}", URL_SAFE_NO_PAD.encode(path.join(".")))
}

pub fn parse_node_id(id: &str) -> Option<(NodeKind, Vec<u64>)> {
    let (prefix, path) = id.split_once('_')?;
    let (kind, _) = PREFIXES.iter().find(|(_, it)| *it == prefix)?;
    let path = String::from_utf8(URL_SAFE_NO_PAD.decode(path).ok()?).ok()?;
    Some((*kind, path.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?))
}
