//! `Mutation`: reactions, pinning and transferring issues, and the merge queue.

use serde::Deserialize;

use super::arguments::Arguments;
use super::output::{Output, Resolved, leaf, null, object, record, refused};
use super::repository::Repository;
use super::root::unresolved;
use super::thread::ThreadNode;
use crate::sim::world::{Caller, NodeKind, World, parse_node_id};
use crate::sim::{EffectKind, SimError};

const MOST_PINNED: usize = 3;
/// In GraphQL's spelling, and in REST's.
const REACTIONS: [(&str, &str); 8] = [
    ("THUMBS_UP", "+1"),
    ("THUMBS_DOWN", "-1"),
    ("LAUGH", "laugh"),
    ("HOORAY", "hooray"),
    ("CONFUSED", "confused"),
    ("HEART", "heart"),
    ("ROCKET", "rocket"),
    ("EYES", "eyes"),
];
const ARCHIVED: &str = "Repository was archived so is read-only.";

/// A project's index and a thread's number.
type Address = (usize, u64);

/// Where the thread now is, or the failure to answer with.
type Outcome<'w> = Result<Address, Output<'w>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Input {
    #[serde(alias = "issueId", alias = "pullRequestId", alias = "subjectId")]
    id: String,
    content: Option<String>,
    repository_id: Option<String>,
    create_labels_if_missing: Option<bool>,
    expected_head_oid: Option<String>,
    jump: Option<bool>,
    client_mutation_id: Option<String>,
}

struct Mutation<'w> {
    world: &'w mut World,
    caller: &'w Caller,
}

pub fn apply<'w>(
    world: &'w mut World,
    caller: &Caller,
    name: &str,
    arguments: &Arguments,
) -> Resolved<'w> {
    let input = || arguments.required::<Input>("input");
    let mut mutation = Mutation { world, caller };
    let (type_name, outcome) = match name {
        "__typename" => return Ok(leaf("Mutation")),
        "addReaction" => {
            let Input { id, content, client_mutation_id, .. } = input()?;
            let known = REACTIONS.iter().find(|(name, _)| content.as_deref() == Some(name));
            let (_, reaction) = known.ok_or("Argument 'content' has an invalid value")?;
            let payload =
                record("AddReactionPayload", [("clientMutationId", leaf(client_mutation_id))]);
            return Ok(mutation.react(&id, reaction).err().unwrap_or(payload));
        }
        "pinIssue" => ("PinIssuePayload", mutation.pin(&input()?.id, true)),
        "unpinIssue" => ("UnpinIssuePayload", mutation.pin(&input()?.id, false)),
        "transferIssue" => {
            let Input { id, repository_id, create_labels_if_missing: create, .. } = input()?;
            let to = repository_id.ok_or("Argument 'repositoryId' is required")?;
            ("TransferIssuePayload", mutation.transfer(&id, &to, create == Some(true)))
        }
        "enqueuePullRequest" => ("EnqueuePullRequestPayload", mutation.enqueue(&input()?)),
        "dequeuePullRequest" => ("DequeuePullRequestPayload", mutation.dequeue(&input()?.id)),
        _ => return Err(format!("Field '{name}' doesn't exist on type 'Mutation'")),
    };
    let (index, number) = match outcome {
        Ok(address) => address,
        Err(failure) => return Ok(failure),
    };
    let repository =
        Repository { site: &world.site, project: &world.projects[index], person: None };
    let node = repository.project.thread(number).map(|thread| ThreadNode { repository, thread });
    let subject = if name.ends_with("Issue") {
        ("issue", node.map_or_else(null, object))
    } else {
        let queued = node.zip(repository.project.repo.queue.entry(number));
        ("mergeQueueEntry", queued.map_or_else(null, |(node, entry)| node.queue_entry(entry)))
    };
    Ok(record(type_name, [subject, ("clientMutationId", leaf(input()?.client_mutation_id))]))
}

