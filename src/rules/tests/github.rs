//! One pull request as GitHub keeps it, in plain values, and the webhooks that each step sends.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::step::Step;
use crate::domain::{
    Actor, CheckRun, CheckState, Comment, CommentId, CommitStatus, Event, EventKind, Evidence,
    Label, NodeId, Sha, Source, SourceKind, StatusState, Subject, UserId, Verdict,
};

pub const CHECK: &str = "e2e";
const PEOPLE: [&str; 3] = ["author", "root", "docs"];

#[derive(Clone)]
pub struct GitHub {
    pub now: Timestamp,
    pub is_open: bool,
    pub head: usize,
    pub first_parent: usize,
    pub changes_a: bool,
    pub changes_docs: bool,
    pub base_branch: &'static str,
    pub base_tip: usize,
    pub opening: Comment,
    pub comments: Vec<Comment>,
    pub events: Vec<Event>,
    pub first_texts: BTreeMap<NodeId, String>,
    pub labels: BTreeSet<Label>,
    pub statuses: Vec<CommitStatus>,
    pub check_runs: Vec<CheckRun>,
    ids: i64,
}

pub fn person(login: &str) -> Actor {
    let id = PEOPLE.iter().position(|it| *it == login).map(|index| UserId(index as i64 + 1));
    Actor::new("User", id, login)
}

pub fn app(slug: &str) -> Actor {
    Actor::new("Bot", Some(UserId(100 + slug.len() as i64)), slug)
}

pub fn head_sha(head: usize) -> Sha {
    Sha(format!("head-{head}"))
}

fn text(id: i64, kind: SourceKind, by: &str, at: Timestamp, body: &str) -> Comment {
    Comment {
        source: Source { id: CommentId(id), kind },
        node: NodeId(id.to_string()),
        author: person(by),
        at,
        url: String::new(),
        body: body.to_owned(),
        edited: false,
        withdrawn: false,
        verdict: None,
        commit: None,
    }
}

impl GitHub {
    /// Also the webhook of its opening.
    pub fn open() -> (Self, Vec<Evidence>) {
        let now = Timestamp::constant(1_800_000_000, 0);
        let opening = text(0, SourceKind::Body, "author", now, "");
        let webhook = vec![
            Evidence::Written(Comment { commit: Some(head_sha(1)), ..opening.clone() }),
            Evidence::Pushed { before: None, head: head_sha(1), at: now, by: None },
        ];
        let github = Self {
            now,
            is_open: true,
            head: 1,
            first_parent: 0,
            changes_a: false,
            changes_docs: false,
            base_branch: "release-1",
            base_tip: 0,
            opening,
            comments: Vec::new(),
            events: Vec::new(),
            first_texts: BTreeMap::new(),
            labels: BTreeSet::new(),
            statuses: Vec::new(),
            check_runs: Vec::new(),
            ids: 0,
        };
        (github, webhook)
    }

