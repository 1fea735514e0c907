//! The few fields of a payload that we read. Nearly all are optional: a webhook only has to say
//! where to look.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{Occurrence, RepoOccurrence};
use crate::domain::{
    Comment, CommentId, Evidence, InstallationId, NodeId, Number, Sha, Source, SourceKind,
};
use crate::github::wire::{Account, RestRepository, actor, verdict};

#[derive(Deserialize)]
struct Payload {
    #[serde(default)]
    action: Option<String>,
    installation: Option<Installation>,
    repository: Option<RestRepository>,
    sender: Option<Account>,
    #[serde(alias = "pull_request")]
    issue: Option<Text>,
    comment: Option<Text>,
    review: Option<Text>,
    changes: Option<Changes>,
    sha: Option<Sha>,
    before: Option<Sha>,
    context: Option<String>,
    state: Option<String>,
    #[serde(alias = "check_run")]
    workflow_run: Option<Run>,
    merge_group: Option<MergeGroup>,
    #[serde(rename = "ref")]
    git_ref: Option<String>,
    member: Option<Account>,
    membership: Option<Membership>,
    #[serde(alias = "repositories_added")]
    repositories: Option<Vec<RestRepository>>,
    repositories_removed: Option<Vec<Removed>>,
}

#[derive(Deserialize)]
struct Installation {
    id: InstallationId,
}

#[derive(Deserialize)]
struct Removed {
    id: crate::domain::RepoId,
}

/// An issue, a pull request, a comment or a review.
#[derive(Deserialize)]
struct Text {
    id: Option<CommentId>,
    node_id: Option<NodeId>,
    number: Option<i32>,
    user: Option<Account>,
    body: Option<String>,
    html_url: Option<String>,
    created_at: Option<Timestamp>,
    submitted_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
    state: Option<String>,
    commit_id: Option<Sha>,
    head: Option<Head>,
}

#[derive(Deserialize)]
struct Head {
    sha: Option<Sha>,
}

#[derive(Deserialize)]
struct Changes {
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Run {
    head_sha: Sha,
    run_attempt: Option<u32>,
}

impl Run {
    fn is_rerun(&self) -> bool {
        self.run_attempt.is_some_and(|attempt| attempt > 1)
    }
}

#[derive(Deserialize)]
struct MergeGroup {
    head_sha: Sha,
    head_ref: String,
}

impl MergeGroup {
    /// The group is named after its last pull request: `.../pr-12-<commit>`.
    fn number(&self) -> Option<Number> {
        let (number, _) = self.head_ref.rsplit_once("/pr-")?.1.split_once('-')?;
        number.parse::<i32>().ok().filter(|number| *number > 0).map(|number| Number(number.into()))
    }
}

#[derive(Deserialize)]
struct Membership {
    user: Option<Account>,
}

const THREAD_EVENTS: [&str; 6] = [
    "issues",
    "pull_request",
    "issue_comment",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_review_thread",
];
const REPOSITORY_EVENTS: [&str; 11] = [
    "status",
    "workflow_run",
    "check_run",
    "merge_group",
    "push",
    "label",
    "milestone",
    "branch_protection_rule",
    "branch_protection_configuration",
    "repository_ruleset",
    "repository",
];
const ACCESS_EVENTS: [&str; 5] = ["member", "membership", "organization", "team", "team_add"];
const INSTALLATION_EVENTS: [&str; 3] =
    ["installation", "installation_repositories", "installation_target"];

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    serde_json::from_slice(json).map_err(|error| format!("malformed payload: {error}"))
}

pub fn repository(json: &[u8]) -> Option<crate::domain::Repository> {
    #[derive(Deserialize)]
    struct Place {
        installation: Installation,
        repository: RestRepository,
    }
    parse::<Place>(json).ok().map(|place| place.repository.of(place.installation.id))
}

