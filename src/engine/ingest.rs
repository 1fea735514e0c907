//! From a webhook to a committed wake-up, without a request to GitHub.

use std::time::Duration;

use jiff::Timestamp;

use super::pool::members;
use super::{Engine, bases, postsubmits};
use crate::config::RepoConfig;
use crate::domain::{Actor, Comment, Evidence, Repository, Source, SourceKind, ThreadKey};
use crate::github::webhook::{self, Occurrence, RepoOccurrence};
use crate::rules::{self, Intent, Reads};
use crate::store::{Change, Job, Priority, Sighting};

/// GitHub waits 10 seconds. Better to say in time that we failed.
const COMMIT_DEADLINE: Duration = Duration::from_secs(8);
const MAX_GUID_BYTES: usize = 200;

pub struct Delivery<'a> {
    pub guid: Option<&'a str>,
    pub event: Option<&'a str>,
    pub signature: Option<&'a str>,
    pub body: &'a [u8],
}

/// Nothing was stored.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("the X-Hub-Signature-256 header is missing or does not match the webhook secret")]
    Unsigned,
    #[error("{0}")]
    Malformed(String),
    #[error("the database cannot take this delivery now")]
    Unavailable,
}

impl Engine {
    /// Once this succeeds, the delivery is safe.
    pub async fn receive(&self, delivery: &Delivery<'_>) -> Result<(), Rejection> {
        let received = self.commit_delivery(delivery).await;
        self.metrics.webhooks.count(match received {
            Ok(true) => "accepted",
            Ok(false) => "duplicate",
            Err(Rejection::Unsigned) => "unsigned",
            Err(Rejection::Malformed(_)) => "malformed",
            Err(Rejection::Unavailable) => "unavailable",
        });
        received.map(drop)
    }

    async fn commit_delivery(&self, delivery: &Delivery<'_>) -> Result<bool, Rejection> {
        if !delivery
            .signature
            .is_some_and(|signature| self.webhook_secret.signed(delivery.body, signature))
        {
            return Err(Rejection::Unsigned);
        }
        let event = delivery.event.ok_or_else(|| {
            Rejection::Malformed("the X-GitHub-Event header is missing".to_owned())
        })?;
        let guid = delivery.guid.filter(|guid| (1..=MAX_GUID_BYTES).contains(&guid.len()));
        let guid = guid.ok_or_else(|| {
            Rejection::Malformed("the X-GitHub-Delivery header is missing or too long".to_owned())
        })?;
        let occurrence = webhook::decode(event, delivery.body).map_err(|cause| {
            tracing::warn!(delivery = guid, event, cause, "malformed webhook");
            Rejection::Malformed(cause)
        })?;
        let thread = occurrence.thread();
        if let Occurrence::InRepository { repo, .. } = &occurrence
            && self.config_for(&repo.name).repo_file_allowed
            && let Some(known) =
                self.store.repository(repo.id).await.map_err(|_| Rejection::Unavailable)?
        {
            self.adopt_own_config(&known);
        }
        let announced = self.announcements(&occurrence, event, delivery.body);
        let mut changes = self.consequences(occurrence);
        for change in changes.iter_mut().filter(|_| announced.is_some()) {
            if let Change::WakeHead(repo, head) = change {
                *change = Change::WakeForResult(*repo, head.clone());
            }
        }
        changes.extend(announced.into_iter().flatten());
        if let Some(repo) =
            self.has_forwards().then(|| webhook::repository(delivery.body)).flatten()
        {
            let forwards = self.forwards(&repo, event, delivery.body);
            if !forwards.is_empty() {
                changes.push(Change::Serve {
                    repo,
                    sighting: Sighting::InPassing,
                    since: self.clock.now(),
                });
            }
            changes.extend(forwards);
        }
        let commit = tokio::time::timeout(
            COMMIT_DEADLINE,
            self.store.accept(guid, &changes, self.clock.now()),
        );
        let committed = commit
            .await
            .map_err(|elapsed| elapsed.to_string())
            .and_then(|done| done.map_err(|error| error.to_string()));
        let is_new = committed.map_err(|error| {
            tracing::error!(delivery = guid, event, thread, error, "cannot store the webhook");
            Rejection::Unavailable
        })?;
        tracing::info!(delivery = guid, event, thread, duplicate = !is_new, "webhook accepted");
        if changes.iter().any(|change| {
            !matches!(change, Change::Serve { .. } | Change::Evidence(..) | Change::Announce(..))
        }) {
            self.work_arrived.notify_one();
        }
        Ok(is_new)
    }

