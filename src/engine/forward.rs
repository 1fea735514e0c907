//! Hands webhooks on to external plugins, oldest first, until each has been taken.

use super::{Engine, Result};
use crate::config::Forward;
use crate::domain::{Repository, digest};
use crate::github;
use crate::store::{Change, Ending, Job, KnownRepository, Priority};

/// Then other work gets a turn.
const FORWARDS_PER_RUN: usize = 50;

/// By name, so that what is waiting follows a plugin to its new address.
fn key(plugin: &Forward) -> i64 {
    i64::from_str_radix(&digest([&plugin.name])[..12], 16).unwrap_or_default()
}

impl Engine {
    pub(super) fn forwards(&self, repo: &Repository, event: &str, body: &[u8]) -> Vec<Change> {
        let config = self.config_for(&repo.name);
        let plugins = config
            .forwards
            .iter()
            .filter(|plugin| plugin.wants(event) && !repo.archived && !config.shadow)
            .map(key);
        let queue = |plugin| {
            let forward = Change::Forward {
                repo: repo.id,
                plugin,
                event: event.to_owned(),
                body: body.to_vec(),
            };
            [forward, Change::Wake(Job::Forward(repo.id, plugin), Priority::Live)]
        };
        plugins.flat_map(queue).collect()
    }

    pub(super) async fn forward(&self, known: &KnownRepository, plugin_key: i64) -> Result<Ending> {
        let (repo, config) = (known.repo.id, self.config_for(&known.repo.name));
        let plugin = config.forwards.iter().find(|plugin| key(plugin) == plugin_key);
        for _ in 0..FORWARDS_PER_RUN {
            let Some(hook) = self.store.oldest_forward(repo, plugin_key).await? else {
                return Ok(Ending::Done);
            };
            if let Some(Forward { name, endpoint, .. }) = plugin {
                match self
                    .outbound
                    .post(
                        (name, endpoint),
                        (&hook.event, &hook.guid),
                        &hook.body,
                        &self.webhook_secret,
                    )
                    .await
                {
                    // It would be refused for ever, and keep the rest waiting.
                    Err(error @ github::Error::Refused { status: 400 | 413 | 422, .. }) => {
                        tracing::warn!(delivery = hook.guid, %error, "the plugin refused this webhook");
                    }
                    other => other?,
                }
            }
            self.store.finish_forward(repo, plugin_key, &hook.guid).await?;
        }
        Ok(Ending::Again { at: self.clock.now(), priority: Priority::Live })
    }
}
