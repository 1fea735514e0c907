//! A story from the bot's own journal, which keeps commands and little else.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::json;

use super::story::{self, Ending, Pull, SOMEBODY, Story, What};
use crate::domain::{
    Approval, CheckState, Checks, Entry, GrantKind, Journal, Label, Login, Outcome, Position,
    Source, SourceKind, Status, StatusState, Subject, ThreadRef, ThreadState,
};
use crate::sim::{Action, ReviewState};

/// The line of an entry that is about an event rather than a text.
const EVENT: u32 = Position::AFTER_THE_TEXT;

pub fn read(thread: &ThreadRef, state: &ThreadState, journal: &Journal) -> Story {
    let (author, title) = (state.author.clone(), state.title.clone());
    let mut story = Story::new(thread.clone(), "the bot's database", author, title);
    story.notes.add(
        "The database keeps commands, verdicts, pushes and checks. It lacks chatter, the rest of \
         the description, edits, earlier titles, and closing or drafts that were later undone.",
    );
    if state.pull.is_none() {
        story.notes.add("An issue ends as the bot last read it, which may be at its last command.");
    }
    story.ending = Some(Ending {
        state: state.status,
        title: state.title.clone(),
        labels: state.labels.clone(),
        assignees: state.assignees.clone(),
        milestone: state.milestone.clone(),
    });
    add_revisions(&mut story, state, journal);
    add_texts(&mut story, journal);
    add_switches(&mut story, state, journal);
    add_last_changes(&mut story, state, journal);
    guess_access(&mut story, state, journal);
    story
}

fn add_revisions(story: &mut Story, state: &ThreadState, journal: &Journal) {
    let Some(pull) = &state.pull else { return };
    let first = journal.revisions.first();
    story.pull = Some(Pull {
        base: first.map_or(&pull.base_branch, |it| &it.base_branch).clone(),
        head: Some(first.map_or(&pull.head, |it| &it.head).clone()),
        branch: None,
        draft: pull.draft,
    });
    story.base_commit = Some(pull.base_tip.clone());
    for pair in journal.revisions.windows(2) {
        let (old, new) = (&pair[0], &pair[1]);
        if new.head != old.head {
            story.add(new.pushed_by, &state.author, What::Push { head: new.head.clone() });
        }
        if new.base_branch != old.base_branch {
            let retarget = What::edit(None, None, Some(new.base_branch.clone()));
            story.add(new.retargeted_at.unwrap_or(new.pushed_by), &state.author, retarget);
        }
    }
    let checks = pull.checks.clone().unwrap_or_default();
    add_earlier_results(story, journal, &checks);
    story.add_checks(&pull.head, &checks);
    story.stand_in_paths = journal.paths.keys().cloned().collect();
    match pull.approval.as_ref().filter(|approval| !approval.groups.is_empty()) {
        Some(approval) => add_stand_ins(story, approval),
        None => add_one_stand_in(story, state, journal),
    }
}

/// A closed pull request keeps no verdict by path, only its labels and who approved.
fn add_one_stand_in(story: &mut Story, state: &ThreadState, journal: &Journal) {
    let approvals = journal
        .ledger
        .grants
        .iter()
        .filter(|it| it.kind() == GrantKind::Approval && it.ended.is_none());
    let mut others = approvals.map(|it| &it.by.login).filter(|login| **login != state.author);
    let approver = match state.labels.contains(&Label::approved()) {
        true => others.next_back().unwrap_or(&state.author).as_str(),
        false => SOMEBODY,
    };
    story.stand_in_files.insert("OWNERS".to_owned(), format!("approvers: {}\n", json!([approver])));
    if story.stand_in_paths.is_empty() {
        story.stand_in_paths.push("changed-file".to_owned());
    }
}

