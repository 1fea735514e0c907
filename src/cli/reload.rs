//! Follows the config files while the service runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::files::{self, ConfigFiles};
use crate::engine::Engine;

const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct Watched {
    pub files: ConfigFiles,
    pub job_config: Option<PathBuf>,
    /// From before the config in force was read.
    pub stamps: files::Stamps,
}

/// Polls, because a mounted ConfigMap or a network share sends no events that can be relied on.
pub async fn follow(engine: Arc<Engine>, watched: Watched) {
    let mut in_force = watched.stamps.clone();
    let (mut last_seen, mut last_tried) = (in_force.clone(), in_force.clone());
    let watched = Arc::new(watched);
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let it = Arc::clone(&watched);
        let Ok(stamps) =
            tokio::task::spawn_blocking(move || it.files.stamps(it.job_config.as_deref())).await
        else {
            return;
        };
        // Files that are still changing may be half written.
        let has_settled = std::mem::replace(&mut last_seen, stamps.clone()) == stamps;
        if !has_settled || stamps == last_tried {
            continue;
        }
        let emptied = files::emptied(&in_force, &stamps)
            .map(|path| anyhow::anyhow!("{} is empty", path.display()));
        let it = Arc::clone(&watched);
        let Ok(loaded) =
            tokio::task::spawn_blocking(move || it.files.load(it.job_config.as_deref())).await
        else {
            return;
        };
        match emptied.map_or(loaded, Err) {
            Ok(loaded) => {
                files::unsupported(&loaded.config)
                    .iter()
                    .for_each(|warning| tracing::warn!("{warning}"));
                engine.replace_config(loaded.config);
                if let Err(error) = engine.adopt_policy(&loaded.fingerprint).await {
                    tracing::warn!(%error, "cannot have pull requests judged by the new config; trying again");
                    continue;
                }
                engine.metrics.config_broken.set(0);
                tracing::info!("reloaded the config");
                in_force = stamps.clone();
            }
            Err(error) => {
                engine.metrics.config_broken.set(1);
                tracing::error!(error = super::describe(&error), "keeping the last good config");
            }
        }
        last_tried = stamps;
    }
}
