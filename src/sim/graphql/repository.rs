//! `Repository`.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::arguments::Arguments;
use super::connection::{self, Names, id_key, names};
use super::git::git_object;
use super::output::{Object, Output, Resolved, constant, database_id, leaf, null, object, record};
use super::people::actor;
use super::thread::ThreadNode;
use crate::domain::{Label, Login};
use crate::sim::fixture::DEFAULT_BRANCH;
use crate::sim::payload::{opaque_id, repo_url};
use crate::sim::world::{Account, Milestone, Oid, Project, RepoLabel, Site, Thread};
use crate::sim::{MergeMethod, Permission};

#[derive(Clone, Copy)]
pub struct Repository<'w> {
    pub site: &'w Site,
    pub project: &'w Project,
    /// Who is reading, unless it is the App.
    pub person: Option<&'w Account>,
}

#[derive(Default, Deserialize)]
struct Order {
    field: OrderField,
    direction: Direction,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum OrderField {
    #[default]
    CreatedAt,
    UpdatedAt,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Direction {
    #[default]
    Asc,
    Desc,
}

impl<'w> Object<'w> for Repository<'w> {
    fn type_name(&self) -> &'static str {
        "Repository"
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let repo = &self.project.repo;
        let is_pull = |thread: &Thread| thread.pull.is_some();
        Ok(match name {
            "id" => leaf(repo.node_id()),
            "databaseId" => database_id(repo.id),
            "name" => leaf(repo.name.name()),
            "nameWithOwner" => leaf(&repo.name),
            "owner" => actor(&self.site.org_of(repo).account),
            "url" => leaf(repo_url(repo)),
            "isPrivate" => leaf(repo.private),
            "pushedAt" => leaf(repo.pushed_at),
            "isArchived" => leaf(repo.archived),
            "mergeCommitAllowed" => leaf(repo.merge_methods.contains(&MergeMethod::Merge)),
            "squashMergeAllowed" => leaf(repo.merge_methods.contains(&MergeMethod::Squash)),
            "rebaseMergeAllowed" => leaf(repo.merge_methods.contains(&MergeMethod::Rebase)),
            // An App has none.
            "viewerPermission" => (self.person)
                .and_then(|person| self.site.effective_permission(repo, &person.login))
                .map_or_else(null, |permission| constant(permission.as_str())),
            "defaultBranchRef" => self.branch(DEFAULT_BRANCH),
            "ref" => self.branch(&arguments.required::<String>("qualifiedName")?),
            "object" => self.find_object(arguments)?.map_or_else(null, |it| git_object(repo, it)),
            "issueOrPullRequest" => self.thread(arguments, "an issue or pull request", |_| true)?,
            "pullRequest" => self.thread(arguments, "a PullRequest", is_pull)?,
            "issue" => self.thread(arguments, "an Issue", |it| !is_pull(it))?,
            "pullRequests" => self.threads(names!("PullRequest"), arguments, is_pull)?,
            "issues" => self.threads(names!("Issue"), arguments, |it| !is_pull(it))?,
            "labels" => labels(repo.labels.values(), arguments)?,
            "milestones" => {
                let in_state = arguments.filter("states")?;
                let wanted = repo.milestones.iter().filter(|_| in_state("open"));
                connection::listing(names!("Milestone"), wanted, arguments, milestone)?
            }
            "collaborators" => self.collaborators(arguments)?,
            _ => return self.no_field(name),
        })
    }
}

impl<'w> Repository<'w> {
    pub fn is_viewer(self, account: &Account) -> bool {
        account == self.person.unwrap_or(&self.site.bot)
    }

