//! Several pull requests compete to merge among random pushes, holds, reruns and base moves, with
//! webhooks lost, requests failing and reads going back in time. The judge is a model of what people and CI really did.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::chaos::{FAULTS, LAG, seeds};
use super::scene::{HOLD, Scene, comment};
use crate::sim::{EffectKind, MergeRecord};

const PULLS: u64 = 4;
const STEPS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ci {
    /// Whether its results name the base that they tested.
    Presubmit(bool),
    Actions,
}

#[derive(Default)]
struct Pull {
    head: String,
    /// The heads that an lgtm was given for, and the bot's own updates of those.
    reviewed: BTreeSet<String>,
    approved: bool,
    held: bool,
    /// The base of each job that is running on the head, oldest first.
    running: Vec<String>,
    /// The base on which the head's latest finished job passed.
    passed_on: Option<String>,
}

struct World {
    scene: Scene,
    ci: Ci,
    pulls: BTreeMap<u64, Pull>,
    effects_seen: usize,
    merges_seen: usize,
    story: String,
}

impl World {
    fn act(&mut self, number: u64, step: &str) {
        self.story += &format!("#{number} {step}\n");
        self.scene.perform(number, step);
    }

    fn say(&mut self, number: u64, user: &str, body: &str) {
        self.act(number, &comment(user, body));
        let pull = self.pulls.get_mut(&number).unwrap();
        for line in body.lines() {
            match line {
                "/lgtm" => drop(pull.reviewed.insert(pull.head.clone())),
                "/lgtm cancel" => pull.reviewed.clear(),
                "/approve" | "/approve cancel" => pull.approved = line == "/approve",
                "/hold" | "/unhold" => pull.held = line == "/hold",
                _ => {}
            }
        }
    }

    fn see_head(&mut self, number: u64, by_bot: bool) {
        let head = self.scene.sim.head_sha(&self.scene.repo, number).unwrap();
        let pull = self.pulls.entry(number).or_default();
        if pull.head == head {
            return;
        }
        if by_bot && pull.reviewed.contains(&pull.head) {
            pull.reviewed.insert(head.clone());
        }
        (pull.head, pull.passed_on) = (head, None);
        pull.running.clear();
        if self.ci == Ci::Actions {
            pull.running.push(String::new());
            self.act(number, "workflow: {name: unit, state: queued}");
        }
    }

    fn finish_job(&mut self, number: u64, passes: bool) {
        let pull = self.pulls.get_mut(&number).unwrap();
        if pull.running.is_empty() {
            return;
        }
        let base = pull.running.remove(0);
        pull.passed_on = passes.then(|| base.clone());
        let state = if passes { "success" } else { "failure" };
        let step = match self.ci {
            Ci::Actions => format!("workflow: {{name: unit, state: {state}}}"),
            Ci::Presubmit(false) => format!("status: {{context: unit, state: {state}}}"),
            Ci::Presubmit(true) => format!(
                "status: {{context: unit, state: {state}, description: 'Done. BaseSHA:{base}'}}"
            ),
        };
        self.act(number, &step);
    }

    /// Lets the bot work for a minute, then catches up with what it did.
    async fn pass_a_minute(&mut self) {
        self.scene.wait_a_minute().await;
        let merges = self.scene.sim.merges();
        merges[self.merges_seen..].iter().for_each(|merge| self.judge(merge));
        self.merges_seen = merges.len();
        for number in self.open() {
            self.see_head(number, true);
            let reruns = self.scene.sim.take_jobs(&self.scene.repo, number);
            if self.ci == Ci::Actions && !reruns.is_empty() {
                let pull = self.pulls.get_mut(&number).unwrap();
                (pull.running, pull.passed_on) = (vec![String::new()], None);
            }
        }
        let effects = self.scene.sim.effects();
        for effect in &effects[self.effects_seen..] {
            if let EffectKind::Dispatched { payload, .. } = &effect.kind {
                let pull = self.pulls.get_mut(&payload["pull_request"].as_u64().unwrap()).unwrap();
                self.story +=
                    &format!("  the bot starts {} on {}\n", payload["id"], payload["base_sha"]);
                pull.running.extend(
                    (payload["head_sha"] == pull.head.as_str())
                        .then(|| payload["base_sha"].as_str().unwrap().to_owned()),
                );
            }
        }
        self.effects_seen = effects.len();
    }

