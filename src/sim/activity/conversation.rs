//! Comments, inline comments and reviews.

use serde_json::{Value, json};

use super::{Scene, notify};
use crate::domain::Login;
use crate::sim::payload::{merged, object, opaque_id};
use crate::sim::world::{Account, Comment, EventKind, Review, Reviewer};
use crate::sim::{self, ReviewState, SimError};

/// Where something that a login wrote is kept.
enum Writing {
    Comment(u64),
    /// The inline comment of this review, if it has one, or else its body.
    InReview(u64),
}

impl Scene<'_> {
    pub fn post_comment(&mut self, author: &Account, body: &str) -> Comment {
        let comment = Comment::new(self.site, author, body);
        self.repo.comment_threads.insert(comment.id, self.thread.number);
        self.thread.commenters.insert(author.id);
        self.thread.comments.insert(comment.id, comment.clone());
        self.announce_comment(author, &comment, json!({"action": "created"}));
        comment
    }

    pub fn edit_comment(&mut self, editor: &Account, id: u64, body: &str) -> Option<Comment> {
        let comment = self.thread.comments.get_mut(&id)?;
        let edit = edited(&comment.rewrite(body, self.site.now()));
        let comment = comment.clone();
        self.announce_comment(editor, &comment, edit);
        Some(comment)
    }

    pub fn delete_comment(&mut self, actor: &Account, id: u64) {
        if let Some(comment) = self.thread.comments.remove(&id) {
            self.repo.comment_threads.remove(&id);
            self.log(actor, EventKind::CommentDeleted { author: comment.author.clone() });
            self.announce_comment(actor, &comment, json!({"action": "deleted"}));
        }
    }

    pub(super) fn review(&mut self, author: &Account, step: &sim::Review) -> Result<(), SimError> {
        let pull = self.thread.pull_mut()?;
        pull.requested.retain(|reviewer| *reviewer != Reviewer::User(author.clone()));
        let mut write = |body: &String| Comment::new(self.site, author, body);
        let review = Review {
            summary: write(&step.body),
            verdict: step.state,
            dismissed: false,
            commit: pull.head,
            inline: None,
            attached: step.comments.iter().map(write).collect(),
        };
        self.submit(review);
        Ok(())
    }

    pub fn post_inline_comment(&mut self, by: &Account, body: &str) -> Result<(), SimError> {
        let review = Review {
            commit: self.thread.pull()?.head,
            summary: Comment::new(self.site, by, ""),
            verdict: ReviewState::Commented,
            dismissed: false,
            inline: Some(Comment::new(self.site, by, body)),
            attached: Vec::new(),
        };
        self.submit(review);
        Ok(())
    }

    pub fn submit(&mut self, review: Review) {
        let author = &review.summary.author;
        self.thread.reviews.insert(review.summary.id, review.clone());
        self.announce_review(author, &review, None, json!({"action": "submitted"}));
        for inline in review.comments() {
            self.announce_review(author, &review, Some(inline), json!({"action": "created"}));
        }
    }

    pub(super) fn edit_latest(
        &mut self,
        editor: &Account,
        of: &Login,
        body: &str,
    ) -> Result<(), SimError> {
        let latest_review = || {
            let review = self.thread.reviews.values().rfind(|it| it.summary.author.login == *of);
            review.map(|review| Writing::InReview(review.summary.id))
        };
        let latest = self.latest_comment(of).or_else(latest_review);
        match latest.ok_or_else(|| SimError::NoComment(of.clone()))? {
            Writing::Comment(id) => _ = self.edit_comment(editor, id, body),
            Writing::InReview(id) => {
                if let Some(review) = self.thread.reviews.get_mut(&id) {
                    let text = review.inline.as_mut().unwrap_or(&mut review.summary);
                    let edit = edited(&text.rewrite(body, self.site.now()));
                    let review = review.clone();
                    self.announce_review(editor, &review, review.inline.as_ref(), edit);
                }
            }
        }
        Ok(())
    }

    pub(super) fn delete_latest(&mut self, actor: &Account, of: &Login) -> Result<(), SimError> {
        match self.latest_comment(of).ok_or_else(|| SimError::NoComment(of.clone()))? {
            Writing::Comment(id) => self.delete_comment(actor, id),
            Writing::InReview(id) => {
                if let Some(review) = self.thread.reviews.remove(&id) {
                    let deleted = json!({"action": "deleted"});
                    self.announce_review(actor, &review, review.inline.as_ref(), deleted);
                }
            }
        }
        Ok(())
    }

    pub(super) fn dismiss_latest(&mut self, actor: &Account, of: &Login) -> Result<(), SimError> {
        let stands =
            |review: &Review| review.verdict != ReviewState::Commented && !review.dismissed;
        let mut reviews = self.thread.reviews.values_mut();
        let review = reviews.rfind(|review| review.summary.author.login == *of && stands(review));
        let review = review.ok_or_else(|| SimError::NoReview(of.clone()))?;
        review.dismissed = true;
        let review = review.clone();
        let event = EventKind::ReviewDismissed { review: review.summary.id, was: review.verdict };
        self.log(actor, event);
        self.announce_review(actor, &review, None, json!({"action": "dismissed"}));
        Ok(())
    }

    /// Each inline comment is a conversation. Resolving one does not move `updatedAt`.
    pub(super) fn set_resolved(&mut self, actor: &Account, resolved: bool) -> Result<(), SimError> {
        let ids = Vec::from_iter(self.thread.inline_comments().map(|(_, comment)| comment.id));
        let all = &mut self.thread.pull_mut()?.resolved;
        let changed = Vec::from_iter(
            ids.into_iter().filter(|id| if resolved { all.insert(*id) } else { all.remove(id) }),
        );
        let (thread, action) = (&*self.thread, if resolved { "resolved" } else { "unresolved" });
        let pull = thread.pull()?;
        for (review, comment) in thread.inline_comments().filter(|(_, it)| changed.contains(&it.id))
        {
            notify(self.site, self.repo, "pull_request_review_thread", actor, |payloads| {
                let comments = [payloads.inline_comment(thread, review, comment)];
                json!({
                    "action": action,
                    "thread": {"node_id": opaque_id(comment.id), "comments": comments},
                    "pull_request": payloads.simple_pull_request(thread, pull),
                })
            });
        }
        Ok(())
    }

    fn latest_comment(&self, of: &Login) -> Option<Writing> {
        let plain = self.thread.comments.values().rfind(|comment| comment.author.login == *of);
        let inline = self
            .thread
            .inline_comments()
            .rfind(|(review, it)| review.inline.is_some() && it.author.login == *of);
        match inline {
            Some((review, inline)) if plain.is_none_or(|plain| plain.id < inline.id) => {
                Some(Writing::InReview(review.summary.id))
            }
            _ => plain.map(|comment| Writing::Comment(comment.id)),
        }
    }

    fn announce_comment(&mut self, sender: &Account, comment: &Comment, details: Value) {
        self.touch();
        let thread = &*self.thread;
        notify(self.site, self.repo, "issue_comment", sender, |payloads| {
            let comment = payloads.comment(thread, comment);
            merged([object([("issue", payloads.issue(thread)), ("comment", comment)]), details])
        });
    }

    /// Announces the inline comment if one is given, and otherwise the review itself.
    fn announce_review(
        &mut self,
        sender: &Account,
        review: &Review,
        inline: Option<&Comment>,
        details: Value,
    ) {
        self.touch();
        let thread = &*self.thread;
        let Some(pull) = &thread.pull else { return };
        let event = inline.map_or("pull_request_review", |_| "pull_request_review_comment");
        notify(self.site, self.repo, event, sender, |payloads| {
            let subject = match inline {
                Some(comment) => ("comment", payloads.inline_comment(thread, review, comment)),
                None => ("review", payloads.review(thread, review)),
            };
            let pull = ("pull_request", payloads.simple_pull_request(thread, pull));
            merged([object([subject, pull]), details])
        });
    }
}

fn edited(old_body: &str) -> Value {
    json!({"action": "edited", "changes": {"body": {"from": old_body}}})
}
