//! Reads the files that flags name. Every error names its file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use aws_lc_rs::digest;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::config::{Config, PluginsFile, ProwFile};
use crate::render::{Override, Templates};
use crate::{rules, yaml};

#[derive(Debug, Default, clap::Args)]
pub struct ConfigFiles {
    /// Prow's plugins.yaml [default: approve, lgtm, hold, assign, label, owners-label and trigger, everywhere]
    #[arg(long, env = "BOWSPRIT_PLUGIN_CONFIG", value_name = "FILE")]
    plugin_config: Option<PathBuf>,

    /// Prow's config.yaml
    #[arg(long, env = "BOWSPRIT_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct TemplateFiles {
    /// A directory of templates that replace the built-in ones of the same name
    #[arg(long, env = "BOWSPRIT_TEMPLATES", value_name = "DIR")]
    templates: Option<PathBuf>,
}

pub struct LoadedConfig {
    pub config: Config,
    /// Changes whenever a file's text does.
    pub fingerprint: String,
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(yaml::decode(&read_bytes(path)?)
        .map_err(|problem| problem.in_file(&path.to_string_lossy()))?)
}

fn parse<T: DeserializeOwned + Default>(path: &Path, text: &str) -> Result<T> {
    Ok(yaml::parse(text).map_err(|problem| problem.in_file(&path.to_string_lossy()))?)
}

/// Hidden entries are left out: a mounted ConfigMap keeps a second copy of everything in them.
fn files_below(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    }) {
        let entry = entry.with_context(|| format!("cannot read {}", root.display()))?;
        if !entry.file_type().is_dir() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

impl ConfigFiles {
    pub fn load(&self, job_config: Option<&Path>) -> Result<LoadedConfig> {
        let mut config = Config::default();
        let mut hash = digest::Context::new(&digest::SHA256);
        let mut read = |path: &Path| read_text(path).inspect(|text| hash.update(text.as_bytes()));
        if let Some(path) = &self.plugin_config {
            config.plugins = parse_plugins(path, &read(path)?)?;
        }
        if let Some(path) = &self.config {
            config.prow = parse(path, &read(path)?)?;
        }
        for path in job_config.map(files_below).transpose()?.unwrap_or_default() {
            if Some(path.as_path()) == job_config
                || path.extension().is_some_and(|ext| ext == "yaml" || ext == "yml")
            {
                config.prow.add_jobs(parse::<ProwFile>(&path, &read_text(&path)?)?);
            }
        }
        Ok(LoadedConfig { config, fingerprint: hex::encode(hash.finish()) })
    }
}

fn parse_plugins(path: &Path, text: &str) -> Result<PluginsFile> {
    let plugins: PluginsFile = parse(path, text)?;
    let root = yaml::document(text).ok().flatten();
    plugins
        .check_sections(root.as_ref())
        .map_err(|problem| problem.in_file(&path.to_string_lossy()))?;
    Ok(plugins)
}

/// What a config asks for that this release does not do, a sentence each.
pub fn unsupported(config: &Config) -> Vec<String> {
    let plugins =
        config.plugins.plugin_names().into_iter().filter(|name| !rules::is_implemented(name));
    let lists: [(_, Vec<_>); 3] = [
        ("these plugins are enabled, but Bowsprit does not have them", plugins.collect()),
        (
            "these sections of the plugin config are not acted on",
            config.plugins.unread_sections().collect(),
        ),
        (
            "these sections of the config and job files are not acted on",
            config.prow.unread_sections().collect(),
        ),
    ];
    let filled = lists.into_iter().filter(|(_, names)| !names.is_empty());
    filled.map(|(what, names)| format!("{what}: {}", names.join(", "))).collect()
}

impl TemplateFiles {
    pub fn load(&self, public_url: Option<String>) -> Result<Templates> {
        let Some(root) = &self.templates else { return Templates::new(Vec::new(), public_url) };
        if root.is_file() {
            bail!("--templates takes a directory, and {} is a file", root.display());
        }
        let mut overrides = Vec::new();
        for path in files_below(root)? {
            let name = path.strip_prefix(root)?.to_string_lossy().replace('\\', "/");
            overrides.push(Override { name, text: read_text(&path)? });
        }
        Templates::new(overrides, public_url).with_context(|| format!("in {}", root.display()))
    }
}
