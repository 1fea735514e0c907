//! The trials, by subject. A feature that makes a new kind of call adds an entry to one list.
//!
//! A trial that returns an error is reported as broken, or as failed if GitHub gave no answer.

mod checks;
mod conversation;
mod merging;
mod people;
mod pool;
mod reading;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;

use super::Outcome;
use super::scratch::Scratch;
use crate::config::RepoConfig;
use crate::github;
use crate::rules::needs::{Access, Level};

/// With what there is to say about it.
pub type Found = (Outcome, Option<String>);
type Run = for<'a> fn(&'a Scratch<'a>) -> LocalBoxFuture<'a, Result<Found>>;

pub struct Trial {
    pub name: &'static str,
    /// What must be true of GitHub.
    pub claim: &'static str,
    pub(super) is_needed: fn(&RepoConfig) -> bool,
    pub(super) run: Run,
}

/// Those about reading come last, because one of them sums up how all earlier reads went.
pub fn all() -> impl Iterator<Item = &'static Trial> {
    [conversation::ALL, people::ALL, checks::ALL, merging::ALL, pool::ALL, reading::ALL]
        .into_iter()
        .flatten()
}

impl Trial {
    const fn new(name: &'static str, claim: &'static str, run: Run) -> Self {
        Self { name, claim, is_needed: |_| true, run }
    }

    /// Unless some repository's config passes this test, the trial is left out.
    const fn only_if(self, is_needed: fn(&RepoConfig) -> bool) -> Self {
        Self { is_needed, ..self }
    }
}

fn writes(config: &RepoConfig, permission: &str) -> bool {
    Access::of(config).permissions.get(permission).is_some_and(|it| it.level == Level::Write)
}

const HELD: Result<Found> = Ok((Outcome::Held, None));

fn held(detail: impl ToString) -> Result<Found> {
    Ok((Outcome::Held, Some(detail.to_string())))
}

fn harmless(detail: impl ToString) -> Result<Found> {
    Ok((Outcome::Harmless, Some(detail.to_string())))
}

fn not_tried(why: impl ToString) -> Result<Found> {
    Ok((Outcome::NotTried, Some(why.to_string())))
}

/// Whether GitHub refused with one of these. Any other error stays one.
fn is_refused<T>(result: github::Result<T>, statuses: &[u16]) -> Result<bool> {
    match result {
        Err(error) if error.is_refusal(statuses) => Ok(true),
        other => Ok(other.map(|_| false)?),
    }
}

/// The bot keeps to a limit, so only a lower one would harm it.
async fn limit_is(most: usize, write: impl AsyncFn(usize) -> github::Result<()>) -> Result<Found> {
    write(most).await?;
    match is_refused(write(most + 1).await, &[422])? {
        true => HELD,
        false => harmless(format!("GitHub took {} too", most + 1)),
    }
}
