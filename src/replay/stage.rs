//! The real engine and a simulated GitHub, on one clock that only moves when told.

use std::sync::Arc;

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tempfile::TempDir;

use crate::clock::Clock;
use crate::config::Config;
use crate::engine::{Delivery, Engine, Parts, Settings};
use crate::github::AppKey;
use crate::github::webhook::Secret;
use crate::render::Templates;
use crate::sim::{self, Sim, Webhook};
use crate::store::{Durability, Store};

/// A Monday morning, so that two replays print the same times.
const START: Timestamp = Timestamp::constant(1_767_603_600, 0);
/// Far more than any sound run needs.
const MAX_JOBS: usize = 50_000;

pub struct Stage {
    pub sim: Sim,
    pub engine: Arc<Engine>,
    pub clock: Clock,
    database_folder: TempDir,
}

#[derive(Clone)]
pub struct Setup {
    pub config: Config,
    pub templates: Arc<Templates>,
    pub settings: Settings,
}

impl Stage {
    pub async fn new(key: sim::AppKey, setup: Setup) -> Result<Self> {
        let clock = Clock::manual(START);
        let sim = Sim::start_with(clock.clone(), key).await?;
        let database_folder = tempfile::tempdir()?;
        let engine = start_engine(&sim, &clock, &url_in(&database_folder), setup).await?;
        Ok(Self { sim, engine, clock, database_folder })
    }

    /// A new process on the same database.
    pub async fn restart(&mut self, setup: Setup) -> Result<()> {
        self.restart_on(&url_in(&self.database_folder), setup).await
    }

    pub async fn restart_on(&mut self, database_url: &str, setup: Setup) -> Result<()> {
        self.engine.store.close().await;
        self.engine = start_engine(&self.sim, &self.clock, database_url, setup).await?;
        Ok(())
    }

    /// The same, once the leases of a process that was killed have run out.
    #[cfg(test)]
    pub async fn restart_after_a_crash(&mut self, setup: Setup) -> Result<()> {
        self.clock.advance(setup.settings.lease.try_into()?);
        self.restart(setup).await?;
        Ok(self.engine.store.end_every_lease().await?)
    }

    /// A new process on a new database, which begins with a sweep as `serve` does.
    pub async fn start_afresh(&mut self, setup: Setup) -> Result<()> {
        self.engine.store.close().await;
        self.database_folder = tempfile::tempdir()?;
        self.restart(setup).await?;
        Ok(self.engine.request_sweep().await?)
    }

    pub async fn close(self) -> Result<()> {
        self.engine.store.close().await;
        Ok(self.database_folder.close()?)
    }

    pub async fn deliver(&self, hooks: &[Webhook]) -> Result<()> {
        for hook in hooks {
            let Webhook { guid, event, body, signature } = hook;
            self.engine
                .receive(&Delivery {
                    guid: Some(guid),
                    event: Some(event),
                    signature: Some(signature),
                    body,
                })
                .await?;
            self.sim.record_delivery(hook, 202);
        }
        Ok(())
    }

    /// Lets the bot work, hearing its own echoes, while `time` passes and timers fire.
    pub async fn pass(&self, time: SignedDuration) -> Result<()> {
        let end = self.clock.now() + time;
        for _ in 0..MAX_JOBS {
            self.deliver(&self.sim.take_webhooks()).await?;
            if self.engine.work_once().await? {
                continue;
            }
            let timer =
                self.engine.store.next_timer(self.clock.now()).await?.filter(|at| *at < end);
            self.clock.advance_to(timer.unwrap_or(end));
            if timer.is_none() {
                return Ok(());
            }
        }
        bail!("the bot is still busy after {MAX_JOBS} jobs")
    }
}

fn url_in(folder: &TempDir) -> String {
    let file = folder.path().join("bowsprit.db");
    format!("sqlite:{}", utf8_percent_encode(&file.to_string_lossy(), NON_ALPHANUMERIC))
}

/// The simulator's address is the only one that this engine is ever given.
async fn start_engine(
    sim: &Sim,
    clock: &Clock,
    database_url: &str,
    setup: Setup,
) -> Result<Arc<Engine>> {
    Engine::new(Parts {
        store: Store::open(database_url, Durability::Scratch).await?,
        api: sim.api_url().parse().map_err(anyhow::Error::msg)?,
        key: AppKey::new(sim.app_id(), sim.private_key_pem().as_bytes())?,
        webhook_secret: Secret::new(sim.webhook_secret().as_bytes()),
        config: setup.config,
        templates: setup.templates,
        clock: clock.clone(),
        settings: Settings { sink: Some(format!("{}/_sink/any", sim.api_url())), ..setup.settings },
    })
    .await
}