    /// Nothing if GitHub would not let the step happen now.
    pub fn take(&mut self, step: Step) -> Option<Vec<Evidence>> {
        use Step::*;
        self.now += SignedDuration::from_mins(1);
        match step {
            Push | PushTwoCommits | PushOtherPath | Rebase | Retarget if !self.is_open => {
                return None;
            }
            Push | PushTwoCommits | PushOtherPath | Rebase => return Some(self.push(step)),
            Retarget => {
                self.base_branch =
                    if self.base_branch == "release-1" { "release-2" } else { "release-1" };
                self.log(person("author"), EventKind::Retargeted);
            }
            MoveBase => self.base_tip += 1,
            CloseOrReopen => {
                self.is_open ^= true;
                self.log(
                    person("author"),
                    if self.is_open { EventKind::Reopened } else { EventKind::Closed },
                );
            }
            CheckFails => self.set_status(CHECK, StatusState::Failure, ""),
            CheckPasses => self.set_status(CHECK, StatusState::Success, ""),
            Edit => {
                let comment = self
                    .comments
                    .iter_mut()
                    .rfind(|it| it.verdict.is_none())
                    .filter(|it| !it.edited)?;
                self.first_texts.insert(comment.node.clone(), std::mem::take(&mut comment.body));
                comment.edited = true;
            }
            Delete => {
                let comment = self
                    .comments
                    .remove(self.comments.iter().rposition(|it| it.verdict.is_none())?);
                self.first_texts.remove(&comment.node);
                self.log(
                    person("root"),
                    EventKind::CommentDeleted { author: comment.author.clone() },
                );
                return Some(vec![Evidence::Withdrawn(Comment { withdrawn: true, ..comment })]);
            }
            Dismiss => {
                let review =
                    self.comments.iter_mut().rfind(|it| it.verdict.is_some() && !it.withdrawn)?;
                review.withdrawn = true;
                return Some(vec![Evidence::Withdrawn(Comment {
                    verdict: None,
                    ..review.clone()
                })]);
            }
            LoseDatabase => {}
            AuthorAddsLgtmLabel if self.labels.contains(&Label::lgtm()) => return None,
            AuthorAddsLgtmLabel => self.switch(person("author"), &Label::lgtm(), true),
            RootAddsOrRemovesApprovedLabel | RootAddsOrRemovesCherryPickLabel => {
                let label = label_of(step)?;
                self.switch(person("root"), &label, !self.labels.contains(&label));
            }
            RootReviewApproves => return self.write("root", "", Some(Verdict::Approved)),
            RootRequestsChanges => return self.write("root", "", Some(Verdict::ChangesRequested)),
            DocsSaysLgtm => return self.write("docs", "/lgtm", None),
            DocsCancelsLgtm => return self.write("docs", "/lgtm cancel", None),
            RootApproves => return self.write("root", "/approve", None),
            RootApprovesDocsOnly => return self.write("root", "/approve files docs/", None),
            RootCancelsApproval => return self.write("root", "/approve cancel", None),
            RootSaysOkToTest => return self.write("root", "/ok-to-test", None),
            RootCancelsOkToTest => return self.write("root", "/ok-to-test cancel", None),
            RootOverrides => return self.write("root", "/override e2e", None),
            RootOverridesSticky => return self.write("root", "/override-sticky e2e", None),
            RootCancelsOverride => return self.write("root", "/override-cancel", None),
            RootAsksForBackport => return self.write("root", "/cherry-pick old", None),
            RootHolds => return self.write("root", "/hold", None),
            RootLiftsHold => return self.write("root", "/hold cancel", None),
            DocsLiftsAllHolds => return self.write("docs", "/hold cancel all", None),
        }
        Some(Vec::new())
    }

    fn push(&mut self, step: Step) -> Vec<Evidence> {
        let before = Some(head_sha(self.head));
        self.first_parent =
            if matches!(step, Step::Push | Step::PushOtherPath) { self.head } else { 0 };
        self.head += 1;
        self.statuses.clear();
        self.changes_a ^= matches!(step, Step::Push | Step::PushTwoCommits);
        self.changes_docs ^= step == Step::PushOtherPath;
        if step == Step::Rebase {
            self.log(
                person("author"),
                EventKind::ForcePushed { before: before.clone(), head: Some(head_sha(self.head)) },
            );
        }
        vec![Evidence::Pushed { before, head: head_sha(self.head), at: self.now, by: None }]
    }

    pub fn write(
        &mut self,
        by: &str,
        body: &str,
        verdict: Option<Verdict>,
    ) -> Option<Vec<Evidence>> {
        self.ids += 1;
        let kind = if verdict.is_some() { SourceKind::Review } else { SourceKind::Comment };
        let commit = verdict.map(|_| head_sha(self.head));
        let comment = Comment { verdict, commit, ..text(self.ids, kind, by, self.now, body) };
        self.comments.push(comment.clone());
        Some(vec![Evidence::Written(comment)])
    }

    pub fn log(&mut self, actor: Actor, what: EventKind) {
        self.ids += 1;
        let after = self
            .comments
            .iter()
            .rfind(|it| it.verdict.is_none())
            .map_or(Source::BODY, |it| it.source);
        self.events.push(Event {
            node: NodeId(self.ids.to_string()),
            at: self.now,
            after,
            actor,
            what,
        });
    }

    pub fn switch(&mut self, actor: Actor, label: &Label, on: bool) {
        if if on { self.labels.insert(label.clone()) } else { self.labels.remove(label) } {
            self.log(actor, EventKind::Switched { subject: Subject::Label(label.clone()), on });
        }
    }

    /// `ours` is for one that an override made.
    pub fn add_check_run(&mut self, name: &str, state: CheckState, ours: bool) {
        let name = name.to_owned();
        self.check_runs.push(CheckRun { name, state, url: None, at: self.now, run: None, ours });
    }

    pub fn set_status(&mut self, context: &str, state: StatusState, description: &str) {
        let (context, description) = (context.to_owned(), description.to_owned());
        self.statuses.retain(|status| status.context != context);
        self.statuses.push(CommitStatus { context, state, description, url: None, at: self.now });
    }
}

/// The label that a step adds or removes.
pub fn label_of(step: Step) -> Option<Label> {
    match step {
        Step::RootAddsOrRemovesApprovedLabel => Some(Label::approved()),
        Step::RootAddsOrRemovesCherryPickLabel => Some(Label::cherry_pick_approved()),
        _ => None,
    }
}