/// The history does not say what kind a check is, so it is taken to be what it is now.
fn add_earlier_results(story: &mut Story, journal: &Journal, now: &Checks) {
    let contexts = now.contexts();
    for record in &journal.check_history {
        let (name, state) = (record.name.as_str(), record.state);
        if contexts.iter().any(|it| it.is_named(name) && (it.at, it.state) == (record.at, state)) {
            continue;
        }
        let action = match state {
            _ if now.runs.iter().any(|run| run.name == name) => story::workflow(name, state),
            CheckState::Unreleased => story::workflow(name, state),
            CheckState::Pending => continue,
            _ if now.status(name).is_none() => story::check(name, state),
            CheckState::Passed => story::status(name, StatusState::Success),
            CheckState::Failed => story::status(name, StatusState::Failure),
        };
        let result = What::Result { head: record.head.clone(), action };
        story.add(record.at, &Login::new(SOMEBODY), result);
    }
}

/// Paths and OWNERS files that would give the last verdict.
fn add_stand_ins(story: &mut Story, approval: &Approval) {
    let has_paths = !story.stand_in_paths.is_empty();
    for group in &approval.groups {
        let directory = &group.file[..group.file.rfind('/').map_or(0, |slash| slash + 1)];
        match &group.examples_left[..] {
            _ if has_paths => {}
            [] => story.stand_in_paths.push(format!("{directory}changed-file")),
            known => story.stand_in_paths.extend(known.iter().cloned()),
        }
        let has_approved = |login: &&Login| approval.approvers.iter().any(|it| it.login == **login);
        let approvers: Vec<_> = match group.covered {
            true => group.covered_by.iter().collect(),
            false => approval.suggested.iter().filter(|login| !has_approved(login)).collect(),
        };
        let text =
            format!("approvers: {}\noptions: {{no_parent_owners: true}}\n", json!(approvers));
        story.stand_in_files.insert(group.file.clone(), text);
    }
}

fn add_texts(story: &mut Story, journal: &Journal) {
    let mut texts: BTreeMap<Source, Vec<&Entry>> = BTreeMap::new();
    for entry in journal.entries.iter().filter(|it| it.actor.is_some() && it.line != EVENT) {
        texts.entry(entry.source).or_default().push(entry);
    }
    for (source, entries) in texts {
        let Some(Entry { at, actor: Some(actor), .. }) = entries.first().copied() else { continue };
        let commands = entries.iter().filter(|it| it.line > 0 && !came_by_edit(it));
        let mut lines: Vec<_> = commands.map(|it| (it.line, it.text.as_str())).collect();
        lines.sort_by_key(|(line, _)| *line);
        lines.dedup();
        let lines: Vec<_> = lines.into_iter().map(|(_, text)| text).collect();
        let (id, body) = (source.to_string(), lines.join("\n"));
        let says = |text: &str| entries.iter().any(|it| it.line == 0 && it.text == text);
        let state = match () {
            () if says("approving review") => ReviewState::Approved,
            () if says("review requesting changes") => ReviewState::ChangesRequested,
            () if body.is_empty() => continue,
            () => ReviewState::Commented,
        };
        let what = match source.kind {
            SourceKind::Body => {
                story.body = body;
                continue;
            }
            SourceKind::Review => What::Review { id: id.clone(), state, body, comments: vec![] },
            kind => What::Comment { id: id.clone(), body, inline: kind != SourceKind::Comment },
        };
        story.add(*at, &actor.login, what);
        if let Some(grant) = entries.iter().find(|entry| entry.withdrawn) {
            let told = format!("{}'s {}", actor.login, grant.text);
            let noticed = journal.entries.iter().find(|it| it.text == told && it.at >= *at);
            story.add(noticed.map_or(*at, |it| it.at), &actor.login, What::Retract { id });
        }
    }
}

/// Played as a new comment, it would count.
fn came_by_edit(entry: &Entry) -> bool {
    matches!(&entry.outcome, Outcome::Refused(message) if message.template == "edited_grant")
}

