//! A load, through the real engine, client and store.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bowsprit::internal::{RepoName, Stage, Test};
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Arrival, Load, Tally};

const ROUND: SignedDuration = SignedDuration::from_hours(1);
/// From a pull request's opening to its being ready.
const REVIEW_TIME: SignedDuration = SignedDuration::from_mins(1);
const PLUGINS: &str = "plugins: {acme: {plugins: [trigger]}}";
const CONFIG: &str = "
tide: {queries: [{orgs: [acme], labels: [ready]}], batch: {}}
presubmits: {acme/widgets: [{name: unit, always_run: true}]}";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Deed {
    Open,
    Review,
    Retest,
}

struct Player {
    stage: Stage,
    repo: RepoName,
    /// Each with the pull request's number.
    deeds: BTreeSet<(Timestamp, u64, Deed)>,
    in_pool: BTreeSet<u64>,
    /// The heads' own first runs, which come before the load's time.
    first_runs: BTreeSet<String>,
    tests: VecDeque<Test>,
}

pub async fn play(load: &Load, arrivals: &[Arrival], mut rng: Rng, tally: &mut Tally) {
    let stage = Stage::configured(PLUGINS, CONFIG).await.unwrap();
    let (sim, repo) = (stage.sim.clone(), RepoName::new("acme/widgets"));
    sim.stop_recording();
    sim.set_primary_limit(None);
    let spec = json!({"name": repo, "members": ["author"], "labels": ["ready"]});
    sim.create_repo(&serde_json::from_value(spec).unwrap()).unwrap();
    sim.install(&repo).unwrap();

    let start = stage.clock.now() + ROUND;
    let ready_at =
        BTreeMap::from_iter((1..).zip(arrivals.iter().map(|it| start + ROUND.mul_f64(it.at))));
    let culprits = (1..).zip(arrivals).filter(|(_, it)| it.is_culprit);
    let culprits = BTreeSet::from_iter(culprits.map(|(number, _)| number));
    let deeds = ready_at.iter().flat_map(|(&number, &at)| {
        [(at - REVIEW_TIME, number, Deed::Open), (at, number, Deed::Review)]
    });
    let (in_pool, first_runs, tests) = Default::default();
    let mut player = Player { stage, repo, deeds: deeds.collect(), in_pool, first_runs, tests };

    while !(player.deeds.is_empty() && player.in_pool.is_empty()) {
        let now = player.wait_for_the_next_event().await;
        while let Some((_, number, deed)) = player.deeds.extract_if(.., |it| it.0 <= now).next() {
            player.carry_out(number, &deed);
        }
        while let Some(test) = player.tests.pop_front_if(|test| test.started_at + ROUND <= now) {
            let tree = test.tree.as_deref().unwrap();
            let holds = |number| sim.has_file(&test.repo, tree, &format!("{number}.rs")).unwrap();
            let passes = rng.f64() >= load.flakes && !culprits.iter().any(holds);
            sim.finish_test(&test, passes).unwrap();
            tally.runs += 1;
        }
        player.pass(SignedDuration::ZERO).await;
        for number in player.take_thrown_out().into_iter().filter(|it| !culprits.contains(it)) {
            player.deeds.insert((now + ROUND, number, Deed::Retest));
        }
    }

    let merges = sim.merges();
    assert_eq!(merges.len(), arrivals.len() - culprits.len());
    let waits = merges.iter().map(|merge| merge.at.duration_since(ready_at[&merge.number]));
    tally.waited += waits.map(|wait| wait.div_duration_f64(ROUND)).sum::<f64>();
    tally.merges += merges.len();
    tally.runs += player.tests.len();
    player.stage.close().await.unwrap();
}

impl Player {
    /// For half a round at most, so that no run that starts meanwhile can be due.
    async fn wait_for_the_next_event(&mut self) -> Timestamp {
        let now = self.stage.clock.now();
        let deed = self.deeds.first().map(|(at, ..)| *at);
        let result = self.tests.front().map(|test| test.started_at + ROUND);
        let next = deed.into_iter().chain(result).fold(now + ROUND / 2, Timestamp::min);
        self.pass(next.duration_since(now)).await;
        next
    }

    async fn pass(&mut self, time: SignedDuration) {
        self.stage.pass(time).await.unwrap();
        let started = self.stage.sim.take_tests().into_iter();
        self.tests.extend(started.filter(|test| !self.first_runs.remove(&test.commit)));
    }

    fn perform(&self, number: u64, step: Value) {
        self.stage.sim.perform(&self.repo, number, &serde_json::from_value(step).unwrap()).unwrap();
    }

    fn carry_out(&mut self, number: u64, deed: &Deed) {
        match deed {
            Deed::Open => {
                let file = format!("{number}.rs");
                self.perform(0, json!({"open": {"author": "author", "files": [file]}}));
                self.first_runs.insert(self.stage.sim.head_sha(&self.repo, number).unwrap());
                return;
            }
            Deed::Review => {
                let stale = "Passed on an older base. BaseSHA:0";
                let status = json!({"context": "unit", "state": "success", "description": stale});
                self.perform(number, json!({"status": status}));
                self.perform(number, json!({"label": {"user": "author", "name": "ready"}}));
            }
            Deed::Retest => {
                self.perform(number, json!({"comment": {"user": "author", "body": "/retest"}}));
            }
        }
        self.in_pool.insert(number);
    }

    /// Also forgets those that have merged.
    fn take_thrown_out(&mut self) -> Vec<u64> {
        let view = |number| self.stage.sim.view(&self.repo, number).unwrap();
        self.in_pool.retain(|number| view(*number).state == "open");
        let is_out =
            |number: &u64| view(*number).status_descriptions["tide"].contains("unit in a batch");
        self.in_pool.extract_if(.., is_out).collect()
    }
}
