//! Batches, through the whole engine. What passed is taken from the simulator, never from the bot.

mod branches;
mod chaos;
mod presubmits;

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::scene::{Scene, comment};
use crate::sim::Test;

const QUERY: &str =
    "queries: [{orgs: [acme], labels: [lgtm, approved], missingLabels: [do-not-merge/hold]}]";
const UNIT: &str = "presubmits: {acme/widgets: [{name: unit, always_run: true}]}";
const WORKFLOW: &str = "on: {pull_request: , push: {branches: [bowsprit/batch/**]}}";

/// A repository with a pool, and its CI.
struct Yard {
    scene: Scene,
    running: Vec<Test>,
    /// When each tree first passed.
    passed: BTreeMap<String, Timestamp>,
    runs: usize,
}

fn config(tide: &str, rest: &str) -> String {
    format!("tide: {{{QUERY}, {tide}}}\n{rest}")
}

impl Yard {
    async fn new(repo: &str, tide: &str, rest: &str) -> Self {
        let scene = Scene::configured(repo, "", &config(tide, rest)).await;
        Self { scene, running: Vec::new(), passed: BTreeMap::new(), runs: 0 }
    }

    /// `more` holds further keys of the step.
    fn open(&self, file: &str, more: &str) -> u64 {
        self.scene.perform(0, &format!("open: {{author: author, files: [{file}], {more}}}"))
    }

    fn review(&self, number: u64) {
        self.scene.perform(number, &comment("root", "/lgtm\n/approve"));
    }

    /// Their own first runs are under way.
    async fn open_and_review(&mut self, files: &[&str]) {
        let numbers: Vec<_> = files.iter().map(|file| self.open(file, "")).collect();
        self.wait(1).await;
        numbers.into_iter().for_each(|number| self.review(number));
        self.wait(1).await;
    }

    /// They have passed on a base that has moved since, and so are in a batch.
    async fn batch(&mut self, files: &[&str]) {
        self.open_and_review(files).await;
        self.move_base(&format!("{}.old", files[0]), "x");
        self.round(|_| true).await;
    }

    fn move_base(&self, path: &str, text: &str) {
        let step = serde_json::json!({"base_push": {"files": {path: text}}});
        self.scene.perform(1, &step.to_string());
    }

    async fn wait(&mut self, minutes: i64) {
        self.scene.wait_minutes(minutes).await;
        self.running.extend(self.scene.sim.take_tests());
    }

    /// Every running test ends. `passes` can ask whether the tested tree has a file.
    async fn round(&mut self, passes: impl Fn(&dyn Fn(&str) -> bool) -> bool) {
        for test in std::mem::take(&mut self.running) {
            self.finish(&test, passes(&|path| self.holds(&test, path)));
        }
        self.wait(3).await;
    }

    fn holds(&self, test: &Test, path: &str) -> bool {
        self.scene.sim.has_file(&test.repo, test.tree.as_ref().unwrap(), path).unwrap()
    }

    fn finish(&mut self, test: &Test, passes: bool) {
        self.runs += 1;
        if self.scene.sim.finish_test(test, passes).unwrap() && passes {
            self.passed.entry(test.tree.clone().unwrap()).or_insert(self.scene.stage.clock.now());
        }
    }

    fn tree(&self, at: &str) -> String {
        self.scene.sim.tree(&self.scene.repo, at).unwrap()
    }

    fn merged(&self) -> Vec<u64> {
        self.scene.sim.merges().iter().map(|merge| merge.number).collect()
    }

    fn tide(&self, number: u64) -> String {
        let view = self.scene.view_of(number);
        format!("{}: {}", view.statuses["tide"], view.status_descriptions["tide"])
    }

    fn comments_with(&self, number: u64, words: &str) -> Vec<String> {
        let comments = self.scene.view_of(number).comments.into_iter();
        comments.map(|comment| comment.body).filter(|body| body.contains(words)).collect()
    }

    fn refs(&self) -> Vec<String> {
        self.scene.sim.own_refs(&self.scene.repo).unwrap()
    }

    #[track_caller]
    fn assert_main_has_passed(&self) {
        assert!(self.passed.contains_key(&self.tree("main")), "main's tree has not passed");
    }
}