impl Mutation<'_> {
    /// It sends no webhook, and does not count as an update of the thread.
    fn react<'o>(&mut self, id: &str, reaction: &'static str) -> Outcome<'o> {
        let (kind, path) = parse_node_id(id).ok_or_else(|| unresolved(id))?;
        let (index, _) = self.locate(kind, id)?;
        let [_, number, item] = path[..] else { return Err(unresolved(id)) };
        let mut scene = self.world.scene_at(index, number).map_err(|_| unresolved(id))?;
        let is_there = match kind {
            NodeKind::Comment => scene.thread.comments.contains_key(&item),
            NodeKind::Review => scene.thread.reviews.contains_key(&item),
            NodeKind::InlineComment => scene.thread.inline_comments().any(|(_, it)| it.id == item),
            _ => false,
        };
        if !is_there {
            return Err(unresolved(id));
        }
        if !scene.thread.reactions.contains(&(item, reaction)) {
            scene.thread.reactions.push((item, reaction));
            scene.note_effect(EffectKind::Reacted(reaction.to_owned()));
        }
        Ok((index, number))
    }

    fn pin<'o>(&mut self, id: &str, pinned: bool) -> Outcome<'o> {
        let (index, number) = self.thread(NodeKind::Issue, id)?;
        let threads = self.world.projects[index].present_threads();
        let others_pinned = threads.filter(|it| it.pinned && it.number != number).count();
        if pinned && others_pinned >= MOST_PINNED {
            return Err(refused("Maximum 3 pinned issues per repository"));
        }
        let mut scene = self.world.scene_at(index, number).map_err(|_| unresolved(id))?;
        if scene.set_pinned(&scene.site.bot.clone(), pinned) {
            scene.note_effect(if pinned { EffectKind::Pinned } else { EffectKind::Unpinned });
        }
        Ok((index, number))
    }

    /// An installation sees one organisation, so an issue cannot leave it.
    fn transfer<'o>(&mut self, id: &str, repository: &str, create_labels: bool) -> Outcome<'o> {
        let (from, number) = self.thread(NodeKind::Issue, id)?;
        let (to, _) = self.locate(NodeKind::Repository, repository)?;
        let world = &mut *self.world;
        if [from, to].iter().any(|it| !world.may_write(*it, self.caller, &["contents"])) {
            return Err(Output::Forbidden(self.caller.refusal()));
        }
        if from == to {
            return Err(refused("The issue is already in that repository"));
        }
        if world.projects[from].repo.private && !world.projects[to].repo.private {
            return Err(refused("A private issue cannot move to a public repository"));
        }
        let moved =
            world.transfer_issue(&world.site.bot.clone(), (from, number), to, create_labels);
        let new_number = moved.map_err(|_| refused("The issue could not be transferred"))?;
        let effect = EffectKind::Transferred(world.projects[to].repo.name.to_string());
        world.site.note_effect(&world.projects[from].repo, Some(number), effect);
        Ok((to, new_number))
    }

    fn enqueue<'o>(&mut self, input: &Input) -> Outcome<'o> {
        let (index, number) = self.thread(NodeKind::PullRequest, &input.id)?;
        let mut scene = self.world.scene_at(index, number).map_err(|_| unresolved(&input.id))?;
        let head = scene.thread.pull.as_ref().map(|pull| pull.head.to_string());
        if input.expected_head_oid.is_some() && input.expected_head_oid != head {
            return Err(refused("Head branch was modified. Review and try the merge again."));
        }
        if scene.thread.pull.as_ref().is_some_and(|pull| pull.stack.is_some()) {
            return Err(refused("This mutation does not support stacked pull requests."));
        }
        match scene.enqueue(&scene.site.bot.clone(), input.jump == Some(true)) {
            Ok(()) => scene.note_effect(EffectKind::Enqueued),
            Err(SimError::NotMergeable(_, why)) => return Err(refused(&why)),
            Err(_) => return Err(unresolved(&input.id)),
        }
        self.world.settle(index);
        Ok((index, number))
    }

    fn dequeue<'o>(&mut self, id: &str) -> Outcome<'o> {
        let (index, number) = self.thread(NodeKind::PullRequest, id)?;
        let mut scene = self.world.scene_at(index, number).map_err(|_| unresolved(id))?;
        let left = scene.dequeue(&scene.site.bot.clone());
        left.map_err(|_| refused("Pull request is not in the merge queue"))?;
        scene.note_effect(EffectKind::Dequeued);
        self.world.settle(index);
        Ok((index, number))
    }

    fn thread<'o>(&mut self, kind: NodeKind, id: &str) -> Outcome<'o> {
        let (index, number) = self.locate(kind, id)?;
        self.world.keep_version(index);
        let thread = number.and_then(|number| self.world.projects[index].thread(number));
        let found = thread.filter(|thread| thread.node_kind() == kind);
        found.map(|thread| (index, thread.number)).ok_or_else(|| unresolved(id))
    }

    /// The project that a node is in, if it can be written to, and any thread number in its id.
    fn locate<'o>(&self, kind: NodeKind, id: &str) -> Result<(usize, Option<u64>), Output<'o>> {
        let (_, path) =
            parse_node_id(id).filter(|it| it.0 == kind).ok_or_else(|| unresolved(id))?;
        let permission = if kind == NodeKind::PullRequest { "pull_requests" } else { "issues" };
        let index = path.first().and_then(|repo| self.world.index_of_id(*repo));
        match index.filter(|index| self.world.is_visible(*index, self.caller)) {
            None => Err(unresolved(id)),
            Some(index) if !self.world.may_write(index, self.caller, &[permission]) => {
                Err(Output::Forbidden(self.caller.refusal()))
            }
            Some(index) if self.world.projects[index].repo.archived => Err(refused(ARCHIVED)),
            Some(index) => Ok((index, path.get(1).copied())),
        }
    }
}
