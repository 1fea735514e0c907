//! Plays each random thread twice: undisturbed, and with webhooks lost, repeated and reordered,
//! requests failing before and after they take effect, reads that go back in time, and restarts.
//!
//! `BOWSPRIT_TEST_SEEDS=100..600` plays other seeds.

mod script;

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;

use self::script::{Kind, Script};
use super::scene::{Scene, setup};
use crate::domain::{CommentKey, Login};
use crate::engine::Settings;
use crate::replay::expect::Notifier;
use crate::sim::{EffectKind, Fault, ThreadView, Webhook};

const STEPS: usize = 24;
/// Half of all reads trail by up to this much.
pub const LAG: Duration = Duration::from_secs(8);
const GRANTS: [&str; 2] = ["lgtm", "approved"];
pub const FAULTS: [Fault; 7] = [
    Fault::ErrorBefore,
    Fault::ErrorAfter,
    Fault::ErrorAfter,
    Fault::DropAfter,
    Fault::GraphQlError,
    Fault::SecondaryLimit { retry_after: Some(Duration::from_secs(100)) },
    Fault::PrimaryLimit { reset_in: Duration::from_secs(200) },
];

pub fn seeds(by_default: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("BOWSPRIT_TEST_SEEDS") else { return by_default };
    let (start, end) = range.split_once("..").expect("a range such as 100..600");
    start.parse().unwrap()..end.parse().unwrap()
}

struct Run {
    /// After each step.
    views: Vec<ThreadView>,
    reruns: usize,
}

async fn undisturbed(script: &Script) -> Run {
    let scene = Scene::with(setup(&script.plugins, Settings::default())).await;
    let mut views = Vec::new();
    for step in &script.steps {
        scene.step(&step.text).await;
        views.push(scene.view());
    }
    Run { views, reruns: scene.sim.take_jobs(&scene.repo, 1).len() }
}

struct Storm {
    scene: Scene,
    rng: Rng,
    in_transit: Vec<Webhook>,
}

impl Storm {
    fn start_faults(&mut self) {
        let mut rng = self.rng.fork();
        self.scene.sim.set_faults(move |_| FAULTS.get(rng.usize(..FAULTS.len() * 6)).copied());
    }

    async fn heal(&mut self) {
        self.scene.sim.clear_faults();
        self.scene.stage.deliver(&std::mem::take(&mut self.in_transit)).await.unwrap();
        self.scene.stage.engine.request_sweep().await.unwrap();
        self.scene.wait_minutes(12).await;
    }

    /// Whether the step's webhooks arrived before anything else happened.
    async fn send_webhooks(&mut self, reliably: bool) -> bool {
        let mut hooks = self.scene.sim.take_webhooks();
        let roll = self.rng.usize(if reliably { 5..10 } else { 0..10 });
        match roll {
            0 | 1 => hooks.clear(),
            2 => hooks.drain(..).for_each(|hook| self.scene.sim.record_delivery(&hook, 503)),
            3 | 4 => self.in_transit.append(&mut hooks),
            5 | 6 => self.in_transit.extend(hooks.clone()),
            _ => {}
        }
        hooks.extend(self.in_transit.extract_if(.., |_| self.rng.usize(..4) == 0));
        self.rng.shuffle(&mut hooks);
        self.scene.stage.deliver(&hooks).await.unwrap();
        roll >= 5
    }
}

