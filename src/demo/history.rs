//! Makes up the lives of the pull requests that have merged, the same on every run.

use std::collections::BTreeMap;

use fastrand::Rng;
use jiff::SignedDuration;

use super::script::{Fleet, Project, Step, Story};
use crate::domain::Login;
use crate::sim::{Action, Open, WorkflowState};

const FIRST_OPENED_HOURS_AGO: i64 = 57 * 24;
/// Leaves each time to merge before the open pull requests gather in the pool.
const LAST_OPENED_HOURS_AGO: i64 = 4 * 24;

pub fn stories(fleet: &Fleet) -> Vec<Story> {
    let mut random = Rng::with_seed(7);
    let mut stories = Vec::new();
    for project in &fleet.projects {
        for index in 0..project.merged.len() {
            stories.extend(story(project, index, &mut random));
        }
    }
    stories
}

fn story(project: &Project, index: usize, random: &mut Rng) -> Option<Story> {
    let (title, path, approver) = project.merged.get(index)?;
    let others: Vec<_> = project.repo.members.iter().filter(|login| *login != approver).collect();
    let author = *random.choice(&others)?;
    let reviewer =
        random.choice(others.into_iter().filter(|login| *login != author).collect::<Vec<_>>())?;
    let say = |login: &Login, body: &str| Step::Say((login.clone(), body.to_owned()));

    let (to_come, all) = ((project.merged.len() - index) as i64, project.merged.len() as i64);
    let opened =
        LAST_OPENED_HOURS_AGO + (FIRST_OPENED_HOURS_AGO - LAST_OPENED_HOURS_AGO) * to_come / all;
    let opened = SignedDuration::from_mins(opened * 60 - random.i64(0..600));
    // The fleet has been getting quicker.
    let slowness = 100 + 250 * to_come / all;
    let reviewed = opened - SignedDuration::from_mins(random.i64(60..420) * slowness / 100);
    let approved = reviewed - SignedDuration::from_mins(random.i64(120..900) * slowness / 100);

    let open = Action::Open(Open {
        author: author.clone(),
        files: vec![path.as_str().into()],
        title: title.clone(),
        body: format!("/kind {}", random.choice(["bug", "feature", "cleanup"])?),
        base: "main".to_owned(),
        draft: false,
        commits: Vec::new(),
        branch: None,
        maintainer_can_modify: true,
    });
    let jobs = project.jobs.len();
    let flaky = project
        .jobs
        .get(random.usize(..jobs).max(random.usize(..jobs)))
        .filter(|_| random.u8(..3) == 0);
    let failures = flaky.map(|job| (job.clone(), WorkflowState::Failure)).into_iter().collect();
    let review = if flaky.is_some() { "/lgtm\n/retest" } else { "/lgtm" };
    let beats = BTreeMap::from([
        (opened, vec![Step::Do(Box::new(open)), Step::Jobs(failures)]),
        (reviewed, vec![say(reviewer, review)]),
        (approved, vec![say(approver, "/approve")]),
    ]);
    Some(Story { repo: project.repo.name.clone(), slow_jobs: false, beats })
}
