//! Searching issues and pull requests, by qualifiers only.

use std::collections::BTreeMap;

use super::arguments::Arguments;
use super::connection::{capped, names};
use super::output::{Resolved, object};
use super::repository::Repository;
use super::thread::ThreadNode;
use crate::sim::world::Reviewer;

const MOST_RESULTS: usize = 1000;

#[derive(Clone, Copy)]
enum Term<'q> {
    Repo(&'q str),
    Org(&'q str),
    IsPull(bool),
    IsOpen(bool),
    IsMerged(bool),
    Author(&'q str),
    App(&'q str),
    ReviewRequested(&'q str),
}

pub fn search<'w>(
    repositories: impl Iterator<Item = Repository<'w>>,
    arguments: &Arguments,
) -> Resolved<'w> {
    if arguments.required::<String>("type")? != "ISSUE" {
        return Err("Only searches of type ISSUE are simulated".to_owned());
    }
    let query: String = arguments.required("query")?;
    let mut groups: BTreeMap<&str, Vec<Term<'_>>> = BTreeMap::new();
    for word in query.split_whitespace() {
        // GitHub would take it for text to find, which would hide a mistake.
        let term =
            Term::parse(word).ok_or_else(|| format!("Searching `{word}` is not simulated"))?;
        groups.entry(term.group().unwrap_or(word)).or_default().push(term);
    }
    let threads = repositories.flat_map(|repository| {
        repository.project.present_threads().map(move |thread| ThreadNode { repository, thread })
    });
    let found =
        threads.filter(|node| groups.values().all(|terms| terms.iter().any(|it| it.holds(*node))));
    capped(names!("SearchResultItem"), found.collect(), MOST_RESULTS, arguments, object)
}

impl<'q> Term<'q> {
    fn parse(word: &'q str) -> Option<Self> {
        Some(match word.split_once(':')? {
            ("repo", name) => Self::Repo(name),
            ("org", name) => Self::Org(name),
            ("is" | "type", kind @ ("pr" | "issue")) => Self::IsPull(kind == "pr"),
            ("is" | "state", state @ ("open" | "closed")) => Self::IsOpen(state == "open"),
            ("is", state @ ("merged" | "unmerged")) => Self::IsMerged(state == "merged"),
            ("author", login) => login.strip_prefix("app/").map_or(Self::Author(login), Self::App),
            ("review-requested", login) => Self::ReviewRequested(login),
            _ => return None,
        })
    }

    /// Terms of one group are alternatives.
    fn group(self) -> Option<&'static str> {
        match self {
            Self::Repo(_) | Self::Org(_) => Some("scope"),
            Self::Author(_) | Self::App(_) => Some("author"),
            _ => None,
        }
    }

    fn holds(self, node: ThreadNode<'_>) -> bool {
        let (repo, thread) = (&node.repo().name, node.thread);
        let author = thread.author.login.as_str();
        match self {
            Self::Repo(name) => repo.as_str().eq_ignore_ascii_case(name),
            Self::Org(name) => repo.org().eq_ignore_ascii_case(name),
            Self::IsPull(wanted) => thread.pull.is_some() == wanted,
            Self::IsOpen(wanted) => thread.closed_at.is_none() == wanted,
            Self::IsMerged(wanted) => {
                thread.pull.as_ref().is_some_and(|it| it.merge.is_some() == wanted)
            }
            Self::Author(login) => author.eq_ignore_ascii_case(login),
            Self::App(slug) => author.eq_ignore_ascii_case(&format!("{slug}[bot]")),
            Self::ReviewRequested(login) => {
                let mut requested = thread.pull.iter().flat_map(|pull| &pull.requested);
                requested.any(|reviewer| includes(reviewer, login))
            }
        }
    }
}

/// A request to a team counts for each of its members.
fn includes(reviewer: &Reviewer, login: &str) -> bool {
    let users = match reviewer {
        Reviewer::User(user) => std::slice::from_ref(user),
        Reviewer::Team(team) => &team.members,
    };
    users.iter().any(|user| user.login.as_str().eq_ignore_ascii_case(login))
}
