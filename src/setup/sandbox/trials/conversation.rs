//! Comments, labels, and a thread's own fields.

use std::slice::from_ref;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::{Found, HELD, Trial, harmless, limit_is, not_tried};
use crate::domain::{Answer, Edit, Question, Snapshot, Subject};
use crate::rules::needs::LabelSpec;
use crate::setup::sandbox::scratch::{BODY, Scratch, TITLE};

pub const ALL: &[Trial] = &[
    Trial::new(
        "comments",
        "A comment can be posted, edited and deleted, and its first text read",
        |it| Box::pin(comments(it)),
    ),
    Trial::new("comment-length", "A comment holds up to 65,536 characters", |it| {
        Box::pin(comment_length(it))
    }),
    Trial::new(
        "inline-replies",
        "Inline comments and their replies can be read through reviews",
        |it| Box::pin(inline_replies(it)),
    ),
    Trial::new(
        "bot-login",
        "GraphQL tells the App's own texts, and leaves [bot] off its login",
        |it| Box::pin(bot_login(it)),
    ),
    Trial::new("labels", "A label can be created, described, added and removed", |it| {
        Box::pin(labels(it))
    }),
    Trial::new("unknown-label", "Adding an unknown label creates it", |it| {
        Box::pin(unknown_label(it))
    }),
    Trial::new("label-length", "A label's name holds up to 50 characters", |it| {
        Box::pin(label_length(it))
    }),
    Trial::new("edits", "A pull request can be retitled, rewritten, closed and reopened", |it| {
        Box::pin(edits(it))
    }),
    Trial::new("milestones", "A milestone can be set and cleared", |it| Box::pin(milestones(it)))
        .only_if(|config| {
            config.plugins.contains("milestone") || config.plugins.contains("milestoneapplier")
        }),
    Trial::new("issues", "An issue can be opened, pinned, unpinned and closed", |it| {
        Box::pin(issues(it))
    })
    .only_if(|config| config.plugins.contains("issue-management")),
    Trial::new("transfer", "Transferring an issue takes the Contents permission", |_| {
        Box::pin(async { not_tried("it would write to a second repository") })
    })
    .only_if(|config| config.plugins.contains("issue-management")),
];

fn has_text(read: &Snapshot, text: &str) -> bool {
    read.comments.iter().any(|comment| comment.body == text)
}

async fn comments(it: &Scratch<'_>) -> Result<Found> {
    let (number, first, second) = (it.shared().await?.number, "As first written.", "As edited.");
    let (id, node) = it.on(number).post_comment(first).await?;
    it.shows(number, "the new comment", |read| read.text_of(&node) == Some(first)).await?;
    ensure!(it.on(number).edit_comment(id, second).await?, "the comment was not found");
    let is_edited = |read: &Snapshot| read.comments.iter().any(|it| it.body == second && it.edited);
    it.shows(number, "that the comment was edited", is_edited).await?;
    it.eventually("the comment's first text", async || {
        let answer = it.ask(Question::FirstText(node.clone())).await?;
        Ok(matches!(answer, Answer::Text(Some(text)) if text == first).then_some(()))
    })
    .await?;
    it.on(number).delete_comment(id).await?;
    it.eventually("that the comment is gone", async || {
        let answer = it.ask(Question::Exists(node.clone())).await?;
        Ok(matches!(answer, Answer::Yes(false)).then_some(()))
    })
    .await?;
    HELD
}

async fn comment_length(it: &Scratch<'_>) -> Result<Found> {
    let github = it.on(it.shared().await?.number);
    limit_is(65_536, async |length| {
        let (id, _) = github.post_comment(&"x".repeat(length)).await?;
        github.delete_comment(id).await
    })
    .await
}

async fn inline_replies(it: &Scratch<'_>) -> Result<Found> {
    let (number, remark, reply) = (it.shared().await?.number, "On a line.", "In reply.");
    let comments = [json!({"path": it.path("shared.txt"), "line": 1, "body": remark})];
    let review = json!({"event": "COMMENT", "body": "A review.", "comments": comments});
    it.post(&format!("pulls/{number}/reviews"), review).await?;
    let read = it.shows(number, "the inline comment", |read| has_text(read, remark)).await?;
    let inline = read.comments.iter().find(|comment| comment.body == remark);
    let id = inline.context("the inline comment is gone")?.source.id;
    it.post(&format!("pulls/{number}/comments/{id}/replies"), json!({"body": reply})).await?;
    it.shows(number, "the reply", |read| has_text(read, reply)).await?;
    HELD
}

