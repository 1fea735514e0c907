//! Puts a story, its repository and the config together as a fixture's text.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::document::{self, from_json, list, map, text};
use super::policy::Policy;
use super::pseudonyms::Pseudonyms;
use super::source::Sources;
use super::story::{Ending, Story, What};
use super::{contents, steps, surroundings};
use crate::domain::Login;
use crate::sim::Action;
use crate::terminal::printable;
use crate::yaml::Node;

pub const NO_CONFIG: &str = "No config was given, so Bowsprit's defaults apply. Give \
    --plugin-config, --config and --job-config as the bot has them.";
const COMMENT_WIDTH: usize = 96;

pub struct Exported {
    pub text: String,
    /// What could not be recovered. The text has them as comments.
    pub notes: Vec<String>,
    /// Replaced logins that the text still holds as part of something else.
    pub left_over: BTreeSet<Login>,
}

pub async fn write(
    mut story: Story,
    sources: &Sources,
    policy: &Policy,
    replace_logins: bool,
) -> Result<Exported> {
    let config = policy.config.for_repo(&story.thread.repo);
    // Within one second, a result follows the push that it is about.
    story.deeds.sort_by_key(|deed| (deed.at, matches!(deed.what, What::Result { .. })));
    let contents = contents::gather(&mut story, sources, &config).await?;
    let around = surroundings::gather(&mut story, &contents, sources, &config).await?;
    let actions = steps::write(&mut story, contents.revisions, &around.access, &config);
    let sections = policy.sections(&story.thread.repo);
    if sections.is_empty() {
        story.notes.add(NO_CONFIG);
    }
    if let Some(default) = story.default_branch.as_ref().filter(|it| *it != "main") {
        story.notes.add(format!("The default branch is {default}, but in a fixture it is main."));
    }

    let methods = Some(&story.merge_methods).filter(|methods| methods.len() < 3);
    let mut repo = json!({
        "name": story.thread.repo, "private": story.private, "files": contents.files,
        "members": around.access.members, "collaborators": around.access.collaborators,
        "admins": around.access.admins, "teams": around.teams, "labels": around.labels,
        "milestones": around.milestones, "required_checks": around.required_checks,
        "merge_methods": methods,
    });
    drop_fields(&mut repo, |_, value| is_empty(value));
    let mut fixture = vec![("name", text(&story.thread.to_string())), ("repo", from_json(&repo))];
    fixture.extend(sections);
    fixture.push(("steps", step_nodes(&actions, story.ending.as_ref())));

    let (mut fixture, mut notes) = (map(fixture), story.notes.0);
    let mut names = replace_logins.then(|| Pseudonyms::learn(&fixture, &config.layout));
    if let Some(names) = &mut names {
        fixture = names.fixture(&fixture);
        notes = notes.iter().map(|note| names.note(note)).collect();
        notes.push("People's logins are replaced.".to_owned());
    }
    let body = document::write(&fixture);
    let mut text = format!("# {}, from {}.\n", story.thread, story.origin);
    text.extend(notes.iter().map(|note| comment(note)));
    let left_over = names.map(|names| names.left_in(&body)).unwrap_or_default();
    Ok(Exported { text: text + &body, notes, left_over })
}

fn step_nodes(actions: &[Action], ending: Option<&Ending>) -> Node {
    list(actions.iter().enumerate().map(|(index, action)| {
        let mut step = json!(action);
        tidy(&mut step);
        let step = from_json(&step);
        let Some(ending) = ending.filter(|_| index + 1 == actions.len()) else { return step };
        let Ending { state, title, labels, assignees, milestone } = ending;
        let expect = json!({
            "state": state, "title": title, "labels": BTreeSet::from_iter(labels),
            "assignees": BTreeSet::from_iter(assignees), "milestone": milestone,
        });
        let action = step.entries().iter().map(|it| (it.name(), it.value.clone()));
        map(action.chain([("expect", from_json(&expect))]))
    }))
}

fn is_empty(value: &Value) -> bool {
    [json!(null), json!(false), json!([]), json!({})].contains(value)
}

fn drop_fields(object: &mut Value, is_dropped: impl Fn(&str, &Value) -> bool) {
    if let Value::Object(fields) = object {
        fields.retain(|key, value| !is_dropped(key, value));
    }
}

/// Leaves defaults out, and uses the short form of a file or a commit.
fn tidy(step: &mut Value) {
    let is_default = |key: &str, value: &Value| match key {
        "files" => value.is_null(),
        "lines" => *value == 1,
        "maintainer_can_modify" => *value == true,
        _ => is_empty(value),
    };
    for (name, fields) in step.as_object_mut().into_iter().flatten() {
        let may_lack_body = ["open", "open_issue", "review"].contains(&name.as_str());
        drop_fields(fields, |key, value| {
            is_default(key, value) || (may_lack_body && key == "body" && value == "")
        });
        for (list, short) in [("files", "path"), ("commits", "message")] {
            for item in fields.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
                drop_fields(item, is_default);
                if item.as_object().is_some_and(|fields| fields.len() == 1) {
                    *item = item[short].take();
                }
            }
        }
    }
}

fn comment(note: &str) -> String {
    let mut lines = vec!["# -".to_owned()];
    for word in printable(note).replace(['\u{fffe}', '\u{ffff}'], "?").split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < COMMENT_WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("#   {word}")),
        }
    }
    lines.join("\n") + "\n"
}
