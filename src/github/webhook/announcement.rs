//! What a webhook says that a read must show before anything merges on it.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::domain::{
    Announcement, CheckReport, CheckRun, CommentId, CommitStatus, Field, Landmark, NodeId, Number,
    RunId, Sha, StatusState, Subject, Topic, WorkflowRun,
};
use crate::github::checks::{counts_for_a_pull, run_state, state};
use crate::github::wire::Named;

#[derive(Deserialize)]
struct Status {
    #[serde(default)]
    id: i64,
    sha: Sha,
    context: String,
    state: StatusState,
    description: Option<String>,
    target_url: Option<String>,
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct Push {
    #[serde(rename = "ref")]
    git_ref: String,
    before: Sha,
    after: Sha,
}

#[derive(Deserialize)]
struct Payload {
    action: String,
    check_run: Option<Job>,
    workflow_run: Option<Run>,
    pull_request: Option<Pull>,
    issue: Option<Issue>,
    comment: Option<Comment>,
    label: Option<Named>,
    thread: Option<Conversation>,
    #[serde(default)]
    changes: Changes,
}

#[derive(Deserialize)]
struct Job {
    id: i64,
    name: String,
    head_sha: Sha,
    status: String,
    conclusion: Option<String>,
    details_url: Option<String>,
    started_at: Timestamp,
    completed_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Run {
    id: RunId,
    name: String,
    head_sha: Sha,
    event: String,
    status: String,
    conclusion: Option<String>,
    run_attempt: u32,
    html_url: String,
    updated_at: Timestamp,
}

#[derive(Deserialize)]
struct Pull {
    number: Number,
    title: String,
    body: Option<String>,
    milestone: Option<Titled>,
    head: End,
    base: End,
    updated_at: Timestamp,
}

#[derive(Deserialize)]
struct Titled {
    title: String,
}

#[derive(Deserialize)]
struct End {
    #[serde(rename = "ref")]
    branch: String,
    sha: Sha,
}

#[derive(Deserialize)]
struct Issue {
    number: Number,
}

#[derive(Deserialize)]
struct Comment {
    id: CommentId,
}

#[derive(Deserialize)]
struct Conversation {
    node_id: NodeId,
}

#[derive(Default, Deserialize)]
struct Changes {
    base: Option<IgnoredAny>,
    title: Option<IgnoredAny>,
    body: Option<IgnoredAny>,
}

/// Nothing if the payload lacks a part of it. The webhook then only says where to look.
pub fn read(event: &str, json: &[u8]) -> Option<Vec<Announcement>> {
    let payload = || serde_json::from_slice::<Payload>(json).ok();
    Some(match event {
        "status" => vec![serde_json::from_slice::<Status>(json).ok()?.announcement()],
        "push" => {
            let Push { git_ref, before, after } = serde_json::from_slice(json).ok()?;
            let topic = Topic::Branch(git_ref.strip_prefix("refs/heads/")?.to_owned());
            vec![Announcement { topic, landmark: Landmark::Tip { before, after }, rank: 0 }]
        }
        "check_run" => vec![payload()?.check_run?.announcement()],
        "workflow_run" => Vec::from_iter(payload()?.workflow_run?.announcement()),
        "pull_request" => payload()?.of_pull()?,
        "issue_comment" => {
            let Payload { issue, comment, .. } = payload().filter(|it| it.action == "deleted")?;
            let (topic, landmark) = (Topic::Thread(issue?.number), Landmark::Deleted(comment?.id));
            vec![Announcement { topic, landmark, rank: 0 }]
        }
        "pull_request_review_thread" => {
            let Payload { action, pull_request, thread, .. } = payload()?;
            let (node, is_resolved) = (thread?.node_id, action == "resolved");
            let landmark = Landmark::Conversation { node, is_resolved };
            vec![Announcement { topic: Topic::Thread(pull_request?.number), landmark, rank: 0 }]
        }
        _ => return None,
    })
}

fn of_check(commit: Sha, report: CheckReport, rank: i64) -> Announcement {
    Announcement {
        topic: Topic::Commit(commit.clone()),
        landmark: Landmark::Check { commit, report },
        rank,
    }
}

/// A check's result outranks its start.
fn rank(sequence: i64, report: &CheckReport) -> i64 {
    sequence.saturating_mul(2).saturating_add(i64::from(!report.state().is_awaited()))
}

impl Status {
    fn announcement(self) -> Announcement {
        let Self { id, sha, context, state, description, target_url: url, created_at: at } = self;
        let description = description.unwrap_or_default();
        of_check(
            sha,
            CheckReport::Status(CommitStatus { context, state, description, url, at }),
            id,
        )
    }
}

impl Job {
    fn announcement(self) -> Announcement {
        let conclusion = self.conclusion.map(|it| it.to_ascii_uppercase());
        let run = self.details_url.as_deref().and_then(|url| {
            url.split_once("/actions/runs/")?.1.split_once("/job/")?.0.parse().ok().map(RunId)
        });
        let report = CheckReport::CheckRun(CheckRun {
            name: self.name,
            state: state(&self.status.to_ascii_uppercase(), conclusion.as_deref()),
            url: self.details_url,
            at: self.completed_at.unwrap_or(self.started_at),
            run,
            ours: false,
        });
        let rank = rank(self.id, &report);
        of_check(self.head_sha, report, rank)
    }
}

impl Run {
    fn announcement(self) -> Option<Announcement> {
        let conclusion = self.conclusion.map(|it| it.to_ascii_uppercase());
        let report = CheckReport::Run(WorkflowRun {
            id: self.id,
            name: self.name,
            attempt: self.run_attempt,
            state: run_state(&self.status.to_ascii_uppercase(), conclusion.as_deref()),
            updated_at: self.updated_at,
            url: self.html_url,
            of_pull: self.event.starts_with("pull_request"),
        });
        let rank = rank(self.run_attempt.into(), &report);
        counts_for_a_pull(&self.event).then(|| of_check(self.head_sha, report, rank))
    }
}

impl Payload {
    fn of_pull(self) -> Option<Vec<Announcement>> {
        let (pull, action) = (self.pull_request?, self.action.as_str());
        let (topic, at) = (Topic::Thread(pull.number), pull.updated_at);
        let announce =
            |landmark| Announcement { topic: topic.clone(), landmark, rank: at.as_second() };
        let fields = match action {
            "enqueued" | "dequeued" => {
                return Some(vec![announce(Landmark::Queued(action == "enqueued"))]);
            }
            "labeled" | "unlabeled" => {
                vec![Field::Subject(Subject::Label(self.label?.name), action == "labeled")]
            }
            "opened" | "synchronize" => vec![Field::Head(pull.head.sha)],
            "closed" | "reopened" => vec![Field::Open(action == "reopened")],
            "converted_to_draft" => vec![Field::Draft(true)],
            "ready_for_review" => vec![Field::Draft(false)],
            "milestoned" | "demilestoned" => {
                vec![Field::Milestone(pull.milestone.map(|it| it.title))]
            }
            "edited" => {
                let base = self.changes.base.map(|_| Field::Base(pull.base.branch));
                let title = self.changes.title.map(|_| Field::Title(pull.title));
                let body = self.changes.body.map(|_| Field::body(&pull.body.unwrap_or_default()));
                [base, title, body].into_iter().flatten().collect()
            }
            _ => Vec::new(),
        };
        Some(fields.into_iter().map(|field| announce(Landmark::Set { field, at })).collect())
    }
}
