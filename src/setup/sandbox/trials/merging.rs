//! Merges, conflicts and backports, each onto a base branch of its own.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{Found, HELD, Trial, harmless, held, not_tried};
use crate::config::RepoConfig;
use crate::domain::{BackportOrder, MergeStep, Message, Number, Pull, Sha};
use crate::github::{Error, Picked};
use crate::setup::sandbox::scratch::{BODY, Scratch, TITLE, TrialPull};

pub const ALL: &[Trial] = &[
    Trial::new(
        "merge",
        "A pull request can be merged, and its merge commit becomes the base's tip",
        |it| Box::pin(merge(it)),
    ),
    Trial::new("moved-head", "A merge that names an earlier head is refused", |it| {
        Box::pin(moved_head(it))
    }),
    Trial::new(
        "base-modified",
        "Just after a merge, the next gets \"Base branch was modified\", which passes",
        |it| Box::pin(base_modified(it)),
    ),
    Trial::new(
        "stale-conflict",
        "A conflict is found, and can outlast the push that resolves it",
        |it| Box::pin(stale_conflict(it)),
    ),
    Trial::new(
        "merge-settings",
        "GraphQL shows the allowed merge methods to an App that may only read",
        |it| Box::pin(merge_settings(it)),
    ),
    Trial::new(
        "workflow-files",
        "A change to .github/workflows takes the Workflows permission",
        |it| Box::pin(workflow_files(it)),
    )
    .only_if(merges),
    Trial::new("update-branch", "A pull request can be brought up to date with its base", |it| {
        Box::pin(update_branch(it))
    })
    .only_if(RepoConfig::updates_branches),
    Trial::new("merge-queue", "A pull request can join and leave the merge queue", |_| {
        Box::pin(async { not_tried("the trials' own branches have no queue") })
    })
    .only_if(merges),
    Trial::new("backport", "A merged change can be picked onto another branch", |it| {
        Box::pin(backport(it))
    })
    .only_if(|config| config.plugins.contains("cherrypicker")),
];

const BASE_MODIFIED: &str = "Base branch was modified";
/// Nothing calls it, so it never runs.
const WORKFLOW: &str =
    "on: workflow_call\njobs: {never: {runs-on: ubuntu-latest, steps: [{run: 'true'}]}}\n";

pub(super) fn merges(config: &RepoConfig) -> bool {
    config.tide.as_ref().is_some_and(|tide| tide.merge)
}

fn is_refusal(error: &anyhow::Error, statuses: &[u16]) -> bool {
    error.downcast_ref::<Error>().is_some_and(|error| error.is_refusal(statuses))
}

/// Nothing if GitHub takes too long to work out whether it conflicts.
async fn settled(
    it: &Scratch<'_>,
    number: Number,
    fits: impl Fn(&Pull) -> bool,
) -> Result<Option<(Pull, Option<Duration>)>> {
    let is_known = |pull: &Pull| pull.conflicts.is_some() && fits(pull);
    it.poll(async || Ok(it.read(number).await?.pull.filter(is_known))).await
}

/// Waits, as the bot does, until GitHub knows that it can be merged.
pub(super) async fn merge_step(it: &Scratch<'_>, number: Number, head: &Sha) -> Result<MergeStep> {
    let read = settled(it, number, |pull| pull.head == *head).await?;
    let (pull, _) = read.context("GitHub did not work out in time whether it can be merged")?;
    let method = pull.merging.and_then(|facts| facts.allowed_methods.first().copied());
    let method = method.context("GitHub shows no allowed merge method")?;
    Ok(MergeStep::Merge { method, title: Some(TITLE.to_owned()), body: Some(BODY.to_owned()) })
}

async fn take(it: &Scratch<'_>, pull: &TrialPull, step: &MergeStep) -> Result<()> {
    it.on(pull.number).take_merge_step(step, &pull.node, &pull.head.tip).await?;
    Ok(())
}

/// Returns the merge commit.
pub(super) async fn land(it: &Scratch<'_>, pull: &TrialPull) -> Result<Sha> {
    take(it, pull, &merge_step(it, pull.number, &pull.head.tip).await?).await?;
    let is_tip = |pull: &Pull| pull.merged.as_ref().is_some_and(|(it, _)| *it == pull.base_tip);
    Ok(it.pull_shows(pull.number, "the merge at the base's tip", is_tip).await?.base_tip)
}

async fn merge(it: &Scratch<'_>) -> Result<Found> {
    land(it, &it.open(&it.base().await?, "merged.txt").await?).await?;
    HELD
}

async fn moved_head(it: &Scratch<'_>) -> Result<Found> {
    let pull = it.open(&it.base().await?, "reviewed.txt").await?;
    let moved = it.push(&pull.head, "unreviewed.txt", "unreviewed").await?;
    match take(it, &pull, &merge_step(it, pull.number, &moved.tip).await?).await {
        Ok(()) => bail!("GitHub merged it"),
        Err(error) if is_refusal(&error, &[409]) => HELD,
        Err(error) => Err(error),
    }
}

