mod events;
mod pseudonyms;
mod round_trip;

use std::sync::{Arc, LazyLock};

use jiff::SignedDuration;

use super::{GitHub, Policy, Sources, Story};
use crate::domain::{Login, Number, RepoName, ThreadRef};
use crate::engine::Settings;
use crate::render::Templates;
use crate::replay::{self, Fixture, Setup, Stage};
use crate::sim::{Action, AppKey, RepoSpec, ThreadView, Webhook};
use crate::yaml;

static KEY: LazyLock<AppKey> = LazyLock::new(|| AppKey::generate().unwrap());
static TEMPLATES: LazyLock<Arc<Templates>> =
    LazyLock::new(|| Arc::new(Templates::new(Vec::new(), None).unwrap()));

const REPO: &str = r#"
name: acme/widgets
members: [ada, ben, dee]
collaborators: [cy]
labels: [kind/bug, kind/feature, priority/high]
milestones: [v1]
files:
  OWNERS: "approvers: [leads] # Ben Franklin\nreviewers: [cy]\nemeritus_approvers: [olga]\n"
  OWNERS_ALIASES: "aliases:\n  leads: [Ben]\n"
  docs/OWNERS: "approvers: [dee]\noptions: {no_parent_owners: true}\n"
  elsewhere/OWNERS: "approvers: [ada]\n"
"#;

/// A thread that has really run, with the bot, on a simulated GitHub.
struct Life {
    stage: Stage,
    policy: Policy,
    thread: ThreadRef,
    /// Of what people did.
    hooks: Vec<Webhook>,
}

impl Life {
    async fn of(steps: &str) -> Self {
        Self::with(REPO, Policy::default(), steps).await
    }

    async fn with(repo: &str, policy: Policy, steps: &str) -> Self {
        let (config, templates) = (policy.config.clone(), Arc::clone(&TEMPLATES));
        let setup = Setup { config, templates, settings: Settings::default() };
        let stage = Stage::new(KEY.clone(), setup).await.unwrap();
        let spec: RepoSpec = yaml::parse_all(repo).unwrap().remove(0).0;
        stage.sim.create_repo(&spec).unwrap();
        stage.sim.install(&spec.name).unwrap();
        let minute = SignedDuration::from_mins(1);
        stage.pass(minute).await.unwrap();
        let mut hooks = Vec::new();
        for action in yaml::parse::<Vec<Action>>(steps).unwrap() {
            stage.sim.perform(&spec.name, 1, &action).unwrap();
            let sent = stage.sim.take_webhooks();
            stage.deliver(&sent).await.unwrap();
            hooks.extend(sent);
            stage.pass(minute).await.unwrap();
        }
        Self { stage, policy, thread: ThreadRef { repo: spec.name, number: Number(1) }, hooks }
    }

    fn view(&self) -> ThreadView {
        self.stage.sim.view(&self.thread.repo, 1).unwrap()
    }

    async fn github(&self, token: String, repo: &RepoName) -> anyhow::Result<GitHub> {
        GitHub::open(self.stage.sim.api_url().parse().unwrap(), token.into(), repo).await
    }

    async fn token_of(&self, login: &str) -> Sources {
        let token = self.stage.sim.personal_token(&Login::new(login));
        let github = self.github(token, &self.thread.repo).await.unwrap();
        Sources { github: Some(github), ..Sources::default() }
    }

    async fn text(&self, story: Story, sources: &Sources, replace_logins: bool) -> String {
        super::write(story, sources, &self.policy, replace_logins).await.unwrap().text
    }

    async fn export_history(&self, login: &str, replace_logins: bool) -> String {
        let sources = self.token_of(login).await;
        let story = super::from_github(&self.thread, &sources).await.unwrap();
        self.text(story, &sources, replace_logins).await
    }

    async fn export_journal(&self, sources: &Sources) -> String {
        let story = super::from_database(&self.thread, &self.stage.engine.store, sources).await;
        self.text(story.unwrap(), sources, false).await
    }

    /// Against the original itself, so that a wrong `expect` cannot hide a wrong replay.
    async fn assert_reproduced_by(&self, text: &str) {
        let (old, new) = (self.view(), replayed(text).await);
        let facts = |it: ThreadView| (it.state, it.title, it.labels, it.assignees, it.milestone);
        assert_eq!(facts(new), facts(old), "\n{text}");
    }
}

fn fixture(text: &str) -> Fixture {
    Fixture::parse_all("exported", text).unwrap_or_else(|error| panic!("{error}\n{text}")).remove(0)
}

/// The last view, once every `expect` has held.
async fn replayed(text: &str) -> ThreadView {
    let played = replay::play(&fixture(text), KEY.clone(), Arc::clone(&TEMPLATES)).await;
    let mut played = played.unwrap_or_else(|error| panic!("{error}\n{text}"));
    let problems: Vec<_> = played.iter().flat_map(|it| it.unmet.iter().chain(&it.errors)).collect();
    assert!(problems.is_empty(), "{problems:?}\n{text}");
    played.pop().unwrap().view
}

fn policy(plugins: &str) -> Policy {
    let mut policy = Policy::default();
    policy.set_plugins("plugins.yaml", plugins).unwrap();
    policy
}

/// The comments at the top, as one line.
fn notes(text: &str) -> String {
    let comments = text.lines().map_while(|line| line.strip_prefix('#'));
    comments.map(str::trim).collect::<Vec<_>>().join(" ")
}
