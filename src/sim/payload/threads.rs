//! Issues, pull requests, comments and reviews.

use serde_json::{Value, json};

use super::accounts::{author, team};
use super::{Payloads, app, links, merged, object, repo_api_url, repo_url, user};
use crate::sim::world::{Account, Comment, NodeKind, Oid, Pull, Repo, Review, Reviewer, Thread};

pub fn thread_url(repo: &Repo, thread: &Thread) -> String {
    let section = if thread.pull.is_some() { "pull" } else { "issues" };
    format!("{}/{section}/{}", repo_url(repo), thread.number)
}

/// The address of a comment, inline comment or review.
pub fn item_url(repo: &Repo, thread: &Thread, kind: NodeKind, id: u64) -> String {
    let anchor = match kind {
        NodeKind::Review => "pullrequestreview-",
        NodeKind::InlineComment => "discussion_r",
        _ => "issuecomment-",
    };
    format!("{}#{anchor}{id}", thread_url(repo, thread))
}

impl Payloads<'_> {
    /// A pull request in this form has no head.
    pub fn issue(self, thread: &Thread) -> Value {
        let url = self.api_url("issues", thread.number);
        let suffixes = [
            ("url", ""),
            ("labels_url", "/labels{/name}"),
            ("comments_url", "/comments"),
            ("events_url", "/events"),
            ("timeline_url", "/timeline"),
        ];
        let mut fields = json!({
            "repository_url": repo_api_url(self.repo),
            "user": user(&thread.author),
            "comments": thread.comments.len(),
            "state_reason": thread.state_reason,
            "reactions": reactions(&url),
        });
        if let Some(pull) = &thread.pull {
            let merged_at = thread.merge().map(|merge| merge.at);
            let api = json!({"url": self.api_url("pulls", thread.number), "merged_at": merged_at});
            fields["draft"] = pull.draft.into();
            fields["pull_request"] = merged([api, self.diff_links(thread)]);
        }
        merged([self.thread(thread), links(&url, &suffixes), fields])
    }

    pub fn pull_request(self, thread: &Thread, pull: &Pull) -> Value {
        let details = json!({
            "merged": pull.merge.is_some(),
            "merged_by": thread.merge().map(|merge| user(&merge.by)),
            // GitHub sends the webhook before it has worked these out.
            "mergeable": null,
            "rebaseable": null,
            "mergeable_state": "unknown",
            "maintainer_can_modify": pull.maintainer_can_modify,
            "comments": thread.comments.len(),
            "review_comments": thread.inline_comments().count(),
            "commits": pull.size.commits.len(),
            "additions": pull.size.additions,
            "deletions": pull.size.deletions,
            "changed_files": pull.size.files,
        });
        merged([self.simple_pull_request(thread, pull), details])
    }

    pub fn simple_pull_request(self, thread: &Thread, pull: &Pull) -> Value {
        let (mut users, mut teams) = (Vec::new(), Vec::new());
        for reviewer in &pull.requested {
            match reviewer {
                Reviewer::User(it) => users.push(user(it)),
                Reviewer::Team(it) => teams.push(team(it)),
            }
        }
        let fields = object([
            ("user", user(&thread.author)),
            ("draft", pull.draft.into()),
            ("merged_at", json!(thread.merge().map(|merge| merge.at))),
            ("merge_commit_sha", json!(thread.merge().map(|merge| merge.commit))),
            ("auto_merge", Value::Null),
            ("requested_reviewers", users.into()),
            ("requested_teams", teams.into()),
            ("head", self.head(thread, pull)),
            ("base", self.branch(&pull.base, pull.base_oid)),
        ]);
        merged([
            self.thread(thread),
            fields,
            self.pull_links(thread, pull),
            self.diff_links(thread),
        ])
    }

    pub fn comment(self, thread: &Thread, comment: &Comment) -> Value {
        let url = self.api_url("issues/comments", comment.id);
        let fields = json!({
            "url": url,
            "issue_url": self.api_url("issues", thread.number),
            "created_at": comment.created_at,
            "updated_at": comment.updated_at(),
            "reactions": reactions(&url),
            "performed_via_github_app": (comment.author == self.site.bot).then(|| app(self.site)),
        });
        merged([self.writing(thread, NodeKind::Comment, comment), fields])
    }

    pub fn review(self, thread: &Thread, review: &Review) -> Value {
        let (summary, pull_url) = (&review.summary, self.api_url("pulls", thread.number));
        let html_url = item_url(self.repo, thread, NodeKind::Review, summary.id);
        let fields = json!({
            "body": null_if_empty(&summary.body),
            "state": review.state(),
            "commit_id": review.commit,
            "submitted_at": summary.created_at,
            "pull_request_url": pull_url,
            "_links": {"html": {"href": html_url}, "pull_request": {"href": pull_url}},
        });
        merged([self.writing(thread, NodeKind::Review, summary), fields])
    }

    pub fn inline_comment(self, thread: &Thread, review: &Review, comment: &Comment) -> Value {
        let url = self.api_url("pulls/comments", comment.id);
        let pull_url = self.api_url("pulls", thread.number);
        let html_url = item_url(self.repo, thread, NodeKind::InlineComment, comment.id);
        let file = thread.pull.as_ref().and_then(|pull| pull.files.first());
        let anywhere = (file.map_or("README.md", |file| &file.path), 1);
        let (path, line) = comment.place.as_ref().map_or(anywhere, |it| (&it.path, it.line));
        let place = json!({
            "path": path,
            "diff_hunk": "@@ -0,0 +1 @@",
            "commit_id": review.commit, "original_commit_id": review.commit,
            "position": line, "original_position": line,
            "line": line, "original_line": line, "side": "RIGHT",
            "start_line": null, "original_start_line": null, "start_side": null,
        });
        let fields = json!({
            "url": url,
            "pull_request_review_id": review.summary.id,
            "pull_request_url": pull_url,
            "created_at": comment.created_at,
            "updated_at": comment.updated_at(),
            "reactions": reactions(&url),
            "_links": {
                "self": {"href": url},
                "html": {"href": html_url},
                "pull_request": {"href": pull_url},
            },
        });
        merged([self.writing(thread, NodeKind::InlineComment, comment), place, fields])
    }

    fn thread(self, thread: &Thread) -> Value {
        json!({
            "id": thread.id,
            "node_id": thread.node_id(self.repo),
            "html_url": thread_url(self.repo, thread),
            "number": thread.number,
            "title": thread.title,
            "body": null_if_empty(&thread.body),
            "state": thread.rest_state(),
            "locked": false,
            "active_lock_reason": null,
            "labels": thread.labels.iter().map(|label| self.label(label)).collect::<Value>(),
            "assignee": thread.assignees.first().map(user),
            "assignees": thread.assignees.iter().map(user).collect::<Value>(),
            "milestone": thread.milestone.as_ref().map(|it| self.milestone(it)),
            "created_at": thread.created_at,
            "updated_at": thread.updated_at,
            "closed_at": thread.closed_at,
            "author_association": self.association(&thread.author),
        })
    }

    fn writing(self, thread: &Thread, kind: NodeKind, comment: &Comment) -> Value {
        json!({
            "id": comment.id,
            "node_id": thread.item_node_id(self.repo, kind, comment.id),
            "html_url": item_url(self.repo, thread, kind, comment.id),
            "user": author(&comment.author),
            "body": comment.body,
            "author_association": self.association(&comment.author),
        })
    }

    /// Every membership is private here, and a private member does not show as one.
    fn association(self, account: &Account) -> &'static str {
        if self.repo.collaborators.contains_key(&account.login) { "COLLABORATOR" } else { "NONE" }
    }

    fn head(self, thread: &Thread, pull: &Pull) -> Value {
        let (name, owner) = (thread.head_branch(), &thread.author);
        let mut head = self.branch(&name, pull.head);
        if pull.branch.is_none() {
            head["label"] = format!("{}:{name}", owner.login).into();
            head["user"] = user(owner);
            head["repo"] = self.fork(owner);
        }
        head
    }

    fn branch(self, name: &str, sha: Oid) -> Value {
        let owner = &self.site.org_of(self.repo).account;
        object([
            ("label", format!("{}:{name}", owner.login).into()),
            ("ref", name.into()),
            ("sha", sha.to_string().into()),
            ("user", user(owner)),
            ("repo", self.repository()),
        ])
    }

    fn pull_links(self, thread: &Thread, pull: &Pull) -> Value {
        let (api, number) = (repo_api_url(self.repo), thread.number);
        let mut fields = json!({"_links": {"html": {"href": thread_url(self.repo, thread)}}});
        for (relation, url) in [
            ("self", format!("{api}/pulls/{number}")),
            ("issue", format!("{api}/issues/{number}")),
            ("comments", format!("{api}/issues/{number}/comments")),
            ("review_comments", format!("{api}/pulls/{number}/comments")),
            ("review_comment", format!("{api}/pulls/comments{{/number}}")),
            ("commits", format!("{api}/pulls/{number}/commits")),
            ("statuses", format!("{api}/statuses/{}", pull.head)),
        ] {
            fields["_links"][relation] = json!({"href": url});
            let field = if relation == "self" { "url".into() } else { format!("{relation}_url") };
            fields[field] = url.into();
        }
        fields
    }

    fn diff_links(self, thread: &Thread) -> Value {
        let suffixes = [("html_url", ""), ("diff_url", ".diff"), ("patch_url", ".patch")];
        links(&thread_url(self.repo, thread), &suffixes)
    }

    fn api_url(self, section: &str, id: u64) -> String {
        format!("{}/{section}/{id}", repo_api_url(self.repo))
    }
}

fn null_if_empty(body: &str) -> Option<&str> {
    Some(body).filter(|body| !body.is_empty())
}

fn reactions(url: &str) -> Value {
    json!({
        "url": format!("{url}/reactions"), "total_count": 0,
        "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0, "heart": 0, "rocket": 0, "eyes": 0,
    })
}
