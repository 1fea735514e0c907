//! Stories from saved webhook payloads, which may repeat, be out of order or start midway.

mod payload;

use std::collections::{BTreeMap, BTreeSet, HashSet};

pub use payload::Payloads;
use payload::{Payload, Run, Text, Thread, User, Was};

use super::story::{self, Access, Pull, SOMEBODY, Story, What, review_state};
use crate::domain::{CheckState, Label, Login, ThreadRef};
use crate::sim::{Action, ReviewState};

/// One for each thread, in order of repository and number.
pub fn stories(payloads: &Payloads, bots: &[Login]) -> Vec<Story> {
    let mut all: Vec<_> = payloads.useful.iter().collect();
    all.sort_by_key(|payload| (payload.action != "opened", payload.at()));
    let mut threads: BTreeMap<ThreadRef, Vec<(&Payload, &Thread)>> = BTreeMap::new();
    for payload in &all {
        if let Some(thread) = payload.thread() {
            let repo = payload.repository.full_name.clone();
            let events = threads.entry(ThreadRef { repo, number: thread.number }).or_default();
            events.push((payload, thread));
        }
    }
    let mut stories = Vec::new();
    for (thread, events) in threads {
        let mut story = opening(thread, &events);
        for (payload, thread) in &events {
            follow_head(&mut story, payload, thread);
            match payload.text() {
                Some(text) => add_text(&mut story, payload, text),
                None => add_change(&mut story, payload, thread),
            }
        }
        let (repo, heads) = (story.thread.repo.clone(), story.heads());
        for payload in all.iter().filter(|payload| payload.repository.full_name == repo) {
            learn(&mut story, payload);
            if let Some(What::Result { head, action }) = result(payload)
                && heads.contains(&head)
            {
                story.add(payload.at(), &Login::new(SOMEBODY), What::Result { head, action });
            }
        }
        // A redelivery tells of the same deed at the same time.
        let mut seen = HashSet::new();
        story.deeds.retain(|deed| seen.insert(format!("{deed:?}")));
        story.leave_out(&story.bots(bots));
        stories.push(story);
    }
    stories
}

fn login(user: Option<&User>) -> Login {
    user.map_or_else(|| Login::new("ghost"), |user| user.login.clone())
}

fn was(change: Option<&Was>) -> Option<String> {
    change.map(|change| change.from.clone().unwrap_or_default())
}

/// The thread as the earliest payload found it.
fn opening(name: ThreadRef, events: &[(&Payload, &Thread)]) -> Story {
    let (first, thread) = events[0];
    let changes = Some(&first.changes).filter(|_| first.text().is_none());
    let title = changes.and_then(|it| was(it.title.as_ref())).unwrap_or(thread.title.clone());
    let mut story = Story::new(name, "the saved payloads", login(thread.user.as_ref()), title);
    let body = changes.and_then(|it| was(it.body.as_ref())).or(thread.body.clone());
    story.body = body.unwrap_or_default();
    story.private = first.repository.private;
    story.default_branch.clone_from(&first.repository.default_branch);

    let mut ends = events
        .iter()
        .filter_map(|(payload, it)| Some((payload, it.head.as_ref()?, it.base.as_ref()?)));
    let draft = match first.action.as_str() {
        "ready_for_review" => true,
        "converted_to_draft" => false,
        _ => thread.draft.unwrap_or_default(),
    };
    story.base_commit = ends.clone().next_back().map(|(_, _, base)| base.sha.clone());
    if let Some((payload, head, base)) = ends.next() {
        let old_base = payload.changes.base.as_ref().and_then(|base| base.branch.from.clone());
        let is_here = head.repo.as_ref().is_some_and(|it| it.full_name == story.thread.repo);
        story.pull = Some(Pull {
            base: old_base.unwrap_or(base.branch.clone()),
            head: Some(payload.before.clone().unwrap_or(head.sha.clone())),
            branch: is_here.then(|| head.branch.clone()),
            draft,
        });
    } else if thread.pull_request.is_some() || first.pull_request.is_some() {
        let base = story.default_branch.clone().unwrap_or("main".to_owned());
        story.notes.add(format!("No payload names its base, which is taken to be {base}."));
        story.pull = Some(Pull { base, head: None, branch: None, draft });
    }
    if first.action != "opened" {
        add_labels_from_before(&mut story, first, thread);
    }
    story
}

fn add_labels_from_before(story: &mut Story, first: &Payload, thread: &Thread) {
    story.notes.add(format!(
        "The payloads start after it was opened. `{SOMEBODY}` adds the labels that it had by then, \
         except lgtm and approved; earlier commands are missing."
    ));
    let somebody = Login::new(SOMEBODY);
    let is_new = |name: &Label| first.label.as_ref().is_some_and(|label| label.name == *name);
    for name in thread.labels.iter().map(|label| &label.name) {
        if !is_new(name) && ![Label::lgtm(), Label::approved()].contains(name) {
            story.add(jiff::Timestamp::MIN, &somebody, What::label(&somebody, name, true));
        }
    }
}

