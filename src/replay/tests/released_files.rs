//! The config files, fixtures and templates of release 0.1.0 still load. See tests/upgrade.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::fixtures::files_in;
use super::scene::KEY;
use crate::config::{Config, PluginsFile, ProwFile, RepoFile};
use crate::domain::RepoName;
use crate::render::{Override, Templates};
use crate::replay::{Fixture, play};

struct Released(TempDir);

impl Released {
    fn unpack() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut tar = Command::new("tar");
        tar.args(["-xzf", "tests/upgrade/files.tar.gz", "-C"]).arg(folder.path());
        assert!(tar.status().unwrap().success());
        Self(folder)
    }

    fn text(&self, file: &str) -> String {
        std::fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    /// Each file's path from `folder`, and its text.
    fn below(&self, folder: &str) -> Vec<(String, String)> {
        let folder = self.0.path().join(folder);
        let name = |path: &Path| path.strip_prefix(&folder).unwrap().to_str().unwrap().to_owned();
        files_in(folder.to_str().unwrap()).map(|(path, text)| (name(&path), text)).collect()
    }

    fn config(&self, folder: &str, jobs: &[&str]) -> Config {
        let text = |file| self.text(&format!("{folder}/{file}"));
        let plugins = PluginsFile::parse("plugins.yaml", &text("plugins.yaml")).unwrap();
        let mut prow = ProwFile::parse("config.yaml", &text("config.yaml")).unwrap();
        for file in jobs {
            prow.add_jobs(ProwFile::parse(file, &text(file)).unwrap());
        }
        prow.check_jobs().unwrap();
        Config { plugins, prow }
    }

    fn overrides(&self) -> impl Iterator<Item = Override> {
        self.below("templates").into_iter().map(|(name, text)| Override { name, text })
    }
}

#[test]
fn its_config_files_load_and_every_key_is_still_acted_on() {
    let released = Released::unpack();
    let starter = released.config("config", &[]);
    let large = released.config("config/kubernetes-style", &["jobs/core.yaml"]);
    let own = RepoFile::parse(RepoFile::PATH, &released.text("config/bowsprit.yaml")).unwrap();
    for findings in
        [starter.findings(&|_| true), large.findings(&|_| true), own.findings(&|_| true)]
    {
        assert!(findings.is_empty(), "{findings:?}");
    }
    let core = RepoName::new("acme/core");
    assert!(!starter.for_repo(&core).tide.unwrap().merge);
    let large = large.for_repo(&core);
    assert_eq!(large.presubmits.iter().filter(|job| job.runs_on("main")).count(), 5);
    assert_eq!(large.tide.unwrap().queries.len(), 2);
}

#[test]
fn its_fixtures_load_with_all_their_steps() {
    let mut files = Released::unpack().below("fixtures");
    files.retain(|(name, _)| !name.starts_with("events/"));
    let threads = files.iter().flat_map(|(name, text)| Fixture::parse_all(name, text).unwrap());
    let steps = Vec::from_iter(threads.map(|thread| thread.steps.len()));
    assert_eq!((steps.len(), steps.iter().sum::<usize>()), (172, 720));
}

#[tokio::test]
async fn its_templates_serve_as_overrides() {
    let released = Released::unpack();
    let marked = released.overrides().map(|Override { name, text }| match name.as_str() {
        "notifier.md" => Override { name, text: text + "From the old template." },
        _ => Override { name, text },
    });
    let templates = Arc::new(Templates::new(marked.collect(), None).unwrap());
    let thread = &Fixture::parse_all("review", &released.text("fixtures/review.yaml")).unwrap()[0];
    let played = play(thread, KEY.clone(), templates).await.unwrap();
    let comments = &played.last().unwrap().view.comments;
    assert!(comments.iter().any(|it| it.body.contains("From the old template.")), "{comments:?}");
}

/// Pages are made of parts, so an old one must also fit among today's.
#[test]
fn each_of_its_pages_serves_as_the_only_override() {
    for page in Released::unpack().overrides().filter(|it| it.name.ends_with(".html")) {
        let name = page.name.clone();
        Templates::new(vec![page], None).map(drop).expect(&name);
    }
}
