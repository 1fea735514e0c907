//! A story from GitHub's history of the thread.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::source::GitHub;
use super::story::{Ending, Pull, Story, What, review_state};
use crate::domain::{Answer, Login, NodeId, Question, Sha, Status, ThreadRef};
use crate::github::history::{History, Item, Review, Thread};
use crate::sim::{Action, MergeMethod, ReviewState};

/// The first versions of the texts that were edited, where GitHub still has them.
type Firsts = BTreeMap<NodeId, String>;

pub async fn read(github: &GitHub, thread: &ThreadRef, named_bots: &[Login]) -> Result<Story> {
    let history = github.history(thread).await?;
    let firsts = first_texts(github, &history.thread).await?;
    let mut story = opening(thread, &history);
    story.private = github.repo.private;
    let past = &history.thread;
    story.body = first_text(&mut story, &firsts, &past.opening);
    if let Some(at) = past.opening.last_edited_at.filter(|_| story.body != past.opening.body) {
        story.add(at, &past.opening.by, What::edit(None, Some(past.opening.body.clone()), None));
    }
    for review in reviews(past) {
        add_review(&mut story, &firsts, past, review);
    }
    for item in &past.timeline_items.nodes {
        add_item(&mut story, &firsts, past, item);
    }
    let bots = story.bots(named_bots);
    note_gaps(&mut story, past, &bots);
    story.leave_out(&bots);
    if let Some((head, base)) = past.head_ref_oid.as_ref().zip(past.base_ref_oid.as_ref()) {
        add_pushes(&mut story, github, past, [base, head], &bots).await?;
        for head in story.heads().into_iter().collect::<BTreeSet<_>>() {
            story.add_checks(&head, &github.client.checks_on(&github.repo, &head).await?);
        }
        if story.deeds.iter().any(|deed| matches!(deed.what, What::Result { .. })) {
            story.notes.add("GitHub shows only the last result of each check on each commit.");
        }
    }
    Ok(story)
}

/// Once a pull request is merged, its base's tip contains it.
pub fn base_commit(history: &History) -> Option<Sha> {
    let thread = &history.thread;
    let tip = thread.base_ref.as_ref().filter(|_| thread.state == Status::Open);
    let default = history.default_branch_ref.as_ref().map(|branch| &branch.target.oid);
    tip.map(|tip| &tip.target.oid).or(thread.base_ref_oid.as_ref()).or(default).cloned()
}

fn reviews(thread: &Thread) -> impl Iterator<Item = &Review> {
    thread.reviews.iter().flat_map(|reviews| &reviews.nodes)
}

fn items<'a>(thread: &'a Thread, kind: &'a str) -> impl Iterator<Item = &'a Item> {
    thread.timeline_items.nodes.iter().filter(move |item| item.kind == kind)
}

async fn first_texts(github: &GitHub, thread: &Thread) -> Result<Firsts> {
    let in_reviews = reviews(thread).flat_map(|it| it.comments.nodes.iter().chain([&it.text]));
    let texts = thread.timeline_items.nodes.iter().chain(in_reviews).chain([&thread.opening]);
    let edited = texts.filter(|text| text.last_edited_at.is_some());
    let questions = edited.map(|text| Question::FirstText(text.id.clone())).collect();
    let answers = github.client.answer(&github.repo, questions).await?.into_iter();
    let found = answers.filter_map(|answer| match answer {
        (Question::FirstText(id), Answer::Text(Some(text))) => Some((id, text)),
        _ => None,
    });
    Ok(found.collect())
}

fn first_text(story: &mut Story, firsts: &Firsts, text: &Item) -> String {
    if text.last_edited_at.is_some() && !firsts.contains_key(&text.id) {
        let by = &text.by;
        story.notes.add(format!("A text by @{by} was edited, and only its last version is left."));
    }
    firsts.get(&text.id).unwrap_or(&text.body).clone()
}