async fn bot_login(it: &Scratch<'_>) -> Result<Found> {
    let pull = it.raw_pull(it.shared().await?.number).await?;
    ensure!(
        pull["viewerDidAuthor"] == true,
        "viewerDidAuthor is not true for its own pull request"
    );
    ensure!(pull["author"]["__typename"] == "Bot", "its author is {}", pull["author"]);
    match pull["author"]["login"].as_str() {
        Some(login) if login.ends_with("[bot]") => harmless("the login ends in [bot]"),
        _ => HELD,
    }
}

async fn labels(it: &Scratch<'_>) -> Result<Found> {
    // The slash must be escaped in a path.
    let (number, name) = (it.shared().await?.number, it.label("/made"));
    let spec = LabelSpec { name: name.clone(), color: "0e8a16", description: TITLE.to_owned() };
    it.github.create_label(&it.repo.name, &(&spec).into()).await?;
    let recoloured = LabelSpec { color: "e11d21", ..spec };
    it.github.describe_label(&it.repo.name, &(&recoloured).into()).await?;
    let is_on = |read: &Snapshot| read.subjects.contains(&Subject::Label(name.clone()));
    it.on(number).add_labels(from_ref(&name)).await?;
    it.shows(number, "the label", is_on).await?;
    it.on(number).remove_label(&name).await?;
    it.shows(number, "that the label is off", |read| !is_on(read)).await?;
    HELD
}

async fn unknown_label(it: &Scratch<'_>) -> Result<Found> {
    let name = it.label("/unknown");
    it.on(it.shared().await?.number).add_labels(from_ref(&name)).await?;
    it.eventually("it among the repository's labels", async || {
        let answer = it.ask(Question::Labels).await?;
        Ok(matches!(answer, Answer::Labels(all) if all.contains(&name)).then_some(()))
    })
    .await?;
    HELD
}

async fn label_length(it: &Scratch<'_>) -> Result<Found> {
    limit_is(50, async |length| {
        let name = it.label(&"x".repeat(length - it.prefix.len()));
        let spec = LabelSpec { name, color: "ededed", description: String::new() };
        it.github.create_label(&it.repo.name, &(&spec).into()).await
    })
    .await
}

async fn edits(it: &Scratch<'_>) -> Result<Found> {
    let pull = it.open(&it.shared().await?.base, "edits.txt").await?;
    let (github, title, body) = (it.on(pull.number), format!("{TITLE}!"), format!("{BODY}!"));
    let rewrite = Edit::Body { from: BODY.to_owned(), to: body.clone() };
    for edit in [Edit::Title(title.clone()), rewrite, Edit::Close { not_planned: false }] {
        github.edit(&pull.node, &edit).await?;
    }
    let is_edited = |read: &Snapshot| read.title == title && read.opening.body == body;
    it.shows(pull.number, "the edits", |read| is_edited(read) && !read.is_open()).await?;
    github.edit(&pull.node, &Edit::Reopen).await?;
    it.shows(pull.number, "that it is reopened", |read| is_edited(read) && read.is_open()).await?;
    HELD
}

async fn milestones(it: &Scratch<'_>) -> Result<Found> {
    let Answer::Milestones(open) = it.ask(Question::Milestones).await? else {
        bail!("the answer holds no milestones");
    };
    let Some(first) = open.first() else {
        return not_tried("the repository has no open milestone");
    };
    let pull = it.shared().await?;
    for milestone in [Some(first), None] {
        it.on(pull.number).edit(&pull.node, &Edit::Milestone(milestone.cloned())).await?;
        let title = milestone.map(|it| &it.title);
        it.shows(pull.number, "the change", |read| read.milestone.as_ref() == title).await?;
    }
    HELD
}

async fn issues(it: &Scratch<'_>) -> Result<Found> {
    if it.get("").await?["has_issues"] == false {
        return not_tried("the repository has issues turned off");
    }
    let body = format!("{BODY} ({})", it.prefix);
    let number = it
        .to_close(it.on(it.shared().await?.number).open_issue_once(&it.repo, TITLE, &body).await?);
    let node = it.read(number).await?.opening.node;
    for edit in [Edit::Pin(true), Edit::Pin(false), Edit::Close { not_planned: true }] {
        it.on(number).edit(&node, &edit).await?;
    }
    it.shows(number, "that the issue is closed", |read| !read.is_open()).await?;
    HELD
}