/// The journal has the time of each label's and assignee's last change, but seldom its author.
fn add_switches(story: &mut Story, state: &ThreadState, journal: &Journal) {
    let somebody = Login::new(SOMEBODY);
    let mut switches: Vec<(Timestamp, &Login, &Subject, bool)> = Vec::new();
    for (subject, at) in &journal.switched {
        let told = |entry: &Entry| match entry.text.split_once(' ') {
            Some((verb @ ("added" | "removed"), name)) if name == subject.name() => {
                Some(verb == "added")
            }
            _ => None,
        };
        let events = journal.entries.iter().filter(|entry| entry.line == EVENT);
        let by_hand =
            events.filter_map(|it| Some((it.at, &it.actor.as_ref()?.login, subject, told(it)?)));
        switches.extend(by_hand);
        let explains = |entry: &Entry| match entry.actor {
            Some(_) => entry.line != EVENT || told(entry).is_some(),
            None => entry.text.ends_with(subject.name()),
        };
        let is_explained = journal.entries.iter().any(|it| it.at == *at && explains(it));
        let on = match subject {
            _ if is_explained => continue,
            Subject::Label(label) if is_automatic(label) => continue,
            Subject::Label(label) => state.labels.contains(label),
            Subject::Assignee(login) => state.assignees.contains(login),
            Subject::Reviewer(_) => continue,
        };
        switches.push((*at, &somebody, subject, on));
    }
    switches.dedup();
    for (at, by, subject, on) in switches {
        match subject {
            Subject::Label(label) => story.add(at, by, What::label(by, label, on)),
            Subject::Assignee(login) => story.add(at, by, What::assign(by, login, on)),
            Subject::Reviewer(_) => {}
        }
    }
}

/// The bot switches these without a word in the journal.
fn is_automatic(label: &Label) -> bool {
    ["needs-", "size/", "release-note", "dco-signoff"].iter().any(|it| label.has_prefix(it))
        || [Label::lgtm(), Label::approved()].contains(label)
}

fn add_last_changes(story: &mut Story, state: &ThreadState, journal: &Journal) {
    let somebody = Login::new(SOMEBODY);
    let accepted =
        || journal.entries.iter().filter(|it| matches!(it.outcome, Outcome::Accepted(_)));
    let did = |start: &str| accepted().any(|entry| entry.text.starts_with(start));
    if state.milestone.is_some() && !did("/milestone") && !did("milestone ") {
        story.add(state.created_at, &somebody, What::milestone(&somebody, state.milestone.clone()));
    }
    let merged_at = state.pull.as_ref().and_then(|pull| pull.merged_at);
    match state.status {
        Status::Merged if !did("merge") => {
            story.add(merged_at.unwrap_or(state.updated_at), &somebody, What::merge(&somebody));
        }
        Status::Closed if !did("/close") || did("/reopen") => {
            story.add(state.updated_at, &somebody, What::state(&somebody, Action::Close));
        }
        Status::Open if did("/close") && !did("/reopen") => {
            story.add(state.updated_at, &somebody, What::state(&somebody, Action::Reopen));
        }
        _ => {}
    }
    let is_nameless =
        |deed: &story::Deed| deed.by == somebody && matches!(deed.what, What::Step(_));
    if story.deeds.iter().any(is_nameless) {
        story.notes.add(format!("`{SOMEBODY}` did what the database records without a name."));
    }
}

/// Whoever was obeyed had the access that it takes.
fn guess_access(story: &mut Story, state: &ThreadState, journal: &Journal) {
    for entry in &journal.entries {
        let (Some(actor), Outcome::Accepted(why)) = (&entry.actor, &entry.outcome) else {
            continue;
        };
        let was_trusted =
            ["trusted", "member", "collaborator", "lgtm for"].iter().any(|it| why.contains(it));
        if actor.login != state.author && was_trusted {
            story.access.members.insert(actor.login.clone());
        }
    }
    let was_doubted = journal.entries.iter().any(|it| it.actor.is_none() && it.text == "trust")
        || state.labels.contains(&Label::needs_ok_to_test());
    if !was_doubted && state.pull.is_some() && state.author.is_account() {
        story.access.members.insert(state.author.clone());
    }
}
