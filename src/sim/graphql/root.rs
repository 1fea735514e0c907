//! `Query`: where a caller starts reading.

use super::arguments::Arguments;
use super::output::{Object, Output, Resolved, object};
use super::repository::Repository;
use super::search::search;
use super::thread::ThreadNode;
use super::{checks, people};
use crate::domain::RepoName;
use crate::sim::world::{Caller, NodeKind, World, parse_node_id};

const MOST_IDS: usize = 100;

pub struct Root<'w> {
    pub world: &'w World,
    pub caller: &'w Caller,
}

impl<'w> Object<'w> for Root<'w> {
    fn type_name(&self) -> &'static str {
        "Query"
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        match name {
            "node" => Ok(self.node(&arguments.required::<String>("id")?)),
            "nodes" => match arguments.list("ids")? {
                Some(ids) if ids.len() <= MOST_IDS => {
                    Ok(Output::List(ids.iter().map(|id| self.node(id)).collect()))
                }
                _ => Err(format!("`ids` must list at most {MOST_IDS} node ids")),
            },
            "repository" => {
                let owner: String = arguments.required("owner")?;
                let name = format!("{owner}/{}", arguments.required::<String>("name")?);
                let index = self.world.index_of(&RepoName::new(&name)).ok();
                if index.is_some_and(|index| self.world.projects[index].repo.behind_allow_list) {
                    return Ok(Output::Forbidden("The organization has an IP allow list enabled"));
                }
                let missing = format!("Could not resolve to a Repository with the name '{name}'.");
                Ok(self.repository(index).map_or(Output::Missing(missing), object))
            }
            "user" => Ok(people::user(&self.world.site, &arguments.required("login")?)),
            "viewer" => Ok(people::viewer(&self.world.site, self.caller.person())),
            "search" => {
                let visible =
                    (0..self.world.projects.len()).filter_map(|at| self.repository(Some(at)));
                search(visible, arguments)
            }
            _ => self.no_field(name),
        }
    }
}

impl<'w> Root<'w> {
    fn repository(&self, index: Option<usize>) -> Option<Repository<'w>> {
        let index = index.filter(|index| self.world.is_visible(*index, self.caller))?;
        let (site, person) = (&self.world.site, self.caller.person());
        Some(Repository { site, project: &self.world.projects[index], person })
    }

    fn node(&self, id: &str) -> Output<'w> {
        self.find(id).or_else(|| self.find_check_suite(id)).unwrap_or_else(|| unresolved(id))
    }

    /// Its id does not say where it is, so each open head is searched. The ids of comments, which
    /// are often asked for after they are gone, spare that.
    fn find_check_suite(&self, id: &str) -> Option<Output<'w>> {
        let projects = (0..self.world.projects.len()).filter(|_| parse_node_id(id).is_none());
        projects.filter_map(|at| self.repository(Some(at))).find_map(
            |Repository { project, .. }| {
                let heads =
                    project.present_threads().filter_map(|thread| Some(thread.pull.as_ref()?.head));
                heads
                    .flat_map(|head| checks::suites_by_id(&project.repo, head))
                    .find(|it| it.0 == id)
                    .map(|it| it.1)
            },
        )
    }

    fn find(&self, id: &str) -> Option<Output<'w>> {
        let (kind, path) = parse_node_id(id)?;
        let repository = self.repository(self.world.index_of_id(*path.first()?))?;
        if kind == NodeKind::Repository {
            return Some(object(repository));
        }
        let thread = repository.project.thread(*path.get(1)?)?;
        let node = ThreadNode { repository, thread };
        Some(match (kind, path.get(2)) {
            (_, None) if kind == thread.node_kind() => object(node),
            (NodeKind::Comment, Some(id)) => node.comment(thread.comments.get(id)?),
            (NodeKind::Review, Some(id)) => node.review(thread.reviews.get(id)?),
            (NodeKind::Event, Some(id)) => node.event(thread.events.get(id)?),
            (NodeKind::InlineComment, Some(id)) => {
                let (review, comment) = thread.inline_comments().find(|(_, it)| it.id == *id)?;
                node.inline_comment(review, comment)
            }
            _ => return None,
        })
    }
}

pub fn unresolved<'w>(id: &str) -> Output<'w> {
    Output::Missing(format!("Could not resolve to a node with the global id of '{id}'"))
}
