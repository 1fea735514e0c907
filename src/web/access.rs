//! Who may read a private repository. In doubt, nobody.

use futures_util::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use moka::future::Cache;
use moka::ops::compute::Op;

use crate::domain::{RepoId, UserId};
use crate::engine::Engine;
use crate::store::board::{BoardRepo, Person};

const TRUST_AN_ANSWER: SignedDuration = SignedDuration::from_mins(10);
const RETRY_A_FAILURE: SignedDuration = SignedDuration::from_secs(20);
const CHECKS_AT_ONCE: usize = 8;

#[derive(Clone, Copy)]
struct Checked {
    may_read: bool,
    until: Timestamp,
    /// A webhook about access raises the repository's epoch, on every replica.
    epoch: i64,
}

pub struct Access(Cache<(UserId, RepoId), Checked>);

impl Default for Access {
    fn default() -> Self {
        Self(Cache::new(200_000))
    }
}

impl Access {
    pub async fn readable(
        &self,
        engine: &Engine,
        viewer: Option<&Person>,
        repos: Vec<BoardRepo>,
    ) -> Vec<BoardRepo> {
        let judged = stream::iter(repos).map(|repo| async move {
            let may_read = match viewer {
                _ if !repo.private => true,
                Some(person) => self.may_read(engine, person, &repo).await,
                None => false,
            };
            may_read.then_some(repo)
        });
        judged.buffered(CHECKS_AT_ONCE).filter_map(std::future::ready).collect().await
    }

    async fn may_read(&self, engine: &Engine, person: &Person, repo: &BoardRepo) -> bool {
        let (key, now) = ((person.id, repo.id), engine.clock.now());
        let holds = |checked: &Checked| checked.epoch == repo.facts_epoch && now < checked.until;
        if let Some(checked) = self.0.get(&key).await.filter(holds) {
            return checked.may_read;
        }
        // Anybody can sign in, and must not be able to spend what commands need.
        if now < repo.budget_low_until {
            return false;
        }
        // One at a time per key, so that a visitor's open tabs share one request.
        let computed = self.0.entry(key).and_compute_with(|entry| async move {
            match entry.map(moka::Entry::into_value).filter(holds) {
                Some(_) => Op::Nop,
                None => Op::Put(ask(engine, person, repo, now).await),
            }
        });
        computed.await.into_entry().is_some_and(|entry| entry.value().may_read)
    }
}

async fn ask(engine: &Engine, person: &Person, repo: &BoardRepo, now: Timestamp) -> Checked {
    let github = engine.github(repo.installation);
    let (may_read, keep) = match github.can_read(&repo.name, &person.login, person.id).await {
        Ok(may_read) => (may_read, TRUST_AN_ANSWER),
        Err(error) => {
            tracing::warn!(%error, "cannot check a visitor's access; hiding the repository");
            (false, RETRY_A_FAILURE)
        }
    };
    Checked { may_read, until: now + keep, epoch: repo.facts_epoch }
}