    fn judge(&self, merge: &MergeRecord) {
        let pull = &self.pulls[&merge.number];
        let is_tested = match self.ci {
            Ci::Actions => pull.passed_on.is_some() && merge.up_to_date,
            Ci::Presubmit(_) => pull.passed_on.as_ref() == Some(&merge.base_before),
        };
        let conditions = [
            (merge.head == pull.head, "another head"),
            (pull.reviewed.contains(&merge.head), "no lgtm"),
            (pull.approved, "no approval"),
            (!pull.held && !merge.had_at_last_read(HOLD), "a hold"),
            (is_tested, "no test on that base"),
        ];
        for (holds, fault) in conditions {
            assert!(holds, "#{} merged with {fault}\n{}", merge.number, self.story);
        }
    }

    fn open(&self) -> Vec<u64> {
        self.pulls
            .keys()
            .copied()
            .filter(|number| self.scene.view_of(*number).state == "open")
            .collect()
    }
}

/// How many merged during the storm.
async fn check(seed: u64) -> usize {
    let mut rng = Rng::with_seed(seed);
    let ci = [Ci::Presubmit(true), Ci::Presubmit(false), Ci::Actions][seed as usize % 3];
    let tide =
        "queries: [{orgs: [acme], labels: [lgtm, approved], missingLabels: [do-not-merge/hold]}]";
    let config = match ci {
        Ci::Actions => format!("tide: {{{tide}, update_branch: true}}"),
        Ci::Presubmit(_) => format!(
            "tide: {{{tide}}}\npresubmits: {{acme/widgets: [{{name: unit, always_run: true}}]}}"
        ),
    };
    let scene = Scene::configured("lazy_mergeability: true", "", &config).await;
    scene.sim.set_lag(LAG, 0.5);
    let story = format!("seed {seed}, {ci:?}\n");
    let mut world =
        World { scene, ci, pulls: BTreeMap::new(), effects_seen: 0, merges_seen: 0, story };
    for number in 1..=PULLS {
        world.act(0, &format!("open: {{author: author, files: [f{number}.go]}}"));
        world.see_head(number, false);
    }
    let mut faults = rng.fork();
    world.scene.sim.set_faults(move |_| FAULTS.get(faults.usize(..FAULTS.len() * 15)).copied());
    world.pass_a_minute().await;

    for step in 0..STEPS {
        let Some(number) = rng.choice(world.open()) else { break };
        match rng.usize(..20) {
            0..5 => world.say(number, "root", "/lgtm\n/approve"),
            5 => {
                world.say(number, "root", rng.choice(["/lgtm cancel", "/approve cancel"]).unwrap())
            }
            6 | 7 => world.say(number, "reviewer", "/hold"),
            8 | 9 => world.say(number, "reviewer", "/unhold"),
            10 => world.say(number, "author", rng.choice(["/retest", "/test unit"]).unwrap()),
            11 => world.act(number, &format!("base_push: {{files: {{moved-{step}.md: x}}}}")),
            12 | 13 => {
                world.act(number, "push: {}");
                world.see_head(number, false);
            }
            14 => world.scene.stage.engine.request_sweep().await.unwrap(),
            _ => world.finish_job(number, rng.usize(..5) > 0),
        }
        if rng.usize(..4) == 0 {
            world.story += "  its webhooks are lost\n";
            world.scene.sim.take_webhooks();
        }
        world.pass_a_minute().await;
    }
    let merged_in_the_storm = world.merges_seen;

    // From here on every pull request is made eligible, and stays so.
    world.scene.sim.clear_faults();
    world.scene.stage.engine.request_sweep().await.unwrap();
    for round in 0..60 {
        world.pass_a_minute().await;
        for number in world.open() {
            match round {
                ..10 => {}
                10 => world.say(number, "root", "/lgtm\n/approve\n/unhold\n/retest"),
                _ => world.finish_job(number, true),
            }
        }
    }
    let left: Vec<_> = world
        .open()
        .into_iter()
        .map(|number| (number, world.scene.view_of(number).status_descriptions))
        .collect();
    assert!(left.is_empty(), "never merged: {left:?}\n{}", world.story);
    merged_in_the_storm
}

#[tokio::test]
async fn only_what_is_reviewed_and_tested_merges_and_all_of_that_does() {
    let mut merged_in_storms = 0;
    for seed in seeds(0..9) {
        merged_in_storms += check(seed).await;
    }
    assert!(merged_in_storms > 0, "no merge was put to the test");
}
