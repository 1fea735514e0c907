//! Pull requests compete for batches among random pushes, holds, flakes and merges by hand, with
//! webhooks lost, reads stale, requests failing, and the process killed in the middle of a job.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;

use super::{UNIT, WORKFLOW, Yard, comment, config};
use crate::engine::Settings;
use crate::replay::tests::chaos::{FAULTS, seeds};
use crate::replay::tests::scene::{HOLD, read, setup};
use crate::sim::{Fault, MergeRecord};

const PULLS: u64 = 8;
/// It passes by itself, but not with the base's `moved.md`.
const CULPRIT: u64 = 3;
const FORK: u64 = 5;
/// A stack: one that GitHub knows, or a plain chain that its author restacks.
const LOWER: u64 = 7;
const UPPER: u64 = 8;
const STEPS: usize = 50;
const LAG: Duration = Duration::from_secs(5);
/// With its webhook lost, a hold can go unseen for the lag and the time of a merge in the background.
const UNSEEN: Duration = Duration::from_secs(8);

struct Storm {
    yard: Yard,
    rng: Rng,
    config: String,
    on_actions: bool,
    is_chained: bool,
    heads: BTreeMap<u64, String>,
    reviewed: BTreeSet<String>,
    /// Since when each is on hold. Holds are also given while the bot's request to merge another
    /// is on its way.
    held: Arc<Mutex<BTreeMap<u64, Timestamp>>>,
    merges_judged: usize,
    story: String,
}

#[derive(Default)]
struct Seen {
    batches: usize,
    stops: usize,
    kills: usize,
}

fn file(number: u64) -> String {
    format!("{number}.go")
}

impl Storm {
    fn act(&mut self, number: u64, step: &str) {
        self.story += &format!("{} #{number} {step}\n", self.yard.scene.stage.clock.now());
        self.yard.scene.perform(number, step);
    }

    fn open(&self) -> Vec<u64> {
        (1..=PULLS).filter(|number| self.yard.scene.view_of(*number).state == "open").collect()
    }

    fn review(&mut self, number: u64) {
        self.act(number, &comment("root", "/lgtm\n/approve"));
        self.reviewed.insert(self.heads[&number].clone());
    }

    fn is_sound(&self, root: &str) -> bool {
        let has =
            |path: &str| self.yard.scene.sim.has_file(&self.yard.scene.repo, root, path).unwrap();
        !(has(&file(CULPRIT)) && has("moved.md"))
    }

    fn is_upper_layer(&self, number: u64) -> bool {
        number == UPPER && (self.is_chained || self.open().contains(&LOWER))
    }

    fn restack(&mut self) {
        if self.is_chained && !self.open().contains(&LOWER) {
            self.is_chained = false;
            self.act(UPPER, "edit: {base: main}");
            self.act(UPPER, "push: {same_content: true}");
            self.see_head(UPPER, true);
        }
    }

    /// Actions tests a new head at once. The bot's own update keeps the review, as a restack does.
    fn see_head(&mut self, number: u64, is_same_change: bool) {
        let head = self.yard.scene.sim.head_sha(&self.yard.scene.repo, number).unwrap();
        let Some(before) = self.heads.insert(number, head.clone()).filter(|it| *it != head) else {
            return;
        };
        if is_same_change && self.reviewed.contains(&before) {
            self.reviewed.insert(head.clone());
        }
        if self.on_actions {
            let passes = self.is_sound(&head);
            let state = if passes { "success" } else { "failure" };
            self.act(number, &format!("workflow: {{name: unit, state: {state}}}"));
            let now = self.yard.scene.stage.clock.now();
            self.yard.passed.extend(passes.then(|| (self.yard.tree(&head), now)));
        }
    }

    fn finish_tests(&mut self, share: f64, flakes: f64) {
        let ending = Vec::from_iter(self.yard.running.extract_if(.., |_| self.rng.f64() < share));
        for test in ending {
            let passes = test.tree.as_ref().is_some_and(|tree| self.is_sound(tree));
            let passes = passes && self.rng.f64() >= flakes;
            self.story += &format!("  {} passes: {passes}\n", test.commit);
            self.yard.finish(&test, passes);
        }
    }

