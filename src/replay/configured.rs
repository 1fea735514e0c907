//! A stage for the benchmark, which sees none of the types that a setup is made of.

use std::sync::Arc;

use anyhow::Result;

use super::stage::{Setup, Stage};
use crate::config::{Config, PluginsFile, ProwFile};
use crate::engine::Settings;
use crate::render::Templates;
use crate::sim::AppKey;

impl Stage {
    /// From the texts of plugins.yaml and config.yaml.
    pub async fn configured(plugins: &str, config: &str) -> Result<Self> {
        let config = Config {
            plugins: PluginsFile::parse("plugins.yaml", plugins)?,
            prow: ProwFile::parse("config.yaml", config)?,
        };
        let templates = Arc::new(Templates::new(Vec::new(), None)?);
        Self::new(AppKey::generate()?, Setup { config, templates, settings: Settings::default() })
            .await
    }
}
