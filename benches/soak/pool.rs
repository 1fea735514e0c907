//! The replicas share one merge pool, and are killed while it builds, searches and lands.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use bowsprit::internal::RepoName;
use serde_json::json;
use tokio::time::sleep;

use crate::fleet::Fleet;
use crate::support::github::GitHub;

pub const REPO: &str = "acme/pooled";
pub const CONFIG: &str = "
tide:
  queries: [{repos: [acme/pooled], labels: [lgtm, approved]}]
  batch: {}
presubmits: {acme/pooled: [{name: unit, always_run: true}]}";

const PULLS: u64 = 12;
const CULPRITS: [u64; 2] = [4, 9];
const BETWEEN_KILLS: Duration = Duration::from_secs(5);
/// Then they stop: on a busy machine, a lone process may get nothing done between two of them.
const MOST_KILLS: u32 = 20;
/// If a kill loses a result's webhook, the pool may see it only at its poll, five minutes later.
const PATIENCE: Duration = Duration::from_mins(10);

pub struct Pool<'a> {
    github: &'a GitHub,
    repo: RepoName,
    passed_trees: BTreeSet<String>,
    /// The batches' commits that the runner was given.
    tested: BTreeSet<String>,
}

impl<'a> Pool<'a> {
    /// Call it early, so that they no longer count as new when they are reviewed.
    pub fn open(github: &'a GitHub, repo: RepoName) -> Self {
        for number in 1..=PULLS {
            let open = json!({"open": {"author": "author", "files": [format!("pkg/{number}.go")]}});
            github.perform(&repo, 0, open);
        }
        Self { github, repo, passed_trees: BTreeSet::new(), tested: BTreeSet::new() }
    }

    /// Whether all that is good has landed, on trees that passed, and nothing is left behind.
    pub async fn drain(&mut self, fleet: &Fleet) -> bool {
        self.run_tests();
        // So that none is fresh, and could merge without a batch.
        self.github.perform(&self.repo, 1, json!({"base_push": {"files": {"moved.md": "x"}}}));
        for number in 1..=PULLS {
            let review = json!({"comment": {"user": "paul", "body": "/lgtm\n/approve"}});
            self.github.perform(&self.repo, number, review);
        }
        let (started, mut replaced, mut kills) = (Instant::now(), Instant::now(), 0);
        while !self.faults().is_empty() && started.elapsed() < PATIENCE {
            sleep(Duration::from_millis(200)).await;
            self.run_tests();
            if replaced.elapsed() > BETWEEN_KILLS && kills < MOST_KILLS {
                fleet.kill_and_replace(fastrand::usize(..fleet.size())).await;
                (replaced, kills) = (Instant::now(), kills + 1);
            }
        }
        let (faults, merges) = (self.faults(), self.github.sim.merges().len());
        let (batches, time) = (self.tested.len(), started.elapsed());
        println!(
            "  the pool: {merges} merges from {batches} batches in {time:.0?}, with {kills} kills"
        );
        faults.iter().for_each(|fault| println!("    {fault}"));
        faults.is_empty()
    }

    /// A culprit passes on its own head, and fails in any batch.
    fn run_tests(&mut self) {
        let sim = &self.github.sim;
        for test in sim.take_tests() {
            let tree = test.tree.clone().expect("no two conflict");
            let is_head =
                (1..=PULLS).any(|it| sim.head_sha(&self.repo, it).unwrap() == test.commit);
            let holds =
                |number| sim.has_file(&self.repo, &tree, &format!("pkg/{number}.go")).unwrap();
            let passes = is_head || !CULPRITS.into_iter().any(holds);
            sim.finish_test(&test, passes).unwrap();
            self.tested.extend((!is_head).then_some(test.commit));
            self.passed_trees.extend(passes.then_some(tree));
        }
    }

    fn faults(&self) -> Vec<String> {
        let (sim, repo) = (&self.github.sim, &self.repo);
        let mut faults = Vec::new();
        for (number, view) in sim.views(repo).unwrap() {
            let saying = |words| view.comments.iter().filter(|it| it.body.contains(words)).count();
            let found =
                (view.state.as_str(), saying("out of the merge pool"), saying("did not land"));
            if found != if CULPRITS.contains(&number) { ("open", 1, 0) } else { ("merged", 0, 0) } {
                faults.push(format!(
                    "#{number}: its state, ejections and stopped landings are {found:?}"
                ));
            }
        }
        if !self.passed_trees.contains(&sim.tree(repo, "main").unwrap()) {
            faults.push("main is on a tree that has not passed".to_owned());
        }
        faults.extend(sim.own_refs(repo).unwrap().iter().map(|name| format!("{name} is left")));
        faults
    }
}
