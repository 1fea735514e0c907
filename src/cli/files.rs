//! Reads the files that flags name. Every error names its file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Error, Result, anyhow, bail};
use aws_lc_rs::digest;
use walkdir::WalkDir;

use crate::config::{Config, Finding, PluginsFile, ProwFile};
use crate::domain::Broken;
use crate::render::{Override, Templates};
use crate::{rules, yaml};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ConfigFiles {
    /// Prow's plugins.yaml [default: approve, lgtm, hold, assign, label, owners-label and trigger, everywhere]
    #[arg(long, env = "BOWSPRIT_PLUGIN_CONFIG", value_name = "FILE")]
    pub plugin_config: Option<PathBuf>,

    /// Prow's config.yaml
    #[arg(long, env = "BOWSPRIT_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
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

/// Hidden entries are left out: a mounted ConfigMap keeps a second copy of everything in them.
pub fn files_below(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    }) {
        let entry = entry.map_err(|error| {
            let cause = error.io_error().map(ToString::to_string);
            let cause = cause.unwrap_or("it links to a directory that holds it".to_owned());
            anyhow!("cannot read {}: {cause}", error.path().unwrap_or(root).display())
        })?;
        if !entry.file_type().is_dir() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

pub fn job_files(root: &Path) -> Result<Vec<PathBuf>> {
    let is_yaml = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
    };
    let mut files = files_below(root)?;
    files.retain(|path| path == root || is_yaml(path));
    Ok(files)
}

/// Each file's size and time of change, if it is there. A directory's size is its count of files.
pub type Stamps = BTreeMap<PathBuf, Option<(u64, SystemTime)>>;

/// A file that has lost all its text, or a directory all its jobs. It would load, and demand less.
pub fn emptied<'a>(before: &Stamps, now: &'a Stamps) -> Option<&'a Path> {
    let is_empty = |stamp: &Option<(u64, _)>| matches!(stamp, Some((0, _)));
    let found = now
        .iter()
        .find(|(path, stamp)| is_empty(stamp) && before.get(*path).is_some_and(|it| !is_empty(it)));
    found.map(|(path, _)| path.as_path())
}

impl ConfigFiles {
    pub fn stamps(&self, job_config: Option<&Path>) -> Stamps {
        let jobs = job_config.and_then(|root| job_files(root).ok()).unwrap_or_default();
        let stamp =
            |path: &Path| path.metadata().and_then(|it| Ok((it.len(), it.modified()?))).ok();
        let paths = self.plugin_config.iter().chain(&self.config).chain(&jobs);
        let mut stamps: Stamps = paths.map(|path| (path.clone(), stamp(path))).collect();
        if let Some(folder) = job_config.filter(|root| root.is_dir()) {
            stamps.insert(folder.to_owned(), Some((jobs.len() as u64, SystemTime::UNIX_EPOCH)));
        }
        stamps
    }

    pub fn load(&self, job_config: Option<&Path>) -> Result<LoadedConfig> {
        let (loaded, errors) = self.load_past_errors(job_config);
        errors.into_iter().next().map_or(Ok(loaded), Err)
    }

    /// A config that comes with errors must not be used.
    pub fn load_past_errors(&self, job_config: Option<&Path>) -> (LoadedConfig, Vec<Error>) {
        let mut loader = Loader { hash: digest::Context::new(&digest::SHA256), errors: Vec::new() };
        let mut config = Config::default();
        if let Some(path) = &self.plugin_config {
            config.plugins = loader.load("plugins", path, PluginsFile::parse_past_mistakes);
        }
        if let Some(path) = &self.config {
            config.prow = loader.load("config", path, ProwFile::parse_past_mistakes);
            loader.errors.extend(config.prow.check_is_not_plugins().err().map(Error::from));
        }
        match job_config.map(|root| (root, job_files(root))) {
            // So that it is reported as an empty file is.
            Some((folder, Ok(jobs))) if jobs.is_empty() => {
                config.prow.add_jobs(ProwFile::parse_past_mistakes(&folder.to_string_lossy(), "").0)
            }
            Some((_, Ok(jobs))) => jobs.iter().for_each(|path| {
                config.prow.add_jobs(loader.load("jobs", path, ProwFile::parse_past_mistakes))
            }),
            Some((_, Err(error))) => loader.errors.push(error),
            None => {}
        }
        loader.errors.extend(config.prow.clashes().into_iter().map(Error::from));
        (LoadedConfig { config, fingerprint: hex::encode(loader.hash.finish()) }, loader.errors)
    }
}

struct Loader {
    hash: digest::Context,
    errors: Vec<Error>,
}

impl Loader {
    fn load<T: Default>(
        &mut self,
        role: &str,
        path: &Path,
        parse: fn(&str, &str) -> (T, Vec<Broken>),
    ) -> T {
        let Ok(text) = read_text(path).map_err(|error| self.errors.push(error)) else {
            return T::default();
        };
        // With role and length, text that moves from one file to another is a change too.
        self.hash.update(format!("{role} {} {text}", text.len()).as_bytes());
        let (parsed, mistakes) = parse(&path.to_string_lossy(), &text);
        self.errors.extend(mistakes.into_iter().map(Error::from));
        parsed
    }
}

/// What a config asks for that this release does not do, a sentence for each kind of finding.
pub fn unsupported(config: &Config) -> Vec<String> {
    let findings = config.findings(&rules::is_implemented);
    let sentence = |alike: &[Finding]| {
        let names: Vec<_> = alike.iter().map(|finding| finding.name.as_str()).collect();
        Some(format!("{}: {}", alike.first()?.kind.summary(), names.join(", ")))
    };
    findings.chunk_by(|a, b| a.kind == b.kind).filter_map(sentence).collect()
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

#[test]
fn swapped_files_are_refused_and_an_empty_job_directory_is_pointed_out() {
    let (folder, jobs) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let file = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        Some(folder.path().join(name))
    };
    let load = |plugin_config, config| {
        let loaded = ConfigFiles { plugin_config, config }.load(Some(jobs.path()));
        loaded.map(|it| unsupported(&it.config).concat()).map_err(|error| error.to_string())
    };
    let (plugins, prow) = (file("a.yaml", "slack: {}\nplugins: {}"), file("b.yaml", "tide: {}"));
    let refusal = load(prow, None).unwrap_err();
    assert!(refusal.contains("b.yaml, line 1: `tide` belongs in config.yaml"), "{refusal}");
    let refusal = load(None, plugins).unwrap_err();
    assert!(refusal.contains("a.yaml, line 2: `plugins` belongs in plugins.yaml"), "{refusal}");

    let both = file("both.yaml", "plugins: {}\ntide: {}");
    let warnings = load(both.clone(), both).unwrap();
    assert!(warnings.contains(&format!("defaults apply: {}", jobs.path().display())), "{warnings}");
}

#[cfg(all(test, unix))]
#[test]
fn a_walk_that_fails_names_the_entry_once() {
    let folder = tempfile::tempdir().unwrap();
    let (root, link) = (folder.path(), folder.path().join("link"));
    let refusal = |path: &Path| format!("{:#}", files_below(path).unwrap_err());
    let gone = format!("cannot read {}: No such file or directory (os error 2)", link.display());
    assert_eq!(refusal(&link), gone);
    std::os::unix::fs::symlink("absent", &link).unwrap();
    assert_eq!(refusal(root), gone);
    std::fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(".", &link).unwrap();
    let circle = format!("cannot read {}: it links to a directory that holds it", link.display());
    assert_eq!(refusal(root), circle);
}