pub fn read(event: &str, json: &[u8]) -> Result<Occurrence, String> {
    let is_local = THREAD_EVENTS.contains(&event) || REPOSITORY_EVENTS.contains(&event);
    if !is_local && !ACCESS_EVENTS.contains(&event) && !INSTALLATION_EVENTS.contains(&event) {
        return parse::<IgnoredAny>(json).map(|_| Occurrence::Irrelevant);
    }
    let mut payload: Payload = parse(json)?;
    let action = payload.action.take().unwrap_or_default();
    let what = match is_local {
        // An organisation's ruleset has no repository.
        true if payload.repository.is_none() && event == "repository_ruleset" => None,
        true if payload.repository.is_none() => {
            return Err(format!("this {event} payload has no `repository`"));
        }
        true => payload.in_repository(event, &action)?,
        false => None,
    };
    let Some(Installation { id: installation }) = payload.installation else {
        return Ok(Occurrence::Irrelevant);
    };
    Ok(match (event, action.as_str(), payload.repository, what) {
        ("repository", "deleted", Some(repo), _) => Occurrence::Uninstalled(vec![repo.id]),
        (_, _, Some(repo), Some(what)) => Occurrence::InRepository {
            repo: repo.of(installation),
            sender: actor(payload.sender.as_ref()),
            what,
        },
        _ if is_local => Occurrence::Irrelevant,
        ("installation", "deleted" | "suspend", ..) => Occurrence::InstallationEnded(installation),
        ("installation", "created", ..) | ("installation_repositories", "added", ..) => {
            Occurrence::Installed(
                payload
                    .repositories
                    .into_iter()
                    .flatten()
                    .map(|repo| repo.of(installation))
                    .collect(),
            )
        }
        ("installation_repositories", "removed", ..) => Occurrence::Uninstalled(
            payload.repositories_removed.into_iter().flatten().map(|repo| repo.id).collect(),
        ),
        _ if INSTALLATION_EVENTS.contains(&event) => Occurrence::InstallationChanged,
        ("organization", "member_invited", ..) | ("team", "created", ..) => Occurrence::Irrelevant,
        _ => {
            let account =
                payload.member.or(payload.membership.and_then(|membership| membership.user));
            Occurrence::AccessChanged {
                installation,
                login: account.map(|account| actor(Some(&account)).login),
            }
        }
    })
}

impl Payload {
    fn in_repository(&self, event: &str, action: &str) -> Result<Option<RepoOccurrence>, String> {
        Ok(match event {
            "status" => self.sha.clone().map(|commit| RepoOccurrence::StatusSet {
                commit,
                context: self.context.clone().unwrap_or_default(),
                pending: self.state.as_deref() == Some("pending"),
            }),
            "merge_group" => {
                let group = self.merge_group.as_ref().filter(|_| action == "checks_requested");
                group.and_then(|group| {
                    let evidence = vec![Evidence::Grouped(group.head_sha.clone())];
                    Some(RepoOccurrence::ThreadChanged {
                        number: group.number()?,
                        evidence,
                        blocking: false,
                    })
                })
            }
            // A rerun is not announced as `requested`, so its start is the first word of it.
            "workflow_run"
                if action == "in_progress"
                    && !self.workflow_run.as_ref().is_some_and(Run::is_rerun) =>
            {
                None
            }
            "check_run" if !matches!(action, "created" | "completed") => None,
            "workflow_run" | "check_run" => self
                .workflow_run
                .as_ref()
                .map(|run| RepoOccurrence::ChecksChanged(run.head_sha.clone())),
            "push" if self.git_ref.as_ref().is_some_and(|it| it.starts_with("refs/tags/")) => {
                Some(RepoOccurrence::TagMoved)
            }
            "push" => {
                let branch =
                    self.git_ref.as_deref().and_then(|name| name.strip_prefix("refs/heads/"));
                let default =
                    self.repository.as_ref().and_then(|repo| repo.default_branch.as_deref());
                branch.map(|name| RepoOccurrence::BranchMoved {
                    name: name.to_owned(),
                    is_default: default == Some(name),
                })
            }
            "repository" => Some(RepoOccurrence::Changed),
            "label" | "milestone" => Some(RepoOccurrence::SettingsChanged),
            _ if !THREAD_EVENTS.contains(&event) => Some(RepoOccurrence::ProtectionChanged),
            _ => {
                let numbered = self
                    .issue
                    .as_ref()
                    .and_then(|thread| Some((thread, thread.number.filter(|n| *n > 0)?)));
                let (thread, number) = numbered.ok_or_else(|| {
                    format!("this {event} payload has no issue or pull request number")
                })?;
                self.on_thread(event, action, thread, Number(number.into()))
            }
        })
    }

