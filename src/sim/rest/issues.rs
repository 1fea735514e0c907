//! The App's comments, labels and assignments.

use serde::Deserialize;

use crate::domain::{Label, Login};
use crate::sim::activity::Scene;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::world::RepoLabel;
use crate::sim::{Assumption, EffectKind, SimError};

pub const LONGEST_COMMENT: usize = 65_536;

#[derive(Deserialize)]
struct CommentBody {
    body: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Labels {
    Wrapped { labels: Vec<Label> },
    Bare(Vec<Label>),
}

#[derive(Deserialize)]
struct Assignees {
    #[serde(default)]
    assignees: Vec<Login>,
}

pub fn post_comment(scene: &mut Scene<'_>, request: &Request) -> Answer {
    let body = comment_body(scene, request)?;
    let comment = scene.post_comment(&scene.site.bot.clone(), &body);
    scene.note_effect(EffectKind::CommentPosted { id: comment.id, body });
    Ok(Reply::json(201, scene.payloads().comment(scene.thread, &comment)))
}

pub fn edit_comment(scene: &mut Scene<'_>, id: u64, request: &Request) -> Answer {
    let body = comment_body(scene, request)?;
    let comment = scene.edit_comment(&scene.site.bot.clone(), id, &body);
    let comment = comment.ok_or_else(Reply::not_found)?;
    scene.note_effect(EffectKind::CommentEdited { id, body });
    Ok(Reply::json(200, scene.payloads().comment(scene.thread, &comment)))
}

pub fn delete_comment(scene: &mut Scene<'_>, id: u64) -> Reply {
    scene.delete_comment(&scene.site.bot.clone(), id);
    scene.note_effect(EffectKind::CommentDeleted { id });
    Reply::empty(204)
}

fn comment_body(scene: &Scene<'_>, request: &Request) -> Result<String, Reply> {
    let longest =
        LONGEST_COMMENT - usize::from(scene.site.quirks.breaks(Assumption::CommentLength));
    let CommentBody { body } = request.json()?;
    let refuse = |message| Err(Reply::invalid("IssueComment", "body", message));
    if body.trim().is_empty() {
        refuse("Body cannot be blank")
    } else if body.chars().count() > longest {
        refuse("Body is too long (maximum is 65536 characters)")
    } else {
        Ok(body)
    }
}

pub fn add_labels(scene: &mut Scene<'_>, request: &Request) -> Answer {
    let (Labels::Wrapped { labels } | Labels::Bare(labels)) = request.json()?;
    if labels.is_empty() {
        return Err(Reply::error(422, "Invalid request.\n\nAt least 1 label is required."));
    }
    let invalid = |error: SimError| Reply::invalid("Label", "name", &error.to_string());
    labels.iter().try_for_each(RepoLabel::check_name).map_err(invalid)?;
    let is_unknown = |name| !scene.repo.labels.contains_key(name);
    if scene.site.quirks.breaks(Assumption::UnknownLabel) && labels.iter().any(is_unknown) {
        return Err(Reply::invalid("Label", "name", "name is not a label"));
    }
    for name in &labels {
        if let Some(label) = scene.add_label(&scene.site.bot.clone(), name).map_err(invalid)? {
            scene.note_effect(EffectKind::LabelAdded(label.name.to_string()));
        }
    }
    Ok(Reply::json(200, scene.payloads().rest_labels(&scene.thread.labels)))
}

pub fn remove_label(scene: &mut Scene<'_>, name: &str) -> Answer {
    let label = scene.remove_label(&scene.site.bot.clone(), &Label::new(name));
    let label = label.ok_or_else(|| Reply::error(404, "Label does not exist"))?;
    scene.note_effect(EffectKind::LabelRemoved(label.name.to_string()));
    Ok(Reply::json(200, scene.payloads().rest_labels(&scene.thread.labels)))
}

/// Passes over the unassignable without a word.
pub fn assign(scene: &mut Scene<'_>, request: &Request) -> Answer {
    for login in request.json::<Assignees>()?.assignees {
        match scene.assign(&scene.site.bot.clone(), &login) {
            Ok(Some(user)) => scene.note_effect(EffectKind::Assigned(user.login.to_string())),
            Err(why) if scene.site.quirks.breaks(Assumption::Unassignable) => {
                return Err(Reply::invalid("Issue", "assignees", &why.to_string()));
            }
            _ => {}
        }
    }
    Ok(Reply::json(201, scene.payloads().issue(scene.thread)))
}

pub fn unassign(scene: &mut Scene<'_>, request: &Request) -> Answer {
    for login in request.json::<Assignees>()?.assignees {
        if let Some(user) = scene.unassign(&scene.site.bot.clone(), &login) {
            scene.note_effect(EffectKind::Unassigned(user.login.to_string()));
        }
    }
    Ok(Reply::json(200, scene.payloads().issue(scene.thread)))
}
