//! Files, lookups, and what a sweep can find.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Found, HELD, Trial, harmless, held};
use crate::domain::{Answer, Login, Question, StatusOrder, StatusState};
use crate::setup::sandbox::scratch::{Scratch, TITLE};

pub const ALL: &[Trial] = &[
    Trial::new("files", "Changed files, their texts and the commits can be read by commit", |it| {
        Box::pin(files(it))
    }),
    Trial::new(
        "lookups",
        "Branch rules, searches and 80 people's access can be read together",
        |it| Box::pin(lookups(it)),
    ),
    Trial::new(
        "base-tip",
        "`baseRef` follows a push to the base, while `baseRefOid` goes stale",
        |it| Box::pin(base_tip(it)),
    ),
    Trial::new("sweep", "A sweep finds a pull request that got a comment", |it| {
        Box::pin(sweep(it))
    }),
    Trial::new(
        "updated-at",
        "`updatedAt` stays as it is after a status or a push to the base",
        |it| Box::pin(updated_at(it)),
    ),
    Trial::new("lag", "A read can miss a recent write", |it| Box::pin(lag(it))),
];

/// GitHub's times are whole seconds.
const NEXT_SECOND: Duration = Duration::from_millis(1100);

async fn files(it: &Scratch<'_>) -> Result<Found> {
    let (pull, github, repo) = (it.shared().await?, &it.github, &it.repo);
    let (base, head, path) = (&pull.base.tip, &pull.head.tip, it.path("shared.txt"));
    let compared = github.compare(repo, base, head).await?.files.unwrap_or_default();
    for changed in [compared, github.diff_trees(repo, base, head).await?] {
        let paths = Vec::from_iter(changed.iter().map(|file| &file.path));
        ensure!(paths == [&path], "the changed files are given as {paths:?}");
    }
    let mut found = github.files(repo, head, std::slice::from_ref(&path), 100).await?;
    let (blob, _) = found.remove(&path).context("the new file was not found")?;
    ensure!(github.blob(repo, &blob).await? == b"shared.txt", "the file has another text");
    let answer = it.ask(Question::Commits { base: base.clone(), head: head.clone() }).await?;
    ensure!(matches!(answer, Answer::Commits(all) if all.len() == 1), "it is not one commit");
    it.ask(Question::Lines { number: pull.number, head: head.clone() }).await?;
    HELD
}

async fn lookups(it: &Scratch<'_>) -> Result<Found> {
    let base = &it.shared().await?.base.name;
    let people = (0..80).map(|n| Question::Collaborator(Login::new(&format!("{}-{n}", it.prefix))));
    let others = [
        Question::Branch(base.clone()),
        Question::BranchInUse(base.clone()),
        Question::Repository(it.repo.name.clone()),
        Question::Search(format!("repo:{} is:pr is:open", it.repo.name)),
    ];
    let questions = Vec::from_iter(people.chain(others));
    let answers = it.github.answer(&it.repo, questions.clone()).await?;
    ensure!(answers.len() == questions.len(), "only {} were answered", answers.len());
    HELD
}

async fn base_tip(it: &Scratch<'_>) -> Result<Found> {
    let base = it.base().await?;
    let pull = it.open(&base, "waiting.txt").await?;
    let moved = it.push(&base, "moved.txt", "moved").await?;
    it.pull_shows(pull.number, "the base's new tip", |read| read.base_tip == moved.tip).await?;
    match it.raw_pull(pull.number).await?["baseRefOid"] == moved.tip.0 {
        true => harmless("`baseRefOid` followed too"),
        false => HELD,
    }
}

async fn sweep(it: &Scratch<'_>) -> Result<Found> {
    let pull = it.shared().await?;
    let before = it.read(pull.number).await?;
    tokio::time::sleep(NEXT_SECOND).await;
    it.on(pull.number).post_comment("For the sweep to find.").await?;
    it.eventually("it among those that changed", async || {
        let (since, bases) = (Some(before.read_at), [pull.base.name.as_str()]);
        let mut found = it.github.activity(&it.repo, since, &bases, &[], None).await?.threads;
        found.retain(|found| found.number == pull.number && found.updated_at > before.read_at);
        Ok(found.pop())
    })
    .await?;
    let open = it.github.open_pulls(&it.repo).await?;
    ensure!(open.iter().any(|open| open.number == pull.number), "it is not listed as open");
    it.github.conflicts(&it.repo, &pull.base.name).await?;
    HELD
}

async fn updated_at(it: &Scratch<'_>) -> Result<Found> {
    let base = it.base().await?;
    let pull = it.open(&base, "idle.txt").await?;
    let before = it.read(pull.number).await?.updated_at;
    tokio::time::sleep(NEXT_SECOND).await;
    let sets_status = it.may_write("statuses");
    if sets_status {
        let status = StatusOrder::new(&pull.head.tip, &it.prefix, StatusState::Success, TITLE);
        it.on(pull.number).set_status(&status).await?;
    }
    let moved = it.push(&base, "moved.txt", "moved").await?;
    it.pull_shows(pull.number, "the base's new tip", |read| read.base_tip == moved.tip).await?;
    match it.read(pull.number).await?.updated_at == before {
        true if sets_status => HELD,
        true => held("the App may not set a status, so only the push was tried"),
        false => harmless("it moved"),
    }
}

async fn lag(it: &Scratch<'_>) -> Result<Found> {
    match it.longest_lag.get() {
        Some(lag) => held(format!("the slowest write showed within {lag:.1?}")),
        None => harmless("every write showed in the first read after it"),
    }
}