/// Any payload shows the head, so a push whose own payload is missing is still noticed.
fn follow_head(story: &mut Story, payload: &Payload, thread: &Thread) {
    let (Some(head), heads) = (&thread.head, story.heads()) else { return };
    let is_announced = payload.action == "synchronize" && heads.last() != Some(&head.sha);
    if is_announced || !heads.contains(&head.sha) {
        let pusher =
            if is_announced { login(payload.sender.as_ref()) } else { story.author.clone() };
        story.add(payload.at(), &pusher, What::Push { head: head.sha.clone() });
    }
}

fn add_text(story: &mut Story, payload: &Payload, text: &Text) {
    let (at, author) = (payload.at(), login(text.user.as_ref()));
    let sender = payload.sender.as_ref().map_or(author.clone(), |user| user.login.clone());
    let (body, inline) = (text.body.clone().unwrap_or_default(), payload.issue.is_none());
    if payload.comment.is_none() {
        let id = format!("review-{}", text.id);
        let state = review_state(text.state.as_deref().unwrap_or_default());
        match payload.action.as_str() {
            // It only wraps inline comments, which have payloads of their own.
            "submitted" if state == ReviewState::Commented && body.is_empty() => {}
            "submitted" => {
                story.add(at, &author, What::Review { id, state, body, comments: vec![] })
            }
            "dismissed" => story.add(at, &sender, What::Retract { id }),
            _ => {}
        }
        return;
    }
    let id = format!("comment-{inline}-{}", text.id);
    let is_it = |what: &What| matches!(what, What::Comment { id: known, .. } if *known == id);
    if !story.deeds.iter().any(|deed| is_it(&deed.what)) {
        let body = was(payload.changes.body.as_ref()).unwrap_or(body.clone());
        story.add(
            text.created_at.unwrap_or(at),
            &author,
            What::Comment { id: id.clone(), body, inline },
        );
    }
    match payload.action.as_str() {
        "edited" => story.add(at, &sender, What::Rewrite { id, body }),
        "deleted" => story.add(at, &sender, What::Retract { id }),
        _ => {}
    }
}

fn add_change(story: &mut Story, payload: &Payload, thread: &Thread) {
    let (by, action) = (&login(payload.sender.as_ref()), payload.action.as_str());
    let is_merged = thread.merged == Some(true) || thread.merged_at.is_some();
    let what = match action {
        "labeled" | "unlabeled" => {
            payload.label.as_ref().map(|label| What::label(by, &label.name, action == "labeled"))
        }
        "assigned" | "unassigned" => {
            payload.assignee.as_ref().map(|it| What::assign(by, &it.login, action == "assigned"))
        }
        "milestoned" => {
            payload.milestone.as_ref().map(|it| What::milestone(by, Some(it.title.clone())))
        }
        "demilestoned" => Some(What::milestone(by, None)),
        "closed" if is_merged => Some(What::merge(by)),
        "closed" => Some(What::state(by, Action::Close)),
        "reopened" => Some(What::state(by, Action::Reopen)),
        "ready_for_review" => Some(What::state(by, Action::Ready)),
        "converted_to_draft" => Some(What::state(by, Action::Draft)),
        "edited" => {
            let changes = &payload.changes;
            let title = changes.title.as_ref().map(|_| thread.title.clone());
            let body = changes.body.as_ref().map(|_| thread.body.clone().unwrap_or_default());
            let base = changes.base.as_ref().and(thread.base.as_ref()).map(|it| it.branch.clone());
            (title.is_some() || body.is_some() || base.is_some())
                .then(|| What::edit(title, body, base))
        }
        _ => None,
    };
    if let Some(what) = what {
        story.add(payload.at(), by, what);
    }
}

fn result(payload: &Payload) -> Option<What> {
    let state = |run: &Run| match run.conclusion.as_deref() {
        None => CheckState::Pending,
        Some("action_required") if payload.workflow_run.is_some() => CheckState::Unreleased,
        Some("success" | "neutral" | "skipped") => CheckState::Passed,
        Some(_) => CheckState::Failed,
    };
    let (head, action) = match (&payload.status, &payload.check_run, &payload.workflow_run) {
        (Some(it), ..) if it.description.as_deref().is_some_and(story::is_waiver) => return None,
        (Some(it), ..) => (&it.sha, story::status(&it.context, it.state)),
        (_, Some(run), _) => (&run.head_sha, story::check(run.name.as_ref()?, state(run))),
        (.., Some(run)) => (&run.head_sha, story::workflow(run.name.as_ref()?, state(run))),
        _ => return None,
    };
    Some(What::Result { head: head.clone(), action })
}

/// What any payload from the repository shows of its labels and people.
fn learn(story: &mut Story, payload: &Payload) {
    let labels = payload.thread().into_iter().flat_map(|thread| &thread.labels);
    story.labels.extend(labels.chain(&payload.label).map(|label| label.name.clone()));
    let author = payload.thread().map(|it| (&it.user, &it.author_association));
    let writer = payload.text().map(|it| (&it.user, &it.author_association));
    for (user, association) in author.into_iter().chain(writer) {
        let Access { members, collaborators, admins } = &mut story.access;
        let group: &mut BTreeSet<Login> = match association.as_deref() {
            Some("MEMBER") => members,
            Some("COLLABORATOR") => collaborators,
            Some("OWNER") => admins,
            _ => continue,
        };
        group.extend(user.as_ref().map(|user| user.login.clone()));
    }
}
