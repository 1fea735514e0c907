//! Opening issues, and opening, updating and merging pull requests.

use serde::Deserialize;
use serde_json::json;

use super::update::check_texts;
use crate::sim::activity::{Landing, Scene};
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::thread_url;
use crate::sim::world::{NOT_MERGEABLE, Pull, Site, Thread, World};
use crate::sim::{Assumption, EffectKind, MergeMethod};

#[derive(Deserialize)]
struct NewPull {
    title: String,
    head: String,
    base: String,
    body: Option<String>,
    #[serde(default)]
    draft: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewMerge {
    pub sha: Option<String>,
    pub merge_action: Option<String>,
    merge_method: MergeMethod,
    commit_title: Option<String>,
    commit_message: Option<String>,
}

impl NewMerge {
    pub fn landing(&self, site: &Site) -> Landing {
        let (title, message) = (self.commit_title.clone(), self.commit_message.clone());
        Landing { by: site.bot.clone(), method: self.merge_method, title, message }
    }
}

#[derive(Default, Deserialize)]
struct BranchUpdate {
    expected_head_sha: Option<String>,
}

/// Refuses a head with no commits of its own, but not one whose commits change nothing.
pub fn create(world: &mut World, index: usize, request: &Request) -> Answer {
    let NewPull { title, head, base, body, draft } = request.json()?;
    check_texts(Some(&title), body.as_deref())?;
    let (project, body) = (&world.projects[index], body.unwrap_or_default());
    let (repo, org) = (&project.repo, project.repo.name.org());
    let own = head.split_once(':').filter(|(owner, _)| owner.eq_ignore_ascii_case(org));
    let branch = own.map_or(head.as_str(), |(_, branch)| branch);
    let tip = |field: &str, name: &str| {
        let invalid = || Reply::invalid("PullRequest", field, &format!("{field} is invalid"));
        repo.branches.get(name).copied().ok_or_else(invalid)
    };
    let mut pull = Pull::new(repo, tip("head", branch)?, &base, tip("base", &base)?);
    let open = project.present_threads().filter(|thread| thread.closed_at.is_none());
    let is_same = |it: &Pull| it.base == base && it.branch.as_deref() == Some(branch);
    if open.filter_map(|thread| thread.pull.as_ref()).any(is_same) {
        return Err(refusal(&format!("A pull request already exists for {org}:{branch}.")));
    }
    if pull.size.commits.is_empty() {
        return Err(refusal(&format!("No commits between {base} and {branch}")));
    }
    (pull.draft, pull.branch) = (draft, Some(branch.to_owned()));
    pull.list_files(repo);

    let (number, bot) = (world.next_number(index), world.site.bot.clone());
    let thread = Thread::new(&mut world.site, number, bot, &title, &body);
    let opened = world.open(index, Thread { pull: Some(pull), ..thread });
    opened.map_err(|error| refusal(&error.to_string()))?;
    let mut scene = super::scene(world, index, number)?;
    scene.note_effect(EffectKind::PullRequestOpened { number, base, title, body });
    let pull = scene.thread.pull().map_err(|_| Reply::not_found())?;
    Ok(Reply::json(201, scene.payloads().pull_request(scene.thread, pull)))
}

pub fn create_issue(world: &mut World, index: usize, request: &Request) -> Answer {
    #[derive(Deserialize)]
    struct NewIssue {
        title: String,
        body: Option<String>,
    }
    let NewIssue { title, body } = request.json()?;
    check_texts(Some(&title), body.as_deref())?;
    let (number, bot) = (world.next_number(index), world.site.bot.clone());
    let thread = Thread::new(&mut world.site, number, bot, &title, &body.unwrap_or_default());
    world.open(index, thread).map_err(|error| refusal(&error.to_string()))?;
    let scene = super::scene(world, index, number)?;
    Ok(Reply::json(201, scene.payloads().issue(scene.thread)))
}

fn refusal(message: &str) -> Reply {
    Reply::unprocessable(json!({"resource": "PullRequest", "code": "custom", "message": message}))
}

/// Nothing guards the base: whatever its tip is now gets the merge.
pub fn merge(scene: &mut Scene<'_>, request: &Request) -> Answer {
    let candidate = scene.candidate().map_err(|_| Reply::not_found())?;
    let new: NewMerge = request.json_or_default()?;
    if candidate.pull.stack.is_some() {
        return Err(Reply::error(403, "A stacked pull request must be merged asynchronously."));
    }
    let expected = new.sha.clone().filter(|_| !candidate.site.quirks.breaks(Assumption::MovedHead));
    if expected.is_some_and(|sha| sha != candidate.pull.head.to_string()) {
        return Err(Reply::error(409, "Head branch was modified. Review and try the merge again."));
    }
    let (site, base) = (candidate.site, &candidate.pull.base);
    let last = site.merges.iter().rfind(|it| it.repo == candidate.repo.name && it.base == *base);
    if last.is_some_and(|last| site.now() < last.at + site.quirks.base_settles_in) {
        return Err(Reply::error(405, "Base branch was modified. Review and try the merge again."));
    }
    if let Some(why) = candidate.refusal_to_merge(new.merge_method) {
        return Err(Reply::error(405, &why));
    }
    let landing = new.landing(site);
    let sha = scene.merge(&landing).map_err(|_| Reply::error(405, NOT_MERGEABLE))?;
    scene.note_effect(EffectKind::Merged(landing.method));
    let message = "Pull Request successfully merged";
    Ok(Reply::json(200, json!({"sha": sha, "merged": true, "message": message})))
}

/// The answer does not name the new head.
pub fn update_branch(scene: &mut Scene<'_>, request: &Request) -> Answer {
    let pull = scene.thread.pull().map_err(|_| Reply::not_found())?;
    let BranchUpdate { expected_head_sha } = request.json_or_default()?;
    if pull.branch.is_none() && !pull.maintainer_can_modify {
        return Err(Reply::error(403, "user doesn't have permission to update head repository"));
    }
    if expected_head_sha.is_some_and(|sha| sha != pull.head.to_string()) {
        return Err(Reply::error(422, "expected head sha didn't match current head ref."));
    }
    scene.update_branch(&scene.site.bot.clone()).map_err(|why| Reply::error(422, why))?;
    scene.note_effect(EffectKind::BranchUpdated);
    let url = thread_url(scene.repo, scene.thread);
    Ok(Reply::json(202, json!({"message": "Updating pull request branch.", "url": url})))
}
