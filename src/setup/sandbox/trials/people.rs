//! Who has access, and who can be assigned or asked for a review.

use std::slice::from_ref;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{Found, HELD, Trial, harmless, is_refused, not_tried};
use crate::domain::{Answer, Login, Question, Snapshot, Subject};
use crate::setup::sandbox::scratch::Scratch;

pub const ALL: &[Trial] = &[
    Trial::new(
        "collaborators",
        "A collaborator's access can be read, and a stranger has none",
        |it| Box::pin(collaborators(it)),
    ),
    Trial::new(
        "stranger-reads",
        "On a public repository, REST gives a stranger the permission `read`",
        |it| Box::pin(stranger_reads(it)),
    ),
    Trial::new(
        "private-members",
        "The Members permission shows those whose membership is private",
        |it| Box::pin(private_members(it)),
    ),
    Trial::new("teams", "The Members permission shows who is in a team", |it| Box::pin(teams(it))),
    Trial::new(
        "unassignable",
        "Somebody who cannot be assigned is left out without an error",
        |it| Box::pin(unassignable(it)),
    ),
    Trial::new("assignees", "A collaborator can be assigned and unassigned", |it| {
        Box::pin(assignees(it))
    }),
    Trial::new(
        "bad-reviewer",
        "A review request that names a stranger fails as a whole, with 422",
        |it| Box::pin(bad_reviewer(it)),
    ),
    Trial::new(
        "reviewers",
        "A collaborator's review can be requested, and the request removed",
        |it| Box::pin(reviewers(it)),
    ),
];

const NOBODY: &str = "the repository has no collaborator";
const NO_ORGANISATION: &str = "the repository belongs to a person";

/// The account that stands for deleted ones exists on every GitHub, and notifies nobody.
fn stranger() -> Login {
    Login::new("ghost")
}

fn logins(list: &Value) -> impl Iterator<Item = Login> {
    list.as_array().into_iter().flatten().filter_map(|user| user["login"].as_str()).map(Login::new)
}

/// By preference an admin, who is the likeliest to know of the trials.
async fn collaborator(it: &Scratch<'_>) -> Result<Option<Login>> {
    for filter in ["?permission=admin", ""] {
        if let Some(login) = logins(&it.get(&format!("/collaborators{filter}")).await?).next() {
            return Ok(Some(login));
        }
    }
    Ok(None)
}

async fn collaborators(it: &Scratch<'_>) -> Result<Found> {
    let has_access = async |login| {
        let answer = it.ask(Question::Collaborator(login)).await?;
        anyhow::Ok(matches!(answer, Answer::Collaborator(Some(_))))
    };
    ensure!(!has_access(stranger()).await?, "a stranger counts as a collaborator");
    let Some(person) = collaborator(it).await? else { return not_tried(NOBODY) };
    it.ask(Question::Profile(person.clone())).await?;
    ensure!(has_access(person).await?, "a collaborator counts as a stranger");
    HELD
}

async fn stranger_reads(it: &Scratch<'_>) -> Result<Found> {
    if it.repo.private {
        return not_tried("the repository is private");
    }
    match it.get(&format!("/collaborators/{}/permission", stranger())).await {
        Err(error) if error.is_refusal(&[404]) => harmless("GitHub answered 404"),
        answer => match answer?["permission"].as_str().unwrap_or_default() {
            "read" => HELD,
            "none" => harmless("it is `none`"),
            other => anyhow::bail!("it is `{other}`"),
        },
    }
}

async fn private_members(it: &Scratch<'_>) -> Result<Found> {
    if !it.is_in_organisation {
        return not_tried(NO_ORGANISATION);
    }
    let org = it.repo.name.org();
    for login in logins(&it.github.read(&format!("/orgs/{org}/members")).await?) {
        let public = it.github.read(&format!("/orgs/{org}/public_members/{login}")).await;
        if is_refused(public, &[404])? {
            let answer = it.ask(Question::OrgMember { org: Login::new(org), login }).await?;
            ensure!(matches!(answer, Answer::Yes(true)), "a private member counts as a stranger");
            return HELD;
        }
    }
    not_tried("GitHub lists no private member; if there is one, the claim does not hold")
}

async fn teams(it: &Scratch<'_>) -> Result<Found> {
    if !it.is_in_organisation {
        return not_tried(NO_ORGANISATION);
    }
    let org = it.repo.name.org();
    let teams = it.github.read(&format!("/orgs/{org}/teams?per_page=5")).await?;
    for slug in teams.as_array().into_iter().flatten().filter_map(|team| team["slug"].as_str()) {
        let answer = it.ask(Question::Team(Login::new(&format!("{org}/{slug}")))).await?;
        if matches!(answer, Answer::Logins(members) if !members.is_empty()) {
            return HELD;
        }
    }
    not_tried("GitHub lists no team with members; if there is one, the claim does not hold")
}

async fn unassignable(it: &Scratch<'_>) -> Result<Found> {
    let assigned = it.on(it.shared().await?.number).set_assignees(&[stranger()], true).await?;
    ensure!(!assigned.contains(&stranger()), "the answer lists a stranger as assigned");
    HELD
}

async fn assignees(it: &Scratch<'_>) -> Result<Found> {
    let Some(person) = collaborator(it).await? else { return not_tried(NOBODY) };
    let (number, subject) = (it.shared().await?.number, Subject::Assignee(person.clone()));
    for on in [true, false] {
        let assigned = it.on(number).set_assignees(from_ref(&person), on).await?;
        ensure!(assigned.contains(&person) == on, "the answer does not show the change");
        it.shows(number, "the change", |read| read.subjects.contains(&subject) == on).await?;
    }
    HELD
}

async fn bad_reviewer(it: &Scratch<'_>) -> Result<Found> {
    let Some(person) = collaborator(it).await? else { return not_tried(NOBODY) };
    let (number, subject) = (it.shared().await?.number, Subject::Reviewer(person.clone()));
    let request = it.on(number).set_reviewers(&[person, stranger()], true).await;
    ensure!(is_refused(request, &[422])?, "GitHub accepted the request");
    match it.read(number).await?.subjects.contains(&subject) {
        true => harmless("the collaborator's review was requested all the same"),
        false => HELD,
    }
}

async fn reviewers(it: &Scratch<'_>) -> Result<Found> {
    let Some(person) = collaborator(it).await? else { return not_tried(NOBODY) };
    let (number, subject) = (it.shared().await?.number, Subject::Reviewer(person.clone()));
    for on in [true, false] {
        it.on(number).set_reviewers(from_ref(&person), on).await?;
        let is_changed = |read: &Snapshot| read.subjects.contains(&subject) == on;
        it.shows(number, "the change", is_changed).await?;
    }
    HELD
}
