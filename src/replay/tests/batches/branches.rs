//! Batches that GitHub Actions tests, on a branch.

use super::{WORKFLOW, Yard, comment, config};
use crate::engine::Settings;
use crate::replay::tests::scene::{read, setup};
use crate::sim::Fault;

const DOCS: &str = "on: {pull_request: , push: {branches: [bowsprit/batch/**], paths: [docs/**]}}";

/// Pull request 1 is closed, and only serves to push the workflows.
async fn yard(batch: &str, workflows: &[(&str, &str)]) -> Yard {
    let yard = Yard::new("", &format!("batch: {{{batch}}}"), "").await;
    yard.open("unused.md", "");
    for (name, on) in workflows {
        yard.move_base(&format!(".github/workflows/{name}.yml"), &format!("name: {name}\n{on}"));
    }
    yard.scene.step("close: {}").await;
    yard
}

impl Yard {
    /// Each is a file and further keys of `open`. Their heads pass `unit`, and the base moves on.
    async fn make_ready(&mut self, pulls: &[(&str, &str)]) {
        let numbers: Vec<_> = pulls.iter().map(|(file, more)| self.open(file, more)).collect();
        self.move_base("moved.md", &format!("{numbers:?}"));
        self.wait(1).await;
        for number in numbers {
            self.scene.perform(number, "workflow: {name: unit, state: success}");
            self.review(number);
            self.scene.perform(number, &comment("docs", "/approve"));
        }
        self.wait(1).await;
    }

    fn has_exposed(&self, path: &str) -> bool {
        let (sim, repo) = (&self.scene.sim, &self.scene.repo);
        sim.exposed_commits().iter().any(|commit| sim.has_file(repo, commit, path).unwrap())
    }

    fn running_names(&self) -> Vec<&str> {
        self.running.iter().map(|test| test.name.as_str()).collect()
    }
}

#[tokio::test]
async fn a_batch_awaits_the_workflows_that_its_paths_start() {
    let mut yard = yard("test_branch: true", &[("docs", DOCS), ("unit", WORKFLOW)]).await;
    yard.make_ready(&[("a.go", "branch: a"), ("b.go", "branch: b")]).await;
    assert_eq!(yard.running_names(), ["unit"]);
    assert_eq!(yard.refs(), ["refs/heads/bowsprit/batch/main/1"]);
    yard.round(|_| true).await;
    assert_eq!(yard.merged(), [2, 3]);

    yard.make_ready(&[("c.go", "branch: c"), ("docs/d.md", "branch: d")]).await;
    assert_eq!(yard.running_names(), ["docs", "unit"]);
    let unit = yard.running.remove(1);
    yard.finish(&unit, true);
    yard.wait(30).await;
    assert_eq!(yard.merged(), [2, 3]);
    yard.round(|_| true).await;
    assert_eq!((yard.merged(), yard.refs()), (vec![2, 3, 4, 5], vec![]));
    yard.assert_main_has_passed();
}

#[tokio::test]
async fn an_abandoned_run_is_cancelled() {
    let mut yard = yard("test_branch: true", &[("unit", WORKFLOW)]).await;
    yard.make_ready(&[("a.go", "branch: a"), ("b.go", "branch: b")]).await;
    yard.scene.perform(3, "push: {}");
    yard.wait(2).await;
    assert!(!yard.scene.sim.finish_test(&yard.running[0], true).unwrap());
    assert_eq!(yard.refs(), ["refs/heads/bowsprit/batch/main/2"]);
}

#[tokio::test]
async fn an_abandoned_run_that_cannot_be_cancelled_does_not_stop_the_pool() {
    let mut yard = yard("test_branch: true", &[("unit", WORKFLOW)]).await;
    let failure = Fault::Status(500);
    yard.scene.sim.set_faults(move |request| request.path.ends_with("/cancel").then_some(failure));
    yard.make_ready(&[("a.go", "branch: a"), ("b.go", "branch: b")]).await;
    yard.scene.perform(3, "push: {}");
    yard.wait(2).await;
    yard.round(|_| true).await;
    assert_eq!((yard.merged(), yard.refs()), (vec![2], vec![]));
}

#[tokio::test]
async fn a_forks_code_reaches_a_test_branch_only_if_allowed_and_its_workflows_never() {
    for (batch, file, reason) in [
        ("test_branch: true", "fork.go", Some("It is from a fork.")),
        ("test_branch: true, forks: true", "fork.go", None),
        (
            "test_branch: true, forks: true",
            ".github/x.sh",
            Some("It is from a fork, and changes .github/."),
        ),
    ] {
        let mut yard = yard(batch, &[("unit", WORKFLOW)]).await;
        yard.make_ready(&[("a.go", "branch: a"), (file, "")]).await;
        assert_eq!(yard.has_exposed(file), reason.is_none(), "{batch}");
        assert!(yard.tide(3).ends_with(reason.unwrap_or("batch 1.")), "{}", yard.tide(3));
        yard.round(|_| true).await;
        if reason.is_some() {
            assert_eq!(yard.merged(), [2], "its branch has been updated, and must pass again");
            yard.scene.step_on(3, "workflow: {name: unit, state: success}").await;
            assert!(yard.scene.sim.merges()[1].up_to_date && !yard.has_exposed(file));
        }
        assert_eq!(yard.merged(), [2, 3]);
    }
}

#[tokio::test]
async fn a_fork_that_joined_while_forks_were_allowed_stays_off_the_branch_once_they_are_not() {
    let mut yard = yard("test_branch: true, forks: true", &[("unit", WORKFLOW)]).await;
    yard.open("fork.go", "");
    yard.move_base("moved.md", "x");
    yard.scene.step_on(2, "workflow: {name: unit, state: success}").await;
    yard.review(2);
    yard.scene.wait_seconds(5).await;
    assert!(yard.tide(2).contains("In the merge pool."), "{}", yard.tide(2));
    let mut stricter = setup("", Settings::default());
    stricter.config.prow = read(&config("batch: {test_branch: true}", ""));
    yard.scene.stage.restart(stricter).await.unwrap();
    yard.wait(2).await;
    assert!(!yard.has_exposed("fork.go"));
    // No reload woke it, as when another replica has used the wake-up.
    assert!(yard.tide(2).contains("It is from a fork."), "{}", yard.tide(2));
}

#[tokio::test]
async fn a_workflow_that_would_not_run_on_the_batch_is_never_taken_to_have_passed() {
    let mut yard =
        yard("test_branch: true", &[("lint", WORKFLOW), ("unit", "on: pull_request")]).await;
    yard.make_ready(&[("a.go", "branch: a"), ("b.go", "branch: b")]).await;
    let why = "It goes alone. The workflow unit does not run on bowsprit/batch/ branches.";
    assert!(yard.tide(3).ends_with(why), "{}", yard.tide(3));
    assert_eq!((yard.running.len(), yard.merged(), yard.refs()), (0, vec![], vec![]));
}

#[test]
fn the_example_workflow_runs_on_test_branches() {
    let example = include_str!("../../../../config/batch-workflow.yaml");
    let files = [("ci.yaml".to_owned(), example.to_owned())].into();
    let (paths, of_heads, config) =
        (["a.go"].into(), ["Test".to_owned()].into(), Default::default());
    let awaited =
        crate::pool::awaited_workflows(&files, "bowsprit/batch/main/1", &paths, &of_heads, &config);
    assert_eq!(awaited, Ok(vec!["Test".to_owned()]));
}
