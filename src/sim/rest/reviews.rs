//! The App's reviews, which only ever comment.

use serde::Deserialize;

use super::issues::LONGEST_COMMENT;
use crate::sim::activity::Scene;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::world::{Comment, FileChange, Oid, Place, Review};
use crate::sim::{EffectKind, ReviewState};

#[derive(Deserialize)]
struct NewReview {
    event: String,
    commit_id: Option<String>,
    #[serde(default)]
    body: String,
    #[serde(default)]
    comments: Vec<NewComment>,
}

#[derive(Deserialize)]
struct NewComment {
    path: String,
    line: u32,
    body: String,
}

pub fn create(scene: &mut Scene<'_>, request: &Request) -> Answer {
    let pull = scene.thread.pull().map_err(|_| Reply::not_found())?;
    let new: NewReview = request.json()?;
    let commit = new.commit_id.as_deref().map_or(Some(pull.head), Oid::parse);
    let commit = commit.filter(|oid| scene.repo.git.commit(*oid).is_some());
    let commit = commit.ok_or_else(|| Reply::error(422, "The commit could not be resolved"))?;
    new.check(&pull.changes_at(scene.repo, commit)).map_err(|why| Reply::error(422, why))?;

    let bot = scene.site.bot.clone();
    let summary = Comment::new(scene.site, &bot, &new.body);
    let attach = |it: &NewComment| Comment {
        place: Some(Place { path: it.path.clone(), line: it.line }),
        ..Comment::new(scene.site, &bot, &it.body)
    };
    let attached = new.comments.iter().map(attach).collect();
    let review = Review {
        summary,
        verdict: ReviewState::Commented,
        dismissed: false,
        commit,
        inline: None,
        attached,
    };
    // Unlike a webhook, REST has the state in capitals and never a null body.
    let mut answer = scene.payloads().review(scene.thread, &review);
    answer["state"] = review.state().to_ascii_uppercase().into();
    answer["body"] = new.body.as_str().into();
    scene.submit(review);
    let comments = new.comments.into_iter().map(|comment| comment.body).collect();
    scene.note_effect(EffectKind::Reviewed { body: new.body, comments });
    Ok(Reply::json(200, answer))
}

/// Like any lone inline comment, a reply gets a review of its own.
pub fn reply(scene: &mut Scene<'_>, to: u64, request: &Request) -> Answer {
    #[derive(Deserialize)]
    struct NewReply {
        body: String,
    }
    let NewReply { body } = request.json()?;
    if !scene.thread.reviews.values().flat_map(Review::comments).any(|comment| comment.id == to) {
        return Err(Reply::not_found());
    }
    scene.post_inline_comment(&scene.site.bot.clone(), &body).map_err(|_| Reply::not_found())?;
    scene.note_effect(EffectKind::Reviewed { body: String::new(), comments: vec![body] });
    let review = scene.thread.reviews.values().next_back().ok_or_else(Reply::not_found)?;
    let comment = review.inline.as_ref().ok_or_else(Reply::not_found)?;
    Ok(Reply::json(201, scene.payloads().inline_comment(scene.thread, review, comment)))
}

impl NewReview {
    fn check(&self, diff: &[FileChange]) -> Result<(), &'static str> {
        let comments = || self.comments.iter();
        let mut bodies = comments().map(|comment| &comment.body).chain([&self.body]);
        let is_blank = |body: &str| body.trim().is_empty();
        if self.event != "COMMENT" {
            Err("Only the event COMMENT is simulated")
        } else if (self.comments.is_empty() && is_blank(&self.body))
            || comments().any(|it| is_blank(&it.body))
        {
            Err("Body cannot be blank")
        } else if bodies.any(|body| body.chars().count() > LONGEST_COMMENT) {
            Err("Body is too long (maximum is 65536 characters)")
        } else if comments().any(|comment| diff.iter().all(|file| file.path != comment.path)) {
            Err("Path could not be resolved")
        } else if comments().any(|comment| comment.line == 0) {
            Err("Line could not be resolved")
        } else {
            Ok(())
        }
    }
}