    fn start_faults(&mut self) {
        let (sim, repo) = (self.yard.scene.sim.clone(), self.yard.scene.repo.clone());
        let (mut rng, held) = (self.rng.fork(), Arc::clone(&self.held));
        let clock = self.yard.scene.stage.clock.clone();
        self.yard.scene.sim.set_faults(move |request| {
            // Of all the others, only a member of the batch can stop its landing.
            let has_yet_to_land = |other: &u64| {
                let view = sim.view(&repo, *other).unwrap();
                let status = view.status_descriptions.get("tide");
                view.state == "open"
                    && status.is_some_and(|it| it.contains(" batch "))
                    && !request.path.ends_with(&format!("/{other}/merge"))
            };
            if request.path.ends_with("/merge")
                && let Some(other) = rng.choice(Vec::from_iter((1..=PULLS).filter(has_yet_to_land)))
                && rng.bool()
            {
                sim.perform(&repo, other, &read(&comment("reviewer", "/hold"))).unwrap();
                held.lock().unwrap().entry(other).or_insert(clock.now());
            }
            FAULTS.get(rng.usize(..FAULTS.len() * 40)).copied()
        });
    }

    /// Ends the process just after one of its next few writes has taken effect. Whether it did.
    async fn kill(&mut self) -> bool {
        let (struck, mut writes_left) =
            (Arc::new(tokio::sync::Notify::new()), self.rng.usize(1..8));
        let strike = Arc::clone(&struck);
        self.yard.scene.sim.set_faults(move |request| {
            writes_left = writes_left.saturating_sub(request.is_write.into());
            (writes_left == 0).then(|| strike.notify_one()).map(|()| Fault::DropAfter)
        });
        let was_killed = tokio::select! {
            biased;
            () = struck.notified() => true,
            () = self.yard.scene.wait_a_minute() => false,
        };
        self.story += &format!("  killed: {was_killed}\n");
        let mut again = setup("", Settings::default());
        again.config.prow = read(&self.config);
        self.yard.scene.stage.restart_after_a_crash(again).await.unwrap();
        self.start_faults();
        was_killed
    }

    async fn pass_a_minute(&mut self) {
        self.yard.wait(1).await;
        let merges = self.yard.scene.sim.merges();
        for merge in &merges[self.merges_judged..] {
            self.story += &format!("  {} #{} merges\n", merge.at, merge.number);
            let held_since = self.held.lock().unwrap().get(&merge.number).copied();
            let is_held = held_since
                .is_some_and(|since| since + UNSEEN < merge.at || merge.had_at_last_read(HOLD));
            assert_eq!(merge.base, "main", "#{} went into a layer\n{}", merge.number, self.story);
            let is_in_order = merge.number != UPPER || !self.open().contains(&LOWER);
            assert!(is_in_order, "the upper layer went first\n{}", self.story);
            assert!(!is_held, "#{} merged on hold\n{}", merge.number, self.story);
            assert!(
                self.reviewed.contains(&merge.head),
                "#{} was not reviewed\n{}",
                merge.number,
                self.story
            );
        }
        self.merges_judged = merges.len();
        for number in self.open() {
            self.see_head(number, true);
        }
        let (sim, repo) = (&self.yard.scene.sim, &self.yard.scene.repo);
        let is_exposed =
            sim.exposed_commits().iter().any(|it| sim.has_file(repo, it, &file(FORK)).unwrap());
        assert!(!is_exposed || !self.open().contains(&FORK), "a fork's code ran\n{}", self.story);
    }

    fn take_a_step(&mut self, step: usize, number: u64) {
        match self.rng.usize(..24) {
            0..6 => self.review(number),
            6 => {
                self.act(number, &comment("reviewer", "/hold"));
                self.held
                    .lock()
                    .unwrap()
                    .entry(number)
                    .or_insert(self.yard.scene.stage.clock.now());
            }
            7..10 => {
                self.act(number, &comment("reviewer", "/unhold"));
                self.held.lock().unwrap().remove(&number);
            }
            10 => {
                self.act(number, "push: {}");
                self.see_head(number, false);
            }
            11 => self
                .act(number.min(LOWER), &format!("base_push: {{files: {{moved.md: '{step}'}}}}")),
            12 if number != CULPRIT && !self.is_upper_layer(number) => {
                self.act(number, "merge: {user: root}")
            }
            13 => self.act(number, &comment("author", "/retest")),
            14 => self.restack(),
            _ => self.finish_tests(0.7, 0.15),
        }
    }

