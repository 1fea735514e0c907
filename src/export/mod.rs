//! Makes fixtures of real threads.
//!
//! `timeline`, `journal` and `events` each read one kind of record into a [`Story`]. `fixture`
//! then adds what that record lacks from the [`Sources`], and writes the text.

mod checkout;
mod contents;
mod document;
pub mod events;
mod fixture;
mod journal;
mod policy;
mod pseudonyms;
mod source;
mod steps;
mod story;
mod surroundings;
#[cfg(test)]
mod tests;
mod timeline;

use anyhow::{Context, Result};

pub use checkout::Checkout;
pub use fixture::{NO_CONFIG, write};
pub use policy::Policy;
pub use source::{GitHub, Sources};
pub use story::{Access, Story};

use crate::domain::{ThreadKey, ThreadRef};
use crate::store::Store;

pub async fn from_github(thread: &ThreadRef, sources: &Sources) -> Result<Story> {
    let github = sources
        .github
        .as_ref()
        .context("GitHub's history needs a token: set GITHUB_TOKEN, or give --token-file")?;
    timeline::read(github, thread, &sources.bots).await
}

pub async fn from_database(thread: &ThreadRef, store: &Store, sources: &Sources) -> Result<Story> {
    let mut served = store.repositories().await?.into_iter().map(|known| known.repo);
    let repo = served.find(|repo| repo.name == thread.repo);
    let repo =
        repo.with_context(|| format!("the database serves no repository {}", thread.repo))?;
    let stored = store.thread(ThreadKey { repo: repo.id, number: thread.number }).await?;
    let (state, journal) = stored.state.zip(stored.journal).with_context(|| {
        format!("the database has nothing on {thread}; with a token, GitHub's history can be read")
    })?;
    let mut story = journal::read(thread, &state, &journal);
    story.private = repo.private;
    story.leave_out(&story.bots(&sources.bots));
    if let Some(github) = &sources.github {
        story.base_commit = timeline::base_commit(&github.history(thread).await?);
    }
    Ok(story)
}