    fn announcements(
        &self,
        occurrence: &Occurrence,
        event: &str,
        body: &[u8],
    ) -> Option<Vec<Change>> {
        let Occurrence::InRepository { repo, what, .. } = occurrence else { return None };
        let config = self.config_for(&repo.name);
        let matters = match what {
            RepoOccurrence::ThreadChanged { .. } => rules::is_served(&config),
            RepoOccurrence::BranchMoved { .. } => bases::matter(&config),
            RepoOccurrence::StatusSet { context, .. } if rules::is_own_status(context, &config) => {
                false
            }
            RepoOccurrence::StatusSet { .. } | RepoOccurrence::ChecksChanged(_) => {
                rules::reads(&config).has(Reads::CHECKS)
            }
            _ => false,
        };
        let announcements = matters.then(|| webhook::announcements(event, body))??;
        Some(announcements.into_iter().map(|it| Change::Announce(repo.id, it)).collect())
    }

    fn consequences(&self, occurrence: Occurrence) -> Vec<Change> {
        match occurrence {
            Occurrence::InRepository { repo, sender, what } => {
                let moves_shared_config = repo.name.name() == ".github"
                    && matches!(what, RepoOccurrence::BranchMoved { is_default: true, .. });
                let sweeps = moves_shared_config.then_some(Change::WakeSweeps(repo.installation));
                self.in_repository(repo, &sender, what).into_iter().chain(sweeps).collect()
            }
            Occurrence::Installed(repos) => repos
                .into_iter()
                .flat_map(|repo| self.record_and_sweep(repo, self.clock.now()))
                .collect(),
            Occurrence::Uninstalled(repos) => {
                // A transfer looks like this too, and may already be over. Discovery will know.
                repos
                    .into_iter()
                    .map(Change::Retire)
                    .chain([Change::Wake(Job::Discovery, Priority::Live)])
                    .collect()
            }
            Occurrence::InstallationEnded(id) => vec![Change::RetireInstallation(id)],
            Occurrence::InstallationChanged => vec![Change::Wake(Job::Discovery, Priority::Live)],
            Occurrence::AccessChanged { installation, login } => {
                vec![Change::ExpireFacts(installation), Change::WakeAffected(installation, login)]
            }
            Occurrence::Irrelevant => Vec::new(),
        }
    }

    pub(super) fn serves(&self, repo: &Repository) -> bool {
        let config = self.config_for(&repo.name);
        !repo.archived && (rules::is_served(&config) || !config.forwards.is_empty())
    }

    /// Records a repository as it now is. `since` is when it became ours, should it be new.
    pub(super) fn record(&self, repo: Repository, since: Timestamp) -> Change {
        match self.serves(&repo) {
            true => Change::Serve { repo, sighting: Sighting::Confirmed, since },
            false => Change::Retire(repo.id),
        }
    }

    fn record_and_sweep(&self, repo: Repository, since: Timestamp) -> Vec<Change> {
        let sweep =
            self.serves(&repo).then_some(Change::Wake(Job::Sweep(repo.id), Priority::Routine));
        [self.record(repo, since)].into_iter().chain(sweep).collect()
    }

