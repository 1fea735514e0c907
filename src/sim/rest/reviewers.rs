//! The App's review requests.

use serde::Deserialize;

use crate::domain::Login;
use crate::sim::activity::Scene;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::world::Reviewer;
use crate::sim::{Assumption, EffectKind};

#[derive(Deserialize)]
struct Batch {
    reviewers: Option<Vec<Login>>,
    #[serde(default)]
    team_reviewers: Vec<Login>,
}

impl Batch {
    /// `None` for each name that GitHub does not know.
    fn resolve(&self, scene: &Scene<'_>) -> Vec<Option<Reviewer>> {
        let teams = &scene.site.org_of(scene.repo).teams;
        let user = |login| scene.site.known_account(login).cloned().map(Reviewer::User);
        let team = |slug| teams.get(slug).cloned().map(Reviewer::Team);
        let users = self.reviewers.iter().flatten().map(user);
        users.chain(self.team_reviewers.iter().map(team)).collect()
    }
}

/// One bad name fails the whole batch.
pub fn add(scene: &mut Scene<'_>, request: &Request) -> Answer {
    scene.thread.pull().map_err(|_| Reply::not_found())?;
    let batch = request.json::<Batch>()?.resolve(scene);
    let reviewers = batch.into_iter().map(|reviewer| eligible(scene, reviewer));
    let is_lenient = scene.site.quirks.breaks(Assumption::BadReviewer);
    let reviewers = reviewers.filter(|reviewer| reviewer.is_ok() || !is_lenient);
    for reviewer in reviewers.collect::<Result<Vec<_>, _>>()? {
        if scene.request_review(&scene.site.bot.clone(), &reviewer) {
            scene.note_effect(EffectKind::ReviewRequested(reviewer.name()));
        }
    }
    pull_request(scene, 201)
}

pub fn remove(scene: &mut Scene<'_>, request: &Request) -> Answer {
    let batch: Batch = request.json()?;
    if batch.reviewers.is_none() {
        return Err(Reply::error(422, "Invalid request.\n\n\"reviewers\" wasn't supplied."));
    }
    for reviewer in batch.resolve(scene).into_iter().flatten() {
        if scene.unrequest_review(&scene.site.bot.clone(), &reviewer) {
            scene.note_effect(EffectKind::ReviewUnrequested(reviewer.name()));
        }
    }
    pull_request(scene, 200)
}

fn eligible(scene: &Scene<'_>, reviewer: Option<Reviewer>) -> Result<Reviewer, Reply> {
    let has_access = |reviewer: &Reviewer| match reviewer {
        Reviewer::User(user) => scene.site.permission(scene.repo, &user.login).is_some(),
        Reviewer::Team(_) => true,
    };
    match reviewer {
        Some(Reviewer::User(user)) if user == scene.thread.author => {
            Err(Reply::error(422, "Review cannot be requested from pull request author."))
        }
        Some(reviewer) if has_access(&reviewer) => Ok(reviewer),
        _ => Err(Reply::error(
            422,
            &format!(
                "Reviews may only be requested from collaborators. One or more of the users or \
                 teams you specified is not a collaborator of the {} repository.",
                scene.repo.name
            ),
        )),
    }
}

fn pull_request(scene: &Scene<'_>, status: u16) -> Answer {
    let pull = scene.thread.pull().map_err(|_| Reply::not_found())?;
    let mut body = scene.payloads().simple_pull_request(scene.thread, pull);
    body["labels"] = scene.payloads().rest_labels(&scene.thread.labels);
    Ok(Reply::json(status, body))
}
