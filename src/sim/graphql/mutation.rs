//! `Mutation`: pinning and transferring issues.

use serde::Deserialize;

use super::arguments::Arguments;
use super::output::{Output, Resolved, leaf, null, object, record};
use super::repository::Repository;
use super::root::unresolved;
use super::thread::ThreadNode;
use crate::sim::EffectKind;
use crate::sim::world::{NodeKind, World, parse_node_id};

const MOST_PINNED: usize = 3;
const ARCHIVED: &str = "Repository was archived so is read-only.";

/// A project's index and a thread's number.
type Address = (usize, u64);

/// Where the issue now is, or the failure to answer with.
type Outcome<'w> = Result<Address, Output<'w>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Input {
    issue_id: String,
    repository_id: Option<String>,
    create_labels_if_missing: Option<bool>,
    client_mutation_id: Option<String>,
}

struct Mutation<'w> {
    world: &'w mut World,
    installation: u64,
}

pub fn apply<'w>(
    world: &'w mut World,
    installation: u64,
    name: &str,
    arguments: &Arguments,
) -> Resolved<'w> {
    let type_name = match name {
        "__typename" => return Ok(leaf("Mutation")),
        "pinIssue" => "PinIssuePayload",
        "unpinIssue" => "UnpinIssuePayload",
        "transferIssue" => "TransferIssuePayload",
        _ => return Err(format!("Field '{name}' doesn't exist on type 'Mutation'")),
    };
    let input: Input = arguments.required("input")?;
    let mut mutation = Mutation { world, installation };
    let outcome = if name == "transferIssue" {
        let to = input.repository_id.as_ref().ok_or("Argument 'repositoryId' is required")?;
        mutation.transfer(&input.issue_id, to, input.create_labels_if_missing == Some(true))
    } else {
        mutation.pin(&input.issue_id, name == "pinIssue")
    };
    let (index, number) = match outcome {
        Ok(address) => address,
        Err(failure) => return Ok(failure),
    };
    let repository = Repository { site: &world.site, project: &world.projects[index] };
    let thread = repository.project.thread(number);
    let issue = thread.map_or_else(null, |thread| object(ThreadNode { repository, thread }));
    Ok(record(type_name, [("issue", issue), ("clientMutationId", leaf(input.client_mutation_id))]))
}

impl Mutation<'_> {
    fn pin<'o>(&mut self, id: &str, pinned: bool) -> Outcome<'o> {
        let (index, number) = self.issue(id)?;
        let threads = self.world.projects[index].present_threads();
        let others_pinned = threads.filter(|it| it.pinned && it.number != number).count();
        if pinned && others_pinned >= MOST_PINNED {
            return Err(Output::Refused("Maximum 3 pinned issues per repository"));
        }
        let mut scene = self.world.scene_at(index, number).map_err(|_| unresolved(id))?;
        if scene.set_pinned(&scene.site.bot.clone(), pinned) {
            scene.note_effect(if pinned { EffectKind::Pinned } else { EffectKind::Unpinned });
        }
        Ok((index, number))
    }

    /// An installation sees one organisation, so an issue cannot leave it.
    fn transfer<'o>(&mut self, id: &str, repository: &str, create_labels: bool) -> Outcome<'o> {
        let (from, number) = self.issue(id)?;
        let (to, _) = self.locate(NodeKind::Repository, repository)?;
        let world = &mut *self.world;
        if from == to {
            return Err(Output::Refused("The issue is already in that repository"));
        }
        if world.projects[from].repo.private && !world.projects[to].repo.private {
            return Err(Output::Refused("A private issue cannot move to a public repository"));
        }
        let moved =
            world.transfer_issue(&world.site.bot.clone(), (from, number), to, create_labels);
        let new_number =
            moved.map_err(|_| Output::Refused("The issue could not be transferred"))?;
        let effect = EffectKind::Transferred(world.projects[to].repo.name.to_string());
        world.site.note_effect(&world.projects[from].repo, Some(number), effect);
        Ok((to, new_number))
    }

    fn issue<'o>(&self, id: &str) -> Outcome<'o> {
        let (index, number) = self.locate(NodeKind::Issue, id)?;
        let thread = number.and_then(|number| self.world.projects[index].thread(number));
        let issue = thread.filter(|thread| thread.pull.is_none());
        issue.map(|issue| (index, issue.number)).ok_or_else(|| unresolved(id))
    }

    /// The project that a node is in, if it can be written to, and any thread number in its id.
    fn locate<'o>(&self, kind: NodeKind, id: &str) -> Result<(usize, Option<u64>), Output<'o>> {
        let (_, path) =
            parse_node_id(id).filter(|it| it.0 == kind).ok_or_else(|| unresolved(id))?;
        let index = path.first().and_then(|repo| self.world.index_of_id(*repo));
        match index.filter(|index| self.world.is_visible(*index, self.installation)) {
            None => Err(unresolved(id)),
            Some(index) if self.world.projects[index].repo.archived => {
                Err(Output::Refused(ARCHIVED))
            }
            Some(index) => Ok((index, path.get(1).copied())),
        }
    }
}
