//! The simulated GitHub, with one App and the files that `serve` needs for it.

use std::path::PathBuf;
use std::sync::LazyLock;

use bowsprit::internal::{Action, AppKey, Clock, RepoName, Sim, ThreadView};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::database::Database;
use super::process::Flags;

static KEY: LazyLock<AppKey> = LazyLock::new(|| AppKey::generate().unwrap());

pub struct GitHub {
    pub sim: Sim,
    /// Installed from the start.
    pub repo: RepoName,
    folder: TempDir,
}

impl GitHub {
    pub async fn start() -> Self {
        let github = Self::empty().await;
        github.add_repo(github.repo.as_str(), false);
        github
    }

    /// Before there is a repository or an installation.
    pub async fn empty() -> Self {
        let sim = Sim::start_with(Clock::System, KEY.clone()).await.unwrap();
        Self { sim, repo: RepoName::new("acme/widgets"), folder: tempfile::tempdir().unwrap() }
    }

    /// `dora` owns `docs/`, `paul` owns `pkg/`, and `rita` and `rob` own nothing.
    pub fn add_repo(&self, name: &str, private: bool) -> RepoName {
        let spec = json!({
            "name": name,
            "private": private,
            "members": ["author", "dora", "paul", "rita", "rob"],
            "labels": ["kind/bug", "kind/feature"],
            "files": {"docs/OWNERS": "approvers: [dora]\n", "pkg/OWNERS": "approvers: [paul]\n"},
        });
        self.sim.create_repo(&serde_json::from_value(spec).unwrap()).unwrap();
        self.sim.install(&RepoName::new(name)).unwrap();
        RepoName::new(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    pub fn flags(&self, database: &Database) -> Flags {
        let secret = format!("{}\n", self.sim.webhook_secret());
        Flags::default()
            .with("listen", "127.0.0.1:0")
            .with("github-api-url", self.sim.api_url())
            .with("database-url", &database.url)
            .with("app-id", self.sim.app_id())
            .with("private-key-file", self.write("app.pem", &self.sim.private_key_pem()).display())
            .with("webhook-secret-file", self.write("secret", &secret).display())
    }

    /// `step` is spelt as in a fixture. Returns the thread's number.
    pub fn perform(&self, repo: &RepoName, number: u64, step: Value) -> u64 {
        let action: Action = serde_json::from_value(step).unwrap();
        self.sim.perform(repo, number, &action).unwrap()
    }

    /// A pull request that `paul` can approve.
    pub fn open(&self, repo: &RepoName, title: &str) -> u64 {
        let open = json!({"open": {"author": "author", "title": title, "files": ["pkg/a.go"]}});
        self.perform(repo, 0, open)
    }

    pub fn say(&self, number: u64, user: &str, body: &str) {
        self.perform(&self.repo, number, json!({"comment": {"user": user, "body": body}}));
    }

    pub fn view(&self, number: u64) -> ThreadView {
        self.sim.view(&self.repo, number).unwrap()
    }
}
