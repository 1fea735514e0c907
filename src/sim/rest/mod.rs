//! Routes REST requests.

mod actions;
mod app;
mod background;
mod branches;
mod checks;
mod commits;
mod dispatches;
mod git;
mod issues;
mod labels;
mod listings;
mod orgs;
mod paging;
mod people;
mod permissions;
mod pulls;
mod pushes;
mod refs;
mod reviewers;
mod reviews;
mod update;

pub use self::branches::rules as branch_rules;
use super::activity::Scene;
use super::http::{Answer, Reply, Request};
use super::world::{Caller, Repo, Site, World};
use crate::domain::RepoName;

pub fn as_app(world: &mut World, request: &Request) -> Answer {
    let segments = request.segments();
    let site = &mut world.site;
    match (request.method.as_str(), borrowed(&segments).as_slice()) {
        ("GET", ["app"]) => Ok(app::describe(site)),
        ("GET", ["app", "installations"]) => Ok(app::installations(site, request)),
        ("POST", ["app", "installations", id, "access_tokens"]) => app::token(site, integer(id)?),
        ("GET", ["app", "installations", id]) => app::installation(site, integer(id)?),
        ("GET", ["app", "hook", "config"]) => Ok(app::hook_config(site)),
        ("GET", ["app", "hook", "deliveries"]) => app::deliveries(site, request),
        ("POST", ["app", "hook", "deliveries", id, "attempts"]) => {
            app::redeliver(site, integer(id)?)
        }
        _ => Err(Reply::not_found()),
    }
}

pub fn with_token(world: &mut World, caller: &Caller, request: &Request) -> Answer {
    let segments = request.segments();
    let visible = |index: Option<usize>| {
        index.filter(|index| world.is_visible(*index, caller)).ok_or_else(Reply::not_found)
    };
    match (request.method.as_str(), borrowed(&segments).as_slice()) {
        ("GET", ["installation", "repositories"]) => {
            let installation = caller.installation();
            let installation = installation.ok_or_else(|| Reply::error(403, caller.refusal()))?;
            Ok(app::repositories(world, installation, request))
        }
        ("GET", ["user"]) => people::own_profile(&world.site, caller),
        ("GET", ["orgs", org, "members", user]) => {
            orgs::membership(&world.site, caller, [org, user], request)
        }
        ("GET", ["orgs", org, "members"]) => listings::members(&world.site, caller, org, request),
        ("GET", ["orgs", org, "teams"]) => listings::teams(&world.site, caller, org, request),
        // Every membership here is private.
        ("GET", ["orgs", _, "public_members", _]) => Err(Reply::not_found()),
        ("GET", ["orgs", org, "teams", slug, "members"]) => {
            orgs::team_members(&world.site, caller, [org, slug], request)
        }
        (_, ["repos", org, name, route @ ..]) => {
            let name = RepoName::new(&format!("{org}/{name}"));
            let index = visible(world.index_of(&name).ok())?;
            match &world.projects[index].repo {
                repo if repo.name != name => Ok(redirect(repo.id, request)),
                _ => in_repo(world, index, caller, route, request),
            }
        }
        (_, ["repositories", id, route @ ..]) => {
            let index = visible(world.index_of_id(integer(id)?))?;
            in_repo(world, index, caller, route, request)
        }
        _ => Err(Reply::not_found()),
    }
}

fn in_repo(
    world: &mut World,
    index: usize,
    caller: &Caller,
    route: &[&str],
    request: &Request,
) -> Answer {
    let repo = &world.projects[index].repo;
    permissions::check(world, index, caller, route, request)?;
    if !request.is_write() && route == ["actions", "runs"] {
        return actions::list(&world.site, &world.projects[index], request);
    }
    if !request.is_write() {
        return read(&world.site, repo, caller, route, request);
    }
    if repo.archived {
        return Err(Reply::error(403, "Repository was archived so is read-only."));
    }
    world.keep_version(index);
    let answer = write(world, index, route, request);
    world.settle(index);
    answer
}

fn read(site: &Site, repo: &Repo, caller: &Caller, route: &[&str], request: &Request) -> Answer {
    match route {
        [] => Ok(people::repository(site, repo, caller)),
        ["collaborators"] => Ok(listings::collaborators(site, repo, request)),
        ["collaborators", login, "permission"] => people::permission(site, repo, caller, login),
        ["labels"] => Ok(labels::list(site, repo, request)),
        ["compare", range @ ..] => git::compare(site, repo, &range.join("/"), request),
        ["git", "trees", sha] => git::tree(site, repo, sha, request),
        ["git", "blobs", sha] => git::blob(repo, sha),
        ["git", "commits", sha] => commits::read(site, repo, sha),
        ["git", "matching-refs", prefix @ ..] => {
            Ok(pushes::matching_refs(site, repo, &prefix.join("/")))
        }
        ["git", "tags", sha] => pushes::tag(site, repo, sha),
        ["activity"] => Ok(pushes::activity(repo, request)),
        ["git", "ref", name @ ..] => refs::read(site, repo, &name.join("/")),
        ["branches", name @ ..] => branches::describe(site, repo, &name.join("/")),
        ["rules", "branches", name @ ..] => {
            Ok(Reply::json(200, branches::rules(site, repo, &name.join("/")).into()))
        }
        ["pulls", _, "merge-async", uuid] => background::progress(site, uuid),
        _ => Err(Reply::not_found()),
    }
}