    fn thread(
        self,
        arguments: &Arguments,
        what: &str,
        fits: impl Fn(&Thread) -> bool,
    ) -> Resolved<'w> {
        let number: i32 = arguments.required("number")?;
        let thread = u64::try_from(number).ok().and_then(|number| self.project.thread(number));
        Ok(match thread.filter(|thread| fits(thread)) {
            Some(thread) => object(ThreadNode { repository: self, thread }),
            None => {
                Output::Missing(format!("Could not resolve to {what} with the number of {number}."))
            }
        })
    }

    fn threads(
        self,
        names: Names,
        arguments: &Arguments,
        fits: impl Fn(&Thread) -> bool,
    ) -> Resolved<'w> {
        let in_state = arguments.filter("states")?;
        let order: Order = arguments.optional("orderBy")?.unwrap_or_default();
        let base: Option<String> = arguments.optional("baseRefName")?;
        let on_base = |thread: &Thread| {
            base.is_none() || thread.pull.as_ref().map(|pull| &pull.base) == base.as_ref()
        };
        // By name alone, so a fork's branch matches too.
        let head: Option<String> = arguments.optional("headRefName")?;
        let from_head =
            |thread: &Thread| head.as_ref().is_none_or(|it| *it == thread.head_branch());
        // Any one of them is enough.
        let labels = arguments.list("labels")?;
        let has_label = |thread: &Thread| {
            let is_on = |name: &String| thread.labels.iter().any(|it| it.name == Label::new(name));
            labels.as_ref().is_none_or(|names| names.iter().any(is_on))
        };
        let key = |thread: &Thread| {
            let time = match order.field {
                OrderField::CreatedAt => thread.created_at,
                OrderField::UpdatedAt => thread.updated_at,
            };
            let (second, number) = (time.as_second(), thread.number.cast_signed());
            match order.direction {
                Direction::Asc => (second, number),
                Direction::Desc => (-second, -number),
            }
        };
        let threads = self.project.present_threads();
        let wanted = threads.filter(|it| fits(it) && in_state(it.state()) && on_base(it));
        let wanted = wanted.filter(|it| from_head(it) && has_label(it));
        let items = wanted.map(|thread| (key(thread), thread)).collect();
        let node = |thread| object(ThreadNode { repository: self, thread });
        connection::keyed(names, items, arguments, node)
    }

    fn collaborators(self, arguments: &Arguments) -> Resolved<'w> {
        let (site, repo) = (self.site, &self.project.repo);
        if self.person.is_some_and(|person| !site.can_push(repo, &person.login)) {
            let message = "You do not have permission to view repository collaborators.";
            return Ok(Output::Forbidden(message));
        }
        let only: Option<Login> = arguments.optional("login")?;
        let logins: BTreeSet<&Login> = match &only {
            Some(login) => BTreeSet::from([login]),
            None => repo.collaborators.keys().chain(site.org_of(repo).members.keys()).collect(),
        };
        let items = logins.into_iter().filter_map(|login| {
            let user = site.known_account(login)?;
            Some((id_key(user.id), (user, site.permission(repo, login)?)))
        });
        let edge = |(user, permission): (&'w Account, Permission)| {
            (actor(user), vec![("permission", constant(permission.as_str()))])
        };
        let names = names!("RepositoryCollaborator");
        connection::with_edge_fields(names, items.collect(), arguments, edge)
    }

    fn find_object(self, arguments: &Arguments) -> Result<Option<Oid>, String> {
        let repo = &self.project.repo;
        if let Some(oid) = arguments.optional::<String>("oid")? {
            return Oid::parse(&oid)
                .map(Some)
                .ok_or_else(|| format!("`{oid}` is not a GitObjectID"));
        }
        let expression: String = arguments.optional("expression")?.unwrap_or_default();
        Ok(match expression.split_once(':') {
            Some((revision, path)) => {
                let entry = repo.resolve(revision).and_then(|root| repo.git.entry(root, path));
                entry.map(|entry| entry.oid)
            }
            None => repo.resolve(&expression),
        })
    }
}

pub fn labels<'w>(
    labels: impl Iterator<Item = &'w RepoLabel>,
    arguments: &Arguments,
) -> Resolved<'w> {
    let items = labels.map(|label| (id_key(label.id), label)).collect();
    connection::keyed(names!("Label"), items, arguments, label)
}

pub fn label<'w>(label: &RepoLabel) -> Output<'w> {
    record(
        "Label",
        [
            ("id", leaf(opaque_id(label.id))),
            ("name", leaf(&label.name)),
            ("color", leaf(&label.color)),
            ("description", leaf(Some(&label.description).filter(|it| !it.is_empty()))),
        ],
    )
}

pub fn milestone<'w>(milestone: &Milestone) -> Output<'w> {
    record(
        "Milestone",
        [
            ("id", leaf(opaque_id(milestone.id))),
            ("number", leaf(milestone.number)),
            ("title", leaf(&milestone.title)),
            ("state", leaf("OPEN")),
        ],
    )
}
