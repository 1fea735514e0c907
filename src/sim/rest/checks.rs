//! The App's statuses and check runs.

use serde::Deserialize;

use crate::sim::activity::{post_check_run, post_status};
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::Payloads;
use crate::sim::world::{CheckRun, CommitStatus, Oid, Repo, World};
use crate::sim::{Assumption, EffectKind, StatusState};

const LONGEST_DESCRIPTION: usize = 140;
const LONGEST_SUMMARY: usize = 65_535;
const CONCLUSIONS: [&str; 7] =
    ["action_required", "cancelled", "failure", "neutral", "skipped", "success", "timed_out"];

#[derive(Deserialize)]
struct NewStatus {
    state: StatusState,
    context: Option<String>,
    description: Option<String>,
    target_url: Option<String>,
}

#[derive(Deserialize)]
struct NewCheckRun {
    name: String,
    head_sha: String,
    status: Option<String>,
    conclusion: Option<String>,
    details_url: Option<String>,
    external_id: Option<String>,
    output: Option<CheckOutput>,
}

#[derive(Deserialize)]
struct CheckOutput {
    title: String,
    summary: String,
}

pub fn create_status(world: &mut World, index: usize, sha: &str, request: &Request) -> Answer {
    let NewStatus { state, context, description, target_url } = request.json()?;
    let (site, project) = (&mut world.site, &mut world.projects[index]);
    let commit = commit(&project.repo, sha)?;
    let in_bytes = site.quirks.breaks(Assumption::StatusLength);
    let length = |text: &String| if in_bytes { text.len() } else { text.chars().count() };
    if description.as_ref().is_some_and(|text| length(text) > LONGEST_DESCRIPTION) {
        let message = "description is too long (maximum is 140 characters)";
        return Err(Reply::invalid("Status", "description", message));
    }
    let status = CommitStatus {
        id: site.next_id(),
        creator: site.bot.clone(),
        context: context.unwrap_or_else(|| "default".to_owned()),
        state,
        description: description.clone(),
        target_url: target_url.filter(|url| !url.is_empty()),
        created_at: site.now(),
    };
    let effect = EffectKind::StatusSet {
        context: status.context.clone(),
        state: state.as_str().to_owned(),
        description,
    };
    site.note_effect(&project.repo, project.number_with_commit(commit), effect);
    let body = Payloads { site, repo: &project.repo }.rest_status(commit, &status);
    post_status(site, &mut project.repo, commit, status);
    Ok(Reply::json(201, body))
}

pub fn create_check_run(world: &mut World, index: usize, request: &Request) -> Answer {
    let new: NewCheckRun = request.json()?;
    let (site, project) = (&mut world.site, &mut world.projects[index]);
    let (head, state) = (commit(&project.repo, &new.head_sha)?, new.state()?);
    if new.name.trim().is_empty() {
        return Err(Reply::invalid("CheckRun", "name", "name cannot be blank"));
    }
    let (title, summary) = new.output.map(|output| (output.title, output.summary)).unzip();
    if summary.as_ref().is_some_and(|text| text.chars().count() > LONGEST_SUMMARY) {
        let message = "summary is too long (maximum is 65535 characters)";
        return Err(Reply::invalid("CheckRun", "summary", message));
    }
    let run = CheckRun {
        id: site.next_id(),
        app: site.bot.clone(),
        head,
        name: new.name,
        state,
        details_url: new.details_url,
        external_id: new.external_id,
        title,
        summary,
        at: site.now(),
    };
    let effect = EffectKind::CheckRunCreated { name: run.name.clone(), state: state.to_owned() };
    site.note_effect(&project.repo, project.number_with_commit(head), effect);
    let body = Payloads { site, repo: &project.repo }.check_run(&run);
    post_check_run(site, &mut project.repo, run);
    Ok(Reply::json(201, body))
}

impl NewCheckRun {
    /// A conclusion completes the run, whatever its status.
    fn state(&self) -> Result<&'static str, Reply> {
        let state = match (self.conclusion.as_deref(), self.status.as_deref()) {
            (Some(given), _) => CONCLUSIONS.into_iter().find(|known| *known == given),
            (None, None | Some("queued")) => Some("queued"),
            (None, Some("in_progress")) => Some("in_progress"),
            (None, Some(_)) => None,
        };
        let message = "a run needs a known conclusion, or to be queued or in_progress";
        state.ok_or_else(|| Reply::invalid("CheckRun", "conclusion", message))
    }
}

fn commit(repo: &Repo, sha: &str) -> Result<Oid, Reply> {
    let known = repo.git.find_commit(sha);
    known.ok_or_else(|| Reply::error(422, &format!("No commit found for SHA: {sha}")))
}
