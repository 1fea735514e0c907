//! A repository's labels.

use serde::Deserialize;
use serde_json::{Value, json};

use super::paging::Page;
use crate::domain::Label;
use crate::sim::EffectKind;
use crate::sim::activity::notify;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::payload::Payloads;
use crate::sim::world::{EventKind, Project, Repo, RepoLabel, Site};

const LONGEST_DESCRIPTION: usize = 100;

#[derive(Deserialize)]
struct Fields {
    name: Option<Label>,
    new_name: Option<Label>,
    color: Option<String>,
    description: Option<String>,
}

pub fn list(site: &Site, repo: &Repo, request: &Request) -> Reply {
    let page = Page::of(request);
    let listed = page.select(repo.labels.values()).map(|label| describe(site, repo, label));
    page.link(Reply::json(200, listed.collect()), repo.labels.len(), request)
}

pub fn create(site: &mut Site, repo: &mut Repo, request: &Request) -> Answer {
    let fields: Fields = request.json()?;
    let unnamed = || Reply::error(422, "Invalid request.\n\n\"name\" wasn't supplied.");
    let label = RepoLabel::new(site, fields.name.as_ref().ok_or_else(unnamed)?);
    let label = fields.applied_to(label, repo)?;
    repo.labels.insert(label.name.clone(), label.clone());
    site.note_effect(repo, None, EffectKind::LabelCreated(label.name.to_string()));
    announce(site, repo, "created", &label);
    Ok(Reply::json(201, describe(site, repo, &label)))
}

/// A new name shows on every thread and in every past event.
pub fn update(site: &mut Site, project: &mut Project, name: &str, request: &Request) -> Answer {
    let (fields, repo): (Fields, _) = (request.json()?, &mut project.repo);
    let old = repo.labels.get(&Label::new(name)).cloned().ok_or_else(Reply::not_found)?;
    let name = fields.new_name.clone().unwrap_or_else(|| old.name.clone());
    let new = fields.applied_to(RepoLabel { name, ..old.clone() }, repo)?;
    // Names that differ only in case are equal.
    if new != old || new.name.as_str() != old.name.as_str() {
        repo.labels.remove(&old.name);
        repo.labels.insert(new.name.clone(), new.clone());
        for thread in &mut project.threads {
            let past = thread.events.values_mut().filter_map(|event| match &mut event.kind {
                EventKind::Labeled(label) | EventKind::Unlabeled(label) => Some(label),
                _ => None,
            });
            let copies = thread.labels.iter_mut().chain(past).filter(|it| it.id == new.id);
            copies.for_each(|copy| *copy = new.clone());
        }
        site.note_effect(repo, None, EffectKind::LabelUpdated(new.name.to_string()));
        announce(site, repo, "edited", &new);
    }
    Ok(Reply::json(200, describe(site, repo, &new)))
}

pub fn delete(site: &mut Site, project: &mut Project, name: &str) -> Answer {
    let label = project.repo.labels.remove(&Label::new(name)).ok_or_else(Reply::not_found)?;
    project.threads.iter_mut().for_each(|thread| thread.labels.retain(|it| it.id != label.id));
    announce(site, &project.repo, "deleted", &label);
    Ok(Reply::empty(204))
}

impl Fields {
    fn applied_to(self, label: RepoLabel, repo: &Repo) -> Result<RepoLabel, Reply> {
        let invalid = |field, message: &str| Reply::invalid("Label", field, message);
        RepoLabel::check_name(&label.name).map_err(|error| invalid("name", &error.to_string()))?;
        if repo.labels.get(&label.name).is_some_and(|other| other.id != label.id) {
            let error = json!({"resource": "Label", "code": "already_exists", "field": "name"});
            return Err(Reply::unprocessable(error));
        }
        let color = self.color.unwrap_or(label.color);
        if color.len() != 6 || !color.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(invalid("color", "color must be six hexadecimal digits, without a #"));
        }
        let description = self.description.unwrap_or(label.description);
        if description.chars().count() > LONGEST_DESCRIPTION {
            let message = "description is too long (maximum is 100 characters)";
            return Err(invalid("description", message));
        }
        Ok(RepoLabel { color, description, ..label })
    }
}

fn describe(site: &Site, repo: &Repo, label: &RepoLabel) -> Value {
    let mut body = Payloads { site, repo }.rest_label(label);
    if label.description.is_empty() {
        body["description"] = Value::Null;
    }
    body
}

fn announce(site: &mut Site, repo: &Repo, action: &str, label: &RepoLabel) {
    let bot = site.bot.clone();
    notify(site, repo, "label", &bot, |it| json!({"action": action, "label": it.label(label)}));
}
