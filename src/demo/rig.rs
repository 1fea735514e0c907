//! The real engine and a simulated GitHub, on one clock that moves when told.

use std::sync::Arc;

use anyhow::{Result, bail};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tempfile::TempDir;

use crate::clock::Clock;
use crate::config::Config;
use crate::engine::{Delivery, Engine, Parts, Settings};
use crate::github::oauth::OAuth;
use crate::github::webhook::Secret;
use crate::github::{ApiUrl, AppKey};
use crate::render::Templates;
use crate::sim::Sim;
use crate::store::{Durability, Store};

/// Far more than any sound step needs.
const MAX_JOBS: usize = 5_000;

pub struct Rig {
    pub sim: Sim,
    pub engine: Arc<Engine>,
    pub clock: Clock,
    _folder: TempDir,
}

impl Rig {
    /// The simulator's address is the only one that the engine is ever given. Without a URL, the
    /// database is a temporary one.
    pub async fn start(
        sim: Sim,
        clock: Clock,
        database_url: Option<&str>,
        config: Config,
        templates: Arc<Templates>,
    ) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("bowsprit.db");
        let temporary =
            format!("sqlite:{}", utf8_percent_encode(&file.to_string_lossy(), NON_ALPHANUMERIC));
        let engine = Engine::new(Parts {
            store: Store::open(database_url.unwrap_or(&temporary), Durability::Scratch).await?,
            api: api_url(&sim)?,
            key: AppKey::new(sim.app_id(), sim.private_key_pem().as_bytes())?,
            webhook_secret: Secret::new(sim.webhook_secret().as_bytes()),
            config,
            templates,
            clock: clock.clone(),
            settings: Settings::default(),
        })
        .await?;
        Ok(Self { sim, engine, clock, _folder: folder })
    }

    pub fn oauth(&self) -> Result<OAuth> {
        OAuth::new(api_url(&self.sim)?, self.sim.client_id(), self.sim.client_secret().into())
    }

    pub async fn deliver(&self) -> Result<()> {
        for hook in self.sim.take_webhooks() {
            let delivery = Delivery {
                guid: Some(&hook.guid),
                event: Some(&hook.event),
                signature: Some(&hook.signature),
                body: &hook.body,
            };
            self.engine.receive(&delivery).await?;
            self.sim.record_delivery(&hook, 202);
        }
        Ok(())
    }

    /// Lets the bot do all that is due, hearing its own echoes.
    pub async fn settle(&self) -> Result<()> {
        for _ in 0..MAX_JOBS {
            self.deliver().await?;
            if !self.engine.work_once().await? {
                return Ok(());
            }
        }
        bail!("the bot is still busy after {MAX_JOBS} jobs")
    }
}

fn api_url(sim: &Sim) -> Result<ApiUrl> {
    sim.api_url().parse().map_err(anyhow::Error::msg)
}