    /// Each merge is on the way to a tree that had passed by then, or its landing said that it stopped.
    fn judge_landings(&self, merges: &[MergeRecord]) -> Seen {
        let mut seen = Seen::default();
        for (index, merge) in merges.iter().enumerate() {
            let unbroken =
                merges[index..].windows(2).take_while(|it| it[0].commit == it[1].base_before);
            let onward = &merges[index..=index + unbroken.count()];
            let had_passed = |later: &MergeRecord| {
                self.yard
                    .passed
                    .get(&self.yard.tree(&later.commit))
                    .is_some_and(|at| at.as_second() <= merge.at.as_second())
            };
            let has_stopped = |later: &MergeRecord| {
                let told = self.yard.comments_with(later.number, "did not land");
                assert!(told.len() <= 1, "{told:?}");
                told.iter().any(|text| text.contains(&format!("#{}", merge.number)))
            };
            let is_accounted_for = onward.iter().any(had_passed) || onward.iter().any(has_stopped);
            assert!(is_accounted_for, "#{} landed untested, unsaid\n{}", merge.number, self.story);
            seen.batches += usize::from(!had_passed(merge));
            seen.stops += usize::from(has_stopped(merge));
        }
        seen
    }
}

async fn check(seed: u64) -> Seen {
    let on_actions = seed % 2 == 1;
    let method = ["merge", "squash", "rebase"][seed as usize % 3];
    let tide = format!("batch: {{test_branch: {on_actions}}}, merge_method: {{acme: {method}}}");
    let jobs = if on_actions { "" } else { UNIT };
    let yard = Yard::new("lazy_mergeability: true", &tide, jobs).await;
    let mut storm = Storm {
        yard,
        rng: Rng::with_seed(seed),
        config: config(&tide, jobs),
        on_actions,
        is_chained: seed % 4 < 2,
        heads: (1..=PULLS).map(|number| (number, String::new())).collect(),
        reviewed: BTreeSet::new(),
        held: Arc::default(),
        merges_judged: 0,
        story: format!("seed {seed}, {tide}\n"),
    };
    for number in 1..=PULLS {
        let branch = if number == FORK { String::new() } else { format!("branch: b{number}") };
        let base = if number == UPPER { format!(", base: b{LOWER}") } else { String::new() };
        storm.yard.open(&file(number), &(branch + &base));
        storm.see_head(number, false);
    }
    if !storm.is_chained {
        storm.act(LOWER, &format!("stack: {{pulls: [{LOWER}, {UPPER}]}}"));
    }
    storm.pass_a_minute().await;
    storm.finish_tests(1.0, 0.0);
    if on_actions {
        storm.yard.move_base(".github/workflows/unit.yml", &format!("name: unit\n{WORKFLOW}"));
    }
    storm.yard.move_base("moved.md", "x");
    (1..=4).chain([UPPER]).for_each(|number| storm.review(number));
    storm.yard.scene.sim.set_lag(LAG, 0.3);
    storm.start_faults();

    let mut kills = 0;
    for step in 0..STEPS {
        let Some(number) = storm.rng.choice(storm.open()) else { break };
        storm.take_a_step(step, number);
        match storm.rng.usize(..10) {
            0 | 1 => {
                storm.story += "  its webhooks are lost\n";
                storm.yard.scene.lose_webhooks();
            }
            2 | 3 => kills += usize::from(storm.kill().await),
            4 => storm.yard.scene.stage.engine.request_sweep().await.unwrap(),
            _ => {}
        }
        storm.pass_a_minute().await;
    }

    // From here on every pull request is made eligible, and stays so.
    storm.yard.scene.sim.clear_faults();
    storm.yard.scene.stage.engine.request_sweep().await.unwrap();
    for minute in 0..70 {
        storm.pass_a_minute().await;
        storm.finish_tests(1.0, 0.0);
        storm.restack();
        for number in storm.open().into_iter().filter(|_| minute == 10) {
            storm.review(number);
            storm.act(number, &comment("reviewer", "/unhold\n/retest"));
            storm.held.lock().unwrap().clear();
        }
    }
    let left = Vec::from_iter(storm.open().into_iter().map(|it| (it, storm.yard.tide(it))));
    assert!(matches!(left[..], [(CULPRIT, _)]), "left open: {left:?}\n{}", storm.story);
    assert_eq!(storm.yard.refs(), [""; 0], "{}", storm.story);
    Seen { kills, ..storm.judge_landings(&storm.yard.scene.sim.merges()) }
}

#[tokio::test]
async fn every_landing_ends_on_a_tree_that_passed_or_says_why_and_all_that_is_good_lands() {
    let mut all = [0; 3];
    for seed in seeds(0..6) {
        let Seen { batches, stops, kills } = check(seed).await;
        all = [all[0] + batches, all[1] + stops, all[2] + kills];
    }
    assert!(!all.contains(&0), "batches, stopped landings and kills were only {all:?}");
}
