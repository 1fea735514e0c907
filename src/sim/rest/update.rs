//! Updating an issue or pull request. One refused field refuses them all.

use serde::{Deserialize, Deserializer};

use super::issues::LONGEST_COMMENT;
use crate::sim::activity::Scene;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::world::Milestone;
use crate::sim::{Edit, EffectKind, SimError};

const LONGEST_TITLE: usize = 256;

#[derive(Deserialize)]
struct Update {
    title: Option<String>,
    #[serde(default, deserialize_with = "even_if_null")]
    body: Option<Option<String>>,
    state: Option<State>,
    state_reason: Option<Reason>,
    #[serde(default, deserialize_with = "even_if_null")]
    milestone: Option<Option<u64>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Open,
    Closed,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reason {
    Completed,
    NotPlanned,
    Duplicate,
    Reopened,
}

pub fn apply(scene: &mut Scene<'_>, request: &Request) -> Answer {
    let update: Update = request.json()?;
    let edit = text_changes(scene, update.title, update.body.map(Option::unwrap_or_default))?;
    let find = |number: Option<u64>| number.map(|number| milestone(scene, number)).transpose();
    let milestone = update.milestone.map(find).transpose()?;
    let refuse = |error: SimError| Reply::invalid("Issue", "state", &error.to_string());
    if update.state == Some(State::Open) {
        scene.check_branch_is_live().map_err(refuse)?;
    }

    let bot = scene.site.bot.clone();
    scene.edit(&bot, &edit).map_err(refuse)?;
    let mut effects = Vec::from_iter(edit.title.map(EffectKind::Retitled));
    effects.extend(edit.body.map(EffectKind::BodyEdited));
    if let Some(milestone) = milestone
        && scene.set_milestone(&bot, milestone.clone())
    {
        effects.push(
            milestone.map_or(EffectKind::MilestoneCleared, |it| EffectKind::MilestoneSet(it.title)),
        );
    }
    let reason = update.state_reason.and_then(Reason::for_closing);
    if update.state == Some(State::Closed) && scene.close(&bot, reason) {
        effects.push(EffectKind::Closed { reason: scene.thread.state_reason.map(str::to_owned) });
    }
    if update.state == Some(State::Open) && scene.reopen(&bot).map_err(refuse)? {
        effects.push(EffectKind::Reopened);
    }
    effects.into_iter().for_each(|effect| scene.note_effect(effect));
    Ok(Reply::json(200, scene.payloads().issue(scene.thread)))
}

/// Leaves out what is already so.
fn text_changes(
    scene: &Scene<'_>,
    title: Option<String>,
    body: Option<String>,
) -> Result<Edit, Reply> {
    check_texts(title.as_deref(), body.as_deref())?;
    Ok(Edit {
        title: title.filter(|title| *title != scene.thread.title),
        body: body.filter(|body| *body != scene.thread.body),
        base: None,
    })
}

pub fn check_texts(title: Option<&str>, body: Option<&str>) -> Result<(), Reply> {
    if title.is_some_and(|it| it.trim().is_empty() || it.chars().count() > LONGEST_TITLE) {
        return Err(Reply::invalid("Issue", "title", "title must have 1 to 256 characters"));
    }
    if body.is_some_and(|it| it.chars().count() > LONGEST_COMMENT) {
        return Err(Reply::invalid("Issue", "body", "body must have at most 65536 characters"));
    }
    Ok(())
}

fn milestone(scene: &Scene<'_>, number: u64) -> Result<Milestone, Reply> {
    let found = scene.repo.milestones.iter().find(|it| it.number == number).cloned();
    found.ok_or_else(|| Reply::invalid("Issue", "milestone", "there is no such milestone"))
}

impl Reason {
    fn for_closing(self) -> Option<&'static str> {
        match self {
            Self::Completed => Some("completed"),
            Self::NotPlanned => Some("not_planned"),
            Self::Duplicate => Some("duplicate"),
            Self::Reopened => None,
        }
    }
}

fn even_if_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}