    fn on_thread(
        &self,
        event: &str,
        action: &str,
        thread: &Text,
        number: Number,
    ) -> Option<RepoOccurrence> {
        let (kind, text) = match event {
            "issue_comment" => (SourceKind::Comment, self.comment.as_ref()?),
            "pull_request_review" => (SourceKind::Review, self.review.as_ref()?),
            "pull_request_review_comment" => (SourceKind::ReviewComment, self.comment.as_ref()?),
            _ => (SourceKind::Body, thread),
        };
        let (comment, whole) = text.comment(kind);
        let changed =
            |evidence, blocking| Some(RepoOccurrence::ThreadChanged { number, evidence, blocking });
        let head = thread.head.as_ref().and_then(|head| head.sha.clone());
        let pushed = || {
            let (before, at) = (self.before.clone(), thread.updated_at?);
            let by = self.sender.as_ref().map(|sender| actor(Some(sender)).login);
            Some(Evidence::Pushed { before, head: head.clone()?, at, by })
        };
        match (event, action) {
            ("pull_request", "opened") => {
                let description = Evidence::Written(Comment { commit: head.clone(), ..comment });
                changed(whole.then_some(description).into_iter().chain(pushed()).collect(), false)
            }
            ("pull_request", "synchronize") => {
                // Kept only if the bot is the sender.
                let updated = self
                    .before
                    .clone()
                    .zip(head.clone())
                    .map(|(from, to)| Evidence::Updated { from, to });
                changed(pushed().into_iter().chain(updated).collect(), true)
            }
            ("pull_request", "edited") => changed(
                Vec::new(),
                self.changes.as_ref().is_some_and(|changes| changes.base.is_some()),
            ),
            (
                "pull_request",
                "closed" | "reopened" | "labeled" | "unlabeled" | "assigned" | "unassigned"
                | "ready_for_review" | "converted_to_draft" | "milestoned" | "demilestoned"
                | "dequeued" | "unlocked" | "stacked",
            )
            | ("pull_request_review_thread", _) => changed(Vec::new(), false),
            ("pull_request", _) => None,
            ("issues", "opened") | (_, "created" | "submitted") => {
                Some(RepoOccurrence::Said { number, comment, whole })
            }
            (
                "issues",
                "reopened" | "closed" | "labeled" | "unlabeled" | "edited" | "deleted"
                | "transferred" | "unlocked",
            ) => Some(RepoOccurrence::IssueChanged(number)),
            ("issues", _) => None,
            (_, "edited") => Some(RepoOccurrence::CommentEdited { number, author: comment.author }),
            (_, "deleted" | "dismissed") => {
                let edited = kind != SourceKind::Review && text.updated_at != text.created_at;
                changed(
                    whole
                        .then_some(Evidence::Withdrawn(Comment {
                            edited,
                            withdrawn: true,
                            ..comment
                        }))
                        .into_iter()
                        .collect(),
                    true,
                )
            }
            _ => None,
        }
    }
}

impl Text {
    /// Also whether it has all that the journal needs of it.
    fn comment(&self, kind: SourceKind) -> (Comment, bool) {
        let at = self.submitted_at.or(self.created_at);
        let id = if kind == SourceKind::Body { Some(Source::BODY.id) } else { self.id };
        let is_review = kind == SourceKind::Review;
        let comment = Comment {
            source: Source { id: id.unwrap_or(CommentId(0)), kind },
            node: self.node_id.clone().unwrap_or(NodeId(String::new())),
            author: actor(self.user.as_ref()),
            at: at.unwrap_or_default(),
            url: self.html_url.clone().unwrap_or_default(),
            body: self.body.clone().unwrap_or_default(),
            edited: false,
            withdrawn: false,
            verdict: self.state.as_deref().filter(|_| is_review).and_then(verdict),
            commit: self.commit_id.clone().filter(|_| is_review),
        };
        (comment, id.is_some() && at.is_some() && self.node_id.is_some())
    }
}