/// The present state, with each first change undone.
fn opening(thread: &ThreadRef, history: &History) -> Story {
    let past = &history.thread;
    let before = |kind| items(past, kind).next().and_then(|item| item.previous.clone());
    let title = before("RenamedTitleEvent").unwrap_or_else(|| past.title.clone());
    let mut story = Story::new(thread.clone(), "GitHub's history", past.opening.by.clone(), title);
    let drafting = past.timeline_items.nodes.iter().find_map(|item| match item.kind.as_str() {
        "ReadyForReviewEvent" => Some(true),
        "ConvertToDraftEvent" => Some(false),
        _ => None,
    });
    story.pull = past.base_ref_name.clone().map(|base| Pull {
        base: before("BaseRefChangedEvent").unwrap_or(base),
        head: None,
        branch: past.head_ref_name.clone().filter(|_| !past.is_cross_repository),
        draft: drafting.unwrap_or(past.is_draft),
    });
    story.base_commit = base_commit(history);
    story.default_branch = history.default_branch_ref.as_ref().map(|branch| branch.name.clone());
    let methods = [
        (MergeMethod::Merge, history.merge_commit_allowed),
        (MergeMethod::Squash, history.squash_merge_allowed),
        (MergeMethod::Rebase, history.rebase_merge_allowed),
    ];
    story.merge_methods = methods.into_iter().filter(|(_, on)| *on).map(|(it, _)| it).collect();
    story.ending = Some(Ending {
        state: past.state,
        title: past.title.clone(),
        labels: past.labels.nodes.iter().map(|label| label.name.clone()).collect(),
        assignees: past.assignees.nodes.iter().filter_map(|it| it.login.clone()).collect(),
        milestone: past.milestone.as_ref().map(|milestone| milestone.title.clone()),
    });
    story
}

fn add_comment(story: &mut Story, firsts: &Firsts, text: &Item, at: Timestamp, inline: bool) {
    let (id, body) = (text.id.to_string(), first_text(story, firsts, text));
    let edited_at = text.last_edited_at.filter(|_| body != text.body);
    story.add(at, &text.by, What::Comment { id: id.clone(), body, inline });
    if let Some(edited_at) = edited_at {
        story.add(edited_at.max(at), &text.by, What::Rewrite { id, body: text.body.clone() });
    }
}

fn add_review(story: &mut Story, firsts: &Firsts, past: &Thread, review: &Review) {
    let Review { text, comments, .. } = review;
    let at = review.submitted_at.unwrap_or(text.created_at);
    let mut dismissals = items(past, "ReviewDismissedEvent");
    let dismissal = dismissals.find(|it| it.review.as_ref().is_some_and(|it| it.id == text.id));
    let state =
        review_state(dismissal.and_then(|it| it.previous.as_ref()).unwrap_or(&review.state));
    match &comments.nodes[..] {
        [lone] if state == ReviewState::Commented && text.body.is_empty() => {
            add_comment(story, firsts, lone, at, true);
        }
        inline => {
            let comments = inline.iter().map(|it| first_text(story, firsts, it)).collect();
            let (id, body) = (text.id.to_string(), first_text(story, firsts, text));
            story.add(at, &text.by, What::Review { id, state, body, comments });
        }
    }
}

fn add_item(story: &mut Story, firsts: &Firsts, past: &Thread, item: &Item) {
    let (by, kind) = (&item.by, item.kind.as_str());
    let merged_at = items(past, "MergedEvent").next().map(|merge| merge.created_at);
    let what = match kind {
        "IssueComment" => return add_comment(story, firsts, item, item.created_at, false),
        "LabeledEvent" | "UnlabeledEvent" => {
            item.label.as_ref().map(|label| What::label(by, &label.name, kind == "LabeledEvent"))
        }
        "AssignedEvent" | "UnassignedEvent" => (item.assignee.iter())
            .find_map(|it| Some(What::assign(by, it.login.as_ref()?, kind == "AssignedEvent"))),
        "ClosedEvent" if merged_at.is_some_and(|merged| item.created_at >= merged) => None,
        "ClosedEvent" => Some(What::state(by, Action::Close)),
        "ReopenedEvent" => Some(What::state(by, Action::Reopen)),
        "ReadyForReviewEvent" => Some(What::state(by, Action::Ready)),
        "ConvertToDraftEvent" => Some(What::state(by, Action::Draft)),
        "MergedEvent" => Some(What::merge(by)),
        "RenamedTitleEvent" => Some(What::edit(item.current.clone(), None, None)),
        "BaseRefChangedEvent" => Some(What::edit(None, None, item.current.clone())),
        "MilestonedEvent" | "DemilestonedEvent" => Some(What::milestone(by, item.current.clone())),
        "ReviewDismissedEvent" => {
            item.review.as_ref().map(|review| What::Retract { id: review.id.to_string() })
        }
        _ => None,
    };
    if let Some(what) = what {
        story.add(item.created_at, by, what);
    }
}