fn write(world: &mut World, index: usize, route: &[&str], request: &Request) -> Answer {
    let (site, repo) = (&mut world.site, &mut world.projects[index].repo);
    match (request.method.as_str(), route) {
        ("POST", ["git", "commits"]) => commits::create(site, repo, request),
        ("POST", ["git", "trees"]) => git::create_tree(site, repo, request),
        ("POST", ["merges"]) => commits::merge(site, repo, request),
        ("POST", ["git", "refs"]) => refs::create(site, repo, request),
        ("PATCH", ["git", "refs", name @ ..]) => refs::update(site, repo, &name.join("/"), request),
        ("DELETE", ["git", "refs", name @ ..]) => refs::delete(world, index, &name.join("/")),
        ("POST", ["labels"]) => labels::create(site, repo, request),
        ("PATCH", ["labels", name]) => {
            labels::update(site, &mut world.projects[index], name, request)
        }
        ("DELETE", ["labels", name]) => labels::delete(site, &mut world.projects[index], name),
        ("POST", ["issues"]) => pulls::create_issue(world, index, request),
        ("POST", ["pulls"]) => pulls::create(world, index, request),
        ("POST", ["statuses", sha]) => checks::create_status(world, index, sha, request),
        ("POST", ["check-runs"]) => checks::create_check_run(world, index, request),
        ("POST", ["dispatches"]) => dispatches::to_repository(world, index, request),
        ("POST", ["actions", "workflows", file, "dispatches"]) => {
            dispatches::to_workflow(world, index, file, request)
        }
        (method, ["issues", "comments", id]) => {
            let id = integer(id)?;
            let number = *repo.comment_threads.get(&id).ok_or_else(Reply::not_found)?;
            let scene = &mut scene(world, index, number)?;
            match method {
                "PATCH" => issues::edit_comment(scene, id, request),
                "DELETE" => Ok(issues::delete_comment(scene, id)),
                _ => Err(Reply::not_found()),
            }
        }
        (method, [section @ ("issues" | "pulls"), number, route @ ..]) => {
            let scene = &mut scene(world, index, integer(number)?)?;
            match (method, *section, route) {
                ("PATCH", "issues", []) => update::apply(scene, request),
                ("PUT", "pulls", ["merge"]) => pulls::merge(scene, request),
                ("PUT", "pulls", ["merge-async"]) => background::start(scene, index, request),
                ("PUT", "pulls", ["update-branch"]) => pulls::update_branch(scene, request),
                ("POST", "pulls", ["reviews"]) => reviews::create(scene, request),
                ("POST", "pulls", ["comments", id, "replies"]) => {
                    reviews::reply(scene, integer(id)?, request)
                }
                ("POST", "issues", ["comments"]) => issues::post_comment(scene, request),
                ("POST", "issues", ["labels"]) => issues::add_labels(scene, request),
                ("DELETE", "issues", ["labels", name]) => issues::remove_label(scene, name),
                ("POST", "issues", ["assignees"]) => issues::assign(scene, request),
                ("DELETE", "issues", ["assignees"]) => issues::unassign(scene, request),
                ("POST", "pulls", ["requested_reviewers"]) => reviewers::add(scene, request),
                ("DELETE", "pulls", ["requested_reviewers"]) => reviewers::remove(scene, request),
                _ => Err(Reply::not_found()),
            }
        }
        ("POST", ["actions", "runs", id, verb]) => {
            let run = repo.checks.run(integer(id)?).cloned().ok_or_else(Reply::not_found)?;
            match *verb {
                "cancel" => actions::cancel(site, repo, run),
                _ => actions::start(&mut scene(world, index, run.number)?, run, verb, request),
            }
        }
        _ => Err(Reply::not_found()),
    }
}

/// From a former name to the repository's id.
fn redirect(repo_id: u64, request: &Request) -> Reply {
    let route: String = request.path.split('/').skip(4).flat_map(|it| ["/", it]).collect();
    let mut url = format!("{}/repositories/{repo_id}{route}", request.root);
    if !request.query.is_empty() {
        let mut query = form_urlencoded::Serializer::new(String::new());
        url = format!("{url}?{}", query.extend_pairs(&request.query).finish());
    }
    let status = if request.is_write() { 307 } else { 301 };
    Reply::error(status, "Moved Permanently").with("location", url)
}

fn scene(world: &mut World, index: usize, number: u64) -> Result<Scene<'_>, Reply> {
    world.projects[index].thread(number).ok_or_else(Reply::not_found)?;
    world.scene_at(index, number).map_err(|_| Reply::not_found())
}

fn integer(segment: &str) -> Result<u64, Reply> {
    segment.parse().map_err(|_| Reply::not_found())
}

fn borrowed(segments: &[String]) -> Vec<&str> {
    segments.iter().map(String::as_str).collect()
}
