//! The workflows that the App's own pushes start.

use globset::GlobBuilder;

use super::move_run;
use crate::sim::ci::Started;
use crate::sim::world::{Oid, Repo, Run, Site};
use crate::sim::{Test, WorkflowState};
use crate::yaml::{self, Node};

const SKIP_MARKERS: [&str; 5] =
    ["[skip ci]", "[ci skip]", "[no ci]", "[skip actions]", "[actions skip]"];

/// `before` is absent for a new branch. Which files GitHub then takes as changed is not known, so
/// here none are.
pub fn start_workflows(
    site: &mut Site,
    repo: &mut Repo,
    branch: &str,
    before: Option<Oid>,
    after: Oid,
) {
    let message = repo.git.commit(after).map_or("", |commit| &commit.message);
    let is_skipped = SKIP_MARKERS.iter().any(|marker| message.contains(marker));
    // The `create` event heeds no marker.
    site.exposed.extend((before.is_none() || !is_skipped).then_some(after));
    if is_skipped {
        return;
    }
    let changed = Vec::from_iter(repo.git.differences(before.unwrap_or(after), after).into_keys());
    let folder = repo.git.entry(after, ".github/workflows").and_then(|it| repo.git.tree(it.oid));
    let started = folder.into_iter().flatten().filter_map(|(file, entry)| {
        let workflow = yaml::document(repo.git.blob(entry.oid)?).ok()??;
        let on = &workflow.entry("on")?.value;
        let starts = match on.entry("push") {
            Some(push) => {
                lets_through(&push.value, "branches", &[branch.to_owned()])
                    && lets_through(&push.value, "paths", &changed)
            }
            None => on.items().iter().chain([on]).any(|event| event.text() == Some("push")),
        };
        let name = workflow.entry("name").and_then(|name| name.value.text()).map(String::from);
        starts.then(|| name.unwrap_or_else(|| format!(".github/workflows/{file}")))
    });
    for name in Vec::from_iter(started) {
        let (id, now, bot) = (site.next_id(), site.now(), site.bot.clone());
        site.tests.push(Test {
            repo: repo.name.clone(),
            name: name.clone(),
            commit: after.to_string(),
            tree: Some(repo.git.peel(after).to_string()),
            started_at: now,
            started: Started::Run(id),
        });
        let run = Run {
            id,
            name,
            head: after,
            number: 0,
            branch: branch.to_owned(),
            actor: bot.clone(),
            event: "push",
            state: WorkflowState::Queued,
            is_cancelled: false,
            failed_job: None,
            attempt: 1,
            created_at: now,
            updated_at: now,
        };
        move_run(site, repo, &bot, run);
    }
}

/// Only lists of plain globs are simulated.
fn lets_through(push: &Node, kind: &str, names: &[String]) -> bool {
    let matches = |filter: &Node, name: &String| {
        let globs = filter.items().iter().filter_map(Node::text);
        let mut globs = globs.flat_map(|it| GlobBuilder::new(it).literal_separator(true).build());
        globs.any(|glob| glob.compile_matcher().is_match(name))
    };
    match (push.entry(kind), push.entry(&format!("{kind}-ignore"))) {
        (Some(wanted), _) => names.iter().any(|name| matches(&wanted.value, name)),
        (_, Some(ignored)) => names.iter().any(|name| !matches(&ignored.value, name)),
        _ => true,
    }
}
