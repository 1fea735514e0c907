//! The trials against the simulator, as it is and when it is told to be otherwise.

use std::collections::BTreeMap;
use std::future::pending;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tokio::sync::Notify;

use super::{Outcome, Sandbox, Tried};
use crate::clock::Clock;
use crate::config::{Config, PluginsFile, ProwFile};
use crate::domain::RepoName;
use crate::github::{self, App};
use crate::metrics::Metrics;
use crate::setup::doctor::{Finding, Health};
use crate::sim::tests::harness::action;
use crate::sim::{AppKey, Assumption, EffectKind, Fault, Quirks, Sim};

static KEY: LazyLock<AppKey> = LazyLock::new(|| AppKey::generate().unwrap());

const REPO: &str = "
name: acme/scratch
members: [ada]
admins: [ben]
teams: {core: [ada]}
labels: [bug]
milestones: [v1]
files: {README.md: Hello}
";
const PLUGINS: &str = "
plugins: {acme/widgets: [issue-management, milestone, override, trigger]}
external_plugins: {acme/widgets: [{name: cherrypicker}]}
";
const CONFIG: &str = "
presubmits: {acme/gears: [{name: unit}]}
tide: {update_branch: true, batch: {}, queries: [{orgs: [acme]}]}
";

struct Bench {
    sim: Sim,
    repo: RepoName,
}

struct Report {
    trials: BTreeMap<&'static str, Tried>,
    findings: Vec<Finding>,
}

impl Bench {
    /// The config asks for nearly every call, though not in the scratch repository itself.
    async fn new() -> Self {
        let sim = Sim::start_with(Clock::System, KEY.clone()).await.unwrap();
        let spec = crate::yaml::parse_all(REPO).unwrap().remove(0).0;
        sim.create_repo(&spec).and_then(|()| sim.install(&spec.name)).unwrap();
        Self { sim, repo: spec.name }
    }

    async fn run(&self, stop: impl Future<Output = ()>) -> Report {
        let config = Config {
            plugins: PluginsFile::parse("plugins.yaml", PLUGINS).unwrap(),
            prow: ProwFile::parse("config.yaml", CONFIG).unwrap(),
        };
        let key = github::AppKey::new(self.sim.app_id(), self.sim.private_key_pem().as_bytes());
        let (api, requests) =
            (self.sim.api_url().parse().unwrap(), Metrics::default().github_requests);
        let app = App::new(api, key.unwrap(), Clock::System, requests).unwrap();
        let found = Sandbox::find(&app, &self.repo, &config).await.unwrap();
        let sandbox = Sandbox { patience: Duration::from_secs(3), ..found };
        let mut trials = BTreeMap::new();
        let report = |tried: Tried| assert!(trials.insert(tried.name, tried).is_none());
        let findings = sandbox.run(stop, report).await;
        Report { trials, findings }
    }

    fn assert_is_as_it_was(&self) {
        assert_eq!(Vec::from_iter(self.sim.branches(&self.repo).unwrap().into_keys()), ["main"]);
        assert_eq!(self.sim.log(&self.repo, "main").unwrap().len(), 1);
        assert_eq!(self.sim.own_refs(&self.repo).unwrap(), [""; 0]);
        assert_eq!(self.sim.labels(&self.repo).unwrap(), ["bug"]);
        let threads = self.sim.views(&self.repo).unwrap();
        assert!(!threads.is_empty());
        assert!(threads.values().all(|it| it.state != "open" && !it.pinned), "{threads:#?}");
    }
}

impl Report {
    fn those(&self, outcome: Outcome) -> Vec<&str> {
        self.trials.values().filter(|it| it.outcome == outcome).map(|it| it.name).collect()
    }

    fn problems(&self) -> Vec<String> {
        let trials = self.trials.values().filter(|it| it.is_problem());
        let findings = self.findings.iter().filter(|it| it.health == Health::Problem);
        let trials = trials.map(|it| format!("{}: {}", it.name, it.detail.as_ref().unwrap()));
        trials.chain(findings.map(|it| it.message.clone())).collect()
    }
}