async fn base_modified(it: &Scratch<'_>) -> Result<Found> {
    let base = it.base().await?;
    let (first, second) = (it.open(&base, "first.txt").await?, it.open(&base, "second.txt").await?);
    let step = merge_step(it, second.number, &second.head.tip).await?;
    take(it, &first, &merge_step(it, first.number, &first.head.tip).await?).await?;
    let is_passing = |error: &anyhow::Error| {
        matches!(error.downcast_ref(), Some(Error::Refused { status: 405, message, .. })
            if message.contains(BASE_MODIFIED) || message.contains("not mergeable"))
    };
    let merged = it.poll(async || match take(it, &second, &step).await {
        Err(error) if is_passing(&error) => Ok(None),
        other => other.map(Some),
    });
    match merged.await?.context("the refusal did not pass")? {
        ((), Some(waited)) => held(format!("it passed within {waited:.1?}")),
        ((), None) => harmless("the second merge went through at once"),
    }
}

async fn stale_conflict(it: &Scratch<'_>) -> Result<Found> {
    let (base, file) = (it.base().await?, "contested.txt");
    let pull = it.open(&base, file).await?;
    let theirs = it.push(&base, file, "theirs").await?;
    let found = settled(it, pull.number, |read| read.conflicts == Some(true)).await?;
    ensure!(found.is_some(), "GitHub did not find the conflict in time");
    let mended = it.push(&pull.head, file, "theirs").await?;
    let is_current = |read: &Pull| read.head == mended.tip && read.base_tip == theirs.tip;
    let first = it.pull_shows(pull.number, "the push", is_current).await?;
    let resolved = settled(it, pull.number, |read| read.conflicts == Some(false)).await?;
    match (first.conflicts, resolved) {
        (_, None) => held("it was still not known to be resolved when the trial gave up"),
        (Some(true), _) => HELD,
        _ => harmless("no read showed the old conflict with the new head"),
    }
}

async fn merge_settings(it: &Scratch<'_>) -> Result<Found> {
    let number = it.shared().await?.number;
    let of_repositories = ["actions", "checks", "contents", "issues", "pull_requests", "statuses"];
    let granted =
        of_repositories.into_iter().filter(|name| it.granted.permissions.contains_key(*name));
    let reader = it.github.read_only(&it.repo, &Vec::from_iter(granted)).await?;
    let methods = async |github| {
        let read = it.eventually("the pull request", async || it.read_as(github, number).await);
        anyhow::Ok(read.await?.pull.and_then(|pull| Some(pull.merging?.allowed_methods)))
    };
    let (seen, all) = (methods(&reader).await?, methods(&it.github).await?);
    ensure!(seen == all, "it sees {:?} of {:?}", seen.unwrap_or_default(), all.unwrap_or_default());
    HELD
}

async fn workflow_files(it: &Scratch<'_>) -> Result<Found> {
    let (base, file) = (it.base().await?, format!(".github/workflows/{}.yaml", it.prefix));
    let landed = async { land(it, &it.open_with(&base, &file, WORKFLOW).await?).await };
    match (landed.await, it.may_write("workflows")) {
        (Ok(_), true) => held("the App has it, and could merge one"),
        (Ok(_), false) => harmless("the App merged one without it"),
        (Err(error), false) if is_refusal(&error, &[403, 404, 405, 422]) => {
            held("the App lacks it, and was refused")
        }
        (Err(error), _) => Err(error),
    }
}

async fn update_branch(it: &Scratch<'_>) -> Result<Found> {
    let base = it.base().await?;
    let pull = it.open(&base, "behind.txt").await?;
    let ahead = it.push(&base, "ahead.txt", "ahead").await?;
    settled(it, pull.number, |read| read.base_tip == ahead.tip).await?;
    take(it, &pull, &MergeStep::UpdateBranch).await?;
    // GitHub does this in the background, so the wait is no lag.
    let updated = settled(it, pull.number, |read| read.head != pull.head.tip).await?;
    let (updated, _) = updated.context("the head did not move in time")?;
    let compare = async || Ok(Some(it.github.compare(&it.repo, &ahead.tip, &updated.head).await?));
    let compared = it.eventually("the new head", compare).await?;
    ensure!(compared.merge_base == ahead.tip, "the new head lacks the base's tip");
    HELD
}

async fn backport(it: &Scratch<'_>) -> Result<Found> {
    let target = it.push(&it.base().await?, "release.txt", "release").await?;
    let pull = it.open(&it.base().await?, "fix.txt").await?;
    let order = BackportOrder {
        target: target.name,
        branch: it.branch_name(),
        merge_commit: land(it, &pull).await?,
        title: TITLE.to_owned(),
        body: Message::new("backport"),
        labels: Vec::new(),
        assignee: None,
        issue_on_conflict: false,
    };
    let pick = async || {
        let picked = it.on(pull.number).cherry_pick(&it.repo, &order).await?;
        Ok(Some(picked).filter(|picked| !matches!(picked, Picked::NoSuchTarget)))
    };
    let picked = it.eventually("the target branch", pick).await?;
    ensure!(matches!(picked, Picked::Pushed), "the change was not picked");
    let number = it.to_close(it.on(pull.number).open_pull(&order, BODY).await?);
    let head = it.pull_shows(number, "the backport", |_| true).await?.head;
    let diff = async || Ok(Some(it.github.diff_trees(&it.repo, &target.tip, &head).await?));
    let changed = it.eventually("the backport's files", diff).await?;
    let paths = Vec::from_iter(changed.into_iter().map(|file| file.path));
    ensure!(paths == [it.path("fix.txt")], "the backport changes {paths:?}");
    HELD
}