    fn in_repository(&self, repo: Repository, sender: &Actor, what: RepoOccurrence) -> Vec<Change> {
        let rediscover = Change::Wake(Job::Discovery, Priority::Live);
        // One that only forwards keeps no evidence, which a plugin enabled later would act on.
        if repo.archived || !rules::is_served(&self.config_for(&repo.name)) {
            // It may have been served under another name.
            return if matches!(what, RepoOccurrence::Changed) {
                vec![rediscover]
            } else {
                Vec::new()
            };
        }
        let (id, installation, config) = (repo.id, repo.installation, self.config_for(&repo.name));
        let is_us = |actor: &Actor| self.known_app_slug().is_some_and(|slug| actor.is_app(&slug));
        let key = |number| ThreadKey { repo: id, number };
        let priority = |blocking| if blocking { Priority::Urgent } else { Priority::Live };
        let wake = |number, blocking| Change::WakeThread(key(number), priority(blocking));
        let wake_for_commands = |number, comment: &Comment| {
            let blocking = rules::intent_of(comment, &config)? == Intent::Blocks;
            Some(Change::Wake(Job::Thread(key(number)), priority(blocking)))
        };
        let mut changes =
            vec![Change::Serve { repo, sighting: Sighting::InPassing, since: self.clock.now() }];
        changes.extend(members::after_webhook(id, &what, &config));
        let reads = rules::reads(&config);
        match what {
            _ if is_us(sender) && is_echo(&what, &config) => {}
            RepoOccurrence::Said { number, comment, whole } => {
                let opens_issue = comment.source == Source::BODY && reads.has(Reads::ISSUES);
                let routine = || opens_issue.then(|| wake(number, false));
                changes.extend(wake_for_commands(number, &comment).or_else(routine));
                // It may open a conversation, which the branch's rules may want resolved.
                let may_block =
                    comment.source.kind == SourceKind::ReviewComment && config.tide.is_some();
                changes.extend(may_block.then(|| Change::WakeIfInPool(key(number))));
                changes.extend(whole.then(|| {
                    Change::Evidence(key(number), slim(Evidence::Written(comment), &config))
                }));
            }
            RepoOccurrence::ThreadChanged { number, mut evidence, blocking } => {
                changes.push(wake(number, blocking));
                changes.extend(evidence.iter().filter_map(|it| match it {
                    Evidence::Written(description) => wake_for_commands(number, description),
                    _ => None,
                }));
                evidence.retain(|it| is_us(sender) || !matches!(it, Evidence::Updated { .. }));
                changes.extend(
                    evidence.into_iter().map(|it| Change::Evidence(key(number), slim(it, &config))),
                );
            }
            RepoOccurrence::IssueChanged(number) => {
                changes.extend(reads.has(Reads::ISSUES).then(|| wake(number, false)))
            }
            // An edit changes no command, but the notifier must be put right.
            RepoOccurrence::CommentEdited { number, author } => {
                changes.extend(is_us(&author).then(|| wake(number, false)))
            }
            RepoOccurrence::ChecksChanged(commit) | RepoOccurrence::StatusSet { commit, .. } => {
                changes.extend(reads.has(Reads::CHECKS).then_some(Change::WakeHead(id, commit)))
            }
            RepoOccurrence::TagMoved => {
                changes.extend(postsubmits::after_webhook(id, None, &config))
            }
            RepoOccurrence::BranchMoved { name, is_default } => {
                changes.extend(postsubmits::after_webhook(id, Some(&name), &config));
                changes.extend(bases::matter(&config).then_some(Change::WakeBases(id, name)));
                changes.extend(
                    (is_default && config.repo_file_allowed)
                        .then_some(Change::Wake(Job::Sweep(id), Priority::Live)),
                );
            }
            RepoOccurrence::ProtectionChanged => {
                changes.push(Change::ExpireFacts(installation));
                changes.extend(config.tide.is_some().then_some(Change::WakeRepository(id)));
            }
            RepoOccurrence::SettingsChanged => changes.push(Change::ExpireFacts(installation)),
            RepoOccurrence::Changed => changes.push(rediscover),
        }
        changes
    }
}

/// Whether something that the App did is a write that the engine has already accounted for. A
/// runner may report results with the App's credentials, and a push's outcome is not ours to know.
fn is_echo(what: &RepoOccurrence, config: &RepoConfig) -> bool {
    match what {
        RepoOccurrence::Said { .. }
        | RepoOccurrence::CommentEdited { .. }
        | RepoOccurrence::IssueChanged(_) => true,
        RepoOccurrence::ThreadChanged { evidence, .. } => {
            !evidence.iter().any(|it| matches!(it, Evidence::Pushed { .. } | Evidence::Grouped(_)))
        }
        RepoOccurrence::StatusSet { context, pending, .. } => {
            *pending || rules::is_own_status(context, config)
        }
        _ => false,
    }
}

/// Of chatter, all that matters later is that it held no command.
fn slim(mut evidence: Evidence, config: &RepoConfig) -> Evidence {
    if let Evidence::Written(comment) | Evidence::Withdrawn(comment) = &mut evidence
        && !comment.body.is_empty()
        && rules::is_chatter(&comment.body, config)
    {
        comment.body = "…".to_owned();
    }
    evidence
}