#[tokio::test]
async fn the_simulator_passes_and_is_left_as_it_was() {
    let bench = Bench::new().await;
    let (sim, repo) = (bench.sim.clone(), bench.repo.clone());
    // Two workflows start once the first pull request is there.
    let mut runs = vec!["{name: lint, state: failure}", "{name: build, state: queued}"];
    bench.sim.set_faults(move |request| {
        for run in runs.extract_if(.., |_| request.path.ends_with("/comments")) {
            sim.perform(&repo, 1, &action(&format!("workflow: {run}")).unwrap()).unwrap();
        }
        None
    });
    let report = bench.run(pending()).await;
    assert_eq!(report.problems(), [""; 0]);
    assert_eq!(report.those(Outcome::NotTried), ["merge-queue", "release", "transfer"]);
    let easier = ["base-modified", "lag", "stale-conflict", "stranger-reads", "workflow-files"];
    assert_eq!(report.those(Outcome::Harmless), easier);
    assert!(report.those(Outcome::Held).len() > 30);
    bench.assert_is_as_it_was();
    let effects = Vec::from_iter(bench.sim.effects().into_iter().map(|effect| effect.kind));
    assert!(effects.contains(&EffectKind::Rerun("lint".into())));
    assert!(effects.contains(&EffectKind::Assigned("ben".into())), "the admin is the one asked");
}

#[tokio::test]
async fn a_github_that_is_as_awkward_as_reported_passes_too() {
    let bench = Bench::new().await;
    bench.sim.set_lag(Duration::from_millis(300), 0.5);
    let second = Duration::from_secs(1);
    bench.sim.set_quirks(Quirks {
        mergeability_takes: second,
        stale_conflicts: true,
        base_settles_in: second * 2,
        ..Quirks::default()
    });
    let report = bench.run(pending()).await;
    assert_eq!(report.problems(), [""; 0]);
    assert_eq!(report.trials["lag"].outcome, Outcome::Held);
    bench.assert_is_as_it_was();
}

#[tokio::test]
async fn each_assumption_that_is_broken_is_named_and_no_other() {
    let cases = [
        (Assumption::CommentLength, "comment-length", "Body is too long"),
        (Assumption::StatusLength, "status-length", "description is too long"),
        (Assumption::UnknownLabel, "unknown-label", "422"),
        (Assumption::Unassignable, "unassignable", "422"),
        (Assumption::BadReviewer, "bad-reviewer", "GitHub accepted the request"),
        (Assumption::MovedHead, "moved-head", "GitHub merged it"),
    ];
    // Two runs, so that each assumption is also seen to hold while others are broken.
    for cases in cases.chunks(3) {
        let bench = Bench::new().await;
        bench.sim.stop_recording();
        let broken = cases.iter().map(|(assumption, ..)| *assumption).collect();
        bench.sim.set_quirks(Quirks { broken, ..Quirks::default() });
        let report = bench.run(pending()).await;
        let problems = report.problems();
        assert_eq!(problems.len(), cases.len(), "{problems:#?}");
        for (_, name, why) in cases {
            let Tried { outcome, detail, .. } = &report.trials[name];
            assert!(
                *outcome == Outcome::Broken && detail.as_ref().unwrap().contains(why),
                "{name}"
            );
        }
        bench.assert_is_as_it_was();
    }
}

#[tokio::test]
async fn an_interrupted_run_cleans_up_even_what_it_never_heard_of() {
    let (bench, stop) = (Bench::new().await, Arc::new(Notify::new()));
    let interrupt = Arc::clone(&stop);
    bench.sim.set_faults(move |request| match (request.method.as_str(), request.path.as_str()) {
        ("POST", "/repos/acme/scratch/labels") => Some(Fault::ErrorAfter),
        ("POST", "/repos/acme/scratch/issues/1/labels") => {
            interrupt.notify_one();
            Some(Fault::Hang)
        }
        _ => None,
    });
    let report = bench.run(stop.notified()).await;
    assert_eq!(report.those(Outcome::Failed), ["labels"]);
    assert_eq!(report.findings[0].message, "the trials were interrupted");
    bench.assert_is_as_it_was();
}

#[tokio::test]
async fn what_cannot_be_cleaned_up_is_listed() {
    let bench = Bench::new().await;
    bench.sim.set_faults(|request| match request.method.as_str() {
        "POST" if request.path.ends_with("/pulls") => Some(Fault::Refusal(422, "No, thanks")),
        "DELETE" => Some(Fault::Refusal(422, "Cannot delete this branch")),
        _ => None,
    });
    let Report { trials, findings } = bench.run(pending()).await;
    assert!(trials.is_empty());
    assert!(findings[0].message.contains("cannot open a pull request in acme/scratch"));
    assert!(findings[1].message.contains("Cannot delete this branch"));
    let mut left = bench.sim.branches(&bench.repo).unwrap();
    left.remove("main");
    assert_eq!(left.len(), 2);
    assert!(left.keys().all(|name| findings[1].fix.as_ref().unwrap().contains(name)));
}