/// With `evidence_lost`, even the webhooks that GitHub cannot make up for may go astray.
async fn check(seed: u64, evidence_lost: bool) -> bool {
    let mut rng = Rng::with_seed(seed);
    let script = script::generate(&mut rng, STEPS);
    let expected = undisturbed(&script).await;
    let scene = Scene::with(setup(&script.plugins, Settings::default())).await;
    scene.sim.set_lag(LAG, 0.5);
    let mut storm = Storm { scene, rng, in_transit: Vec::new() };
    let mut story = format!("seed {seed}\n{}\n", script.plugins);
    let (mut push_unheard, mut rewritten_unheard, mut retest_pending) = (false, false, false);

    for (index, step) in script.steps.iter().enumerate() {
        // People and CI react to what they see, so these wait until the bot has caught up.
        if step.kind == Kind::ByHand
            || retest_pending && matches!(step.kind, Kind::Workflow | Kind::Push)
        {
            storm.heal().await;
            retest_pending = false;
        }
        if step.kind == Kind::ByHand && expected.views[index - 1] == expected.views[index] {
            continue;
        }
        if storm.rng.usize(..10) == 0 {
            storm.scene.stage.restart(setup(&script.plugins, Settings::default())).await.unwrap();
        }
        storm.start_faults();
        storm.scene.perform(1, &step.text);
        retest_pending |= step.text.contains("/retest");
        let rewritten = script.steps.iter().any(|later| later.kind == Kind::Rewrite(index));
        let heard =
            storm.send_webhooks(!evidence_lost && (rewritten || step.kind == Kind::Push)).await;
        push_unheard |= !heard && step.kind == Kind::Push;
        rewritten_unheard |= !heard && rewritten;
        story += &format!("{index}: {} (heard: {heard})\n", step.text);

        let effects_before = storm.scene.sim.effects().len();
        storm.scene.wait_a_minute().await;
        for effect in &storm.scene.sim.effects()[effects_before..] {
            if let EffectKind::LabelAdded(label) = &effect.kind
                && GRANTS.contains(&label.as_str())
            {
                assert!(
                    expected.views[index].labels.contains(label),
                    "{label} was granted wrongly\n{story}"
                );
            }
        }
    }
    storm.heal().await;

    let (scene, wanted) = (&storm.scene, &expected.views[STEPS - 1]);
    let found = scene.view();
    story += &format!("undisturbed: {wanted:#?}\ndisturbed: {found:#?}");
    let withheld = compare_grants(wanted, &found, &story);
    if withheld {
        assert!(push_unheard || rewritten_unheard, "withheld without cause\n{story}");
        assert!(
            scene.replies().iter().any(|reply| reply.contains(" again")),
            "withheld without asking again\n{story}"
        );
    }
    let reruns = scene.sim.take_jobs(&scene.repo, 1).len();
    if rewritten_unheard {
        assert!(reruns <= expected.reruns, "{story}");
    } else {
        assert_eq!((rest(&found), reruns), (rest(wanted), expected.reruns), "{story}");
    }
    assert_nothing_posted_twice(scene, &story);

    scene.sim.take_requests();
    scene.sweep().await;
    assert_eq!(
        (scene.sim.take_requests().writes, scene.backlog().await),
        (0, (0, 0)),
        "a second sweep wrote\n{story}"
    );
    withheld
}

/// Whether anything was withheld. Nothing more may have been granted.
fn compare_grants(wanted: &ThreadView, found: &ThreadView, story: &str) -> bool {
    let grants = |view: &ThreadView| -> BTreeSet<Login> {
        let labels = view.labels.iter().filter(|label| GRANTS.contains(&label.as_str()));
        labels
            .map(|label| format!("label {label}").into())
            .chain(Notifier::on(view).unwrap().approved_by)
            .collect()
    };
    assert!(grants(found).is_subset(&grants(wanted)), "too much was granted\n{story}");
    grants(found) != grants(wanted)
}

/// All that is no grant, with a count of the answers that do not depend on timing.
fn rest(view: &ThreadView) -> impl PartialEq + std::fmt::Debug {
    let labels: Vec<_> =
        view.labels.iter().filter(|label| !GRANTS.contains(&label.as_str())).collect();
    let answers = ["Did you mean", "your own pull request", "Only collaborators", "is not on"];
    let answers = answers
        .map(|words| view.comments.iter().filter(|comment| comment.body.contains(words)).count());
    (labels, &view.assignees, &view.reviewers, answers)
}

fn assert_nothing_posted_twice(scene: &Scene, story: &str) {
    let mut keys = BTreeSet::new();
    for effect in scene.sim.effects() {
        if let EffectKind::CommentPosted { body, .. } = effect.kind {
            assert!(
                keys.insert(CommentKey::marked_in(&body).unwrap()),
                "posted twice: {body}\n{story}"
            );
        }
    }
}

#[tokio::test]
async fn the_result_is_the_undisturbed_one_whenever_github_still_shows_what_happened() {
    for seed in seeds(0..30) {
        assert!(!check(seed, false).await);
    }
}

#[tokio::test]
async fn where_it_does_not_the_bot_withholds_and_asks_again() {
    let mut withheld = 0;
    for seed in seeds(0..30) {
        withheld += usize::from(check(seed, true).await);
    }
    assert!(withheld > 0, "no seed lost any evidence that mattered");
}