fn note_gaps(story: &mut Story, past: &Thread, bots: &BTreeSet<Login>) {
    for deletion in items(past, "CommentDeletedEvent") {
        let author = &deletion.deleted_comment_author;
        if !bots.contains(author) {
            story.notes.add(format!("A comment by @{author} was deleted, and its text is gone."));
        }
    }
    if items(past, "ReviewRequestedEvent").any(|request| !bots.contains(&request.by)) {
        story.notes.add("Review requests made by hand are left out: a fixture has no such step.");
    }
}

/// Only a force push has a time. Between two of them, each commit is placed by its own date.
async fn add_pushes(
    story: &mut Story,
    github: &GitHub,
    past: &Thread,
    [base, last]: [&Sha; 2],
    bots: &BTreeSet<Login>,
) -> Result<()> {
    let forced: Vec<_> = items(past, "HeadRefForcePushedEvent").collect();
    let mut heads: Vec<(Timestamp, Sha)> = Vec::new();
    let mut is_estimated = false;
    for index in 0..=forced.len() {
        let (start, end) = (index.checked_sub(1).map(|it| forced[it]), forced.get(index));
        let first = start.and_then(|push| Some(&push.after_commit.as_ref()?.oid));
        let tip = end.map_or(Some(last), |push| Some(&push.before_commit.as_ref()?.oid));
        let mut at = start.unwrap_or(&past.opening).created_at;
        let commits = match tip {
            Some(tip) => github.client.dated_commits(&github.repo, base, tip).await?,
            None => None,
        };
        let commits = commits.unwrap_or_default();
        let position = match first {
            Some(first) => commits.iter().position(|commit| commit.sha == *first),
            None => {
                let there = commits.iter().take_while(|commit| commit.date <= Some(at)).count();
                (!commits.is_empty()).then_some(there.saturating_sub(1))
            }
        };
        let Some(position) = position else {
            story.notes.add("GitHub no longer has the commits from before a force push.");
            heads.push((at, tip.or(first).unwrap_or(last).clone()));
            continue;
        };
        heads.push((at, commits[position].sha.clone()));
        for pair in commits[position..].windows(2) {
            let (parent, commit) = (&pair[0], &pair[1]);
            // A review names the head that it was made on, so the next push came later.
            let on_parent = reviews(past)
                .filter(|it| it.commit.as_ref().is_some_and(|it| it.oid == parent.sha));
            let earliest = on_parent.filter_map(|review| review.submitted_at).chain(commit.date);
            at = earliest.fold(at, Timestamp::max);
            at = at.min(end.map_or(Timestamp::MAX, |push| push.created_at));
            if !commit.author.as_ref().is_some_and(|author| bots.contains(author)) {
                heads.push((at, commit.sha.clone()));
                is_estimated = true;
            }
        }
    }
    if is_estimated {
        story.notes.add(
            "GitHub keeps no time for a plain push, so those are placed by their commits' dates \
             and may come too early.",
        );
    }
    let mut heads = heads.into_iter().peekable();
    story.pull.as_mut().context("an issue has no commits")?.head = heads.next().map(|it| it.1);
    let author = story.author.clone();
    while let Some((at, head)) = heads.next() {
        // Commits with nothing between them count as one push.
        let is_followed = heads.peek().is_some_and(|(next, _)| {
            !story.deeds.iter().any(|deed| at < deed.at && deed.at <= *next)
        });
        if !is_followed {
            story.add(at, &author, What::Push { head });
        }
    }
    Ok(())
}
