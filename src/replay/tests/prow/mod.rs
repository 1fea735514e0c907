//! Keeping Prow's jobs: asking for them by comment, creating ProwJobs, and postsubmits.

mod by_comment;
mod in_repo;
mod postsubmits;
mod prowjobs;
mod shadow;

use serde_json::{Value, json};

use super::scene::{Scene, setup};
use crate::engine::Settings;
use crate::replay::stage::Setup;

const QUERY: &str =
    "queries: [{orgs: [acme], labels: [lgtm, approved], missingLabels: [do-not-merge/hold]}]";
const PROWJOB: &str = "runners: {acme: {runner: {prowjob: {}}}}";
const POD: &str = "spec: {containers: [{image: go}]}";

fn setup_with(config: &str) -> Setup {
    let mut setup = setup("", Settings::default());
    setup.config.prow = crate::yaml::parse(config).unwrap();
    setup
}

impl Scene {
    fn main(&self) -> String {
        self.sim.branches(&self.repo).unwrap().remove("main").unwrap()
    }

    /// `type job state` of each.
    fn prowjobs(&self) -> Vec<String> {
        let line = |it: &Value| {
            let words = [&it["spec"]["type"], &it["spec"]["job"], &it["status"]["state"]];
            words.map(|word| word.as_str().unwrap()).join(" ")
        };
        self.sim.prowjobs().iter().map(line).collect()
    }

    /// Plays plank for every ProwJob that has not ended.
    async fn plank_says(&self, state: &str, description: &str) {
        self.sim.change_prowjobs(|all| {
            let is_active = |it: &&mut Value| {
                ["triggered", "pending"].iter().any(|s| it["status"]["state"] == *s)
            };
            for prowjob in all.iter_mut().filter(is_active) {
                let url = "https://prow.example/log";
                prowjob["status"] = json!({"state": state, "description": description, "url": url});
            }
        });
        self.wait_a_minute().await;
    }

    /// As crier words it.
    async fn prow_reports(&self, context: &str, state: &str) {
        let description = format!("Job ended.     BaseSHA:{}", self.main());
        let status = json!({"context": context, "state": state, "description": description});
        self.step(&json!({"status": status}).to_string()).await;
    }

    fn status(&self, context: &str) -> String {
        let view = self.view();
        let text = view.status_descriptions[context].split(" BaseSHA:").next().unwrap();
        format!("{}: {}", view.statuses[context], text.trim_end())
    }

    fn is_merged(&self) -> bool {
        self.sim.merges().iter().any(|merge| merge.number == 1)
    }
}
