//! A repository with the bot installed, and a short way to say what happens in it.

use std::sync::{Arc, LazyLock};

use jiff::SignedDuration;

use crate::config::Config;
use crate::domain::{RepoName, ThreadState};
use crate::engine::Settings;
use crate::render::Templates;
use crate::replay::expect::is_notifier;
use crate::replay::stage::{Setup, Stage};
use crate::sim::{Action, AppKey, RepoSpec, Sim, ThreadView};
use crate::store::board::{Filter, Order};
use crate::yaml;

pub static KEY: LazyLock<AppKey> = LazyLock::new(|| AppKey::generate().unwrap());
pub static TEMPLATES: LazyLock<Arc<Templates>> =
    LazyLock::new(|| Arc::new(Templates::new(Vec::new(), None).unwrap()));

const REPO: &str = r#"
name: acme/widgets
members: [author, reviewer, second, root, docs]
labels: [kind/bug, kind/feature]
files:
  OWNERS: "approvers: [root]"
  docs/OWNERS: "approvers: [docs]\noptions: {no_parent_owners: true}"
"#;

pub const OPEN: &str = "open: {author: author, files: [a.go]}";
pub const BUILT: &str = "workflow: {name: build, state: success}";
pub const TIDE: &str = "tide: {queries: [{orgs: [acme], labels: [lgtm, approved], missingLabels: [do-not-merge/hold]}]}";
pub const HOLD: &str = "do-not-merge/hold";

pub fn read<T: serde::de::DeserializeOwned>(text: &str) -> T {
    yaml::parse_all(text).unwrap_or_else(|problem| panic!("{text}: {problem}")).remove(0).0
}

pub fn setup(plugins: &str, settings: Settings) -> Setup {
    let config = Config { plugins: yaml::parse(plugins).unwrap(), ..Config::default() };
    Setup { config, templates: Arc::clone(&TEMPLATES), settings }
}

pub struct Scene {
    pub stage: Stage,
    pub sim: Sim,
    pub repo: RepoName,
}

impl Scene {
    pub async fn new() -> Self {
        Self::with(setup("", Settings::default())).await
    }

    pub async fn with(setup: Setup) -> Self {
        let scene = Self::uninstalled(setup).await;
        scene.sim.install(&scene.repo).unwrap();
        scene.wait_a_minute().await;
        scene
    }

    /// `more` holds further keys of the fixture's `repo`.
    pub async fn configured(more: &str, plugins: &str, config: &str) -> Self {
        let mut setup = setup(plugins, Settings::default());
        setup.config.prow = yaml::parse(config).unwrap();
        let scene = Self::of(more, setup).await;
        scene.sim.install(&scene.repo).unwrap();
        scene.wait_a_minute().await;
        scene
    }

    pub async fn uninstalled(setup: Setup) -> Self {
        Self::of("", setup).await
    }

    async fn of(more: &str, setup: Setup) -> Self {
        let stage = Stage::new(KEY.clone(), setup).await.unwrap();
        let spec: RepoSpec = read(&format!("{REPO}{more}"));
        stage.sim.create_repo(&spec).unwrap();
        Self { sim: stage.sim.clone(), stage, repo: spec.name }
    }

    pub fn add_repo(&self, name: &str) -> RepoName {
        let spec = RepoSpec { name: RepoName::new(name), ..read(REPO) };
        self.sim.create_repo(&spec).unwrap();
        self.sim.install(&spec.name).unwrap();
        spec.name
    }

    /// The step happens on GitHub, and its webhooks wait to be sent.
    pub fn perform(&self, number: u64, step: &str) -> u64 {
        self.sim.perform(&self.repo, number, &read::<Action>(step)).unwrap()
    }

    pub async fn step(&self, step: &str) {
        self.perform(1, step);
        self.wait_a_minute().await;
    }

    pub async fn step_on(&self, number: u64, step: &str) -> u64 {
        let number = self.perform(number, step);
        self.wait_a_minute().await;
        number
    }

    pub fn view_of(&self, number: u64) -> ThreadView {
        self.sim.view(&self.repo, number).unwrap()
    }

    pub async fn say(&self, user: &str, body: &str) {
        self.step(&comment(user, body)).await;
    }

    pub fn lose_webhooks(&self) {
        self.sim.take_webhooks();
        self.stage.clock.advance(SignedDuration::from_mins(1));
    }

    pub async fn wait_a_minute(&self) {
        self.wait_minutes(1).await;
    }

    pub async fn wait_seconds(&self, seconds: i64) {
        self.stage.pass(SignedDuration::from_secs(seconds)).await.unwrap();
    }

    pub async fn wait_minutes(&self, minutes: i64) {
        self.stage.pass(SignedDuration::from_mins(minutes)).await.unwrap();
    }

    pub async fn sweep(&self) {
        self.stage.engine.request_sweep().await.unwrap();
        self.wait_a_minute().await;
    }

    pub async fn restart(&mut self) {
        self.stage.restart(setup("", Settings::default())).await.unwrap();
    }

    pub fn view(&self) -> ThreadView {
        self.sim.view(&self.repo, 1).unwrap()
    }

    pub fn labels(&self) -> Vec<String> {
        self.view().labels
    }

    pub fn replies(&self) -> Vec<String> {
        self.view()
            .comments
            .into_iter()
            .filter(|comment| !is_notifier(comment))
            .map(|comment| comment.body)
            .collect()
    }

    /// The open pull requests that the dashboard has.
    pub async fn listed(&self) -> Vec<ThreadState> {
        let store = &self.stage.engine.store;
        let repos = store.board_repos(None).await.unwrap();
        store.list_pulls(&repos, &Filter::default(), Order::Updated, (0, 9)).await.unwrap()
    }

    /// Pending work, and how much of it is parked.
    pub async fn backlog(&self) -> (i64, i64) {
        self.stage.engine.store.backlog().await.unwrap()
    }
}

pub fn comment(user: &str, body: &str) -> String {
    serde_json::json!({"comment": {"user": user, "body": body}}).to_string()
}
